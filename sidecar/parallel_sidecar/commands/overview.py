"""The views of the team: agents, board, notes and status."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from parallel_sidecar import __version__
from parallel_sidecar.commands import loose_ends
from parallel_sidecar.commands.briefs import brief_rows
from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names
from parallel_sidecar.commands.conflicts import conflict_rows
from parallel_sidecar.commands.decisions import prompt_view
from parallel_sidecar.commands.drift import drift_row
from parallel_sidecar.commands.team_rows import (
    agent_actions,
    doing,
    origin_rows,
    rating_rows,
    task_rows,
    tone,
    verification_rows,
    worktree_actions,
    worktree_rows,
)
from parallel_sidecar.commands.team_state import team_state
from parallel_sidecar.commands.timeline import change_verb
from parallel_sidecar.config.endpoint import NotSetUp
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import FileChanged, NotePosted
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, MessageView, Row, Tone, View
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.deck import is_in_deck
from parallel_sidecar.tree.authorship import author_of
from parallel_sidecar.workspace import Workspace

_STEP_TONES: dict[str, Tone] = {"pending": "pending", "active": "working", "done": "done"}


def warnings(workspace: Workspace) -> Iterator[tuple[set[str], Row]]:
    """Drift, overlapping claims and repeated conflicts, each with the agents that it concerns."""
    board = workspace.team.board
    for tree, watch in workspace.drift.watches.items():
        for drift in watch.found:
            yield {drift.author}, drift_row(board, tree, drift)
    for overlap in board.overlaps():
        aliases = {overlap.first.alias, overlap.second.alias}
        name = f"overlap/{overlap.first.alias}/{overlap.second.alias}/{overlap.path}"
        place = _file(overlap.first.tree, overlap.path)
        yield aliases, Row(id=name, label=f"Overlap: {overlap.text}", state="warning", location=place)
    for found in workspace.conflicts.repeated():
        label = (
            f"Repeated conflict: {board.label(found.agent)} was refused {found.times} times on {found.path}."
        )
        place = _file(found.tree, found.path)
        yield (
            {found.agent},
            Row(id=f"refused/{found.agent}/{found.path}", label=label, state="warning", location=place),
        )


async def agents(caller: Caller, names: str | None) -> View:
    members = list(map(caller.board.find, names.split())) if names else caller.board.listed()
    alerts = list(warnings(caller.workspace))
    changed = await _changed_files(caller, members)
    rows = [
        _agent_row(
            caller.workspace,
            member,
            changed[member.alias],
            [row for who, row in alerts if member.alias in who],
        )
        for member in members
    ]
    data = {
        "agents": [_report(caller.workspace, member, changed[member.alias]) for member in members],
        "changedFiles": sorted({path for paths in changed.values() for path in paths}),
        "warnings": [row.label for _, row in alerts],
    }
    empty = "No agents yet. Start one with /task."
    return ListView(
        title="Agents", rows=rows, empty=empty, refresh=f"/agents {names or ''}".strip(), data=data
    )


async def show_board(caller: Caller) -> View:
    board = caller.board
    claims = [
        Row(
            id=f"claim/{m.alias}/{path}",
            label=path,
            detail=m.label,
            agent=m.alias,
            location=_file(m.tree, path),
        )
        for m in board.live()
        for path in m.claims
    ]
    activity = [one for one in board.activity if not board.is_deck_record(one.tree, one.path, one.agent)]
    sections = {
        "Warnings": [row for _, row in warnings(caller.workspace)],
        "Conflicts": conflict_rows(caller),
        "Tasks": [row for lead in board.listed() for row in task_rows(board, lead)],
        "Contracts": [
            Row(
                id=f"contract/{one.name}",
                label=one.name,
                detail=one_line(visible(one.text)),
                actions=[Action(title="Show", command="/contracts")],
            )
            for one in board.contracts(caller.tree.id)
        ],
        "Claims": claims,
        "File activity": [_activity_row(board, change) for change in reversed(activity[-12:])],
        "Notes": [_note_row(board, note) for note in reversed(board.listed_notes()[-8:])],
    }
    rows = [Row(id=title, label=title, children=rows) for title, rows in sections.items() if rows]
    return ListView(title="Board", rows=rows, empty="The board is empty.", refresh="/board")


async def notes(caller: Caller) -> View:
    board = caller.board
    data = {
        "notes": [{"from": n.agent, "to": n.to, "text": n.text, "at": n.at} for n in board.listed_notes()]
    }
    rows = [_note_row(board, note) for note in board.listed_notes()]
    return ListView(title="Notes", rows=rows, empty="No notes yet.", refresh="/notes", data=data)


async def status(caller: Caller) -> View:
    workspace, tree, state = caller.workspace, caller.tree, team_state(caller.workspace)
    data: dict[str, Any] = {
        "version": __version__,
        "pid": os.getpid(),
        "root": tree.id,
        "state": str(workspace.state),
    }
    data |= {
        "working": state.working,
        "waiting": state.waiting,
        "model": None,
        "problem": None,
        "configured": True,
    }
    facts = {
        "Tree": tree.id,
        "Git": (await tree.git.head()).position if tree.git.checkout else "not a repository",
    }
    try:
        settings, endpoint = workspace.team.equip(caller.seat, None)
        data |= {"model": endpoint.model, "approvals": caller.seat.approvals.mode(settings)}
        facts["Model"] = endpoint.recipient if endpoint.launch else f"{endpoint.model} at {endpoint.server}"
        facts |= {
            "Approvals": data["approvals"],
            "Stale writes": settings.stale_writes,
            "Sandbox": settings.sandbox,
        }
    except ParallelError as error:
        facts["Model"] = data["problem"] = str(error)
        data["configured"] = not isinstance(error, NotSetUp)
    facts["Session"] = f"{caller.board.session} {caller.board.sessions[caller.board.session].name}".strip()
    facts["Agents"] = state.text or "none at work"
    facts |= {"Sidecar": f"{__version__}, process {os.getpid()}", "Log": str(workspace.state / "sidecar.log")}
    rows = [Row(id=label, label=f"{label}:", detail=detail) for label, detail in facts.items()]
    return ListView(title="Status", rows=rows, refresh="/status", data=data)


async def shutdown(caller: Caller) -> View:
    if live := caller.board.live():
        raise ParallelError(
            f"Still at work: {', '.join(member.label for member in live)}. Use /stop all first."
        )
    caller.workspace.closing.set()
    return MessageView(text="The sidecar is shutting down.")


async def _changed_files(caller: Caller, members: list[Member]) -> dict[str, list[str]]:
    ignored: dict[str, set[str]] = {}
    for root in {member.tree for member in members if member.touched}:
        paths = {path for member in members if member.tree == root for path in member.changed_files}
        with contextlib.suppress(ParallelError):  # A worktree may be gone.
            tree = await caller.workspace.tree(Path(root))
            ignored[root] = await tree.git.ignored(list(filter(tree.disk.is_real, paths)))
    return {
        m.alias: [path for path in m.changed_files if path not in ignored.get(m.tree, ())] for m in members
    }


def _report(workspace: Workspace, member: Member, changed_files: list[str]) -> dict[str, Any]:
    worktree = workspace.isolation.tasks.worktree_of(member)
    return {
        "name": member.name,
        "alias": member.alias,
        "task": member.task,
        "state": member.state,
        "steps": member.steps,
        "tokensIn": member.spent.tokens_in,
        "tokensOut": member.spent.tokens_out,
        "cost": member.spent.cost,
        "result": None if member.is_live else member.detail or None,
        "changedFiles": changed_files,
        **({"level": member.level, "model": member.model} if member.level else {}),
        **({"worktree": worktree.name} if worktree else {}),
        **({"parent": member.parent} if member.parent else {}),
        **({"verified": found.ok} if (found := member.verification) and found.ok is not None else {}),
    }


def _agent_row(workspace: Workspace, member: Member, changed_files: list[str], alerts: list[Row]) -> Row:
    alias, board = member.alias, workspace.team.board
    worktree = workspace.isolation.tasks.worktree_of(member)
    # Its report is filed in the tree that it came from.
    listed = [path for path in changed_files if not (worktree and is_in_deck(path))]
    children = [
        Row(
            id=f"prompt/{seq}",
            label=f"#{seq} {prompt.title}",
            detail=one_line(prompt_view(prompt).body),
            state="waiting",
            actions=[Action(title="Show", command=f"/prompts {seq}")],
        )
        for seq, prompt in board.prompts.items()
        if prompt.agent == alias
    ]
    children += [
        *alerts,
        *verification_rows(member),
        *worktree_rows(worktree),
        *origin_rows(board, member),
        *(row for row in task_rows(board, member) if not row.agent),
        *brief_rows(member),
        *rating_rows(workspace, member),
    ]
    children += [
        Row(id="task", label=f"{member.mode.capitalize()}: " * (not member.role) + one_line(member.task, 200))
    ]
    children += [
        Row(id=f"step/{n}", label=s.text, state=_STEP_TONES[s.status]) for n, s in enumerate(member.checklist)
    ]
    children += [Row(id="claims", label=f"Claims: {one_line(', '.join(member.claims), 200)}")] * bool(
        member.claims
    )
    children += [
        Row(id=f"file/{p}", label=p, detail="changed", location=_file(member.tree, p)) for p in listed[:20]
    ]
    children += [
        Row(id=f"loose/{n}", label=f"Left: {one_line(end, 200)}", actions=loose_ends.actions_for(alias, end))
        for n, end in enumerate(member.loose_ends)
    ]
    return Row(
        id=alias,
        label=member.label,
        detail=f"{member.state}: {one_line(doing(member), 300)}" if doing(member) else member.state,
        state=tone(member),
        agent=alias,
        actions=agent_actions(member) + worktree_actions(worktree),
        children=[child.model_copy(update={"id": f"{alias}/{child.id}"}) for child in children],
    )


def _activity_row(board: Board, change: FileChanged) -> Row:
    return Row(
        id=f"change/{change.seq}",
        label=change.path,
        detail=f"{change_verb(change)} by {board.label(author_of(change))} at {_clock(change.at)}",
        agent=change.agent or None,
        location=_file(change.tree, change.path, change.hunks[0][2]),
    )


def _note_row(board: Board, note: NotePosted) -> Row:
    label = f"{_clock(note.at)} {board.label(note.agent)} to {board.label(note.to)}:"
    return Row(id=f"note/{note.seq}", label=label, detail=one_line(note.text, 4000), agent=note.agent)


def _file(tree: str, path: str, line: int = 0) -> Location | None:
    return Location(file=str(Path(tree, path)), line=line) if os.path.isfile(Path(tree, path)) else None


def _clock(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at))


COMMANDS = (
    Command(
        "agents",
        "Show Agents",
        "List the agents, with checklists, warnings and results",
        agents,
        (Argument("names", "text", "Only these agents", choices=agent_names, asked=False),),
    ),
    Command("board", "Show Board", "Show claims, overlaps, conflicts, file activity and notes", show_board),
    Command("notes", "Show Notes", "List the notes that agents have posted", notes),
    Command("status", "Show Status", "Show the tree, the model, the approval mode and the sidecar", status),
    Command("shutdown", "Shut Down the Sidecar", "End an idle sidecar now", shutdown),
)
