"""A worktree task's pull request."""

from typing import Literal

from parallel_sidecar.protocol.events.worktrees import WorktreeEvent


class PullRequestSeen(WorktreeEvent):
    """It was opened or linked, or GitHub now says something else of it."""

    kind: Literal["pull-request-seen"] = "pull-request-seen"
    number: int
    url: str
    state: Literal["open", "merged", "closed"] = "open"
    is_draft: bool = False
    checks: Literal["none", "pending", "passing", "failing"] = "none"
    has_conflicts: bool = False
    changes_requested: bool = False
    is_mergeable: bool = False


PullEvents = PullRequestSeen
