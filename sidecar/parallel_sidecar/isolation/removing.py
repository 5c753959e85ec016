"""Putting away what a worktree holds that was not merged, and removing it."""

import asyncio
import contextlib
import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from parallel_sidecar.isolation.leftovers import leftovers_in
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.snapshot import OURSELVES, snapshot
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit

KEPT_REFS = "refs/parallel/kept/"


def kept_folder(state: Path, worktree: Worktree) -> Path:
    return state / "kept" / worktree.name


def free_place(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}") if number else path for number in itertools.count())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return next(name for name in names if not os.path.lexists(name))


async def keep_unmerged(git: WritingGit, worktree: Worktree, commits: Iterable[str | None]) -> list[str]:
    """Gives a ref to those of the commits that nothing else holds, and returns what to say about it."""
    ref = KEPT_REFS + worktree.name
    earlier, base = await git.commit_of(ref), await git.commit_of(worktree.base_ref)
    has_landed = worktree.merge and base and await git.holds(base, worktree.merge.after)
    safe = list(filter(None, [earlier, base, worktree.merge.tip if worktree.merge and has_landed else None]))
    loose: list[str] = []
    for commit in filter(None, commits):
        if await git.run("rev-list", "-1", commit, "--not", *safe, *loose):
            loose.append(commit)
    if not loose:
        return []
    kept, *others = [*loose, *filter(None, [earlier])]
    if others:
        parents = [word for commit in (kept, *others) for word in ("-p", commit)]
        message = f"All that was left of {worktree.name}"
        kept = await git.run(
            "commit-tree", "--no-gpg-sign", *parents, "-m", message, f"{kept}^{{tree}}", **OURSELVES
        )
    await git.run("update-ref", ref, kept)
    return [f"What was not merged is kept: git branch {worktree.name} {ref} brings it back."]


async def keep_files(
    git: WritingGit, worktree: Worktree, state: Path, written: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Keeps what a folder holds beyond its commits. Returns what to say, and repositories with work in it."""
    found, root = await snapshot(git, worktree), Path(worktree.root)
    kept = await git.commit_of(KEPT_REFS + worktree.name)
    trees = await git.run("rev-parse", f"{found.commit}^{{tree}}", f"{kept or found.commit}^{{tree}}")
    is_kept = kept and found.is_dirty and len(set(trees.split())) == 1
    remarks = await keep_unmerged(
        git, worktree, [None if is_kept else found.commit, await git.commit_of(worktree.ref)]
    )
    left, folder = await leftovers_in(git, worktree, found, written), kept_folder(state, worktree)

    def copy(path: str) -> bool:
        file = worktree.folder / path
        if is_new := not any(_same(file, at / path) for at in (root, folder)):
            shutil.copy2(file, free_place(folder / path))
        return is_new

    if copied := await asyncio.to_thread(lambda: list(filter(copy, left.files))):
        remarks.append(
            f"Not merged, as ignored files or likely secrets, but copied to {folder}: {some(copied)}."
        )
    return remarks, left.repositories


async def remove_branch(git: WritingGit, worktree: Worktree) -> list[str]:
    if not (tip := await git.commit_of(worktree.ref)):
        return []
    remarks = await keep_unmerged(git, worktree, [tip])
    try:
        await git.run("branch", "--delete", "--force", worktree.branch)
    except GitFailed:
        remarks.append(f"The branch {worktree.branch} stays, since git will not delete it.")
    return remarks


def _same(file: Path, other: Path) -> bool:
    with contextlib.suppress(OSError):
        return filecmp.cmp(file, other, shallow=False)
    return False
