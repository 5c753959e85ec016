"""`terminal/*`: an ACP agent's commands, run like a native one's."""

import asyncio
import itertools
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import schema
from pydantic import PrivateAttr, ValidationError

from parallel_sidecar.bridges.acp.own_calls import OwnCalls, command_line
from parallel_sidecar.bridges.toolbox import Toolbox
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.shell.policy import Verdict
from parallel_sidecar.shell.run import Finished
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.tools.running import LONGEST_COMMAND_SECONDS, RunCommand
from parallel_sidecar.team.tools.tool import Tool
from parallel_sidecar.tree.disk import Disk

MAX_TERMINALS = 64
NOT_RUN = 126


class _Command(RunCommand):
    _is_granted: bool = PrivateAttr(False)
    _output: list[str] = PrivateAttr(default_factory=list)
    _code: int | None = PrivateAttr(NOT_RUN)

    async def cleared(self, agent: Agent, disk: Disk, folder: str) -> Verdict:
        return Verdict("unknown") if self._is_granted else await super().cleared(agent, disk, folder)

    async def execute(
        self, agent: Agent, folder: Path, seconds: float, show: Callable[[str], None]
    ) -> Finished:
        def keep(text: str) -> None:
            self._output.append(agent.tree.journal.keys.hide(text))
            show(text)

        self._code = None
        finished = await super().execute(agent, folder, seconds, keep)
        self._code = finished.code
        return finished


def is_terminal(tool: Tool | None) -> bool:
    return isinstance(tool, _Command)


@dataclass
class _Terminal:
    command: _Command
    byte_limit: int | None
    task: asyncio.Task[None] = field(init=False)


class Terminals:
    def __init__(self, toolbox: Toolbox, calls: OwnCalls) -> None:
        self._toolbox, self._calls = toolbox, calls
        self._open: dict[str, _Terminal] = {}
        self._numbers = itertools.count(1)

    def create(
        self,
        program: str,
        arguments: list[str],
        env: list[schema.EnvVariable],
        cwd: str,
        byte_limit: int | None,
    ) -> str:
        if self._toolbox.agent.member.role:
            raise ParallelError("Refused: your role only reads.")
        if len(self._open) >= MAX_TERMINALS:
            raise ParallelError(f"{MAX_TERMINALS} terminals are open, which is the limit. Release some.")
        if not all(re.fullmatch(r"[A-Za-z_]\w*", one.name, re.ASCII) for one in env):
            raise ParallelError("A variable's name is not valid.")
        line = command_line([program, *arguments]) if arguments else program
        exports = "".join(f"export {one.name}={shlex.quote(one.value)}; " for one in env)
        folder = self._toolbox.agent.tree.disk.resolve(cwd)
        try:
            command = _Command(command=exports + line, cwd=folder, timeout_s=LONGEST_COMMAND_SECONDS)
        except ValidationError:
            raise ParallelError("The command is empty, or has over 100,000 characters.") from None
        for call in self._calls.open.values():
            if call.cleared == (command.command, folder):  # The human is not asked twice.
                command._is_granted, call.cleared = True, None
                break
        terminal = self._open[name := str(next(self._numbers))] = _Terminal(command, byte_limit)
        terminal.task = asyncio.create_task(self._run(command))
        return name

    def output(self, name: str) -> schema.TerminalOutputResponse:
        terminal = self._named(name)
        whole = "".join(terminal.command._output).encode()
        kept = whole if terminal.byte_limit is None else whole[max(len(whole) - terminal.byte_limit, 0) :]
        status = schema.TerminalExitStatus(**_ending(terminal)) if terminal.task.done() else None
        return schema.TerminalOutputResponse(
            output=kept.decode(errors="ignore"), truncated=kept != whole, exit_status=status
        )

    async def wait(self, name: str) -> schema.WaitForTerminalExitResponse:
        terminal = self._named(name)
        await asyncio.wait([terminal.task])
        return schema.WaitForTerminalExitResponse(**_ending(terminal))

    async def kill(self, name: str) -> None:
        terminal = self._named(name)
        await asyncio.sleep(0)  # Its call may not have begun.
        for call in [call for call, tool in self._toolbox.calls.items() if tool is terminal.command]:
            call.cancel()
        await asyncio.wait([terminal.task])

    async def release(self, name: str) -> None:
        await self.kill(name)
        self._open.pop(name, None)

    def _named(self, name: str) -> _Terminal:
        if name not in self._open:
            raise ParallelError(f'There is no terminal "{name[:40]}".')
        return self._open[name]

    async def _run(self, command: _Command) -> None:
        try:
            result = (await self._toolbox.run(command.tool, command.model_dump(), command)).result
        except ParallelError as error:
            result = "".join([*command._output, str(error)])
        command._output[:] = [result]


def _ending(terminal: _Terminal) -> dict[str, Any]:
    code = terminal.command._code
    return {"signal": "SIGKILL"} if code is None or code < 0 else {"exit_code": code}
