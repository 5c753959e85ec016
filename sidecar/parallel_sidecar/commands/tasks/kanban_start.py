"""Agents that start from a card, and the one that writes cards."""

import re

from pydantic import ValidationError

from parallel_sidecar.commands.assignment import CONTEXT_CHARS, leading_flags, read_request
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.github import Issue
from parallel_sidecar.commands.starting import launch
from parallel_sidecar.commands.tasks.kanban_view import as_seen, standing_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning import planner
from parallel_sidecar.planning.card_names import Names, quoted
from parallel_sidecar.planning.kanban import FILE, Card
from parallel_sidecar.protocol.text import clip, one_line, visible
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.shell.programs import output_of

# The file may be a stranger's, so it does not choose the host that gh signs in to.
_READABLE = re.compile(r"#[0-9]+|https://github\.com/[\w.-]+/[\w.-]+/(?:issues|pull)/[0-9]+")


async def start(caller: Caller, text: str, dialog: Dialog) -> View:
    names = as_seen(caller)
    card, rest = _card_and_rest(names, text)
    request = read_request(rest, may_ask=True)
    if not card.title:
        raise ParallelError(f"The card at line {card.start + 1} has no title. Give it one first.")
    if (doubts := _doubts(caller, names, card)) and not request.is_agreed:
        await dialog.confirm(f"Start {quoted(card.title)}?", doubts, "Start it anyway", "--yes")
        key, names = names.key(card), as_seen(caller)
        card = names.one(key)
    issue, remark = await _issue(caller, card.value("issue"))
    request.context += filter(None, [_as_context(card), issue])
    view = await launch(caller, "task", request, None, dialog, heading=visible(one_line(card.title, 500)))
    assert isinstance(view, MessageView)
    assert view.data
    lag = await caller.workspace.cards.link(
        caller.tree, names, card, caller.board.members[view.data["alias"]]
    )
    view.text = "\n".join(filter(None, [view.text, remark, lag and f"The card follows later: {lag}"]))
    view.data["card"] = card.title
    return view


async def plan(caller: Caller, text: str, dialog: Dialog) -> View:
    request = read_request(text)
    if not request.task:
        raise ParallelError("Say what the cards should achieve: /kanban plan <goal>")
    if request.worktree is not None:
        raise ParallelError(f"The planner only reads, and writes {FILE}, so it takes no --worktree.")
    as_seen(caller)  # Raises for a file that cannot be read.
    request.name, request.role = request.name or "Planner", planner.NAME
    return await launch(caller, "task", request, None, dialog)


def _card_and_rest(names: Names, text: str) -> tuple[Card, str]:
    """What belongs to the card's title is taken off first, so that it is never read as a flag."""
    flags, rest = leading_flags(text)
    for before, after in (("", text), (flags, rest)):
        try:
            card, more = names.leading(after)
            return card, f"{before}{more}".strip()
        except ParallelError:
            continue
    part, dashes, more = rest.partition(" --")
    if not part:
        raise ParallelError("Say which card: /kanban start <card> [--worktree]")
    card, words = names.leading(rest) if part[0] in "@\"'" else (names.one(part), dashes.strip() + more)
    return card, f"{flags}{words}".strip()


def _doubts(caller: Caller, names: Names, card: Card) -> str:
    said = [f"It {blocker}." for blocker in names.blockers(card)[:10]] + [names.circle([card])]
    if card.is_done:
        said = ["It is done."]
    if link := caller.workspace.cards.linked(caller.tree, names).get(card):
        standing = standing_of(caller, link)
        said.append(f"It has a task: {standing.text}." * standing.is_under_way)
    return " ".join(filter(None, said))


def _as_context(card: Card) -> str:
    items = [f"- [{'x' if item.is_ticked else ' '}] {item.text}" for item in card.of_kind("check")]
    parts = [
        f"[This task is a card in {FILE}. Leave that file alone: the card is moved for you.]",
        clip(card.description, CONTEXT_CHARS),
        clip("\n".join(["Acceptance criteria:", *items]), CONTEXT_CHARS) * bool(items),
        f"Its issue: {card.value('issue')}" * bool(card.value("issue")),
    ]
    return visible("\n\n".join(filter(None, parts)))


async def _issue(caller: Caller, address: str) -> tuple[str, str]:
    """Its text for the agent, or else what to tell the human."""
    if not (found := _READABLE.match(address)):
        return "", ""
    command = ["gh", "issue", "view", found[0].removeprefix("#"), "--json", ",".join(Issue.model_fields)]
    try:
        output = await output_of(command, caller.program_env(), caller.tree.root)
        return Issue.model_validate_json(output).as_context, ""
    except ValidationError:
        problem = "gh answered with something that is no issue."
    except ParallelError as error:
        problem = one_line(str(error), 200)
    return "", visible(f"It has only the issue's address: {problem}")
