"""Runs a command that serves the app, for as long as its pictures take."""

import asyncio
import contextlib
import secrets
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from parallel_sidecar.companions.preview import strays
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.shell.run import Finished, Shell
from parallel_sidecar.team.tools.running import ending

MARK = "PARALLEL_CAPTURE"
LONGEST_SECONDS = 24 * 3600
KNOCK_SECONDS = 0.1
SHOWN_CHARS = 1500


class Server:
    """One command's. The shell is its alone."""

    def __init__(self, name: str, shell: Shell) -> None:
        self._name, self._shell, token = name, shell, secrets.token_hex(8)
        self._mark, self._output = f"{MARK}={token}", ""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        shell.env |= {"PORT": str(self.port), "HOST": "127.0.0.1", "BROWSER": "none", MARK: token}

    @contextlib.asynccontextmanager
    async def running(self, command: str, folder: Path, seconds: float) -> AsyncIterator[str]:
        """Gives its address once it listens. However the block ends, so do the command's processes."""
        watcher = self._watcher()
        run = asyncio.create_task(self._shell.run(command, folder, LONGEST_SECONDS, self._hear))
        try:
            await self._wait_for_it(run, seconds)
            yield f"http://localhost:{self.port}"
        finally:
            try:
                run.cancel()
                await asyncio.wait([run])
            finally:
                self._shell.close()
                strays.end_marked(self._mark)
                with watcher:
                    watcher.kill()

    async def is_listening(self) -> bool:
        for host in ("127.0.0.1", "::1"):
            with contextlib.suppress(OSError):
                (await asyncio.open_connection(host, self.port))[1].close()
                return True
        return False

    async def has_survived(self) -> bool:
        """As one does that a container engine or a service manager started for the command."""
        for _ in range(20):
            if not await self.is_listening():
                return False
            await asyncio.sleep(KNOCK_SECONDS)
        return True

    def failure(self, what: str) -> ParallelError:
        said = self._output.strip()
        return ParallelError(f'The "{self._name}" server {what}' + f" It said:\n{said}" * bool(said))

    async def _wait_for_it(self, run: asyncio.Task[Finished], seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                while True:
                    has_ended, is_listening = run.done(), await self.is_listening()
                    if is_listening:
                        return
                    if has_ended and (run.result().code != 0 or not await self._has_processes()):
                        self._output = run.result().output[-SHOWN_CHARS:]
                        raise self.failure(f"ended before it listened on $PORT. {ending(run.result())}")
                    await asyncio.sleep(KNOCK_SECONDS)
        except TimeoutError:
            raise self.failure(f"did not listen on $PORT in {seconds:g} s (previewSeconds).") from None

    def _watcher(self) -> subprocess.Popen[bytes]:
        """It outlives a sidecar that is killed, to end what has left the command's group."""
        return subprocess.Popen(
            [sys.executable, "-IS", strays.__file__, self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={name: value for name, value in self._shell.env.items() if name != MARK},
            start_new_session=True,
        )

    def _hear(self, text: str) -> None:
        self._output = (self._output + text)[-SHOWN_CHARS:]

    async def _has_processes(self) -> bool:
        return bool(self._shell.jobs() or await asyncio.to_thread(strays.marked_groups, self._mark))
