"""Changes to one card of KANBAN.md. Each returns the new plan, in which every other line has its bytes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.kanban import BLOCK_ID, BREAK, FILE, ITEM, Card, Column, Plan, Stage, Veil
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.tree.hunks import Lines, spliced
from parallel_sidecar.tree.text import BOM

MAX_TITLE_CHARS = 500
# As Obsidian Kanban saves a board with these lanes.
NEW_FILE = b"""\
---

kanban-plugin: board

---

## Backlog



## In progress



## Review



## Done

**Complete**




%% kanban:settings
```
{"kanban-plugin":"board"}
```
%%"""
_BOX = re.compile(r"\[.\]")
_Edit = tuple[Lines, Sequence[bytes]]


def added(plan: Plan, column: Column, title: str, body: str = "") -> Plan:
    lines = [f"- [ ] {_as_title(title)}", *_as_body(_usual_indent(plan), body)]
    return _placed(plan, column, _ended(plan, column.tail - 1, lines), None)


def moved(plan: Plan, card: Card, column: Column) -> Plan:
    return plan if column is card.column else _placed(plan, column, lines_of(plan, card), card)


def advanced(plan: Plan, card: Card, stage: Stage, origin: str) -> Plan:
    """Moves it only forward. `origin` is the column that its task was started from."""
    if stage == Stage.DONE:
        plan, card = (now := ticked(plan, card)), again(plan, card, now)
    here, there = card.column, plan.column_for(stage)
    if not there and stage == Stage.REVIEW:
        there = plan.column_for(Stage.DOING)
    if not there or here.stage >= (there.stage or stage):
        return plan
    # A column of the human's own, such as Shipped, is as far on as its place on the board says.
    is_beyond = not here.stage and here.title != origin and here.line > there.line
    return plan if is_beyond else moved(plan, card, there)


def archived(plan: Plan, card: Card) -> Plan:
    if column := plan.column_for(Stage.ARCHIVE):
        return moved(plan, card, column)
    at = plan.settings_at if plan.settings_at > plan.columns[-1].line else len(plan.lines)
    before = [""] * bool(plan.lines[at - 1].strip()) + ["***", "", "## Archive", ""]
    section = [*_ended(plan, at - 1, before), *lines_of(plan, card)]
    section += _ended(plan, at - 1, [""] * (at < len(plan.lines)))
    return _edited(plan, [(Lines(card.start, card.end), []), (Lines(at, at), section)], [card], 1)


def removed(plan: Plan, card: Card) -> Plan:
    return _edited(plan, [(Lines(card.start, card.end), [])], [card], 0)


def replaced(plan: Plan, card: Card, lines: Sequence[bytes]) -> Plan:
    return _edited(plan, [(Lines(card.start, card.end), lines)], [card], 1)


def renamed(plan: Plan, card: Card, title: str) -> Plan:
    first = _text(plan, card.start)
    item, end = ITEM.match(first), BREAK.search(first) or BLOCK_ID.search(first)
    assert item
    head, rest = first[: item.end()].rstrip(), first[end.start() :] if end else ""
    return _with_line(plan, card, card.start, f"{head} {_as_title(title)}{rest}")


def ticked(plan: Plan, card: Card) -> Plan:
    if card.is_ticked:
        return plan
    return _with_line(plan, card, card.start, _BOX.sub("[x]", _text(plan, card.start), 1))


def with_block_id(plan: Plan, card: Card, name: str) -> Plan:
    return _with_line(plan, card, card.start, f"{_text(plan, card.start).rstrip()} ^{name}")


def with_item_ticked(plan: Plan, card: Card, index: int, is_ticked: bool) -> Plan:
    if card.of_kind("check")[index].is_ticked == is_ticked:
        return plan
    plan, card = _unfolded(plan, card, "check")
    line = card.of_kind("check")[index].line
    return _with_line(plan, card, line, _BOX.sub("[x]" if is_ticked else "[ ]", _text(plan, line), 1))


def with_item(plan: Plan, card: Card, text: str) -> Plan:
    after = [part.line + 1 for part in card.of_kind("check")]
    at = after[-1] if after else _end_of(card)
    lines = _body(plan, card, f"- [ ] {' '.join(text.split())}")
    return _edited(plan, [(Lines(at, at), lines)], [card], 1)


def with_description(plan: Plan, card: Card, text: str) -> Plan:
    plan, card = _unfolded(plan, card, "text")
    return _with_parts(plan, card, "text", text, card.start + 1)


def with_key(plan: Plan, card: Card, key: str, values: Iterable[str]) -> Plan:
    """Sets its `depends`, `issue` or `branch` lines."""
    plan, card = _unfolded(plan, card, key)
    text = "\n".join(f"{key}: `{value}`" if key == "branch" else f"{key}: {value}" for value in values)
    return _with_parts(plan, card, key, text, _end_of(card))


def with_depends_reworded(plan: Plan, wordings: Mapping[Card, Mapping[str, str]]) -> Plan:
    """For each card, the new text of some of its `depends`."""
    lines: dict[int, str] = {}
    for card, texts in wordings.items():
        for part in card.of_kind("depends"):
            if part.text in texts:
                key = re.compile(rf"((?i:depends(?:\son)?)[\s:]+){re.escape(part.text)}")
                line = lines.get(part.line) or _text(plan, part.line)
                for found in list(key.finditer(line))[-1:]:
                    lines[part.line] = line[: found.end(1)] + texts[part.text] + line[found.end() :]
    edits: list[_Edit] = [(Lines(at, at + 1), _ended(plan, at, [line])) for at, line in lines.items()]
    return _edited(plan, edits, wordings, len(wordings)) if edits else plan


def again(plan: Plan, card: Card, now: Plan) -> Card:
    """The same card, after edits that have moved none."""
    return now.cards[plan.cards.index(card)]


def lines_of(plan: Plan, card: Card) -> list[bytes]:
    return [_line(plan, at) for at in range(card.start, card.end)]


def _placed(plan: Plan, column: Column, lines: list[bytes], card: Card | None) -> Plan:
    item = ITEM.match(first := lines[0].decode(errors="surrogateescape"))
    assert item
    # Another bullet would begin another list, and Obsidian reads only a column's first.
    if column.cards and (bullet := plan.lines[column.cards[-1].start].split()[0]) in "-*+":
        first = f"{item[1]}{bullet}{first[item.end(2) :]}"
    if column.completes or column.stage == Stage.DONE:
        first = first if card and card.is_ticked else _BOX.sub("[x]", first, 1)
    elif (
        card and column.stage != Stage.ARCHIVE and (card.column.completes or card.column.stage >= Stage.DONE)
    ):
        first = _BOX.sub("[ ]", first, 1)
    lines = [first.encode(errors="surrogateescape"), *lines[1:]]
    edits: list[_Edit] = [
        (Lines(column.tail, column.tail), [x.removeprefix(item[1].encode()) for x in lines])
    ]
    return _edited(
        plan, edits + ([(Lines(card.start, card.end), [])] if card else []), [card] if card else [], 1
    )


def _unfolded(plan: Plan, card: Card, kind: str) -> tuple[Plan, Card]:
    """Older Obsidian saved a card on one line. To change a part of that, it gets the lines of today's."""
    if all(part.line != card.start for part in card.of_kind(kind)):
        return plan, card
    first = _text(plan, card.start)
    name = BLOCK_ID.search(first)
    title, *rest = BREAK.split(first[: name.start()] if name else first)
    indent = _indent(plan, card) or _usual_indent(plan)
    lines = [title + (name[0] if name else ""), *(indent + line for line in rest)]
    now = _edited(plan, [(Lines(card.start, card.start + 1), _ended(plan, card.start, lines))], [card], 1)
    return now, again(plan, card, now)


def _with_parts(plan: Plan, card: Card, kind: str, text: str, otherwise_at: int) -> Plan:
    places = [Lines(part.line, part.line + 1) for part in card.of_kind(kind)]
    first, *others = places or [Lines(otherwise_at, otherwise_at)]
    return _edited(plan, [(first, _body(plan, card, text)), *((place, []) for place in others)], [card], 1)


def _with_line(plan: Plan, card: Card, at: int, text: str) -> Plan:
    return _edited(plan, [(Lines(at, at + 1), _ended(plan, at, [text]))], [card], 1)


def _edited(plan: Plan, edits: list[_Edit], cards: Collection[Card], count: int) -> Plan:
    """`count` cards take the place of `cards`. The result is read back, to be sure of the others."""
    raw = [*plan.raw[:-1], _line(plan, len(plan.raw) - 1)]
    content = b"".join(spliced(raw, sorted(edits, key=lambda edit: edit[0])))
    if not plan.content.endswith((b"\n", b"\r")):
        content = content.removesuffix(b"\n").removesuffix(b"\r")
    now = Plan(BOM * plan.content.startswith(BOM) + content)
    others = _census(plan, [one for one in plan.cards if one not in cards])
    if others - _census(now, now.cards) or len(now.cards) != others.total() + count:
        raise ParallelError(
            f"Nothing was changed: near line {edits[0][0].start + 1} of {FILE}, that would run into other "
            "text. Look for an unclosed fence or comment, or an odd indent."
        )
    return now


def _census(plan: Plan, cards: list[Card]) -> Counter[tuple[str, ...]]:
    return Counter((card.column.title, *plan.lines[card.start : card.end]) for card in cards)


def _as_title(text: str) -> str:
    title = visible(" ".join(BREAK.sub(" ", text).split()))
    if not title or len(title) > MAX_TITLE_CHARS:
        raise ParallelError(f"A card's title has 1 to {MAX_TITLE_CHARS} characters, not {len(title):,}.")
    return BLOCK_ID.sub(lambda found: f" \\^{found[1]}", title)


def _as_body(indent: str, text: str) -> list[str]:
    lines, veil = visible(text).strip().split("\n") if text.strip() else [], Veil()
    for line in lines:
        veil.over(line)
    if veil.closing:
        raise ParallelError(f"The text opens a fence or a comment. Close it with {veil.closing[:9]}.")
    return [indent + line.rstrip() for line in lines]


def _body(plan: Plan, card: Card, text: str) -> list[bytes]:
    return _ended(plan, card.start, _as_body(_indent(plan, card) or _usual_indent(plan), text))


def _end_of(card: Card) -> int:
    return card.start + 1 if card.is_left_open else card.end


def _indent(plan: Plan, card: Card) -> str:
    lines = [line for line in plan.lines[card.start + 1 : card.end] if line.strip()]
    return next(filter(None, (line[: len(line) - len(line.lstrip(" \t"))] for line in lines)), "")


def _usual_indent(plan: Plan) -> str:
    """A tab is deep enough under any card, and is what Obsidian writes unless told otherwise."""
    is_flush = all(
        plan.lines[card.start][1] in " \t" and plan.lines[card.start][0] != " " for card in plan.cards
    )
    return next(filter(None, (_indent(plan, card) for card in plan.cards if is_flush)), "\t")


def _text(plan: Plan, at: int) -> str:
    return plan.raw[at].rstrip(b"\r\n").decode(errors="surrogateescape")


def _line(plan: Plan, at: int) -> bytes:
    return plan.raw[at].rstrip(b"\r\n") + _end(plan, at)


def _ended(plan: Plan, like: int, lines: list[str]) -> list[bytes]:
    return [line.encode(errors="surrogateescape") + _end(plan, like) for line in lines]


def _end(plan: Plan, at: int) -> bytes:
    """Only the last line can lack one."""
    ends = (line[len(line.rstrip(b"\r\n")) :] for line in (plan.raw[at], plan.raw[at - 1]))
    return next(filter(None, ends), b"\n")
