"""A worktree's folder that was put back, as from the trash, after git had dropped the entry that it names.

`git worktree repair` cannot make an entry, and it rewrites other worktrees' links. So the two files that
gitrepository-layout(5) describes are written here: the entry's `gitdir`, and the folder's `.git`.
"""

import os
from pathlib import Path

from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.address import pointer_in
from parallel_sidecar.tree.writing_git import WritingGit


async def entries_of(git: WritingGit) -> Path:
    """The folder in which git keeps an entry for each linked worktree."""
    common_dir = await git.run("rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(common_dir).resolve() / "worktrees"


def is_put_back(worktree: Worktree, entries: Path) -> bool:
    """For one that is not there. Any other folder in its place is not known to be a copy of it."""
    link = worktree.folder / ".git"
    if worktree.folder.is_symlink() or link.is_symlink() or not link.is_file():
        return False
    return (worktree.folder / pointer_in(link).removeprefix("gitdir: ")).resolve().parent == entries


def entry_for(folder: Path, entries: Path) -> Path | None:
    link = (folder / ".git").resolve()
    pointers = entries.glob("*/gitdir")
    return next((one.parent for one in pointers if (one.parent / pointer_in(one)).resolve() == link), None)


async def make_entry(git: WritingGit, worktree: Worktree, draft: Path) -> Path:
    """Takes over the entry of an empty worktree, made at `draft`. The caller removes that folder."""
    await git.run("worktree", "add", "--quiet", "--force", "--no-checkout", str(draft), worktree.branch)
    within = WritingGit(draft, git.env)
    await within.run("read-tree", "HEAD")
    entry = Path(await within.run("rev-parse", "--absolute-git-dir"))
    (entry / "gitdir").write_bytes(os.fsencode(worktree.folder / ".git") + b"\n")
    return entry


def link(worktree: Worktree, entry: Path) -> None:
    (worktree.folder / ".git").write_bytes(b"gitdir: " + os.fsencode(entry) + b"\n")
