"""What a code review found."""

import re
from typing import NamedTuple

from parallel_sidecar.deliberation.files.document import Document

SEVERITIES = ("CRITICAL", "MAJOR", "MINOR", "NIT")
TAGGED = re.compile(rf"(?i)\**\[({'|'.join(SEVERITIES)})\]\**\s*(.*)")
_NONE = ("none", "none.", "n/a")


class Finding(NamedTuple):
    name: str
    """Such as `codex-1#2`: a review consensus must say what becomes of each."""
    agent: str
    severity: str
    title: str
    text: str
    path: str
    line: int
    """Of the review."""

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(rf"(?i)(?<![\w.-]){re.escape(self.name)}(?!\d)", text))


def findings_in(review: Document, agent: str) -> list[Finding]:
    tagged = [(one, found) for one in review.sections if (found := TAGGED.match(one.title))]
    tagged = [(one, found) for one, found in tagged if review.text_of(one) or found[2].lower() not in _NONE]
    return [
        Finding(f"{agent}#{n}", agent, found[1].upper(), found[2], review.text_of(one), review.path, one.line)
        for n, (one, found) in enumerate(tagged, 1)
    ]
