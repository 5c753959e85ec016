"""Raises a conflict when a command has erased uncommitted lines that were not its agent's."""

import contextlib
from collections.abc import AsyncIterator

from parallel_sidecar.protocol.events import ConflictOpened, Event, FileChanged
from parallel_sidecar.tree.authorship import PROGRAM, lines_of, uncommitted
from parallel_sidecar.tree.credit import bare, with_unowned
from parallel_sidecar.tree.hunks import Lines, diff, spliced
from parallel_sidecar.tree.ranges import Ranges, ranges
from parallel_sidecar.tree.text import byte_lines, is_binary, text_lines
from parallel_sidecar.tree.tree import Tree

MAX_CONFLICTS = 50
"""For one command. `/undo` restores all of its files, however many."""
_NEAR_BYTES = 4000
_SEARCHED_BYTES = 100_000_000
"""Past this, a line that was both moved and wrapped anew counts as erased."""


@contextlib.asynccontextmanager
async def watching_for_wipes(tree: Tree, agent: str, step: int) -> AsyncIterator[list[ConflictOpened]]:
    """The list is filled when the block ends. Only what is gone then counts: not a stash and its pop."""
    changes: list[FileChanged] = []
    wipes: list[ConflictOpened] = []

    def hear(event: Event) -> None:
        if isinstance(event, FileChanged) and event.tree == tree.id and agent in event.during:
            changes.append(event)

    stop_listening = tree.journal.listen(hear)
    try:
        yield wipes
    finally:
        stop_listening()
        wipes += await wipes_among(tree, changes, agent, step)


async def wipes_among(tree: Tree, changes: list[FileChanged], agent: str, step: int) -> list[ConflictOpened]:
    """Opens a conflict for each change that has erased lines which are still gone."""
    wipes: list[ConflictOpened] = []
    moved = {change.after for change in changes if change.before is None}
    for change in changes:
        if len(wipes) < MAX_CONFLICTS and (change.after or change.before not in moved):
            wipes += await _wiped_by(tree, change, agent, step)
    return wipes


class _Added:
    """The text that a change added, without its layout."""

    def __init__(self, lines: list[bytes]) -> None:
        self._text, self._lines, self._at = bare(b"".join(lines)), set(map(bare, lines)), 0
        self._searches_left = _SEARCHED_BYTES // (len(self._text) + 1)

    def holds(self, line: bytes) -> bool:
        """A formatter keeps the order, so a line most likely follows the one before."""
        if (words := bare(line)) in self._lines:
            return True
        if (at := self._text.find(words, self._at, self._at + len(words) + _NEAR_BYTES)) < 0:
            self._searches_left -= 1
            at = self._text.find(words) if self._searches_left >= 0 else -1
        self._at = self._at if at < 0 else at
        return at >= 0


async def _wiped_by(tree: Tree, change: FileChanged, agent: str, step: int) -> list[ConflictOpened]:
    before, path = tree.journal.content(change.before), change.path
    if not before or is_binary(before) or (start := await tree.starting_point(path)) == before:
        return []
    if start is None and not change.displaced and await tree.git.ignored([path]):
        return []
    since_commit = diff(text_lines(start), text_lines(before))
    current = tree.tracker.known.get(path)
    old, new = byte_lines(before), byte_lines(current)
    spans = uncommitted(with_unowned(change.displaced, len(old)), since_commit)
    removed = ranges(Lines(*hunk[:2]) for hunk in change.hunks)
    spans = [span for span in spans if span.author != agent and removed.overlapping(lines_of(span))]
    hunks, lost = diff(old, new) if spans else [], []
    added = _Added([line for hunk in hunks for line in new[hunk.new_start : hunk.new_end]])
    at_stake = Ranges(spans, lines_of)
    for hunk in hunks:
        hit = at_stake.overlapping(Lines(hunk.start, hunk.end))
        # Lines that were only moved or reformatted are still there.
        if hit := [
            span
            for span in hit
            if span.start == span.end
            or not all(map(added.holds, old[max(span.start, hunk.start) : min(span.end, hunk.end)]))
        ]:
            lost.append((hunk, [span.author or PROGRAM for span in hit]))
    is_known = any(
        found.cause == "wiped" and found.seq > change.seq for found in tree.conflicts.at(tree.id, path)
    )
    if not lost or is_known or is_binary(current):
        return []
    edits = [(Lines(hunk.new_start, hunk.new_end), old[hunk.start : hunk.end]) for hunk, _ in lost]
    conflict = ConflictOpened(
        agent=agent,
        step=step,
        tree=tree.id,
        path=path,
        cause="wiped",
        start=edits[0][0].start,
        end=edits[0][0].end,
        others=list(dict.fromkeys(author for _, authors in lost for author in authors)),
        base=tree.journal.keep(current),
        refused=tree.journal.keep(b"".join(spliced(new, edits))),
        change=change.seq,
    )
    return [tree.journal.record(conflict)]
