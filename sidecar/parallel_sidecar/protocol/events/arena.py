"""One prompt, given to several contenders."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class ArenaBegun(Event):
    kind: Literal["arena-begun"] = "arena-begun"
    prompt: str


ArenaEvents = ArenaBegun
