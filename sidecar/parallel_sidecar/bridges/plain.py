"""A terminal agent that takes its prompt as an argument, and prints its answer."""

import asyncio
import codecs
import contextlib
import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from parallel_sidecar.bridges.program import Program
from parallel_sidecar.config.settings import PROMPT
from parallel_sidecar.protocol.text import without_escapes
from parallel_sidecar.shell.reaper import Reaper

ARGUMENT_BYTES = 120 << 10
"""Linux refuses an argument of 128 KiB."""
MAX_OUTPUT_BYTES = 16 << 20


async def run_plain(
    program: Program,
    prompt: str,
    folder: Path,
    reaper: Reaper,
    extra_env: Mapping[str, str],
    on_text: Callable[[str], None],
) -> None:
    decoder, unsent, size = codecs.getincrementaldecoder("utf-8")("replace"), list[str](), 0

    def hear(output: bytes) -> None:
        nonlocal size
        program.keep(output)
        if (size := size + len(output)) > MAX_OUTPUT_BYTES:
            return program.fail("printed more than 16 MiB, which is the limit")
        # Whole lines only, so that neither an escape sequence nor a key is cut in two.
        lines, newline, rest = decoder.decode(output).rpartition("\n")
        if newline:
            on_text(without_escapes("".join([*unsent, lines, newline])))
            unsent.clear()
        return unsent.append(rest)

    program.on_output = hear
    with _argument(prompt) as argument:
        arguments = [word.replace(PROMPT, argument) for word in program.launch.recipe.command[1:]]
        async with program.running(arguments, folder, reaper, extra_env):
            await program.awaiting(asyncio.shield(program.drained))
    on_text(without_escapes("".join(unsent)))
    program.raise_any_fault()
    if program.exited.result():
        raise program.failure(program.ending())


@contextlib.contextmanager
def _argument(prompt: str) -> Iterator[str]:
    content = prompt.replace("\0", "\ufffd").encode()
    if len(content) < ARGUMENT_BYTES:
        yield content.decode()
        return
    with tempfile.TemporaryDirectory(prefix="parallel-prompt-") as folder:
        (file := Path(folder, "prompt.md")).touch(mode=0o600)
        file.write_bytes(content)
        yield (
            f"Your instructions are too long for an argument, so they are in the file {file}\n"
            f"Its SHA-256 is {hashlib.sha256(content).hexdigest()}. Check that, read all of the file, and "
            f"follow it. If the sum differs, stop and say so."
        )
