"""Changes to files, conflicts over them, undo and commit."""

from typing import Literal, NamedTuple

from parallel_sidecar.protocol.events.base import Event
from parallel_sidecar.protocol.wire import Wire

Author = Literal["agent", "human", "program"]


class Span(NamedTuple):
    """Lines that one change wrote and nobody has changed since. An empty span is a deletion."""

    start: int
    end: int
    author: str
    """An agent's alias, or words for the human, another program or several commands."""
    agent: bool
    change: int
    """The `seq` of the `FileChanged` event."""
    kept: bool = False


class FileChanged(Event):
    kind: Literal["file-changed"] = "file-changed"
    tree: str
    path: str
    author: Author
    step: int = 0
    before: str | None = None
    """The SHA-256 of the content; absent where there was no file."""
    after: str | None = None
    hunks: list[tuple[int, int, int, int]]
    """Old start, old end, new start and new end, as zero-based, half-open lines."""
    merged: bool = False
    moved_from: str | None = None
    during: list[str] = []
    """The agents whose commands were running, if the change bypassed the guard."""
    steps: dict[str, int] = {}
    """The step of each of those."""
    mode: int | None = None
    """The permissions of a deleted file, if they were known."""
    displaced: list[Span] = []
    """Whose lines it removed, in the old content."""
    credits: list[Span] = []
    """Lines that the change only brought back or reformatted, with the authors that they keep."""

    @property
    def is_guarded(self) -> bool:
        return self.author == "agent" and not self.during


class ChangedDefinition(Wire):
    was: str
    """The definition, in a form that only the sidecar reads."""
    summary: str
    """Empty if it is not worth telling."""
    renamed_to: str = ""
    """A guess."""


class DefinitionsChanged(Event):
    """A file lost some definitions, or they take other parameters. It follows the change by a moment."""

    kind: Literal["definitions-changed"] = "definitions-changed"
    tree: str
    path: str
    author: str
    is_deleted: bool = False
    changes: list[ChangedDefinition]


class FileSettled(Event):
    """The file was committed as it stands, so its lines need no author any more."""

    kind: Literal["file-settled"] = "file-settled"
    tree: str
    path: str
    undone: bool = False
    """That commit was taken back."""


class FolderLost(Event):
    """A linked worktree's folder was deleted or moved. Its files went too, whoever seemed to delete them."""

    kind: Literal["folder-lost"] = "folder-lost"
    tree: str


class HunkKept(Event):
    """The human has reviewed these lines."""

    kind: Literal["hunk-kept"] = "hunk-kept"
    tree: str
    path: str
    start: int
    end: int


class ConflictOpened(Event):
    """A change was not applied. The event's `seq` is the conflict's number."""

    kind: Literal["conflict-opened"] = "conflict-opened"
    tree: str
    path: str
    cause: Literal["stale", "deleted", "unsaved", "typed-over", "wiped"]
    step: int = 0
    start: int
    end: int
    others: list[str]
    """Whose lines were in the way."""
    base: str | None = None
    """The content that the change was made from."""
    refused: str | None = None
    """What it would have left; absent for a deletion. For `wiped`, the content with the lines back."""
    change: int = 0
    """For `wiped`, the `seq` of the change that did it."""


class ConflictClosed(Event):
    kind: Literal["conflict-closed"] = "conflict-closed"
    conflict: int
    outcome: str


class Undone(Event):
    kind: Literal["undone"] = "undone"
    tree: str
    changes: list[int]
    """The agent's changes that were taken back whole."""
    made: list[int]
    """The changes that did it."""
    paths: list[str]


class Redone(Event):
    kind: Literal["redone"] = "redone"
    undo: int
    made: list[int]
    paths: list[str]


class CommitMade(Event):
    kind: Literal["commit-made"] = "commit-made"
    commit: str
    files: list[str]
    loose_ends: list[str] = []
    """What the agent had left undone at that time."""


class AutocommitSet(Event):
    kind: Literal["autocommit-set"] = "autocommit-set"
    enabled: bool
