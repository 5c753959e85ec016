"""A file's bytes as the text that models and editors see, and that text back as bytes."""

import codecs
import re
from collections import Counter, defaultdict, deque

from rapidfuzz.distance import Levenshtein

from parallel_sidecar.tree.hunks import Lines, diff, spliced, unified

BOM = codecs.BOM_UTF8
UNKNOWN = "\ufffd"
_LINE_END = re.compile(r"\r\n?")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MARKED_WORD = re.compile(r"(?<![\w\ufffd])\w*+\ufffd[\w\ufffd]*+")
# Aligning takes time for each pair of a character and an edit.
_MAX_ALIGNED_PAIRS = 500_000_000


def _one_mark_a_byte(error: UnicodeError) -> tuple[str, int]:
    """Unlike `replace`, this keeps the text aligned with its `surrogateescape` twin."""
    assert isinstance(error, UnicodeDecodeError)
    return UNKNOWN * (error.end - error.start), error.end


codecs.register_error("parallel-mark", _one_mark_a_byte)


def is_binary(content: bytes | None) -> bool:
    return content is not None and b"\0" in content[:8000]


def byte_lines(content: bytes | None) -> list[bytes]:
    """Lines with their ends. Unlike `str.splitlines`, this splits at LF, CRLF and CR only."""
    return (content or b"").splitlines(keepends=True)


def with_lf(text: str) -> str:
    return _LINE_END.sub("\n", text)


def as_text(content: bytes | None) -> str:
    """No BOM, and LF for every line end."""
    return with_lf((content or b"").decode("utf-8-sig", "parallel-mark"))


def text_lines(content: bytes | None) -> list[str]:
    """Lines without their ends."""
    lines = as_text(content).split("\n")
    return lines if lines[-1] else lines[:-1]


def patch(before: bytes | None, after: bytes | None, context: int = 2) -> str:
    if is_binary(before) or is_binary(after):
        return "(binary)"
    return unified(text_lines(before), text_lines(after), context) or "(line ends only)"


def as_bytes(text: str, original: bytes | None) -> bytes:
    """A new text for a file, with its BOM, its line ends and the bytes of all that is unchanged."""
    if not original:
        return text.encode()
    bom = BOM if original.startswith(BOM) else b""
    old = byte_lines(original[len(bom) :])
    if bom and not original.startswith(BOM * 2):
        text = text.removeprefix("\ufeff")
    new: list[str] = _LINE.findall(with_lf(text))
    ends = [line[len(line.rstrip(b"\r\n")) :] for line in old]
    usual = next((end for end, _ in Counter(ends).most_common() if end), b"\n")
    edits = []
    for hunk in diff(_LINE.findall(as_text(original)), new):
        replaced = Lines(hunk.start, hunk.end)
        own_ends = replaced.of(ends) or ends[max(hunk.start - 1, 0) :][:1] or [usual]
        lines = byte_lines(_encode("".join(new[hunk.new_start : hunk.new_end]), b"".join(replaced.of(old))))
        lines = [
            line.replace(b"\n", own_ends[min(n, len(own_ends) - 1)] or usual) for n, line in enumerate(lines)
        ]
        edits.append((replaced, lines))
    return bom + b"".join(spliced(old, edits))


def _encode(text: str, replaced: bytes) -> bytes:
    """Where the text repeats a mark for bytes that were not UTF-8, those bytes come back."""
    if UNKNOWN not in text:
        return text.encode()
    exact, shown = (with_lf(replaced.decode(errors=how)) for how in ("surrogateescape", "parallel-mark"))
    most = _MAX_ALIGNED_PAIRS // (len(shown) + len(text))
    if Levenshtein.distance(shown, text, score_cutoff=most, score_hint=64) > most:
        return _by_words(text, exact, shown).encode(errors="surrogateescape")
    pieces = [
        exact[op.src_start : op.src_end] if op.tag == "equal" else text[op.dest_start : op.dest_end]
        for op in Levenshtein.opcodes(shown, text, score_hint=64)
    ]
    return "".join(pieces).encode(errors="surrogateescape")


def _by_words(text: str, exact: str, shown: str) -> str:
    """For texts that differ too much to be aligned. The marks of a changed word take what is left over."""
    spellings: defaultdict[str, deque[tuple[int, int]]] = defaultdict(deque)
    for word in _MARKED_WORD.finditer(shown):
        spellings[word[0]].append(word.span())

    def spelled(word: re.Match[str]) -> str:
        return exact[slice(*spellings[word[0]].popleft())] if spellings[word[0]] else word[0]

    text = _MARKED_WORD.sub(spelled, text)
    unused = sorted(span for spans in spellings.values() for span in spans)
    left_over = (exact[at] for span in unused for at in range(*span) if shown[at] == UNKNOWN != exact[at])
    return re.sub(UNKNOWN, lambda _: next(left_over, UNKNOWN), text)
