"""`/notepad`: the human's own page about a task, which can be sent as a prompt."""

import functools
import re
import time

from parallel_sidecar.commands.authors import tell
from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.companions.notepads import Notepad
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import (
    Action,
    DocumentView,
    Input,
    ListView,
    Location,
    MessageView,
    Row,
    View,
)

_USAGE = "Usage: /notepad <task> [--send | --edit | a text to add]"


async def notepad(caller: Caller, name: str | None, text: str | None) -> View:
    if not name:
        return _listing(caller)
    if name.startswith("--"):
        if not text:
            raise ParallelError(_USAGE)
        name, text = text, name
    task = caller.workspace.isolation.tasks.find(name)
    page = Notepad.of(caller.workspace.state, task)
    if text in ("--send", "--edit"):
        script = _send if text == "--send" else _edit
        return await caller.dialogs.begin(functools.partial(script, caller, task, page))
    if text and re.fullmatch(r"--\w+|--(send|edit)\s.*", text, re.DOTALL):  # A note may begin with a flag.
        raise ParallelError(_USAGE)
    page.add(text or "")
    data = {"task": task.id, "file": str(page.file)}
    if text:
        return MessageView(text=f"Added to the notepad of {task.id}.", data=data)
    if not (caller.options.terminal or caller.options.hub or caller.options.headless):
        said = f"Only you see this page. Once it is saved, /notepad {task.id} --send sends it."
        return MessageView(text=said, location=Location(file=str(page.file)), data=data)
    return DocumentView(
        title=f"Notepad of {task.id}",
        markdown=visible(text := page.read()).strip() or "It is empty.",
        actions=_actions(task),
        refresh=f"/notepad {task.id}",
        data=data | {"text": text},
    )


def _actions(task: Task) -> list[Action]:
    send = Action(title="Send as a prompt…", command=f"/notepad {task.id} --send")
    return [
        Action(title="Edit…", command=f"/notepad {task.id} --edit"),
        Action(title="Add…", command=f"/notepad {task.id}", input="What to note"),
        *[send] * (not (task.worktree and task.worktree.closed)),
    ]


async def _send(caller: Caller, task: Task, page: Notepad, dialog: Dialog) -> View:
    """The human sees the text first, since an editor may hold a newer one that is not saved."""
    if not (text := page.read().strip()):
        raise ParallelError(f"The notepad of {task.id} is empty. If you have written in it, save it first.")
    if task.worktree and task.worktree.closed:
        raise ParallelError(f"The task {task.id} is over. Its notepad stays in {page.file}.")
    member = task.owner if task.worktree else task.members[0]
    if dialog.is_drawn:
        field = Input(label=f"To {member.label if member else 'a new agent'}", value=text, multiline=True)
        if not (text := (await dialog.ask("Send the notepad", "As it was last saved.", field=field)).strip()):
            raise ParallelError("Nothing was sent, since the text is empty.")
    whom = await tell(await caller.within(task.tree), member.alias if member else None, text)
    return MessageView(text=f"Sent to {whom}. The notepad stays as it is.", data={"task": task.id})


async def _edit(caller: Caller, task: Task, page: Notepad, dialog: Dialog) -> View:
    if not dialog.is_drawn:
        raise ParallelError(f"Open {page.file} in an editor.")
    before = page.read()
    text, problem = before.rstrip("\n"), None
    while True:
        field = Input(label="Only you see it", value=text, multiline=True)
        text = await dialog.ask(f"Notepad of {task.id}", field=field, problem=problem)
        try:
            if page.replace(before, text):
                return MessageView(text=f"Saved the notepad of {task.id}.")
            break
        except ParallelError as error:  # What was typed stays in the field.
            problem = str(error)
    return MessageView(
        level="warning", text="The notepad was changed meanwhile, so your text is added at its end."
    )


def _listing(caller: Caller) -> View:
    state, rows = caller.workspace.state, []
    tasks = {Notepad.of(state, task).file: task for task in caller.workspace.isolation.tasks.listed()}
    for page in Notepad.written(state):
        task, changed = (
            tasks.get(page.file),
            time.strftime("%d %b %H:%M", time.localtime(page.file.stat().st_mtime)),
        )
        rows.append(
            Row(
                id=page.file.name,
                label=visible(page.file.name.partition(".")[0]),
                detail=f"{changed} · {one_line(visible(task.title), 60) if task else 'over'}",
                location=Location(file=str(page.file)),
                actions=_actions(task) if task else [],
            )
        )
    return ListView(
        title="Notepads",
        rows=rows,
        empty="Nothing is noted yet. /notepad <task> opens a task's page.",
        refresh="/notepad",
        data={"notepads": [row.location.file for row in rows if row.location]},
    )


def _task_names(caller: Caller) -> dict[str, str]:
    return {task.id: one_line(task.title, 60) for task in caller.workspace.isolation.tasks.listed()}


COMMANDS = (
    Command(
        "notepad",
        "Open a Task's Notepad",
        "Keep a private page about a task, and send it as a prompt when you want",
        notepad,
        (
            Argument("task", "choice", "Which task", choices=_task_names),
            Argument(
                "text",
                "text",
                "What to add",
                choices=lambda _: {"--send": "Send it to the task's agent", "--edit": "Edit it here"},
                asked=False,
            ),
        ),
        details="A text is added to the page, `--edit` edits it, and `--send` sends it. "
        "Alone, it lists the pages.",
    ),
)
