"""Work that outlives the client that asked for it, and keeps the sidecar from leaving."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from parallel_sidecar.errors import ParallelError

T = TypeVar("T")
log = logging.getLogger(__name__)


class Chores:
    def __init__(self) -> None:
        self.running: set[asyncio.Task[Any]] = set()
        self.on_change: list[Callable[[], None]] = []

    def start(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        self.running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._end)
        self._changed()
        return task

    async def see_through(self, work: Coroutine[None, None, T]) -> T:
        """Waits for the result. The work goes on if the caller is cancelled."""
        return await asyncio.shield(self.start(work))

    def _end(self, task: asyncio.Task[Any]) -> None:
        self.running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, ParallelError):
            log.error("A chore failed", exc_info=error)
        self._changed()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()
