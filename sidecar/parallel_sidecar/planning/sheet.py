"""One workspace's part of the board, as it is shown and as sidecars send it to each other."""

from typing import Literal

from parallel_sidecar.planning.standing import Lane
from parallel_sidecar.protocol.views import Tone
from parallel_sidecar.protocol.wire import Wire


class Slip(Wire):
    """A task on the board."""

    task: str
    label: str
    title: str
    lane: Lane
    reason: str
    since: float
    tone: Tone
    folder: str
    branch: str | None = None
    agents: list[str]
    pull_request: str | None = None
    """Its URL."""
    idea: str | None = None
    """The deliberation that is under way in it, or has a question."""
    is_unseen: bool
    shelved: Literal["snoozed", "minimized"] | None = None
    until: float | None = None


class Sheet(Wire):
    key: str
    name: str
    folder: str
    slips: list[Slip]


class Change(Wire):
    """What the board can do to a task of any workspace."""

    task: str
    verb: Literal["seen", "snoozed", "minimized", "restored"]
    until: float | None = None


class Question(Wire):
    """The one line that a sidecar sends another. With neither field set, it asks for the sheet."""

    token: str
    change: Change | None = None
    has_arrived: bool = False
    """The sender has just started."""


class Reply(Wire):
    sheet: Sheet | None = None
    problem: str | None = None
