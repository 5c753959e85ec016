"""One agent's container, and its commands in it.

Killing an engine's client ends nothing inside. So the container and each command read a pipe from the
sidecar, and end when that closes, which it also does when the sidecar is killed.
"""

import asyncio
import contextlib
import os
import secrets
import signal
from collections.abc import Sequence
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_engine import NOWHERE, Engine, Mount
from parallel_sidecar.protocol.text import one_line, without_escapes
from parallel_sidecar.shell.programs import ProgramFailed
from parallel_sidecar.shell.run import GRACE_SECONDS, Output
from parallel_sidecar.team.chores import Chores

START_SECONDS, END_SECONDS = 120, 10
_READY, _LEFT_A_JOB = "parallel-ready", "parallel-left-a-job"
# While the shell waits for cat, it also reaps orphans.
_LIFE = f"echo {_READY}; cat >/dev/null; exit"
# Takes a file of variables, and the command. It stays for as long as its process group has other members.
_COMMAND = f"""\
exec 3<&0 4>&2 </dev/null 2>&1
trap : TERM
{{ trap '' TERM; read -r _ <&3; kill -TERM 0; sleep {GRACE_SECONDS}; kill -KILL 0; }} >/dev/null 2>&1 4>&- &
watcher=$!
has_job() {{
  for file in /proc/[0-9]*/stat; do
    read -r stat <"$file" || continue
    set -- ${{stat%% *}} ${{stat##*) }}
    [ "$4" = $$ ] && [ "$2" != Z ] && [ "$1" != $$ ] && [ "$1" != $watcher ] && return
  done 2>/dev/null
  return 1
}}
(. "$1" && exec "$(command -v bash || echo /bin/sh)" -c "$2") 3<&- 4>&-
code=$?
if has_job; then
  sleep 0.2 2>/dev/null
  echo "{_LEFT_A_JOB} $code" >&4
  while has_job; do sleep 1; done
fi
kill -KILL $watcher
exit $code
"""
Process = asyncio.subprocess.Process


class Container:
    def __init__(self, engine: Engine, task: str, variables: Path, chores: Chores) -> None:
        """`variables` is a script that sets the commands' environment, which so stays out of `ps`."""
        self._engine, self._variables, self._chores = engine, variables, chores
        self._name = f"parallel-{task}-{secrets.token_hex(4)}"
        self._life: Process | None = None
        self._jobs: dict[int, tuple[Process, str]] = {}
        self.removal: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._life and self._life.returncode is None and not self.removal)

    async def start(self, image: str, mounts: Sequence[Mount]) -> None:
        words, said = self._engine.to_run(self._name, image, mounts, _LIFE), b""
        try:
            self._life = life = await self._spawn(words, asyncio.subprocess.PIPE, asyncio.subprocess.STDOUT)
            assert life.stdout
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(START_SECONDS):
                    while piece := await life.stdout.read(4096):
                        if _READY.encode() in (said := said[-4096:] + piece):
                            return
            cause = one_line(without_escapes(said.decode(errors="replace")), 400) or "it gave no answer"
            raise ParallelError(f"{self._engine.title} could not start the container: {cause.rstrip('.')}.")
        except BaseException:
            self.close()
            raise

    async def run(self, command: str, folder: Path, seconds: float, output: Output) -> int | None:
        words = self._engine.to_execute(self._name, folder, _COMMAND, str(self._variables), command)
        try:
            process = await self._spawn(words, output.write_end, asyncio.subprocess.PIPE)
        finally:
            os.close(output.write_end)
        ended = asyncio.ensure_future(self._exit_code(process, command, output))
        try:
            await asyncio.wait([ended, output.flooded], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if is_killed := ended.cancel():
                await self._chores.see_through(self._end(process))
        return None if is_killed else ended.result()

    def jobs(self) -> dict[int, str]:
        self._jobs = {pid: job for pid, job in self._jobs.items() if job[0].returncode is None}
        return {pid: command for pid, (_, command) in self._jobs.items()}

    def end_job(self, number: int) -> None:
        self._chores.start(self._end(self._jobs.pop(number)[0]))

    def close(self) -> None:
        self.removal = self.removal or self._chores.start(self._remove())

    async def _exit_code(self, process: Process, command: str, output: Output) -> int:
        """Standard error has only the engine's own complaints, and the word that a job stays behind."""
        assert process.stderr
        said = b""
        while piece := await process.stderr.read(4096):
            said = said[-4096:] + piece
            _, mark, code = said.partition(_LEFT_A_JOB.encode())
            if mark and code.endswith(b"\n") and code.strip().isdigit():
                self._jobs[process.pid] = process, command
                return int(code)
        output.add(said)
        return await process.wait()

    async def _end(self, process: Process) -> None:
        """If a command does not end when it is told to, its whole container goes."""
        if not await _hang_up(process):
            self.close()

    async def _remove(self) -> None:
        clients = [*filter(None, [self._life]), *(process for process, _ in self._jobs.values())]
        self._jobs = {}
        await asyncio.gather(*map(_hang_up, clients))
        with contextlib.suppress(ProgramFailed):  # As a rule it has removed itself.
            await self._engine.remove(self._name)

    async def _spawn(self, words: list[str], stdout: int, stderr: int) -> Process:
        try:
            return await asyncio.create_subprocess_exec(
                *words,
                cwd=NOWHERE,
                env=self._engine.env,
                stdin=asyncio.subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ParallelError(f"The command could not start: {error}") from error


async def _hang_up(client: Process) -> bool:
    """Whether it then ended by itself."""
    assert client.stdin
    client.stdin.close()
    try:
        async with asyncio.timeout(END_SECONDS):
            await client.wait()
    except TimeoutError:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(client.pid, signal.SIGKILL)
        return False
    return True
