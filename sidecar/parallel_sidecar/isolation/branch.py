"""A task's own branch: committing the work in its worktree, pushing it, and bringing another branch in."""

from collections.abc import Mapping

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.snapshot import snapshot, staged, unresolved
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import CommitMade
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.commits import Commits
from parallel_sidecar.tree.git import GitError
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit, under_way


class Branch:
    """For one operation."""

    def __init__(
        self, worktree: Worktree, task: Task, tree: Tree, env: Mapping[str, str], commits: Commits
    ) -> None:
        self.worktree, self.task, self.tree = worktree, task, tree
        self.git, self._commits = WritingGit(worktree.folder, env), commits

    async def obstacle(self) -> str:
        """Why its work cannot be taken as it stands, if it cannot."""
        name, head = self.worktree.name, await self.tree.git.head()
        assert self.tree.git.checkout
        if (busy := under_way(self.tree.git.checkout)) not in ("", "MERGE_HEAD"):
            return (
                f"Git is in the midst of something in {name} ({busy} exists). /shell {name} takes you there."
            )
        if head.branch != self.worktree.branch:
            is_renamed = head.branch and not await self.git.commit_of(self.worktree.ref)
            remedy = "Rename it back with git branch -m" if is_renamed else "Switch it back to"
            return f"{name} is on {head.position}. {remedy} {self.worktree.branch}."
        if paths := await unresolved(self.git):
            return f"{name} still has conflicts in {some(paths)}. Use /finish {name} --resolve."
        return ""

    async def commit(self, message: str = "") -> str:
        """Commits all that is uncommitted, and returns HEAD. The agents' lines go first, by themselves."""
        title, members = one_line(self.worktree.title, 72), self.task.members
        is_merging, is_apart = bool(await self.git.commit_of("MERGE_HEAD")), False
        if members and not is_merging:
            try:
                await self._commits.commit(self.tree, members, message or None, self.git.env)
                is_apart = True
            except GitError:
                raise
            except ParallelError:  # They have none, or theirs cannot be told apart from the rest.
                pass
        if (await snapshot(self.git, self.worktree)).is_dirty:
            spans = {path: await self.tree.hunks(path) for path in await self._dirty_records()}
            wording = (
                ["--no-edit", "--cleanup=strip"]
                if is_merging
                else ["-m", message or (f"Other changes for: {title}" if is_apart else title)]
            )
            await self._commit_the_rest(wording)
            commit = await self.git.run("rev-parse", "HEAD")
            for member in members:
                if files := [
                    path for path, own in spans.items() if any(s.author == member.alias for s in own)
                ]:
                    self.tree.journal.record(CommitMade(agent=member.alias, commit=commit, files=files))
        return await self.git.run("rev-parse", "HEAD")

    async def remote(self) -> str:
        """Where the branch is pushed."""
        return await push_remote(self.git, self.worktree.branch, self.worktree.base)

    async def push(self, message: str = "") -> str:
        """Commits first, never forces, and returns the remote."""
        remote = await self.remote()
        await self.commit(message)
        await self.git.run(
            "push", "--quiet", "--set-upstream", "--", remote, f"{self.worktree.ref}:{self.worktree.ref}"
        )
        return remote

    async def bring_in(self, revision: str, message: str = "") -> list[str]:
        """Merges another branch into the worktree, and returns the files that are left with conflicts."""
        if await self.git.commit_of("MERGE_HEAD") and (left := await unresolved(self.git)):
            return left
        if problem := await self.obstacle():
            raise ParallelError(problem)
        await self.commit(message)
        flags = ("--quiet", "--ff", "--no-edit", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        name = revision.removeprefix("refs/heads/").removeprefix("refs/remotes/")
        subject = f"Merge branch '{name}' into {self.worktree.branch}"
        try:
            with self.tree.tracker.holding_all():
                await self.git.run("merge", *flags, "--no-rerere-autoupdate", "-m", subject, revision)
        except GitFailed:
            if not await self.git.commit_of("MERGE_HEAD"):
                raise
        await self.tree.lookout.catch_up()
        return await unresolved(self.git)

    async def _dirty_records(self) -> list[str]:
        await self.tree.lookout.catch_up()
        dirty = await self.tree.git.uncommitted()
        return [path for path in dirty if path in self.tree.records and not self.tree.disk.is_too_large(path)]

    async def _commit_the_rest(self, message: list[str]) -> None:
        git = WritingGit(self.git.folder, self.git.env, "Nothing was committed: ")
        with self.tree.tracker.holding_all():
            async with staged(git, self.worktree) as found:
                await git.run("commit", "--quiet", *message, **found.env)
            await git.run("reset", "--quiet")
        await self.tree.lookout.catch_up()


async def push_remote(git: WritingGit, branch: str, base: str) -> str:
    names = (await git.run("remote")).split()
    keys = (
        f"branch.{branch}.pushRemote",
        "remote.pushDefault",
        f"branch.{branch}.remote",
        f"branch.{base}.remote",
    )
    wanted = [
        *[await git.ask("config", key) for key in keys],
        "origin",
        *(names if len(names) == 1 else []),
    ]
    if found := next((name for name in wanted if name and name in names), None):
        return found
    raise ParallelError(
        "There are several remotes. Choose one with git config remote.pushDefault <name>."
        if names
        else "The repository has no remote. Add one with git remote add origin <url>."
    )
