"""Programs that Parallel runs for the human, not for an agent: gh, tmux, the clipboard's readers."""

import asyncio
import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, without_escapes

MAX_OUTPUT_BYTES = 32 << 20


class ProgramFailed(ParallelError):
    """Its text ends with what the program said."""

    def __init__(self, text: str, code: int | None = None) -> None:
        super().__init__(text)
        self.code = code


class NotInstalled(ProgramFailed):
    pass


async def output_of(
    command: Sequence[str], env: Mapping[str, str], folder: Path, seconds: float = 30
) -> bytes:
    name, *arguments = command
    if not (program := shutil.which(name, path=env.get("PATH", ""))):
        raise NotInstalled(f"{name} is not on PATH.")
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            program,
            *arguments,
            env=env,
            cwd=folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )
    except OSError as error:
        raise ProgramFailed(f"{name} cannot be run: {error.strerror}.") from None
    try:
        async with asyncio.timeout(seconds):
            output, said = await asyncio.gather(_all(name, process.stdout), _all(name, process.stderr))
            code = await process.wait()
    except TimeoutError:
        raise ProgramFailed(f"{name} gave no answer in {seconds:g} s.") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if code:
        cause = one_line(without_escapes((said or output).decode(errors="replace")), 400)
        raise ProgramFailed(f"{name} failed: {cause.rstrip('.') or f'exit code {code}'}.", code)
    return output


@contextlib.contextmanager
def as_file(text: str) -> Iterator[Path]:
    """For a text that is too long for an argument."""
    with tempfile.TemporaryDirectory(prefix="parallel-text-") as scratch:
        (file := Path(scratch, "text")).write_bytes(text.encode())
        yield file


async def _all(name: str, stream: asyncio.StreamReader | None) -> bytes:
    assert stream
    try:
        await stream.readexactly(MAX_OUTPUT_BYTES)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise ProgramFailed(f"{name} wrote more than 32 MiB, which is the limit.")
