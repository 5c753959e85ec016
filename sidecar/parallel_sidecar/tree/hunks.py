"""Line diffs, and the one operation that all else uses: moving lines across someone else's edits."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel, Levenshtein

L = TypeVar("L", bound=Hashable)
# Equal lines: where they start in the old text and in the new, and how many they are.
_Run = tuple[int, int, int]

# An exact alignment takes a bit of memory for each pair of lines.
_MAX_EXACT_PAIRS = 100_000_000
# Past that, repetitive text is aligned only if it differs in few lines; otherwise it is one hunk.
_MAX_BANDED_EDITS = 4000


class Hunk(NamedTuple):
    """Old lines `start` to `end` became new lines `new_start` to `new_end`. Zero-based, half-open."""

    start: int
    end: int
    new_start: int
    new_end: int

    def inverse(self) -> "Hunk":
        return Hunk(self.new_start, self.new_end, self.start, self.end)


class Lines(NamedTuple):
    """A range of lines. An empty one is the gap before `start`."""

    start: int
    end: int

    def of(self, lines: Sequence[L]) -> list[L]:
        return list(lines[self.start : self.end])


class Region(NamedTuple):
    """A place where either side changed the base, in the coordinates of all three."""

    base: Lines
    ours: Lines
    theirs: Lines
    outcome: str
    """`ours` or `theirs` if that side alone changed it, `same` if both did alike, or `clash`."""


def touches(a: Lines, b: Lines) -> bool:
    """The same or adjacent lines, which is git's rule for a conflict."""
    return a.start <= b.end and b.start <= a.end


def overlaps(a: Lines, b: Lines) -> bool:
    """The same lines, or two insertions in one gap."""
    return (a.start < b.end and b.start < a.end) or a == b


def diff(old: Sequence[L], new: Sequence[L]) -> list[Hunk]:
    """This runs at each keystroke, so Python loops over the changes, and only C over the lines."""
    old, new = list(old), list(new)
    head = _equal_run(old, 0, new, 0)
    rest, new_rest = old[head:], new[head:]
    tail = _equal_run(rest[::-1], 0, new_rest[::-1], 0)
    runs = _align(rest[: len(rest) - tail], new_rest[: len(new_rest) - tail])
    hunks, at, new_at = [], 0, 0
    for i, j, size in [*runs, (len(rest) - tail, len(new_rest) - tail, tail)]:
        if (i, j) != (at, new_at):
            hunks.append(Hunk(head + at, head + i, head + new_at, head + j))
        at, new_at = i + size, j + size
    return _slid_down(hunks, old, new)


def _equal_run(old: list[L], i: int, new: list[L], j: int) -> int:
    """How many lines are equal from `old[i]` and `new[j]` on."""
    size, step, most = 0, 16, min(len(old) - i, len(new) - j)
    while size < most:
        end = min(size + step, most)
        ours, theirs = old[i + size : i + end], new[j + size : j + end]
        if ours != theirs:
            return next(compress(count(size), map(ne, ours, theirs)))
        size, step = end, min(step * 2, 256)
    return most


def _align(old: list[L], new: list[L]) -> Iterator[_Run]:
    """Pairs equal lines: those that occur once on each side first, then whatever lies between them."""
    if not old or not new:
        return
    at = new_at = 0
    for i, j, size in [*_anchors(old, new), (len(old), len(new), 0)]:
        if i > at and j > new_at:
            yield from ((at + a, new_at + b, n) for a, b, n in _common(old[at:i], new[new_at:j]))
        if size:
            yield i, j, size
        at, new_at = i + size, j + size


def _anchors(old: list[L], new: list[L]) -> list[_Run]:
    """Equal runs, in order, that start and end with a line that each side has once."""
    in_old, in_new = Counter(old), Counter(new)

    def is_anchor(i: int) -> bool:
        return in_old[old[i]] == 1 == in_new.get(old[i])

    def run_from(i: int, j: int) -> _Run:
        size = _equal_run(old, i, new, j)
        while not is_anchor(i + size - 1):
            size -= 1
        return i, j, size

    runs, i, j = [], 0, 0
    while (i := next(filter(is_anchor, range(i, len(old))), -1)) >= 0:
        try:
            runs.append(run_from(i, new.index(old[i], j)))
        except ValueError:
            # Lines have changed places. The most that can keep their order stay.
            where = dict(zip(new, count()))
            pairs = [(i, where[old[i]]) for i in filter(is_anchor, range(len(old)))]
            return [(i, j, 1) for i, j in _longest_rising(pairs)]
        i, j = i + runs[-1][2], runs[-1][1] + runs[-1][2]
    return runs


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    tops: list[int] = []
    piles = []
    for _, j in pairs:
        pile = bisect_left(tops, j)
        tops[pile : pile + 1] = [j]
        piles.append(pile)
    chain: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _common(old: list[L], new: list[L]) -> list[_Run]:
    if old == new:
        return [(0, 0, len(old))]
    # rapidfuzz compares hashes, and a collision would merge the wrong line. Numbers cannot collide.
    number = dict(zip(dict.fromkeys(old + new), count())).__getitem__
    a, b = list(map(number, old)), list(map(number, new))
    if len(a) * len(b) <= _MAX_EXACT_PAIRS:
        blocks = Indel.opcodes(a, b).as_matching_blocks()
    elif (edits := Levenshtein.distance(a, b, score_cutoff=_MAX_BANDED_EDITS)) <= _MAX_BANDED_EDITS:
        blocks = Levenshtein.opcodes(a, b, score_hint=edits).as_matching_blocks()
    else:
        return []
    return [(block.a, block.b, block.size) for block in blocks if block.size]


def _slid_down(hunks: list[Hunk], old: Sequence[L], new: Sequence[L]) -> list[Hunk]:
    """Among repeated lines an insertion fits in several places. Both sides of a merge must pick the same."""
    slid: list[Hunk] = []
    for index, (start, end, new_start, new_end) in enumerate(hunks):
        if slid and slid[-1].end == start:
            start, _, new_start, _ = slid.pop()
        limit = hunks[index + 1].start if index + 1 < len(hunks) else len(old)
        while end < limit and (
            (start == end and new[new_start] == new[new_end])
            or (new_start == new_end and old[start] == old[end])
        ):
            start, end, new_start, new_end = start + 1, end + 1, new_start + 1, new_end + 1
        slid.append(Hunk(start, end, new_start, new_end))
    return slid


def _from(hunks: Sequence[Hunk], line: int) -> tuple[Iterator[Hunk], int]:
    """The hunks that end after `line`, and the shift that those before them cause."""
    index = bisect_left(hunks, line + 1, key=lambda hunk: hunk.end)
    shift = hunks[index - 1].new_end - hunks[index - 1].end if index else 0
    return (hunks[n] for n in range(index, len(hunks))), shift


def moved(lines: Lines, hunks: Sequence[Hunk]) -> Lines:
    """Where a range is after the edits. It grows over any edit that reaches into it."""
    later, shift = _from(hunks, lines.start)
    start = lines.start + shift
    for hunk in later:
        if hunk.start >= lines.end:
            break
        if hunk.start <= lines.start:
            start = hunk.new_start
        if hunk.end >= lines.end:
            return Lines(start, hunk.new_end)
        shift = hunk.new_end - hunk.end
    return Lines(start, lines.end + shift)


def survivors(lines: Lines, hunks: Sequence[Hunk]) -> list[Lines]:
    """The parts of a range that the edits left alone, where they are afterwards."""
    later, shift = _from(hunks, lines.start)
    parts, at = [], lines.start
    for hunk in later:
        if hunk.start >= lines.end:
            break
        if hunk.start > at:
            parts.append(Lines(at + shift, hunk.start + shift))
        at, shift = hunk.end, hunk.new_end - hunk.end
    if at < lines.end or at == lines.start == lines.end:
        parts.append(Lines(at + shift, lines.end + shift))
    return parts


def regions(
    base: Sequence[L],
    ours: Sequence[L],
    theirs: Sequence[L],
    meet: Callable[[Lines, Lines], bool] = touches,
) -> list[Region]:
    """Compares two edits of one base. Changes that `meet` form one region."""
    edits = [(hunk, side) for side, lines in enumerate((ours, theirs)) for hunk in diff(base, lines)]
    groups: list[tuple[Lines, list[tuple[Hunk, int]]]] = []
    for hunk, side in sorted(edits, key=lambda edit: edit[0][:2]):
        span = Lines(hunk.start, hunk.end)
        members: list[tuple[Hunk, int]] = []
        if groups and meet(groups[-1][0], span):
            earlier, members = groups.pop()
            span = Lines(earlier.start, max(earlier.end, span.end))
        members.append((hunk, side))
        groups.append((span, members))
    found, shift = [], [0, 0]
    for span, members in groups:
        starts = [span.start + amount for amount in shift]
        for hunk, side in members:
            shift[side] = hunk.new_end - hunk.end
        in_ours, in_theirs = (Lines(starts[side], span.end + shift[side]) for side in (0, 1))
        if len({side for _, side in members}) == 1:
            outcome = ("ours", "theirs")[members[0][1]]
        else:
            outcome = "same" if in_ours.of(ours) == in_theirs.of(theirs) else "clash"
        found.append(Region(span, in_ours, in_theirs, outcome))
    return found


def spliced(lines: Sequence[L], edits: Sequence[tuple[Lines, Sequence[L]]]) -> list[L]:
    """`lines` with each range replaced. The ranges are in order and do not overlap."""
    result: list[L] = []
    at = 0
    for (start, end), replacement in edits:
        result += [*lines[at:start], *replacement]
        at = end
    return [*result, *lines[at:]]


def merge(base: Sequence[L], ours: Sequence[L], theirs: Sequence[L]) -> tuple[list[L], list[Region]]:
    """Both sides' changes together, and the clashes. Where they clash, the result holds ours."""
    found = regions(base, ours, theirs)
    edits = [(region.ours, region.theirs.of(theirs)) for region in found if region.outcome == "theirs"]
    return spliced(ours, edits), [region for region in found if region.outcome == "clash"]


def unified(old: Sequence[str], new: Sequence[str], context: int = 2) -> str:
    """The hunks of a unified diff of lines that carry no line ends."""
    groups: list[list[Hunk]] = []
    for hunk in diff(old, new):
        if not groups or hunk.start - groups[-1][-1].end > 2 * context:
            groups.append([])
        groups[-1].append(hunk)
    out = []
    for group in groups:
        first, last = group[0], group[-1]
        before, after = min(context, first.start), min(context, len(old) - last.end)
        old_side = _side(first.start - before, last.end + after)
        out.append(f"@@ -{old_side} +{_side(first.new_start - before, last.new_end + after)} @@")
        at = first.start - before
        for hunk in group:
            out += [f" {line}" for line in old[at : hunk.start]]
            out += [f"-{line}" for line in old[hunk.start : hunk.end]]
            out += [f"+{line}" for line in new[hunk.new_start : hunk.new_end]]
            at = hunk.end
        out += [f" {line}" for line in old[at : at + after]]
    return "\n".join(out)


def _side(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
