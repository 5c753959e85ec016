"""A worktree task's life: added, set up, merged, closed and removed."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event

Ending = Literal["merged", "squashed", "discarded"]
Bringing = Literal["symlink", "copy", "skip"]


class WorktreeEvent(Event):
    worktree: str
    """The task's name, which is never given out again."""


class WorktreeAdded(WorktreeEvent):
    kind: Literal["worktree-added"] = "worktree-added"
    tree: str
    root: str
    """The main tree."""
    branch: str
    base: str
    """The branch that it merges into."""
    start: str
    """The commit that it began at."""
    title: str
    is_ours: bool = True
    """If not, it was imported, and its folder and branch are never removed."""
    brought: dict[str, Bringing] = {}
    """The ignored files that came in from the main tree."""


class WorktreeRestored(WorktreeEvent):
    """Its folder had been deleted by hand."""

    kind: Literal["worktree-restored"] = "worktree-restored"
    remarks: list[str] = []
    doubts: list[str] = []
    """What had to be guessed, or is missing."""


class DoubtsAccepted(WorktreeEvent):
    """The human takes its work as it stands, in spite of these."""

    kind: Literal["doubts-accepted"] = "doubts-accepted"
    doubts: list[str]


class BaseChanged(WorktreeEvent):
    kind: Literal["base-changed"] = "base-changed"
    base: str


class ScriptRan(WorktreeEvent):
    kind: Literal["script-ran"] = "script-ran"
    script: Literal["setup", "teardown"]
    problem: str = ""
    """Empty if it succeeded."""
    output: str = ""


class MergeBegun(WorktreeEvent):
    """The base branch is about to move. After a crash, this tells half-written files from work."""

    kind: Literal["merge-begun"] = "merge-begun"
    before: str
    after: str
    tip: str
    """The task's commit that `after` holds."""
    ending: Ending


class WorktreeClosed(WorktreeEvent):
    """Its work is merged or put away. The folder is removed next."""

    kind: Literal["worktree-closed"] = "worktree-closed"
    tree: str
    ending: Ending
    commit: str = ""
    """Where the base branch stood after the merge."""
    is_kept: bool = False
    """The folder stays, since it was imported."""


class WorktreeRemoved(WorktreeEvent):
    kind: Literal["worktree-removed"] = "worktree-removed"


class ClosingFailed(WorktreeEvent):
    kind: Literal["closing-failed"] = "closing-failed"
    problem: str
    """Empty once that has been dealt with."""
