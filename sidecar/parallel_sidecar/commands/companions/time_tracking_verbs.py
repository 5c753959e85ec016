"""The actions of `/time-tracking`."""

import asyncio
import re
from collections.abc import Sequence
from typing import TypeVar

from parallel_sidecar.commands.assignment import CONTEXT_CHARS, leading_flags, read_request
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.companions import time_tracking_setup as setup
from parallel_sidecar.commands.companions.time_tracking_view import status_view
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.starting import launch
from parallel_sidecar.commands.tasks.board_rows import named
from parallel_sidecar.companions.time_tracking import connection
from parallel_sidecar.companions.time_tracking.app import NAME, Project, Titled
from parallel_sidecar.companions.time_tracking.ledger import Link
from parallel_sidecar.companions.time_tracking.tracker import Tracker
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip, one_line, visible
from parallel_sidecar.protocol.views import Choice, ListView, MessageView, View

PATIENCE_SECONDS = 1
MAX_CHOICES = 200
T = TypeVar("T", bound=Titled)


async def run(verb: str, caller: Caller, text: str, dialog: Dialog) -> View:
    tracker = caller.workspace.companions.get(Tracker)
    if verb in _WHILE_ON and not tracker.is_on:
        raise ParallelError("Time tracking is off in this workspace. /time-tracking switches it on.")
    return await (_ALWAYS | _WHILE_ON)[verb](tracker, caller, text, dialog)


async def _open(tracker: Tracker, caller: Caller, _: str, dialog: Dialog) -> View:
    if tracker.is_on:  # The list is live, so a slow app's answer arrives in it.
        await asyncio.wait([caller.workspace.chores.start(tracker.sync())], timeout=PATIENCE_SECONDS)
    elif not connection.has_token(caller.workspace.team.layers, caller.seat) and dialog.is_drawn:
        return await setup.connect(tracker, caller, "", dialog)
    return status_view(tracker, caller)


async def _status(tracker: Tracker, caller: Caller, _: str, __: Dialog) -> View:
    return status_view(tracker, caller)


async def _sync(tracker: Tracker, caller: Caller, _: str, __: Dialog) -> View:
    await tracker.sync()
    view: ListView = status_view(tracker, caller)
    view.failed = bool(tracker.problem) or None
    return view


async def _track(tracker: Tracker, caller: Caller, name: str, _: Dialog) -> View:
    one = await named(caller, name)
    if one.peer:
        raise ParallelError(f"{one.label} can be tracked only from its own workspace.")
    if one.slip.shelved:
        raise ParallelError(f"{one.label} is {one.slip.shelved}. /unsnooze {one.name} restores it.")
    if tracker.wishes().of(one.name).ending:
        raise ParallelError(f"{one.label} is finished.")
    await tracker.insist_on(one.name)
    return MessageView(text=f"Tracking {one.label} in {NAME}.", data={"task": one.name})


async def _project(tracker: Tracker, _: Caller, text: str, dialog: Dialog) -> View:
    project = None
    if text.lower() != "none":
        async with tracker.visit() as visit:
            projects = [*await visit.app.projects(), Project(id="none", title="No project")]
        project = await _pick(
            dialog, "project", "Which project do this workspace's tasks go to?", projects, text
        )
    ledger = tracker.ledger
    ledger.project, ledger.project_title = (
        (project.id, project.shown) if project and project.id != "none" else ("", "")
    )
    ledger.save()
    tracker.lanes.announce()
    where = f'the project "{ledger.project_title}"' if ledger.project else f"wherever {NAME} puts them"
    return MessageView(text=f"New tasks go to {where}.", data={"project": ledger.project or None})


async def _group(tracker: Tracker, _: Caller, text: str, __: Dialog) -> View:
    if text.lower() not in ("on", "off"):
        raise ParallelError("Usage: /time-tracking group <on|off>")
    is_grouped = tracker.ledger.is_grouped = text.lower() == "on"
    tracker.ledger.save()
    tracker.lanes.announce()
    said = "New tasks go under one row." if is_grouped else "Each new task gets a row of its own."
    return MessageView(
        text=f"{said} Those that are in {NAME} stay where they are.", data={"isGrouped": is_grouped}
    )


async def _start(tracker: Tracker, caller: Caller, text: str, dialog: Dialog) -> View:
    flags, rest = leading_flags(text)
    wanted, *more = re.split(r"\s+(?=--[a-z])", rest, maxsplit=1)
    request, ledger = read_request(" ".join([flags, *more]).strip(), may_ask=True), tracker.ledger
    async with tracker.visit() as visit:
        todos, projects = await visit.app.todos(), await visit.app.projects()
    taken = {link.id: task for task, link in ledger.links.items() if not link.is_finished}
    todos = [one for one in todos if not one.is_done and not (ledger.group and one.id == ledger.group.id)]
    todos = [one for one in todos if wanted or one.id not in taken]
    todos.sort(key=lambda one: one.project_id != ledger.project)
    titles = {project.id: project.shown for project in projects}
    details = {one.id: titles.get(one.project_id or "", "") for one in todos}
    todo = await _pick(dialog, "open task", f"Start from which task of {NAME}?", todos, wanted, details)
    if todo.id in taken:
        raise ParallelError(f'"{todo.shown}" is the task {taken[todo.id]} already.')
    if not text and caller.tree.git.checkout:
        places = [
            Choice(value="here", title="In this tree"),
            Choice(value="worktree", title="In a new worktree"),
        ]
        request.worktree = "" if await dialog.ask("Where should it work?", "", places) == "worktree" else None
    if todo.notes and todo.notes.strip():
        request.context.append(f"[The task's notes in {NAME}:]\n{visible(clip(todo.notes, CONTEXT_CHARS))}")
    # The title may be an imported issue's, so it is read for neither flags nor skills.
    view = await launch(caller, "task", request, None, dialog, heading=visible(one_line(todo.title, 500)))
    assert view.data
    task = caller.workspace.lanes.find(view.data["alias"]).task.id
    if task not in ledger.links:  # It may have joined a worktree.
        title = tracker.wishes().of(task).title or ""
        ledger.links[task] = Link(id=todo.id, mark="", ours=title, theirs=todo.title)
        ledger.save()
    if caller.seat.attended:
        tracker.look_at(task)
    return view


async def _pick(
    dialog: Dialog,
    noun: str,
    question: str,
    among: Sequence[T],
    text: str,
    details: dict[str, str] | None = None,
) -> T:
    """By its id, its title or a part of that. Otherwise the human is asked."""
    wanted = text.strip("\"'").casefold()
    found = [one for one in among if one.id == text] or [
        one for one in among if one.shown.casefold() == wanted
    ]
    found = found or [one for one in among if wanted in one.shown.casefold()]
    if not found:
        raise ParallelError(f"{NAME} has no {noun}" + f' with "{text[:60]}" in its title' * bool(text) + ".")
    if text and len(found) == 1:
        return found[0]
    if not dialog.is_drawn:
        listed = "".join(f"\n  {visible(one.id)}  {one.shown}" for one in found[:20])
        raise ParallelError(f"Say which {noun}, by its title or its id:{listed}")
    choices = [
        Choice(value=one.id, title=one.shown or "(no title)", detail=(details or {}).get(one.id, ""))
        for one in found[:MAX_CHOICES]
    ]
    body = f"The first {MAX_CHOICES} of {len(found):,}. Add words to the command to find others."
    answer = await dialog.ask(question, body * (len(found) > MAX_CHOICES), choices)
    return next(one for one in found if one.id == answer)


_ALWAYS = {
    "": _open,
    "status": _status,
    "connect": setup.connect,
    "on": setup.switch_on,
    "off": setup.switch_off,
    "disconnect": setup.disconnect,
}
_WHILE_ON = {"sync": _sync, "track": _track, "start": _start, "project": _project, "group": _group}
