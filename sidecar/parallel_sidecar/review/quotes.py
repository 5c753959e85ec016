"""Lines that were shown at one time, and where they are in the file now."""

import bisect

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.protocol.views import DiffFile
from parallel_sidecar.review.changes import SharedHunk, numbered_lines
from parallel_sidecar.tree.credit import has_words
from parallel_sidecar.tree.hunks import Lines

MAX_TWINS = 200
MAX_GROWTH = 40
"""How many more lines a rewrite may have left between the same neighbours."""


def place_of(quote: Quote, now: list[str]) -> Lines | None:
    """None if the lines have changed, or cannot be told from their twins."""
    own = [line[1:] for line in quote.marked if line[:1] != "-"]
    if not own:  # They were removed from the end of the file.
        is_same = now[max(len(now) - len(quote.before), 0) :] == quote.before and bool(now) == bool(
            quote.before
        )
        return Lines(max(len(now) - 1, 0), max(len(now), 1)) if is_same else None
    starts = [at for at, line in enumerate(now) if line == own[0]]
    starts = sorted(starts, key=lambda at: abs(at - quote.start))[:MAX_TWINS]
    starts = [at for at in starts if now[at : at + len(own)] == own]

    def neighbours(at: int) -> int:
        above, below = (
            now[max(at - len(quote.before), 0) : at],
            now[at + len(own) : at + len(own) + len(quote.after)],
        )
        pairs = [
            *zip(reversed(above), reversed(quote.before), strict=False),
            *zip(below, quote.after, strict=False),
        ]
        return sum(ours == theirs for ours, theirs in pairs)

    if (best := max(starts, key=neighbours, default=None)) is None:
        return None
    if neighbours(best) < len(quote.before + quote.after) and _is_framed_elsewhere(quote, now, best):
        return None
    is_telling = len(starts) == 1 and len("".join(own).strip()) > 12
    is_sure = is_telling or neighbours(best) or not (quote.before or quote.after)
    return Lines(best, best + len(own)) if is_sure else None


def _is_framed_elsewhere(quote: Quote, now: list[str], found: int) -> bool:
    """Whether its neighbours now stand around other lines, so that what was found is only a twin."""
    before, after = quote.before, quote.after
    if not has_words(before + after):
        return False
    starts, ends = (
        [at for at, line in enumerate(now) if line == side[0] and now[at : at + len(side)] == side]
        if side
        else [edge]
        for side, edge in ((before, 0), (after, len(now)))
    )
    gaps = [
        range(start + len(before), ends[following])
        for start in starts
        if (following := bisect.bisect_left(ends, start + len(before))) < len(ends)
    ]
    gaps = [gap for gap in gaps if len(gap) <= len(quote.marked) + MAX_GROWTH]
    return bool(gaps) and not any(found in gap for gap in gaps)


def quote_from(file: DiffFile, place: Lines) -> tuple[Quote, list[str]]:
    """The part of a place that lies in one hunk of a diff, and who changed it or, failing that, the hunk."""
    for hunk in file.hunks:
        lines = [(number - 1, line) for number, line in numbered_lines(file, hunk)]
        if inside := [(at, line) for at, line in lines if place.start <= at < place.end]:
            there = [(at, line[1:]) for at, line in lines if line[0] != "-"]
            before = [line for at, line in there if at < place.start][-3:]
            after = [line for at, line in there if at >= place.end][:3]
            quote = Quote(start=inside[0][0], marked=[line for _, line in inside], before=before, after=after)
            by_line = zip(lines, hunk.by_line if isinstance(hunk, SharedHunk) else (), strict=False)
            own = {one for (at, _), authors in by_line if place.start <= at < place.end for one in authors}
            return quote, [one for one in hunk.authors if one in own] or hunk.authors
    raise ParallelError(f"Line {place.start + 1} of {file.path} is not in the diff.")


def quote_of(lines: list[str], place: Lines) -> Quote:
    before, after = lines[max(place.start - 3, 0) : place.start], lines[place.end : place.end + 3]
    return Quote(
        start=place.start, marked=[f" {line}" for line in place.of(lines)], before=before, after=after
    )
