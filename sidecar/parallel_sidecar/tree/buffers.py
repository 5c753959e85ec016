"""The human's open files. Their unsaved changes lie over the disk, which is all that agents read."""

import itertools
import operator
import re
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from parallel_sidecar.tree.hunks import Hunk, Lines, Region, diff, overlaps, regions, spliced
from parallel_sidecar.tree.text import UNKNOWN, as_bytes, as_text, is_binary

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")


class Unsaved(NamedTuple):
    """One unsaved change."""

    on_disk: Lines
    text: list[str]


class Offer(NamedTuple):
    """The changes on disk that a buffer lacks, as edits to the text that it has now."""

    edits: list[tuple[Lines, list[str]]]
    result: list[str]
    base: list[str]
    """What the buffer derives from once it has them."""


def editor_lines(content: bytes | None) -> list[str]:
    """Lines as an editor counts them: at least one, and no regard for a final line end."""
    return as_text(content).removesuffix("\n").split("\n")


def from_editor_lines(lines: list[str], original: bytes | None) -> bytes:
    is_open_ended = bool(original) and not as_text(original).endswith("\n")
    return as_bytes("\n".join(lines) + "\n" * (not is_open_ended and lines != [""]), original)


class Buffer:
    """One file in one editor, as three texts. LSP has no dirty flag, so all is told by comparing them.

    The base moves only on proof that the buffer has a change. Moved too early, it would make that change
    look as if the human had taken it out, and their next save would erase it.
    """

    def __init__(self, path: str, lines: list[str], disk: bytes | None) -> None:
        self.path, self.lines = path, lines
        self._spellings: dict[str, str] = {}
        self._learn_spellings(disk)
        self.disk = self.as_shown(disk)
        self.base = self.disk
        """The disk text that the buffer derives from."""
        self.seen_at: int | None = None
        """The file's mtime when the editor last read or wrote it, in nanoseconds."""
        self.in_use_until = 0.0
        """By the monotonic clock. Set by typing, in an editor whose reloads can displace the cursor."""
        self.conflicts: dict[object, int] = {}
        """The number of the conflict for each clash."""
        self._passed: deque[list[str]] = deque(maxlen=32)
        self._offers: deque[Offer] = deque(maxlen=4)
        self._versions: deque[tuple[int, list[str]]] = deque(maxlen=2000)
        """The hash of each text since the last save, with its base. A slow save writes one of these."""
        self._note_version()
        self.is_as_opened = True
        self._is_save_announced = False
        self._compared: tuple[list[str], list[str], list[Hunk]] = self.disk, self.disk, []
        self._merged: tuple[tuple[list[str], ...], list[Region]] | None = None

    def since_disk(self) -> list[Hunk]:
        """For placing marks. It is asked at each keystroke, so only what was typed is compared anew."""
        disk, lines, hunks = self._compared
        if disk is not self.disk or self.lines == disk:
            hunks = diff(self.disk, self.lines)
        elif lines is not self.lines:
            hunks = _compared_again(disk, hunks, diff(lines, self.lines), self.lines)
        self._compared = self.disk, self.lines, hunks
        return hunks

    def back_to_disk(self) -> list[Hunk]:
        return [hunk.inverse() for hunk in self.since_disk()]

    def as_shown(self, content: bytes | None) -> list[str]:
        lines = editor_lines(content)
        return [self._spellings.get(line, line) for line in lines] if self._spellings else lines

    def typed(self, lines: list[str]) -> None:
        """The text has changed: by a key, an undo, a reload or an offer."""
        self.lines, self.is_as_opened = lines, False
        if taken := next((offer for offer in reversed(self._offers) if offer.result == lines), None):
            # Part of a later offer can equal an earlier one, and the rest of it may be about to follow.
            later = list(itertools.takewhile(lambda offer: offer is not taken, reversed(self._offers)))
            self.derives_from(taken.base)
            self._offers.extend(reversed(later))
        elif lines != self.base and (lines == self.disk or lines in self._passed):
            self.derives_from(lines)
        else:
            self._note_version()

    def derives_from(self, base: list[str]) -> None:
        self.base = base
        self._note_version()
        self._offers.clear()
        while base in self._passed:
            self._passed.popleft()

    def disk_changed(self, content: bytes | None) -> None:
        if content is None or is_binary(content):
            return  # Nothing to merge with: the editor's own warning applies.
        if self.base == self.disk:
            self._passed.clear()
        else:
            self._passed.append(self.disk)
        self._learn_spellings(content)
        self.disk = self.as_shown(content)
        if self.lines == self.disk:
            self.derives_from(self.disk)

    def unsaved(self) -> list[Unsaved]:
        if self.lines == self.base:
            return []
        return [
            Unsaved(r.theirs, r.ours.of(self.lines))
            for r in self._regions()
            if r.outcome in ("ours", "clash")
        ]

    def clashes(self) -> list[Region]:
        """Where both the human (ours) and the disk (theirs) have changed the base."""
        if self.base in (self.disk, self.lines):
            return []
        return [region for region in self._regions() if region.outcome == "clash"]

    def offer(self) -> Offer | None:
        if self.base == self.disk:
            return None
        found = self._regions()
        base = self._base_with(region for region in found if region.outcome in ("theirs", "same"))
        edits: list[tuple[Lines, list[str]]] = []
        for region in found:
            if region.outcome == "theirs":
                place, text = region.ours, region.theirs.of(self.disk)
                if edits and edits[-1][0].end == place.start:  # The human has deleted what lay between.
                    earlier, before = edits.pop()
                    place, text = Lines(earlier.start, place.end), before + text
                edits.append((place, text))
        if not edits:
            self.base = base
            self._note_version()
            return None
        if not spliced(self.lines, edits):
            edits[0][1].append("")
        self._offers.append(Offer(edits, spliced(self.lines, edits), base))
        return self._offers[-1]

    def keep_own(self, clashes: Sequence[Region]) -> None:
        """The human's lines now count as a change to the disk's, so that a save replaces those."""
        self.derives_from(self._base_with(clashes))

    def doubt_base(self) -> None:
        """Makes clashes of all that the buffer lacks, where the human may as well have taken it out."""
        lacking = [region.base for region in self._regions() if region.outcome == "theirs"]
        self.derives_from(spliced(self.base, [(place, [f"\ufffe{place.start}"]) for place in lacking]))

    def give_way(self, clashes: Sequence[Region]) -> None:
        """The human's lines no longer count as a change, so that the disk's are offered in their place."""
        self.derives_from(
            spliced(self.base, [(region.base, region.ours.of(self.lines)) for region in clashes])
        )

    def was_on_disk(self) -> bool:
        return self.lines == self.disk or self.lines in self._passed

    def base_of(self, text: list[str]) -> list[str] | None:
        """What the buffer derived from when it last had this text, if it has had it since the last save."""
        wanted = hash(tuple(text))
        return next((base for digest, base in reversed(self._versions) if digest == wanted), None)

    def about_to_save(self) -> None:
        """What gets written is this text or a later one."""
        self._versions.clear()
        self._note_version()
        self._is_save_announced = True

    def looks_saved(self, content: bytes | None) -> bool:
        """Whether a file's new content is this buffer's doing. An earlier text counts only during a save."""
        text = self.as_shown(content)
        return (text == self.lines or self._is_save_announced) and self.base_of(text) not in (None, text)

    def saved_as(self, text: list[str], base: list[str]) -> None:
        """That version is on disk now. The later ones derive from it, plus what they have received since."""
        rebased: dict[int, list[str]] = {}

        def rebase(later: list[str]) -> list[str]:
            if id(later) not in rebased:
                gained = [r for r in regions(base, text, later, overlaps) if r.outcome in ("theirs", "clash")]
                rebased[id(later)] = spliced(text, [(r.ours, r.theirs.of(later)) for r in gained])
            return rebased[id(later)]

        digests = [digest for digest, _ in self._versions][::-1]
        count = digests.index(hash(tuple(text))) + 1 if hash(tuple(text)) in digests else 0
        versions = [(digest, rebase(old)) for digest, old in list(self._versions)[len(digests) - count :]]
        offers = [offer._replace(base=rebase(offer.base)) for offer in self._offers]
        self.base = rebase(self.base)
        self._versions, self._offers = (
            deque(versions, self._versions.maxlen),
            deque(offers, self._offers.maxlen),
        )
        self._note_version()
        self._passed.clear()
        self._is_save_announced = False

    def _note_version(self) -> None:
        self._versions.append((hash(tuple(self.lines)), self.base))

    def _regions(self) -> list[Region]:
        texts = self.base, self.lines, self.disk
        if not self._merged or any(map(operator.is_not, texts, self._merged[0])):
            self._merged = texts, regions(*texts, overlaps)
        return self._merged[1]

    def _base_with(self, adopted: Iterable[Region]) -> list[str]:
        return spliced(self.base, [(region.base, region.theirs.of(self.disk)) for region in adopted])

    def _learn_spellings(self, content: bytes | None) -> None:
        """The editor may know an encoding that we do not. Such a line is not an unsaved change."""
        if UNKNOWN not in as_text(content):
            return
        on_disk = editor_lines(content)
        shapes = [[_NOT_ASCII.sub(UNKNOWN, line) for line in lines] for lines in (on_disk, self.lines)]
        at = new_at = 0
        for hunk in [*diff(*shapes), (len(on_disk), 0, 0, 0)]:
            same = on_disk[at : hunk[0]]
            for ours, theirs in zip(same, self.lines[new_at : new_at + len(same)], strict=False):
                if UNKNOWN in ours:
                    self._spellings.setdefault(ours, theirs)
            at, new_at = hunk[1], hunk[3]


def _compared_again(old: list[str], hunks: list[Hunk], typed: list[Hunk], new: list[str]) -> list[Hunk]:
    """`hunks` lead from `old` to a text, and `typed` from that one to `new`."""
    if not typed:
        return hunks
    start, end, growth = typed[0].start, typed[-1].end, typed[-1].new_end - typed[-1].end
    before = [hunk for hunk in hunks if hunk.new_end < start]
    after = [hunk for hunk in hunks if hunk.new_start > end]
    if met := hunks[len(before) : len(hunks) - len(after)]:
        start, end = min(start, met[0].new_start), max(end, met[-1].new_end)
    old_start = start - (before[-1].new_end - before[-1].end if before else 0)
    old_end = end - next((hunk.new_end - hunk.end for hunk in reversed(before + met)), 0)
    within = diff(old[old_start:old_end], new[start : end + growth])
    return [
        *before,
        *(Hunk(old_start + a, old_start + b, start + c, start + d) for a, b, c, d in within),
        *(Hunk(a, b, c + growth, d + growth) for a, b, c, d in after),
    ]


class Buffers:
    """The buffers of all editors on one tree."""

    def __init__(self) -> None:
        self._open: dict[str, list[Buffer]] = {}

    def of(self, path: str) -> Sequence[Buffer]:
        return self._open.get(path, ())

    def all(self) -> list[Buffer]:
        return [buffer for buffers in self._open.values() for buffer in buffers]

    def add(self, buffer: Buffer) -> None:
        self._open.setdefault(buffer.path, []).append(buffer)

    def remove(self, buffer: Buffer) -> None:
        self._open[buffer.path].remove(buffer)
        if not self._open[buffer.path]:
            del self._open[buffer.path]

    def unsaved(self, path: str) -> list[Unsaved]:
        return sorted(change for buffer in self.of(path) for change in buffer.unsaved())
