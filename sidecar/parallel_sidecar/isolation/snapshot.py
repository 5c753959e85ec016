"""A worktree as it stands, uncommitted work included, as a commit that no branch and no index knows of."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.tree.disk import MAX_FILE_BYTES, is_scratch, is_secret, is_within
from parallel_sidecar.tree.text import is_binary
from parallel_sidecar.tree.writing_git import WritingGit, as_feed

_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}) ")
# Nobody may have told git who they are, and these commits are on no branch.
OURSELVES = {
    f"GIT_{role}_{part}": "Parallel" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


class Snapshot(NamedTuple):
    commit: str
    """HEAD itself, if nothing is uncommitted."""
    is_dirty: bool
    secrets: list[str]
    """New files that are left out as likely secrets."""
    repositories: list[str]
    """Nested ones, which no commit can hold."""


class Staged(NamedTuple):
    env: dict[str, str]
    """The variable that leads git to it."""
    secrets: list[str]
    repositories: list[str]


@contextlib.asynccontextmanager
async def staged(git: WritingGit, worktree: Worktree) -> AsyncIterator[Staged]:
    """An index of its own that holds all the work in a worktree."""
    git = git.without_hooks()
    with tempfile.TemporaryDirectory(prefix="parallel-index-") as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        real = await git.run("rev-parse", "--path-format=absolute", "--git-path", "index")
        if os.path.exists(real):  # Its timestamps spare git from reading every file.
            shutil.copy2(real, index["GIT_INDEX_FILE"])
        else:
            await git.run("read-tree", "HEAD", **index)
        rows = await git.names("ls-files", "--stage", "-z", **index)
        links = {row.partition("\t")[2] for row in rows if row.startswith("160000 ")}
        # git add would look into a submodule, and run the filters that its own configuration names.
        await git.run("add", "--update", "--", *(f":(exclude,literal){path}" for path in links), **index)
        others = await git.names("ls-files", "-z", "--others", "--exclude-standard", **index)
        new = [p for p in others if not is_scratch(p) and not any(is_within(p, b) for b in worktree.brought)]
        secrets, repositories = list(filter(is_secret, new)), [path for path in new if path.endswith("/")]
        wanted = as_feed(sorted(links | set(new) - {*secrets, *repositories}))
        await git.fed(wanted, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", **index)
        yield Staged(index, secrets, repositories)


async def snapshot(git: WritingGit, worktree: Worktree) -> Snapshot:
    async with staged(git, worktree) as found:
        tree = await git.without_hooks().run("write-tree", **found.env)
    head, committed = (await git.run("rev-parse", "HEAD", "HEAD^{tree}")).split()
    merging = await git.commit_of("MERGE_HEAD")
    if tree == committed and not merging:
        return Snapshot(head, False, found.secrets, found.repositories)
    parents = ["-p", head, *(["-p", merging] if merging else [])]
    message = f"Uncommitted work of {worktree.name}"
    commit = await git.run("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree, **OURSELVES)
    return Snapshot(commit, True, found.secrets, found.repositories)


async def unresolved(git: WritingGit) -> list[str]:
    """The conflicts of a merge that is under way. Taking a file's markers out resolves it."""
    stages: dict[str, dict[str, tuple[str, str]]] = {}
    for row in await git.names("ls-files", "-z", "--unmerged"):
        facts, _, path = row.partition("\t")
        mode, blob, stage = facts.split()
        stages.setdefault(path, {})[stage] = mode, blob
    return [path for path, sides in stages.items() if not await _is_edited(git, git.folder / path, sides)]


async def _is_edited(git: WritingGit, file: Path, sides: dict[str, tuple[str, str]]) -> bool:
    """Git writes no markers into a file that one side deleted, or a binary one. Those need git add."""
    if not {"2", "3"} <= sides.keys() or not all(mode.startswith("100") for mode, _ in sides.values()):
        return False
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        return False
    content = file.read_bytes()
    if is_binary(content) or _MARKER.search(content):
        return False
    attribute = await git.run("check-attr", "merge", "--", str(file))
    return attribute.endswith((": unspecified", ": set", ": text"))
