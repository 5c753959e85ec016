"""Our tools, for an agent whose loop runs in another program."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from parallel_sidecar.bridges.transcript import Transcript
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.methods import ToolResult
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.review.rating_tools import ConfidencePublish
from parallel_sidecar.team.agent import Agent, Halt, Outcome
from parallel_sidecar.team.extras import Extras
from parallel_sidecar.team.instructions import Instructions
from parallel_sidecar.team.tools.calls import STEERED, run_call, skip
from parallel_sidecar.team.tools.talking import FinishItemsPublish
from parallel_sidecar.team.tools.tool import Desk, Tool

MAX_AT_ONCE = 64
PAGE_CHARS = 18_000
"""With the news, a result stays below the 25,000 characters at which agents begin to cut one."""
GatherNews = Callable[[Agent], Awaitable[None]]


class Offer(NamedTuple):
    usable: dict[str, type[Tool]]
    schemas: list[dict[str, Any]]


def offer(extras: Extras, mode: e.Mode, extra_tools: Collection[str]) -> Offer:
    usable, schemas = extras.tools_for(mode, extra_tools)
    ours: tuple[type[Tool], ...] = () if mode == "ask" else (ConfidencePublish, FinishItemsPublish)
    added = {tool.tool: tool for tool in ours if tool.tool not in usable}
    return Offer(usable | added, schemas + [tool.schema_for_model() for tool in added.values()])


class Toolbox:
    """For one run. Calls may overlap, and each has a step of its own."""

    def __init__(self, agent: Agent, extras: Extras, gather_news: GatherNews, transcript: Transcript) -> None:
        member = agent.member
        self.agent, self.transcript, self._gather_news = agent, transcript, gather_news
        self.offer = (
            Offer(*extras.tools_of(member)) if member.role else offer(extras, member.mode, member.extra_tools)
        )
        self.desk = Desk(
            agent, Instructions(agent.tree.disk), self.offer.usable, extras.objection, PAGE_CHARS
        )
        self.passes_messages = True
        """The human's messages go into results, since there is no other way to the agent."""
        self.last_step: int | None = None
        self.outcome: Outcome | None = None
        self.ended = asyncio.Event()
        """Set when a call has ended the task."""
        self.halt: asyncio.Future[Halt] = asyncio.get_running_loop().create_future()
        self.calls: dict[asyncio.Task[e.ToolFinished], Tool | None] = {}
        """Those under way, each with its tool if the caller brought one."""
        self._last_news = ""
        self._is_closed = False

    async def answer(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """A call that came through MCP."""
        try:
            finished = await self.run(name, arguments)
        except ParallelError as error:
            return ToolResult(text=str(error), ok=False)
        agent = self.agent
        said = list(agent.member.unread) if self.passes_messages else []
        if said:
            agent.listen_again()
            heading = "[A message for you, passed on by Parallel]"
            self._tell("\n".join([heading, *said]), steering=len(said))
            said, self.outcome = [heading, *said], None
        elif self.outcome:
            self.ended.set()
            return ToolResult(text=f"{finished.result} Your task has ended.", ok=finished.ok)
        self._last_news = await self.news()
        self._tell(self._last_news)
        text = "\n\n".join(filter(None, [finished.result, "\n".join(said), self._last_news]))
        return ToolResult(text=text, ok=finished.ok)

    async def run(self, name: str, arguments: dict[str, Any], tool: Tool | None = None) -> e.ToolFinished:
        """Raises only if the call got no result."""
        if self._is_closed or self.halt.done():
            raise ParallelError("This agent has been stopped. Do nothing more.")
        if len(self.calls) >= MAX_AT_ONCE:
            raise ParallelError(f"{MAX_AT_ONCE} calls are under way, which is the limit.")
        task = asyncio.create_task(self._run(well_formed(name)[:100], arguments, tool))
        self.calls[task] = tool
        task.add_done_callback(self.calls.pop)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise ParallelError("Interrupted: the agent was stopped. It may have taken effect in part.")
        return task.result()

    def begin_step(self, name: str, arguments: object) -> e.ToolCall:
        if self.last_step is not None and self.transcript.step >= self.last_step:
            limit = self.agent.settings.max_steps_per_agent
            self.stop(Halt(f"Reached the limit of {limit} steps. /resume or a message continues it."))
        if halt := self.overspent():
            self.stop(halt)
        return self.transcript.call(name, well_formed(json.dumps(arguments, ensure_ascii=False)))

    def overspent(self) -> Halt | None:
        limit = self.agent.settings.max_cost_per_agent
        if limit and self.transcript.dollars >= limit:
            return Halt(f"Reached the spending limit of ${limit:g}. /resume or a message continues it.")
        return None

    def stop(self, halt: Halt) -> None:
        if not self.halt.done():
            self.halt.set_result(halt)

    async def news(self) -> str:
        agent = self.agent
        agent.tree.lookout.glance_at(agent.guard.beliefs.paths())
        await self._gather_news(agent)
        if not agent.member.unread:
            agent.nudged.clear()
        return agent.awareness.take(agent.guard.beliefs.paths())

    def doubt_the_last_results(self) -> str:
        """After a turn was cut short, its model may never have seen them. Returns the news that they held."""
        self.agent.guard.beliefs.forget_readings()
        news, self._last_news = self._last_news, ""
        return news

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.sleep(0)  # A task that is cancelled before its first step never cleans up.
        for task in self.calls:
            task.cancel()
        if self.calls:
            await asyncio.wait(self.calls)

    async def _run(self, name: str, arguments: dict[str, Any], tool: Tool | None) -> e.ToolFinished:
        agent = self.agent
        await agent.hold()
        call = self.begin_step(name, arguments)
        desk = replace(self.desk, step=self.transcript.step)
        if self.halt.done() or agent.member.unread:
            return skip(
                desk, 0, call, "Not run: the agent is being stopped." if self.halt.done() else STEERED
            )
        # We cannot see where a model's replies end. One that goes on from reading has seen what it read.
        if getattr(self.offer.usable.get(name), "effect", "") != "reads":
            agent.guard.beliefs.arrive()
        try:
            finished = await run_call(desk, 0, call, tool)
        except Halt as halt:
            self.stop(halt)
            return skip(desk, 0, call, str(halt))
        except asyncio.CancelledError:
            skip(desk, 0, call, "Interrupted. It may have taken effect in part.")
            raise
        self.outcome = desk.outcome or self.outcome
        return finished

    def _tell(self, text: str, steering: int = 0) -> None:
        if text:
            self.agent.tree.journal.record(
                e.Told(agent=self.agent.alias, place="result", text=text, steering=steering)
            )
