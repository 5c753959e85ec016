"""The shell tool."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import ConflictOpened, Streamed
from parallel_sidecar.shell.git_effects import moves_head
from parallel_sidecar.shell.policy import Verdict
from parallel_sidecar.shell.run import Finished
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.clearance import clear
from parallel_sidecar.team.tools.tool import Desk, Tool
from parallel_sidecar.tree.disk import Disk
from parallel_sidecar.tree.wipes import watching_for_wipes

LONGEST_COMMAND_SECONDS = 3600
SCRATCH = "@HEAD"


class RunCommand(Tool):
    """Run a bash command, without input; it may need approval. Default timeout: 120 s. With cwd "@HEAD" it
    runs in a scratch copy of the last commit, to see whether something failed before.
    """

    tool, effect = "run_command", "runs"
    command: str = Field(min_length=1, max_length=100_000)
    cwd: str = "."
    timeout_s: float = Field(120, gt=0)

    def subject(self) -> str:
        return self.command + (f"  (in {self.cwd})" if self.cwd not in (".", "") else "")

    async def run(self, desk: Desk) -> str:
        agent, tree, step, index = desk.agent, desk.agent.tree, desk.step, desk.index
        disk, folder = await self._place(desk)
        verdict = await self.cleared(agent, disk, folder)
        await agent.confirm_position()
        await agent.enter_sandbox()

        def show(text: str) -> None:
            text = tree.journal.keys.hide(text)
            tree.journal.announce(
                Streamed(agent=agent.alias, step=step, index=index, channel="output", text=text)
            )

        seconds = min(self.timeout_s, LONGEST_COMMAND_SECONDS)
        stashes = set(await tree.git.stashes()) if "stash" in self.command and tree.git.checkout else None
        async with contextlib.AsyncExitStack() as watch:
            wipes = await watch.enter_async_context(watching_for_wipes(tree, agent.alias, step))
            if verdict.kind != "inspects":  # What changes during an inspection is someone else's doing.
                await watch.enter_async_context(tree.lookout.command(agent.alias, step))
            finished = await self.execute(agent, disk.root / folder, seconds, show)
        if stashes is not None:
            tree.stash_makers |= {
                entry.split()[0]: agent.alias for entry in set(await tree.git.stashes()) - stashes
            }
        if moves_head(self.command):  # A switch that it made itself needs no confirming.
            agent.position = (await tree.git.head()).position
        result = desk.paged(
            f"{tree.journal.keys.hide(finished.output).rstrip()}\n{ending(finished)}".lstrip("\n")
        )
        result += "".join(f"\n{wipe_warning(agent, wipe, 'this command')}" for wipe in wipes[:10])
        if finished.code != 0:
            raise ParallelError(result)
        return result

    async def cleared(self, agent: Agent, disk: Disk, folder: str) -> Verdict:
        return await clear(agent, self.command, disk, folder)

    async def execute(
        self, agent: Agent, folder: Path, seconds: float, show: Callable[[str], None]
    ) -> Finished:
        return await agent.shell.run(self.command, folder, seconds, show)

    async def _place(self, desk: Desk) -> tuple[Disk, str]:
        tree, (first, _, rest) = desk.agent.tree, self.cwd.partition("/")
        disk = Disk(await _copy_of_head(desk), private=[]) if first == SCRATCH else tree.disk
        folder = disk.resolve((rest if first == SCRATCH else self.cwd) or ".")
        if not (disk.root / folder).is_dir():
            raise ParallelError(f"cwd {self.cwd} is not a folder.")
        return disk, folder


def wipe_warning(agent: Agent, wipe: ConflictOpened, cause: str) -> str:
    others = " and ".join(map(agent.board.label, wipe.others))
    return (
        f"Warning: uncommitted lines by {others} in {wipe.path}:{wipe.start + 1} were overwritten during "
        f"{cause}. The human can restore them; unless that was your task, say so in your summary."
    )


def ending(finished: Finished) -> str:
    return f"Killed: {finished.cause}." if finished.code is None else f"Exit code {finished.code}."


async def _copy_of_head(desk: Desk) -> Path:
    git = desk.agent.tree.git
    if not (commit := (await git.head()).commit):
        raise ParallelError("There is no commit to copy.")
    copy = desk.agent.shell.temporary() / commit[:12]
    if not os.path.lexists(copy):  # A command may have left a link there.
        await git.export(commit, copy)
    return copy
