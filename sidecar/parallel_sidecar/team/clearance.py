"""What must be true, or be granted by the human, before an agent runs a command or reads a secret."""

import asyncio
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.shell.permissions import Permission
from parallel_sidecar.shell.policy import Verdict, judge
from parallel_sidecar.shell.stakes import stakes
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.prompts import ALLOW, ALWAYS, DENY
from parallel_sidecar.tree.disk import Disk

_DENIED = "Denied by the human. Do not try it another way."
_INSTEAD = (
    "Leave their work in place. Take your own changes back with edit_file or delete_file, or name only files "
    'that nobody else has changed. To see whether something failed before, run it with cwd "@HEAD". The '
    "human commits by author with /commit."
)


async def clear(
    agent: Agent, command: str, disk: Disk, folder: str, *, is_the_humans: bool = False
) -> Verdict:
    """Returns what kind of command it is, if it may run. `disk` is the tree's, or a scratch copy's.

    `auto-safe` trusts a check that the human wrote.
    """
    command, place = command.strip(" \n"), disk.root / folder
    mode, is_planning = agent.seat.approvals.mode(agent.settings), agent.member.mode == "plan"
    verdict = await asyncio.to_thread(judge, command, disk, folder, agent.shell.env.get("PATH", ""))
    if is_planning and verdict.kind != "inspects":
        raise ParallelError(
            "Refused: until the human approves your plan, commands may only inspect, and "
            f"{verdict.reason or 'this one runs code'}. Call propose_plan."
        )
    reason = verdict.reason if mode == "auto-safe" and not is_the_humans else ""
    permission = Permission(command=command, folder=folder)
    needs_approval = (mode == "ask" or bool(reason)) and permission not in agent.permissions.all()
    granted: list[str] = []
    # The tree guard holds in every mode. More may be at stake after each wait for the human.
    while (at_stake := await _others_work(agent, command, place)) not in ([], granted) or needs_approval:
        needs_approval = False
        if not at_stake:
            await _approve(agent, permission, reason)
            continue
        listing = "\n".join(at_stake)
        if not agent.seat.attended:
            raise ParallelError(f"Refused: this takes others' uncommitted work.\n{listing}\n{_INSTEAD}")
        title = "wants to run git on others' uncommitted work"
        if await agent.ask("approval", title, f"{command}\n\n{listing}", [DENY, ALLOW]) != ALLOW:
            raise ParallelError(f"Denied by the human.\n{listing}\n{_INSTEAD}")
        granted = at_stake
    return verdict


async def _others_work(agent: Agent, command: str, place: Path) -> list[str]:
    return await stakes(agent.tree, command, place, agent.alias, agent.shell.env, agent.board.label)


async def _approve(agent: Agent, permission: Permission, reason: str) -> None:
    if not agent.seat.attended:
        raise ParallelError(
            f"Denied: this needs approval{f', because {reason},' if reason else ''} and a headless run "
            f"has nobody "
            "to ask. Use plain inspection, build and test commands, or go on without it and say so."
        )
    title = "wants to run a command" + (f" in {permission.folder}" if permission.folder != "." else "")
    answer = await agent.ask("approval", title, permission.command, [ALLOW, ALWAYS, DENY])
    if answer == DENY:
        raise ParallelError(_DENIED)
    if answer == ALWAYS and not agent.tree.journal.keys.occur_in(permission.command.encode()):
        agent.permissions.store([*agent.permissions.all(), permission])


async def clear_secret(agent: Agent, path: str) -> None:
    """Returns if the agent may read a likely secret."""
    if agent.member.role:
        raise ParallelError(f"Refused: {path} is likely a secret. Go on without it.")
    await _ask_unless_yolo(agent, "wants to read a likely secret", path)


async def clear_tool(agent: Agent, call: str) -> None:
    """Returns if an external agent may use a tool of its own, of which we know nothing."""
    await _ask_unless_yolo(agent, "wants to use a tool of its own", call)


async def _ask_unless_yolo(agent: Agent, title: str, body: str) -> None:
    if agent.seat.approvals.mode(agent.settings) == "yolo":
        return
    if not agent.seat.attended:
        raise ParallelError(
            "Denied: this needs approval, and a headless run without --yolo has nobody to ask. "
            "Go on without it, and say so in your summary."
        )
    if await agent.ask("approval", title, body, [ALLOW, DENY]) != ALLOW:
        raise ParallelError(_DENIED)
