"""Which change is meant: an agent's, all uncommitted work, the branch, or one commit."""

import re
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.board import Board
from parallel_sidecar.tree.tree import Tree

TRUNKS = ("main", "master", "develop")


class Scope(NamedTuple):
    word: str
    """What names it again."""
    title: str
    author: str | None = None
    base: str | None = None
    """The commit that it is measured from. If absent, HEAD."""
    commit: str | None = None
    """Where it ends. If absent, in the working tree."""


UNCOMMITTED = Scope("uncommitted", "Uncommitted changes")


async def scope_named(word: str, tree: Tree, board: Board, base_branch: str) -> Scope:
    """`all` is uncommitted work. An agent's name wins over a branch's."""
    if word.lower() in ("", "all", "uncommitted"):
        return UNCOMMITTED
    if word.lower() == "branch":
        if not (scope := await branch_scope(tree, base_branch)):
            raise ParallelError(
                "This branch has no base to be compared with. Name one with /settings baseBranch <name>."
            )
        return scope
    try:
        member = board.find(word)
    except ParallelError as error:
        is_alias = re.fullmatch(r"[aA]\d{1,5}", word)
        commit = (
            None if is_alias else await tree.git.past.commit("HEAD" if word.lower() == "commit" else word)
        )
        if not commit and word.lower() == "commit":
            raise ParallelError("There is no commit yet.") from None
        if not commit:
            raise ParallelError(str(error) + " Nor is that a commit." * (not is_alias)) from None
        return Scope(
            commit.id[:12], f"Commit {commit.id[:8]}: {commit.subject}", base=commit.parent, commit=commit.id
        )
    return Scope(member.alias, f"Changes by {member.label}", author=member.alias)


async def task_scope(name: str, tree: Tree, base: str, start: str) -> Scope:
    """A worktree task's work since it left `base`, without what it has merged in from there."""
    past = tree.git.past
    fork = await past.fork(f"refs/heads/{base}", *["MERGE_HEAD"] * bool(await past.commit("MERGE_HEAD")))
    return Scope(name, f"{name} against {base}", base=fork[1] if fork else start)


async def branch_scope(tree: Tree, base_branch: str) -> Scope | None:
    """The branch with its uncommitted work, if it has a base."""
    head, past = await tree.git.head(), tree.git.past
    if not head.commit:
        return None
    if base_branch and not await past.commit(base_branch) and not await past.commit(f"origin/{base_branch}"):
        raise ParallelError(f"There is no branch {base_branch}. Change it with /settings baseBranch <name>.")
    names = [name for name in ([base_branch] if base_branch else TRUNKS) if name != head.branch]
    if head.branch in TRUNKS and not base_branch:
        return None
    # The nearest fork, since a local copy of the base is often stale, and a branch may start from develop.
    forks = [
        (*fork, name)
        for name in [*names, *(f"origin/{name}" for name in names), *["origin/HEAD"] * (not base_branch)]
        if (fork := await past.fork(name))
    ]
    if not forks:
        return None
    _, base, name = min(forks, key=lambda fork: fork[0])
    return Scope("branch", f"{head.branch or 'HEAD'} against {name}", base=base)
