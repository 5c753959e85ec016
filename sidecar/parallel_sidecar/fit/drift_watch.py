"""Keeps one tree's drift up to date, at a cost that follows its changes."""

import asyncio
import contextlib
import logging
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit.drift_past import Former, FormerDefinitions, compare
from parallel_sidecar.fit.drift_search import Drift, Search, search, words_in
from parallel_sidecar.protocol.events import DefinitionsChanged, Event, FileChanged, FileSettled
from parallel_sidecar.symbols.outline import Outline
from parallel_sidecar.symbols.reading import MAX_BYTES, is_source, outline_of
from parallel_sidecar.tree.authorship import PROGRAM, author_of
from parallel_sidecar.tree.disk import FileError, is_secret
from parallel_sidecar.tree.tree import Tree

# Parsing in a burst of edits would slow the burst down.
QUIET_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 2
# An install that git does not ignore would hold the team up, and crowd out the project's own definitions.
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages)/")
log = logging.getLogger(__name__)


@dataclass
class _Change:
    """One author's consecutive changes to a file."""

    author: str
    before: str | None
    after: bytes | None


class Watch:
    def __init__(self, tree: Tree, past: FormerDefinitions) -> None:
        self._tree, self._past = tree, past
        self._changes: dict[str, list[_Change]] = {}
        self._stirred: set[str] = set()
        self._parsable: dict[str, bytes | None] = {}
        """The last content of each changed file that its definitions are known from."""
        self._searches: dict[str, Search] = {}
        self._is_new = self._needs_all = any(not record.settled for record in tree.records.values())
        self._is_announcing = False
        self._in_hand: tuple[dict[str, list[_Change]], set[str]] = {}, set()
        """The changes and stirred files that an update is working on."""
        self._updating, self._due = asyncio.Lock(), asyncio.Event()
        self._due.set()
        tree.tracker.on_change.append(self._stir)
        self._stop_listening = tree.journal.listen(self._hear)
        self._task = asyncio.create_task(self._follow())
        self.found: list[Drift] = []

    def close(self) -> None:
        self._stop_listening()
        self._task.cancel()

    def may_have_news_for(self, alias: str) -> bool:
        """False for an agent that works alone, which then need not wait for any parsing."""
        if self._is_new or self._needs_all:
            return True
        return self._concern(alias, self._changes, self._stirred) or self._concern(alias, *self._in_hand)

    def may_have_broken(self, alias: str, is_unattended: Callable[[str], bool]) -> bool:
        """Whether an agent's changes are yet to be tried against lines whose author is not at work."""
        pending = (*self._changes.values(), *self._in_hand[0].values())
        return any(change.author == alias for steps in pending for change in steps) and any(
            span.start < span.end and is_unattended(span.author) and _is_read(path)
            for path, record in self._tree.records.items()
            for span in record.spans
        )

    def _concern(self, alias: str, changes: dict[str, list[_Change]], stirred: set[str]) -> bool:
        if not stirred:
            return False
        authors = {change.author for steps in changes.values() for change in steps}
        authors |= {PROGRAM for path in stirred - changes.keys() if _is_read(path)}
        if authors - {alias} or any(drift.author == alias for drift in self.found):
            return True
        words = {former.word for former in self._formers() if former.changer != alias}
        return bool(words) and any(words & words_in(steps[-1].after) for steps in changes.values())

    async def update(self) -> None:
        """It goes on if its caller is cancelled, so that no change is lost halfway."""
        await asyncio.shield(self._update_in_turn())

    async def _update_in_turn(self) -> None:
        async with self._updating:
            try:
                if not self._task.done():
                    await self._update()
            except ParallelError as error:
                log.warning("Drift in %s was not updated: %s", self._tree.id, error)
            except Exception:
                if not self._task.done():
                    log.exception("Drift in %s was not updated", self._tree.id)
            finally:
                self._in_hand, self._is_new = ({}, set()), False

    def _formers(self) -> list[Former]:
        return self._past.trees.get(self._tree.id, [])

    def _stir(self, path: str | None) -> None:
        if self._is_announcing:
            return
        if path is None:
            self._needs_all |= bool(self._searches)
        else:
            self._stirred.add(path)
        self._due.set()

    def _hear(self, event: Event) -> None:
        if not isinstance(event, FileChanged | FileSettled) or event.tree != self._tree.id:
            return
        path, known = event.path, self._tree.tracker.known
        self._stir(path)
        if isinstance(event, FileChanged) and _is_read(path) and path in known:
            changes = self._changes.setdefault(path, [])
            if changes and changes[-1].author == author_of(event):
                changes[-1].after = known[path]
            else:
                changes.append(_Change(author_of(event), event.before, known[path]))

    async def _follow(self) -> None:
        while await self._due.wait():
            for _ in range(round(LONGEST_WAIT_SECONDS / QUIET_SECONDS)):
                self._due.clear()
                await asyncio.sleep(QUIET_SECONDS)
                if not self._due.is_set():
                    break
            await self.update()

    async def _update(self) -> None:
        tree, missed = self._tree, set[str]()
        if self._is_new:
            await tree.lookout.catch_up()
            missed = set(tree.tracker.known)
        changes, self._changes = self._changes, {}
        stirred, self._stirred = self._stirred, set()
        needs_all, self._needs_all = self._needs_all, False
        self._in_hand = changes, stirred
        unrecorded = {
            path: tree.tracker.known[path]
            for path in filter(_is_read, (stirred | missed) - changes.keys())
            if path in tree.tracker.known
        }
        before = self._formers()
        for path, steps in changes.items():
            if path not in self._parsable:
                self._parsable[path] = tree.journal.content(steps[0].before)
                if steps[0].before and self._parsable[path] is None:
                    del self._parsable[path]
            for step in steps:
                await self._note(path, step.after, step.author, [])
        # These changed while nobody was at work, or while the sidecar was down.
        for path, content in unrecorded.items():
            record = tree.records.get(path)
            noted = [former for former in before if former.path == path and path not in self._parsable]
            await self._note(path, content, record.last_author if record else PROGRAM, noted)
        new = set(self._formers()).difference(before) if self._formers() is not before else set()
        await self._search_again(stirred, {former.word for former in new}, needs_all)

    async def _note(self, path: str, content: bytes | None, author: str, noted: list[Former]) -> None:
        """Records the definitions that a new content lacks. One that cannot be parsed says nothing yet."""
        if path not in self._parsable:
            self._parsable[path] = await self._tree.starting_point(path)
        if self._parsable[path] in (None, content):
            self._parsable[path] = content
            return
        if not (after := await _outline(path, content)):
            return
        before = await _outline(path, self._parsable[path])
        before = before or await _outline(path, await self._tree.starting_point(path)) or Outline()
        self._parsable[path] = content
        known = [former.definition for former in noted]
        if changes := await asyncio.to_thread(lambda: list(compare(before, after, known))):
            event = DefinitionsChanged(
                tree=self._tree.id, path=path, author=author, is_deleted=content is None, changes=changes
            )
            self._tree.journal.record(event)

    async def _search_again(self, stirred: set[str], words: set[bytes], needs_all: bool) -> None:
        tree = self._tree
        if not self._formers():
            return
        places = stirred | set(map(posixpath.dirname, stirred))
        for path, record in list(tree.records.items()):
            last = self._searches.get(path)
            if record.settled or _INSTALLED.search(path):
                self._searches.pop(path, None)
            elif not last or needs_all or path in stirred or words & last.words or places & last.consulted:
                await self._search(path)
        found = [drift for path in sorted(self._searches) for drift in self._searches[path].found]
        changed = {drift.path for drift in (*found, *self.found)} if found != self.found else set()
        self.found, self._is_announcing = found, True
        try:
            for path in changed:  # Clients redraw what they show of a file when it is stirred.
                tree.tracker.stir(path)
        finally:
            self._is_announcing = False

    async def _search(self, path: str) -> None:
        tree, result = self._tree, Search([], frozenset(), set())
        with contextlib.suppress(FileError):
            spans = await tree.hunks(path) if _is_read(path) else []
            if spans and (content := tree.tracker.known.get(path)) and len(content) <= MAX_BYTES:
                moves = self._past.moves.get(tree.id, {})
                result = await asyncio.to_thread(search, tree, path, content, spans, self._formers(), moves)
        self._searches[path] = result


def _is_read(path: str) -> bool:
    return not _INSTALLED.search(path) and is_source(path) and not is_secret(path)


async def _outline(path: str, content: bytes | None) -> Outline | None:
    outline = Outline() if content is None else await asyncio.to_thread(outline_of, path, content)
    return outline if outline and outline.error_line is None else None
