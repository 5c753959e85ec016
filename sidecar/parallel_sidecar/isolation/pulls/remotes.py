"""Which of git's remotes is which repository on GitHub, and where a task's pull request goes."""

import re
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.branch import Branch
from parallel_sidecar.isolation.pulls.answers import Repository
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.tree.writing_git import WritingGit

# With a scheme, or as scp has it. The host may be an alias of ssh's, so it says nothing.
_URL = re.compile(r"(?:(?!file:)[a-z+]+://[^/]+/|[^/:]+:/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class Route(NamedTuple):
    remote: str
    """Where the branch is pushed."""
    source: Repository
    """What that remote is: `into`, or a fork of it."""
    into: Repository
    base: str
    known_base: str | None
    """The commit that `base` was on at the last fetch."""

    def head(self, branch: str) -> str:
        return branch if self.source == self.into else f"{self.source.owner}:{branch}"


async def route_of(branch: Branch, gh: Gh, base: str = "") -> Route:
    git, remote = branch.git, await branch.remote()
    into = await gh.repository()
    source = await pushed_to(git, remote, gh, into)
    home = await _remote_of(git, into) or remote
    names = [base] if base else await names_of_base(branch)
    for name in names:
        if commit := await git.commit_of(f"refs/remotes/{home}/{name}"):
            return Route(remote, source, into, name, commit)
    return Route(remote, source, into, names[0], None)


async def pushed_to(git: WritingGit, remote: str, gh: Gh, usual: Repository) -> Repository:
    """The repository behind a remote. `usual` is the one that gh takes this clone for."""
    slug = await _slug_of(git, remote, "--push")
    return await gh.repository(f"{usual.host}/{slug}") if slug and slug != usual.slug.lower() else usual


async def names_of_base(branch: Branch) -> list[str]:
    """What the task's base may be called on GitHub: its own name, or that of the branch it follows."""
    followed = await branch.git.ask("config", f"branch.{branch.worktree.base}.merge")
    return [branch.worktree.base, *([followed.removeprefix("refs/heads/")] if followed else [])]


async def fetch_base(branch: Branch, repository: Repository, base: str) -> str:
    """Returns the ref that now has a pull request's base branch."""
    remote = await _home_of(branch, repository)
    ref = f"refs/remotes/{remote}/{base}"
    await _fetch(branch.git, remote, f"+refs/heads/{base}:{ref}")
    return ref


async def fetch_head(branch: Branch, repository: Repository, number: int, head: str) -> None:
    """Someone may have added to a pull request on GitHub. Its ref there outlives its branch."""
    if not await branch.git.commit_of(head):
        await _fetch(branch.git, await _home_of(branch, repository), f"refs/pull/{number}/head")


async def _fetch(git: WritingGit, remote: str, refspec: str) -> None:
    flags = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    await git.run("fetch", *flags, "--", remote, refspec)


async def _home_of(branch: Branch, repository: Repository) -> str:
    """The branch's own remote is the answer too if its URL has a former name of the repository."""
    if found := await _remote_of(branch.git, repository):
        return found
    remote = await branch.remote()
    slug, gh = await _slug_of(branch.git, remote), Gh(branch.git.env, branch.git.folder)
    if slug and await gh.repository(f"{repository.host}/{slug}") != repository:
        raise ParallelError(
            f"No remote leads to {repository.slug}. Add one: git remote add upstream {repository.url}"
        )
    return remote


async def _remote_of(git: WritingGit, repository: Repository) -> str | None:
    for name in (await git.run("remote")).split():
        if await _slug_of(git, name) == repository.slug.lower():
            return name
    return None


async def _slug_of(git: WritingGit, remote: str, *flags: str) -> str | None:
    """OWNER/NAME, from its URL as `insteadOf` rewrites it or, if that names none, as it is written."""
    urls = (
        await git.run("remote", "get-url", *flags, "--", remote),
        await git.ask("config", f"remote.{remote}.url"),
    )
    return next((found[1].lower() for url in urls if (found := _URL.fullmatch(url or ""))), None)
