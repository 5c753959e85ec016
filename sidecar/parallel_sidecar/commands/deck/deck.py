"""`/deck`, and its verbs."""

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.deck import driving, positions, publishing, spending, status, touring
from parallel_sidecar.commands.deck.naming import idea_names
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import View

VERBS = {
    **status.VERBS,
    **positions.VERBS,
    **touring.VERBS,
    "continue": Verb("Name the next safe action", driving.go_on),
    "answer": Verb("Answer an idea's question", driving.answer),
    "stop": Verb("Stop an idea that is under way", driving.stop),
    **spending.VERBS,
    **publishing.VERBS,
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
                "verb",
                "choice",
                "What",
                choices=lambda _: {k: v.summary for k, v in VERBS.items()},
                asked=False,
            ),
            Argument("idea", "choice", "Which idea", choices=idea_names, asked=False),
            Argument("more", "text", "Flags, or your answer", asked=False),
        ),
        details="`continue --auto` drives on until a question, `--step` takes one step, and `--wait` "
        "returns only then. `publish --merge` also merges. `init` takes `local-dir`, "
        "`github-pr` or `gitlab-mr`.",
    ),
)
