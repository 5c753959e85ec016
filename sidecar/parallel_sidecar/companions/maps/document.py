"""The one document that both kinds of map are, and what is stored beside it."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from parallel_sidecar.protocol.text import visible, well_formed
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.protocol.wire import Wire

VERSION = 1
Kind = Literal[
    "idea", "goal", "question", "hypothesis", "option", "experiment", "observation", "decision", "work"
]
RelationKind = Literal["supports", "challenges", "fits"]
Status = Literal["open", "active", "blocked", "done", "accepted", "rejected"]
Confidence = Annotated[float, Field(ge=0, le=1)]


def as_text(given: str) -> str:
    return visible(well_formed(given.strip()))


def as_line(given: str) -> str:
    return as_text(" ".join(given.split()))


Text = Annotated[str, AfterValidator(as_text)]
Line = Annotated[str, AfterValidator(as_line)]


class _Whole(Wire):
    """A field with an unknown name is refused, since the next write would drop it."""

    model_config = ConfigDict(extra="forbid")


class Source(Wire):
    """A URL, or a path and a line."""

    url: str | None = None
    path: str | None = None
    """From the root of the tree."""
    line: Annotated[int, Field(ge=1, lt=10**9)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value}
        if not isinstance(given, str):
            return given
        if "://" in given:
            return {"url": given}
        place = re.fullmatch(r"(.+):(\d{1,9})(?:-\d+)?", given)
        return {"path": place[1], "line": place[2]} if place else {"path": given}

    @model_validator(mode="after")
    def _is_one_of_the_two(self) -> Self:
        if bool(self.url) == bool(self.path) or (self.url and self.line):
            raise ValueError("a source is a url, or a path with a line")
        if len(self.label) > 1000 or not self.label.isprintable():
            raise ValueError("a source is one line of at most 1,000 characters")
        if self.url and not (re.fullmatch(r"(?i)https?://[^ ]+", self.url) and urlsplit(self.url).hostname):
            raise ValueError("a url begins with http:// or https:// and a host, and holds no space")
        return self

    @property
    def label(self) -> str:
        return self.url or f"{self.path}{f':{self.line}' if self.line else ''}"


class Record(_Whole):
    id: str
    parent: str | None = None
    title: Line
    detail: Text = ""
    kind: Kind
    status: Status = "open"
    confidence: Confidence | None = None
    sources: list[Source] = []
    user_edited: list[str] = []
    """The fields that the human has set, which no agent can change."""

    @property
    def facts(self) -> list[str]:
        """Those that are not the default."""
        sure = f"{self.confidence:.0%} sure" if self.confidence is not None else ""
        return [fact for fact in (self.kind, self.status, sure) if fact not in ("idea", "open", "")]


class Relation(_Whole):
    id: str
    source: str
    target: str
    kind: RelationKind
    rationale: Line = ""

    @property
    def claim(self) -> str:
        return f"{self.source} {self.kind} {self.target}"


class Document(_Whole):
    version: int = VERSION
    revision: int = 0
    records: list[Record] = []
    """Siblings are in this order."""
    relations: list[Relation] = []

    def record(self, name: str | None) -> Record | None:
        return next((one for one in self.records if one.id == name), None)

    def relation(self, name: str) -> Relation | None:
        return next((one for one in self.relations if one.id == name), None)

    def children(self) -> dict[str | None, list[Record]]:
        found: dict[str | None, list[Record]] = {}
        for record in self.records:
            found.setdefault(record.parent, []).append(record)
        return found

    def outline(self, top: Record | None = None) -> list[tuple[Record, int]]:
        """Each record before those under it, with its depth from 0. With `top`, that branch alone."""
        children = self.children()

        def walk(records: list[Record], depth: int) -> Iterator[tuple[Record, int]]:
            for record in records:
                yield record, depth
                yield from walk(children.get(record.id, []), depth + 1)

        return list(walk([top] if top else children.get(None, []), 0))

    def elders(self, record: Record) -> list[Record]:
        """From the top down to its parent."""
        parent = self.record(record.parent)
        return [*self.elders(parent), parent] if parent else []


class Removal(_Whole):
    """What the human removed in one go: a branch with its relations, or one relation."""

    records: list[Record] = []
    relations: list[Relation] = []
    before: str | None = None
    """The sibling that followed the branch."""


class Chart(Document):
    """A document as it is stored."""

    owner: float = 0
    """When its agent started. A new journal gives the same aliases out again."""
    numbered: int = 0
    """The last number in an id that was made for the human."""
    user_relations: list[str] = []
    buried: dict[str, str] = {}
    """What the human removed, by id: a record's title, or a relation's claim."""
    removals: list[Removal] = []
    """The latest, which can be undone."""
    tasks: dict[str, tuple[str, float]] = {}
    """The agent that was started from a record, and when."""
    anchors: dict[str, dict[str, Quote]] = {}
    """What a source's line held when it was linked, by record and by the source's label."""

    @property
    def has_human_work(self) -> bool:
        edited = any(one.user_edited for one in self.records)
        return bool(edited or self.user_relations or self.removals or self.tasks)

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Document.model_fields), exclude_none=True)

    def new_id(self, letter: str) -> str:
        taken = {*(one.id for one in self.records), *(one.id for one in self.relations), *self.buried}
        self.numbered += 1
        while f"{letter}{self.numbered}" in taken:
            self.numbered += 1
        return f"{letter}{self.numbered}"
