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
    title: str = ""
    head: str = ""
    """Its latest commit."""
    base: str = ""
    """The branch on GitHub that it merges into."""
    merge_commit: str = ""


class PullRequestDrafted(WorktreeEvent):
    """A title and a body that have not been published."""

    kind: Literal["pull-request-drafted"] = "pull-request-drafted"
    by: Literal["agent", "human"]
    title: str
    body: str


class PullRequestTakenIn(WorktreeEvent):
    """The task goes on after its pull request was merged, and its branch now has that merge."""

    kind: Literal["pull-request-taken-in"] = "pull-request-taken-in"


class BabysitSwitched(WorktreeEvent):
    kind: Literal["babysit-switched"] = "babysit-switched"
    is_on: bool


class BabysitTried(WorktreeEvent):
    kind: Literal["babysit-tried"] = "babysit-tried"
    head: str
    fixer: str
    """The agent that got the logs or the conflicts. Empty if the base merged cleanly."""


class BabysitPushed(WorktreeEvent):
    kind: Literal["babysit-pushed"] = "babysit-pushed"


class BabysitStuck(WorktreeEvent):
    kind: Literal["babysit-stuck"] = "babysit-stuck"
    problem: str


PullEvents = (
    PullRequestSeen
    | PullRequestDrafted
    | PullRequestTakenIn
    | BabysitSwitched
    | BabysitTried
    | BabysitPushed
    | BabysitStuck
)
