"""What a task's container sees of this machine."""

from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_engine import Mount
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.address import find_checkout

_GIT_DATA = ("objects", "refs", "reftable", "logs", "lfs")


def mounts_for(worktree: Worktree, temporary: Path) -> list[Mount]:
    """A later one lies over an earlier one. Git can commit, but cannot change what the host's git runs."""
    root, folder = Path(worktree.root), worktree.folder
    main, own = find_checkout(root), find_checkout(folder)
    if not main or not own or own.git_dir.parent != main.common_dir / "worktrees":
        raise ParallelError(f"{folder} is no longer a worktree of {root}.")
    # What is absent cannot be mounted, and so could be made from inside.
    (own.git_dir / "config.worktree").touch()
    (own.git_dir / "modules").mkdir(exist_ok=True)
    frozen = [own.git_dir / name for name in ("commondir", "gitdir", "config.worktree", "modules")]
    links = [root / path for path, how in worktree.brought.items() if how == "symlink"]
    mounts = [
        Mount(own.common_dir, False),
        *(Mount(own.common_dir / name, True) for name in _GIT_DATA),
        *(Mount(path, True) for path in (own.git_dir, folder, temporary)),
        *(Mount(path, False) for path in (*frozen, folder / ".git", *links)),
    ]
    return [mount for mount in mounts if mount.path.exists()]
