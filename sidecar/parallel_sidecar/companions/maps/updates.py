"""The rules for changing a map. Each change is made on a copy, so one that is refused leaves nothing."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import ConfigDict

from parallel_sidecar.companions.maps.document import (
    Chart,
    Confidence,
    Kind,
    Record,
    Relation,
    RelationKind,
    Removal,
    Source,
    Status,
    as_line,
    as_text,
)
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.wire import Wire

MAX_RECORDS = MAX_RELATIONS = 500
MAX_DEPTH = 12
MAX_OPERATIONS = 100
MAX_SOURCES = 10
MAX_CHARS = {"title": 200, "detail": 4000, "rationale": 500}
MAX_TEXT = 200_000
"""Of a whole map, which is sent to an editor at each change."""
KEPT_REMOVALS, KEPT_BURIED = 20, 5000
ID = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_OF_RECORDS = ("title", "detail", "kind", "status", "confidence", "sources")
_OF_RELATIONS = ("source", "target", "kind", "rationale")
_PLACING = ("parent", "before")


class Operation(Wire):
    """One shape for all four, since some servers refuse a union in a tool's schema. Null means not given."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    op: Literal["insert", "update", "move", "remove"]
    id: str
    parent: str | None = None
    before: str | None = None
    title: str | None = None
    detail: str | None = None
    kind: Literal[Kind, RelationKind] | None = None
    status: Status | None = None
    confidence: Confidence | None = None
    sources: list[Source] | None = None
    source: str | None = None
    target: str | None = None
    rationale: str | None = None

    def values(self, names: Sequence[str], also: Sequence[str] = ()) -> dict[str, Any]:
        """Those given of some fields. Refuses any other, which would be lost."""
        known = ("op", "id", *names, *also)
        if strays := [name for name, value in self if value and name not in known]:
            raise ParallelError(f"It takes no {strays[0]} here, only: {', '.join(known)}.")
        return {name: _tidy(name, value) for name, value in self if name in names and value is not None}


def updated(
    chart: Chart, expected: int, operations: Sequence[Operation], *, by_human: bool, kinds: Sequence[Kind]
) -> Chart:
    """`kinds` are those that this map's records can have. If there is only one, it need not be given."""
    if expected != chart.revision:
        raise ParallelError(f"The map is at revision {chart.revision}, not {expected}. Read it again.")
    if not 0 < len(operations) <= MAX_OPERATIONS:
        raise ParallelError(f"An update has 1 to {MAX_OPERATIONS} operations, not {len(operations):,}.")
    draft = _Draft(chart, by_human, kinds)
    for number, operation in enumerate(operations, 1):
        try:
            getattr(draft, operation.op)(operation)
        except ParallelError as error:
            where = f"Operation {number} ({operation.op} {operation.id[:64]}): " * (not by_human)
            raise ParallelError(f"{where}{error}") from None
    return draft.finished()


def restored(chart: Chart) -> Chart:
    """Undoes the human's last removal. A branch whose place is gone comes back at the top."""
    if not chart.removals:
        raise ParallelError("There is no removal to undo.")
    draft = _Draft(chart, True, ())
    draft.restore(draft.chart.removals.pop())
    return draft.finished()


class _Draft:
    def __init__(self, chart: Chart, by_human: bool, kinds: Sequence[Kind]) -> None:
        self.chart, self._by_human, self._kinds = chart.model_copy(deep=True), by_human, kinds
        self._text = _text_size(chart)

    def insert(self, operation: Operation) -> None:
        chart, name = self.chart, operation.id
        if not ID.fullmatch(name):
            raise ParallelError(
                "An id is up to 64 letters, digits and _.- and begins with a letter or digit."
            )
        if chart.record(name) or chart.relation(name):
            raise ParallelError(f"The id {name} is taken.")
        if name in chart.buried:
            raise ParallelError(f"The human removed {name}. Leave it out.")
        if operation.kind in get_args(RelationKind):
            ends = {"source": "", "target": ""} | operation.values(_OF_RELATIONS)
            self._relate(Relation.model_validate({"id": name, **ends}))
            return
        values = operation.values(_OF_RECORDS, _PLACING)
        self._check(values | {"title": values.get("title", "")})
        if "kind" not in values and len(self._kinds) > 1:
            raise ParallelError(f"It needs a kind: {', '.join(self._kinds)}.")
        record = Record.model_validate({"id": name, "kind": self._kinds[0], **values})
        chart.records.append(record)
        self._place(record, operation.parent or None, operation.before or None)
        self._claim(record, ["parent", *values])

    def update(self, operation: Operation) -> None:
        if relation := self.chart.relation(operation.id):
            values = operation.values(_OF_RELATIONS)
            if values.get("kind", relation.kind) not in get_args(RelationKind):
                raise ParallelError(f"A relation's kind is one of: {', '.join(get_args(RelationKind))}.")
            if (changed := relation.model_copy(update=values)) != relation:
                self._require_agents_own([], [relation])
                self.chart.relations.remove(relation)
                self._relate(changed)
            return
        record = self._record(operation.id)
        given = operation.values(_OF_RECORDS)
        values = {name: value for name, value in given.items() if value != getattr(record, name)}
        self._check(values)
        self._claim(record, list(given if self._by_human else values))  # To confirm a value is to set it.
        for name, value in values.items():
            setattr(record, name, value)

    def move(self, operation: Operation) -> None:
        operation.values((), _PLACING)
        record = self._record(operation.id)
        self._claim(record, ["parent"])
        parent, earlier = record.parent, self._placed_before(record)
        self._place(record, operation.parent or None, operation.before or None)
        passed = earlier ^ self._placed_before(record)
        if passed and record.parent == parent and not self._by_human:
            raise ParallelError(f"The human placed {min(passed)}, so the order around it stays.")

    def remove(self, operation: Operation) -> None:
        operation.values(())
        chart = self.chart
        if relation := chart.relation(operation.id):
            gone = Removal(relations=[relation])
        else:
            top = self._record(operation.id)
            siblings = [one.id for one in chart.children()[top.parent]]
            branch = {record.id: record for record, _ in chart.outline(top)}
            gone = Removal(
                records=list(branch.values()),
                relations=[one for one in chart.relations if one.source in branch or one.target in branch],
                before=next(iter(siblings[siblings.index(top.id) + 1 :]), None),
            )
        self._require_agents_own(gone.records, gone.relations)
        traces = {one.id: _gist(one.title) for one in gone.records}
        traces |= {one.id: one.claim for one in gone.relations}
        chart.records = [one for one in chart.records if one.id not in traces]
        chart.relations = [one for one in chart.relations if one.id not in traces]
        if self._by_human:
            chart.removals = [*chart.removals, gone][-KEPT_REMOVALS:]
            chart.buried = dict(list((chart.buried | traces).items())[-KEPT_BURIED:])

    def restore(self, gone: Removal) -> None:
        chart = self.chart
        for record in gone.records:
            if chart.record(record.id) or chart.relation(record.id):
                raise ParallelError(f"That cannot be undone: the id {record.id} is in use again.")
            chart.buried.pop(record.id, None)
        chart.records += gone.records
        for top in gone.records[:1]:
            parent, follower, top.parent = top.parent, chart.record(gone.before), None
            with contextlib.suppress(ParallelError):
                self._place(top, parent, follower.id if follower and follower.parent == parent else None)
            self._claim(top, ["parent"])
        for relation in gone.relations:
            with contextlib.suppress(ParallelError):  # Its other end may be gone by now.
                self._relate(relation)
                chart.buried.pop(relation.id, None)

    def finished(self) -> Chart:
        chart = self.chart
        if len(chart.records) > MAX_RECORDS or len(chart.relations) > MAX_RELATIONS:
            raise ParallelError(f"A map holds {MAX_RECORDS} records and {MAX_RELATIONS} relations at most.")
        if _text_size(chart) > max(MAX_TEXT, self._text):
            raise ParallelError(f"A map holds {MAX_TEXT:,} characters at most. Shorten or remove something.")
        parts: list[Chart | Removal] = [chart, *chart.removals]
        records = {one.id: one for part in parts for one in part.records}
        relations = {one.id for part in parts for one in part.relations}
        chart.user_relations = [name for name in dict.fromkeys(chart.user_relations) if name in relations]
        chart.tasks = {name: task for name, task in chart.tasks.items() if name in records}
        chart.anchors = {
            name: {one.label: quotes[one.label] for one in records[name].sources if one.label in quotes}
            for name, quotes in chart.anchors.items()
            if name in records
        }
        chart.revision += 1
        return chart

    def _record(self, name: str) -> Record:
        if record := self.chart.record(name):
            return record
        if name in self.chart.buried and not self._by_human:
            raise ParallelError(f"The human removed {name}.")
        raise ParallelError(f'There is no record "{name[:64]}".')

    def _check(self, values: dict[str, Any]) -> None:
        if values.get("kind", self._kinds[0]) not in self._kinds:
            raise ParallelError(f"A record's kind here is one of: {', '.join(self._kinds)}.")
        if values.get("title") == "":
            raise ParallelError("It needs a title.")
        if "title" in values and not self._by_human and _gist(values["title"]) in self.chart.buried.values():
            raise ParallelError(f'The human removed "{values["title"]}". Leave it out.')

    def _claim(self, record: Record, fields: list[str]) -> None:
        if self._by_human:
            record.user_edited = list(dict.fromkeys([*record.user_edited, *fields]))
        elif theirs := [name for name in fields if name in record.user_edited]:
            raise ParallelError(
                f"The human set its {theirs[0]}, which stays. Add a record beside it instead."
            )

    def _placed_before(self, record: Record) -> set[str]:
        """Its earlier siblings that the human has put there."""
        siblings = self.chart.children()[record.parent]
        return {one.id for one in siblings[: siblings.index(record)] if "parent" in one.user_edited}

    def _require_agents_own(self, records: list[Record], relations: list[Relation]) -> None:
        theirs = [one.id for one in records if one.user_edited or one.id in self.chart.tasks]
        theirs += [one.id for one in relations if one.id in self.chart.user_relations]
        if theirs and not self._by_human:
            raise ParallelError(f"The human has worked on {theirs[0]}, which stays.")

    def _place(self, record: Record, parent: str | None, before: str | None) -> None:
        chart = self.chart
        above = [*chart.elders(self._record(parent)), self._record(parent)] if parent else []
        if record in above:
            raise ParallelError("A record cannot go under itself, or under one that is below it.")
        if len(above) + max(depth for _, depth in chart.outline(record)) >= MAX_DEPTH:
            raise ParallelError(f"A map is {MAX_DEPTH} levels deep at most.")
        if before and (before == record.id or self._record(before).parent != parent):
            raise ParallelError(f"{before} is not another record under {parent or 'the top'}.")
        others = [one for one in chart.records if one is not record]
        at = next((at for at, one in enumerate(others) if one.id == before), len(others))
        record.parent, chart.records = parent, [*others[:at], record, *others[at:]]

    def _relate(self, relation: Relation) -> None:
        chart = self.chart
        if not (relation.source and relation.target):
            raise ParallelError("A relation needs a source and a target.")
        if self._record(relation.source) is self._record(relation.target):
            raise ParallelError("A relation joins two different records.")
        if any(one.claim == relation.claim for one in chart.relations):
            raise ParallelError(f"The map says already that {relation.claim}.")
        if not self._by_human and relation.claim in chart.buried.values():
            raise ParallelError(f"The human removed the relation {relation.claim}. Leave it out.")
        if relation.kind == "supports" and relation.source in self._supported_by(relation.target):
            raise ParallelError(f"That would be a circle: {relation.target} supports {relation.source}.")
        chart.relations.append(relation)
        chart.user_relations += [relation.id] * self._by_human

    def _supported_by(self, name: str) -> set[str]:
        """Directly or through others."""
        targets: dict[str, list[str]] = {}
        for one in self.chart.relations:
            targets.setdefault(one.source, []).extend([one.target] * (one.kind == "supports"))
        reached = [name]
        for source in reached:
            reached += targets.pop(source, [])
        return set(reached)


def _tidy(name: str, value: Any) -> Any:
    if name == "sources":
        if len(value) > MAX_SOURCES:
            raise ParallelError(f"A record has {MAX_SOURCES} sources at most.")
        return list({source.label: source for source in value}.values())
    if name not in MAX_CHARS:
        return value
    text = as_text(value) if name == "detail" else as_line(value)
    if len(text) > MAX_CHARS[name]:
        raise ParallelError(f"A {name} has {MAX_CHARS[name]:,} characters at most, not {len(text):,}.")
    return text


def _gist(title: str) -> str:
    """In quotes, so that it is never taken for a relation's claim."""
    return f'"{title.casefold().rstrip(".!?")}"'


def _text_size(chart: Chart) -> int:
    texts = [text for one in chart.records for text in (one.title, one.detail)]
    texts += [source.label for one in chart.records for source in one.sources]
    return sum(map(len, [*texts, *(one.rationale for one in chart.relations)]))
