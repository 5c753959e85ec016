"""The seam between the agent loop and a model server."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import ToolCall, Usage

Json = dict[str, Any]
T = TypeVar("T")
OnPiece = Callable[[Literal["text", "reasoning", "retry"], str], None]
"""Hears a reply as it streams. `retry` withdraws what came before, and says why."""
IMAGE_CHARS = 7000
"""Providers scale an image down and count it by its pixels: a screenshot is like this much text."""


class ModelError(ParallelError):
    """The model cannot be used, and trying again will not help."""


class Transient(ModelError):
    """Worth another try."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unreachable(Transient):
    """No connection can be made."""


class KeyRefused(ModelError):
    """The server wants a key, or another one."""


class ContextFull(ModelError):
    """The server says that the prompt is too long."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


@dataclass(frozen=True)
class Image:
    media_type: str
    content: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return base64.b64encode(self.content).decode()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    opaque: Mapping[str, Any] = field(default_factory=dict)
    origin: str = ""
    images: Sequence[Image] = ()
    """Only in a user message."""
    _rendered: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def rendered(self, key: object, render: "Callable[[Message], T]") -> T:
        """Every request repeats all messages, so each is put into its wire format once for a `key`."""
        if key not in self._rendered:
            self._rendered.clear()
            self._rendered[key] = render(self)
        found: T = self._rendered[key]
        return found

    @property
    def size(self) -> int:
        calls = sum(len(call.arguments) + 40 for call in self.calls)
        return len(self.text) + calls + len(self.images) * IMAGE_CHARS + 16


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: list[ToolCall]
    opaque: Json
    usage: Usage
    cut_off: bool
    """The server stopped in mid-reply, so none of the calls may run."""


class Model(Protocol):
    endpoint: Endpoint

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[Json], on_piece: OnPiece, *, attempts: int = 5
    ) -> Reply:
        """A tool is a name, a description and a JSON schema of `parameters`."""

    async def listed(self) -> list[str]:
        """The ids of the server's models, the newest first. One try; `endpoint.model` may be empty."""

    async def context_window(self) -> int:
        """In tokens."""
