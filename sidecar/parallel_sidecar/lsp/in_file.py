"""What a file shows of hunks, conflicts, drift, findings and cards: lenses, hovers, marks and actions."""

import json
from collections.abc import Iterator

from lsprotocol import types

from parallel_sidecar.commands.command import Caller, Place
from parallel_sidecar.commands.comments import comment_actions, placed_comments
from parallel_sidecar.commands.conflicts import conflict_actions, conflict_lines
from parallel_sidecar.commands.drift import drift_actions
from parallel_sidecar.commands.findings import finding_actions
from parallel_sidecar.commands.hunks import agent_hunks, first_line, hunk_actions, hunks_at, provenance
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.kanban import FILE
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.methods import RUN
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team.deck import is_in_deck
from parallel_sidecar.tree.hunks import Lines, diff, survivors


async def lenses(caller: Caller, path: str) -> list[Json]:
    placed = _own_lenses(caller, path)
    for hunk in await agent_hunks(caller, path):
        if not hunk.kept:
            ask, *others = hunk_actions(caller, path, hunk)
            # What a participant has filed is not to be kept or reverted.
            placed.append((first_line(caller, path, hunk), [ask, *others * (not is_in_deck(path))]))
    found = []
    for line, actions in placed:
        start = {"line": line, "character": 0}
        found += [
            {
                "range": {"start": start, "end": start},
                "command": {"title": action.title, "command": RUN, "arguments": _arguments(action)},
            }
            for action in actions
        ]
    return found


def _own_lenses(caller: Caller, path: str) -> list[tuple[int, list[Action]]]:
    """Of the files that a feature keeps."""
    if path == FILE:
        from parallel_sidecar.commands.tasks.kanban_view import card_lenses

        return card_lenses(caller)
    if is_in_deck(path):
        from parallel_sidecar.commands.deck.lenses import deck_lenses

        return deck_lenses(caller, path)
    return []


async def marks(caller: Caller, path: str) -> list[Json]:
    """Each is a `Mark`. They are made at every keystroke, where a hundred models would take a millisecond."""
    return [
        {
            "start": (start := first_line(caller, path, hunk)),
            "end": max(hunk.end, start + 1),
            "agent": hunk.author,
            "colour": caller.board.members[hunk.author].colour,
            "deleted": hunk.start == hunk.end,
        }
        for hunk in await agent_hunks(caller, path)
        if not hunk.kept
    ]


async def hover(caller: Caller, path: str, line: int) -> types.Hover | None:
    try:
        hunks = await hunks_at(caller, Place(path, Lines(line, line + 1)))
    except ParallelError:
        return None
    text = "\n\n".join(provenance(caller, hunk) for hunk in hunks)
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text))


def code_actions(caller: Caller, path: str, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    first, last = params.range.start.line, params.range.end.line
    named = [found.data for found in params.context.diagnostics if found.source == "parallel"]
    for conflict in caller.tree.conflicts.at(caller.tree.id, path):
        start, end = conflict_lines(caller, conflict)
        if {"conflict": conflict.seq} in named or (start <= last and first < max(end, start + 1)):
            yield from map(_quick_fix, conflict_actions(conflict))
    yield from map(_quick_fix, _on_drift(caller, path, Lines(first, last + 1)))
    for rating, finding, at, lines in caller.workspace.whereabouts.of_open_findings(
        caller.tree, caller.buffers
    ):
        if at == path and ({"finding": finding.name} in named or first <= lines.start <= last):
            # Not every editor can ask for an action's input.
            actions = [action for action in finding_actions(caller, finding) if not action.input]
            for action in [*actions, Action(title="Show the report", command=f"/rating {rating.agent}")]:
                action.title += f": “{one_line(finding.text, 40)}”"
                yield _quick_fix(action)
    for comment, (start, end) in placed_comments(caller):
        if comment.path == path and start <= last and first < end:
            yield from map(_quick_fix, comment_actions(comment))
    for problem in [found for found in params.context.diagnostics if found.source != "parallel"][:3]:
        start, end = problem.range.start.line + 1, problem.range.end.line + 1
        message = one_line(problem.message, 2000)
        context = f"--at={caller.tree.root / path}:{start}-{end} --problem={json.dumps(message)}"
        about = one_line(message, 40)
        yield _quick_fix(
            Action(title=f"Parallel: fix “{about}”", command=f"/task {context} Fix this problem.")
        )
        yield _quick_fix(
            Action(title=f"Parallel: explain “{about}”", command=f"/ask {context} Explain this problem.")
        )


def _on_drift(caller: Caller, path: str, chosen: Lines) -> list[Action]:
    """For the first drift in these lines. Telling an agent sends it all of its own."""
    drifts = [one for one in caller.workspace.drift.found(caller.tree.id) if one.path == path]
    typed = diff(drifts[0].lines, caller.buffers[path].lines) if drifts and path in caller.buffers else []
    for drift in drifts:
        for lines in survivors(Lines(drift.line, drift.line + 1), typed):
            if chosen.start <= lines.start < chosen.end:
                actions = drift_actions(caller.board, caller.tree.id, drift, lines.start)
                return [one.model_copy(update={"title": f"Drift: {one.title}"}) for one in actions]
    return []


def _quick_fix(action: Action) -> types.CodeAction:
    return types.CodeAction(action.title, types.CodeActionKind.QuickFix, command=_command(action))


def _command(action: Action) -> types.Command:
    return types.Command(action.title, RUN, arguments=_arguments(action))


def _arguments(action: Action) -> list[object]:
    return [action.command, *([{"input": action.input}] if action.input else [])]
