"""Making a task's branch and worktree, or adopting a worktree that exists."""

import asyncio
import itertools
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import belongings
from parallel_sidecar.isolation.checkouts import Listed, listed_by_git
from parallel_sidecar.isolation.worktrees import Worktree, Worktrees
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.address import checkout_at
from parallel_sidecar.protocol.events import Bringing, WorktreeAdded
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit

MAX_OPEN = 64
NAME_CHARS = 32
OLDEST_GIT = (2, 38)
"""For `git merge-tree --write-tree`, which merges without touching any tree."""
BRANCH_PREFIX = "parallel/"
_MEANS_SOMETHING_ELSE = re.compile(r"a\d+|all|branch|commit|uncommitted|next|on|off|[0-9a-f]{7,}|\d+")


class Adding:
    def __init__(self, journal: Journal, worktrees: Worktrees) -> None:
        self._journal, self._worktrees = journal, worktrees
        state = journal.file.parent
        self._home = (state.parent.parent / "worktrees").resolve() / state.name
        self._naming = asyncio.Lock()

    async def root(self, tree: Tree, env: Mapping[str, str]) -> Path:
        """The main tree. Raises if no worktree can be made from `tree`."""
        if not tree.git.checkout:
            raise ParallelError("A worktree needs a git repository, and this folder is none.")
        if await tree.git.version() < OLDEST_GIT:
            raise ParallelError("Worktree tasks need git 2.38 or later. Upgrade git.")
        if not (await tree.git.head()).commit:
            raise ParallelError("A worktree starts from a commit, and there is none yet. Commit first.")
        if tree.git.checkout.git_dir == tree.git.checkout.common_dir:
            return tree.root
        listed = await listed_by_git(WritingGit(tree.root, env))
        return next((one.folder for one in listed if (one.folder / ".git").exists()), tree.root)

    async def create(
        self,
        tree: Tree,
        env: Mapping[str, str],
        title: str,
        hint: str,
        files: Mapping[str, Bringing],
        branch: str = "",
    ) -> tuple[Worktree, list[str]]:
        """From the commit that `tree` is on. Returns remarks too. The name is made from `hint`.

        `branch` names the branch, which may exist already.
        """
        root, head = await self.root(tree, env), await tree.git.head()
        if not head.branch or not head.commit:
            raise ParallelError(
                "A task merges back into a branch, and HEAD is detached. Switch to one first."
            )
        git = WritingGit(tree.root, env, "No worktree was made: ")
        ignored = await belongings.ignored_in(WritingGit(root, env)) if files else []
        choices = {path: belongings.choice_for(path, files) for path in ignored}
        chosen: dict[str, Bringing] = {path: how for path, how in choices.items() if how and how != "skip"}
        async with self._naming:
            branches = await git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
            # A branch cannot be the folder of another.
            prefix = "parallel-" if "parallel" in branches.split() else BRANCH_PREFIX
            taken = {
                one.removeprefix(prefix).split("/")[0]
                for one in branches.lower().split()
                if one.startswith(prefix)
            }
            name = self._free_name(hint, taken)
            folder, branch = self._home / name, branch or prefix + name
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            remarks = await _add(git, folder, branch, head.commit)
            added = WorktreeAdded(
                worktree=name,
                tree=str(folder),
                root=str(root),
                branch=branch,
                base=head.branch,
                start=head.commit,
                title=one_line(title, 200),
                brought=chosen,
            )
            self._journal.record(added)
        worktree = self._worktrees.by_name[name]
        return worktree, remarks + await furnish(worktree, env)

    async def adoptable(self, tree: Tree, env: Mapping[str, str]) -> list[Listed]:
        root, ours = await self.root(tree, env), {one.folder for one in self._worktrees.open()}
        listed = await listed_by_git(WritingGit(tree.root, env))
        return [one for one in listed if one.folder not in (root, *ours) and (one.folder / ".git").exists()]

    async def adopt(self, tree: Tree, env: Mapping[str, str], found: Listed, base: str) -> Worktree:
        """Without a `base`, it merges into the branch of the main tree."""
        git = WritingGit(root := await self.root(tree, env), env)
        base = base or await git.run("branch", "--show-current")
        if not checkout_at(found.folder):
            raise ParallelError(
                f"{found.folder} has lost its repository, which may have moved. Run git worktree repair."
            )
        if not found.branch:
            raise ParallelError(f"{found.folder} has a detached HEAD. Give it a branch with git switch -c.")
        if not base or base == found.branch or not await git.commit_of(f"refs/heads/{base}"):
            raise ParallelError(
                f"{found.branch} needs another local branch to merge into. "
                "Name one with /settings baseBranch <name>."
            )
        if not (start := await git.ask("merge-base", f"refs/heads/{base}", f"refs/heads/{found.branch}")):
            raise ParallelError(f"{found.branch} and {base} have no commit in common.")
        async with self._naming:
            if any(one.folder == found.folder for one in self._worktrees.open()):
                raise ParallelError(f"{found.folder} is a task already.")
            added = WorktreeAdded(
                worktree=self._free_name(found.branch.rpartition("/")[2], set(), found.folder),
                tree=str(found.folder),
                root=str(root),
                branch=found.branch,
                base=base,
                start=start,
                title=found.branch,
                is_ours=found.folder.parent == self._home,  # Ours, but the journal has been lost.
            )
            return self._worktrees.by_name[self._journal.record(added).worktree]

    def _free_name(self, hint: str, taken: set[str], own: Path | None = None) -> str:
        if len(self._worktrees.open()) >= MAX_OPEN:
            raise ParallelError(f"{MAX_OPEN} worktree tasks are open, which is the limit. /finish some.")
        stem = slug_of(hint)
        names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
        taken = taken | self._worktrees.by_name.keys()
        return next(
            name
            for name in names
            if name not in taken and (self._home / name == own or not os.path.lexists(self._home / name))
        )


async def furnish(worktree: Worktree, env: Mapping[str, str]) -> list[str]:
    """Brings the ignored files in, and returns what went wrong."""
    if not worktree.brought:
        return []
    git = WritingGit(worktree.folder, env)
    problems = await asyncio.to_thread(
        belongings.bring, Path(worktree.root), worktree.folder, worktree.brought
    )
    common_dir = await git.run("rev-parse", "--path-format=absolute", "--git-common-dir")
    await belongings.hide_links(git, Path(common_dir), worktree.brought)
    return problems


async def _add(git: WritingGit, folder: Path, branch: str, commit: str) -> list[str]:
    is_new = not await git.commit_of(f"refs/heads/{branch}")
    place = ["-b", branch, str(folder), commit] if is_new else ["--force", str(folder), branch]
    try:
        await git.run("worktree", "add", "--quiet", *place)
    except GitFailed as failure:
        if (folder / ".git").exists():  # Git leaves a whole worktree when only its last hook fails.
            said = str(failure).partition("\n")[2]
            return [f"The post-checkout hook failed. {one_line(said, 300)}".rstrip()]
        if is_new and await git.commit_of(f"refs/heads/{branch}") == commit:
            await git.run("update-ref", "-d", f"refs/heads/{branch}", commit)
        raise
    return []


def slug_of(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:400]).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", plain)[:5]) or "task"
    slug = (
        words
        if len(words) <= NAME_CHARS
        else words[: NAME_CHARS + 1].rpartition("-")[0] or words[:NAME_CHARS]
    )
    return f"task-{slug}" if _MEANS_SOMETHING_ELSE.fullmatch(slug) else slug
