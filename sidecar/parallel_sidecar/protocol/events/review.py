"""Comments, threads, tours, briefs and ratings."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event
from parallel_sidecar.protocol.tours import Card, Quote, Tour
from parallel_sidecar.protocol.wire import Wire


class CommentAdded(Event):
    """The human's remark on some lines, which waits to be sent. The event's `seq` is its number."""

    kind: Literal["comment-added"] = "comment-added"
    tree: str
    path: str
    quote: Quote
    text: str
    to: list[str]
    """The agents that wrote the lines."""


class CommentsClosed(Event):
    """They were sent or dropped."""

    kind: Literal["comments-closed"] = "comments-closed"
    comments: list[int]


class ThreadOpened(Event):
    kind: Literal["thread-opened"] = "thread-opened"
    thread: int
    tree: str
    path: str
    quote: Quote
    authors: list[str]
    about: str
    """For the human."""
    record: str
    """For the model: all that is known of how the lines were written."""


class ThreadAnswered(Event):
    kind: Literal["thread-answered"] = "thread-answered"
    thread: int
    question: str
    answer: str


class TourMade(Event):
    kind: Literal["tour-made"] = "tour-made"
    tour: int
    tree: str
    content: Tour
    material: str = ""
    """What the model was shown, which questions about the cards draw on."""


class CardSet(Event):
    """An answer was begun or finished."""

    kind: Literal["card-set"] = "card-set"
    tour: int
    card: tuple[int, ...]
    content: Card


class TourMoved(Event):
    kind: Literal["tour-moved"] = "tour-moved"
    tour: int
    card: tuple[int, ...]


class TourSaved(Event):
    kind: Literal["tour-saved"] = "tour-saved"
    tour: int
    file: str
    content: str
    """Its SHA-256."""


class LooseEndsSet(Event):
    kind: Literal["loose-ends-set"] = "loose-ends-set"
    loose_ends: list[str]


class Brief(Wire):
    goal: str
    step: str
    needs: str


class BriefSet(Event):
    """With neither field, the agent's brief is withdrawn."""

    kind: Literal["brief-set"] = "brief-set"
    brief: Brief | None = None
    problem: str = ""


class Checked(Event):
    """A command that the human picked was run for a reviewer."""

    kind: Literal["checked"] = "checked"
    command: str
    passed: bool
    ending: str
    output: str


class Subject(Wire):
    """The change that is rated."""

    tree: str
    scope: str
    """`uncommitted`, `branch` or an agent's alias."""
    title: str
    fingerprint: str


class ReviewedFile(Wire):
    content: str | None = None
    """The SHA-256 of the text that the diff's line numbers refer to."""
    hunks: list[tuple[int, int, list[str]]]
    """Zero-based, half-open lines, and the agents that wrote there."""


class ReviewBegun(Event):
    kind: Literal["review-begun"] = "review-begun"
    subject: Subject
    files: dict[str, ReviewedFile]
    omitted: list[str]
    material: str
    """What the reviewer is shown."""


class Score(Wire):
    label: str
    score: int
    why: str


class Remark(Wire):
    text: str
    path: str | None = None
    quote: Quote | None = None
    """The line that is meant, if one is."""
    misplaced: bool = False
    """It named a place that does not exist, and that was dropped."""


class Finding(Remark):
    name: str
    """Its rater's alias and a number that is never used again, such as a3.1."""
    kind: Literal["gap", "extra", "risk"]
    to: list[str]
    """The agents that answer for it."""


class Rated(Event):
    """A reviewer's report, or an agent's rating of its own work."""

    kind: Literal["rated"] = "rated"
    origin: Literal["reviewer", "self"]
    subject: Subject
    scores: list[Score]
    findings: list[Finding]
    verdict: Literal["APPROVE", "REVISE", "BLOCK"] | None = None
    summary: str = ""
    risks: list[str] = []
    attention: list[Remark] = []
    """The tests and files that deserve the human's time."""
    omitted: list[str] = []


class FindingsClosed(Event):
    kind: Literal["findings-closed"] = "findings-closed"
    findings: list[str]
    outcome: str
