"""What every event has."""

from parallel_sidecar.protocol.wire import Wire


class Event(Wire):
    seq: int = 0
    at: float = 0
    """Seconds since the Unix epoch."""
    agent: str = ""
    """The alias of the agent that it concerns, or empty."""
