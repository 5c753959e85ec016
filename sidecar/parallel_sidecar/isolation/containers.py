"""Runs a task's commands in the project's container, once the human has agreed to that."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from weakref import WeakSet

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_engine import Engine, find_engine
from parallel_sidecar.isolation.container_mounts import mounts_for
from parallel_sidecar.isolation.container_recipe import DOCKERFILE, Recipe, read_recipe, store
from parallel_sidecar.isolation.container_shell import Container
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import Briefed, Event, StatusSet
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.shell.run import unattended
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.writing_git import WritingGit

OFF = "off"
"""In `agreedContainers`: the human wants none, and is not asked. `not <fingerprint>` declines one version."""
KEPT_VERSIONS = 4
WAY_OUT = "/container off runs worktree tasks on this machine."
_FINGERPRINT = re.compile(r"[0-9a-f]{32}")


def agreed_versions(settings: Settings) -> list[str]:
    """The last is in force."""
    return list(filter(_FINGERPRINT.fullmatch, settings.agreed_containers))


def image_of(fingerprint: str) -> str:
    return f"localhost/parallel-task:{fingerprint}"


class Containers:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._contexts = around, around.journal.file.parent / "containers"
        self._started: WeakSet[Container] = WeakSet()
        self._building, self._agreeing = asyncio.Lock(), asyncio.Lock()
        around.team.walls.enclose = self._enclose
        around.journal.listen(self._warn_of_own_tools)

    async def recipe(self, root: Path, seat: Seat) -> Recipe | None:
        """As it is now in the main tree. A worktree's own copy is an agent's work, and never counts."""
        if not os.path.lexists(root / DOCKERFILE):
            return None
        git = WritingGit(root, self._around.isolation.env(seat))
        listed = await git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return await asyncio.to_thread(read_recipe, root, listed)

    async def agree(self, recipe: Recipe, root: Path, seat: Seat) -> None:
        """Puts this version in force."""
        async with self._agreeing:
            await asyncio.to_thread(store, recipe, root, self._contexts / recipe.fingerprint)
            agreed = agreed_versions(self._around.team.settings(seat))
            if agreed[-1:] != [recipe.fingerprint]:
                others = [one for one in agreed if one != recipe.fingerprint]
                await self._save(seat, [*others, recipe.fingerprint][-KEPT_VERSIONS:])

    async def decline(self, recipe: Recipe, seat: Seat) -> None:
        """The version that is in force stays so."""
        async with self._agreeing:
            agreed = agreed_versions(self._around.team.settings(seat))
            await self._save(seat, [*agreed, f"not {recipe.fingerprint}"])

    async def withdraw(self, seat: Seat) -> None:
        async with self._agreeing:
            await self._save(seat, [OFF])

    async def build(self, fingerprint: str, root: Path, seat: Seat, report: Callable[[str], None]) -> Engine:
        """Unless the engine has that image already."""
        engine, image = await find_engine(self._around.isolation.env(seat), root), image_of(fingerprint)
        if await engine.has(image):
            return engine
        if not (context := self._contexts / fingerprint).is_dir():
            raise ParallelError("The Dockerfile that you agreed to is gone. /container allow takes today's.")
        hide = self._around.journal.keys.hide
        report("building the container")
        async with self._building:
            if not await engine.has(image):
                await engine.build(
                    image,
                    context,
                    self._around.team.reaper,
                    lambda output: report("building: " + one_line(hide(output).strip().split("\n")[-1], 80)),
                )
        return engine

    async def close(self) -> None:
        """The sidecar is ending, and its agents have."""
        if removals := [one.removal for one in self._started if one.removal]:
            await asyncio.wait(removals)

    async def _save(self, seat: Seat, entries: list[str]) -> None:
        layers = self._around.team.layers
        layers.set("workspace", seat.env, "agreedContainers", entries)
        if layers.file("session", seat.env).exists():
            layers.set("session", seat.env, "agreedContainers", None)
        for context in [one for one in self._contexts.glob("*") if one.name not in entries]:
            await asyncio.to_thread(shutil.rmtree, context, ignore_errors=True)

    async def _enclose(self, agent: Agent) -> None:
        shell, worktree = agent.shell, self._around.isolation.worktrees.at(agent.tree.id)
        if not worktree or (shell.venue and shell.venue.is_running):
            return
        if shell.venue:
            shell.venue.close()
        if not (agreed := agreed_versions(_settings_now(agent))):
            shell.venue = None
            return
        try:
            shell.venue = await self._start(agent, worktree, agreed[-1])
        except (ParallelError, OSError) as error:
            agent.warn(f"Its container cannot be used, so its command did not run. {error}\n{WAY_OUT}")
            raise ParallelError(
                f"Not run: the task's container cannot be used. Tell the human.\n{error}"
            ) from error

    async def _start(self, agent: Agent, worktree: Worktree, fingerprint: str) -> Container:
        journal, status, reported_at = self._around.journal, agent.member.status, 0.0

        def report(progress: str) -> None:
            nonlocal reported_at
            if time.time() > reported_at + 1:
                reported_at = journal.record(StatusSet(agent=agent.alias, status=progress)).at

        try:
            engine = await self.build(fingerprint, Path(worktree.root), agent.seat, report)
        finally:
            if reported_at:
                journal.record(StatusSet(agent=agent.alias, status=status))
        container = Container(engine, worktree.name, await _variables(agent), self._around.chores)
        self._started.add(container)
        await container.start(image_of(fingerprint), mounts_for(worktree, agent.shell.temporary()))
        agent.awareness.tell(
            f"Your commands run in a container built from {DOCKERFILE}. Editing that file does not change it."
        )
        return container

    def _warn_of_own_tools(self, event: Event) -> None:
        if not isinstance(event, Briefed) or not (run := self._around.team.running.get(event.agent)):
            return
        agent, launch = run.agent, run.agent.endpoint.launch
        has_own_tools = launch and not launch.recipe.has_only_our_tools
        if (
            has_own_tools
            and self._around.isolation.worktrees.at(agent.tree.id)
            and agreed_versions(agent.settings)
        ):
            agent.warn(
                f"{agent.endpoint.recipient} and its own tools run on this machine, not in the container."
            )


def _settings_now(agent: Agent) -> Settings:
    with contextlib.suppress(ParallelError):
        return agent.read_settings()
    return agent.settings


async def _variables(agent: Agent) -> Path:
    """A script that sets all that a command gets from outside. The image has its own `PATH`."""
    shell, git = agent.shell, WritingGit(agent.tree.root, agent.shell.env)
    variables = {name: shell.env[name] for name in agent.settings.env if name in shell.env and name != "PATH"}
    for part in ("name", "email"):
        if value := await git.ask("config", f"user.{part}"):
            variables |= {f"GIT_{role}_{part.upper()}": value for role in ("AUTHOR", "COMMITTER")}
    (home := shell.temporary() / "home").mkdir(exist_ok=True)
    variables = unattended({"HOME": str(home), **variables}, ())
    # A new name, since an earlier container may have left a link under the last one.
    with (file := shell.temporary() / f"variables-{time.time_ns()}").open("xb") as script:
        for name, value in variables.items():
            script.write(os.fsencode(f"export {shlex.quote(f'{name}={value}')}\n"))
    return file
