"""The worktrees that git lists."""

from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.protocol.address import find_checkout
from parallel_sidecar.tree.writing_git import WritingGit


class Listed(NamedTuple):
    folder: Path
    branch: str
    """Empty for a detached HEAD."""
    is_bare: bool
    commit: str


async def listed_by_git(git: WritingGit) -> list[Listed]:
    """The main tree comes first. A folder that was deleted by hand is listed until git prunes it."""
    found = []
    for entry in (await git.run("worktree", "list", "--porcelain", "-z")).split("\0\0")[:-1]:
        facts = dict(fact.partition(" ")[::2] for fact in entry.split("\0"))
        branch = facts.get("branch", "").removeprefix("refs/heads/")
        found.append(Listed(Path(facts["worktree"]), branch, "bare" in facts, facts.get("HEAD", "")))
    return [found[0]._replace(folder=await _main_folder(git, found[0])), *found[1:]]


async def _main_folder(git: WritingGit, main: Listed) -> Path:
    """For a submodule, and after `--separate-git-dir`, git lists the git directory in the folder's stead."""
    if main.is_bare or not (own := find_checkout(git.folder)):
        return main.folder
    if own.git_dir == own.common_dir:
        return own.root
    if (main.folder / ".git").exists():
        return main.folder
    named = await git.ask("config", "--file", str(own.common_dir / "config"), "core.worktree")
    return (own.common_dir / named).resolve() if named else main.folder
