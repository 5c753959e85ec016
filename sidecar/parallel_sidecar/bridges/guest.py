"""An agent that the user started elsewhere, and that has joined through `prl mcp`."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from parallel_sidecar.bridges.program import first_of
from parallel_sidecar.bridges.toolbox import Toolbox
from parallel_sidecar.config.endpoint import GUEST
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.methods import ToolResult
from parallel_sidecar.team import contracts
from parallel_sidecar.team.agent import Halt, Outcome
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Assignment, Team
from parallel_sidecar.tree.tree import Tree

LEFT = Outcome("done", "It has left the team.")


class Guest:
    """It joins with its first call. A run lasts until `task_complete`, and its next call begins another."""

    def __init__(
        self, team: Team, seat: Seat, tree: Tree, on_joining: Callable[[str, "Guest"], None]
    ) -> None:
        self._team, self._seat, self._tree, self._on_joining = team, seat, tree, on_joining
        self._member: Member | None = None
        self._toolbox: Toolbox | None = None
        self._entering = asyncio.Lock()
        self._outcome = LEFT
        self.left = asyncio.Event()

    async def answer(self, client: str, name: str, arguments: dict[str, Any]) -> ToolResult:
        async with self._entering:
            toolbox = await self._enter(client)
        return await toolbox.answer(name, arguments)

    async def run(self, toolbox: Toolbox) -> Outcome:
        self._toolbox, member = toolbox, toolbox.agent.member
        touched = dict(member.touched)
        ways_out = [asyncio.ensure_future(event.wait()) for event in (toolbox.ended, self.left)]
        try:
            await first_of(*ways_out, toolbox.halt)
        finally:
            self._toolbox = None
            for waiting in ways_out:
                waiting.cancel()
            await toolbox.close()
        if toolbox.halt.done():
            raise toolbox.halt.result()
        if (
            not toolbox.outcome and member.touched != touched
        ):  # No check has run, so it is not to be committed.
            raise Halt("It left the team without task_complete. Its changes stay in the tree.")
        self._outcome = toolbox.outcome or self._outcome
        return self._outcome

    async def _enter(self, client: str) -> Toolbox:
        team, member = self._team, self._member
        await asyncio.sleep(0)  # A run that has just been started hands over its toolbox.
        if self._toolbox and not self._toolbox.ended.is_set():
            return self._toolbox
        if member and member.alias in team.running:
            await asyncio.wait([team.running[member.alias].task])
        if not member or not team.board.is_listed(member):
            await self._join(client)
        elif member.state == "done":
            await team.revive(member, self._seat, self._tree)
        elif not member.is_live:
            raise ParallelError(
                f"You were stopped ({member.detail}). Change nothing more. The human can let you go on with "
                f"/resume {member.alias}."
            )
        await asyncio.sleep(0)
        if not self._toolbox:
            raise ParallelError("You could not join the team. The human can see why with /agents.")
        return self._toolbox

    async def _join(self, client: str) -> None:
        name = re.sub(r"[^\w-]+", "-", re.sub(r"^[\W\d_]+", "", client)).strip("-")[:24] or "guest"
        assignment = Assignment(
            "task", "Joined through MCP, with a task of its own.", name, f"{GUEST}:{name}"
        )
        self._member = member = await self._team.start(self._seat, self._tree, assignment)
        self._outcome = LEFT
        self._on_joining(member.alias, self)
        pinned = contracts.pinned(self._team.board, self._tree.id)
        welcome = f"You have joined the team as {member.label}.\n{pinned}".rstrip()
        self._team.running[member.alias].agent.awareness.alert(welcome)
