"""Notices the changes that bypass the guard, and has the tracker record them.

A watcher reports a change after the old bytes are gone. Those of clean files come from git, and those of
dirty and untracked files from a snapshot that the tracker then keeps up to date.
"""

import asyncio
import contextlib
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Collection
from pathlib import PurePosixPath

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import FileSettled
from parallel_sidecar.tree.authorship import FileRecord
from parallel_sidecar.tree.disk import Disk, FileError, TooLarge, is_scratch, is_secret
from parallel_sidecar.tree.git import Git, Head
from parallel_sidecar.tree.tracker import Tracker
from parallel_sidecar.tree.watcher import Watcher

SNAPSHOT_BYTES = 64 << 20
MAX_IGNORED = 50_000
# A program that truncates a file and then writes it should be seen once, when it is done.
QUIET_SECONDS = 0.02
LONGEST_WAIT_SECONDS = 0.3
TURN_SECONDS = 0.005
CHECKOUT_PAUSE_SECONDS, LONGEST_CHECKOUT_SECONDS = 0.5, 30
# Swap files, backups and write probes of Vim and Emacs.
_EDITOR_LITTER = re.compile(r"(?:^|/)(?:\.[^/]*\.sw[a-px]|[^/]*~|#[^/]*#|\.#[^/]*|4913)$")
log = logging.getLogger(__name__)


class Lookout:
    def __init__(
        self, disk: Disk, git: Git, journal: Journal, tracker: Tracker, records: dict[str, FileRecord]
    ):
        self._disk, self._git, self._journal = disk, git, journal
        self._tracker, self._records = tracker, records
        self._uncaptured: set[str] = set()
        self._too_large: set[str] = set()
        """Those of them that were past the limit. What the tracker knows of one is an earlier text."""
        self._ignored: set[str] = set()
        """Files and folders that were there while ignored, in case the rules change."""
        self._reported: dict[str, int] = {}
        self._head, self._turn_ends = Head(), 0.0
        self._untouched_changed_at = 0.0
        """When a file was last reported that no agent or editor has had to do with."""
        self._stirred, self._ready, self._sorting = asyncio.Event(), asyncio.Event(), asyncio.Lock()
        self._watcher = Watcher(disk.root, git.checkout.git_dir if git.checkout else None, self.report)
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._follow())

    async def is_watching(self) -> bool:
        await self._ready.wait()
        return await self._watcher.drain()

    def stop(self) -> None:
        self._watcher.stop()
        self._tracker.half_written.end_all()
        if self._task:
            self._task.cancel()

    def report(self, path: str) -> None:
        """Takes what `Watcher` reports."""
        self._reported[path] = self._reported.get(path, 0) + 1
        if path in (".git", "/"):
            self._tracker.look_at_the_link()
        if path != ".git" and path not in self._tracker.known:
            self._untouched_changed_at = time.monotonic()
        self._stirred.set()

    async def current(self, path: str) -> bytes | None:
        """A file's content, once no save is under way and its earlier content has been looked up."""
        if path in self._reported and path not in self._tracker.known and self._ready.is_set():
            await self._sort_out()
        await self._tracker.released(path)
        content = self._tracker.look(path)
        if path not in self._tracker.half_written:
            return content
        await self._tracker.half_written.ended(path)
        await self._tracker.released(path)
        return self._tracker.look(path, at_once=True)

    @contextlib.asynccontextmanager
    async def command(self, agent: str, step: int) -> AsyncIterator[None]:
        """Whatever bypasses the guard meanwhile is put down to this agent's command."""
        await self.catch_up()
        self._tracker.begin_command(agent, step)
        try:
            yield
        finally:
            try:
                await self.catch_up()
            finally:
                self._tracker.end_command(agent, step)

    def glance_at(self, paths: Collection[str]) -> None:
        """Without a watcher, this is how an agent hears of changes to the files that it has read."""
        for path in () if self._watcher.running or not self._ready.is_set() else paths:
            with contextlib.suppress(FileError):
                self._tracker.look(path)

    async def catch_up(self) -> None:
        """Returns once every change so far is recorded."""
        await self._ready.wait()
        if not await self._watcher.drain():
            self.report("/")
        await self._sort_out()
        await self._tracker.half_written.ended()

    async def _follow(self) -> None:
        try:
            await self._watcher.start()
            await self._take_snapshot()
        except ParallelError as error:
            log.warning("No snapshot of %s: %s", self._disk.root, error)
        finally:
            self._ready.set()
        while await self._stirred.wait():
            for _ in range(round(LONGEST_WAIT_SECONDS / QUIET_SECONDS)):
                self._stirred.clear()
                await asyncio.sleep(QUIET_SECONDS)
                if not self._stirred.is_set():
                    break
            try:
                await self._sort_out()
            except ParallelError as error:
                log.warning("Changes in %s were not recorded: %s", self._disk.root, error)
            except Exception:
                log.exception("Changes in %s were not recorded", self._disk.root)

    async def _take_snapshot(self) -> None:
        status = await self._git.status(self._disk.root, (), ignored=True)
        # Of the ignored files, only secrets are kept: no build makes them again.
        dirty = [path for path, letters in status.items() if letters != "!!" or is_secret(path)]
        self._ignored = {path.rstrip("/") for path, letters in status.items() if letters == "!!"}
        for path in [*self._records, *dirty, *await self._git.hidden_from_status()]:
            if is_scratch(path):
                (self._disk.root / path).unlink(missing_ok=True)  # Left by a crash in mid-write.
            elif self._is_of_interest(path):
                self._capture(path)
                await self._take_turns()
        await self._note_head(await self._git.head())

    def _is_of_interest(self, path: str) -> bool:
        return not _EDITOR_LITTER.search(path) and self._disk.is_real(path)

    def _capture(self, path: str, *, by_git: bool = False) -> None:
        tracker = self._tracker
        if path not in tracker.known and path not in self._records and tracker.known_bytes > SNAPSHOT_BYTES:
            self._uncaptured.add(path)
            return
        self._uncaptured.discard(path)
        self._too_large.discard(path)
        try:
            tracker.look(path, by_git=by_git)
        except TooLarge:
            self._uncaptured.add(path)
            self._too_large.add(path)
        except FileError:
            pass

    async def _take_turns(self) -> None:
        """Giving way after every file would make a busy team wait minutes for a large install."""
        if time.monotonic() > self._turn_ends:
            await asyncio.sleep(0)
            self._turn_ends = time.monotonic() + TURN_SECONDS

    async def _sort_out(self) -> None:
        async with self._sorting:
            await self._let_checkout_finish()
            await self._tracker.released(None)
            if not (batch := dict(self._reported)):
                return
            try:
                head = await self._git.head()
                paths = await self._files_among(batch)
                new = paths - self._tracker.known.keys() - self._records.keys() - self._uncaptured
                ignored = await self._git.ignored(new)
                self._ignored |= ignored if len(self._ignored) < MAX_IGNORED else set()
                # What a pull or a switch of branch brings is git's doing. A command that edits and commits is
                # not.
                has_arrived = head.commit != self._head.commit and not await self._git.has_just_committed()
                paths -= ignored
                async with self._git.expecting(paths, {head.commit, self._head.commit}):
                    for path in sorted(
                        paths, key=lambda path: (os.path.isfile(self._disk.root / path), path)
                    ):
                        await self._examine(path, head, is_new=path in new, has_arrived=has_arrived)
                        await self._take_turns()
                self._tracker.forget_deletions()
                await self._note_head(head)
            finally:
                for path, times in batch.items():
                    if self._reported[path] == times:
                        del self._reported[path]

    async def _let_checkout_finish(self) -> None:
        """Git writes the files first and moves HEAD last. In between, they would pass for someone's edits."""

        def is_writing() -> bool:
            return time.monotonic() - self._untouched_changed_at < CHECKOUT_PAUSE_SECONDS

        if not (is_writing() and self._git.has_locked_index(LONGEST_CHECKOUT_SECONDS)):
            return
        while self._git.has_locked_index(LONGEST_CHECKOUT_SECONDS):
            if not is_writing():
                return
            await asyncio.sleep(QUIET_SECONDS)
        patience = time.monotonic() + CHECKOUT_PAUSE_SECONDS
        while time.monotonic() < patience and await self._git.head() == self._head:
            await asyncio.sleep(QUIET_SECONDS)
        await self._watcher.drain()

    async def _files_among(self, reported: Collection[str]) -> set[str]:
        """A folder that is gone, or lost events, stand for whatever git or the snapshot knew there."""
        paths = {path for path in reported if not path.endswith("/")}
        folders = {path for path in reported if path.endswith("/")}
        if folders:
            prefixes = tuple(folder.lstrip("/") for folder in folders)
            paths |= {path for path in self._tracker.known if path.startswith(prefixes)}
            gone = [folder for folder in folders if self._disk.is_real(folder[:-1])]
            if "/" in folders or set(gone) - await self._git.ignored(gone):
                paths |= {path for path in await self._git.uncommitted() if path.startswith(prefixes)}
        if len(paths) > 100:
            return await asyncio.to_thread(lambda: set(filter(self._is_of_interest, paths)))
        return set(filter(self._is_of_interest, paths))

    async def _examine(self, path: str, head: Head, *, is_new: bool, has_arrived: bool) -> None:
        tracker = self._tracker
        try:
            content = self._disk.read(path) if is_new or has_arrived else None
        except TooLarge:
            self._uncaptured.add(path)
            self._too_large.add(path)
            tracker.record_unkept(path, existed=not is_new or await self._git.has(path, head.commit))
            return
        except FileError:
            content = None
        by_git = has_arrived and content == await self._git.checked_out(path, head.commit, like=content)
        is_kept = path not in (self._too_large if path in tracker.known else self._uncaptured)
        if is_new and not by_git:
            is_kept = await self._learn_from_git(path, content)
        if path in tracker.known or path in self._records or not is_kept:
            self._capture(path, by_git=by_git)
        if not by_git and (not is_kept or path in self._uncaptured):
            tracker.record_unkept(path, existed=True)

    async def _learn_from_git(self, path: str, content: bytes | None) -> bool:
        """Gives the tracker what a clean file held before. False if that cannot be known."""
        commit = self._head.commit
        before = await self._git.checked_out(path, commit, like=content)
        if before is None:
            was_ignored = not self._ignored.isdisjoint([path, *map(str, PurePosixPath(path).parents)])
            if was_ignored or self._git.inner_root(path) or await self._git.has(path, commit):
                return path in self._tracker.known
        if path not in self._tracker.known and content != before:
            self._tracker.remember(path, before)
        return True

    async def _note_head(self, head: Head) -> None:
        earlier, self._head = self._head, head
        if head.commit == earlier.commit:
            return
        await self._tracker.half_written.ended()
        async with self._git.expecting(self._records, [head.commit]):
            for path, record in list(self._records.items()):
                known = self._tracker.known.get(path)
                is_committed = known == await self._git.checked_out(path, head.commit, like=known)
                if self._tracker.known.get(path, b"?") is known and is_committed != record.settled:
                    self._journal.record(
                        FileSettled(tree=str(self._disk.root), path=path, undone=not is_committed)
                    )
                await self._take_turns()
        self._tracker.stir(None)
