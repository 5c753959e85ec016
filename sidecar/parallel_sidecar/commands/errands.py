"""Running a command's slow part in the background, and cancelling it."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from typing import NamedTuple, TypeVar

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.errors import ParallelError, own_fault
from parallel_sidecar.protocol.methods import DocumentPiece, Ready
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, MessageView, Row, View
from parallel_sidecar.review.errands import Errand

CANCELLED = "Cancelled."
QUIET_SECONDS = 1
T = TypeVar("T")
log = logging.getLogger(__name__)


class Done(NamedTuple):
    news: Ready
    """For a client that stays. What is ready never opens by itself."""
    view: View | None
    """For `prl`, which waits."""


async def in_background(caller: Caller, title: str, work: Callable[[Errand], Awaitable[Done]]) -> View:
    finished: asyncio.Future[Done] = asyncio.get_running_loop().create_future()

    async def run(errand: Errand) -> None:
        try:
            done = await work(errand)
        except (Exception, asyncio.CancelledError) as error:
            text = f"{title}: {_cause(error)}"
            done = Done(
                Ready(level="info" if text.endswith(CANCELLED) else "error", text=text),
                MessageView(level="error", text=text),
            )
        finished.set_result(done)
        if not caller.is_one_shot:
            caller.outlet.say_ready(done.news.model_copy(update={"text": visible(done.news.text)}))

    errand = caller.workspace.errands.start(title, run)
    caller.own(errand.task)
    if caller.is_one_shot and (view := (await asyncio.shield(finished)).view):
        return view
    text = f"{title} is under way. You are told when it is ready; /cancel stops it."
    return MessageView(text=text, data={"errand": errand.number})


async def with_progress(
    caller: Caller, title: str, work: Callable[[Callable[[str], None]], Coroutine[None, None, T]]
) -> T:
    """For what a command waits for. If that takes long, it shows as an errand, and can be cancelled."""
    errand: Errand | None = None
    latest = ""

    def report(progress: str) -> None:
        nonlocal latest
        latest = progress
        if errand:
            errand.report(progress)

    task = asyncio.create_task(work(report))

    async def watch(_: Errand) -> None:
        with contextlib.suppress(Exception):  # The command reports it.
            await task

    try:
        await asyncio.wait([task], timeout=QUIET_SECONDS)
        if not task.done():
            errand = caller.workspace.errands.start(title, watch)
            errand.report(latest)
            caller.own(errand.task)
            await asyncio.wait([task])
    finally:
        task.cancel()
    if task.cancelled():
        raise ParallelError(CANCELLED)
    return task.result()


def streaming(
    caller: Caller, title: str, work: Callable[[Errand, Callable[[str], None]], Awaitable[None]]
) -> str:
    """Returns the id of the stream that `work` writes to."""
    stream = secrets.token_hex(4)

    def write(text: str) -> None:
        caller.outlet.send_piece(DocumentPiece(stream=stream, text=visible(text)))

    async def run(errand: Errand) -> None:
        problem = None
        try:
            await work(errand, write)
        except (Exception, asyncio.CancelledError) as error:
            problem = visible(_cause(error))
        caller.outlet.send_piece(DocumentPiece(stream=stream, done=True, error=problem))

    caller.own(caller.workspace.errands.start(title, run).task)
    return stream


def _cause(error: BaseException) -> str:
    if isinstance(error, asyncio.CancelledError):
        return CANCELLED
    if isinstance(error, ParallelError):
        return str(error)
    log.error("An errand failed", exc_info=error)
    return own_fault(error)


def errand_rows(caller: Caller) -> list[Row]:
    return [
        Row(
            id=f"errand/{number}",
            label=errand.title,
            detail=errand.progress,
            state="working",
            actions=[Action(title="Cancel", command=f"/cancel {number}")],
        )
        for number, errand in caller.workspace.errands.running.items()
    ]


async def cancel(caller: Caller, number: int | None) -> View:
    errands = caller.workspace.errands
    if not (chosen := [errand for errand in errands.running.values() if number in (None, errand.number)]):
        raise ParallelError("Nothing of the kind is under way. /stop stops an agent.")
    await errands.cancel(chosen)
    return MessageView(text=f"Cancelled: {', '.join(errand.title for errand in chosen)}.")


def _running(caller: Caller) -> dict[str, str]:
    return {str(number): errand.title for number, errand in caller.workspace.errands.running.items()}


COMMANDS = (
    Command(
        "cancel",
        "Cancel a Tour or Answer",
        "Cancel the tours, answers and reviews that are being written, or one of them",
        cancel,
        (Argument("number", "number", "Which one", choices=_running, asked=False),),
    ),
)
