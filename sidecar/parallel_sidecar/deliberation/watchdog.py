"""Waits for a participant's turn to end, and ends one that is silent, too slow or too dear."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from typing import NamedTuple

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.team import Run


class Patience(NamedTuple):
    """In seconds."""

    first_output: float
    stall: float
    timeout: float


class Verdict(NamedTuple):
    text: str
    is_its_fault: bool = True


async def watch(
    journal: Journal, run: Run, patience: Patience, overspent: Callable[[], str]
) -> Verdict | None:
    """Returns when the run has ended, or with why it must be ended. Waiting for the human takes no time."""
    member, launch = run.agent.member, run.agent.endpoint.launch
    if launch and launch.recipe.is_plain:  # It may print nothing before its end.
        patience = patience._replace(first_output=math.inf, stall=math.inf)
    stirred, has_spoken, calls = asyncio.Event(), False, set[tuple[int, int]]()
    worked = silent = 0.0
    since, was_working = time.monotonic(), True

    def count_time() -> None:
        nonlocal worked, silent, since, was_working
        passed = (time.monotonic() - since) * was_working
        worked, silent = worked + passed, silent + passed
        since, was_working = time.monotonic(), member.state == "working"

    def hear(event: e.Event) -> None:
        nonlocal has_spoken, silent
        count_time()
        if isinstance(event, e.ToolStarted | e.ToolFinished):
            (calls.add if isinstance(event, e.ToolStarted) else calls.discard)((event.step, event.index))
        if isinstance(event, e.Replied | e.ToolFinished) or (isinstance(event, e.Streamed) and event.text):
            silent, is_news, has_spoken = 0, not has_spoken, True
            if isinstance(event, e.Streamed) and not is_news:
                return
        stirred.set()

    stop_listening = journal.listen(hear, member.alias)
    run.task.add_done_callback(lambda _: stirred.set())
    try:
        while not run.task.done():
            stirred.clear()
            count_time()
            quiet = math.inf if calls else patience.stall if has_spoken else patience.first_output
            if reason := overspent():
                return Verdict(reason, is_its_fault=False)
            if worked >= patience.timeout:
                return Verdict(f"It had not finished after {patience.timeout:g} s.")
            if silent >= quiet:
                return Verdict(f"It {'stalled for' if has_spoken else 'gave no output in'} {quiet:g} s.")
            left = min(patience.timeout - worked, quiet - silent) if was_working else math.inf
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if left == math.inf else left):
                    await stirred.wait()
    finally:
        stop_listening()
    return None
