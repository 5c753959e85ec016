"""Picks a file's reader, and parses each content once."""

import functools
import importlib
import re
import symtable
import threading
import warnings
from pathlib import PurePosixPath

from rapidfuzz.distance import Postfix, Prefix
from tree_sitter import Node, Parser, Tree

from parallel_sidecar.symbols.grammar_gaps import bridged
from parallel_sidecar.symbols.outline import Outline, Reader

MAX_BYTES = 1 << 20
_MODULES = {
    "python": ".py .pyi",
    "script": ".js .jsx .mjs .cjs .ts .mts .cts .tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
}
_MODULE_OF = {suffix: module for module, suffixes in _MODULES.items() for suffix in suffixes.split()}
_OTHER_DIALECT = re.compile(rb"(?://|\*) *@(?:no)?flow\b|\A<\?xml")
"""Flow's types in a `.js` file, and Qt's translations in a `.ts` file."""
_PIECE = 16_384
_COMPILED_BYTES = 100_000
"""Python's own parser holds up every thread while it runs."""
_COMPILED_NAME = "<written>"
warnings.filterwarnings("ignore", module=_COMPILED_NAME)
_KEPT_TREES = 8
_last_parsed: dict[str, tuple[bytes, Tree]] = {}
_KEPT_OUTLINES, _KEPT_VERSIONS = 512, 4
"""In all, and of one path: a file that is being edited never has most of its old contents again."""
_KEPT_NAMES = 16_000
"""Definitions and uses, in all but the last few outlines. Each takes some hundred bytes."""


def is_source(path: str) -> bool:
    return PurePosixPath(path).suffix in _MODULE_OF


def reader_of(path: str) -> Reader:
    """Each language's module has `reader(suffix)`, and is imported when it is first needed."""
    return _reader(PurePosixPath(path).suffix)


@functools.cache
def _reader(suffix: str) -> Reader:
    reader: Reader = importlib.import_module(f"{__package__}.languages.{_MODULE_OF[suffix]}").reader(suffix)
    return reader


def outline_of(path: str, content: bytes) -> Outline | None:
    """None for another language, or a file that is too large. It may be called from any thread."""
    if not is_source(path) or len(content) > MAX_BYTES:
        return None
    return _outline(path, content)


class _CachedOutlines:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, bytes], Outline] = {}
        """The most recently used comes last."""
        self._lock = threading.Lock()

    def __call__(self, path: str, content: bytes) -> Outline:
        with self._lock:
            if (outline := self._kept.pop((path, content), None)) is not None:
                self._kept[path, content] = outline
                return outline
        root = parse(suffix := PurePosixPath(path).suffix, content)
        outline = _reader(suffix).outline(root)._replace(error_line=_first_error(root))
        with self._lock:
            self._kept[path, content] = outline
            for stale in [key for key in self._kept if key[0] == path][:-_KEPT_VERSIONS]:
                del self._kept[stale]
            names = sum(map(_names_in, self._kept.values()))
            while len(self._kept) > (_KEPT_VERSIONS if names > _KEPT_NAMES else _KEPT_OUTLINES):
                names -= _names_in(self._kept.pop(next(iter(self._kept))))
        return outline

    def cache_clear(self) -> None:
        with self._lock:
            self._kept.clear()


_outline = _CachedOutlines()


def _names_in(outline: Outline) -> int:
    return len(outline.definitions) + len(outline.uses)


def parse(suffix: str, content: bytes) -> Node:
    root = _parse(suffix, content).root_node
    return _past_the_gaps(suffix, content, root) if root.has_error else root


def _parse(suffix: str, content: bytes | bytearray, old: Tree | None = None) -> Tree:
    parser = Parser(_reader(suffix).grammar)
    if not old and len(content) > _PIECE:
        # The parser holds the interpreter's lock, and lets other threads run only when it asks for a piece.
        old = parser.parse(lambda at, _: content[at : at + _PIECE])
    return parser.parse(content, old) if old else parser.parse(content)


def _past_the_gaps(suffix: str, content: bytes, rejected: Node) -> Node:
    """Whichever gets further: the file as it is, or with the grammar's gaps bridged."""
    ended = content + b"\n"  # Go's grammar needs it.
    text = bridged(_MODULE_OF[suffix], ended)
    if text == ended and content.endswith(b"\n"):
        return rejected
    root = _parse(suffix, text).root_node
    text[:] = ended  # Nodes read their text from here, so names and signatures are as they were written.
    line = _first_error(root)
    return root if line is None or line > (_first_error(rejected) or 0) else rejected


def error_line(path: str, content: bytes) -> int | None:
    """For a write's result. A file that was asked about lately is parsed only where it changed."""
    suffix = PurePosixPath(path).suffix
    if not is_source(path) or len(content) > MAX_BYTES or _OTHER_DIALECT.search(content, 0, 2000):
        return None
    if _MODULE_OF[suffix] == "python" and len(content) <= _COMPILED_BYTES:
        try:
            symtable.symtable(content, _COMPILED_NAME, "exec")  # type: ignore[arg-type]
        except IndentationError as error:  # The grammar lets much of this pass.
            return (error.lineno or 1) - 1
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass  # It may be for a newer Python than this one.
        else:
            return None
    last = _last_parsed.pop(path, None)
    tree = _parse(suffix, content, _edited(*last, content) if last else None)
    if tree.root_node.has_error:
        return _first_error(_past_the_gaps(suffix, content, tree.root_node))
    _last_parsed[path] = content, tree
    for stale in list(_last_parsed)[:-_KEPT_TREES]:
        _last_parsed.pop(stale, None)
    return None


def _edited(old: bytes, tree: Tree, new: bytes) -> Tree:
    def point(content: bytes, at: int) -> tuple[int, int]:
        return content.count(b"\n", 0, at), at - content.rfind(b"\n", 0, at) - 1

    start = Prefix.similarity(old, new)
    kept = Postfix.similarity(old[start:], new[start:])
    old_end, new_end = len(old) - kept, len(new) - kept
    tree.edit(start, old_end, new_end, point(old, start), point(old, old_end), point(new, new_end))
    return tree


def _first_error(node: Node) -> int | None:
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_point[0]
