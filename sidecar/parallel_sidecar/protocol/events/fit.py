"""Contracts, checks and a lead's tasks."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event
from parallel_sidecar.protocol.wire import Wire


class ContractSet(Event):
    """Without a text it is removed. An empty `agent` or `check_by` is the human."""

    kind: Literal["contract-set"] = "contract-set"
    tree: str
    name: str
    text: str
    check: str = ""
    check_by: str = ""
    paths: list[str] = []


NOBODY = "nobody"


class CheckRan(Event):
    kind: Literal["check-ran"] = "check-ran"
    tree: str
    command: str
    passed: bool
    output: str
    without: str = ""
    """Whose changes the scratch copy lacked, or `nobody`, if it did not run in the tree."""


class SentBack(Event):
    """A check kept the agent from finishing."""

    kind: Literal["sent-back"] = "sent-back"
    tries: int
    """Since the human was last asked."""


class Verified(Event):
    kind: Literal["verified"] = "verified"
    ok: bool | None = None
    """Absent if there was no check to run."""
    text: str
    accepted: bool = False
    """The human let it finish with failing checks."""

    @property
    def words(self) -> str:
        return "verified" if self.ok else "not verified"


class TeamTask(Wire):
    name: str
    task: str
    claims: list[str]
    depends_on: list[str]
    worktree: bool = False
    alias: str = ""
    """Its agent, once it has started."""
    problem: str = ""


class TasksApproved(Event):
    kind: Literal["tasks-approved"] = "tasks-approved"
    tasks: list[TeamTask]


class TaskStarted(Event):
    """`agent` is the lead."""

    kind: Literal["task-started"] = "task-started"
    name: str
    child: str = ""
    problem: str = ""
