"""The worktree in which an idea is built. Git and the idea's files are enough to find it again."""

from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.isolation import Isolation
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.tree import Tree


def branch_of(idea: Idea) -> str:
    named = idea.implementation.field("branch") if idea.implementation else ""
    return "".join(named.rpartition("#")[2].split()[:1]) or f"feature/{idea.slug}"


def worktree_of(isolation: Isolation, idea: Idea) -> Worktree | None:
    branch = branch_of(idea)
    return next((one for one in isolation.worktrees.open() if one.branch == branch and not one.closed), None)


class Workshop:
    def __init__(self, isolation: Isolation, tree: Tree, seat: Seat) -> None:
        self.isolation, self._tree, self._seat = isolation, tree, seat

    async def worktree(self, idea: Idea) -> Worktree:
        if not (found := worktree_of(self.isolation, idea)):
            base = idea.implementation.field("base-branch") if idea.implementation else ""
            is_begun = idea.progress not in ("", "in-progress")
            title = idea.prompt.body("Problem").strip().partition("\n")[0] or idea.slug
            return await self.isolation.take_up(
                self._seat, self._tree, title, branch_of(idea), base, must_exist=is_begun
            )
        await self.isolation.ensure(found, self._seat)
        return found

    async def commit(self, idea: Idea) -> str:
        """Commits whatever is uncommitted there, and returns HEAD."""
        is_first = idea.progress in ("", "in-progress")
        text = "implement FINAL.md" if is_first else f"changes after review {idea.round(idea.review)}"
        subject = f"[{idea.implementer}] {idea.slug}: {text}"
        try:
            return await self.isolation.commit(await self.worktree(idea), self._seat, subject)
        except ParallelError as error:
            raise ParallelError(f"The work on {branch_of(idea)} could not be committed. {error}") from error
