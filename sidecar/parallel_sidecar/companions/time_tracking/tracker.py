"""Decides when to talk to the app: after something has changed here, and again only while that is owed."""

import asyncio
import contextlib
import functools
import logging
import time
from collections.abc import AsyncIterator, Awaitable
from typing import NamedTuple

from parallel_sidecar.companions.companions import TIME_TRACKING_SWITCH
from parallel_sidecar.companions.time_tracking.app import Down, Trouble, may_pass, reach
from parallel_sidecar.companions.time_tracking.connection import connection_of
from parallel_sidecar.companions.time_tracking.ledger import Ledger
from parallel_sidecar.companions.time_tracking.visit import Outcome, Visit
from parallel_sidecar.companions.time_tracking.wishes import Wishes
from parallel_sidecar.config.files import ConfigError, replace_file
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.planning.lanes import Lanes
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team.seat import Seat

SETTLE_SECONDS = 1.5
"""Leafing through tasks leaves no trail of them in the app."""
FOCUS_SECONDS = 600
"""How long after the last look a task still counts as the one in hand."""
TITLE_SECONDS = 30
LONGEST_RETRY_SECONDS = 300
_NEWS = (
    *(e.TaskShelved, e.TaskRenamed, e.WorktreeClosed, e.WorktreeRemoved, e.PullRequestSeen),
    *(e.CommitMade, e.Cleared, e.StateChanged, e.SessionEntered),
)
log = logging.getLogger(__name__)


class Focus(NamedTuple):
    task: str
    since: float
    at: float
    """The latest look."""
    is_owed: bool = True
    was_tracked: bool = False
    hindrance: str = ""

    @property
    def is_fresh(self) -> bool:
        return time.time() - self.at < FOCUS_SECONDS


class Tracker:
    lanes: Lanes
    _seat: Seat

    def __init__(self, around: Surroundings) -> None:
        self._around, self._state = around, around.journal.file.parent
        self._turn, self._stirred = asyncio.Lock(), asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._running = contextlib.ExitStack()
        self._settling: asyncio.TimerHandle | None = None
        self._wants_a_look, self._looked_at = False, 0.0
        self._retry_seconds: float | None = None
        self._announced = ""
        self.focus: Focus | None = None
        self.last = Outcome()
        self.problem: ParallelError | None = None
        self.heard_at: float | None = None

    @property
    def is_on(self) -> bool:
        return bool(self._worker)

    @functools.cached_property
    def ledger(self) -> Ledger:
        return Ledger.read(self._state / "time-tracking.json")

    def switch_on(self, lanes: Lanes, seat: Seat) -> None:
        self.ledger.save()
        replace_file(self._state / TIME_TRACKING_SWITCH, "")
        self._seat = seat
        self.resume(lanes, seat)

    def resume(self, lanes: Lanes, seat: Seat) -> None:
        if seat.secrets or not self._worker:
            self.lanes, self._seat = lanes, seat
        if not self._worker:
            self._worker = asyncio.create_task(self._work())
            self._running.callback(self._around.journal.listen(self._hear))
            lanes.on_change.append(self._stirred.set)
            self._running.callback(lanes.on_change.remove, self._stirred.set)
            lanes.on_look.append(self.look_at)
            self._running.callback(lanes.on_look.remove, self.look_at)
        self.look_at(None)

    async def switch_off(self) -> None:
        """The links stay, for the next time."""
        (self._state / TIME_TRACKING_SWITCH).unlink(missing_ok=True)
        await self.close()
        self.focus, self.last, self.problem, self._retry_seconds = None, Outcome(), None, None

    async def close(self) -> None:
        self._running.close()
        if self._settling:
            self._settling.cancel()
        worker, self._worker, self._settling = self._worker, None, None
        if worker:
            worker.cancel()
            await asyncio.wait([worker])

    def look_at(self, name: str | None) -> None:
        now = time.time()
        self._wants_a_look |= now - self._looked_at > TITLE_SECONDS
        with contextlib.suppress(ParallelError):  # The word may be a commit, a flag or `all`.
            task, old = name and self.lanes.find(name).task.id, self.focus
            if old and old.task == task and old.is_fresh:
                self.focus = old._replace(at=now, is_owed=True)
            elif task:
                self.focus = Focus(task, now, now)
                if self._settling:
                    self._settling.cancel()
                self._settling = asyncio.get_running_loop().call_later(SETTLE_SECONDS, self._settle)
        self._stirred.set()

    async def sync(self) -> None:
        """At once, titles and all. It leaves a failure in `problem`."""
        if self._settling:
            self._settling.cancel()
        self._settling, self._wants_a_look = None, True
        await self._catch_up()
        self._stirred.set()  # So that the worker tries again if need be.

    async def insist_on(self, task: str) -> None:
        async with self.visit() as visit:
            self.last = await visit.insist_on(task)
            self.focus = Focus(task, time.time(), time.time(), is_owed=False, was_tracked=True)
        self.problem = None
        self.lanes.announce()

    @contextlib.asynccontextmanager
    async def visit(self) -> AsyncIterator[Visit]:
        """One at a time."""
        async with self._turn:
            keys, connection = self._around.journal.keys, connection_of(self._around.team.layers, self._seat)
            keys.learn([connection.token])
            async with reach(connection, keys.hide) as app:
                yield Visit(app, self.ledger, self._around, self.lanes)
        self.heard_at = time.time()

    def wishes(self) -> Wishes:
        return Wishes(self._around, self.lanes)

    def behind(self) -> list[str]:
        """The tasks of which the app has something to learn."""
        if not self.ledger.links:
            return []
        wishes = self.wishes()
        return [task for task, link in self.ledger.links.items() if not wishes.of(task).is_met_by(link)]

    def _hear(self, event: e.Event) -> None:
        if isinstance(event, e.TaskShelved) and self.focus and self.focus.task == event.task:
            self.focus = None
        if isinstance(event, _NEWS):
            self._stirred.set()

    def _settle(self) -> None:
        self._settling = None
        self._stirred.set()

    async def _work(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._retry_seconds):
                    await self._stirred.wait()
            self._stirred.clear()
            try:
                await self._catch_up()
            except Exception:
                self._retry_seconds = None
                log.exception("Time tracking failed")

    async def _catch_up(self) -> None:
        before = self._shown()
        try:
            if self._wants_a_look or self._is_owing():
                async with self.visit() as visit:
                    await self._tell(visit)
                self.problem, self._announced = None, ""
            self._retry_seconds = None
        except ParallelError as problem:
            self._fail(problem)
        if before != self._shown():
            self.lanes.announce()

    async def _tell(self, visit: Visit) -> None:
        is_a_look, self._wants_a_look = self._wants_a_look, False
        refusals: list[Trouble] = []

        async def attempt(step: Awaitable[object]) -> None:
            """What the app refuses for one task does not hold up the others."""
            try:
                await step
            except Down:
                raise
            except Trouble as refusal:
                refusals.append(refusal)

        tasks = self.behind()
        if is_a_look:
            self._looked_at = time.time()
            tasks += [slip.task for slip in self.lanes.sheet().slips if slip.task in self.ledger.links]
        self.last = self.last._replace(tracked=await visit.tracked())
        for task in dict.fromkeys(tasks):
            await attempt(visit.follow(task))
        if focus := self._due():
            await attempt(self._track(visit, focus))
        elif tasks:
            self.last = self.last._replace(tracked=await visit.tracked())
        await attempt(visit.follow_group())
        if refusals:
            raise refusals[0]

    async def _track(self, visit: Visit, focus: Focus) -> None:
        if focus.was_tracked and not self.last.tracked:  # The user has stopped the clock, and it stays so.
            self.last = Outcome()
        else:
            self.last = await visit.track(focus.task)
        if not self.focus or self.focus.since != focus.since:
            return
        self.focus = self.focus._replace(
            is_owed=False, was_tracked=not self.last.hindrance, hindrance=self.last.hindrance
        )
        if self.last.hindrance not in ("", focus.hindrance):
            anyway = Action(title=f"Track {focus.task} anyway", command=f"/time-tracking track {focus.task}")
            self._say(Ready(text=f"{focus.task} is not tracked: {self.last.hindrance}.", actions=[anyway]))

    def _due(self) -> Focus | None:
        if not (focus := self.focus) or self._settling or not (focus.is_owed and focus.is_fresh):
            return None
        wish = self.wishes().of(focus.task)
        if wish.title is None or wish.is_aside or wish.ending:
            self.focus = None
        return self.focus

    def _is_owing(self) -> bool:
        return bool(self._due() or self.behind() or self.ledger.is_group_behind)

    def _fail(self, problem: ParallelError) -> None:
        """Only what the user must mend is announced, and only the rest is tried again by itself."""
        self._wants_a_look, self._looked_at = False, time.time()
        self.problem, wait = problem, min((self._retry_seconds or 0.5) * 2, LONGEST_RETRY_SECONDS)
        is_felt = isinstance(problem, ConfigError) or self._is_owing()
        self._retry_seconds = wait if is_felt and may_pass(problem) else None
        if is_felt and not may_pass(problem) and str(problem) != self._announced:
            self._announced = str(problem)
            show = Action(title="Time tracking", command="/time-tracking status")
            self._say(Ready(level="warning", text=f"Time is not being tracked. {problem}", actions=[show]))

    def _shown(self) -> object:
        """What an open list of it is drawn from."""
        links = self.ledger.model_dump() if "ledger" in vars(self) else None
        return str(self.problem), self.last, self.focus, links, bool(self.heard_at)

    def _say(self, news: Ready) -> None:
        for listener in self._around.attention.listeners:
            listener(news)
