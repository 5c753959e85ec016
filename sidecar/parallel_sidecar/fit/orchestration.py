"""Tools with which an agent starts others and prompts them. They are off unless `orchestration` is set."""

import asyncio
import re
import weakref
from typing import Literal

from pydantic import Field

from parallel_sidecar.config.endpoint import AGENT, GUEST
from parallel_sidecar.config.external import recipe_named
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.team import Assignment, Team
from parallel_sidecar.team.tools.tool import Desk, Tool

MAX_FAMILY = 100
"""Agents that one task may lead to in all. It ends a loop of those whose spending is unknown."""
_counting: weakref.WeakKeyDictionary[Team, asyncio.Lock] = weakref.WeakKeyDictionary()


class CreateTask(Tool):
    """Start another agent on this tree. It sees only its task. Use wait_for_agent for its result. agent: the
    id of an external agent to use. worktree: on a branch of its own, from the last commit.
    """

    tool, effect = "create_task", "changes"
    task: str = Field(pattern=r"\S", max_length=100_000)
    name: str = ""
    mode: Literal["task", "ask"] = "task"
    agent: str = ""
    worktree: bool = False

    def subject(self) -> str:
        return self.task

    async def run(self, desk: Desk) -> str:
        parent = desk.agent
        context = f"[This task is from your teammate {parent.member.label}, not from the human.]"
        name = re.sub(r"^[\W\d_]+|[^\w-]", "", self.name)[:24] or None
        assignment = Assignment(self.mode, self.task, name, self._model(parent), context, parent=parent.alias)
        async with _counting.setdefault(parent.team, asyncio.Lock()):
            _require_room(parent)
            if len(parent.board.family(parent.member)) > MAX_FAMILY:
                raise ParallelError(f"Refused: this task has led to {MAX_FAMILY} agents, which is the limit.")
            if self.worktree:
                child = await parent.team.branch_off(parent, assignment)
            else:
                child = await parent.team.start(parent.seat, parent.tree, assignment)
        return f"Started {child.label}."

    def _model(self, parent: Agent) -> str | None:
        if not self.agent:
            is_inherited = parent.member.pinned and parent.endpoint.provider != GUEST
            return parent.member.model if is_inherited else None
        recipe = recipe_named(parent.settings, self.agent)
        if not recipe.has_only_our_tools and parent.seat.approvals.mode(parent.settings) != "yolo":
            raise ParallelError(
                f"Refused: {recipe.title} can run commands unasked, so only the human starts it."
            )
        return f"{AGENT}:{recipe.id}"


class PromptTask(Tool):
    """Steer an agent that you started, or continue one that has finished."""

    tool, effect = "prompt_task", "changes"
    name: str
    text: str = Field(pattern=r"\S", max_length=100_000)

    def subject(self) -> str:
        return f"{self.name}: {self.text}"

    async def run(self, desk: Desk) -> str:
        parent, child = desk.agent, desk.agent.board.find(self.name)
        if child.parent != parent.alias:
            raise ParallelError(f"Refused: you did not start {child.label}. Use post_note.")
        if child.state == "stopped":
            raise ParallelError(f"Refused: {child.label} was stopped, and only the human continues it.")
        async with _counting.setdefault(parent.team, asyncio.Lock()):
            if not child.is_live:
                _require_room(parent)
            text = f"[From {parent.member.label}, who gave you your task]\n{self.text}"
            await parent.team.send(
                child, parent.seat, await parent.team.tree_of(child), text, by=parent.alias
            )
        return f"Sent to {child.label}."


class ReadTask(Tool):
    """An agent's state, changed files and result, without waiting. Without a name: all that you started."""

    tool, effect = "read_task", "talks"
    name: str = ""

    def subject(self) -> str:
        return self.name

    async def run(self, desk: Desk) -> str:
        agent, board = desk.agent, desk.agent.board
        own = (member for member in board.members.values() if member.parent == agent.alias)
        members = [agent.team.walls.find(board, agent.alias, self.name)] if self.name else own
        return desk.paged("\n\n".join(map(_standing, members)) or "You have started no agent.")


TOOLS = (CreateTask, PromptTask, ReadTask)


def _require_room(parent: Agent) -> None:
    """Grandchildren count too, or each child could start as many again."""
    limit = parent.settings.max_team_agents
    at_work = [member.label for member in parent.board.family(parent.member)[1:] if member.is_live]
    if len(at_work) >= limit:
        raise ParallelError(
            f"Refused: the limit is {limit} at once (maxTeamAgents), and these are at work: "
            f"{', '.join(at_work)}. Wait for one."
        )


def _standing(member: Member) -> str:
    verdict = f", {member.verification.words}" if member.verification and not member.is_live else ""
    lines = [f"{member.label} is {member.state}{verdict}: {one_line(member.task, 200)}"]
    lines += [f"Changed: {one_line(', '.join(member.changed_files), 2000)}"] * bool(member.changed_files)
    lines += [clip(member.status or member.action if member.is_live else member.detail, 20_000)]
    return "\n".join([*filter(None, lines), *(f"Left: {end}" for end in member.loose_ends)])
