"""Fits a conversation to one server, whichever servers, formats and models it has been with.

All of it depends on earlier messages alone, so the requests of a growing conversation grow only at the end.
"""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from parallel_sidecar.models.chat import Json, Message

AFRESH = "afresh"
"""Marks a reply that was made without the reasoning before it, which must then stay out."""


def with_own_reasoning(messages: Sequence[Message], server: str) -> list[Message]:
    marked = (n for n, one in enumerate(messages) if one.origin == server and one.opaque.get(AFRESH))
    start = max(marked, default=0)
    return [
        one if one.origin == server and n >= start else without_reasoning(one)
        for n, one in enumerate(messages)
    ]


def without_reasoning(message: Message) -> Message:
    if not (message.opaque or (message.calls and any(call.opaque for call in message.calls))):
        return message
    calls = [call.model_copy(update={"opaque": {}}) if call.opaque else call for call in message.calls]
    return replace(message, opaque={}, calls=calls or message.calls)


def with_call_ids(messages: Sequence[Message], server: str, pattern: str) -> list[Message]:
    """Renames calls whose ids the server would refuse: of the wrong form, or used twice by another server."""
    fitted, seen, renamed = [], set[str](), dict[str, str]()
    fits, is_renamed = re.compile(pattern).fullmatch, False
    for position, message in enumerate(messages):
        for call in message.calls:
            usable = fits(call.id) and (
                message.origin == server or (call.id not in seen and len(call.id) <= 40)  # OpenAI's limit.
            )
            renamed[call.id] = call.id if usable else digest([position, call.id])[:9]
            seen.add(call.id)
            is_renamed |= not usable
        if is_renamed:  # Copies are dear in a long conversation, and nearly always needless.
            calls = [call.model_copy(update={"id": renamed[call.id]}) for call in message.calls]
            message = replace(message, calls=calls, call_id=renamed.get(message.call_id, message.call_id))
        fitted.append(message)
    return fitted


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


class Chain:
    """A running digest of a request, with which a reply is sealed to all that came before it.

    A provider signs reasoning together with what precedes it, and refuses it once either has changed. That
    happens here: a compaction rewrites the start, a new mode changes the tools, the journal hides a key. So
    a reply goes back with its reasoning only while its seal holds, and otherwise as plain text and calls.
    """

    def __init__(self, *start: object) -> None:
        self._digest = digest(start)

    def add(self, message: Message, render: Callable[[Message], list[Json]]) -> list[Json]:
        """Returns the message's items, which must not be changed."""

        def sealed(message: Message) -> tuple[list[Json], str]:
            items = render(message)
            return items, self.seal(items)

        items, self._digest = message.rendered(self._digest, sealed)
        return items

    def seal(self, items: Sequence[Json]) -> str:
        return digest([self._digest, items])
