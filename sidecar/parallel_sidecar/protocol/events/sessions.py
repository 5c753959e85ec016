"""Sessions, and what leaves them."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class Cleared(Event):
    kind: Literal["cleared"] = "cleared"
    agents: list[str]


class SessionEntered(Event):
    kind: Literal["session-entered"] = "session-entered"
    session: int


class SessionSaved(Event):
    kind: Literal["session-saved"] = "session-saved"
    name: str


class Pruned(Event):
    """These agents' events are about to be deleted."""

    kind: Literal["pruned"] = "pruned"
    agents: list[str]
