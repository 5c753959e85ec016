"""Keeps one client's open documents in step with the tree's buffers."""

import asyncio
import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.tree.buffers import Buffer, Offer
from parallel_sidecar.tree.disk import MAX_FILE_LINES, FileError
from parallel_sidecar.tree.text import with_lf

MAX_TEXT_CHARS = 16 << 20
"""In one message. Twice what a file can have, so that a large paste can still be taken back."""
_LONE_CR = re.compile(r"\r(?!\n)")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class NotFollowed(ParallelError):
    """An editor's text is past the limit."""


def file_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None


@dataclass
class Document:
    uri: str
    version: int
    rows: list[str]
    """The text split at its line ends, so the last row is empty if it ends with one."""
    buffer: Buffer
    line_end: str
    has_lone_cr: bool = False
    """LSP ends a line there and Neovim does not, so the two may count lines differently."""
    is_open: bool = True
    is_tended: bool = False
    is_about_to_save: bool = False
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while no edits are on their way to the editor."""

    def __post_init__(self) -> None:
        self.settled.set()

    def line_range(self, start: int, end: int) -> types.Range:
        """Whole lines. An empty range, or one past the end, marks the nearest line."""
        last = len(self.buffer.lines) - 1
        start = min(start, last)
        return whole_lines(start, max(min(end, last + 1), start + 1))


def whole_lines(start: int, end: int) -> types.Range:
    """A character past the end of a line means its end, says LSP, whatever the encoding."""
    return types.Range(types.Position(start, 0), types.Position(max(end - 1, start), 10_000))


class Documents:
    def __init__(self, caller: Caller, encoding: str, *, reloads_by_change: bool = True) -> None:
        """With our plugins a reload that matters reopens the document, and a redo can look just like one."""
        self._reloads_by_change = reloads_by_change
        self.by_uri: dict[str, Document] = {}
        self._caller, self._tree = caller, caller.tree
        self._codec, self._unit = _CODECS[encoding]

    def path_of(self, uri: str) -> str | None:
        """None for what is not a file of this tree."""
        try:
            return self._tree.disk.resolve(os.fspath(file)) if (file := file_of(uri)) else None
        except FileError:
            return None

    def at(self, path: str) -> Document | None:
        return next((found for found in self.by_uri.values() if found.buffer.path == path), None)

    def uri_of(self, path: str) -> str:
        document = self.at(path)
        return document.uri if document else (self._tree.root / path).as_uri()

    def open(self, item: types.TextDocumentItem) -> None:
        self.close(item.uri)
        if not (path := self.path_of(item.uri)):
            return
        try:
            self._tree.tracker.look(path)  # Before a huge text is split into lines.
            _check_size(path, item.text)
            rows = _rows(item.text.removeprefix("\ufeff"))
            buffer = self._tree.editing.open(path, _lines(rows))
        except FileError:
            return  # Too large for agents to write, so there is nothing to protect.
        self.by_uri[item.uri] = Document(
            item.uri, item.version, rows, buffer, "\r\n" if "\r\n" in item.text else "\n"
        )
        self.by_uri[item.uri].has_lone_cr = bool(_LONE_CR.search(item.text))
        self._caller.buffers[path] = buffer

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        if not (document := self.by_uri.get(params.text_document.uri)):
            return
        buffer, base = document.buffer, document.buffer.base
        try:
            for change in params.content_changes:
                _check_size(buffer.path, change.text)
        except NotFollowed:
            self.close(document.uri)
            raise
        document.version = params.text_document.version
        for change in params.content_changes:
            document.has_lone_cr |= bool(_LONE_CR.search(change.text))
            if isinstance(change, types.TextDocumentContentChangePartial):
                self._splice(document.rows, change.range, change.text)
            else:
                document.rows = _rows(change.text.removeprefix("\ufeff"))
            buffer.typed(_lines(document.rows))
        if buffer.base is base and buffer.lines != base and self._caller.options.sweeps:
            self._tree.editing.typed_in(buffer)
        if buffer.base is base and document.settled.is_set() and buffer.lines != base:
            self._caller.following = None
        elif buffer.base is buffer.lines and self._reloads_by_change:
            self._tree.editing.reloaded(buffer)

    def clean(self, uri: str, version: int) -> None:
        document = self.by_uri.get(uri)
        if document and document.version == version:
            with contextlib.suppress(FileError):
                self._tree.editing.unmodified(document.buffer)

    def is_accounted_for(self, uri: str) -> bool:
        """Whether what is on disk now will be merged into the buffer, or shown as a conflict."""
        with contextlib.suppress(FileError):
            if document := self.by_uri.get(uri):
                content = self._tree.tracker.look(document.buffer.path, at_once=True)
                return content is not None and document.buffer.as_shown(content) == document.buffer.disk
        return False

    def save(self, uri: str) -> None:
        if document := self.by_uri.get(uri):
            with contextlib.suppress(FileError):
                self._tree.editing.end_save(document.buffer)

    def text_edits(self, document: Document, offer: Offer) -> list[types.TextEdit]:
        edits, rows, line_end = [], document.rows, document.line_end

        def end_of(row: int) -> types.Position:
            return types.Position(row, len(rows[row].encode(self._codec)) // self._unit)

        for (start, end), lines in offer.edits:
            if end < len(rows):
                place = types.Position(start, 0), types.Position(end, 0)
                text = "".join(line + line_end for line in lines)
            elif start:  # It reaches a last line that has no line end, so it takes the one before.
                place, text = (end_of(start - 1), end_of(end - 1)), "".join(line_end + line for line in lines)
            else:
                place, text = (types.Position(0, 0), end_of(end - 1)), line_end.join(lines)
            edits.append(types.TextEdit(types.Range(*place), text))
        return edits

    def close(self, uri: str) -> None:
        if document := self.by_uri.pop(uri, None):
            document.is_open = False
            document.stirred.set()
            self._tree.editing.close(document.buffer)
            if self._caller.buffers.get(document.buffer.path) is document.buffer:
                del self._caller.buffers[document.buffer.path]

    def close_all(self) -> None:
        for uri in list(self.by_uri):
            self.close(uri)

    def _splice(self, rows: list[str], place: types.Range, text: str) -> None:
        start, end = place.start, place.end
        if end.line >= len(rows):  # Neovim counts a final line end even where the file has none.
            rows.append("")
        first, last = min(start.line, len(rows) - 1), min(end.line, len(rows) - 1)
        before = rows[first][: self._index(rows[first], start.character)]
        rows[first : last + 1] = _rows(before + text + rows[last][self._index(rows[last], end.character) :])

    def _index(self, row: str, units: int) -> int:
        return (
            units
            if row.isascii()
            else len(row.encode(self._codec)[: units * self._unit].decode(self._codec, "ignore"))
        )


def _check_size(path: str, text: str) -> None:
    if len(text) > MAX_TEXT_CHARS or max(map(text.count, "\n\r")) > MAX_FILE_LINES:
        raise NotFollowed(
            f"Your text for {path} passed 16 MiB or a million lines, which is the limit. Until you open "
            "the file again, agents do not see your unsaved changes, and theirs are not merged in."
        )


def _rows(text: str) -> list[str]:
    return with_lf(text if text.isascii() else well_formed(text)).split("\n")


def _lines(rows: list[str]) -> list[str]:
    return rows[:-1] if len(rows) > 1 and not rows[-1] else rows[:]
