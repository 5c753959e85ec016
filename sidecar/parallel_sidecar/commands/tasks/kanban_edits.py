"""The words of `/kanban` that change a card. Each finds its card anew at the moment of writing."""

import re
from collections.abc import Callable

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.tasks.kanban_view import Drawing, as_seen, item_keys
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning import card_edits, plan_file
from parallel_sidecar.planning.card_names import Names, key_of, quoted
from parallel_sidecar.planning.kanban import FILE, ISSUE, Card, Plan, Stage, folded
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Choice, Input, Location, MessageView, View

NONE = "none"


async def create(caller: Caller, text: str, dialog: Dialog) -> View:
    if text:
        raise ParallelError("/kanban create takes nothing more. /kanban add <title> adds a card.")
    is_new = as_seen(caller).plan.is_blank
    await plan_file.change(caller.tree, lambda names: names.plan, author="human")
    file = str(caller.tree.root / FILE)
    said = f"Created {FILE}." if is_new else f"{FILE} is there already."
    return MessageView(text=said, location=Location(file=file), data={"file": file, "created": is_new})


async def add(caller: Caller, text: str, dialog: Dialog) -> View:
    line, _, body = text.partition("\n")
    to, title = _column_and_title(as_seen(caller), line)
    if not title:
        raise ParallelError("Give the card a title: /kanban add [--to=column] <title>")
    place = []

    def edit(names: Names) -> Plan:
        column = names.column(to) if to else names.first_column()
        plan = card_edits.added(names.plan, column, title, body)
        place.append(names.plan.columns.index(column))
        _require_new_title(Names(plan), plan.columns[place[-1]].cards[-1])
        return plan

    await plan_file.change(caller.tree, edit, author="human")
    names = plan_file.read(caller.tree.tracker.known[FILE])
    card = names.plan.columns[place[-1]].cards[-1]
    said = f"Added {quoted(card.title)} to {card.column.title}."
    return MessageView(text=visible(said), data=Drawing(caller, names).facts(card))


async def move(caller: Caller, text: str, dialog: Dialog) -> View:
    names = as_seen(caller)
    card, to = _card_and_column(names, text)
    if not to:
        others = [one for one in names.plan.columns if one is not card.column]
        choices = [Choice(value=key_of(one.title), title=visible(one.title)) for one in others]
        if not (dialog.is_drawn and choices):
            raise ParallelError("Say where it goes: /kanban move <card> <column>")
        to = await dialog.ask(f"Move {quoted(card.title)} to", choices=choices)
    column = names.column(to)
    is_over = 0 < column.limit <= len(column.cards) and column is not card.column
    said = (
        f"{quoted(card.title)} is in {column.title}"
        + f", which is over its limit of {column.limit}" * is_over
    )
    return await _change(
        caller, names, card, lambda n, c: card_edits.moved(n.plan, c, n.column(to)), f"{said}."
    )


async def rename(caller: Caller, text: str, dialog: Dialog) -> View:
    names, card, title = await _card_and_text(caller, text, dialog, "New title", lambda one: one.title)

    def edit(now: Names, old: Card) -> Plan:
        plan = card_edits.renamed(now.plan, old, title)
        new = card_edits.again(now.plan, old, plan)
        _require_new_title(Names(plan), new)
        wordings: dict[Card, dict[str, str]] = {}
        for other in plan.cards:
            for part in other.of_kind("depends"):
                titles = now.titles_in(part.text)
                if (fresh := [new.title if now.titled(one) == [old] else one for one in titles]) != titles:
                    wordings.setdefault(other, {})[part.text] = ", ".join(fresh)
        return card_edits.with_depends_reworded(plan, wordings)

    return await _change(caller, names, card, edit, f"{quoted(card.title)} is now {quoted(title)}.")


async def describe(caller: Caller, text: str, dialog: Dialog) -> View:
    names, card, words = await _card_and_text(
        caller, text, dialog, "Description", lambda one: one.description, multiline=True
    )

    def edit(now: Names, one: Card) -> Plan:
        if words.strip() == visible(card.description):
            return now.plan
        if one.description != card.description:
            raise ParallelError(f"Its description in {FILE} has changed meanwhile. Yours was: {words}")
        return card_edits.with_description(now.plan, one, "" if words.lower() == NONE else words)

    return await _change(caller, names, card, edit, f"Described {quoted(card.title)}.")


async def item(caller: Caller, text: str, dialog: Dialog) -> View:
    names, card, words = await _card_and_text(caller, text, dialog, "Checklist item", lambda _: "")
    if not words:
        raise ParallelError("A checklist item needs a text.")
    said = f"Added to the checklist of {quoted(card.title)}."
    return await _change(caller, names, card, lambda n, c: card_edits.with_item(n.plan, c, words), said)


async def tick(is_ticked: bool, caller: Caller, text: str, dialog: Dialog) -> View:
    names = as_seen(caller)
    card, which = names.leading(text)
    index = _item_meant(card, which)
    key = item_keys(card)[index]
    said = f"{'Ticked' if is_ticked else 'Unticked'} {quoted(card.of_kind('check')[index].text)}."
    return await _change(
        caller,
        names,
        card,
        lambda n, c: card_edits.with_item_ticked(n.plan, c, _item_meant(c, key), is_ticked),
        said,
    )


async def depends(caller: Caller, text: str, dialog: Dialog) -> View:
    names = as_seen(caller)
    card, other = names.leading(text)
    if not other:
        if not dialog.is_drawn:
            raise ParallelError(f"Say on what: /kanban depends <card> <other card>, or {NONE}")
        others = [one for one in names.plan.cards if one is not card and one.column.stage != Stage.ARCHIVE]
        choices = [Choice(value=names.key(one), title=visible(one_line(one.title))) for one in others[:500]]
        choices.append(Choice(value=NONE, title="Nothing"))
        body = f"So far: {', '.join(map(quoted, names.wanted(card))) or 'nothing'}."
        other = await dialog.ask(f"{quoted(card.title)} depends on", body, choices)
    is_cleared = other.lower() == NONE and not names.titled(other)

    def edit(now: Names, one: Card) -> Plan:
        if is_cleared:
            return card_edits.with_key(now.plan, one, "depends", [])
        first = now.one(other)
        if now.titled(first.title) != [first]:
            raise ParallelError(
                f"Another card is called {quoted(first.title)} too. Rename one of them first."
            )
        titles = [title for title in now.wanted(one) if now.titled(title) != [first]]
        plan = card_edits.with_key(now.plan, one, "depends", [*titles, first.title])
        if circle := Names(plan).circle([card_edits.again(now.plan, one, plan)]):
            raise ParallelError(f"Nothing was changed. {circle}")
        return plan

    said = f"{quoted(card.title)} depends on {'nothing' if is_cleared else quoted(names.one(other).title)}."
    return await _change(caller, names, card, edit, said)


async def issue(caller: Caller, text: str, dialog: Dialog) -> View:
    names, card, url = await _card_and_text(
        caller, text, dialog, "Issue's URL", lambda one: one.value("issue")
    )
    urls = [] if url.lower() in ("", NONE) else ["#" * url.isdigit() + url]
    if not all(map(ISSUE.fullmatch, urls)):
        raise ParallelError(f"An issue is a URL, a number or {NONE}, not {quoted(url)}.")
    said = f"The issue of {quoted(card.title)} is {urls[0] if urls else NONE}."
    return await _change(
        caller, names, card, lambda n, c: card_edits.with_key(n.plan, c, "issue", urls), said
    )


async def archive(caller: Caller, text: str, dialog: Dialog) -> View:
    card = (names := as_seen(caller)).one(text)
    said = f"Archived {quoted(card.title)}."
    return await _change(caller, names, card, lambda n, c: card_edits.archived(n.plan, c), said)


async def remove(caller: Caller, text: str, dialog: Dialog) -> View:
    names, words = as_seen(caller), text.removesuffix(" --yes").removeprefix("--yes ")
    card = names.one(words)
    waiting = [one for one in names.plan.cards if [card] in map(names.titled, names.wanted(one))]
    if words == text:
        body = f"This takes {quoted(card.title)} out of {FILE}, with all that is written under it."
        body += f" {quoted(waiting[0].title)} depends on it." if waiting else ""
        await dialog.confirm("Remove the card?", body, "Remove it", "--yes")
    said = f"Removed {quoted(card.title)}."
    return await _change(caller, names, card, lambda n, c: card_edits.removed(n.plan, c), said)


async def _change(
    caller: Caller, seen: Names, card: Card, edit: Callable[[Names, Card], Plan], said: str
) -> View:
    key = seen.key(card)

    def on_disk(names: Names) -> Plan:
        if not names.by_key(key) and caller.tree.buffers.unsaved(FILE):
            raise ParallelError(f"{FILE} has unsaved changes to that card. Save it first.")
        return edit(names, names.one(key))

    await plan_file.change(caller.tree, on_disk, author="human")
    return MessageView(text=visible(said), data={"file": str(caller.tree.root / FILE), "card": card.title})


async def _card_and_text(
    caller: Caller,
    text: str,
    dialog: Dialog,
    label: str,
    present: Callable[[Card], str],
    *,
    multiline: bool = False,
) -> tuple[Names, Card, str]:
    card, rest = (names := as_seen(caller)).leading(text)
    if not rest:
        if not dialog.is_drawn:
            raise ParallelError(f"Give the {label.lower()} after the card.")
        field = Input(label=label, value=visible(present(card)), multiline=multiline)
        rest = await dialog.ask(one_line(card.title), field=field)
    return names, card, rest


def _column_and_title(names: Names, line: str) -> tuple[str, str]:
    """`--to=` may lead or come last. A shell has taken the quotes off a column of several words."""
    if not line.startswith("--to="):
        title, _, to = line.partition(" --to=")
        return to, title
    line, known = (
        line.removeprefix("--to="),
        plan_file.read(card_edits.NEW_FILE) if names.plan.is_blank else names,
    )
    ends = [word.end() for word in re.finditer(r"\S+", line[:200])] or [0]
    end = next((end for end in ends if known.columns_called(line[:end])), ends[0])
    return line[:end], line[end:].strip()


def _card_and_column(names: Names, text: str) -> tuple[Card, str]:
    """The column is taken off the end, so that a part of the title is enough."""
    if not names.titled(text):
        for gap in re.finditer(r"\s+", text[:1000]):
            if names.columns_called(text[gap.end() :]) and text[gap.end()].isalnum():
                title = text[: gap.start()]
                return names.one(title if names.titled(title) else title.removesuffix(" to")), text[
                    gap.end() :
                ]
    try:
        return names.leading(text)
    except ParallelError:
        title, _, to = text.rpartition(" ")
        if title and not any(folded(text) in folded(card.title) for card in names.plan.cards):
            return names.one(title), to  # It is the column that is unknown, if this card is not.
        return names.one(text), ""


def _item_meant(card: Card, which: str) -> int:
    items, keys = card.of_kind("check"), item_keys(card)
    found = [n for n in range(len(items)) if which in (keys[n], str(n + 1))]
    found = found or [n for n, one in enumerate(items) if folded(which) == folded(one.text)]
    found = found or [n for n, one in enumerate(items) if which and folded(which) in folded(one.text)]
    if len(found) != 1:
        listed = "; ".join(f"{n} is {quoted(one.text)}" for n, one in enumerate(items[:12], 1))
        raise ParallelError(
            f"Give the number or the text of one checklist item of {quoted(card.title)}: {listed}."
            if items
            else f"{quoted(card.title)} has no checklist. /kanban move <card> Done ticks the card itself."
        )
    return found[0]


def _require_new_title(names: Names, card: Card) -> None:
    if twin := next((one for one in names.titled(card.title) if one is not card and not one.is_done), None):
        raise ParallelError(f"{twin.column.title} has a card {quoted(twin.title)} already.")
