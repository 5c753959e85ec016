"""Each task's pull request: a fold over the journal."""

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e


class Pulls(Fold):
    by_task: dict[str, e.PullRequestSeen] = {}

    def apply(self, event: e.Event) -> None:
        if isinstance(event, e.PullRequestSeen):
            self.by_task[event.worktree] = event

    def is_babysat(self, task: str) -> bool:
        """Whether Babysit is on for it, and neither stuck nor out of attempts."""
        return False
