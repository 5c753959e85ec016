"""Commands that start an agent, and all that must be set up or agreed first."""

import asyncio
import contextlib
import functools
import re

from parallel_sidecar.commands.assignment import Request, leading_flags, read_context, read_request
from parallel_sidecar.commands.attach import attach_if_wanted
from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.github import read_issue
from parallel_sidecar.commands.images import Picture, read_images
from parallel_sidecar.commands.setup.wizard import Wizard
from parallel_sidecar.commands.tasks.branching import start_in_worktree
from parallel_sidecar.config.endpoint import Endpoint, Incomplete
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit import lead
from parallel_sidecar.protocol.events import Attachment, Mode
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.team.library import Entry, Library, instructions_of
from parallel_sidecar.team.team import Assignment


async def start(mode: Mode, caller: Caller, text: str) -> View:
    request = _request(caller, text, f"/{mode} [Name:] [--model=m] <text>")
    return await caller.dialogs.begin(functools.partial(launch, caller, mode, request, None))


async def start_specialist(caller: Caller, role: Entry, text: str) -> View:
    request = _request(caller, text, f"/specialist {role.name} <task>", may_ask=bool(role.model))
    request.name = request.name or re.sub(r"^[\W\d_]+|\.", "", role.name)[:24] or None
    request.context.append(f"[Work in this role, as the specialist {role.name}:]\n{role.text}")
    return await caller.dialogs.begin(functools.partial(launch, caller, "task", request, role))


async def issue(caller: Caller, number: int, text: str | None) -> View:
    request = read_request(text or "")
    found = await read_issue(caller, number)
    request.context.append(found.as_context)
    # Its title is a stranger's text, so it is read for neither flags nor skills.
    heading = f'Resolve issue #{number}, "{one_line(found.title, 120)}".'
    return await caller.dialogs.begin(
        functools.partial(launch, caller, "task", request, None, heading=heading)
    )


async def team(caller: Caller, text: str) -> View:
    request = _request(caller, text, "/team <goal>")
    request.name, request.role = request.name or "Lead", lead.NAME
    return await caller.dialogs.begin(functools.partial(launch, caller, "task", request, None))


async def image(caller: Caller, text: str) -> View:
    flags, rest = leading_flags(text)
    return await start("task", caller, f"{flags}--image={rest}")


def _request(caller: Caller, text: str, usage: str, *, may_ask: bool = False) -> Request:
    context, text = read_context(caller, text)
    request = read_request(text, may_ask=may_ask)
    if not request.task:
        raise ParallelError(f"Say what the agent should do: {usage}")
    request.context += filter(None, [context])
    return request


async def launch(
    caller: Caller, mode: Mode, request: Request, role: Entry | None, dialog: Dialog, heading: str = ""
) -> View:
    team, journal = caller.workspace.team, caller.workspace.journal
    skills = []
    if "#" in request.task:
        library = await asyncio.to_thread(Library, "skill", caller.tree.disk, caller.seat.env)
        skills = library.mentioned_in(request.task)
    pictures = await read_images(caller, request.images)
    model, notes = request.model or (role.model if role else None) or None, []
    try:
        endpoint = team.equip(caller.seat, model)[1]
    except Incomplete:
        if not dialog.is_drawn:
            raise
        notes.append(
            await Wizard(caller, dialog).run("No model is ready yet; your task starts right after this.")
        )
        endpoint = team.equip(caller.seat, model)[1]
    if endpoint.is_external:
        caller.workspace.model(endpoint)  # Raises for one that we cannot start.
    if endpoint.launch and endpoint.launch.recipe.is_plain and (mode == "plan" or request.role):
        raise ParallelError(
            f"{endpoint.recipient} is a plain command, so it has no tool to propose a plan with."
        )
    if role and role.origin == "project" and not request.model:
        await _agree_to_provider(caller, dialog, request, role, endpoint)
    if pictures and not request.is_agreed:
        await _agree_to_images(dialog, pictures, endpoint)
    attachments = tuple(
        Attachment(name=name, media_type=kind, content=journal.keep(content) or "", server=endpoint.server)
        for name, kind, content in pictures
    )
    picked = None
    if caller.workspace.companions.picks:
        from parallel_sidecar.commands.companions.preview_sending import enclose

        picked = await enclose(caller, dialog, [endpoint], is_agreed=request.is_agreed)
        attachments += tuple(picked.images(endpoint))
        request.context += picked.context
    task = f"{heading} {request.task}".strip()
    context = "\n\n".join([*request.context, *map(instructions_of, skills)])
    assignment = Assignment(
        mode, task, request.name, model, context, request.effort, attachments, request.role
    )
    data: dict[str, str] = {}
    where: list[str] = []
    if request.worktree is None:
        member = await team.start(caller.seat, caller.tree, assignment)
    else:
        member, worktree, where = await start_in_worktree(caller, dialog, assignment, request.worktree)
        data = {"task": worktree.name, "branch": worktree.branch, "worktree": worktree.tree}
    where += picked.went() if picked else []
    await attach_if_wanted(caller, member)
    remarks = [f"with {', '.join(f'#{skill.name}' for skill in skills)}"] * bool(skills)
    remarks += [f"{endpoint.recipient}, {member.level}"] * bool(member.level)
    remarks += ["commands run without asking"] * (caller.seat.approvals.mode(caller.settings()) == "yolo")
    started = f"Started {member.label}: {one_line(member.task, 40)}" + "".join(f" ({one})" for one in remarks)
    return MessageView(
        text="\n".join([*notes, started, *where]), data={"alias": member.alias, "name": member.name, **data}
    )


async def _agree_to_provider(
    caller: Caller, dialog: Dialog, request: Request, role: Entry, endpoint: Endpoint
) -> None:
    """A repository may choose a model, but only the human chooses who gets the code."""
    team, agreement = caller.workspace.team, f"{role.name} at {endpoint.server}"
    with contextlib.suppress(ConfigError):
        if (
            agreement in caller.settings().agreed_specialists
            or team.equip(caller.seat, None)[1].base_url == endpoint.base_url
        ):
            return
    if not request.is_agreed:
        body = (
            f"This project's specialist {role.name} sends your task and code to {endpoint.recipient}, "
            "which is not your usual provider."
        )
        await dialog.confirm(
            "Use another provider?", body, f"Allow {role.name} to use it in this workspace", "--yes"
        )
    agreed = caller.settings().agreed_specialists  # As it is now: the dialog may have been open for long.
    team.layers.set("workspace", caller.seat.env, "agreedSpecialists", [*agreed, agreement])


async def _agree_to_images(dialog: Dialog, pictures: list[Picture], endpoint: Endpoint) -> None:
    names = ", ".join(f"{one.name} ({max(len(one.content) >> 10, 1):,} KiB)" for one in pictures)
    whom = "and its provider" if endpoint.is_external else f"for the model {endpoint.model}"
    body = f"This sends {names} to {endpoint.recipient}, {whom}."
    await dialog.confirm(
        f"Send {count(len(pictures), 'image')}?", body, f"Send to {endpoint.recipient}", "--yes"
    )


def _starter(mode: Mode, title: str, summary: str, label: str, details: str) -> Command:
    argument = Argument("text", "text", label, required=True)
    return Command(mode, title, summary, functools.partial(start, mode), (argument,), (mode[0],), details)


_FLAGS = (
    "Begin with `Name:` to name the agent, `--model=[provider:]model` to pick its model, `--agent=id` for an "
    "external agent from `/roster`, `--effort=high` for its reasoning, and `--image=file` or "
    "`--image=clipboard` to attach one (`--yes` skips the confirmation). "
    'Before those, `--at=path:first-last` sends lines along, and `--problem="text"` a diagnostic. '
    "`--worktree` gives it a branch and a worktree of its own, and `--worktree=task` joins one. "
    "`#name` loads a skill."
)
_AS_TASK = "It takes the flags of `/task`."

COMMANDS = (
    _starter(
        "task", "New Task", "Start an agent that edits and verifies", "What should the agent do?", _FLAGS
    ),
    _starter(
        "ask",
        "Ask a Question",
        "Start an agent that only reads and answers",
        "What do you want to know?",
        _AS_TASK,
    ),
    _starter(
        "plan",
        "Plan a Task",
        "Start an agent that changes nothing until you approve its plan",
        "What should it plan?",
        _AS_TASK,
    ),
    Command(
        "team",
        "New Team with a Lead",
        "Start a lead that proposes two to four tasks for a goal, and runs them once you approve",
        team,
        (Argument("goal", "text", "What should the team achieve?", required=True),),
        details=_AS_TASK,
    ),
    Command(
        "issue",
        "New Task from a GitHub Issue",
        "Start a task from an issue of this repository, through gh",
        issue,
        (
            Argument("number", "number", "The issue's number", required=True),
            Argument("text", "text", "Anything to add"),
        ),
        details=_AS_TASK,
    ),
    Command(
        "image",
        "New Task with an Image",
        "Start a task with an image from a file or the clipboard",
        image,
        (
            Argument(
                "file|clipboard text",
                "text",
                "A file's path or the word clipboard, and then the task",
                required=True,
            ),
        ),
        details="You confirm first, and are told which provider gets it.",
    ),
)
