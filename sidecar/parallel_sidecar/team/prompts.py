"""What waits for the human. The first client to answer wins."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import PromptClosed, PromptOpened
from parallel_sidecar.team.seat import Seat

ALLOW, ALWAYS, DENY = "Allow", "Always allow", "Deny"
APPROVE, REJECT = "Approve", "Reject"
FREE_TEXT_TOPICS = ("question", "plan", "deck")

OnAnswer = Callable[[str, Seat], Awaitable[None]]
"""Takes the answer, and the seat that gave it."""


class Prompts:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._open: dict[int, tuple[PromptOpened, OnAnswer]] = {}

    def open(self, prompt: PromptOpened, on_answer: OnAnswer) -> int:
        prompt = self._journal.record(prompt)
        self._open[prompt.seq] = prompt, on_answer
        return prompt.seq

    async def ask(self, prompt: PromptOpened) -> str:
        answered: asyncio.Future[str] = asyncio.get_running_loop().create_future()

        async def settle(answer: str, _: Seat) -> None:
            if not answered.done():
                answered.set_result(answer)

        number = self.open(prompt, settle)
        try:
            if prompt.deadline and prompt.recommended:
                await asyncio.wait([answered], timeout=prompt.deadline - time.time())
                if number in self._open:
                    self._close(number, prompt.recommended)
                    return f"{prompt.recommended} (your recommendation: nobody answered)"
            return await answered
        finally:
            self.withdraw(number)

    async def answer(self, number: int, text: str, seat: Seat) -> str:
        """`text` is an option in any letter case or, for a question or a plan, the human's own words."""
        if number not in self._open:
            raise ParallelError(f"Prompt {number} is not open; it may have been answered. See /prompts.")
        prompt, on_answer = self._open[number]
        option = next(
            (one for one in prompt.options if one.casefold().split() == text.casefold().split()), None
        )
        if option is None and prompt.topic not in FREE_TEXT_TOPICS:
            raise ParallelError(f"Answer prompt {number} with one of: {', '.join(prompt.options)}.")
        self._close(number, option or text)
        await on_answer(option or text, seat)
        return option or text

    def withdraw(self, number: int) -> None:
        if number in self._open:
            self._close(number, None)

    def _close(self, number: int, answer: str | None) -> None:
        prompt, _ = self._open.pop(number)
        self._journal.record(PromptClosed(agent=prompt.agent, prompt=number, answer=answer))
