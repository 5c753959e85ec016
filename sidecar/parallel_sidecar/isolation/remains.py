"""What is left of a deleted worktree outside the journal: git's entry for it, and copies from the trash."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path, PurePosixPath

from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.address import (
    Checkout,
    find_checkout,
    folder_of_entry,
    has_dead_link,
)
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit, under_way


def old_entry(worktree: Worktree) -> Checkout | None:
    """None once git has pruned it."""
    if not (main := find_checkout(Path(worktree.root))):
        return None
    entries = main.common_dir.glob("worktrees/*")
    entry = next((one for one in entries if folder_of_entry(one) == worktree.folder.resolve()), None)
    return Checkout(worktree.folder, entry, main.common_dir) if entry else None


async def salvage(git: WritingGit, entry: Checkout, kept: Path) -> list[str]:
    """Git drops the entry when the restored folder moves in. Returns the doubts that this leaves."""
    doubts = []
    if under_way(entry) not in ("", "index.lock"):
        doubts.append("Git was in the midst of a merge or the like in it, and has forgotten that.")
    if (modules := entry.git_dir / "modules").is_dir():
        aside = free_place(kept / "submodules")
        await asyncio.to_thread(shutil.copytree, modules, aside, symlinks=True)
        # Git refuses a repository that names a working tree which is not there.
        for config in [one for one in aside.rglob("config") if (one.parent / "objects").is_dir()]:
            with contextlib.suppress(GitFailed):
                await git.run("config", "--file", str(config), "--unset", "core.worktree")
        doubts.append(f"Its submodules may have commits that were never pushed. They are in {aside}.")
    return doubts


def set_aside(worktree: Worktree, kept: Path) -> list[str]:
    """Clears its place of a copy from the trash, or of a plain folder that an agent made by writing on."""
    if not os.path.lexists(worktree.folder):
        return []
    is_copy = worktree.is_put_back and not worktree.folder.is_symlink()
    shutil.move(worktree.folder, aside := free_place(kept / "folder"))
    if is_copy:  # Copied back with the rest, it would break the restored folder.
        (aside / ".git").unlink()
    return [f"What was in its place is in {aside}."]


async def doubt_of_nesting(git: WritingGit) -> str:
    """`mv` puts a copy from the trash inside the restored folder, where git takes it for new files."""
    new = await git.names("ls-files", "-z", "--others", "--exclude-standard")
    folders = {str(parent) for path in new for parent in PurePosixPath(path).parents[:-1]}
    if not (copies := [name for name in folders if has_dead_link(git.folder / name)]):
        return ""
    return f"It holds a copy of a worktree, which would be committed too: {some(copies)}. Move that away."
