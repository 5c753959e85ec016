"""The two sides of a conflict, and the human's choice between them."""

from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import ConflictClosed, ConflictOpened, FileChanged
from parallel_sidecar.tree.buffers import Buffer, editor_lines, from_editor_lines
from parallel_sidecar.tree.hunks import Lines, Region, diff, moved, overlaps, regions, spliced, touches
from parallel_sidecar.tree.text import is_binary
from parallel_sidecar.tree.tree import Tree


class Sides(NamedTuple):
    current: list[str]
    taken: list[str] | None
    """The text with the refused change in it; None if that deletes the file."""
    ours: list[str]
    theirs: list[str]
    """The contested lines alone."""


def sides(tree: Tree, conflict: ConflictOpened, current: list[str]) -> Sides:
    base, refused = map(tree.journal.content, (conflict.base, conflict.refused))
    if (conflict.refused and refused is None) or (conflict.base and base is None) or is_binary(refused):
        raise ParallelError(
            f"The refused version of {conflict.path} was not kept: it is binary, or holds a key."
        )
    if refused is None:
        return Sides(current, None, current, [])
    wanted = editor_lines(refused)
    if conflict.cause == "deleted" or (conflict.cause == "wiped" and current == [""]):
        return Sides(current, wanted, [], wanted)
    found = regions(editor_lines(base), current, wanted, overlaps)
    changes = [region for region in found if region.outcome in ("theirs", "clash")]
    taken = spliced(current, [(region.ours, region.theirs.of(wanted)) for region in changes])
    first = next((region for region in changes if region.outcome == "clash"), next(iter(changes), None))
    return Sides(
        current, taken, first.ours.of(current) if first else [], first.theirs.of(wanted) if first else []
    )


def typed_over(tree: Tree, conflict: ConflictOpened) -> tuple[list[str], list[str]] | None:
    """The contested lines of both sides while a buffer holds the conflict, which spares a merge."""
    for buffer in tree.buffers.of(conflict.path):
        if conflict.seq in buffer.conflicts.values():
            for clash in _clashes_at(buffer, Lines(conflict.start, conflict.end)):
                return clash.ours.of(buffer.lines), clash.theirs.of(buffer.disk)
    return None


def keep(tree: Tree, conflict: ConflictOpened) -> None:
    for buffer in tree.buffers.of(conflict.path):
        if conflict.seq in buffer.conflicts.values():
            buffer.keep_own(_clashes_at(buffer, Lines(conflict.start, conflict.end)))
    _close(tree, conflict, "The human kept the current text.")


async def take(tree: Tree, conflict: ConflictOpened) -> None:
    """The refused change wins where it collides. All else that happened since stays."""
    path, tracker = conflict.path, tree.tracker
    current = await tree.lookout.current(path)
    if conflict.seq not in tree.conflicts.open:
        raise ParallelError(f"Conflict {conflict.seq} has just been closed.")
    holders = [buffer for buffer in tree.buffers.of(path) if conflict.seq in buffer.conflicts.values()]
    places = [Lines(conflict.start, conflict.end)]
    if not holders:  # Otherwise the disk has that version already.
        taken = sides(tree, conflict, editor_lines(current)).taken
        if taken is None and tree.buffers.unsaved(path):
            raise ParallelError(
                f"That would remove {path}, which has unsaved changes. Save or drop them first."
            )
        form = tree.journal.content(conflict.refused) if current is None else current
        content = None if taken is None else from_editor_lines(taken, form)
        if conflict.cause == "wiped" and current == tree.journal.content(conflict.base):
            content = tree.journal.content(conflict.refused)  # To the byte.
        wipe = tree.journal.event(conflict.change)
        if content != current and isinstance(wipe, FileChanged):
            tracker.restore(wipe, content, wipe.mode if current is None else None)
        elif content != current:
            author = "agent" if conflict.agent else "human"
            tracker.write(path, content, author=author, agent=conflict.agent, step=conflict.step)
            changes = diff(editor_lines(current), editor_lines(content))
            places = [Lines(hunk.new_start, hunk.new_end) for hunk in changes]
        holders = list(tree.buffers.of(path)) if conflict.cause == "unsaved" else []
    for buffer in holders:
        buffer.give_way(_clashes_at(buffer, *places))
    _close(tree, conflict, "The human took the refused version.")


def in_buffer(buffer: Buffer, lines: Lines) -> Lines:
    """Where lines of the disk's text are in a buffer."""
    return moved(lines, buffer.since_disk())


def _clashes_at(buffer: Buffer, *places: Lines) -> list[Region]:
    return [clash for clash in buffer.clashes() if any(touches(clash.theirs, place) for place in places)]


def _close(tree: Tree, conflict: ConflictOpened, outcome: str) -> None:
    if conflict.seq in tree.conflicts.open:
        tree.journal.record(ConflictClosed(agent=conflict.agent, conflict=conflict.seq, outcome=outcome))
    tree.tracker.stir(conflict.path)
