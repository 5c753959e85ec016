"""How much ceremony an idea gets."""

import re
from typing import NamedTuple


class Track(NamedTuple):
    name: str
    cross_reviews: int
    """The most rounds after the first."""
    reviewers: int | None
    """None is all but the implementer."""
    fix_ups: int
    minutes: int
    """For one participant's turn."""


FAST = Track("fast", 0, 1, 1, 5)
STANDARD = Track("standard", 2, 2, 2, 15)
DELIBERATION = Track("deliberation", 3, None, 5, 30)
TRACKS = {track.name: track for track in (FAST, STANDARD, DELIBERATION)}
"""The strictest comes last."""
_RISKS = re.compile(
    r"(?i)\b(protocol|secur\w+|auth[nz]?|authenticat\w+|authori[sz]\w+|oauth|log-?in|passwords?|secrets?|"
    r"credentials?|encrypt\w*|payments?|billing|privacy|personal data|gdpr|production|migrat\w+|"
    r"irreversibl\w+|destructive|breaking|public api|schemas?)\b"
)


def risk_in(text: str) -> str:
    """A word that calls for the deliberation track. Size and reversibility cannot be read from a text."""
    return found[0] if (found := _RISKS.search(text)) else ""


def is_stricter(track: Track, than: Track) -> bool:
    return track.minutes > than.minutes
