"""What the app should say of a task, as the board and the journal have it now."""

from typing import NamedTuple

from parallel_sidecar.companions.time_tracking.ledger import Link
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.planning.lanes import Lanes
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.board import Member


class Ending(NamedTuple):
    note: str
    is_success: bool = True


class Wish(NamedTuple):
    title: str | None
    """None once the task has left the board."""
    is_aside: bool = False
    ending: Ending | None = None

    @property
    def is_over(self) -> bool:
        return self.title is None and bool(self.ending)

    def is_met_by(self, link: Link) -> bool:
        if self.is_over:
            return False  # The link is still to be dropped.
        if link.is_gone or self.title is None:
            return True
        told = link.ours, link.is_aside, link.is_finished
        return bool(link.id) and told == (self.title, self.is_aside, bool(self.ending))


class Wishes:
    def __init__(self, around: Surroundings, lanes: Lanes) -> None:
        self._around, self._slips = around, {slip.task: slip for slip in lanes.sheet().slips}

    def of(self, task: str) -> Wish:
        slip, worktree = self._slips.get(task), self._around.isolation.worktrees.by_name.get(task)
        head = self._around.team.board.members.get(task)
        ending = self._of_worktree(worktree) if worktree else self._of_shared(head) if head else None
        if not slip:
            return Wish(None, ending=ending)
        return Wish(slip.title or slip.label, bool(slip.shelved) and not ending, ending)

    def _of_worktree(self, worktree: Worktree) -> Ending | None:
        pull = self._around.pulls.by_task.get(worktree.name)
        if pull and pull.state == "merged":
            return Ending(f"Merged in {pull.url}")
        if not worktree.closed:
            return None
        if worktree.closed.ending == "discarded":
            return Ending(f"Discarded `{worktree.branch}`.", is_success=False)
        return Ending(f"Merged `{worktree.branch}` into `{worktree.base}`.")

    def _of_shared(self, head: Member) -> Ending | None:
        """An agent's own end is not the task's: the human's review is still to come."""
        task = self._around.isolation.tasks.of(head)
        if task.live:
            return None
        commits = [self._commit_of(member) for member in task.members if member.changed_files]
        if commits and all(commits):
            return Ending(f"Committed as {', '.join(dict.fromkeys(commits))}.")
        return Ending("", is_success=head.state == "done") if head.cleared else None

    def _commit_of(self, member: Member) -> str:
        """The one that followed its last change, if any did."""
        journal = self._around.journal
        if not (commits := journal.last_of_kind(member.alias, e.CommitMade, 1)):
            return ""
        changes = journal.last_of_kind(member.alias, e.FileChanged, 1)
        return commits[0].commit[:8] if all(one.seq < commits[0].seq for one in changes) else ""
