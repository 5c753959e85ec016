"""One agent while it works: what it may touch, what it is told, and how the human holds it."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.protocol.events import (
    Attachment,
    PromptOpened,
    State,
    StateChanged,
    Steered,
    Topic,
    Warned,
)
from parallel_sidecar.shell.permissions import Permissions
from parallel_sidecar.shell.run import Shell
from parallel_sidecar.shell.sandbox import confine
from parallel_sidecar.team.awareness import Awareness
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.library import Library
from parallel_sidecar.team.notes import Notes
from parallel_sidecar.team.prompts import Prompts
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.waits import Waits
from parallel_sidecar.tree.guard import Guard
from parallel_sidecar.tree.tree import Tree

if TYPE_CHECKING:
    from parallel_sidecar.team.team import Team

T = TypeVar("T")


class Outcome(NamedTuple):
    state: State
    result: str


class Halt(Exception):
    """Ends the agent's run in a way that can be continued."""


class Interrupted(Exception):
    """A message came while the agent was waiting."""


Runner = Callable[["Agent"], Awaitable[Outcome]]
"""What it means to run an agent: to its end, from wherever its journal left off."""


@dataclass
class Agent:
    """Made anew for each run. Only the guard, which knows what the model has seen, is handed on."""

    member: Member
    tree: Tree
    team: "Team"
    board: Board
    prompts: Prompts
    notes: Notes
    waits: Waits
    guard: Guard
    seat: Seat
    settings: Settings
    """As they were when this run began."""
    read_settings: Callable[[], Settings]
    endpoint: Endpoint
    shell: Shell
    permissions: Permissions
    awareness: Awareness
    position: str = ""
    """Where HEAD stood when the agent last had the human's word."""
    is_veiled: Callable[[str], bool] = lambda _: False
    """Whether a file is closed to it, since it must form its own opinion."""
    nudged: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by any message that should cut a model call short."""
    steered: asyncio.Event = field(default_factory=asyncio.Event)
    _resumed: asyncio.Event | None = None
    _waiting_for: str = ""

    @property
    def alias(self) -> str:
        return self.member.alias

    def steer(self, text: str, by: str = "", images: Sequence[Attachment] = ()) -> None:
        self.tree.journal.record(Steered(agent=self.alias, text=text, by=by, images=list(images)))
        self.steered.set()
        self.nudged.set()

    def listen_again(self) -> None:
        """Whatever interrupted the agent is about to reach its model."""
        self.steered.clear()
        self.nudged.clear()

    def warn(self, text: str) -> None:
        """For the human."""
        self.tree.journal.record(Warned(agent=self.alias, text=text))

    async def skills(self) -> Library:
        return await asyncio.to_thread(Library, "skill", self.tree.disk, self.seat.env)

    async def enter_sandbox(self) -> None:
        """Before any command. Raises if the human wants a container or a sandbox that cannot be had."""
        state, shell = self.tree.journal.file.parent, self.shell
        async with shell.entering:
            await self.team.walls.enclose(self)
            if self.settings.sandbox == "workspace" and not shell.wrapper and not shell.venue:
                shell.wrapper = await asyncio.to_thread(
                    confine, self.tree.root, shell.temporary(), state, shell.env
                )

    def pause(self) -> None:
        self._resumed = self._resumed or asyncio.Event()
        self._show_state()

    def resume(self) -> None:
        if self._resumed:
            self._resumed.set()
        self._resumed = None
        self._show_state()

    async def hold(self) -> None:
        """Returns when the agent is not paused."""
        while self._resumed:
            await self._resumed.wait()

    async def ask(
        self, topic: Topic, title: str, body: str, options: list[str], recommended: str | None = None
    ) -> str:
        """Waits for the human. Raises `Interrupted` if they send a message instead."""
        prompt = PromptOpened(
            agent=self.alias,
            topic=topic,
            title=f"{self.member.label} {title}",
            body=body,
            options=options,
            recommended=recommended,
        )
        if topic == "question" and self.settings.question_seconds:
            prompt.deadline = time.time() + self.settings.question_seconds
        with self._waiting(title):
            answer = await unless(self.steered, self.prompts.ask(prompt))
        await self.hold()
        return answer

    async def confirm_position(self) -> None:
        """A task that began on one branch must not silently go on in another, or in the midst of a merge."""
        now = (await self.tree.git.head()).position
        if now == self.position:
            return
        moved = f"The tree went from {self.position} to {now} during the task."
        go_on = "Continue here"
        if not self.seat.attended or await self.ask("branch", "has paused", moved, [go_on, "Stop"]) != go_on:
            raise Halt(f"{moved} Nothing more was changed.")
        self.position = now
        self.awareness.tell(f"{moved} The human said to continue.")
        await self.confirm_position()

    @contextlib.contextmanager
    def _waiting(self, reason: str) -> Iterator[None]:
        self._waiting_for = reason
        self._show_state()
        try:
            yield
        finally:
            self._waiting_for = ""
            self._show_state()

    def _show_state(self) -> None:
        state: State = "paused" if self._resumed else "waiting" if self._waiting_for else "working"
        if state != self.member.state:
            self.tree.journal.record(StateChanged(agent=self.alias, state=state, detail=self._waiting_for))


async def unless(interruption: asyncio.Event, work: Awaitable[T]) -> T:
    """Awaits `work`, or cancels it and raises `Interrupted`."""
    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(interruption.wait())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        if working.cancel():
            await asyncio.wait([working])
    if working.cancelled():
        raise Interrupted
    return working.result()
