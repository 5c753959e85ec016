"""An external agent's process: its start, its signs of life, its last output, and its end."""

import asyncio
import contextlib
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from parallel_sidecar.config.recipe import Launch
from parallel_sidecar.models.chat import ModelError
from parallel_sidecar.protocol.text import indented, visible, without_escapes
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.shell.run import GRACE_SECONDS, signal_group, unattended

KEPT_BYTES = 16_000
SHOWN_LINES, SHOWN_CHARS = 20, 2000
T = TypeVar("T")


class Program(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, launch: Launch, hide_keys: Callable[[str], str]) -> None:
        self.launch = launch
        self.on_output: Callable[[bytes], None] = self.keep
        self.is_excused: Callable[[], bool] = lambda: False
        """Whether it is silent because it waits for us."""
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        """Done once it has ended, and all that it printed has been read."""
        self._fault: asyncio.Future[str] = loop.create_future()
        self.hide_keys, self._last_output, self._heard_at = hide_keys, bytearray(), time.monotonic()

    @contextlib.asynccontextmanager
    async def running(
        self, arguments: Sequence[str], folder: Path, reaper: Reaper, extra_env: Mapping[str, str]
    ) -> AsyncIterator[None]:
        """It has a process group of its own, all of which ends with the block."""
        launch, recipe = self.launch, self.launch.recipe
        env = unattended(launch.env, launch.keys)
        env |= {name: launch.env[name] for name in recipe.keys if name in launch.env}
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *(recipe.find(launch.env), *arguments),
                cwd=folder,
                env={**env, **recipe.env, **extra_env, "PWD": str(folder)},
                stdin=asyncio.subprocess.DEVNULL if recipe.is_plain else asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"{recipe.title} could not start: {error}") from error
        reaper.add(group := self._transport.get_pid())
        try:
            yield
        finally:
            try:
                signal_group(group, signal.SIGTERM)
                await asyncio.wait([self.exited], timeout=GRACE_SECONDS)
            finally:
                signal_group(group, signal.SIGKILL)
                reaper.discard(group)
                self._transport.close()

    async def awaiting(self, work: Awaitable[T]) -> T:
        """Raises if the program stalls or misbehaves first."""
        working, limit = asyncio.ensure_future(work), self.launch.silence_seconds
        self.note_life()
        try:
            while not working.done():
                self.raise_any_fault()
                if self.is_excused():
                    self.note_life()
                if (left := self._heard_at + limit - time.monotonic()) <= 0:
                    raise self.failure(f"gave no sign of life for {limit:g} s (agentSilenceSeconds)")
                await first_of(working, self._fault, seconds=left)
        finally:
            working.cancel()
        return working.result()

    def note_life(self) -> None:
        self._heard_at = time.monotonic()

    def write(self, data: bytes) -> None:
        stdin = self._transport.get_pipe_transport(0)
        if isinstance(stdin, asyncio.WriteTransport) and not stdin.is_closing():
            stdin.write(data)

    def keep(self, output: bytes) -> None:
        self._last_output += output
        del self._last_output[:-KEPT_BYTES]

    def fail(self, cause: str) -> None:
        if not self._fault.done():
            self._fault.set_result(cause)
            self.on_output = lambda _: None

    def raise_any_fault(self) -> None:
        if self._fault.done():
            raise self.failure(self._fault.result())

    def ending(self) -> str:
        code = self.exited.result()
        return f"ended with exit code {code}" if code >= 0 else f"was killed by signal {-code}"

    def failure(self, cause: str, remedy: str = "") -> ModelError:
        output = self.hide_keys(without_escapes(self._last_output.decode(errors="replace")))
        last = visible("\n".join(output.strip().split("\n")[-SHOWN_LINES:])[-SHOWN_CHARS:])
        said = self.hide_keys(f"{self.launch.recipe.title} {cause.rstrip('.')}. {remedy}".rstrip())
        return ModelError(f"{said}\nIts last output:\n{indented(last, 2)}" if last else said)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self.on_output if fd == 1 else self.keep)(data)
        if self.launch.recipe.is_plain:  # Of one that speaks ACP, only messages count.
            self.note_life()

    def process_exited(self) -> None:
        if not self.exited.done():
            self.exited.set_result(self._transport.get_returncode() or 0)
        # A child that it left behind may hold the pipes open.
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self.connection_lost, None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.drained.done():
            self.drained.set_result(None)


async def first_of(*futures: asyncio.Future[Any], seconds: float | None = None) -> None:
    await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
