"""Each task's pull request: a fold over the journal."""

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.wire import Wire


class Sitting(Wire):
    """Where Babysit stands with one pull request."""

    attempts: int = 0
    tried: str = ""
    """The head commit of the last attempt."""
    fixer: str = ""
    """The agent whose fix has not been pushed yet."""
    problem: str = ""
    """Why it is stuck. A new head commit ends that."""


class Pulls(Fold):
    by_task: dict[str, e.PullRequestSeen] = {}
    drafts: dict[str, list[e.PullRequestDrafted]] = {}
    """The agent's last and the human's last, newest first."""
    sittings: dict[str, Sitting] = {}
    """For the tasks that have Babysit on."""
    taken_in: dict[str, str] = {}
    """The URL of a merged pull request that its task has gone on from."""

    def apply(self, event: e.Event) -> None:
        match event:
            case e.PullRequestSeen():
                self._see(event)
            case e.PullRequestDrafted():
                others = [one for one in self.drafts.get(event.worktree, []) if one.by != event.by]
                self.drafts[event.worktree] = [event, *others]
            case e.PullRequestTakenIn():
                self.taken_in[event.worktree] = self.by_task[event.worktree].url
            case e.BabysitSwitched(is_on=True):
                self.sittings[event.worktree] = Sitting()
            case e.BabysitSwitched():
                self.sittings.pop(event.worktree, None)
            case e.BabysitTried() if sitting := self.sittings.get(event.worktree):
                sitting.attempts += 1
                sitting.tried, sitting.fixer = event.head, event.fixer
            case e.BabysitPushed() if sitting := self.sittings.get(event.worktree):
                sitting.fixer = ""
            case e.BabysitStuck() if sitting := self.sittings.get(event.worktree):
                sitting.fixer, sitting.problem = "", event.problem
            case e.WorktreeClosed():
                self.drafts.pop(event.worktree, None)
                self.sittings.pop(event.worktree, None)

    def is_babysat(self, task: str) -> bool:
        """Whether Babysit is on for it, and neither stuck nor out of attempts."""
        return task in self.sittings and not self.sittings[task].problem

    def is_merged_on_github(self, task: str) -> bool:
        """Whether merging the task here would merge that work a second time."""
        seen = self.by_task.get(task)
        return bool(seen and seen.state == "merged" and self.taken_in.get(task) != seen.url)

    def _see(self, seen: e.PullRequestSeen) -> None:
        task = seen.worktree
        before, self.by_task[task] = self.by_task.get(task), seen
        if seen.state == "merged":
            self.drafts.pop(task, None)
        if not (before and (sitting := self.sittings.get(task))):
            return
        if seen.state != "open" or seen.url != before.url:
            del self.sittings[task]
        elif seen.checks == "passing" and not seen.has_conflicts:
            self.sittings[task] = Sitting()
        elif seen.head != before.head:
            self.sittings[task] = Sitting(attempts=sitting.attempts)
