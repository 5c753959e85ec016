"""`/deck`, and its verbs."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.deck import driving, status
from parallel_sidecar.commands.deck.naming import idea_names
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import View


class Verb(NamedTuple):
    summary: str
    handler: Callable[[Caller, str], Awaitable[View]]
    """Takes the rest of the line."""


VERBS = {
    "status": Verb("The ideas, their phases and sign-offs", status.status),
    "continue": Verb("Name the next safe action", driving.go_on),
    "answer": Verb("Answer an idea's question", driving.answer),
    "stop": Verb("Stop an idea that is under way", driving.stop),
    "init": Verb("Make parley-deck/", driving.init),
}


async def deck(caller: Caller, verb: str | None, name: str | None, rest: str | None) -> View:
    if not (found := VERBS.get((verb or "status").lower())):
        raise ParallelError(f"Usage: /deck {'|'.join(VERBS)} [idea]")
    return await found.handler(caller, f"{name or ''} {rest or ''}".strip())


COMMANDS = (
    Command(
        "deck",
        "Show Deliberations",
        "Show the ideas that are being deliberated, and steer one",
        deck,
        (
            Argument(
                "|".join(VERBS),
                "choice",
                "What",
                choices=lambda _: {k: v.summary for k, v in VERBS.items()},
                asked=False,
            ),
            Argument("idea", "choice", "Which idea", choices=idea_names, asked=False),
            Argument("more", "text", "Flags, or your answer", asked=False),
        ),
        details="`continue --auto` drives on until a question, `--step` takes one step, and `--wait` "
        "returns only then. `init` takes `local-dir`, `github-pr` or `gitlab-mr`.",
    ),
)
