"""What the human does with a task on the board."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class TaskSeen(Event):
    """The human has looked at the task's result."""

    kind: Literal["task-seen"] = "task-seen"
    task: str


TaskEvents = TaskSeen
