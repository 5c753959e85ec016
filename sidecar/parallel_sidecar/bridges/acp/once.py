"""One question to an ACP program, which is allowed nothing."""

from pathlib import Path
from typing import Any

from acp import schema

from parallel_sidecar.bridges.acp.session import Session, choice, dollars, spoken, usage_of
from parallel_sidecar.bridges.as_model import Say
from parallel_sidecar.bridges.program import Program
from parallel_sidecar.config.recipe import Handover
from parallel_sidecar.protocol.events import Usage
from parallel_sidecar.shell.reaper import Reaper


class _Listener:
    def __init__(self, say: Say, notices: tuple[str, ...]) -> None:
        self._say, self._notices = say, notices
        self.cost: float | None = None

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        self.cost = dollars(update) or self.cost
        if piece := spoken(update, self._notices):
            self._say(*piece)

    async def request_permission(
        self, session_id: str, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        return choice(options, allow=False)


async def ask_once(program: Program, prompt: str, folder: Path, reaper: Reaper, say: Say) -> Usage:
    listener = _Listener(say, program.launch.recipe.notices)
    async with Session.started(program, listener, Handover(folder, None, ()), folder, reaper) as session:
        await session.open()
        response = await session.prompt(prompt)
    program.raise_any_fault()
    if response.stop_reason in ("max_tokens", "refusal"):
        raise program.failure(
            "cut its answer off" if response.stop_reason == "max_tokens" else "declined to answer"
        )
    return usage_of(response, listener.cost)
