"""The team's checks: which there are, which of them a change affects, and running one."""

import contextlib
import posixpath
import re
from collections.abc import AsyncIterator, Collection
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import CheckRan, StatusSet
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.team.agent import Agent, unless
from parallel_sidecar.team.board import Board
from parallel_sidecar.team.clearance import clear
from parallel_sidecar.team.tools.running import ending
from parallel_sidecar.tree.disk import is_within
from parallel_sidecar.tree.wipes import watching_for_wipes

OUTPUT_CHARS = 8000
_STARTS_IN = re.compile(r"cd +([\w.@/-]+) *&&")


class Check(NamedTuple):
    name: str
    command: str
    paths: tuple[str, ...] = ()
    is_the_humans: bool = True

    @property
    def scope(self) -> list[str]:
        """Without paths, a command that begins by entering a folder is about that folder."""
        start = _STARTS_IN.match(self.command)
        found = [posixpath.normpath(path) for path in self.paths or ([start[1]] if start else [])]
        return [] if any(path == "." or path.startswith(("/", "..")) for path in found) else found

    def is_affected_by(self, changed: Collection[str]) -> bool:
        return not self.scope or any(is_within(path, folder) for folder in self.scope for path in changed)


def checks_of(board: Board, tree: str, settings: Settings) -> list[Check]:
    found = [Check("the verify command", settings.verify_command.strip(), (".",))]
    found += [
        Check(f"the check for {path}", command.strip(), (path,)) for path, command in settings.checks.items()
    ]
    found += [
        Check(f"the contract {one.name}", one.check, tuple(one.paths), not one.check_by)
        for one in board.contracts(tree)
    ]
    return [check for check in found if check.command]


def checks_for(agent: Agent) -> list[Check]:
    """With those that the human has set since it began, unless the settings cannot be read now."""
    try:
        settings = agent.read_settings()
    except ParallelError:
        settings = agent.settings
    return checks_of(agent.board, agent.tree.id, settings)


def once_each(checks: list[Check]) -> list[Check]:
    return list({check.command: check for check in reversed(checks)}.values())[::-1]


async def refusal(agent: Agent, check: Check) -> str:
    """Why it may not run, if it may not. It is the agent's command, under the agent's approval mode."""
    try:
        await clear(agent, check.command, agent.tree.disk, ".", is_the_humans=check.is_the_humans)
        await agent.enter_sandbox()
    except ParallelError as error:
        return one_line(str(error).partition(". ")[0], 200)
    return ""


@contextlib.asynccontextmanager
async def turn(agent: Agent) -> AsyncIterator[None]:
    """One agent at a time: checks may share a port, and each must know who else has finished.

    Raises `Interrupted` if the human sends a message while it waits.
    """
    lock = agent.tree.checking

    async def freed() -> None:
        async with lock:
            pass

    await agent.hold()
    while lock.locked():
        agent.tree.journal.record(StatusSet(agent=agent.alias, status="waiting for its turn at the checks"))
        await unless(agent.steered, freed())
        await agent.hold()
    async with lock:
        yield


async def run(agent: Agent, check: Check, copy: Path | None = None, without: str = "") -> CheckRan:
    """In the tree, or in a copy `without` someone's changes."""
    tree, journal, step = agent.tree, agent.tree.journal, agent.member.steps
    journal.record(StatusSet(agent=agent.alias, status=f"checking: {one_line(check.command, 80)}"))
    async with contextlib.AsyncExitStack() as watch:
        if not copy:
            await watch.enter_async_context(watching_for_wipes(tree, agent.alias, step))
            await watch.enter_async_context(tree.lookout.command(agent.alias, step))
        finished = await agent.shell.run(
            check.command, copy or tree.root, agent.settings.check_seconds, lambda _: None
        )
    output = clip(journal.keys.hide(finished.output).rstrip(), OUTPUT_CHARS)
    return journal.record(
        CheckRan(
            agent=agent.alias,
            tree=tree.id,
            command=check.command,
            passed=finished.code == 0,
            output=f"{output}\n{ending(finished)}".lstrip("\n"),
            without=without,
        )
    )
