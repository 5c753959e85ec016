"""Takes an author's changes back on today's text, keeping all that came later."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol.events import Event, FileChanged, Redone, Undone
from parallel_sidecar.tree.authorship import HUMAN, authors_of
from parallel_sidecar.tree.buffers import editor_lines
from parallel_sidecar.tree.credit import is_relaid
from parallel_sidecar.tree.disk import FILE_LIMIT
from parallel_sidecar.tree.hunks import Lines, diff, moved, overlaps, regions, spliced
from parallel_sidecar.tree.ranges import ranges
from parallel_sidecar.tree.text import byte_lines, is_binary
from parallel_sidecar.tree.tree import Tree

KEPT_UNDOS = 100


class Undos(Fold):
    done: list[Undone] = []
    """Those that `/redo` can take back, oldest first."""

    def apply(self, event: Event) -> None:
        if isinstance(event, Undone):
            self.done = [*self.done, event][-KEPT_UNDOS:]
        elif isinstance(event, Redone):
            self.done = [undo for undo in self.done if undo.seq != event.undo]


class Overlap(ParallelError):
    """Later work lies on the lines that would change."""


class Reversal(NamedTuple):
    change: FileChanged
    content: bytes | None
    """The file once the change is taken back."""


class Plan:
    """Works all reversals out in memory, so that an overlap anywhere leaves every file as it is."""

    def __init__(self, tree: Tree, label: Callable[[str], str]) -> None:
        self.reversals: list[Reversal] = []
        self._tree, self._label = tree, label
        self._started: dict[str, bytes | None] = {}
        self._texts: dict[str, bytes | None] = {}

    def add(self, change: FileChanged) -> None:
        """Changes come newest first. One that has left no trace is passed over."""
        before, after, current = self._versions(change)
        if current in (after, before):
            content = before
        elif None in (current, after) or any(map(is_binary, (before, after, current))):
            raise self._overlap(change, Lines(0, len(byte_lines(current))))
        else:
            content = self._reverted(change, None)[0]
        self._step(change, content)

    def add_within(self, change: FileChanged, lines: Lines) -> Lines:
        """Only the part of a change that lies on some lines. Returns where those are afterwards."""
        content, lines = self._reverted(change, lines)
        self._step(change, content)
        return lines

    async def carry_out(self) -> list[FileChanged]:
        """The changes that were made. Nothing is awaited from the check to the last write."""
        tree, modes = self._tree, {}
        for change, _ in self.reversals:
            if change.after is None:
                modes[change.seq] = change.mode or await tree.git.committed_mode(change.path)
        for path in self._texts:
            await tree.tracker.released(path)
        for path, content in self._texts.items():
            self._check_untouched(path, content)
        return [
            tree.tracker.restore(change, content, modes.get(change.seq)) for change, content in self.reversals
        ]

    def _check_untouched(self, path: str, content: bytes | None) -> None:
        current = self._tree.tracker.look(path)
        if current != self._started[path]:
            raise Overlap(f"Nothing was changed: {path} was written just now. Try again.")
        places = ranges(Lines(h.start, h.end) for h in diff(editor_lines(current), editor_lines(content)))
        for unsaved in self._tree.buffers.unsaved(path):
            if content is None or places.overlapping(unsaved.on_disk):
                raise Overlap(f"Nothing was changed: {path}:{unsaved.on_disk.start + 1} has unsaved changes.")

    def _versions(self, change: FileChanged) -> tuple[bytes | None, bytes | None, bytes | None]:
        tree, path = self._tree, change.path
        before, after = map(tree.journal.content, (change.before, change.after))
        if (change.before and before is None) or (change.after and after is None):
            raise ParallelError(
                f"Nothing was changed: the earlier content of {path} was too large to keep (the limit is "
                f"{FILE_LIMIT}, and 64 MiB for all uncommitted files), or held a key. --force passes over it."
            )
        if not tree.disk.is_real(path):
            raise ParallelError(f"Nothing was changed: {path} now lies behind a link.")
        if path not in self._texts:
            self._texts[path] = self._started[path] = tree.tracker.look(path)
        return before, after, self._texts[path]

    def _reverted(self, change: FileChanged, within: Lines | None) -> tuple[bytes | None, Lines]:
        before, after, current = self._versions(change)
        old, new, now = map(byte_lines, (before, after, current))
        edits: list[tuple[Lines, Sequence[bytes]]] = []
        for region in regions(new, now, old, overlaps):
            if region.outcome in ("ours", "same") or (within and not overlaps(region.ours, within)):
                continue
            if region.outcome == "theirs" or is_relaid(change.path, region.base.of(new), region.ours.of(now)):
                edits.append((region.ours, region.theirs.of(old)))
            elif within and not region.theirs.of(old):  # One piece of an insertion that others have split.
                edits.append(
                    (Lines(max(within.start, region.ours.start), min(within.end, region.ours.end)), [])
                )
            else:
                raise self._overlap(change, region.ours)
        lines = spliced(now, edits)
        if any(not line.endswith((b"\n", b"\r")) for line in lines[:-1]):  # It would run into a later line.
            raise self._overlap(change, edits[-1][0])
        content = current if not edits else b"".join(lines) if lines or before is not None else None
        return content, moved(within or Lines(0, 0), diff(now, lines))

    def _step(self, change: FileChanged, content: bytes | None) -> None:
        if content != self._texts[change.path]:
            self._texts[change.path] = content
            self.reversals.append(Reversal(change, content))

    def _overlap(self, change: FileChanged, lines: Lines) -> Overlap:
        path = change.path
        on_disk = moved(lines, diff(byte_lines(self._texts[path]), byte_lines(self._started[path])))
        authors = authors_of(self._tree.records.get(path), [on_disk])
        authors = [author for author in authors if author != change.agent] or authors
        names = " and ".join("you" if author == HUMAN else self._label(author) for author in authors)
        return Overlap(
            f"Nothing was changed: {path}:{on_disk.start + 1} has been changed since, and holds work by "
            f"{names}."
        )
