"""Which workspace a folder belongs to, and where that workspace's sidecar listens."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError


class Checkout(NamedTuple):
    """A working tree of a git repository."""

    root: Path
    git_dir: Path
    common_dir: Path


class Address(NamedTuple):
    """A workspace: a repository's common git directory, or a folder without git."""

    directory: Path

    @property
    def home(self) -> Path:
        """The same before and after `git init`, so that a folder keeps its sidecar and its journal."""
        return self.directory.parent if self.directory.name == ".git" else self.directory

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]

    @property
    def socket(self) -> Path:
        return runtime_folder() / f"{self.key}.sock"

    @property
    def token(self) -> Path:
        return runtime_folder() / f"{self.key}.token"

    def state_folder(self, env: Mapping[str, str]) -> Path:
        return parallel_home(env) / "workspaces" / f"{self.home.name[:40]}-{self.key}"


def parallel_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("PARALLEL_HOME") or Path(env.get("HOME") or Path.home()) / ".parallel")


def runtime_folder() -> Path:
    """Not `$TMPDIR`: an editor and a terminal often disagree on it, and socket paths must be short."""
    folder = Path(f"/tmp/parallel-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise ParallelError(f"{folder} must be a folder that only you can open. Remove it and try again.")
    return folder


def find_checkout(folder: Path) -> Checkout | None:
    """Follows gitrepository-layout(5) by hand, since the relay must start without loading a library."""
    for root in (folder, *folder.parents):
        git_dir = _git_dir_of(root)
        if (git_dir / "HEAD").is_file():
            pointer = git_dir / "commondir"
            common_dir = git_dir / _pointer(pointer) if pointer.is_file() else git_dir
            return Checkout(root, git_dir.resolve(), common_dir.resolve())
    return None


def checkout_at(folder: Path) -> Checkout | None:
    """None for a folder that merely lies inside one."""
    checkout = find_checkout(folder)
    return checkout if checkout and checkout.root == folder else None


def is_working_tree(folder: Path) -> bool:
    """A copy from the trash is none if git has dropped its entry, or has given that to another folder."""
    checkout = checkout_at(folder)
    return checkout is not None and folder_of_entry(checkout.git_dir) in (None, folder.resolve())


def has_dead_link(folder: Path) -> bool:
    """It has the `.git` file of a linked worktree, but git does not know it as one."""
    return os.path.isfile(folder / ".git") and not is_working_tree(folder)


def folder_of_entry(git_dir: Path) -> Path | None:
    """None unless it is git's entry for a linked worktree."""
    back = git_dir / "gitdir"
    return (git_dir / _pointer(back)).parent.resolve() if back.is_file() else None


def require_known_to_git(folder: Path) -> None:
    """A worktree whose entry is gone would pass for a folder without git, and get a workspace of its own."""
    link = next((root / ".git" for root in (folder, *folder.parents) if (root / ".git").exists()), None)
    if not link or not link.is_file():
        return
    entry = _git_dir_of(link.parent).resolve()
    if entry.parent.name == "worktrees" and (entry.parent.parent / "HEAD").is_file() and not entry.exists():
        raise ParallelError(
            f"Git no longer knows {link.parent} as a worktree. Use Parallel in the repository's main folder."
        )


def _git_dir_of(root: Path) -> Path:
    link = root / ".git"
    return root / _pointer(link).removeprefix("gitdir: ") if link.is_file() else link


def _pointer(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
