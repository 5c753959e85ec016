"""Searches one file's uncommitted lines for drift. All of it can run on another thread."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from parallel_sidecar.fit.drift_past import Former
from parallel_sidecar.protocol.events import Span
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.symbols.fitting import Misfit, misfits
from parallel_sidecar.symbols.outline import Definition, Use
from parallel_sidecar.tree.authorship import lines_of
from parallel_sidecar.tree.buffers import editor_lines
from parallel_sidecar.tree.disk import FileError, is_secret
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.ranges import Ranges
from parallel_sidecar.tree.tree import Tree

_WORD = re.compile(rb"[\w$#\x80-\xff]+")


class Drift(NamedTuple):
    """A use in one author's uncommitted lines that no longer fits, since another changed its definition."""

    path: str
    author: str
    changer: str
    misfit: Misfit
    lines: list[str]
    """The file, as it was searched."""
    moved_to: str | None
    """Where the definition's file went."""

    @property
    def line(self) -> int:
        return self.misfit.use.line

    @property
    def code(self) -> str:
        return "".join(self.lines[self.line : self.line + 1]).strip()

    @property
    def definition_at(self) -> tuple[str, int]:
        return self.moved_to or self.misfit.home, (self.misfit.new or self.misfit.old).line

    def text(self, label: Callable[[str], str]) -> str:
        who, home, new = label(self.changer), self.misfit.home, self.misfit.new
        if new:
            cause = f"changed {home}:{new.line + 1} to `{new.signature}`"
        else:
            cause = f"moved that file to {self.moved_to}" if self.moved_to else "removed it"
        return visible(f"{self.misfit.reason} It fitted until {who} {cause}.")


class Search(NamedTuple):
    found: list[Drift]
    words: frozenset[bytes]
    consulted: set[str]
    """The files and folders that the result rests on."""


def words_in(content: bytes | None) -> frozenset[bytes]:
    """A script's default export is used without being named."""
    return frozenset([b"default", *_WORD.findall(content or b"")])


def search(
    tree: Tree, path: str, content: bytes, spans: list[Span], past: list[Former], moves: Mapping[str, str]
) -> Search:
    words, authors = words_in(content), {span.author for span in spans}
    if not any(former.word in words and authors != {former.changer} for former in past):
        return Search([], words, set())
    earlier: dict[str, list[Definition]] = {}
    for former in past:
        earlier.setdefault(former.path, []).append(former.definition)
    formers = {(former.path, former.definition): former for former in past}
    files, lines, found = _Files(tree, {path: content}, list(earlier)), editor_lines(content), []
    written = Ranges(spans, lines_of)
    for misfit in misfits(path, files, earlier, lambda use: bool(_authors(use, written))):
        _, _, changer, renamed_to = formers[misfit.home, misfit.old]
        # `earlier` lacks the definitions that never changed, so any of those may be taken for the new name.
        if misfit.new and misfit.new.name not in (misfit.old.name, renamed_to):
            misfit = misfit._replace(new=None, reason=f"`{misfit.use.name}` is gone from {misfit.home}.")
        if others := [author for author in _authors(misfit.use, written) if author != changer]:
            moved_to = _destination(misfit.home, moves, files)
            found.append(Drift(path, others[0], changer, misfit, lines, moved_to))
    return Search(found, words, files.consulted)


def _destination(home: str, moves: Mapping[str, str], files: "_Files") -> str | None:
    """A file may have moved on since, or been deleted. Its arrival forgets its departure, so this ends."""
    path: str | None = home
    while path and files.read(path) is None:
        path = moves.get(path)
    return None if path == home else path


def _authors(use: Use, written: Ranges[Span]) -> list[str]:
    """Of its first line or, if that is committed, of the rest of the call."""
    spans = written.touching(Lines(use.line, max(use.line, use.last_line)))
    first = [span.author for span in spans if span.start <= use.line < span.end]
    return first or [span.author for span in spans if span.start <= use.last_line and use.line < span.end]


class _Files:
    def __init__(self, tree: Tree, contents: dict[str, bytes | None], former_paths: Sequence[str]) -> None:
        self.consulted: set[str] = set()
        self._tree, self._contents, self._former_paths = tree, contents, former_paths

    def read(self, path: str) -> bytes | None:
        self.consulted.add(path)
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def listing(self, folder: str) -> list[str]:
        """With the deleted ones, since a Go package is its folder."""
        self.consulted.add(folder)
        paths = {path for path in self._former_paths if posixpath.dirname(path) == folder}
        if self._tree.disk.is_real(folder or "."):
            with contextlib.suppress(OSError), os.scandir(self._tree.root / folder) as entries:
                paths |= {posixpath.join(folder, entry.name) for entry in entries if entry.is_file()}
        return sorted(paths)

    def _read(self, path: str) -> bytes | None:
        # The tracker comes first, since an editor that is saving may have the file renamed.
        with contextlib.suppress(KeyError):
            return None if is_secret(path) else self._tree.tracker.known[path]
        try:
            return self._tree.disk.read(path) if self._tree.disk.is_real(path) else None
        except FileError:
            return None
