"""What happens when the human opens, types in and saves a file that others change too."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable
from typing import NamedTuple

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import ConflictClosed, ConflictOpened
from parallel_sidecar.tree.authorship import FileRecord, authors_of, is_agent
from parallel_sidecar.tree.buffers import Buffer, Buffers, Offer, editor_lines, from_editor_lines
from parallel_sidecar.tree.conflicts import Conflicts
from parallel_sidecar.tree.disk import Disk, FileError, Overtaken
from parallel_sidecar.tree.hunks import Lines, Region, diff, overlaps, regions, spliced
from parallel_sidecar.tree.ranges import ranges
from parallel_sidecar.tree.text import is_binary
from parallel_sidecar.tree.tracker import Tracker

SAVE_SECONDS = 10
"""How long agents wait for a save that was announced and may never come."""
TYPING_SECONDS = 5
"""How long after a key the next one is expected."""
CATCH_UP_SECONDS = 3
"""How long a write waits for an editor to reload the ones before it."""
POLL_SECONDS = 0.02
MAX_CONFLICTS = 10
"""For one buffer, since each keeps a version of the whole file. The last takes all remaining clashes."""

REWRITE_TRIES = 3


class InTheWay(FileError):
    """The human has unsaved changes on the lines that a write would change."""


class _Save(NamedTuple):
    buffer: Buffer
    real_mtime: int | None
    timeout: asyncio.TimerHandle


class Editing:
    def __init__(
        self,
        disk: Disk,
        journal: Journal,
        tracker: Tracker,
        buffers: Buffers,
        records: dict[str, FileRecord],
        conflicts: Conflicts,
    ) -> None:
        self._disk, self._journal, self._tracker = disk, journal, tracker
        self._buffers, self._records, self._conflicts = buffers, records, conflicts
        self._saves: dict[str, _Save] = {}
        tracker.on_save = self._absorb

    def open(self, path: str, lines: list[str]) -> Buffer:
        """An editor that connects late, or reloads while agents write, brings the text of an earlier disk."""
        content = self._tracker.look(path, at_once=True)
        buffer = Buffer(path, lines, content)
        buffer.seen_at = self._disk.mtime(path)
        self._tracker.note_mtime(path, content)
        if lines != buffer.disk and path in self._records:
            earlier = [
                found for name in self._records[path].earlier if (found := self._journal.content(name))
            ]
            origin = min(
                [content, *earlier[::-1]], key=lambda found: _distance(buffer.as_shown(found), lines)
            )
            buffer.derives_from(buffer.as_shown(origin))
            buffer.seen_at = self._tracker.mtime_of(path, editor_lines(origin))
            if (
                not buffer.seen_at
            ):  # That text is from before this sidecar's time, so its changes may have arrived.
                buffer.doubt_base()
        self._buffers.add(buffer)
        return buffer

    def close(self, buffer: Buffer) -> None:
        if buffer.path in self._saves and self._saves[buffer.path].buffer is buffer:
            self._give_up_save(buffer.path)
        self._buffers.remove(buffer)
        self._report_clashes(buffer, buffer.base, [])

    def unmodified(self, buffer: Buffer) -> None:
        """The buffer holds a text that was on disk, even if an undo led back to it."""
        # If a save made it so, that is absorbed first: with the base moved, the old disk would be put back.
        self._tracker.look(buffer.path, at_once=True)
        # Believed of a text that never was on disk, it would have the human's work offered away.
        is_credible = (
            buffer.is_as_opened or buffer.was_on_disk() or self._tracker.mtime_of(buffer.path, buffer.lines)
        )
        if is_credible and not self.is_saving(buffer) and buffer.base != buffer.lines:
            buffer.derives_from(buffer.lines)

    def reloaded(self, buffer: Buffer) -> None:
        buffer.seen_at = self._tracker.mtime_of(buffer.path, buffer.lines) or buffer.seen_at

    def typed_in(self, buffer: Buffer) -> None:
        """For an editor that reloads all from the first change to the last as one edit."""
        buffer.in_use_until = time.monotonic() + TYPING_SECONDS

    async def turn_to_write(self, path: str) -> None:
        """Lets writes reach a clean buffer in use one at a time: two in one reload could move its cursor."""
        await self._tracker.half_written.ended(path)
        await self._tracker.released(path)
        patience = time.monotonic() + CATCH_UP_SECONDS
        while time.monotonic() < patience and any(map(_is_about_to_reload, self._buffers.of(path))):
            await asyncio.sleep(POLL_SECONDS)
            await self._tracker.released(path)

    async def rewrite(self, path: str, edit: Callable[[bytes | None], bytes], **author: object) -> None:
        """For a change that can be made anew from any content, and so needs no merge."""
        for tries_left in reversed(range(REWRITE_TRIES)):
            await self.turn_to_write(path)
            current = self._tracker.look(path)
            if (content := edit(current)) == current:
                return
            places = ranges(Lines(*hunk[:2]) for hunk in diff(editor_lines(current), editor_lines(content)))
            if any(places.touching(change.on_disk) for change in self._buffers.unsaved(path)):
                raise InTheWay(f"{path} has unsaved changes on those lines. Save it first.")
            try:
                self._tracker.write(path, content, **author)
                return
            except Overtaken:
                if not tries_left:
                    raise

    async def other_saves(self, buffer: Buffer) -> None:
        """Returns when no other editor is saving the same file."""
        if self.is_saving(buffer) and self._saves[buffer.path].buffer is not buffer:
            await self._tracker.released(buffer.path)

    def is_saving(self, buffer: Buffer) -> bool:
        return buffer.path in self._saves

    def reconcile(self, buffer: Buffer) -> Offer | None:
        """What the buffer is owed. Lines that the human and the disk both changed become conflicts."""
        if self.is_saving(buffer):
            return None
        offer = buffer.offer()
        self._report_clashes(buffer, buffer.base, buffer.clashes())
        return offer

    def begin_save(self, buffer: Buffer) -> Offer | None:
        """Holds agents off the file. If all merges, the editor will not warn that the file is newer."""
        path = buffer.path
        if self.is_saving(buffer):
            self._give_up_save(path)
        content = self._tracker.look(path, at_once=True)
        offer, real_mtime = self.reconcile(buffer), self._disk.mtime(path)
        timeout = asyncio.get_running_loop().call_later(SAVE_SECONDS, self._give_up_save, path)
        self._saves[path] = _Save(buffer, real_mtime, timeout)
        self._tracker.hold(path)
        buffer.about_to_save()
        is_accounted_for = buffer.as_shown(content) == buffer.disk and not buffer.conflicts
        if is_accounted_for and buffer.seen_at and real_mtime and buffer.seen_at != real_mtime:
            self._set_mtime(path, buffer.seen_at)
        return offer

    def end_save(self, buffer: Buffer) -> None:
        path = buffer.path
        save = self._saves.get(path)
        try:
            content = self._disk.read(path)
            if content is not None and content != self._tracker.known[path]:
                if buffer.base_of(buffer.as_shown(content)) is None:
                    # Another program has written since the editor did, whose text was on disk for a moment.
                    self._tracker.note_mtime(path, from_editor_lines(buffer.lines, None))
                self._absorb(buffer, content)
            elif (
                save and save.buffer is buffer and self._disk.mtime(path) in (save.real_mtime, buffer.seen_at)
            ):
                self._give_up_save(path)  # Nothing was written: the human has declined the editor's prompt.
            elif save or buffer.lines == buffer.disk:
                buffer.seen_at = self._disk.mtime(path)
                self._tracker.note_mtime(path, content)
        finally:
            if self.is_saving(buffer) and self._saves[path].buffer is buffer:
                self._release(path)

    def _absorb(self, buffer: Buffer, saved: bytes) -> None:
        """Records a save as one change, with what it overwrote unawares put back in the same step."""
        path, tracker = buffer.path, self._tracker
        buffer.seen_at = self._disk.mtime(path)
        shown, overwritten = buffer.as_shown(saved), editor_lines(tracker.known[path])
        base, disk = buffer.base_of(shown) or buffer.base, buffer.disk
        is_mergeable = base != disk and buffer.as_shown(tracker.known[path]) == disk and not is_binary(saved)
        found = regions(base, shown, disk, overlaps) if is_mergeable else []
        lost = [region for region in found if region.outcome == "theirs"]
        tracker.note_mtime(path, saved)
        self._leave_open(buffer, base, [region for region in found if region.outcome == "clash"])
        buffer.saved_as(shown, base)
        if lost:
            lines = spliced(editor_lines(saved), [(r.ours, r.theirs.of(overwritten)) for r in lost])
            content = from_editor_lines(lines, saved)
            try:
                with self._disk.staged(path, saved, content) as write:
                    tracker.record(tracker.change(path, content, author="human"), content, write)
                return
            except FileError:
                self._leave_open(buffer, base, lost)
        tracker.record(tracker.change(path, saved, author="human"), saved)

    def _leave_open(self, buffer: Buffer, base: list[str], overwritten: list[Region]) -> None:
        """The human's save has won these lines. Their conflicts stay, as the way back."""
        self._report_clashes(buffer, base, overwritten)
        buffer.conflicts.clear()

    def _report_clashes(self, buffer: Buffer, base: list[str], clashes: list[Region]) -> None:
        now = _by_conflict(clashes, base, buffer.disk)
        for key in [key for key in buffer.conflicts if key not in now]:
            if conflict := self._conflicts.open.get(buffer.conflicts.pop(key)):
                closed = ConflictClosed(
                    agent=conflict.agent, conflict=conflict.seq, outcome="The overlap is gone."
                )
                self._journal.record(closed)
        for key, group in now.items():
            if key not in buffer.conflicts:
                buffer.conflicts[key] = self._journal.record(self._typed_over(buffer, base, group)).seq

    def _typed_over(self, buffer: Buffer, base: list[str], clashes: list[Region]) -> ConflictOpened:
        others = authors_of(self._records.get(buffer.path), [clash.theirs for clash in clashes])
        theirs = spliced(base, [(clash.base, clash.theirs.of(buffer.disk)) for clash in clashes])
        return ConflictOpened(
            agent=next(filter(is_agent, others), ""),
            tree=str(self._disk.root),
            path=buffer.path,
            cause="typed-over",
            start=clashes[0].theirs.start,
            end=clashes[-1].theirs.end,
            others=others,
            base=self._journal.keep("\n".join([*base, ""]).encode()),
            refused=self._journal.keep("\n".join([*theirs, ""]).encode()),
        )

    def _give_up_save(self, path: str) -> None:
        buffer, real_mtime, _ = self._saves[path]
        if real_mtime and self._disk.mtime(path) == buffer.seen_at:
            self._set_mtime(path, real_mtime)
        self._release(path)

    def _release(self, path: str) -> None:
        self._saves.pop(path).timeout.cancel()
        self._tracker.release(path)
        with contextlib.suppress(FileError):
            self._tracker.look(path)

    def _set_mtime(self, path: str, mtime: int) -> None:
        with contextlib.suppress(OSError):  # The editor then asks, as it would without us.
            os.utime(self._disk.root / path, ns=(mtime, mtime))


def _is_about_to_reload(buffer: Buffer) -> bool:
    return time.monotonic() < buffer.in_use_until and buffer.lines == buffer.base != buffer.disk


def _by_conflict(clashes: list[Region], base: list[str], disk: list[str]) -> dict[object, list[Region]]:
    """A key outlasts typing. Clashes with the same text get new keys when one of them goes."""
    groups = [*([clash] for clash in clashes[: MAX_CONFLICTS - 1]), clashes[MAX_CONFLICTS - 1 :]]
    twins: dict[object, list[list[Region]]] = {}
    for group in filter(None, groups):
        text = tuple((tuple(clash.base.of(base)), tuple(clash.theirs.of(disk))) for clash in group)
        twins.setdefault(text, []).append(group)
    return {(text, n, len(same)): group for text, same in twins.items() for n, group in enumerate(same)}


def _distance(old: list[str], new: list[str]) -> int:
    return sum(hunk.end - hunk.start + hunk.new_end - hunk.new_start for hunk in diff(old, new))
