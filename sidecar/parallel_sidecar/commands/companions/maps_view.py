"""A map as a list whose rows any client can show, with a graph for those that draw one."""

import os

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tasks.kanban_view import Standing, standing_of_task
from parallel_sidecar.companions.maps.document import Chart, Record, Status
from parallel_sidecar.companions.maps.store import MapFile
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, Edge, Graph, ListView, Node, Row, Tone
from parallel_sidecar.team.board import Member

MAX_DETAIL_ROWS = 12
_TONES: dict[Status, Tone] = {
    "open": "plain",
    "active": "working",
    "blocked": "warning",
    "done": "done",
    "accepted": "done",
    "rejected": "stopped",
}
_PASSIVE = {"supports": "supported by", "challenges": "challenged by", "fits": "fits with"}
_KEYS = {
    "a": "Add under it…",
    "o": "Add beside it…",
    "r": "Rename…",
    "e": "Describe…",
    "m": "Move…",
    "K": "Move up",
    "J": "Move down",
    ">": "Move in",
    "<": "Move out",
    "d": "Remove",
    "u": "Undo the removal",
    "s": "Start task",
    "c": "Go to the code",
    "A": "Add at the top…",
}


def command_for(member: Member | None) -> str:
    return f"/reasoning {member.alias}" if member else "/map"


def title_for(member: Member | None) -> str:
    return f"Reasoning of {member.label}" if member else "Mind map"


def standing_of(caller: Caller, chart: Chart, record: Record) -> Standing | None:
    """Of the task that was started from it."""
    alias, started_at = chart.tasks.get(record.id, ("", 0))
    if not (member := caller.board.members.get(alias)) or member.started_at != started_at:
        return None
    task = caller.workspace.isolation.tasks.of(member)
    if task.worktree and (closed := task.worktree.closed):
        tone: Tone = "stopped" if closed.ending == "discarded" else "done"
        watch = Action(title="Timeline", command=f"/timeline {alias}")
        return Standing(f"{task.id} was {closed.ending}", tone, watch, alias, is_under_way=False)
    standing = standing_of_task(caller, task, member)
    is_over = standing.tone == "pending" and not task.worktree
    return standing._replace(tone="done", is_under_way=False) if is_over else standing


def graphs(caller: Caller) -> ListView:
    """The agents that have a reasoning graph, or the tools for one."""
    rows, is_on = [], caller.settings().record_reasoning
    for member in reversed(caller.board.listed()):
        if os.path.exists(MapFile(caller.workspace.journal, caller.board, member).file) or _records(member):
            show = Action(title="Show its reasoning", command=command_for(member))
            about = one_line(visible(member.task), 80)
            rows.append(
                Row(id=member.alias, label=member.label, detail=about, agent=member.alias, actions=[show])
            )
    return ListView(
        title="Reasoning",
        rows=rows,
        empty="Agents that start from now on record their reasoning."
        if is_on
        else "No agent records its reasoning. /reasoning on asks new ones to.",
        refresh="/reasoning",
        actions=[_switch("Record new agents' reasoning", "Stop recording", "/reasoning", is_on=is_on)],
        data={"on": is_on, "agents": [row.id for row in rows]},
    )


class Drawing:
    def __init__(self, caller: Caller, member: Member | None) -> None:
        self._caller, self._member, self._command = caller, member, command_for(member)
        self._chart = MapFile(caller.workspace.journal, caller.board, member).read()
        self._children = self._chart.children()
        self._titles = {record.id: record.title for record in self._chart.records}
        self._nodes: list[Node] = []
        self._tasks: dict[str, dict[str, str]] = {}
        self._relations: dict[str, list[Row]] = {}
        for one in self._chart.relations:
            actions = [
                self._action("Describe…", f"describe {one.id}"),
                self._action("Remove", f"remove {one.id}"),
            ]
            for near, far, words in (
                (one.source, one.target, one.kind),
                (one.target, one.source, _PASSIVE[one.kind]),
            ):
                label, detail = f"{words}: {self._titles[far]}", f"{one.rationale} [{one.id}]".lstrip()
                row = Row(id=f"{near} {one.id}", label=f"↳ {label}", detail=detail, actions=actions)
                self._relations.setdefault(near, []).append(row)

    def view(self) -> ListView:
        chart, settings = self._chart, self._caller.settings()
        actions = [
            self._action("Add at the top…", "add", "The new idea" if not self._member else "Its title")
        ]
        actions += [self._action("Undo the removal", "undo")] * bool(chart.removals)
        actions += [self._action("Export…", "export")] * bool(chart.records)
        if not self._member:
            actions.append(
                _switch("Share with agents", "Stop sharing", "/map share", is_on=settings.share_map)
            )
        elif not (_records(self._member) or settings.record_reasoning):
            actions.insert(0, Action(title="Record new agents' reasoning", command="/reasoning on"))
        rows = self._rows(None)
        edges = [Edge(source=one.source, target=one.target, kind=one.kind) for one in chart.relations]
        return ListView(
            title=title_for(self._member),
            subtitle=self._subtitle() if rows else None,
            rows=rows,
            empty=self._empty(),
            refresh=self._command,
            actions=actions,
            graph=Graph(nodes=self._nodes, edges=edges, keys=_KEYS),
            data=chart.document() | {"taskStates": self._tasks},
        )

    def _subtitle(self) -> str:
        size = len(self._chart.records)
        if self._member:
            return f"{count(size, 'record')}, in the agent's own words · {self._member.state}"
        return count(size, "idea") + " · shared with agents" * self._caller.settings().share_map

    def _empty(self) -> str:
        if not (member := self._member):
            return "No ideas yet. /map add <title> begins the map."
        if _records(member):
            return f"{member.label} has recorded nothing{' yet' * member.is_live}."
        return f"{member.label} does not record its reasoning. After /reasoning on, new agents do."

    def _rows(self, parent: str | None) -> list[Row]:
        siblings = self._children.get(parent, [])
        return [self._row(record, siblings[0], siblings[-1]) for record in siblings]

    def _row(self, record: Record, first: Record, last: Record) -> Row:
        name, standing = record.id, standing_of(self._caller, self._chart, record)
        facts = [*record.facts, *([standing.text] if standing else [])]
        if self._member and record.user_edited:
            facts.append("yours" if "title" in record.user_edited else "edited by you")
        elif not self._member and "title" not in record.user_edited:
            facts.append("by an agent")
        self._nodes.append(Node(id=name, kind=record.kind, caption=" · ".join(facts)))
        if standing:
            self._tasks[name] = {"agent": standing.agent, "state": standing.text}
        moves = {"up": record is not first, "down": record is not last, "in": record is not first}
        moves |= {"out": bool(record.parent)}
        return Row(
            id=name,
            label=record.title,
            detail=f"{' · '.join(facts)} [{name}]".lstrip(),
            state=standing.tone if standing else _TONES[record.status],
            agent=standing.agent if standing else None,
            actions=[
                *self._leads(record, standing),
                self._action("Describe…", f"describe {name}"),
                self._action("Status…", f"status {name}"),
                self._action("Link…", f"link {name}", "A path:line, or a URL"),
                self._action("Relate…", f"relate {name}"),
                self._action("Move…", f"move {name}"),
                *(self._action(f"Move {way}", f"move {name} {way}") for way, can in moves.items() if can),
                self._action("Remove", f"remove {name}"),
            ],
            children=[*self._notes(record), *self._rows(name)],
        )

    def _leads(self, record: Record, standing: Standing | None) -> list[Action]:
        """The first is what Enter does in the hub, so it must not start an agent."""
        name, actions = record.id, [standing.action] if standing else []
        if any(source.path for source in record.sources):
            actions.append(self._action("Go to the code", f"open {name}"))
        if self._member:
            actions.append(self._action("Ask about it…", f"ask {name}", f"Question for {self._member.label}"))
        actions += [
            self._action("Add under it…", f"add --under={name}", f"Under “{one_line(record.title, 40)}”"),
            self._action("Add beside it…", f"add --after={name}", f"After “{one_line(record.title, 40)}”"),
            self._action("Rename…", f"rename {name}"),
        ]
        if not (standing and standing.is_under_way):
            actions.append(self._action("Start task", f"start {name}"))
            if self._caller.tree.git.checkout:
                actions.append(self._action("Start in a worktree", f"start {name} --worktree"))
        return actions

    def _notes(self, record: Record) -> list[Row]:
        name, lines = record.id, [line for line in record.detail.split("\n") if line.strip()]
        lines[MAX_DETAIL_ROWS - 1 :] = [" ".join(rest)] if (rest := lines[MAX_DETAIL_ROWS - 1 :]) else []
        rows = [Row(id=f"{name} line {number}", label=line) for number, line in enumerate(lines)]
        for source in record.sources:
            actions = [
                self._action(
                    "Copy the address" if source.url else "Go to the code", f"open {name} {source.label}"
                ),
                self._action("Unlink", f"unlink {name} {source.label}"),
            ]
            rows.append(Row(id=f"{name} at {source.label}", label=f"→ {source.label}", actions=actions))
        return rows + self._relations.get(name, [])

    def _action(self, title: str, rest: str, label: str | None = None) -> Action:
        return Action(title=title, command=f"{self._command} {rest}", input=label)


def _records(member: Member) -> bool:
    return "reasoning_update" in member.extra_tools and not member.role


def _switch(on: str, off: str, command: str, *, is_on: bool) -> Action:
    return Action(title=off, command=f"{command} off") if is_on else Action(title=on, command=f"{command} on")
