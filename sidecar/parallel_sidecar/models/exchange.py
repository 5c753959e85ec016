"""What a wire format supplies: the body of one request, and a reader of its reply."""

import json
import re
import secrets
import string
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.models.chat import Json, Message, ModelError, OnPiece, Reply
from parallel_sidecar.protocol.events import ToolCall
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.protocol.text import one_line, well_formed

USUAL_MAX_TOKENS = 32_000
MAX_CALLS = 256
TOO_MANY_CALLS = f"The reply holds more than {MAX_CALLS} tool calls, which is the limit."
FILTERED = "The provider's content filter stopped the reply. Reword the task."


@dataclass(frozen=True)
class Quirks:
    """What a server's complaints have taught about one of its models."""

    refuses: frozenset[str] = frozenset()
    """Optional parameters."""
    max_tokens: int | None = None
    needs_reasoning: bool = False
    """Every earlier reply must come with its `reasoning_content`."""

    def without(self, parameters: Iterable[str]) -> "Quirks":
        return replace(self, refuses=self.refuses.union(parameters))


@dataclass(frozen=True)
class Prompt:
    endpoint: Endpoint
    messages: Sequence[Message]
    """Only this server's own opaque fields are left in them."""
    tools: Sequence[Json]
    quirks: Quirks
    listing: Json = field(default_factory=dict)
    """The model's entry in the server's list, for a format that `needs_listing`."""

    @property
    def system(self) -> str:
        return "\n\n".join(message.text for message in self.messages if message.role == "system")


class Exchange(ABC):
    path: ClassVar[str]
    needs_listing: ClassVar[bool] = False
    list_query: ClassVar[Mapping[str, str]] = {}
    body: Json

    @abstractmethod
    def __init__(self, prompt: Prompt, on_piece: OnPiece) -> None: ...

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @staticmethod
    def call_id(endpoint: Endpoint) -> str:
        """What the id of a tool call must match."""
        return r"[A-Za-z0-9_-]{1,64}"

    @abstractmethod
    def take(self, event: Json) -> bool:
        """Reads a streamed event, or a whole reply from a server that does not stream. True for the last."""

    @abstractmethod
    def is_finished(self) -> bool:
        """Whether the server has said why the reply ends."""

    @abstractmethod
    def reply(self) -> Reply: ...

    @abstractmethod
    def adapted(self, complaint: str) -> Quirks:
        """The quirks that would answer a complaint about the request; the same ones if none would."""


def finished_calls(made: Sequence[ToolCall], id_pattern: str) -> list[ToolCall]:
    """Each with a name, arguments and an id of its own."""
    if len(made) > MAX_CALLS:
        raise ModelError(TOO_MANY_CALLS)
    calls: dict[str, ToolCall] = {}
    for call in made:
        usable = call.id not in calls and re.fullmatch(id_pattern, call.id)
        own_id = well_formed(call.id) if usable else _new_call_id()
        calls[own_id] = ToolCall(
            id=own_id,
            name=well_formed(call.name) or "unnamed",
            arguments=well_formed(call.arguments).strip() or "{}",
            opaque=storable(call.opaque),
        )
    return list(calls.values())


def ends_early(calls: Sequence[ToolCall]) -> bool:
    """A server may say that the reply is complete although the last arguments were cut short."""
    try:
        read_json(calls[-1].arguments if calls else "{}")
    except json.JSONDecodeError as error:
        return error.pos >= len(error.doc) or error.msg.startswith("Unterminated")
    except ValueError:
        pass
    return False


def lower_limit(complaint: str, asked: int) -> int | None:
    """The limit of output that a complaint names. Servers word it in many ways."""
    numbers = map(int, re.findall(r"\b\d{4,7}\b", complaint))
    return max((number for number in numbers if 1024 <= number < asked), default=None)


def declined(reason: str) -> ModelError:
    said = f": {one_line(well_formed(reason), 500).rstrip('.')}" if reason else ""
    return ModelError(f"The model declined to answer{said}. Reword the task, or choose another model.")


def storable(value: Json) -> Json:
    """Without what Python reads as JSON but cannot send or store: lone surrogates, NaN and infinity."""
    return dict(json.loads(well_formed(json.dumps(value, ensure_ascii=False)), parse_constant=str))


def _new_call_id() -> str:
    """Nine letters or digits, which every server accepts."""
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))
