"""`/kanban`: the project's plan in KANBAN.md."""

import functools
from collections.abc import Callable, Coroutine
from typing import NamedTuple

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.tasks import kanban_edits as edits
from parallel_sidecar.commands.tasks import kanban_start
from parallel_sidecar.commands.tasks.kanban_view import Drawing, as_seen, home_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import View


class Verb(NamedTuple):
    run: Callable[[Caller, str, Dialog], Coroutine[None, None, View]]
    takes: str
    does: str


async def kanban(caller: Caller, word: str | None, text: str | None) -> View:
    caller = await caller.within(home_of(caller))
    if not word:
        caller.workspace.cards.try_again()
        return Drawing(caller, as_seen(caller)).board()
    if not (verb := _VERBS.get(word.lower())):
        raise ParallelError(f'/kanban does not know "{word[:40]}". It takes: {", ".join(_VERBS)}.')
    if verb.takes and not text:
        raise ParallelError(f"Usage: /kanban {word.lower()} {verb.takes}")
    return await caller.dialogs.begin(functools.partial(verb.run, caller, text or ""))


async def _show(caller: Caller, text: str, _: Dialog) -> View:
    names = as_seen(caller)
    return Drawing(caller, names).page(names.one(text))


_VERBS = {
    "add": Verb(edits.add, "[--to=column] <title>", "Add a card"),
    "start": Verb(kanban_start.start, "<card> [--worktree]", "Start a task from a card"),
    "plan": Verb(kanban_start.plan, "<goal>", "Have an agent write the cards for a goal"),
    "show": Verb(_show, "<card>", "Show one card"),
    "move": Verb(edits.move, "<card> <column>", "Move a card to another column"),
    "rename": Verb(edits.rename, "<card> <title>", "Give a card another title"),
    "describe": Verb(edits.describe, "<card> <text|none>", "Set a card's description"),
    "item": Verb(edits.item, "<card> <text>", "Add to a card's checklist"),
    "tick": Verb(functools.partial(edits.tick, True), "<card> <item>", "Tick a checklist item"),
    "untick": Verb(functools.partial(edits.tick, False), "<card> <item>", "Untick a checklist item"),
    "depends": Verb(edits.depends, "<card> <card|none>", "Have a card wait for another"),
    "issue": Verb(edits.issue, "<card> <URL|none>", "Set a card's issue"),
    "archive": Verb(edits.archive, "<card>", "Move a card to the archive"),
    "remove": Verb(edits.remove, "<card> [--yes]", "Delete a card"),
    "create": Verb(edits.create, "", "Create an empty KANBAN.md"),
}

COMMANDS = (
    Command(
        "kanban",
        "Show the Project Plan",
        "Show and edit the cards in KANBAN.md, and start tasks from them",
        kanban,
        (
            Argument(
                "action",
                "choice",
                "What to do",
                choices=fixed(**{word: verb.does for word, verb in _VERBS.items()}),
                asked=False,
            ),
            Argument("text", "text", "The card, and what the action needs", choices=fixed(), asked=False),
        ),
        details="The actions: "
        + ", ".join(f"`{f'{word} {verb.takes}'.strip()}`" for word, verb in _VERBS.items())
        + ". A card is named by its title. `start` and `plan` take the flags of `/task`.",
    ),
)
