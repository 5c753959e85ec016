"""A task's change, and scratch copies of the project without and with it."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit.scratch import changes_by, copy_without
from parallel_sidecar.isolation.belongings import bring, choice_for, ignored_in
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.protocol.events import Bringing, FileChanged
from parallel_sidecar.review.scope import task_scope
from parallel_sidecar.tree.git import DEPENDENCIES
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.writing_git import WritingGit


class Change(NamedTuple):
    tree: Tree
    base: str | None
    """The commit that a worktree task is measured from."""
    steps: list[FileChanged]
    """What a task in a shared tree did, committed or not."""
    paths: list[str]
    stamp: str
    """It differs once one of those files has been written again."""


async def change_of(task: Task, tree: Tree) -> Change:
    await asyncio.shield(tree.lookout.catch_up())
    base, steps = None, []
    if worktree := task.worktree:
        base = (await task_scope(task.id, tree, worktree.base, worktree.start)).base
        new = [path for path, letters in (await tree.git.uncommitted()).items() if letters == "??"]
        paths = sorted({*await tree.git.patched_paths(base, None, ()), *new})
    else:
        steps = changes_by(tree.journal, task.members)
        paths = sorted({step.path for step in steps})

    def written(path: str) -> int:
        with contextlib.suppress(OSError):
            return (tree.root / path).lstat().st_mtime_ns
        return 0

    facts = base, await asyncio.to_thread(lambda: [(path, written(path)) for path in paths])
    return Change(tree, base, steps, paths, hashlib.sha256(ascii(facts).encode()).hexdigest()[:16])


@contextlib.asynccontextmanager
async def versions(
    change: Change, main: Path, settings: Settings, env: dict[str, str], place: Path
) -> AsyncIterator[tuple[Path, Path]]:
    """Before and after. Both are copies, so that no build and no server writes to the user's tree."""
    tree = change.tree
    async with contextlib.AsyncExitStack() as copies:
        after = await copies.enter_async_context(copy_without(tree, [], place))
        if change.base:
            (before := place / "base" / tree.root.name).parent.mkdir()
            await tree.git.export(change.base, before)
        else:
            before = await copies.enter_async_context(copy_without(tree, change.steps, place))
        for source in dict.fromkeys([tree.root, main]) if tree.git.checkout else ():
            ignored = await ignored_in(WritingGit(source, env))
            wanted: dict[str, Bringing] = {
                path: "symlink" if Path(path).name in DEPENDENCIES else "copy"
                for path in ignored
                if Path(path).name in DEPENDENCIES or choice_for(path, settings.worktree_files)
            }
            for copy in (before, after):
                if problems := await asyncio.to_thread(_furnish, source, copy, wanted):
                    raise ParallelError(f"No scratch copy could be made. {problems[0]}")
        yield before, after


def _furnish(source: Path, copy: Path, wanted: dict[str, Bringing]) -> list[str]:
    problems = bring(source, copy, wanted)
    for link in (copy / path for path in wanted if Path(path).name == "node_modules"):
        try:
            if link.is_symlink() and link.is_dir() and link.parent.resolve().is_relative_to(copy):
                real = link.resolve()
                link.unlink()
                _link_packages(real, link)
        except OSError as error:
            problems.append(f"{link.relative_to(copy)} did not come in: {error.strerror}.")
    return problems


def _link_packages(real: Path, folder: Path) -> None:
    """One by one, since bundlers keep their caches in this folder, and must not write to the user's.
    Also, a monorepo's relative links to its own packages must lead to the copy's.
    """
    folder.mkdir()
    for entry in real.iterdir():
        if entry.is_symlink():
            (folder / entry.name).symlink_to(os.readlink(entry))
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _link_packages(entry, folder / entry.name)
        elif not entry.name.startswith(".") or entry.name in (".pnpm", ".bun", ".store", ".prisma"):
            (folder / entry.name).symlink_to(entry)
