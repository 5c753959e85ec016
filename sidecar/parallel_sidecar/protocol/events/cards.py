"""The cards of KANBAN.md that tasks were started from."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class CardStarted(Event):
    kind: Literal["card-started"] = "card-started"
    alias: str
    """The agent that was started. It is not `agent`, since the card may outlast that one's events."""
    worktree: str = ""
    tree: str
    """The one that holds the file."""
    key: str
    """Finds the card until it is marked."""
    block_id: str = ""
    """The card's mark, if its branch does not tell it from others."""
    title: str = ""
    """Empty if another card has it too. This and the next find a card that has lost its mark."""
    body: str = ""
    """A hash of its description and checklist."""
    column: str
    replaces: str = ""
    """The agent that the card followed until now."""


class CardFollowed(Event):
    """The file has caught up with the task."""

    kind: Literal["card-followed"] = "card-followed"
    alias: str
    stage: Literal["doing", "review", "done", "dropped"]
    since: float = 0
    """When the task last finished."""


CardEvents = CardStarted | CardFollowed
