"""Commands that undo and commit by author."""

import functools
import re
from pathlib import Path

from parallel_sidecar.commands import loose_ends
from parallel_sidecar.commands.command import (
    Argument,
    Caller,
    Command,
    Place,
    agent_names,
    fixed,
)
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.hunks import agent_hunks, hunks_at
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import AutocommitSet
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.deck import PARTICIPANT, is_in_deck
from parallel_sidecar.tree.authorship import lines_of
from parallel_sidecar.tree.hunks import moved
from parallel_sidecar.tree.tree import Tree


async def undo(caller: Caller, first: str | None, rest: str | None) -> View:
    words = f"{first or ''} {rest or ''}".split()
    names = [word for word in words if word not in ("--all", "--force")]
    if len(names) > 1 or any(name.startswith("-") for name in names):
        raise ParallelError("Usage: /undo [agent] [--all] [--force]")
    member = (
        caller.board.find(names[0])
        if names
        else _only([m for m in caller.board.listed() if m.has_changes], "undo")
    )
    tree, history = await caller.workspace.tree_of(member), caller.workspace.history
    plan = await history.plan_undo(
        tree, member, "all" if "--all" in words else "last", force="--force" in words
    )
    shared = [change for change, _ in plan.reversals if change.author != "agent"]
    if shared and "--force" not in words:
        command = " ".join(["/undo", member.alias, *(["--all"] * ("--all" in words)), "--force"])
        others = " and ".join(caller.board.label(alias) for alias in shared[0].during)
        raise ParallelError(
            f"Nothing was changed: {_files([change.path for change in shared])} changed while commands of "
            f"{others} ran, so the author is not known. {command} undoes it all the same."
        )
    paths = await history.undo(tree, member, plan)
    return MessageView(
        text=f"Undid {member.label} in {_files(paths)}. /redo goes back.", data={"files": paths}
    )


async def revert(caller: Caller, place: Place) -> View:
    hunk, buffer = (await hunks_at(caller, place))[0], caller.buffers.get(place.path)
    lines = moved(lines_of(hunk), buffer.back_to_disk()) if buffer else lines_of(hunk)
    member = caller.board.members[hunk.author]
    await caller.workspace.history.revert(caller.tree, member, place.path, lines)
    return MessageView(
        text=f"Reverted the hunk by {member.label}. /redo goes back.", data={"files": [place.path]}
    )


async def redo(caller: Caller, name: str | None) -> View:
    history, alias = caller.workspace.history, caller.board.find(name).alias if name else None
    if not (undos := [undo for undo in history.undos.done if alias in (None, undo.agent)]):
        raise ParallelError("There is nothing to redo.")
    paths = await history.redo(await caller.workspace.tree(Path(undos[-1].tree)), undos[-1])
    return MessageView(
        text=f"Redid {caller.board.label(undos[-1].agent)} in {_files(paths)}.", data={"files": paths}
    )


async def commit(caller: Caller, word: str | None, rest: str | None) -> View:
    word, rest = word or "", rest or ""
    board, tree = caller.board, caller.tree
    if word.lower() == "all":
        members, message = (
            [m for m in board.members.values() if m.tree == tree.id and m.role != PARTICIPANT],
            rest,
        )
    elif word.casefold() in map(str.casefold, agent_names(caller)) or re.fullmatch(r"@.+|[aA]\d+", word):
        members, message = [board.find(word)], rest
        tree = await caller.workspace.tree_of(members[0])
    else:
        await tree.lookout.catch_up()
        paths = [path for path in tree.records if not is_in_deck(path)]  # A deck goes in whole.
        authors = {span.author for path in paths for span in await agent_hunks(caller, path)}
        members, message = (
            [_only([m for m in board.members.values() if m.alias in authors], "commit")],
            f"{word} {rest}",
        )
    if message.strip().startswith("-") and not message.strip().startswith("-m "):
        raise ParallelError("/commit takes no flags. Usage: /commit [agent|all] [message]")
    script = functools.partial(_commit, caller, tree, members, _unquoted(message) or None)
    return await caller.dialogs.begin(script)


async def _commit(
    caller: Caller, tree: Tree, members: list[Member], message: str | None, dialog: Dialog
) -> View:
    commits, shown = caller.workspace.commits, {}
    if dialog.is_drawn and loose_ends.ends_of(members):
        shown = loose_ends.ends_of(await commits.authors(tree, members))
    if shown and (instead := await loose_ends.ask_before_commit(caller, dialog, shown)):
        return instead
    made = await commits.commit(tree, members, message, caller.program_env())
    text = " ".join([f"Committed {made.commit[:8]}: {_files(made.files)}.", *made.caveats])
    ends = loose_ends.ends_of(made.authors)
    if is_news := bool(ends) and ends != shown:
        text += f"\nLoose ends:\n{loose_ends.listed(caller, ends)}"
    data = {"commit": made.commit, "files": made.files, "looseEnds": ends}
    return MessageView(level="warning" if made.caveats or is_news else "info", text=text, data=data)


async def autocommit(caller: Caller, choice: str | None) -> View:
    if choice and choice.lower() not in ("on", "off"):
        raise ParallelError(f'/autocommit takes on or off, not "{choice}".')
    if choice:
        caller.workspace.journal.record(AutocommitSet(enabled=choice.lower() == "on"))
    enabled = caller.board.autocommit
    text = (
        "Autocommit is on: an agent's hunks are committed when it is done."
        if enabled
        else "Autocommit is off."
    )
    return MessageView(text=text, data={"autocommit": enabled})


def _only(members: list[Member], verb: str) -> Member:
    if not members:
        raise ParallelError(f"No agent has a change to {verb}.")
    if len(members) > 1:
        everyone = ", or all" if verb == "commit" else ""
        raise ParallelError(f"Name one of {', '.join(member.label for member in members)}{everyone}.")
    return members[0]


def _files(paths: list[str]) -> str:
    paths = sorted(set(paths))
    return (
        ", ".join(paths)
        if 0 < len(paths) <= 3
        else f"{count(len(paths), 'file')} ({one_line(', '.join(paths), 80)})"
    )


def _unquoted(message: str) -> str:
    found = re.fullmatch(r"""(?:-m\s+)?(?:"([^"]*)"|'([^']*)'|(.*))""", message.strip(), re.DOTALL)
    return next(filter(None, found.groups()), "") if found else message


def _authors(caller: Caller) -> dict[str, str]:
    return {name: about for name, about in agent_names(caller).items() if caller.board.find(name).has_changes}


COMMANDS = (
    Command(
        "undo",
        "Undo an Agent's Change",
        "Take back an agent's last change, keeping all later work",
        undo,
        (
            Argument("agent", "agent", "Whose change", choices=_authors),
            Argument(
                "--all", "text", "All of them", choices=fixed(**{"--all": "All of its changes"}), asked=False
            ),
        ),
        details="`--all` takes back all of its changes. On an overlap nothing changes, and the place is "
        "named. "
        "A change made while several agents' commands ran needs `--force`, which also passes over files "
        "that were not kept.",
    ),
    Command(
        "revert",
        "Revert This Hunk",
        "Take back one hunk; the Revert lens runs this",
        revert,
        (Argument("path:line", "place", "A line of the hunk", required=True),),
    ),
    Command(
        "redo",
        "Redo",
        "Take back the last undo or revert",
        redo,
        (Argument("agent", "agent", "Whose", choices=agent_names, asked=False),),
    ),
    Command(
        "commit",
        "Commit by Author",
        "Commit one agent's hunks, or all agents', and nobody else's",
        commit,
        (
            Argument(
                "agent|all",
                "agent",
                "Whose hunks",
                choices=lambda caller: _authors(caller) | {"all": "Every agent's"},
            ),
            Argument("message", "text", "The message; by default the task"),
        ),
        details="The name is optional when one agent has uncommitted hunks. Your staged and unstaged work "
        "stays as "
        "it is, and hooks and signing apply. Loose ends are shown first.",
    ),
    Command(
        "autocommit",
        "Set Autocommit",
        "Commit each agent's hunks when it is done",
        autocommit,
        (
            Argument(
                "on|off", "choice", "On or off", choices=fixed(on="Commit", off="Leave them uncommitted")
            ),
        ),
        details="It holds for this workspace.",
    ),
)
