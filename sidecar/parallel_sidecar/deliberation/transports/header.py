"""The `**Transport:**` line of `COOPERATION.md`."""

import re

from parallel_sidecar.deliberation.files.deck import RULES, Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.rules import TRANSPORTS
from parallel_sidecar.errors import ParallelError

LOCAL, GITHUB, GITLAB = TRANSPORTS
_LINE = re.compile(r"(?im)^\*\*Transport:\*\*.*")


def transport_named(name: str) -> str | None:
    return next((one for one in TRANSPORTS if name.lower() in (one, one.partition("-")[0])), None)


def transport_of(deck: Deck) -> str:
    if not (found := transport_named(deck.transport)):
        raise ParallelError(
            f'The transport in {RULES} is "{deck.transport[:40]}", and must be one of '
            f"{', '.join(TRANSPORTS)}. /deck init --transport sets it."
        )
    return found


def transport_for(idea: Idea) -> str:
    """An idea's own `transport` goes before the deck's."""
    if not (own := idea.prompt.field("transport").strip("`* ")):
        return transport_of(idea.deck)
    if not (found := transport_named(own)):
        raise ParallelError(f"The transport in {idea.prompt.path} must be one of {', '.join(TRANSPORTS)}.")
    return found


def with_transport(rules: str, transport: str) -> str:
    line = f"**Transport:** `{transport}`"
    if _LINE.search(rules):
        return _LINE.sub(line, rules, count=1)
    title = re.search(r"(?m)^# .*\n", rules)
    return f"{rules[: title.end()]}\n{line}\n{rules[title.end() :]}" if title else f"{line}\n\n{rules}"
