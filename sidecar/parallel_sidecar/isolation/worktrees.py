"""The workspace's worktree tasks: a fold over the journal."""

from pathlib import Path

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.address import has_dead_link, is_working_tree
from parallel_sidecar.protocol.wire import Wire


class Worktree(Wire):
    name: str
    tree: str
    root: str
    branch: str
    base: str
    start: str
    title: str
    is_ours: bool
    brought: dict[str, e.Bringing]
    added_at: float
    lost_at: float | None = None
    """When its folder was seen to go, until it is back."""
    is_restored: bool = False
    remarks: list[str] = []
    """On how it was last brought back."""
    doubts: list[str] = []
    """What was guessed each time. Its work is not committed until the human has accepted them."""
    accepted: list[str] = []
    script_problems: dict[str, str] = {}
    """Of each script that has run. Empty for one that succeeded."""
    merge: e.MergeBegun | None = None
    closed: e.WorktreeClosed | None = None
    is_removed: bool = False
    """Nothing is left to do."""
    problem: str = ""
    """Why closing it failed."""

    @property
    def folder(self) -> Path:
        return Path(self.tree)

    @property
    def is_there(self) -> bool:
        return is_working_tree(self.folder)

    @property
    def is_put_back(self) -> bool:
        """A copy that git no longer knows is in its place."""
        return has_dead_link(self.folder)

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def base_ref(self) -> str:
        return f"refs/heads/{self.base}"

    def apply(self, event: e.WorktreeEvent) -> None:
        match event:
            case e.WorktreeRestored():
                self.is_restored, self.lost_at = True, None
                self.remarks, self.accepted = event.remarks, []
                self.doubts = list(dict.fromkeys([*self.doubts, *event.doubts]))
            case e.DoubtsAccepted():
                self.doubts = [doubt for doubt in self.doubts if doubt not in event.doubts]
                self.accepted = event.doubts
            case e.BaseChanged():
                self.base = event.base
            case e.ScriptRan():
                self.script_problems[event.script] = event.problem
            case e.MergeBegun():
                self.merge = event
            case e.WorktreeClosed():
                self.closed, self.problem = event, ""
            case e.WorktreeRemoved():
                self.is_removed, self.problem = True, ""
            case e.ClosingFailed():
                self.problem = event.problem


class Worktrees(Fold):
    by_name: dict[str, Worktree] = {}
    """Oldest first. Removed ones stay, so that a name always means one task."""

    def apply(self, event: e.Event) -> None:
        if isinstance(event, e.WorktreeAdded):
            facts = event.model_dump(include=set(Worktree.model_fields))
            self.by_name[event.worktree] = Worktree(name=event.worktree, added_at=event.at, **facts)
        elif isinstance(event, e.WorktreeEvent) and event.worktree in self.by_name:
            self.by_name[event.worktree].apply(event)
        elif isinstance(event, e.FolderLost) and (worktree := self.at(event.tree)):
            worktree.lost_at = event.at

    def open(self) -> list[Worktree]:
        return [worktree for worktree in self.by_name.values() if not worktree.is_removed]

    def named(self, name: str) -> Worktree | None:
        """One that is still being worked in."""
        return found if (found := self.by_name.get(name)) and not found.closed else None

    def at(self, tree: str) -> Worktree | None:
        """The latest in a folder, unless that was imported and has been let go."""
        found = next((one for one in reversed(self.by_name.values()) if one.tree == tree), None)
        return None if found and found.is_removed and not found.is_ours else found
