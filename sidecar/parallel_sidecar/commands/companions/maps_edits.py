"""What the human does to a map. What a line leaves out is asked for, if the client can ask."""

import re
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from parallel_sidecar.commands.agents import send
from parallel_sidecar.commands.assignment import CONTEXT_CHARS, read_request
from parallel_sidecar.commands.command import Caller, Place, first_word
from parallel_sidecar.commands.companions.maps_view import command_for, standing_of, title_for
from parallel_sidecar.commands.dialog import Cancelled, Dialog
from parallel_sidecar.commands.starting import launch
from parallel_sidecar.companions.maps import anchors, exports, updates
from parallel_sidecar.companions.maps.document import Record, RelationKind, Source, Status
from parallel_sidecar.companions.maps.store import MapFile
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip, one_line, visible
from parallel_sidecar.protocol.views import Choice, Input, Location, MessageView, View
from parallel_sidecar.team.board import Member
from parallel_sidecar.tree.disk import is_secret

_TOP = "top"


async def run(
    caller: Caller, member: Member | None, verb: str, text: str, usage: str, dialog: Dialog
) -> View:
    view: View = await getattr(Editor(caller, member, dialog, usage), verb)(text)
    return view


class Editor:
    """Each verb is a method. The map is read again after each question: an agent may have changed it."""

    def __init__(self, caller: Caller, member: Member | None, dialog: Dialog, usage: str = "") -> None:
        self._caller, self._member, self._dialog, self._usage = caller, member, dialog, usage
        self._file = MapFile(caller.workspace.journal, caller.board, member)
        self._chart = self._file.read()

    async def add(self, text: str) -> View:
        place: dict[str, str | None] = {}
        if not text.startswith("--") and (last := re.search(r"\s(--(?:under|after)=\S+)$", text)):
            text = f"{last[1]} {text[: last.start()]}"
        if flag := re.match(r"--(under|after)[= ]", text):
            near, text = self._named(text[flag.end() :], whole=False)
            after = {"parent": near.parent, "before": self._sibling(near, 1)}
            place = {"parent": near.id} if flag[1] == "under" else after
        kind, rest = first_word(text)
        if not (self._member and kind.endswith(":") and (kind := kind[:-1].lower()) in self._file.kinds):
            kind, rest = "question" if self._member else "idea", text
        name = self._chart.new_id("n")
        title, _, detail = rest.partition("\n")
        self._apply(op="insert", id=name, title=title, detail=detail or None, kind=kind, **place)
        return self._done(f"Added {_quoted(title)} as {name}.", name)

    async def rename(self, text: str) -> View:
        record, title = self._named(text)
        title = title or await self._ask("Rename", field=Input(label="Its title", value=record.title))
        self._apply(op="update", id=record.id, title=title)
        return self._done(f"Renamed {record.id} to {_quoted(title)}.", record.id)

    async def describe(self, text: str) -> View:
        name, why = first_word(text)
        if relation := self._chart.relation(name):
            why = why or await self._ask(
                "Describe the relation", field=Input(label="Why", value=relation.rationale)
            )
            self._apply(op="update", id=name, rationale="" if why == "none" else why)
            return self._done("Described the relation.", name)
        record, detail = self._named(text)
        field, problem = Input(label="Its detail", value=record.detail, multiline=True), None
        while not detail or problem:
            detail = (
                await self._ask(f"Describe {_quoted(record.title)}", field=field, problem=problem) or "none"
            )
            limit, field.value = updates.MAX_CHARS["detail"], detail
            problem = f"A detail has {limit:,} characters at most." if len(detail) > limit else None
        self._apply(op="update", id=record.id, detail="" if detail == "none" else detail)
        return self._done(f"Described {_quoted(record.title)}.", record.id)

    async def status(self, text: str) -> View:
        record, word = self._named(text)
        status = await self._one_of(f"The status of {_quoted(record.title)}", word, get_args(Status))
        self._apply(op="update", id=record.id, status=status)
        return self._done(f"{_quoted(record.title)} is {status}.", record.id)

    async def move(self, text: str) -> View:
        record, where = self._named(text)
        if not where:
            choices = [
                Choice(value=_TOP, title="The top of the map"),
                *self._others(record, whole_branch=True),
            ]
            where = await self._ask(f"Move {_quoted(record.title)} under", choices)
            record = self._named(record.id)[0]
        parent, earlier = self._chart.record(record.parent), self._sibling(record, -1)
        ways: dict[str, tuple[str | None, str | None] | None] = {
            _TOP: (None, None),
            "up": (record.parent, earlier) if earlier else None,
            "down": (record.parent, self._sibling(record, 2)) if self._sibling(record, 1) else None,
            "in": (earlier, None) if earlier else None,
            "out": (parent.parent, self._sibling(parent, 1)) if parent else None,
        }
        if not (place := ways[where.lower()] if where.lower() in ways else (self._only(where).id, None)):
            raise ParallelError(f"{_quoted(record.title)} cannot move further {where.lower()}.")
        self._apply(op="move", id=record.id, parent=place[0], before=place[1])
        return self._done(f"Moved {_quoted(record.title)}.", record.id)

    async def link(self, text: str) -> View:
        record, target = self._named(text)
        source = self._source(target)
        if source.path:
            source.path = self._caller.tree.disk.resolve(str(self._caller.path(source.path)))
        return self._link(record, source)

    async def link_place(self, place: Place, name: str) -> View:
        self._usage = "Usage: /map-link <path:line> <idea>"
        source = self._source(f"{place.path}:{place.lines.start + 1}")
        self._require_line(source)
        field = Input(label="The title of a new idea")
        name = name or await self._ask(f"Link {source.label} to", self._others(None), field)
        if not self._matches(name):
            await self.add(name)
            return self._link(self._chart.records[-1], source)
        return self._link(self._only(name), source)

    async def unlink(self, text: str) -> View:
        record, label = self._named(text)
        gone = self._linked(record, label)
        self._apply(op="update", id=record.id, sources=[one for one in record.sources if one != gone])
        return self._done(f"Unlinked {label}.", record.id)

    async def open(self, text: str) -> View:
        record, label = self._named(text)
        places = [source.label for source in record.sources if source.path]
        if not (label or record.sources):
            raise ParallelError(f"{_quoted(record.title)} has no link.")
        if not label and len(places) > 1 and self._dialog.is_drawn:
            label = await self._ask("Go to", [Choice(value=place, title=place) for place in places])
        source = self._linked(record, label or next(iter(places), record.sources[0].label))
        if not source.path:
            return MessageView(text="Copied the address.", clipboard=source.url)
        caller = await self._where_it_works()
        file = caller.tree.root / (path := caller.tree.disk.resolve(source.path))
        if not file.is_file():
            raise ParallelError(f"{path} is no file now.")
        line = anchors.line_now(self._chart, record, source, lines := caller.lines(path))
        remark = ", which has changed since it was linked" * (line is None)
        line = max(min((source.line or 1) - 1 if line is None else line, len(lines) - 1), 0)
        location = Location(file=str(file), line=line)
        return MessageView(text=f"{path}:{line + 1}{remark}", location=location, data=location.as_json())

    async def relate(self, text: str) -> View:
        record, text = self._named(text)
        word, text = first_word(text)
        if len(self._chart.records) < 2:
            raise ParallelError("There is nothing else to relate it to.")
        kind = await self._one_of(f"{_quoted(record.title)}…", word, get_args(RelationKind))
        text = text or await self._ask(f"{_quoted(record.title)} {kind}", self._others(record))
        target, why = self._named(text)
        name = self._chart.new_id("r")
        self._apply(op="insert", id=name, kind=kind, source=record.id, target=target.id, rationale=why)
        return self._done(f"{_quoted(record.title)} {kind} {_quoted(target.title)}.", name)

    async def remove(self, text: str) -> View:
        name = text if self._chart.relation(text) else self._only(text).id
        self._apply(op="remove", id=name)
        return self._done(
            f"Removed {self._last_removal()}. {command_for(self._member)} undo brings it back.", name
        )

    async def undo(self, _: str) -> View:
        chart = updates.restored(self._chart)
        said, gone = self._last_removal(), self._chart.removals[-1]
        self._chart = chart
        self._file.write(chart)
        name = (gone.records or gone.relations)[0].id
        if not (gone.records or chart.relation(name)):
            return MessageView(
                level="warning", text="The relation no longer fits the map, and stays removed."
            )
        return self._done(f"Brought back {said}.", name)

    async def start(self, text: str) -> View:
        caller, (record, rest) = self._caller, self._named(text)
        request = read_request(rest, may_ask=True)
        standing = standing_of(caller, self._chart, record)
        if standing and standing.is_under_way and not request.is_agreed:
            doubt = f"It has a task: {standing.text}."
            await self._dialog.confirm(f"Start {_quoted(record.title)}?", doubt, "Start another", "--yes")
        trail = " › ".join(one.title for one in [*self._chart.elders(record), record])
        origin = f"the reasoning of {self._member.label}" if self._member else "my mind map"
        branch = clip(exports.outline(self._chart, record), CONTEXT_CHARS)
        request.context.append(f"[This task is a branch of {origin}: {trail}]\n{branch}")
        view = await launch(caller, "task", request, None, self._dialog, heading=record.title)
        assert isinstance(view, MessageView)
        assert view.data
        chart, member = self._file.read(), caller.board.members[view.data["alias"]]
        chart.tasks[record.id] = member.alias, member.started_at
        self._file.write(chart)
        view.data["id"] = record.id
        return view

    async def ask(self, text: str) -> View:
        assert self._member
        record, question = self._named(text)
        if not question:
            raise ParallelError(self._usage)
        about = f'About "{record.title}" ({record.id}) in your reasoning graph: {question}'
        return await send(self._caller, self._member.alias, about)

    async def export(self, text: str) -> View:
        text, is_agreed = re.subn(r"(?<!\S)--yes(?:\s+|$)", "", text)
        form, name = first_word(text := text.strip())
        if name.startswith("--") or form.startswith("--"):
            raise ParallelError(self._usage)
        is_one_name = not name or text[0] in "\"'"  # Or else a mistyped format would become part of it.
        if is_one_name and (implied := exports.SUFFIXES.get(Path(text.strip("\"'")).suffix.lower())):
            form, name = implied, text
        if not form and not self._dialog.is_drawn:
            form = "markdown"
        form = await self._one_of("Export as", form, tuple(exports.FORMATS))
        if not text and self._dialog.is_drawn:
            suffix = next(suffix for suffix, one in exports.SUFFIXES.items() if one == form)
            name = await self._ask(
                "Export to", field=Input(label=f"A file such as map{suffix}, or nothing to copy it")
            )
        content = exports.FORMATS[form](self._chart, title_for(self._member))
        if not name:
            facts = {"format": form, "text": content}
            return MessageView(text=f"Copied the map as {form}.", clipboard=content, data=facts)
        tree = self._caller.tree
        path = tree.disk.resolve(str(self._caller.path(name)))
        if (there := tree.disk.read(path)) is not None and not is_agreed:
            await self._dialog.confirm(f"Replace {path}?", f"{path} exists already.", "Replace it", "--yes")
        if tree.buffers.unsaved(path):
            raise ParallelError(f"{path} has unsaved changes. Save it, or name another file.")
        with tree.disk.staged(path, there, content.encode()) as finish:
            finish()
        return MessageView(text=f"Exported to {path}.", data={"format": form, "file": str(tree.root / path)})

    def _apply(self, **fields: Any) -> None:
        chart, operation = self._chart, updates.Operation.model_validate(fields)
        self._chart = self._file.update(chart, chart.revision, [operation], self._caller.tree, by_human=True)

    def _done(self, text: str, name: str) -> MessageView:
        if self._member and (run := self._caller.workspace.team.running.get(self._member.alias)):
            run.agent.awareness.alert("The human has edited your reasoning graph. See reasoning_read.")
        return MessageView(text=text, data={"id": name, "revision": self._chart.revision})

    def _link(self, record: Record, source: Source) -> View:
        self._require_line(source)
        if source.path and not is_secret(source.path):  # The human counts the lines of their buffer.
            anchors.hold(self._chart, record, source, self._caller.lines(source.path))
        self._apply(op="update", id=record.id, sources=[*record.sources, source])
        return self._done(f"Linked {_quoted(record.title)} to {source.label}.", record.id)

    def _source(self, text: str) -> Source:
        if not text:
            raise ParallelError(self._usage)
        try:
            return Source.model_validate(text)
        except ValidationError:
            raise ParallelError(
                "A link is path:line with lines counted from 1, or an http(s) URL, of up to 1,000 characters."
            ) from None

    def _require_line(self, source: Source) -> None:
        if source.path and not (
            source.path in self._caller.buffers or (self._caller.tree.root / source.path).is_file()
        ):
            raise ParallelError(f"There is no file {source.path}.")
        if source.path and source.line and source.line > len(self._caller.lines(source.path)):
            raise ParallelError(f"{source.path} has no line {source.line}.")

    def _linked(self, record: Record, label: str) -> Source:
        if source := next((one for one in record.sources if one.label == label), None):
            return source
        known = ", ".join(one.label for one in record.sources) or "none"
        raise ParallelError(f'{_quoted(record.title)} has no link "{label[:80]}". It has: {known}.')

    async def _where_it_works(self) -> Caller:
        """An agent's paths are those of its own tree, while that exists."""
        is_there = self._member and not self._member.is_homeless and Path(self._member.tree).is_dir()
        return await self._caller.within(self._member.tree) if self._member and is_there else self._caller

    async def _ask(
        self,
        title: str,
        choices: list[Choice] | None = None,
        field: Input | None = None,
        problem: str | None = None,
    ) -> str:
        if not self._dialog.is_drawn:
            raise ParallelError(self._usage.replace("[", "<").replace("]", ">"))
        if not (choices or field):
            raise Cancelled
        answer = await self._dialog.ask(title, "", choices or (), field, problem)
        self._chart = self._file.read()
        return answer

    async def _one_of(self, title: str, word: str, words: tuple[str, ...]) -> str:
        if word and word.lower() not in words:
            raise ParallelError(f'"{word[:40]}" is not one of: {", ".join(words)}.')
        return word.lower() or await self._ask(title, [Choice(value=one, title=one) for one in words])

    def _others(self, record: Record | None, *, whole_branch: bool = False) -> list[Choice]:
        own = self._chart.outline(record)[: None if whole_branch else 1] if record else []
        left_out = {one.id for one, _ in own}
        return [
            Choice(
                value=f'"{one.id}"' if one.id.lower() in (_TOP, "up", "down", "in", "out") else one.id,
                title=one.title,
                detail=" › ".join(one_line(e.title, 30) for e in self._chart.elders(one)),
            )
            for one, _ in self._chart.outline()
            if one.id not in left_out
        ]

    def _sibling(self, record: Record, step: int) -> str | None:
        siblings = [one.id for one in self._chart.children()[record.parent]]
        at = siblings.index(record.id) + step
        return siblings[at] if 0 <= at < len(siblings) else None

    def _named(self, text: str, *, whole: bool = True) -> tuple[Record, str]:
        """The record that a text begins with, by its id or its title, and the rest."""
        word, rest = first_word(text)
        if self._chart.record(word):
            return self._only(word), rest
        if quoted := re.match(r"""(["'])(.+?)\1(?:\s+|$)""", text):
            return self._only(quoted[2]), text[quoted.end() :]
        # A shell has taken the quotes away.
        ends = [found.start() for found in re.finditer(r"\s+|$", text[: updates.MAX_CHARS["title"] + 1])]
        end = next(
            (end for end in reversed(ends) if (whole or end < len(text)) and self._matches(text[:end])), 0
        )
        return self._only(text[:end] or word), text[end:].strip()

    def _only(self, name: str) -> Record:
        if len(found := self._matches(name)) == 1:
            return found[0]
        if found:
            raise ParallelError(
                f"Several have that title. Name one: {', '.join(one.id for one in found[:12])}."
            )
        raise ParallelError(f'The map has no "{name[:60]}". {command_for(self._member)} shows the ids.')

    def _matches(self, name: str) -> list[Record]:
        if record := self._chart.record(name.strip('"')):
            return [record]
        titles = {name.casefold(), name.strip("\"'").casefold()}
        return [one for one in self._chart.records if one.title.casefold() in titles]

    def _last_removal(self) -> str:
        if not (records := self._chart.removals[-1].records):
            return "the relation"
        return _quoted(records[0].title) + f" and {len(records) - 1:,} under it" * (len(records) > 1)


def _quoted(title: str) -> str:
    return f"“{one_line(visible(title), 60)}”"
