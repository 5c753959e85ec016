"""What the human does with a task on the board."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class TaskSeen(Event):
    """The human has looked at the task's result."""

    kind: Literal["task-seen"] = "task-seen"
    task: str


class TaskShelved(Event):
    kind: Literal["task-shelved"] = "task-shelved"
    task: str
    how: Literal["snoozed", "minimized", "restored"]
    until: float | None = None
    """When a snooze ends by itself."""


class TaskRenamed(Event):
    kind: Literal["task-renamed"] = "task-renamed"
    task: str
    title: str


TaskEvents = TaskSeen | TaskShelved | TaskRenamed
