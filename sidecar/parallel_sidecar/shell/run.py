"""Runs an agent's commands: no input, no pager, a time limit, and a process group of their own."""

import asyncio
import codecs
import contextlib
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import SHORTEST_KEY
from parallel_sidecar.protocol.text import without_escapes
from parallel_sidecar.shell.reaper import Reaper

KEPT_BYTES = 512 << 10
"""Of the start of the output, and as much again of its end."""
MAX_OUTPUT_BYTES = 256 << 20
STREAMED_BYTES = 64 << 10
GRACE_SECONDS = 1

_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_SEQUENCE_EDITOR": "false",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
}
# These lead somewhere else than they seem: another folder, the human's editor, the git that started it.
_WITHHELD = ("CDPATH", "NVIM", "VSCODE_", "ELECTRON_RUN_AS_NODE", "GIT_ASKPASS", "GIT_DIR", "GIT_INDEX_FILE")


class Finished(NamedTuple):
    output: str
    code: int | None
    """None if it was killed."""
    cause: str = ""
    """Why it was killed."""


def unattended(env: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    """A client's environment without provider keys, and with nothing that would wait for a person."""

    def is_withheld(name: str, value: str) -> bool:
        holds_key = any(key in value for key in keys if len(key) >= SHORTEST_KEY)
        return holds_key or name.startswith(_WITHHELD) or (name.endswith("_KEY") and value.strip() in keys)

    return {name: value for name, value in env.items() if not is_withheld(name, value)} | _UNATTENDED


class Venue(Protocol):
    """A place for commands other than this machine."""

    @property
    def is_running(self) -> bool: ...

    async def run(self, command: str, folder: Path, seconds: float, output: "Output") -> int | None:
        """None if it was killed. It closes the output's `write_end`."""

    def jobs(self) -> dict[int, str]: ...

    def end_job(self, number: int) -> None: ...

    def close(self) -> None: ...


class Shell:
    """One agent's commands. What they leave running ends with `close`."""

    def __init__(self, env: Mapping[str, str], keys: Collection[str], reaper: Reaper) -> None:
        self.env = unattended(env, keys)
        self.wrapper: list[str] = []
        """The sandbox's words, which go before each command."""
        self.venue: Venue | None = None
        """If set, it runs the commands."""
        self.entering = asyncio.Lock()
        """Held while the sandbox or the venue is being made."""
        self._reaper = reaper
        self._jobs: dict[int, str] = {}
        self._outputs: list[Output] = []
        self._temporary: Path | None = None

    def temporary(self) -> Path:
        """A folder that lasts as long as this shell."""
        self._temporary = self._temporary or Path(tempfile.mkdtemp(prefix="parallel-agent-")).resolve()
        return self._temporary

    def jobs(self) -> dict[int, str]:
        """The commands that left something running, by process group."""
        for group in [group for group in self._jobs if not _is_still_ours(group)]:
            del self._jobs[group]
            self._reaper.discard(group)
        return self._jobs | (self.venue.jobs() if self.venue else {})

    def end_job(self, group: int) -> None:
        if self.venue and group not in self._jobs:
            self.venue.end_job(group)
            return
        signal_group(group, signal.SIGKILL)
        del self._jobs[group]
        self._reaper.discard(group)

    async def run(
        self, command: str, folder: Path, seconds: float, on_output: Callable[[str], None]
    ) -> Finished:
        output = Output(on_output)
        self._outputs = [*(other for other in self._outputs if other.is_open), output]
        code = await (self.venue.run if self.venue else self._run_here)(command, folder, seconds, output)
        if code is not None:
            return Finished(output.take(), code)
        cause = "its output passed 256 MiB" if output.flooded.done() else f"it timed out after {seconds:g} s"
        return Finished(output.take(), None, cause)

    async def _run_here(self, command: str, folder: Path, seconds: float, output: "Output") -> int | None:
        try:
            process = await asyncio.create_subprocess_exec(
                *self.wrapper,
                *(shutil.which("bash", path=self.env.get("PATH")) or "/bin/sh", "-c", command),
                cwd=folder,
                env=self.env | {"PWD": str(folder)},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output.write_end,
                stderr=output.write_end,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ParallelError(f"The command could not start: {error}") from error
        finally:
            os.close(output.write_end)
        self._reaper.add(process.pid)
        ended = asyncio.ensure_future(process.wait())
        try:
            await asyncio.wait([ended, output.flooded], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            killed = not ended.done()
            if killed:
                signal_group(process.pid, signal.SIGTERM)
                try:
                    await asyncio.wait([ended], timeout=GRACE_SECONDS)
                finally:
                    signal_group(process.pid, signal.SIGKILL)
            if not killed and signal_group(process.pid, 0):
                self._jobs[process.pid] = command
            else:
                self._reaper.discard(process.pid)
        return None if killed else process.returncode

    def close(self) -> None:
        for group in self.jobs():
            self.end_job(group)
        if self.venue:
            self.venue.close()
        for output in self._outputs:
            output.close()
        if self._temporary:
            threading.Thread(target=shutil.rmtree, args=(self._temporary, True)).start()


def _is_still_ours(group: int) -> bool:
    try:
        os.getpgid(group)  # Its leader is gone, so a process with this id belongs to someone else.
    except ProcessLookupError:
        return signal_group(group, 0)
    return False


def signal_group(group: int, number: int) -> bool:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


class Output:
    """A pipe that is read for as long as anyone writes to it, so that a background job never blocks."""

    def __init__(self, on_output: Callable[[str], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._read_end, self.write_end = os.pipe()
        self.is_open = True
        self.flooded: asyncio.Future[Any] = self._loop.create_future()
        self._on_output: Callable[[str], None] | None = on_output
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head, self._tail, self._unsent, self._size = bytearray(), bytearray(), "", 0
        os.set_blocking(self._read_end, False)
        self._loop.add_reader(self._read_end, self._read)

    def take(self) -> str:
        """All that was written so far. Later output is dropped."""
        for _ in range(16):  # More than a pipe holds, yet bounded: a background job may write for ever.
            if not self._read():
                break
        self._on_output = None
        left_out = self._size - len(self._head) - len(self._tail)
        gap = f"\n[… {left_out:,} bytes left out …]\n".encode() if left_out else b""
        return without_escapes((self._head + gap + self._tail).decode(errors="replace"))

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._loop.remove_reader(self._read_end)
            os.close(self._read_end)

    def _read(self) -> bool:
        try:
            piece = os.read(self._read_end, 1 << 16) if self.is_open else b""
        except BlockingIOError:
            return False
        if not piece:
            self.close()
            return False
        self.add(piece)
        if self._size > MAX_OUTPUT_BYTES:
            self.close()
            self.flooded.set_result(None)
        return True

    def add(self, piece: bytes) -> None:
        if self._on_output and self._size < STREAMED_BYTES:
            # Whole lines only, so that neither an escape sequence nor a key is cut in two.
            lines, newline, self._unsent = (self._unsent + self._decoder.decode(piece)).rpartition("\n")
            if newline:
                self._on_output(without_escapes(lines + newline))
        room = KEPT_BYTES - len(self._head)
        self._head += piece[:room]
        self._tail += piece[room:]
        del self._tail[:-KEPT_BYTES]
        self._size += len(piece)
