"""This workspace's tasks in their lanes, and word of when the board has changed."""

import asyncio
import time
from collections.abc import Callable

from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning.counter import Counter
from parallel_sidecar.planning.marks import Marks
from parallel_sidecar.planning.peers import Peers
from parallel_sidecar.planning.sheet import Change, Sheet, Slip
from parallel_sidecar.planning.standing import Facts, does_the_work, standing, unseen
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import one_line, visible


class Lanes:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._tasks = around, around.isolation.tasks
        self._marks = around.journal.fold("task-marks", Marks)
        self._alarm: asyncio.TimerHandle | None = None
        self.on_change: list[Callable[[], None]] = []
        """For what no event tells: another workspace has changed, or a snooze has run out."""
        self.peers = Peers(around.journal.file.parent, around.trees.address, self._changed)
        self._counter = Counter(around.journal, around.trees.address, self.peers, self.sheet, self.change)

    def sheet(self) -> Sheet:
        now, address = time.time(), self._around.trees.address
        tasks = [
            task
            for task in self._tasks.listed()
            if task.worktree or task.live or any(map(does_the_work, task.members))
        ]
        slips = [self._slip(task, now) for task in tasks]
        self._wake_in(min((slip.until - now for slip in slips if slip.until), default=None))
        return Sheet(key=address.key, name=visible(address.home.name), folder=str(address.home), slips=slips)

    def change(self, change: Change) -> None:
        task = self._tasks.find(change.task)
        if change.verb == "seen":
            self.see(task)
        else:
            self._around.journal.record(e.TaskShelved(task=task.id, how=change.verb, until=change.until))

    def see(self, task: Task) -> None:
        if unseen(task, self._marks) and not (task.worktree and task.worktree.is_removed):
            self._around.journal.record(e.TaskSeen(task=task.id))

    def close(self) -> None:
        self._counter.close()

    def _slip(self, task: Task, now: float) -> Slip:
        board, pulls, worktree = self._around.team.board, self._around.pulls, task.worktree
        pull = pulls.by_task.get(task.id) if worktree else None
        found = standing(
            Facts(task, self._marks, board.prompts.values(), pull, pulls.is_babysat(task.id)), now
        )
        slip = Slip(
            task=task.id,
            label=task.id if worktree else board.label(task.id),
            title=one_line(visible(task.title), 200),
            lane=found.lane,
            reason=one_line(visible(found.reason), 200),
            since=found.since,
            tone=found.tone,
            folder=task.tree,
            branch=worktree.branch if worktree else None,
            agents=[member.alias for member in task.members],
            pull_request=pull.url if pull else None,
            is_unseen=unseen(task, self._marks) is not None,
        )
        shelved = self._marks.shelved.get(task.id)
        if shelved and shelved.how != "restored" and (shelved.until is None or now < shelved.until):
            slip.shelved, slip.until = shelved.how, shelved.until
        return slip

    def _wake_in(self, seconds: float | None) -> None:
        """At most a minute ahead, since the loop's clock stands still while the machine sleeps."""
        if self._alarm:
            self._alarm.cancel()
        if seconds is not None:
            self._alarm = asyncio.get_running_loop().call_later(min(seconds, 60), self._wake)

    def _wake(self) -> None:
        self._counter.stir()
        self._changed()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()
