"""One working tree: its parts wired together, and who wrote what in it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from pathlib import Path

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.address import find_checkout
from parallel_sidecar.protocol.events import ConflictClosed, Event, FileChanged, Span
from parallel_sidecar.tree.authorship import Authorship, authors_of, carried, lines_of, uncommitted, without
from parallel_sidecar.tree.buffers import Buffer, Buffers
from parallel_sidecar.tree.conflicts import Conflicts
from parallel_sidecar.tree.credit import has_words
from parallel_sidecar.tree.disk import Disk
from parallel_sidecar.tree.editing import Editing
from parallel_sidecar.tree.git import Git
from parallel_sidecar.tree.hunks import Hunk, Lines, diff, overlaps, regions
from parallel_sidecar.tree.lookout import Lookout
from parallel_sidecar.tree.ranges import Ranges
from parallel_sidecar.tree.text import byte_lines, is_binary, text_lines
from parallel_sidecar.tree.tracker import Tracker


class Tree:
    def __init__(self, root: Path, journal: Journal, authorship: Authorship, conflicts: Conflicts) -> None:
        state = journal.file.parent
        self.root, self.id = root, str(root)
        self.journal, self.conflicts = journal, conflicts
        self.records = authorship.files(self.id)
        self.disk = Disk(root, private=[state.parent, state.parent.parent / "config.json"])
        self.git = Git(root, find_checkout(root), state / "empty.git")
        self.buffers = Buffers()
        self.stash_makers: dict[str, str] = {}
        """The agent that made a stash entry, by its commit."""
        self.contested: dict[int, tuple[object, tuple[list[str], list[str]]]] = {}
        """By conflict: the text that it was last held against, and the lines of each side."""
        self.checking = asyncio.Lock()
        """Held while the team's checks run."""
        self.tracker = Tracker(self.disk, journal, self.records, self.buffers)
        self.lookout = Lookout(self.disk, self.git, journal, self.tracker, self.records)
        self.editing = Editing(self.disk, journal, self.tracker, self.buffers, self.records, conflicts)
        self._stop_listening = journal.listen(self._close_mended_wipes)
        self._uncommitted: dict[str, tuple[object, list[Span]]] = {}

    async def open(self) -> None:
        await self.git.open()
        self.lookout.start()

    def close(self) -> None:
        self._stop_listening()
        self.lookout.stop()
        self.git.close()

    @contextlib.contextmanager
    def replacing_the_folder(self) -> Iterator[None]:
        """Agents wait meanwhile. The watcher and git's reader end with the folder that they started in."""
        self.tracker.look_at_the_link()
        self.lookout.stop()
        self.git.close()
        try:
            with self.tracker.holding_all():
                yield
        finally:
            self.tracker.look_at_the_link()
            self.git.checkout = find_checkout(self.root) or self.git.checkout
            self.lookout = Lookout(self.disk, self.git, self.journal, self.tracker, self.records)
            self.lookout.start()

    def unsaved_files(self) -> set[str]:
        return {buffer.path for buffer in self.buffers.all() if buffer.unsaved()}

    async def starting_point(self, path: str) -> bytes | None:
        """What a file's changes are measured from: HEAD, or where git has no say, the first content seen."""
        record = self.records.get(path)
        if record and (not self.git.checkout or self.git.inner_root(path)):
            return self.journal.content(record.origin)
        return await self.git.committed(path)

    @contextlib.asynccontextmanager
    async def expecting(self, paths: Iterable[str]) -> AsyncIterator[None]:
        """For a block that asks for the hunks of many files. Those that are new then cost no trip to git."""
        commit = (await self.git.head()).commit
        self._uncommitted = {path: kept for path, kept in self._uncommitted.items() if path in self.records}
        stale = [path for path in paths if path in self.records and not self._is_current(path, commit)]
        async with self.git.expecting(stale, [commit]):
            yield

    async def hunks(self, path: str, buffer: Buffer | None = None) -> list[Span]:
        """A file's uncommitted lines by author, as they lie on disk or in a buffer."""
        if path not in self.records:
            return []
        commit = (await self.git.head()).commit
        self.tracker.look(path)
        if not self._is_current(path, commit):
            start = await self.starting_point(path)
            since = diff(text_lines(start), text_lines(self.tracker.look(path)))
            spans = self.records[path].spans if path in self.records else []
            self._uncommitted[path] = self._state_of(path, commit), uncommitted(spans, since)
        found = self._uncommitted[path][1]
        return carried(found, buffer.since_disk()) if buffer else found

    async def uncommitted_authors(self, path: str, nobody: str) -> list[str]:
        """Everyone with uncommitted work in a file. `nobody` stands for changes that have no record."""
        start, spans, content = (
            await self.starting_point(path),
            await self.hunks(path),
            self.tracker.look(path),
        )
        record = self.records.get(path)
        if not record or record.settled:
            return [nobody]
        if is_binary(start) or is_binary(content) or not spans:
            origin = [] if self.journal.content(record.origin) == start else [nobody]
            return list(dict.fromkeys([*origin, *(span.author for span in record.spans), record.last_author]))
        lines, known = text_lines(content), Ranges(spans, lines_of)
        changed = [Span(*hunk[2:], "", False, 0) for hunk in diff(text_lines(start), lines)]
        unexplained = [
            rest
            for rest in without(changed, spans)
            if not known.touching(lines_of(rest)) or has_words(lines_of(rest).of(lines))
        ]
        return list(dict.fromkeys([*(span.author for span in spans), *[nobody] * bool(unexplained)]))

    def _close_mended_wipes(self, event: Event) -> None:
        """Lines may come back by other ways than the restore action: an undo, or a `git stash pop`."""
        if not isinstance(event, FileChanged) or event.tree != self.id:
            return
        for conflict in self.conflicts.at(self.id, event.path):
            if conflict.cause == "wiped":
                base, now, whole = (
                    byte_lines(self.journal.content(name))
                    for name in (conflict.base, event.after, conflict.refused)
                )
                if all(region.outcome in ("ours", "same") for region in regions(base, now, whole, overlaps)):
                    closed = ConflictClosed(
                        agent=conflict.agent, conflict=conflict.seq, outcome="The lines are back."
                    )
                    self.journal.record(closed)

    def _is_current(self, path: str, commit: str | None) -> bool:
        return self._uncommitted.get(path, (None,))[0] == self._state_of(path, commit)

    def _state_of(self, path: str, commit: str | None) -> object:
        record = self.records.get(path)
        return record and (commit, record.content, record.spans)

    def authors(self, path: str, changes: Sequence[Hunk]) -> list[str]:
        """Who made some changes that lead to the file's present content."""
        return authors_of(self.records.get(path), [Lines(hunk.new_start, hunk.new_end) for hunk in changes])
