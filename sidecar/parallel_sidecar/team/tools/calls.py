"""Runs the tool calls of one reply: in order, neighbouring reads at once, and a result for each."""

import asyncio
import logging
from itertools import groupby

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import ToolCall, ToolFinished, ToolStarted
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.agent import Agent, Halt, Interrupted
from parallel_sidecar.team.tools.table import TOOLS, parse
from parallel_sidecar.team.tools.tool import Desk, Tool

STEERED = "Not run: the human sent a message first."
_READ_ONLY = {
    "ask": "Refused: you were asked a question, and cannot write or run commands.",
    "plan": "Refused: writes wait until the human approves your plan. Call propose_plan.",
}
log = logging.getLogger(__name__)


async def run_calls(desk: Desk, calls: list[ToolCall]) -> list[ToolFinished]:
    def batch(numbered: tuple[int, ToolCall]) -> int:
        index, call = numbered
        return -1 if call.name in TOOLS and TOOLS[call.name].effect == "reads" else index

    results: list[ToolFinished] = []
    for _, neighbours in groupby(enumerate(calls), batch):
        await desk.agent.hold()
        work = [_run_call(desk, index, call, results) for index, call in neighbours]
        results += await asyncio.gather(*work) if len(work) > 1 else [await work[0]]
    return results


def skip(desk: Desk, index: int, call: ToolCall, reason: str) -> ToolFinished:
    return _finish(desk, index, call, call.name, reason, ok=False)


async def _run_call(desk: Desk, index: int, call: ToolCall, earlier: list[ToolFinished]) -> ToolFinished:
    if desk.agent.member.unread:
        return skip(desk, index, call, STEERED)
    if call.name == "task_complete" and any(_is_failed_change(result) for result in earlier):
        return skip(desk, index, call, "Not run: a change in this same reply failed. Look at that first.")
    return await run_call(desk, index, call)


async def run_call(desk: Desk, index: int, call: ToolCall, tool: Tool | None = None) -> ToolFinished:
    """`tool` is the call, if that has been read already."""
    agent, title = desk.agent, call.name
    try:
        tool = tool or parse(call, desk.tools)
        title = f"{call.name} {one_line(tool.subject(), 200)}".rstrip()
        started = ToolStarted(agent=agent.alias, step=desk.step, index=index, name=call.name, title=title)
        started.path, started.line = tool.place(desk)
        agent.tree.journal.record(started)
        desk.index = index
        result = await _permitted(desk, tool)
    except ParallelError as error:
        return _finish(desk, index, call, title, str(error), ok=False)
    except Interrupted:
        return _finish(desk, index, call, title, STEERED, ok=False)
    except Halt:
        raise
    except Exception as error:
        log.exception("The tool %s failed", call.name)
        return _finish(desk, index, call, title, f"The tool failed: {error!r}", ok=False)
    return _finish(desk, index, call, title, result, ok=True)


async def _permitted(desk: Desk, tool: Tool) -> str:
    await permit(desk.agent, tool.effect)
    return await tool.run(desk)


async def permit(agent: Agent, effect: str) -> None:
    """Returns if the agent's mode allows a tool with this effect, here and now."""
    mode = agent.member.mode
    if (mode in _READ_ONLY and effect == "changes") or (mode == "ask" and effect == "runs"):
        raise ParallelError(_READ_ONLY[mode])
    if effect == "changes":
        await agent.confirm_position()


def _is_failed_change(result: ToolFinished) -> bool:
    return not result.ok and result.name in TOOLS and TOOLS[result.name].effect in ("changes", "runs")


def _finish(desk: Desk, index: int, call: ToolCall, title: str, result: str, *, ok: bool) -> ToolFinished:
    finished = ToolFinished(
        agent=desk.agent.alias, step=desk.step, index=index, name=call.name, title=title, ok=ok, result=result
    )
    return desk.agent.tree.journal.record(finished)
