"""What `/deck` can be followed by."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.protocol.views import View


class Verb(NamedTuple):
    summary: str
    handler: Callable[[Caller, str], Awaitable[View]]
    """Takes the rest of the line."""
