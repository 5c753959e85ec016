"""Asks GitHub about one task's pull request, for as long as both are open."""

import asyncio
import contextlib
import logging
import time
from pathlib import Path

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.answers import Pull
from parallel_sidecar.isolation.pulls.babysit import Babysit
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.isolation.pulls.news import news_of
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.team.seat import Seat

SETTLED_PACES = 10
LONGEST_PACES = 32
EAGER_LOOKS = 4
"""After a push, GitHub takes a while to start checks and to try the merge."""
FAILURES_TOLD = 3
BUSY_SECONDS = 2 * 3600
"""Checks may wait for an approval for days, which must not keep a sidecar alive."""
log = logging.getLogger(__name__)


class Watch:
    def __init__(self, around: Surroundings, worktree: Worktree, seat: Seat) -> None:
        self._around, self._worktree = around, worktree
        self.seat, self.babysit = seat, Babysit(around, worktree, seat)
        self.failures = 0
        self.task: asyncio.Task[None] | None = None
        self._woken, self._looking = asyncio.Event(), asyncio.Lock()
        self._eager, self._changed_at = 0, time.monotonic()
        self._hold: asyncio.Task[object] | None = None
        self._pace = Settings.model_fields["pull_request_seconds"].default

    @property
    def is_needed(self) -> bool:
        seen = self._around.pulls.by_task.get(self._worktree.name)
        return bool(seen and seen.state == "open" and not self._worktree.closed)

    def wake(self) -> None:
        """Has it look now, or end if nothing is left to watch."""
        self._woken.set()
        if self.is_needed and (not self.task or self.task.done()):
            self.task = asyncio.create_task(self._run())

    def expect_change(self) -> None:
        self._eager, self._changed_at = EAGER_LOOKS, time.monotonic()
        self.wake()

    async def look(self, seat: Seat, url: str = "") -> Pull:
        """Records what has changed. Another pull request's `url` links that one."""
        around, name = self._around, self._worktree.name
        async with self._looking:  # Or an older answer could be recorded after a newer one.
            before, env = around.pulls.by_task.get(name), around.isolation.env(seat)
            pull = await Gh(env, Path(self._worktree.root)).pull(url or around.pulls.by_task[name].url)
            if url and pull.head_ref_name != self._worktree.branch:
                raise ParallelError(
                    f"#{pull.number} is for the branch {pull.head_ref_name}, not {self._worktree.branch}."
                )
            now = pull.as_seen(name, before)
            now.title = around.journal.keys.hide(now.title)
            is_fresh = before and (before.head != now.head or (self._eager > 1 and not before.is_mergeable))
            if is_fresh and now.checks == "none":  # They may be about to start.
                now.is_mergeable = False
            if before and now == before.model_copy(update={"seq": 0, "at": 0}):
                return pull
            around.journal.record(now)
        self._changed_at = time.monotonic()
        if before and (before.head != now.head or pull.mergeable == "UNKNOWN"):
            self._eager = EAGER_LOOKS
        is_news = before and not url and (now.state == "open" or before.state != now.state)
        if (
            before
            and is_news
            and (news := news_of(pull, before, now, is_babysat=name in around.pulls.sittings))
        ):
            around.attention.notify(news, env)
        return pull

    async def _run(self) -> None:
        try:
            self._keep_the_sidecar(is_busy=True)
            while self.is_needed:
                self._woken.clear()
                paces = await self._round()
                self._keep_the_sidecar(is_busy=paces == 1 or 0 < self.failures < FAILURES_TOLD)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(paces * self._pace * self.is_needed):
                        await self._woken.wait()
        except Exception:
            log.exception("Watching a pull request failed")
        finally:
            self._keep_the_sidecar(is_busy=False)

    async def _round(self) -> int:
        """Returns how many times the pace to wait."""
        name = self._worktree.name
        try:
            self._pace = self._around.team.settings(self.seat).pull_request_seconds
            pull = await self.look(self.seat)
            self.failures = 0
            is_fixing = await self.babysit.step(pull)
        except ParallelError as error:
            self.failures += 1
            if self.failures == FAILURES_TOLD:
                text = f"The pull request of {name} cannot be watched for now. {error}"
                with contextlib.suppress(ParallelError):  # The settings may be what is broken.
                    env = self._around.isolation.env(self.seat)
                    self._around.attention.notify(Ready(level="warning", text=text), env)
            return min(1 << self.failures, LONGEST_PACES)
        self._eager = EAGER_LOOKS if is_fixing else max(self._eager - 1, 0)
        is_busy = self._eager or self._around.pulls.by_task[name].checks == "pending"
        return 1 if is_busy and time.monotonic() - self._changed_at < BUSY_SECONDS else SETTLED_PACES

    def _keep_the_sidecar(self, *, is_busy: bool) -> None:
        """Whoever opened it with `prl` has left, and still wants to hear how the checks end."""
        if is_busy and not self._hold:
            self._hold = self._around.chores.start(asyncio.Event().wait())
        elif self._hold and not is_busy:
            self._hold.cancel()
            self._hold = None
