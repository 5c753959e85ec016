"""How commands name a task."""

from collections.abc import Collection

from parallel_sidecar.commands.command import Argument, Caller
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.text import one_line, visible


def refuse_late_flag(text: str, flags: Collection[str], what: str) -> None:
    """At the end of a message, a flag would be taken for one of its words, and have no effect."""
    last = "".join(text.split()[-1:])
    if "".join(last.lower().partition("=")[:2]) in flags:
        raise ParallelError(
            f"Put {last[:60]} before the {what}. If it is part of that, put it in `backticks`."
        )


def worktree_names(caller: Caller) -> dict[str, str]:
    open_ones = reversed(caller.workspace.isolation.worktrees.open())
    return {one.name: one_line(visible(one.title), 60) for one in open_ones}


def worktree_argument(purpose: str) -> Argument:
    return Argument("task", "choice", purpose, choices=worktree_names)


def worktree_meant(caller: Caller, name: str | None) -> Worktree:
    """Without a name: the one that the client is in, or the only one."""
    isolation = caller.workspace.isolation
    if name:
        return isolation.tasks.worktree_named(name)
    open_ones = isolation.worktrees.open()
    here = [one for one in open_ones if one.tree == caller.tree.id]
    if len(here or open_ones) == 1:
        return (here or open_ones)[0]
    raise ParallelError(
        f"Say which task: {', '.join(one.name for one in open_ones[-12:])}."
        if open_ones
        else "No task has a worktree. /task --worktree <text> starts one, and /import adopts one."
    )


async def usable_worktree(caller: Caller, name: str | None) -> tuple[Worktree, list[str]]:
    """With its folder in place, and what to say if that had to be brought back."""
    worktree = worktree_meant(caller, name)
    if worktree.closed:
        raise ParallelError(
            f"{worktree.name} was {worktree.closed.ending}. /finish {worktree.name} removes what is left."
        )
    return worktree, await caller.workspace.isolation.ensure(worktree, caller.seat)
