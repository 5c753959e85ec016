"""The terminal hub's front page, and the commands that move around in it."""

import contextlib
import functools
from pathlib import Path

from parallel_sidecar.commands import cost, decisions, errands, hunks, overview
from parallel_sidecar.commands.briefs import brief_rows
from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names
from parallel_sidecar.commands.conflicts import conflict_rows
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.team_rows import (
    agent_actions,
    doing,
    rating_rows,
    task_rows,
    tone,
    verification_rows,
)
from parallel_sidecar.commands.timeline import timeline
from parallel_sidecar.config.endpoint import Incomplete, choose_endpoint
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.views import Action, Choice, Input, ListView, MessageView, Row, View
from parallel_sidecar.team.board import Member

WARNING_STEPS = 3
RECENT_FOLDERS = 10


async def hub(caller: Caller) -> View:
    alerts = list(overview.warnings(caller.workspace))
    sections = {
        "Needs you": decisions.prompt_rows(caller),
        "Conflicts": conflict_rows(caller),
        "Agents": [
            _agent_row(caller, member, [row for who, row in alerts if member.alias in who])
            for member in caller.board.listed()
        ],
        "Under way": errands.errand_rows(caller),
        "Changes": await hunks.change_rows(caller),
    }
    return ListView(
        title=caller.tree.root.name,
        subtitle=_header(caller),
        rows=[Row(id=title, label=title, children=rows) for title, rows in sections.items() if rows],
        empty="No agents yet. Type a task, or /help.",
        refresh="/hub",
    )


def _header(caller: Caller) -> str:
    try:
        settings = caller.settings()
    except ConfigError:
        return "the settings are broken: see /doctor"
    try:
        model = choose_endpoint(settings, caller.seat.env).label
    except ConfigError as error:
        model = "no model: see " + ("/wizard" if isinstance(error, Incomplete) else "/doctor")
    spent = cost.total(caller.board, {caller.board.session})
    return f"{model} · approvals: {caller.seat.approvals.mode(settings)} · {spent.money}"


def _agent_row(caller: Caller, member: Member, alerts: list[Row]) -> Row:
    if (
        member.warning
        and member.is_live
        and member.steps - member.warned_at < WARNING_STEPS
        and not any(member.warning in alert.label for alert in alerts)
    ):
        alerts = [*alerts, Row(id="warning", label=one_line(member.warning, 300), state="warning")]
    actions = [action for action in agent_actions(member) if action.title != "Follow"]
    # A lead's last action is a long wait, of which its status says more.
    latest = member.gist or (member.is_live and not member.tasks and member.action) or doing(member)
    checked = [row for row in verification_rows(member) if row.state != "plain"]
    waiting = [row for row in task_rows(caller.board, member) if not row.agent]
    children = [
        *alerts,
        *checked,
        *waiting,
        *brief_rows(member),
        *rating_rows(caller.workspace, member),
    ]
    return Row(
        id=member.alias,
        label=member.label,
        detail=one_line(latest or member.task, 300),
        state=tone(member),
        agent=member.alias,
        actions=[*actions, Action(title="Attach", command=f"/attach {member.alias}")],
        children=[row.model_copy(update={"id": f"{member.alias}/{row.id}"}) for row in children],
    )


async def focus(caller: Caller, name: str) -> View:
    caller.focus = None if name.lower() == "off" else caller.board.find(name).alias
    return await _timeline(caller) if caller.focus else await hub(caller)


async def raw(caller: Caller) -> View:
    caller.is_raw = not caller.is_raw
    return await _timeline(caller)


async def _timeline(caller: Caller) -> View:
    return await timeline(caller, caller.focus or "all", "raw" if caller.is_raw else None)


async def project(caller: Caller, text: str | None) -> View:
    words = f" {text or ''} "
    if (live := caller.board.live()) and " --force " not in words:
        names = ", ".join(member.label for member in live)
        raise ParallelError(f"Still at work: {names}. Add --force to leave them working here.")
    name = words.replace(" --force ", " ").strip()
    return await caller.dialogs.begin(functools.partial(_move, caller, name))


async def _move(caller: Caller, name: str, dialog: Dialog) -> View:
    try:
        recent = caller.settings().recent_folders
    except ConfigError:
        recent = []
    if not name and dialog.is_drawn:
        known = [one for one in recent if one != caller.tree.id and Path(one).is_dir()]
        choices = [Choice(value=one, title=Path(one).name, detail=one) for one in known]
        name = await dialog.ask(
            "Which project?", f"This is {caller.tree.id}.", choices, Input(label="A folder")
        )
    folder = caller.path(name or ".").resolve()
    if not folder.is_dir():
        raise ParallelError(f"{folder} is not a folder.")
    with contextlib.suppress(
        ConfigError
    ):  # The list is a convenience, and the header tells of a broken file.
        latest = list(dict.fromkeys([str(folder), caller.tree.id, *recent]))
        caller.save_for_good("recentFolders", latest[: max(RECENT_FOLDERS, len(recent))])
    return MessageView(text=f"Moved to {folder}.", folder=str(folder))


async def leave(caller: Caller) -> View:
    live = ", ".join(member.label for member in caller.board.live())
    return MessageView(text=f"Still at work: {live}. Run prl to come back." if live else "", quit=True)


COMMANDS = (
    Command("hub", "Show Overview", "Show what waits for you, the agents and the changed files", hub),
    Command(
        "focus",
        "Focus on an Agent",
        "In the hub: show one agent's timeline, and send plain text to it",
        focus,
        (
            Argument(
                "agent|off",
                "agent",
                "Which agent",
                required=True,
                choices=lambda caller: agent_names(caller) | {"off": "Plain text is a new task again"},
            ),
        ),
        hub_only=True,
    ),
    Command("raw", "Raw Events", "In the hub: show the journal's own events, or stop", raw, hub_only=True),
    Command(
        "project",
        "Switch Project",
        "In the hub: move to another folder, or pick a recent one",
        project,
        (Argument("folder", "text", "Which folder"),),
        aliases=("folder",),
        details="With agents at work it needs `--force`. They go on working.",
        hub_only=True,
    ),
    Command("quit", "Quit", "Close the hub; agents go on working", leave, aliases=("exit",), hub_only=True),
)
