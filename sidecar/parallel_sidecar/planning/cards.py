"""Cards follow their tasks.

Where a card should be is worked out from its task as that stands, and held against what the journal says was
written. So a write that must wait, or that a crash has cut off, is simply made later.
"""

import asyncio
import contextlib
import functools
import secrets
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning import card_edits, plan_file, planner
from parallel_sidecar.planning.card_names import Names
from parallel_sidecar.planning.carrying import carry_home
from parallel_sidecar.planning.kanban import FILE, Card, Plan, Stage
from parallel_sidecar.planning.links import Link, Links, body_of
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.board import Member
from parallel_sidecar.tree.editing import InTheWay
from parallel_sidecar.tree.tree import Tree

_STAGES = {"doing": Stage.DOING, "review": Stage.REVIEW, "done": Stage.DONE, "dropped": Stage.PLANNED}
_MAY_MOVE = (e.CardStarted, e.WorktreeClosed, e.PullRequestSeen, e.CommitMade, e.FileSettled)
_SHOWN = (*_MAY_MOVE, e.CardFollowed, e.StateChanged, e.PromptOpened, e.PromptClosed)


class Cards:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._board = around, around.team.board
        self._links = around.journal.fold("cards", Links).by_alias
        self.problems: dict[str, str] = {}
        """Why the file lags behind a task, by the alias of its link."""
        self._catching_up: asyncio.Task[None] | None = None
        self._is_due = False
        around.extras.roles[planner.NAME] = planner.ROLE
        around.journal.listen(self._hear)
        around.trees.on_open.append(self._watch)
        around.team.after_run.insert(0, self._after_run)  # Before a commit or a landing takes the file along.

    async def link(self, tree: Tree, names: Names, card: Card, member: Member) -> str:
        """Returns why the file does not show that yet, if it does not."""
        worktree = self._around.isolation.tasks.worktree_of(member)
        sharers = [link for link in self._links.values() if worktree and link.start.worktree == worktree.name]
        needs_id = not worktree or sharers or names.having("branch", worktree.branch)
        earlier = self.linked(tree, names).get(card)
        self._around.journal.record(
            e.CardStarted(
                alias=member.alias,
                worktree=worktree.name if worktree else "",
                tree=tree.id,
                key=names.key(card),
                block_id=(card.block_id or secrets.token_hex(3)) if needs_id else "",
                title=card.title if names.titled(card.title) == [card] else "",
                body=body_of(card),
                column=card.column.title,
                replaces=earlier.start.alias if earlier else "",
            )
        )
        await asyncio.shield(self._stir())
        return self.problems.get(member.alias, "")

    def linked(self, tree: Tree, names: Names) -> dict[Card, Link]:
        own = [link for link in self._links.values() if link.start.tree == tree.id]
        return {card: link for link in own if (card := link.card(names, self._branch(link)))}

    def task(self, link: Link) -> Task:
        isolation = self._around.isolation
        if link.start.worktree:
            return isolation.tasks.of_worktree(isolation.worktrees.by_name[link.start.worktree])
        return isolation.tasks.of(self._board.members[link.start.alias])

    def is_news(self, event: e.Event) -> bool:
        """Whether a card may have to be drawn anew."""
        return isinstance(event, e.CardFollowed) or (bool(self._links) and isinstance(event, _SHOWN))

    def try_again(self) -> None:
        """What was in the way may be gone."""
        if self.problems:
            self._stir()

    def _hear(self, event: e.Event) -> None:
        has_ended = isinstance(event, e.StateChanged) and event.state in e.FINAL_STATES
        if self._links and (has_ended or isinstance(event, _MAY_MOVE)):
            self._stir()

    def _watch(self, tree: Tree) -> None:
        tree.tracker.on_change.append(lambda path: self.try_again() if path in (FILE, None) else None)
        if self._links:
            self._stir()

    def _stir(self) -> asyncio.Task[None]:
        self._is_due = True
        if not self._catching_up or self._catching_up.done():
            self._catching_up = self._around.chores.start(self._catch_up())
        return self._catching_up

    async def _catch_up(self) -> None:
        while self._is_due:
            self._is_due, problems = False, {}
            for alias, link in list(self._links.items()):
                try:
                    await self._follow(link)
                except ParallelError as error:
                    problems[alias] = self.problems[alias] = str(error)
            self.problems = problems

    async def _follow(self, link: Link) -> None:
        step = await self._standing(link)
        last = link.followed
        is_ahead = not last or _STAGES[step.stage] > _STAGES[last.stage]
        is_again = last and step.stage == last.stage and step.since > last.since
        if step.stage != "dropped":
            if not (is_ahead or is_again):
                return
            tree = await self._around.trees.holding(Path(link.start.tree))
            if self._links.get(link.start.alias) is not link:
                return
            edit = functools.partial(self._advanced, tree, link, _STAGES[step.stage])
            await plan_file.change(tree, edit, author="program")
        self._around.journal.record(step)

    async def _standing(self, link: Link) -> e.CardFollowed:
        task, step = self.task(link), e.CardFollowed(alias=link.start.alias, stage="doing")
        worker = task.owner or self._board.members[link.start.alias]
        closed = task.worktree and task.worktree.closed
        pull = self._around.pulls.by_task.get(link.start.worktree)
        if not task.live and worker.state == "done":
            step.stage, step.since = "review", worker.ended_at or 0
        if pull and pull.state == "open":
            step.stage = "review"
        is_merged = (closed and closed.ending != "discarded") or (pull and pull.state == "merged")
        if is_merged or (not task.worktree and step.stage == "review" and await self._is_committed(task)):
            step.stage = "done"
        elif closed or (not task.worktree and worker.pruned):
            step.stage = "dropped"
        return step

    async def _is_committed(self, task: Task) -> bool:
        """Lines that were undone are not uncommitted either, so it takes a commit as well."""
        tree = await self._around.trees.holding(Path(task.tree))
        aliases = {member.alias for member in task.members}
        changed = {p: member.touched[p][0] for member in task.members[::-1] for p in member.changed_files}
        records = {path: tree.records[path] for path in changed if path in tree.records and path != FILE}
        if not any(self._around.journal.of_kind(alias, e.CommitMade) for alias in aliases) and not any(
            record.settled and record.content != changed[path] for path, record in records.items()
        ):
            return False
        for path in records.keys() - await tree.git.ignored(records):
            if any(span.author in aliases for span in await tree.hunks(path)):
                return False
        return True

    def _advanced(self, tree: Tree, link: Link, stage: Stage, names: Names) -> Plan:
        plan, branch = names.plan, self._branch(link)
        if not (card := link.card(names, branch)):
            if tree.buffers.unsaved(FILE):
                raise InTheWay(f"{FILE} has unsaved changes. Save it first.")
            if stage < Stage.DONE or plan_file.read(tree.tracker.known[FILE]).plan.is_blank:
                raise ParallelError(f"{FILE} no longer has the card.")
            return plan
        marked = plan
        if link.start.block_id and not card.block_id:
            marked = card_edits.with_block_id(marked, card, link.start.block_id)
        if branch and card.value("branch") != branch:
            marked = card_edits.with_key(marked, card_edits.again(plan, card, marked), "branch", [branch])
        return card_edits.advanced(marked, card_edits.again(plan, card, marked), stage, link.start.column)

    def _branch(self, link: Link) -> str:
        worktree = self._around.isolation.worktrees.by_name.get(link.start.worktree)
        return worktree.branch if worktree else ""

    async def _after_run(self, agent: Agent, _: Outcome) -> None:
        worktree = FILE in agent.member.touched and self._around.isolation.tasks.worktree_of(agent.member)
        for link in list(self._links.values()):
            if worktree and link.start.worktree == worktree.name and link.start.tree != agent.tree.id:
                with contextlib.suppress(
                    ParallelError
                ):  # The change then stays on the branch, like any other.
                    home = await self._around.trees.holding(Path(link.start.tree))
                    find = functools.partial(link.card, branch=worktree.branch)
                    await carry_home(agent, home, worktree.base_ref, find)
