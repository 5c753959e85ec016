"""Conflicts: how they read, and the commands that list and settle them."""

from pathlib import Path

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import ConflictOpened
from parallel_sidecar.protocol.views import (
    Action,
    DiffView,
    ListView,
    Location,
    MessageView,
    Row,
    Sides,
    View,
)
from parallel_sidecar.review.changes import file_from_texts
from parallel_sidecar.team.board import Board
from parallel_sidecar.tree import resolving
from parallel_sidecar.tree.authorship import HUMAN
from parallel_sidecar.tree.buffers import editor_lines
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.tree import Tree

_DECISIONS = {
    "keep": "Keep the current text",
    "take": "Take the refused version",
    "compare": "Compare the two",
    "tell": "Tell the agent",
}
_USUAL_MESSAGE = "Read the file again, and fit your change to what is there."


def conflict_text(board: Board, conflict: ConflictOpened) -> str:
    agent = board.label(conflict.agent)
    others = " and ".join("you" if other == HUMAN else board.label(other) for other in conflict.others)
    is_external = conflict.agent in board.members and board.members[conflict.agent].level == "watched"
    culprit = agent if is_external else f"a command of {agent}"
    return {
        "stale": f"A change by {agent} was refused: it collides with newer work by {others}.",
        "deleted": f"A change by {agent} was refused: {others} deleted the file.",
        "unsaved": f"A change by {agent} was refused: you were editing these lines.",
        "wiped": f"Uncommitted lines by {others} were erased while {culprit} ran.",
        "typed-over": f"You typed on lines that {others} had just changed on disk.",
    }[conflict.cause]


def conflict_actions(conflict: ConflictOpened) -> list[Action]:
    actions = [
        Action(title=title, command=f"/resolve {conflict.seq} {name}") for name, title in _DECISIONS.items()
    ]
    if conflict.cause == "wiped":
        actions[:2] = [
            Action(title="Restore the erased lines", command=f"/resolve {conflict.seq} restore"),
            actions[0],
        ]
    actions[-1].input = f"Message to {conflict.agent} (may be empty)"
    return actions if conflict.agent else actions[:-1]


def conflict_lines(caller: Caller, conflict: ConflictOpened) -> Lines:
    """As they lie in the caller's buffer, if it has the file open."""
    buffer = caller.buffers.get(conflict.path) if conflict.tree == caller.tree.id else None
    lines = Lines(conflict.start, conflict.end)
    return resolving.in_buffer(buffer, lines) if buffer else lines


def conflict_sides(tree: Tree, conflict: ConflictOpened) -> resolving.Sides:
    return resolving.sides(tree, conflict, _as_lines(_current(tree, conflict)))


def contested_lines(tree: Tree, conflict: ConflictOpened) -> tuple[list[str], list[str]]:
    """Of each side. Every redraw of every editor asks, so they are kept while the text stays as it is."""
    if held := resolving.typed_over(tree, conflict):
        return held
    current, kept = _current(tree, conflict), tree.contested.get(conflict.seq)
    if not kept or kept[0] != current:
        sides = resolving.sides(tree, conflict, _as_lines(current))
        kept = tree.contested[conflict.seq] = current, (sides.ours, sides.theirs)
        for closed in tree.contested.keys() - tree.conflicts.open.keys():
            del tree.contested[closed]
    return kept[1]


def _as_lines(text: list[str] | bytes | None) -> list[str]:
    return text if isinstance(text, list) else editor_lines(text)


def _current(tree: Tree, conflict: ConflictOpened) -> list[str] | bytes | None:
    """The unsaved text that is in the way, whichever editor holds it, or else the file."""
    buffers = tree.buffers.of(conflict.path)
    holders = [buffer for buffer in buffers if conflict.seq in buffer.conflicts.values()]
    holders += [buffer for buffer in buffers if conflict.cause == "unsaved" and buffer.lines != buffer.base]
    return holders[0].lines if holders else tree.tracker.look(conflict.path)


def conflict_rows(caller: Caller) -> list[Row]:
    rows = []
    for conflict in caller.workspace.conflicts.open.values():
        line = conflict_lines(caller, conflict).start
        row = Row(
            id=f"conflict/{conflict.seq}",
            label=f"#{conflict.seq} {conflict.path}:{line + 1}",
            detail=conflict_text(caller.board, conflict),
            state="error",
            location=Location(file=str(Path(conflict.tree, conflict.path)), line=line),
            actions=conflict_actions(conflict),
        )
        rows.append(row)
    return rows


async def conflicts(caller: Caller) -> View:
    return ListView(
        title="Conflicts", rows=conflict_rows(caller), empty="No conflicts.", refresh="/conflicts"
    )


async def resolve(caller: Caller, number: int, decision: str, text: str | None) -> View:
    workspace, decision = caller.workspace, decision.lower().replace("restore", "take")
    if not (conflict := workspace.conflicts.open.get(number)):
        raise ParallelError(f"Conflict {number} is not open. /conflicts lists those that are.")
    if decision not in _DECISIONS or (text and decision != "tell"):
        raise ParallelError("Decide with keep, take, compare, or tell and a message.")
    tree = await workspace.tree(Path(conflict.tree))
    if decision == "compare":
        return _compare(caller, tree, conflict)
    if decision == "keep":
        workspace.escalation.keep(tree, conflict)
        return MessageView(text=f"Kept the current text of {conflict.path}.")
    if decision == "take":
        await workspace.escalation.take(tree, conflict)
        done = "Restored the erased lines of" if conflict.cause == "wiped" else "Took the refused version of"
        return MessageView(text=f"{done} {conflict.path}.")
    if not conflict.agent:
        raise ParallelError("No agent is part of this conflict.")
    member = caller.board.members[conflict.agent]
    about = f"About your conflict in {conflict.path}, line {conflict.start + 1}: {text or _USUAL_MESSAGE}"
    await workspace.team.send(member, caller.seat, tree, about)
    return MessageView(text=f"Sent to {member.label}.")


def _compare(caller: Caller, tree: Tree, conflict: ConflictOpened) -> View:
    both, hide = conflict_sides(tree, conflict), tree.journal.keys.hide
    other = caller.board.label(conflict.agent) or "the other"
    sides = Sides(
        file=str(tree.root / conflict.path),
        line=conflict_lines(caller, conflict).start,
        left=hide("\n".join([*both.current, ""])),
        left_title="current",
        right=hide("\n".join([*(both.taken or []), ""])),
        right_title="restored" if conflict.cause == "wiped" else f"with the change by {other}",
    )
    file = file_from_texts(tree, conflict.path, both.current, both.taken or [], None, str)
    return DiffView(title=f"Conflict {conflict.seq} in {conflict.path}", files=[file], sides=sides)


def _open_conflicts(caller: Caller) -> dict[str, str]:
    return {
        str(seq): f"{found.path}:{found.start + 1}" for seq, found in caller.workspace.conflicts.open.items()
    }


COMMANDS = (
    Command("conflicts", "Show Conflicts", "List the open conflicts", conflicts),
    Command(
        "resolve",
        "Resolve a Conflict",
        "Keep the current text, take the refused version, compare the two, or tell the agent",
        resolve,
        (
            Argument("number", "number", "Which conflict", required=True, choices=_open_conflicts),
            Argument(
                "keep|take|compare|tell", "choice", "What to do", required=True, choices=fixed(**_DECISIONS)
            ),
            Argument("text", "text", "For tell: your message", asked=False),
        ),
        details="`take` replaces only the lines that the refused change names. For lines that a command "
        "erased it is also `restore`.",
    ),
)
