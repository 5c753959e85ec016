"""What went badly in each idea, and which ideas are worth a second look. It only reads."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.deliberation.files.idea import Idea, topic_of
from parallel_sidecar.deliberation.files.log import TOOL, entries_in
from parallel_sidecar.deliberation.files.shapes import DISMISSED
from parallel_sidecar.deliberation.files.signoffs import signoffs_in

SMOOTH = "low-friction"
WEIGHTS = {
    "blocked": 4,
    "abandoned": 4,
    "escalations": 3,
    "run failures": 1.5,
    "fix-up cycles": 2,
    "NOT-FIXED marks": 1.5,
    "extra review rounds": 2,
    "extra design rounds": 1,
    "dismissed findings": 0.5,
}
_FAILURES = ("agent.failed", "agent.no_first_output", "agent.stalled", "driver.error")
_TROUBLE = re.compile(
    r"(block|blocked|budget|changed|checks|dissent|failed|goal|reservations|reviewers|strict)-"
)
"""The topics of Parallel's own notes that are more than a routine approval."""


class Case(NamedTuple):
    slug: str
    counts: dict[str, int]
    """By the keys of `WEIGHTS`."""

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * count for name, count in self.counts.items())

    @property
    def bucket(self) -> str:
        counts = self.counts
        fitting = {
            "blocked-or-abandoned": counts["blocked"] or counts["abandoned"],
            "escalation": counts["escalations"],
            "runtime-failure": counts["run failures"],
            "fix-up-heavy": counts["fix-up cycles"] > 1 or counts["NOT-FIXED marks"],
            "review-churn": counts["extra review rounds"],
            "design-churn": counts["extra design rounds"],
        }
        return next((name for name, fits in fitting.items() if fits), SMOOTH)

    @property
    def reasons(self) -> str:
        return ", ".join(
            name if name in ("blocked", "abandoned") else f"{count} {name.removesuffix('s' * (count == 1))}"
            for name, count in self.counts.items()
            if count
        )


def case_of(idea: Idea) -> Case:
    reviews = [one for number in idea.review.rounds for one in idea.review.files(number).values()]
    consensuses = list(_consensuses(idea))
    entries = (one for run in idea.deck.runs.get(idea.slug, ()) for one in entries_in(idea.deck, run))
    is_blocked = any(one.verdict == "block" for document in consensuses for one in signoffs_in(document))
    counts = {
        "blocked": int(is_blocked or any(map(_has_blocking_verdict, reviews))),
        "abandoned": int(idea.is_abandoned),
        "escalations": sum(_is_escalation(note, idea.slug) for note in idea.notes),
        "run failures": sum(entry.type in _FAILURES for entry in entries),
        "fix-up cycles": len(idea.fix_ups),
        "NOT-FIXED marks": sum(line.count("NOT-FIXED") for one in reviews for line in one.prose),
        "extra review rounds": len(idea.review.rounds[1:]),
        "extra design rounds": len(idea.design.rounds[1:]),
        "dismissed findings": sum(len(one.bullets(DISMISSED)) for one in consensuses),
    }
    return Case(idea.slug, counts)


def hardest(cases: Sequence[Case], count: int) -> list[Case]:
    """The worst of each bucket first, so that one kind of trouble does not hide the others."""
    ranked = sorted((one for one in cases if one.bucket != SMOOTH), key=lambda one: (-one.score, one.slug))
    tops = {one.bucket: one.slug for one in reversed(ranked)}
    return sorted(ranked, key=lambda one: tops[one.bucket] != one.slug)[:count]


def _consensuses(idea: Idea) -> Iterator[Document]:
    for stage in (idea.design, idea.review):
        yield from (past.document for past in stage.past)
        if (current := idea.consensus(stage)) and not stage.has_put_away(current):
            yield current


def _has_blocking_verdict(review: Document) -> bool:
    said = (f"{one.title} {review.text_of(one)[:40]}" for one in review.sections)
    return any(re.match(r"(?i)verdict[\s:*]*(❌|block(er)?\b)", text) for text in said)


def _is_escalation(note: Document, slug: str) -> bool:
    if note.field("from").lower() == TOOL:
        return bool(_TROUBLE.match(topic_of(note, slug)))
    return note.field("to").lower() == "user" or "-to-user" in note.path.lower()
