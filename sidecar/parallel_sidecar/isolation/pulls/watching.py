"""The watches over the tasks' pull requests. Without an open one, nothing runs."""

import asyncio

from parallel_sidecar.isolation.pulls.drafting import Drafting
from parallel_sidecar.isolation.pulls.watch import Watch
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.seat import Seat


class Watching:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._watches: dict[str, Watch] = {}
        self.drafting = Drafting(around)
        around.journal.listen(self._hear)

    def of(self, worktree: Worktree, seat: Seat) -> Watch:
        if worktree.name not in self._watches:
            self._watches[worktree.name] = Watch(self._around, worktree, _lent(seat))
        return self._watches[worktree.name]

    def resume(self, seat: Seat) -> None:
        """A client has arrived. gh needs the environment of one, which is never stored."""
        for name, seen in self._around.pulls.by_task.items():
            if seen.state == "open" and (worktree := self._around.isolation.worktrees.named(name)):
                watch = self.of(worktree, seat)
                if seat.secrets and not watch.babysit.seat.secrets:
                    watch.babysit.seat = _lent(seat)
                if watch.failures and seat.env != watch.seat.env:  # This one may have gh, or its token.
                    watch.seat = watch.babysit.seat = _lent(seat)
                if not watch.task:
                    watch.wake()

    async def close(self) -> None:
        """The sidecar is ending."""
        tasks = [watch.task for watch in self._watches.values() if watch.task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _hear(self, event: e.Event) -> None:
        if isinstance(event, e.WorktreeClosed) and event.worktree in self._watches:
            self._watches[event.worktree].wake()
        elif isinstance(event, e.StateChanged) and event.state in e.FINAL_STATES and self._watches:
            worktree = self._around.isolation.tasks.worktree_of(self._around.team.board.members[event.agent])
            if worktree and worktree.name in self._watches and self._around.pulls.is_babysat(worktree.name):
                self._watches[worktree.name].wake()


def _lent(seat: Seat) -> Seat:
    """A client that only passes by lends its keys, but neither its `--yolo` nor its being headless."""
    return Seat(seat.env, secrets=seat.secrets)
