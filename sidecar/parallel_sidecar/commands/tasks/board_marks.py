"""Putting a task aside, bringing it back, and marking its result as seen."""

import contextlib
import functools
import re
import time

from parallel_sidecar.commands.command import Argument, Caller, Command, first_word, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.tasks.board_rows import Posted, clock, named, posted
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.sheet import Change
from parallel_sidecar.protocol.events import TaskRenamed
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Choice, Input, MessageView, View

MAX_SNOOZE_DAYS = 366
MAX_TITLE_CHARS = 200
FOREVER = "forever"
_DURATIONS = {
    "1h": "An hour",
    "4h": "Four hours",
    "1d": "A day",
    "1w": "A week",
    FOREVER: "Until I restore it",
}
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?((?:second|sec|minute|min|hour|hr|day|week)s?|[smhdw]) ?"
_LOOKS = ("commit", "diff", "finish", "open", "pr", "review", "timeline", "tour", "undo")
_STARTS = ("ask", "image", "issue", "kanban", "plan", "specialist", "task", "team", "reply")
_TURNS = (*_LOOKS, "attach", "focus", "follow", "next-task", "send", "show-task")


def note_look(caller: Caller, command: str, text: str, view: View) -> None:
    """A command that showed the human a task's work, or dealt with it, ends the wait for their review."""
    if (
        command in _LOOKS
        and caller.seat.attended
        and not (isinstance(view, MessageView) and view.level == "error")
    ):
        with contextlib.suppress(ParallelError):  # The word may be a commit, a flag or `all`.
            if name := (view.data or {}).get("task") or first_word(text)[0]:
                caller.workspace.lanes.see(caller.workspace.isolation.tasks.find(str(name)))


def note_focus(caller: Caller, command: str, text: str, view: View) -> None:
    """For a command that the human gave, and no front end by itself."""
    lanes, data = caller.workspace.lanes, view.data or {}
    if not (lanes.on_look and caller.seat.attended) or getattr(view, "level", "") == "error":
        return
    if command in _STARTS and data.get("alias"):
        lanes.look_at(data["alias"])
    elif command == "next-task" and data != {"task": None}:
        lanes.look_at(caller.in_hand["task"].partition(" ")[2])
    elif command in _TURNS:
        lanes.look_at(str(data.get("task") or first_word(text)[0]))
    elif command == "tasks":
        lanes.look_at(None)


def task_names(caller: Caller, *, only: str = "") -> dict[str, str]:
    """`only` is a field of the slip that must be set. Other workspaces are as the board last saw them."""
    found = posted(caller, list(caller.workspace.lanes.peers.known.values()))
    return {
        one.name: f"{one.sheet.name}: " * bool(one.peer) + one_line(one.slip.title, 60)
        for one in found
        if not only or getattr(one.slip, only)
    }


async def snooze(caller: Caller, name: str, duration: str | None) -> View:
    return await caller.dialogs.begin(functools.partial(_snooze, caller, await named(caller, name), duration))


async def _snooze(caller: Caller, one: Posted, duration: str | None, dialog: Dialog) -> View:
    if not duration and dialog.is_drawn:
        choices = [Choice(value=value, title=title) for value, title in _DURATIONS.items()]
        field = Input(label="A duration, such as 30m")
        duration = await dialog.ask(f"Snooze {one.label} for how long?", "", choices, field)
    until = None if (duration or FOREVER).lower() == FOREVER else time.time() + seconds_in(duration or "")
    text = f"Snoozed {one.label} until {clock(until) if until else f'/unsnooze {one.name}'}."
    return await _change(caller, one, Change(task=one.slip.task, verb="snoozed", until=until), text)


def seconds_in(duration: str) -> float:
    text = " ".join(duration[:100].lower().split())
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ParallelError(f'"{duration[:60]}" is no duration. Say 30m, 2h, 1d, 1w or {FOREVER}.')
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    if not 0 < seconds <= MAX_SNOOZE_DAYS * _UNITS["d"]:
        raise ParallelError(f"A snooze is longer than 0 and at most {MAX_SNOOZE_DAYS} days, or {FOREVER}.")
    return seconds


async def minimize(caller: Caller, name: str) -> View:
    one = await named(caller, name)
    text = f"Minimized {one.label}. It is among the snoozed unless it has a question, an error or a result."
    return await _change(caller, one, Change(task=one.slip.task, verb="minimized"), text)


async def unsnooze(caller: Caller, name: str) -> View:
    one = await named(caller, name)
    if not one.slip.shelved:
        raise ParallelError(f"{one.label} is neither snoozed nor minimized.")
    return await _change(caller, one, Change(task=one.slip.task, verb="restored"), f"Restored {one.label}.")


async def rename(caller: Caller, name: str, text: str) -> View:
    one, title = await named(caller, name), visible(" ".join(text.split()))
    if one.peer:
        raise ParallelError(f"{one.label} can be renamed only in its own workspace.")
    if len(title) > MAX_TITLE_CHARS:
        raise ParallelError(f"The title has {len(title):,} characters; the limit is {MAX_TITLE_CHARS}.")
    title = caller.workspace.journal.record(TaskRenamed(task=one.slip.task, title=title)).title
    return MessageView(
        text=f"{one.label} is now titled: {title}", data={"task": one.slip.task, "title": title}
    )


async def seen(caller: Caller, name: str) -> View:
    if name.lower() != "all":
        one = await named(caller, name)
        return await _change(
            caller, one, Change(task=one.slip.task, verb="seen"), f"Marked {one.label} as seen."
        )
    tasks = [one.slip.task for one in posted(caller, []) if one.slip.is_unseen]
    for task in tasks:
        caller.workspace.lanes.change(Change(task=task, verb="seen"))
    return MessageView(
        text=f"Marked {count(len(tasks), 'task')} of this workspace as seen.", data={"seen": tasks}
    )


async def _change(caller: Caller, one: Posted, change: Change, text: str) -> View:
    if one.peer:
        await caller.workspace.lanes.peers.change(one.peer, change)
    else:
        caller.workspace.lanes.change(change)
    return MessageView(text=text, data=change.as_json() | {"workspace": one.sheet.folder})


def task_argument(only: str = "") -> Argument:
    return Argument("task", "choice", "Which task", True, functools.partial(task_names, only=only))


COMMANDS = (
    Command(
        "snooze",
        "Snooze a Task",
        "Keep a task in the Snoozed lane for a while, whatever it does",
        snooze,
        (task_argument(), Argument("duration", "text", "How long", choices=fixed(**_DURATIONS), asked=False)),
        details=f"A duration is such as `30m`, `2h` or `1d`, or `{FOREVER}`. Its agents work on.",
    ),
    Command(
        "minimize",
        "Minimize a Task",
        "Keep a task in the Snoozed lane, except while it has a question, an error or a result",
        minimize,
        (task_argument(),),
    ),
    Command(
        "unsnooze",
        "Restore a Snoozed Task",
        "Bring back a snoozed or minimized task",
        unsnooze,
        (task_argument("shelved"),),
        aliases=("unminimize",),
    ),
    Command(
        "rename-task",
        "Rename a Task",
        "Give a task another title on the board",
        rename,
        (task_argument(), Argument("title", "text", "The new title", True, fixed())),
        details="Its name, its branch and what its agents were told stay as they are.",
    ),
    Command(
        "seen",
        "Mark a Task as Seen",
        "Say that a task's result or error no longer awaits your review",
        seen,
        (
            Argument(
                "task|all",
                "choice",
                "Which task",
                True,
                lambda caller: task_names(caller, only="is_unseen") | {"all": "Every task of this workspace"},
            ),
        ),
    ),
)
