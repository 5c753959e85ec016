"""Listing drift, and sending it to the agents whose lines it is in."""

import json
from pathlib import Path

from parallel_sidecar.commands.authors import tell
from parallel_sidecar.commands.command import Argument, Caller, Command, agent_argument, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit.drift import report
from parallel_sidecar.fit.drift_search import Drift
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, MessageView, Row, View
from parallel_sidecar.team.board import Board


async def drift(caller: Caller, name: str | None, verb: str | None) -> View:
    board, word = caller.board, "all" if not name or name.lower() == "all" else caller.board.find(name).alias
    if verb and verb.lower() != "tell":
        raise ParallelError("Usage: /drift [agent|all] [tell]")
    await caller.tree.lookout.catch_up()
    found = [one for one in await caller.workspace.drift.current(caller.tree) if word in ("all", one.author)]
    if verb:
        return await _tell(caller, [one for one in found if one.author in board.members])
    data = [
        {
            "path": one.path,
            "line": one.line + 1,
            "author": one.author,
            "changedBy": one.changer,
            "name": one.misfit.use.name,
            "definedIn": one.misfit.home,
            "text": one.text(board.label),
        }
        for one in found
    ]
    return ListView(
        title="Drift",
        rows=[drift_row(board, caller.tree.id, one) for one in found],
        empty="No drift was found.",
        refresh=f"/drift {word}",
        data={"drift": data},
    )


def drift_row(board: Board, tree: str, found: Drift) -> Row:
    agent, who = found.author if found.author in board.members else None, board.label(found.author)
    return Row(
        id=f"drift/{found.path}/{found.line}/{found.misfit.home}/{found.misfit.use.name}",
        label=visible(f"Drift: {found.path}:{found.line + 1}, by {who}: {found.text(board.label)}"),
        state="warning",
        agent=agent,
        location=Location(file=str(Path(tree, found.path)), line=found.line),
        actions=drift_actions(board, tree, found, found.line),
    )


def drift_actions(board: Board, tree: str, found: Drift, line: int) -> list[Action]:
    """`line` is where the use lies for the caller."""
    problem = json.dumps(one_line(found.text(board.label), 2000))
    context = f"--at={Path(tree, found.path)}:{line + 1}-{line + 1} --problem={problem}"
    fix = Action(title="Fix with a new agent", command=f"/task {context} Fix this problem.")
    if found.author not in board.members:
        return [fix]
    return [Action(title=f"Tell {board.label(found.author)}", command=f"/drift {found.author} tell"), fix]


async def _tell(caller: Caller, found: list[Drift]) -> View:
    if not found:
        raise ParallelError("There is no drift in an agent's lines to tell of.")
    told = []
    for alias in dict.fromkeys(one.author for one in found):
        own = [one for one in found if one.author == alias]
        told.append(await tell(caller, alias, report(own, caller.board.label)))
        caller.workspace.drift.was_told(own)
    return MessageView(text=f"Told {' and '.join(told)}.")


COMMANDS = (
    Command(
        "drift",
        "Show Drift",
        "List uncommitted uses that no longer fit a definition that someone else changed",
        drift,
        (
            agent_argument("Only in this agent's lines", everyone="Everyone's"),
            Argument("tell", "choice", "Send it", choices=fixed(tell="Send it to the agent"), asked=False),
        ),
        details="With `tell`, each agent is sent the drift in its lines, and a finished one is continued.",
    ),
)
