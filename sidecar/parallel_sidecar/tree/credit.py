"""Lines that a change only brings back or reformats keep the author that they had."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from os.path import commonprefix

from parallel_sidecar.protocol.events import FileChanged, Span
from parallel_sidecar.tree.authorship import FileRecord, carried, without
from parallel_sidecar.tree.hunks import Hunk, Lines, diff
from parallel_sidecar.tree.text import byte_lines

# What formatters add and take away.
_INDENTED = (".py", ".pyi", ".yaml", ".yml", ".hs", ".nim", ".coffee", ".sass", ".pug", "Makefile")
_LAYOUT = b" \t\r\n\"',;()\\"


def bare(text: bytes) -> bytes:
    return text.translate(None, _LAYOUT)


def is_relaid(path: str, old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Whether only the layout differs. Unless lines were wrapped or joined, parentheses have a meaning."""
    if not bare(b"".join(old)) == bare(b"".join(new)) != b"":
        return False

    def shape(line: bytes) -> tuple[bytes, bytes]:
        indentation = line[: len(line) - len(line.lstrip(b" \t"))] if path.endswith(_INDENTED) else b""
        return line.translate(None, _LAYOUT.translate(None, b"()")), indentation

    return len(old) != len(new) or list(map(shape, old)) == list(map(shape, new))


def has_words(lines: Sequence[str]) -> bool:
    """Blank lines and lone brackets repeat, so two diffs may disagree on which of them are new."""
    return any(character.isalnum() for line in lines for character in line)


def with_unowned(spans: Sequence[Span], length: int) -> list[Span]:
    """The spans, and spans with an empty author for all other lines."""
    nobodys = without([Span(0, length, "", False, 0)], [span for span in spans if span.start < span.end])
    return sorted([*spans, *(span for span in nobodys if span.start < span.end)])


def returned(
    record: FileRecord, event: FileChanged, lines: list[bytes], content_of: Callable[[str], bytes | None]
) -> list[Span]:
    """As after `git stash pop`."""
    for shelf in filter(None, [record.previous, *reversed(record.shelves)]):
        if shelf.content == event.after:
            return with_unowned(shelf.spans, len(lines))
    for shelf in reversed(record.shelves if event.author != "human" else []):
        found = brought_back(byte_lines(content_of(shelf.content)), shelf.spans, lines, event)
        if any(bare(line).strip(b"{}[]") for span in found for line in lines[span.start : span.end]):
            return found
    return []


def brought_back(
    then: list[bytes], spans: Sequence[Span], lines: list[bytes], event: FileChanged
) -> list[Span]:
    """The lines that an event adds and an earlier text had, with the authors that they had there."""
    added = [Lines(*hunk[2:]) for hunk in event.hunks]
    return within(carried(with_unowned(spans, len(then)), diff(then, lines)), added)


def within(spans: Sequence[Span], places: Sequence[Lines]) -> list[Span]:
    return [span._replace(start=start, end=end) for span in spans for start, end in _within(span, places)]


def reformatted(
    path: str, spans: Sequence[Span], hunks: Sequence[Hunk], old: list[bytes], new: list[bytes]
) -> list[Span]:
    owners = {line: span for span in spans for line in range(span.start, span.end)}
    found: list[Span] = []
    for hunk in hunks:
        if not any(line in owners for line in range(hunk.start, hunk.end)):
            continue
        before = [bare(line) for line in old[hunk.start : hunk.end]]
        after = [bare(line) for line in new[hunk.new_start : hunk.new_end]]
        for line, sources in _sources(before, after):
            owner = next((owners[hunk.start + n] for n in sources if hunk.start + n in owners), None)
            at = hunk.new_start + line
            is_twin = len(sources) == 1 and before[sources[0]] == after[line] != b""
            if (
                is_twin
                and len(before) == len(after)
                and not is_relaid(path, [old[hunk.start + sources[0]]], [new[at]])
            ):
                continue
            if owner and found and found[-1].end == at and found[-1][2:] == owner[2:]:
                found[-1] = found[-1]._replace(end=at + 1)
            elif owner:
                found.append(owner._replace(start=at, end=at + 1))
    return found


def _sources(before: list[bytes], after: list[bytes]) -> Iterator[tuple[int, range]]:
    """Each new line that has the same words as some old ones, with those."""
    is_rewrapped = b"".join(before) == b"".join(after)
    whole = Hunk(0, len(before), 0, len(after))
    at = new_at = 0
    for hunk in [*([whole] if is_rewrapped else diff(before, after)), Hunk(len(before), 0, len(after), 0)]:
        yield from ((new_at + n, range(at + n, at + n + 1)) for n in range(hunk.start - at))
        at, new_at = hunk.end, hunk.new_end
        old, new = before[hunk.start : hunk.end], after[hunk.new_start : hunk.new_end]
        # Old and new lines that spell the same words belong together, as far as both end at the same word.
        agreed = len(commonprefix([b"".join(old), b"".join(new)]))  # noqa: RUF071
        ends, start = list(accumulate(map(len, old))), 0
        shared = max({end for end in accumulate(map(len, new)) if end <= agreed} & {*ends}, default=-1)
        for number, line in enumerate(new):
            if start + len(line) > shared:
                break
            last = bisect_left(ends, start + len(line))
            first = min(bisect_right(ends, start), last)
            yield hunk.new_start + number, range(hunk.start + first, hunk.start + last + 1)
            start += len(line)


def _within(span: Span, places: Sequence[Lines]) -> Iterator[Lines]:
    for index in range(bisect_left(places, span.start, key=lambda place: place.end), len(places)):
        start, end = max(span.start, places[index].start), min(span.end, places[index].end)
        if start > end:
            return
        if start < end or span.start == span.end:
            yield Lines(start, end)
