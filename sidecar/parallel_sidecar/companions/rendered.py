"""Finds rendered text in its Markdown."""

import bisect
import itertools
import re

from parallel_sidecar.tree.hunks import Lines

_UNSEEN = re.compile(r"^[\s>]*+(?:\d+[.)]\s|(?:```|~~~).*)|\]\([^()]*+\)|</?\w[^<>]*+>|&#?\w++;")
_NO_LETTER = re.compile(r"[\W_]+")


def source_of(shown: str, lines: list[str], near: int) -> Lines | None:
    """By their letters and digits alone. Of several places, the one nearest to a line."""
    letters = [_NO_LETTER.sub("", _UNSEEN.sub("", line)) for line in lines]
    ends, whole = list(itertools.accumulate(map(len, letters))), "".join(letters)
    if not (wanted := _NO_LETTER.sub("", shown)) or not lines:
        return None
    middle = ends[min(near, len(lines)) - 1] if near else 0
    starts = (whole.find(wanted, middle), whole.rfind(wanted, 0, middle + len(wanted)))
    places = [
        Lines(bisect.bisect_right(ends, at), bisect.bisect_left(ends, at + len(wanted)) + 1)
        for at in starts
        if at >= 0
    ]
    return min(places, key=lambda place: abs(place.start - near), default=None)
