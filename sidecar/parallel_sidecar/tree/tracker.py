"""The last known content of each file, and the journal entry for every change to it."""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterator

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.address import has_dead_link, is_working_tree
from parallel_sidecar.protocol.events import FileChanged, FolderLost
from parallel_sidecar.tree.authorship import FileRecord
from parallel_sidecar.tree.buffers import Buffer, Buffers, editor_lines
from parallel_sidecar.tree.credit import brought_back, reformatted, returned, within
from parallel_sidecar.tree.disk import Disk, FileError, IsFolder
from parallel_sidecar.tree.half_written import HalfWritten, looks_half_written
from parallel_sidecar.tree.hunks import Hunk, Lines, diff
from parallel_sidecar.tree.text import byte_lines, is_binary


class Tracker:
    def __init__(self, disk: Disk, journal: Journal, records: dict[str, FileRecord], buffers: Buffers):
        self.known: dict[str, bytes | None] = {}
        self.known_bytes = 0
        self._commands: list[tuple[str, int]] = []
        self.watched: dict[str, int] = {}
        """The agents that may write at any time, each with its step. A running command is likelier."""
        self.agents_at_work = 0
        """While there are none, another program's change is recorded only if the file has authors."""
        self.on_change: list[Callable[[str | None], None]] = []
        """Told the path of each changed file, and None when HEAD has moved."""
        self.on_save: Callable[[Buffer, bytes], None] = lambda *_: None
        """Told when a file turns out to hold an editor's unsaved text. It must record that change."""
        self.half_written = HalfWritten()
        self._disk, self._journal = disk, journal
        self._records, self._buffers = records, buffers
        self._holds: dict[str, asyncio.Event] = {}
        self._all_free = asyncio.Event()
        self._all_free.set()
        self._deleted: dict[str | None, str] = {}
        """By content, so that a file which turns up elsewhere is known to have moved."""
        self._unkept: dict[str, dict[str, int]] = {}
        self._mtimes: deque[tuple[str, int, int | None]] = deque(maxlen=4096)
        self._is_linked = False
        self.look_at_the_link()
        self._had_entry = self._is_linked and is_working_tree(disk.root)

    def look_at_the_link(self) -> None:
        """A linked worktree has a file named `.git`, which nothing deletes but the end of its folder."""
        was_linked, self._is_linked = self._is_linked, os.path.isfile(self._disk.root / ".git")
        if was_linked and not self._is_linked:
            self._journal.record(FolderLost(tree=str(self._disk.root)))

    def look(self, path: str, *, by_git: bool = False, at_once: bool = False) -> bytes | None:
        """A file's content, with any change that bypassed the guard recorded first.

        `by_git` says that a pull or a switch brought it, so that no agent wrote it.
        An open file that looks half written keeps its last content for a moment, unless `at_once`.
        """
        if path in self._holds or (path in self.known and not self._all_free.is_set()):
            return self.known[path]  # An editor may have the file renamed, or half written.
        try:
            content = self._disk.read(path)
        except IsFolder:
            if self.known.get(path) is not None:
                self._bypassed(path, None, self._suspects())
            raise
        if path not in self.known:
            record = self._records.get(path)
            recorded = self._journal.content(record.content) if record else None
            usable = record and (recorded is not None or record.content is None)
            self.remember(path, recorded if usable else content)
        if content == self.known[path]:
            self.half_written.end(path)
        elif (
            self._buffers.of(path)
            and not (by_git or at_once)
            and looks_half_written(content, self.known[path])
        ):
            self.half_written.wait_for(path, lambda: self._stop_waiting(path))
        else:
            self._bypassed(path, content, {"author": "program"} if by_git else self._suspects())
        return self.known[path]

    def _stop_waiting(self, path: str) -> None:
        try:
            with contextlib.suppress(FileError):
                self.look(path, at_once=True)
        finally:
            self.half_written.end(path)

    @property
    def commands(self) -> dict[str, int]:
        """The agents that may be changing files behind the guard's back, each with its step."""
        return dict(self._commands) or self.watched

    def begin_command(self, agent: str, step: int) -> None:
        self._commands.append((agent, step))

    def end_command(self, agent: str, step: int) -> None:
        self._commands.remove((agent, step))

    def forget_deletions(self) -> None:
        self._deleted.clear()

    def remember(self, path: str, content: bytes | None) -> None:
        self.known_bytes += len(content or b"") - len(self.known.get(path) or b"")
        self.known[path] = content
        if self.agents_at_work or self._buffers.of(path):
            self.note_mtime(path, content)

    def change(self, path: str, content: bytes | None, **details: object) -> FileChanged:
        """The event for giving a known file this content."""
        before = self.known[path]
        sides = [[side or b""] if is_binary(side) else byte_lines(side) for side in (before, content)]
        hunks = diff(*sides) or [Hunk(0, 0, 0, 0)]
        hashes = {"before": self._journal.keep(before), "after": self._journal.keep(content)}
        place = {"tree": str(self._disk.root), "path": path, "hunks": hunks}
        event = FileChanged.model_validate(place | hashes | details)
        record = self._records.get(path)
        event.mode = self._disk.modes.get(path) if content is None else None
        event.displaced = within(record.spans, [Lines(*hunk[:2]) for hunk in hunks]) if record else []
        if record and not event.is_guarded and not (is_binary(before) or is_binary(content)):
            event.credits = returned(record, event, sides[1], self._journal.content)
            event.credits = event.credits or reformatted(path, record.spans, hunks, *sides)
        return event

    def record(
        self, event: FileChanged, content: bytes | None, write: Callable[[], None] | None = None
    ) -> None:
        def effect() -> None:
            if write:
                write()
            self._adopt(event.path, content)

        self._journal.record(event, effect)

    def write(self, path: str, content: bytes | None, **details: object) -> FileChanged:
        """Replaces or deletes a file that was just looked at, and records it."""
        event = self.change(path, content, **details)
        with self._disk.staged(path, self.known[path], content) as write:
            self.record(event, content, write)
        return event

    def restore(self, change: FileChanged, content: bytes | None, mode: int | None = None) -> FileChanged:
        """Writes a content that brings back what a change removed. Those lines keep their authors."""
        event = self.change(change.path, content, author="human")
        then = byte_lines(self._journal.content(change.before))
        event.credits = (
            [] if is_binary(content) else brought_back(then, change.displaced, byte_lines(content), event)
        )
        with self._disk.staged(change.path, self.known[change.path], content, mode) as write:
            self.record(event, content, write)
        return event

    def record_unkept(self, path: str, *, existed: bool) -> None:
        """A command changed a file beyond the limits. That is recorded, but cannot be undone."""
        if self.commands and self._unkept.get(path) != self.commands:
            self._unkept[path] = dict(self.commands)
            sides = {
                "before": "unkept" if existed else None,
                "after": "unkept, changed" if self._disk.mtime(path) else None,
            }
            place = {"tree": str(self._disk.root), "path": path, "hunks": [(0, 0, 0, 0)]}
            self._journal.record(FileChanged.model_validate(place | sides | self._suspects()))

    @contextlib.contextmanager
    def holding_all(self) -> Iterator[None]:
        """Agents wait for every file, and nothing is recorded, until the block ends."""
        self._all_free.clear()
        try:
            yield
        finally:
            self._all_free.set()

    def hold(self, path: str) -> None:
        """Agents wait for this file until it is released."""
        self._holds[path] = asyncio.Event()

    def release(self, path: str) -> None:
        self._holds.pop(path).set()
        self.stir(path)

    async def released(self, path: str | None) -> None:
        while path in self._holds or not self._all_free.is_set():
            await self._holds.get(path or "", self._all_free).wait()

    def stir(self, path: str | None) -> None:
        for listener in self.on_change:
            listener(path)

    def note_mtime(self, path: str, content: bytes | None) -> None:
        self._mtimes.append((path, hash(tuple(editor_lines(content))), self._disk.mtime(path)))

    def mtime_of(self, path: str, lines: list[str]) -> int | None:
        """When the file last had this text."""
        wanted = (path, hash(tuple(lines)))
        return next((mtime for *key, mtime in reversed(self._mtimes) if tuple(key) == wanted), None)

    def _bypassed(self, path: str, content: bytes | None, details: dict[str, object]) -> None:
        if content is None and self._is_linked:
            self.look_at_the_link()
        self._refuse_an_earlier_copy()
        savers = [buffer for buffer in self._buffers.of(path) if buffer.looks_saved(content)]
        # A buffer that has the text which was waited for has reloaded it. A save would have been reported.
        was_reloaded = path in self.half_written and looks_half_written(content, self.known[path])
        if savers and content is not None and not was_reloaded:
            self.on_save(savers[0], content)
        elif not self.agents_at_work and path not in self._records:
            self._adopt(path, content)
        else:
            event = self.change(path, content, **details)
            if event.after is None and self.known[path]:
                self._deleted[event.before] = path
            elif event.before is None and (source := self._deleted.pop(event.after, path)) != path:
                event.moved_from = source if self.known.get(source) is None else None
            self.record(event, content)

    def _refuse_an_earlier_copy(self) -> None:
        """The files of a folder from the trash would be recorded as taking back all the work done since."""
        root = self._disk.root
        if self._had_entry and has_dead_link(root):
            raise FileError(f"{root} has lost its link to git, and may be an earlier copy. Ask the human.")

    def _suspects(self) -> dict[str, object]:
        """Who changed a file behind the guard's back, as far as that can be known."""
        found: dict[str, object] = {
            "author": "program",
            "during": list(self.commands),
            "steps": dict(self.commands),
        }
        if len(self.commands) == 1:
            ((agent, step),) = self.commands.items()
            found |= {"author": "agent", "agent": agent, "step": step}
        return found

    def _adopt(self, path: str, content: bytes | None) -> None:
        self.remember(path, content)
        self.half_written.end(path)
        for buffer in self._buffers.of(path):
            buffer.disk_changed(content)
        self.stir(path)
