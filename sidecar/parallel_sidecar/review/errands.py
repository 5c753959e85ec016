"""Work that Parallel does for the human in the background, with progress, until it ends or is cancelled."""

import asyncio
import contextlib
import itertools
import math
import re
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.models.chat import Message, Model, ModelError
from parallel_sidecar.protocol.events import Spent

MAX_AT_ONCE = 16
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)


class _Opening:
    """Holds back the thoughts that local servers leave at the start of a reply's text."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._held: str | None = ""

    def passed(self, piece: str) -> str:
        if self._held is None:
            return piece
        self._held = text = self._held + piece
        has_ended = "</think>" in text[-len(piece) - len("</think>") :]
        if "<think>".startswith(text[:100].lstrip()[: len("<think>")]) and not has_ended:
            return ""
        self._held = None
        return _THOUGHTS.sub("", text)


class Errand:
    task: asyncio.Task[None]

    def __init__(self, number: int, title: str, journal: Journal, changed: Callable[[], None]) -> None:
        self.number, self.title, self.progress = number, title, ""
        self._journal, self._changed = journal, changed

    def report(self, progress: str) -> None:
        if progress != self.progress:
            self.progress = progress
            self._changed()

    async def ask(
        self,
        model: Model,
        messages: Sequence[Message],
        purpose: str,
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """One call without tools. `purpose` is its line in /cost."""
        written, opening = 0, _Opening()

        def hear(channel: Literal["text", "reasoning", "retry"], text: str) -> None:
            nonlocal written
            if channel == "retry":
                opening.reset()
            elif channel == "text" and not (text := opening.passed(text)):
                channel = "reasoning"
            if channel == "text":
                written += len(text)
                self.report(f"writing, {written // 500 * 500:,} characters" if written >= 500 else "writing")
            else:
                self.report("thinking" if channel == "reasoning" else "trying again")
            if on_text and channel != "reasoning":
                on_text(text if channel == "text" else f"\n\n({text})\n\n")

        self.report(f"waiting for {model.endpoint.model}")
        hidden = [replace(message, text=self._journal.keys.hide(message.text)) for message in messages]
        reply = await model.reply(hidden, [], hear)
        self._journal.record(Spent(purpose=purpose, model=model.endpoint.label, usage=reply.usage))
        if reply.cut_off:
            raise ModelError("The server cut the answer off. Raise its output limit, or ask about less.")
        return _THOUGHTS.sub("", reply.text)


class Errands:
    def __init__(self, journal: Journal) -> None:
        self.running: dict[int, Errand] = {}
        self.on_change: list[Callable[[], None]] = []
        self._journal, self._numbers = journal, itertools.count(1)
        self._spoken_for_until: dict[str, float] = {}

    def start(self, title: str, work: Callable[[Errand], Coroutine[None, None, None]]) -> Errand:
        if len(self.running) >= MAX_AT_ONCE:
            raise ParallelError(
                f"{MAX_AT_ONCE} tours and answers are under way, which is the limit. See /cancel."
            )
        return self.begin(title, work)

    def begin(self, title: str, work: Callable[[Errand], Coroutine[None, None, None]]) -> Errand:
        """For work that has a limit of its own."""
        errand = Errand(next(self._numbers), title, self._journal, self._changed)
        self.running[errand.number] = errand
        errand.task = asyncio.create_task(work(errand))
        errand.task.add_done_callback(lambda _: self._end(errand))
        self._changed()
        return errand

    async def cancel(self, errands: Sequence[Errand]) -> None:
        await asyncio.sleep(0)  # A task that is cancelled before its first step never cleans up.
        for errand in errands:
            errand.task.cancel()
        if errands:
            await asyncio.wait([errand.task for errand in errands])

    @contextlib.contextmanager
    def speaking_for(self, alias: str) -> Iterator[None]:
        """While an errand waits for an agent. If that ends meanwhile, the errand's news is the only one."""
        self._spoken_for_until[alias] = math.inf
        try:
            yield
        finally:
            self._spoken_for_until[alias] = time.time()

    def announces(self, alias: str, ended_at: float | None) -> bool:
        return ended_at is not None and ended_at <= self._spoken_for_until.get(alias, 0)

    def _end(self, errand: Errand) -> None:
        del self.running[errand.number]
        self._changed()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()
