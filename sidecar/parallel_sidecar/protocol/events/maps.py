"""The mind map and the reasoning graphs, which are kept in files of their own."""

from typing import Literal

from parallel_sidecar.protocol.events.base import Event


class MapChanged(Event):
    """It is announced, not stored."""

    kind: Literal["map-changed"] = "map-changed"
    alias: str = ""
    """Whose reasoning graph. Empty for the mind map."""
