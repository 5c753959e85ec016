"""The cards of KANBAN.md that tasks were started from."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class CardStarted(Event):
    kind: Literal["card-started"] = "card-started"
    task: str


CardEvents = CardStarted
