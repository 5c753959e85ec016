"""Finds the ranges that meet some lines, without a look at all the others."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Generic, TypeVar

from parallel_sidecar.tree.hunks import Lines, overlaps

T = TypeVar("T")


class Ranges(Generic[T]):
    """The items may overlap, and come in any order. Answers keep that order."""

    def __init__(self, items: Iterable[T], lines_of: Callable[[T], Lines]) -> None:
        self._items = list(items)
        self._lines = list(map(lines_of, self._items))
        self._order = sorted(range(len(self._items)), key=self._lines.__getitem__)
        self._starts = [self._lines[n].start for n in self._order]
        self._reaches = list(accumulate((self._lines[n].end for n in self._order), max))

    def touching(self, lines: Lines) -> list[T]:
        return [self._items[n] for n in self._touching(lines)]

    def overlapping(self, lines: Lines) -> list[T]:
        return [self._items[n] for n in self._touching(lines) if overlaps(self._lines[n], lines)]

    def _touching(self, lines: Lines) -> list[int]:
        near = self._order[bisect_left(self._reaches, lines.start) : bisect_right(self._starts, lines.end)]
        return sorted(n for n in near if self._lines[n].end >= lines.start)


def ranges(places: Iterable[Lines]) -> Ranges[Lines]:
    return Ranges(places, lambda place: place)
