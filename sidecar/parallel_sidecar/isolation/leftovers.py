"""What a worktree holds that no commit takes, and that no build makes again."""

import asyncio
import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from parallel_sidecar.isolation.belongings import ignored_in
from parallel_sidecar.isolation.snapshot import Snapshot
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.address import checkout_at
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.git import DEPENDENCIES, Git, GitError
from parallel_sidecar.tree.writing_git import WritingGit


class Leftovers(NamedTuple):
    files: list[str]
    """Worth a copy, unless the main tree has the same."""
    repositories: list[str]
    """Nested ones, whose work removal would erase."""


async def leftovers_in(
    git: WritingGit, worktree: Worktree, work: Snapshot, written: Iterable[str]
) -> Leftovers:
    """`written` are the files that the journal has seen change."""
    folder, ignored = worktree.folder, set(await ignored_in(git))
    submodules, hidden = await _unwatched(git)
    # Git does not look into the folder of a submodule that was never checked out.
    hollow = [path for path in submodules if not (folder / path / ".git").exists()]
    secrets, nested = await asyncio.to_thread(_search, folder, [*ignored, *submodules])
    files = {
        *work.secrets,
        *filter(is_secret, ignored),
        *(path for path in secrets if _is_below(path, ignored)),
        *(path for path in written if _is_below(path, ignored)),
        *worktree.brought,
        *hidden,
        *await asyncio.to_thread(lambda: [file for path in hollow for file in _files(folder, path)]),
    }
    return Leftovers(
        sorted(path for path in files if _is_real(folder / path) and (folder / path).is_file()),
        work.repositories + [path for path in nested if await _has_work(folder / path, git)],
    )


async def _unwatched(git: WritingGit) -> tuple[list[str], list[str]]:
    """The submodules, and the changed files that are marked skip-worktree or assume-unchanged."""
    submodules, hidden = [], []
    for row in await git.names("ls-files", "-v", "--stage", "-z"):
        facts, _, path = row.partition("\t")
        tag, mode, blob, _ = facts.split()
        if mode == "160000":
            submodules.append(path)
        elif tag not in "HM" and (git.folder / path).is_file():
            hidden += [path] * (await git.run("hash-object", "--", path) != blob)
    return submodules, hidden


def _search(folder: Path, places: list[str]) -> tuple[list[str], list[str]]:
    """The likely secrets and the repositories below some folders. Dependencies hold no secret of the user."""
    secrets, repositories = [], []
    for place in (folder / path for path in places if _is_real(folder / path)):
        for parent, folders, files in os.walk(place):
            here = PurePosixPath(parent).relative_to(folder)
            if ".git" in (*folders, *files):
                repositories.append(str(here))
            folders[:] = [name for name in folders if name != ".git"]
            if {*DEPENDENCIES, "site-packages"}.isdisjoint(here.parts):
                secrets += [str(here / name) for name in files if is_secret(name)]
    return secrets, repositories


def _files(folder: Path, path: str) -> list[str]:
    walk = os.walk(folder / path) if _is_real(folder / path) else ()
    return [str(Path(parent, name).relative_to(folder)) for parent, _, files in walk for name in files]


async def _has_work(folder: Path, outer: WritingGit) -> bool:
    """Anything may have made it, so it is read in ways that run no program of its configuration."""
    if not (checkout := checkout_at(folder)):
        return False
    reader = Git(folder, checkout, checkout.git_dir)
    try:
        await reader.open()
        unpushed = ("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
        inner = WritingGit(folder, {**outer.env, "GIT_ALLOW_PROTOCOL": "none"})
        return bool(await reader.uncommitted() or await inner.run(*unpushed))
    except GitError:
        return True
    finally:
        reader.close()


def _is_below(path: str, places: set[str]) -> bool:
    return not places.isdisjoint([path, *map(str, PurePosixPath(path).parents)])


def _is_real(path: Path) -> bool:
    return os.path.realpath(path) == str(path)
