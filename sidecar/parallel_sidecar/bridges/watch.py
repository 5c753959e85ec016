"""Puts what an external agent writes behind the guard's back down to it, and notices lines that it erases."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.tools.running import wipe_warning
from parallel_sidecar.tree.wipes import wipes_among

GATHER_SECONDS = 0.3


class Watch:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._tree, self._tracker = agent, agent.tree, agent.tree.tracker
        self._steps: set[int] = set()
        self._changes: list[e.FileChanged] = []
        self._changed, self._checking = asyncio.Event(), asyncio.Lock()
        self.on_change: Callable[[e.FileChanged], None] = lambda _: None
        self.reports_calls = False
        """If it does, its writes fall within steps that count as commands."""

    @contextlib.asynccontextmanager
    async def throughout(self) -> AsyncIterator[None]:
        """The program must end inside the block, or its last writes have no author."""
        await self._tree.lookout.catch_up()
        if self._agent.member.level == "watched":
            self.suspect_from(self._agent.member.steps + 1)
        stop_listening, following = self._tree.journal.listen(self._hear), asyncio.create_task(self._follow())
        try:
            yield
        finally:
            try:
                await self._tree.lookout.catch_up()
            finally:
                for step in self._steps:
                    self._tracker.end_command(self._agent.alias, step)
                self._steps.clear()
                self._tracker.watched.pop(self._agent.alias, None)
                stop_listening()
                following.cancel()
            await self._check()

    def suspect_from(self, step: int) -> None:
        """Whatever no command explains is its doing from now on."""
        self._tracker.watched[self._agent.alias] = step

    def begin(self, step: int) -> None:
        """One of its own tools runs, which counts as a command."""
        if step not in self._steps:
            self._steps.add(step)
            self._tracker.begin_command(self._agent.alias, step)

    async def end(self, step: int) -> None:
        if step in self._steps:
            await self._tree.lookout.catch_up()
        if step in self._steps:
            self._steps.remove(step)
            self._tracker.end_command(self._agent.alias, step)
            await self._check()

    async def settle(self) -> None:
        await self._tree.lookout.catch_up()
        await self._check()

    def _hear(self, event: e.Event) -> None:
        if isinstance(event, e.FileChanged) and event.tree == self._tree.id and self._may_have_made(event):
            self._changes.append(event)
            self._changed.set()
            self.on_change(event)

    def _may_have_made(self, change: e.FileChanged) -> bool:
        alias, watched = self._agent.alias, self._tracker.watched
        if alias in change.during:  # A command in our shell is checked at its end, when a stash is back.
            return change.steps[alias] in (*self._steps, watched.get(alias))
        # It is put down to a teammate's command, whose check passes over that teammate's own lines.
        return bool(change.during) and alias in watched and not self.reports_calls

    async def _follow(self) -> None:
        while await self._changed.wait():
            await asyncio.sleep(GATHER_SECONDS)
            self._changed.clear()
            await asyncio.shield(self._check())

    async def _check(self) -> None:
        agent = self._agent
        async with self._checking:
            changes, self._changes = self._changes, []
            step = changes[-1].steps.get(agent.alias, agent.member.steps + 1) if changes else 0
            for wipe in (await wipes_among(self._tree, changes, agent.alias, step))[:10]:
                agent.awareness.tell(wipe_warning(agent, wipe, "your last steps"))
