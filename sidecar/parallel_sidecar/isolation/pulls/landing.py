"""The end of a task whose pull request was merged on GitHub: its work is fetched, and never merged again."""

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import merging
from parallel_sidecar.isolation.branch import Branch
from parallel_sidecar.isolation.isolation import Isolation
from parallel_sidecar.isolation.pulls import remotes
from parallel_sidecar.isolation.pulls.answers import Repository
from parallel_sidecar.isolation.snapshot import OURSELVES
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit


class Landing:
    """For one operation."""

    def __init__(self, isolation: Isolation, trees: Trees, seat: Seat, seen: e.PullRequestSeen) -> None:
        self._isolation, self._trees, self._seat, self._seen = isolation, trees, seat, seen

    async def take_in(self, worktree: Worktree) -> tuple[list[str], bool]:
        """Brings the merge into the base branch. Returns what to say, and whether the task has more work.

        After this, finishing the task merges only what the pull request lacked.
        """
        isolation, seen = self._isolation, self._seen
        said = await isolation.ensure(worktree, self._seat)
        branch = await isolation.branch(worktree, self._seat)
        git, repository = branch.git, Repository(url=seen.url.rpartition("/pull/")[0])
        if seen.base not in await remotes.names_of_base(branch):
            raise ParallelError(
                f"#{seen.number} was merged into {seen.base}, but {worktree.name} merges into "
                f"{worktree.base}. Run /finish {worktree.name} --into={seen.base} first."
            )
        fetched = await remotes.fetch_base(branch, repository, seen.base)
        await remotes.fetch_head(branch, repository, seen.number, seen.head)
        if not (seen.merge_commit and await git.commit_of(seen.merge_commit)):
            raise ParallelError(f"{seen.base} on GitHub does not have the merge of #{seen.number}.")
        outlook = await isolation.outlook(worktree, self._seat)
        if outlook.obstacle:
            raise ParallelError(f"Nothing was changed. {outlook.obstacle}")
        tip, before = outlook.work.commit, outlook.trial.base
        has_more = bool(await git.run("rev-list", "-1", tip, "--not", seen.head, fetched))
        is_squash = not await git.holds(seen.merge_commit, seen.head)
        is_behind = not await git.holds(before, seen.merge_commit)
        begun = e.MergeBegun(
            worktree=worktree.name,
            before=before,
            after=seen.merge_commit if is_behind else before,
            tip=tip,
            ending="squashed" if is_squash else "merged",
        )
        if is_behind:
            await self._clear_the_way(branch, begun, outlook.half_written)
        if not has_more:  # By this, finishing knows that the base has the task, even as a squash.
            branch.tree.journal.record(begun)
        if is_behind:
            await merging.fast_forward(git, outlook.target, worktree, begun)
            said.append(f"{worktree.base} now has #{seen.number}, as {seen.merge_commit[:8]}.")
        if is_squash:
            await self._credit(branch)
        if has_more:
            said += await self._go_on(branch, is_squash=is_squash)
        return said, has_more

    async def _clear_the_way(self, branch: Branch, begun: e.MergeBegun, half_written: list[str]) -> None:
        git, worktree = branch.git, branch.worktree
        if not await git.holds(begun.after, begun.before):
            raise ParallelError(
                f"Nothing was changed. Your {worktree.base} has commits that the merge of "
                f"#{self._seen.number} lacks. Pull {self._seen.base} into it, then close the task again."
            )
        if target := await merging.holder_of(git, worktree, self._trees):
            changed = await git.names("diff-tree", "-r", "-z", "--name-only", begun.before, begun.after)
            if problem := await merging.obstacle(target, changed, half_written):
                raise ParallelError(f"Nothing was changed. {problem}")
            await merging.take_back(WritingGit(target.root, git.env), half_written)

    async def _credit(self, branch: Branch) -> None:
        commit = self._seen.merge_commit
        changed = set(
            await branch.git.names("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
        )
        for member in branch.task.members:
            if files := sorted(changed.intersection(member.touched)):
                branch.tree.journal.record(e.CommitMade(agent=member.alias, commit=commit, files=files))

    async def _go_on(self, branch: Branch, *, is_squash: bool) -> list[str]:
        seen, name, revision = self._seen, branch.worktree.name, self._seen.merge_commit
        if is_squash:  # Without the head as a parent, later work would conflict with its own beginnings.
            words = ("-p", revision, "-p", seen.head, "-m", f"Pull request #{seen.number}, as it was merged")
            revision = await branch.git.run(
                "commit-tree", "--no-gpg-sign", *words, f"{revision}^{{tree}}", **OURSELVES
            )
        fixer = await self._isolation.hand_over(branch.worktree, self._seat, revision)
        branch.tree.journal.record(e.PullRequestTakenIn(worktree=name))
        return [
            f"{name} stays, since it has work that #{seen.number} lacked. /finish {name} now merges only "
            f"that, and /pr {name} --new opens a pull request for it.",
            *([f"{fixer.label} is resolving its conflicts first."] if fixer else []),
        ]
