"""Getting to a task's worktree, and adopting a worktree that exists."""

from pathlib import Path

from parallel_sidecar.commands.attach import open_terminal
from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.tasks.naming import usable_worktree, worktree_argument
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.checkouts import Listed
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.methods import Terminal
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View


def facts_of(worktree: Worktree) -> dict[str, object]:
    return {
        "task": worktree.name,
        "worktree": worktree.tree,
        "branch": worktree.branch,
        "base": worktree.base,
    }


async def open_task(caller: Caller, name: str | None) -> View:
    worktree, remarks = await usable_worktree(caller, name)
    text = worktree.tree if caller.is_one_shot else " ".join([*remarks, f"Opening {worktree.name}."])
    return MessageView(text=text, folder=worktree.tree, data=facts_of(worktree) | {"remarks": remarks})


async def shell(caller: Caller, name: str | None) -> View:
    worktree, remarks = await usable_worktree(caller, name)
    program = caller.seat.env.get("SHELL") or "/bin/sh"
    data = facts_of(worktree) | {"shell": program, "remarks": remarks}
    if caller.is_one_shot:  # With a terminal, `prl` becomes the shell.
        return MessageView(text=worktree.tree, data=data)
    terminal = Terminal(title=worktree.name, command=[program], folder=worktree.tree, focus=True)
    await open_terminal(caller, terminal, ["prl", "shell", worktree.name])
    return MessageView(text=" ".join([*remarks, f"Opened a terminal in {worktree.name}."]), data=data)


async def adopt(caller: Caller, wanted: str | None) -> View:
    isolation = caller.workspace.isolation
    env = isolation.env(caller.seat)
    others = await isolation.adding.adoptable(caller.tree, env)
    if not wanted:
        return _listing(others)
    folder = caller.path(wanted).resolve()
    if not (found := next((one for one in others if wanted == one.branch or folder == one.folder), None)):
        known = [
            one.name for one in isolation.worktrees.open() if wanted == one.branch or folder == one.folder
        ]
        raise ParallelError(
            f"That is the task {known[0]} already."
            if known
            else f'"{wanted[:200]}" is no other worktree of this repository. /import lists them.'
        )
    worktree = await isolation.adding.adopt(caller.tree, env, found, caller.settings().base_branch)
    text = (
        f"{worktree.branch} is now the task {worktree.name}, which merges into {worktree.base}. "
        f"/task --worktree={worktree.name} <text> starts an agent in it."
    )
    return MessageView(text=visible(text), data=facts_of(worktree))


def _listing(others: list[Listed]) -> View:
    rows = [
        Row(
            id=str(one.folder),
            label=visible(one.branch or "(detached)"),
            detail=visible(str(one.folder)),
            actions=[Action(title="Import", command=f"/import {one.branch or Path(one.folder)}")],
        )
        for one in others
    ]
    return ListView(
        title="Worktrees to import",
        rows=rows,
        empty="Git lists no worktree that is not a task already.",
        data={"worktrees": [{"worktree": str(one.folder), "branch": one.branch} for one in others]},
    )


COMMANDS = (
    Command(
        "open",
        "Open a Task's Worktree",
        "Open a task's worktree in the editor",
        open_task,
        (worktree_argument("Which task"),),
        details="The hub moves there, and `prl open` prints the folder.",
    ),
    Command(
        "shell",
        "Open a Terminal in a Task's Worktree",
        "Open a terminal in a task's worktree",
        shell,
        (worktree_argument("Which task"),),
        details="`prl shell` starts your shell there.",
    ),
    Command(
        "import",
        "Import a Worktree",
        "Adopt an existing git worktree as a task",
        adopt,
        (Argument("folder|branch", "text", "Which worktree", asked=False),),
        details="Alone, it lists them. Finishing never removes an imported worktree or its branch.",
    ),
)
