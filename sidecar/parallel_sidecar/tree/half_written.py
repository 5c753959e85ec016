"""Open files that look half written. An editor that does not announce its saves may be in the middle of one.

Taken for a change, the missing text would be deleted from the buffer and from the finished save.
"""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

WAIT_SECONDS = 1.0
BLOCK_BYTES = 4096


def looks_half_written(content: bytes | None, before: bytes | None) -> bool:
    """Writers truncate first, and then add whole blocks, which seldom end with a line."""
    if content is None or not before:
        return False
    return len(content) % BLOCK_BYTES == 0 or (before.endswith(b"\n") and not content.endswith(b"\n"))


class _Wait(NamedTuple):
    over: asyncio.Event
    timer: asyncio.TimerHandle


class HalfWritten:
    def __init__(self) -> None:
        self._waits: dict[str, _Wait] = {}

    def __contains__(self, path: object) -> bool:
        return path in self._waits

    def wait_for(self, path: str, give_up: Callable[[], None]) -> None:
        """`give_up` must call `end`."""
        if path not in self._waits:
            timer = asyncio.get_running_loop().call_later(WAIT_SECONDS, give_up)
            self._waits[path] = _Wait(asyncio.Event(), timer)

    def end(self, path: str) -> None:
        if wait := self._waits.pop(path, None):
            wait.timer.cancel()
            wait.over.set()

    def end_all(self) -> None:
        for path in list(self._waits):
            self.end(path)

    async def ended(self, path: str | None = None) -> None:
        """Without a path, it is for all that are waited for now."""
        for wait in [wait for name, wait in self._waits.items() if path in (None, name)]:
            await wait.over.wait()
