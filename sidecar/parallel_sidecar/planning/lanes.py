"""This workspace's tasks in their lanes, and word of when the board has changed."""

import asyncio
import time
from collections.abc import Callable

from parallel_sidecar.deliberation.decks import Decks
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning.counter import Counter
from parallel_sidecar.planning.ideas import Entry, open_ideas, with_ideas
from parallel_sidecar.planning.marks import Marks
from parallel_sidecar.planning.peers import Peers
from parallel_sidecar.planning.sheet import Change, Sheet, Slip
from parallel_sidecar.planning.standing import Facts, does_the_work, standing, unseen
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.review.errands import Errands


class Lanes:
    def __init__(self, around: Surroundings, decks: Decks, errands: Errands) -> None:
        self._around, self._tasks, self._decks = around, around.isolation.tasks, decks
        self._marks = around.journal.fold("task-marks", Marks)
        self._alarm: asyncio.TimerHandle | None = None
        self.on_change: list[Callable[[], None]] = []
        """For what no event tells: another workspace has changed, or a snooze has run out."""
        self.on_look: list[Callable[[str | None], None]] = []
        """The human has turned to the task with that name, or to the board."""
        self.peers = Peers(around.journal.file.parent, around.trees.address, self.announce)
        self._counter = Counter(around.journal, around.trees.address, self.peers, self.sheet, self.change)
        errands.on_change.append(self._counter.stir)

    def find(self, name: str) -> Entry:
        """By an idea's name, or by whatever names a task."""
        wanted, entries = name.strip().casefold(), self._entries()
        for task, idea in entries:
            if idea and wanted in (task.id, *(member.alias for member in task.members)):
                return Entry(task, idea)
        task = self._tasks.find(name)
        return next((one for one in entries if one.task.id == task.id), Entry(task))

    def sheet(self) -> Sheet:
        now, address = time.time(), self._around.trees.address
        slips = [self._slip(entry, now) for entry in self._entries()]
        self._wake_in(min((slip.until - now for slip in slips if slip.until), default=None))
        return Sheet(key=address.key, name=visible(address.home.name), folder=str(address.home), slips=slips)

    def change(self, change: Change) -> None:
        task = self.find(change.task).task
        if change.verb == "seen":
            self.see(task)
        else:
            self._around.journal.record(e.TaskShelved(task=task.id, how=change.verb, until=change.until))

    def see(self, task: Task) -> None:
        if unseen(task, self._marks) and not (task.worktree and task.worktree.is_removed):
            self._around.journal.record(e.TaskSeen(task=task.id))

    def look_at(self, name: str | None) -> None:
        for listener in self.on_look:
            listener(name)

    def close(self) -> None:
        self._counter.close()

    def _entries(self) -> list[Entry]:
        tasks = [
            task
            for task in self._tasks.listed()
            if task.worktree or task.live or any(map(does_the_work, task.members))
        ]
        return with_ideas(tasks, open_ideas(self._decks, self._around.team.board))

    def _slip(self, entry: Entry, now: float) -> Slip:
        task, idea = entry
        board, pulls, worktree = self._around.team.board, self._around.pulls, task.worktree
        pull = pulls.by_task.get(task.id) if worktree else None
        facts = Facts(task, self._marks, board.prompts.values(), pull, pulls.is_babysat(task.id), idea)
        found, label = standing(facts, now), task.id if worktree or idea else board.label(task.id)
        reason = found.reason.removeprefix(f"{idea.slug}: " if idea else f"{label} ")
        slip = Slip(
            task=task.id,
            label=label,
            title=one_line(visible(self._marks.titles.get(task.id, task.title)), 200),
            lane=found.lane,
            reason=one_line(visible(reason), 200),
            since=found.since,
            tone=found.tone,
            folder=idea.folder if idea and not worktree else task.tree,
            branch=worktree.branch if worktree else None,
            agents=[member.alias for member in task.members],
            pull_request=pull.url if pull else None,
            idea=idea.slug if idea else None,
            is_unseen=not idea and unseen(task, self._marks) is not None,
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
        self.announce()

    def announce(self) -> None:
        for listener in self.on_change:
            listener()
