"""An external agent in a model's place, for Ask, tours and briefs. It runs in an empty folder."""

import tempfile
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

from parallel_sidecar.bridges.plain import run_plain
from parallel_sidecar.bridges.program import Program
from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.config.recipe import Launch
from parallel_sidecar.models.chat import Json, Message, OnPiece, Reply
from parallel_sidecar.models.client import USUAL_WINDOW
from parallel_sidecar.protocol.events import Usage
from parallel_sidecar.shell.reaper import Reaper

MAX_ANSWER_CHARS = 4 << 20
Say = Callable[[Literal["text", "reasoning"], str], None]
AskOnce = Callable[[Program, str, Path, Reaper, Say], Awaitable[Usage]]
_HEADINGS = {
    "system": "Instructions",
    "user": "Message",
    "assistant": "Your earlier answer",
    "tool": "Result",
}
_NO_TOOLS = (
    "Answer the last message from what is written here. Use no tools, and print nothing but the answer."
)


class AgentModel:
    def __init__(
        self,
        endpoint: Endpoint,
        launch: Launch,
        ask: AskOnce,
        reaper: Reaper,
        hide_keys: Callable[[str], str],
    ) -> None:
        self.endpoint = endpoint
        self._launch, self._ask, self._reaper, self._hide_keys = launch, ask, reaper, hide_keys

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[Json], on_piece: OnPiece, *, attempts: int = 5
    ) -> Reply:
        program, pieces, size = Program(self._launch, self._hide_keys), list[str](), 0

        def say(channel: Literal["text", "reasoning"], text: str) -> None:
            nonlocal size
            if (size := size + len(text)) > MAX_ANSWER_CHARS:
                program.fail("gave an answer of more than 4 MiB, which is the limit")
            elif text := self._hide_keys(text):
                pieces.append(text * (channel == "text"))
                on_piece(channel, text)

        prompt = "\n\n".join([_NO_TOOLS, *(f"# {_HEADINGS[one.role]}\n{one.text}" for one in messages)])
        with tempfile.TemporaryDirectory(prefix="parallel-empty-", ignore_cleanup_errors=True) as folder:
            usage = await self._ask(program, prompt, Path(folder).resolve(), self._reaper, say)
        if not (text := self._hide_keys("".join(pieces)).strip()):
            raise program.failure(
                "gave no answer",
                self._launch.recipe.login and f"If it needs a login: {self._launch.recipe.login}",
            )
        return Reply(text, "", [], {}, usage, cut_off=False)

    async def listed(self) -> list[str]:
        return [self.endpoint.model]

    async def context_window(self) -> int:
        return USUAL_WINDOW


async def ask_plain(program: Program, prompt: str, folder: Path, reaper: Reaper, say: Say) -> Usage:
    await run_plain(program, prompt, folder, reaper, {}, lambda text: say("text", text))
    return Usage()
