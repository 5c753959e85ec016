"""Commands about the agents' shell: approvals, standing permissions and background jobs."""

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View
from parallel_sidecar.team.seat import MODES

_MEANINGS = {
    "ask": "every command needs your approval",
    "auto-safe": "inspection, build and test commands run without asking",
    "yolo": "commands run without asking",
}


async def approvals(caller: Caller, mode: str | None) -> View:
    own = caller.seat.approvals
    if mode is not None:
        if mode.lower() not in MODES:
            raise ParallelError(f'"{mode}" is not an approval mode. Use {", ".join(_MEANINGS)}.')
        own.chosen = MODES[mode.lower()]
    current = _current_mode(caller)
    is_terminal = own is caller.workspace.terminal_approvals
    scope = "started with prl, until the sidecar exits" if is_terminal else "started here"
    return MessageView(
        text=f"Approvals: {current}. Agents {scope}: {_MEANINGS[current]}.", data={"mode": current}
    )


def _current_mode(caller: Caller) -> str:
    own = caller.seat.approvals
    return own.chosen or own.mode(caller.settings())


def _modes(caller: Caller) -> dict[str, str]:
    try:
        current = _current_mode(caller)
    except ConfigError:
        return _MEANINGS
    return _MEANINGS | {current: f"in use · {_MEANINGS[current]}"}


async def allowed(caller: Caller, forget: str | None, number: int | None) -> View:
    permissions = caller.workspace.team.permissions
    stored = permissions.all()
    if forget:
        if forget.lower() != "forget" or not number or number > len(stored):
            raise ParallelError("Usage: /allowed forget <number>, with a number from /allowed.")
        gone = stored.pop(number - 1)
        permissions.store(stored)
        return MessageView(text=f"No longer always allowed: {one_line(gone.command)}")
    rows = [
        Row(
            id=str(n),
            label=f"{n}. {one_line(visible(one.command), 400)}",
            detail="" if one.folder == "." else f"in {one.folder}",
            actions=[Action(title="Forget", command=f"/allowed forget {n}")],
        )
        for n, one in enumerate(stored, 1)
    ]
    data = {"allowed": [one.as_json() for one in stored]}
    return ListView(
        title="Always allowed",
        rows=rows,
        empty="No command is always allowed.",
        refresh="/allowed",
        data=data,
    )


async def jobs(caller: Caller, kill: str | None, number: int | None) -> View:
    agents = [run.agent for run in caller.workspace.team.running.values()]
    found = {group: (agent, command) for agent in agents for group, command in agent.shell.jobs().items()}
    if kill:
        if kill.lower() != "kill" or number not in found:
            raise ParallelError("Usage: /jobs kill <number>, with a number from /jobs.")
        found[number][0].shell.end_job(number)
        return MessageView(text=f"Killed job {number}.")
    hide = caller.workspace.journal.keys.hide
    data = [
        {"id": group, "agent": agent.alias, "command": hide(text)} for group, (agent, text) in found.items()
    ]
    rows = [
        Row(
            id=str(group),
            label=f"{group} {one_line(hide(command), 200)}",
            detail=agent.member.label,
            state="working",
            agent=agent.alias,
            actions=[Action(title="Kill", command=f"/jobs kill {group}")],
        )
        for group, (agent, command) in found.items()
    ]
    return ListView(
        title="Background jobs", rows=rows, empty="No background jobs.", refresh="/jobs", data={"jobs": data}
    )


def _verb_and_number(verb: str) -> tuple[Argument, ...]:
    return (
        Argument(verb, "choice", "What to do", choices=fixed(**{verb: ""}), asked=False),
        Argument("number", "number", "Which one", asked=False),
    )


COMMANDS = (
    Command(
        "approvals",
        "Set Approval Mode",
        "Show or set which commands this client's agents run without asking",
        approvals,
        (Argument("ask|auto-safe|yolo", "choice", "Which mode", choices=_modes),),
        details="`auto` means `auto-safe`.",
    ),
    Command(
        "allowed",
        "List Allowed Commands",
        "List the commands that you always allow here, or forget one",
        allowed,
        _verb_and_number("forget"),
    ),
    Command(
        "jobs",
        "List Background Jobs",
        "List what agents' commands left running, or kill one",
        jobs,
        _verb_and_number("kill"),
    ),
)
