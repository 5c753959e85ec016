"""A task is a worktree with all its agents, or an agent in a shared tree with those that it started there."""

from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.worktrees import Worktree, Worktrees
from parallel_sidecar.team.board import Board, Member


class Task(NamedTuple):
    id: str
    """The worktree's name, or the first agent's alias."""
    title: str
    worktree: Worktree | None
    members: list[Member]
    """Oldest first. An imported worktree may have none."""

    @property
    def tree(self) -> str:
        return self.worktree.tree if self.worktree else self.members[0].tree

    @property
    def live(self) -> list[Member]:
        return [member for member in self.members if member.is_live]

    @property
    def owner(self) -> Member | None:
        """The agent that work on the task goes back to: the latest that can change files."""
        able = [m for m in self.members if not (m.role or m.pruned or m.is_guest) and m.mode != "ask"]
        return able[-1] if able else None


class Tasks:
    def __init__(self, worktrees: Worktrees, board: Board) -> None:
        self._worktrees, self._board = worktrees, board

    def listed(self) -> list[Task]:
        """The worktrees that are not removed, and this session's tasks in shared trees."""
        isolated = [self.of_worktree(worktree) for worktree in self._worktrees.open()]
        shared: dict[str, list[Member]] = {}
        for member in self._board.listed():
            if not self.worktree_of(member):
                shared.setdefault(self._head(member).alias, []).append(member)
        return [*isolated, *(Task(a, self._board.members[a].task, None, own) for a, own in shared.items())]

    def of(self, member: Member) -> Task:
        if worktree := self.worktree_of(member):
            return self.of_worktree(worktree)
        head = self._head(member)
        return Task(head.alias, head.task, None, [m for m in self._board.family(head) if m.tree == head.tree])

    def of_worktree(self, worktree: Worktree) -> Task:
        there = (member for member in self._board.members.values() if member.tree == worktree.tree)
        return Task(
            worktree.name, worktree.title, worktree, [m for m in there if self.worktree_of(m) is worktree]
        )

    def find(self, name: str) -> Task:
        """By a worktree's name or branch, or by one of its agents."""
        wanted = name.strip().casefold()
        for worktree in reversed(self._worktrees.by_name.values()):
            if wanted == worktree.name or (name == worktree.branch and not worktree.is_removed):
                return self.of_worktree(worktree)
        try:
            return self.of(self._board.find(name))
        except ParallelError:
            known = ", ".join(task.id for task in self.listed()[:12])
            hint = f"There is: {known}." if known else "/task --worktree <text> starts one in a worktree."
            raise ParallelError(f'There is no task "{name[:60]}". {hint}') from None

    def worktree_named(self, name: str) -> Worktree:
        """One that is not removed."""
        task = self.find(name)
        if not (worktree := task.worktree):
            raise ParallelError(
                f"{self._board.label(task.id)} works in a shared tree, and has no branch of its own. "
                f"/commit {task.id} commits its changes."
            )
        if worktree.is_removed and worktree.closed:
            raise ParallelError(f"The task {worktree.name} is over: it was {worktree.closed.ending}.")
        return worktree

    def worktree_of(self, member: Member) -> Worktree | None:
        for worktree in self._worktrees.by_name.values():
            if worktree.tree == member.tree and (
                not worktree.closed or member.started_at < worktree.closed.at
            ):
                return worktree
        return None

    def _head(self, member: Member) -> Member:
        while (elder := self._board.members.get(member.parent or member.lead)) and elder.tree == member.tree:
            member = elder
        return member
