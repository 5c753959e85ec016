"""One prompt, given to several contenders."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event
from parallel_sidecar.protocol.wire import Wire


class Entrant(Wire):
    task: str
    """Its worktree's name."""
    tree: str
    model: str


class ArenaBegun(Event):
    kind: Literal["arena-begun"] = "arena-begun"
    arena: int
    prompt: str
    entrants: list[Entrant]


class ContenderMeasured(Event):
    """Its work as it stands, committed or not, is the difference between two commits."""

    kind: Literal["contender-measured"] = "contender-measured"
    task: str
    base: str
    commit: str
    content: str
    """The id of that commit's tree."""
    files: int
    added: int
    removed: int
    is_final: bool
    """Its worktree has been removed."""


class ContenderRated(Event):
    kind: Literal["contender-rated"] = "contender-rated"
    task: str
    stars: int


ArenaEvents = ArenaBegun | ContenderMeasured | ContenderRated
