"""KANBAN.md as a list, as one card's page, and as lenses in the open file."""

from typing import Any, NamedTuple

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning import plan_file
from parallel_sidecar.planning.card_names import Names, key_of
from parallel_sidecar.planning.kanban import FILE, Card, Column, Stage
from parallel_sidecar.planning.links import Link
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, Row, Tone
from parallel_sidecar.team.board import Member

MAX_ROWS = 500
"""Of one column, and of cards with lenses. An editor lays out room for each."""


class Standing(NamedTuple):
    """Of a card's task."""

    text: str
    tone: Tone
    action: Action
    agent: str
    is_under_way: bool = True


def home_of(caller: Caller) -> str:
    """A task's worktree has only a copy of the plan."""
    worktree = caller.workspace.isolation.worktrees.at(caller.tree.id)
    return worktree.root if worktree else caller.tree.id


def as_seen(caller: Caller) -> Names:
    """With the caller's unsaved changes."""
    buffer = caller.buffers.get(FILE)
    if buffer and buffer.lines != buffer.base:
        return plan_file.read("\n".join(buffer.lines).encode(errors="replace"))
    return plan_file.read(caller.tree.tracker.look(FILE))


def item_keys(card: Card) -> list[str]:
    """For its checklist. They outlast the coming and going of other items."""
    seen: dict[str, int] = {}
    keys = []
    for item in card.of_kind("check"):
        seen[item.text] = seen.get(item.text, 0) + 1
        keys.append(key_of(f"{seen[item.text]} {item.text}"))
    return keys


def standing_of(caller: Caller, link: Link) -> Standing:
    return standing_of_task(caller, caller.workspace.cards.task(link), caller.board.members[link.start.alias])


def standing_of_task(caller: Caller, task: Task, first: Member) -> Standing:
    board, aliases, worker = caller.board, {member.alias for member in task.members}, task.owner or first
    if prompt := next((one for one in board.prompts.values() if one.agent in aliases), None):
        answer = Action(title="Answer", command=f"/prompts {prompt.seq}")
        return Standing(f"{board.label(prompt.agent)} needs input", "waiting", answer, prompt.agent)
    worker = task.live[0] if task.live else worker
    watch = Action(title="Timeline", command=f"/timeline {worker.alias}")
    if worker.is_live:
        tone: Tone = "paused" if worker.state == "paused" else "working"
        return Standing(f"{worker.label} is {tone}", tone, watch, worker.alias)
    finish = Action(title="Finish…", command=f"/finish {task.id}")
    if pull := caller.workspace.pulls.by_task.get(task.id if task.worktree else ""):
        facts = [pull.state, *[f"checks {pull.checks}"] * (pull.state == "open" and pull.checks != "none")]
        tone = "error" if pull.checks == "failing" and pull.state == "open" else "pending"
        return Standing(f"pull request #{pull.number}: {', '.join(facts)}", tone, finish, worker.alias)
    if worker.state == "done":
        look = finish if task.worktree else Action(title="Diff", command=f"/diff {worker.alias}")
        return Standing(f"{worker.label} has finished", "pending", look, worker.alias)
    text = f"{worker.label} {'failed' if worker.state == 'error' else 'was stopped'}"
    return Standing(text, worker.state, watch, worker.alias, is_under_way=False)


def card_lenses(caller: Caller) -> list[tuple[int, list[Action]]]:
    try:
        names = as_seen(caller)
    except ParallelError:  # /kanban says why.
        return []
    if home_of(caller) != caller.tree.id:
        return []
    drawing, found = Drawing(caller, names), []
    for card in [card for card in names.plan.cards if not card.is_done or card in drawing.links][:MAX_ROWS]:
        standing = drawing.standing(card)
        state = [standing.action.model_copy(update={"title": standing.text})] if standing else []
        found.append((card.start, state + drawing.starters(card, standing)))
    return found


class Drawing:
    def __init__(self, caller: Caller, names: Names) -> None:
        self._caller, self._names, self._plan = caller, names, names.plan
        self._file = str(caller.tree.root / FILE)
        self._ids: dict[str, int] = {}
        self.links = caller.workspace.cards.linked(caller.tree, names)

    def board(self) -> ListView:
        plan = self._plan
        new = [Action(title="Add a card…", command="/kanban add", input="The card's title")]
        new += [Action(title="Plan a goal…", command="/kanban plan", input="What should the cards achieve?")]
        remarks = [self._names.circle()]
        if plan.strays:
            remarks.append(
                f"Not shown, for want of a [ ] or a ## column: {count(len(plan.strays), 'list item')}, "
                f"from line {plan.strays[0] + 1}."
            )
        columns = [
            {"title": one.title, "role": one.stage.name.lower(), "limit": one.limit or None}
            | {"cards": [self.facts(card) for card in one.cards]}
            for one in plan.columns
        ]
        return ListView(
            title=FILE,
            subtitle=" ".join(filter(None, remarks)) or None,
            rows=[self._column_row(column) for column in plan.columns],
            empty=f"There is no plan yet. /kanban add <title> begins {FILE}, and so does /kanban plan <goal>."
            if plan.is_blank
            else f"{FILE} has no column. Add a line such as: ## Backlog",
            refresh="/kanban",
            actions=[Action(title=f"Create {FILE}", command="/kanban create")] * plan.is_blank + new,
            data={"file": self._file, "columns": columns},
        )

    def page(self, card: Card) -> ListView:
        row = self._card_row(card)
        notes = [
            Row(id=f"line {n}", label=visible(f"{part.kind}: " * (part.kind != "text") + part.text))
            for n, part in enumerate(card.parts[:MAX_ROWS])
            if part.kind not in ("check", "comment") and part.text.strip()
        ]
        row.children = notes + row.children
        return ListView(
            title=row.label,
            subtitle=visible(f"In {card.column.title}"),
            rows=[row],
            refresh=f"/kanban show {self._names.key(card)}",
            data=self.facts(card),
        )

    def facts(self, card: Card) -> dict[str, Any]:
        standing, link = self.standing(card), self.links.get(card)
        return {
            "key": self._names.key(card),
            "title": card.title,
            "column": card.column.title,
            "line": card.start + 1,
            "done": card.is_done,
            "description": card.description,
            "checklist": [{"text": item.text, "done": item.is_ticked} for item in card.of_kind("check")],
            "depends": self._names.wanted(card),
            "blockers": [] if card.is_done else self._names.blockers(card),
            "issue": card.value("issue") or None,
            "branch": card.value("branch") or None,
            "task": self._caller.workspace.cards.task(link).id if link else None,
            "state": standing.text if standing else None,
            "needsInput": bool(standing and standing.tone == "waiting"),
        }

    def standing(self, card: Card) -> Standing | None:
        return standing_of(self._caller, self.links[card]) if card in self.links else None

    def starters(self, card: Card, standing: Standing | None) -> list[Action]:
        if card.is_done or (standing and standing.is_under_way):
            return []
        key = self._names.key(card)
        actions = [Action(title="Start task", command=f"/kanban start {key}")]
        in_worktree = Action(title="Start in a worktree", command=f"/kanban start {key} --worktree")
        return actions + [in_worktree] * bool(self._caller.tree.git.checkout)

    def _column_row(self, column: Column) -> Row:
        cards, key = column.cards, key_of(column.title)
        shown = [] if column.stage == Stage.ARCHIVE else cards[:MAX_ROWS]
        detail = f"{len(cards)} of {column.limit}" if column.limit else count(len(cards), "card")
        return Row(
            id=self._id(f"column {key}"),
            label=visible(one_line(column.title, 100)),
            detail=detail + f", {len(cards) - len(shown):,} only in the file" * (len(cards) > len(shown)),
            state="warning" if 0 < column.limit < len(cards) else "plain",
            location=Location(file=self._file, line=column.line),
            actions=[
                Action(title="Add a card…", command=f"/kanban add --to={key}", input="The card's title")
            ],
            children=[self._card_row(card) for card in shown],
        )

    def _card_row(self, card: Card) -> Row:
        key, standing, items = self._names.key(card), self.standing(card), card.of_kind("check")
        blockers = [] if card.is_done or standing else self._names.blockers(card)
        lag = card in self.links and self._caller.workspace.cards.problems.get(self.links[card].start.alias)
        details = [
            standing.text if standing else "",
            f"{sum(item.is_ticked for item in items)}/{len(items)}" * bool(items),
            *blockers[:3],
            card.value("branch"),
            card.value("issue"),
            f"it moves later: {lag}" if lag else "",
            key * (self._names.titled(card.title) != [card]),
        ]
        row = Row(
            id=self._id(key),
            label=visible(one_line(card.title, 200)) or "(no title)",
            detail=visible(" · ".join(filter(None, details))),
            state=standing.tone if standing else "done" if card.is_done else "plain",
            agent=standing.agent if standing else None,
            location=Location(file=self._file, line=card.start),
            actions=[
                *([standing.action] if standing else []),
                *self.starters(card, standing),
                *_editors(key),
            ],
        )
        for item, name in zip(items[:MAX_ROWS], item_keys(card), strict=False):
            verb = "untick" if item.is_ticked else "tick"
            row.children.append(
                Row(
                    id=f"{row.id} {name}",
                    label=visible(one_line(item.text, 200)),
                    state="done" if item.is_ticked else "pending",
                    location=Location(file=self._file, line=item.line),
                    actions=[Action(title=verb.capitalize(), command=f"/kanban {verb} {key} {name}")],
                )
            )
        return row

    def _id(self, name: str) -> str:
        self._ids[name] = self._ids.get(name, 0) + 1
        return f"{name} {self._ids[name]}"


def _editors(key: str) -> list[Action]:
    return [
        Action(title="Move…", command=f"/kanban move {key}"),
        Action(title="Rename…", command=f"/kanban rename {key}"),
        Action(title="Describe…", command=f"/kanban describe {key}"),
        Action(title="Add a checklist item…", command=f"/kanban item {key}"),
        Action(title="Depends on…", command=f"/kanban depends {key}"),
        Action(title="Issue…", command=f"/kanban issue {key}"),
        Action(title="Archive", command=f"/kanban archive {key}"),
        Action(title="Remove…", command=f"/kanban remove {key}"),
    ]
