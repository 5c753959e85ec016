"""Starts a lead's approved tasks as their dependencies finish, and keeps the team within its limits."""

import asyncio
from collections.abc import Coroutine

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.team.agent import Agent, Halt
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.spending import Spending
from parallel_sidecar.team.team import Assignment, Team


def children(board: Board, lead: Member) -> list[Member]:
    return [board.members[task.alias] for task in lead.tasks if task.alias]


def needed(board: Board, lead: Member, task: e.TeamTask) -> list[e.TeamTask]:
    """The dependencies that are not done, or not merged."""
    wanted = (one for one in lead.tasks if one.name in task.depends_on)
    return [
        one
        for one in wanted
        if not one.alias or board.members[one.alias].state != "done" or awaits_merge(board, one)
    ]


def awaits_merge(board: Board, task: e.TeamTask) -> bool:
    child = board.members.get(task.alias)
    return bool(task.worktree and child and child.state == "done" and child.ending in (None, "discarded"))


def ready(board: Board, lead: Member) -> list[e.TeamTask]:
    return [task for task in lead.tasks if not (task.alias or task.problem or needed(board, lead, task))]


def standing(board: Board, lead: Member, task: e.TeamTask) -> str:
    if task.alias:
        child = board.members[task.alias]
        verified = [child.verification.words] if child.verification and not child.is_live else []
        merged = [child.ending or "not merged"] if task.worktree and not child.is_live else []
        return ", ".join([child.state, *verified, *merged])
    if waits := needed(board, lead, task):
        return f"waits for {', '.join(one.name for one in waits)}"
    return task.problem or ("next in line" if lead.state == "working" else f"held until {lead.label} goes on")


class Crew:
    """Tasks start only while their lead is at work, with its client's keys and approval mode."""

    def __init__(self, journal: Journal, team: Team) -> None:
        self._journal, self._team = journal, team
        self._starting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        journal.listen(self._hear)

    def _hear(self, event: e.Event) -> None:
        if isinstance(event, e.WorktreeClosed):
            for one in (one for one in self._team.board.live() if one.tasks):
                self._keep(self._advance(one))
        if not isinstance(event, e.TasksApproved | e.StateChanged | e.StatusSet | e.Replied):
            return
        member = self._team.board.members[event.agent]
        lead = self._team.board.members[member.lead or member.alias]
        if not isinstance(event, e.Replied):
            if lead.tasks:
                self._keep(self._advance(lead))
        elif (lead.tasks or member.parent) and (run := self._team.running.get(event.agent)):
            self._hold_to_the_limits(member, run.agent.settings)

    async def _advance(self, lead: Member) -> None:
        board = self._team.board
        async with self._starting:
            while (run := self._team.running.get(lead.alias)) and not run.task.cancelling():
                at_work = sum(child.is_live for child in children(board, lead))
                if (
                    lead.state == "paused"
                    or at_work >= run.agent.settings.max_team_agents
                    or not ready(board, lead)
                ):
                    return
                await self._start(run.agent, ready(board, lead)[0])

    async def _start(self, lead: Agent, task: e.TeamTask) -> None:
        async def prepare(child: Agent) -> None:
            # The human may have stopped or paused the lead while this one was being started.
            if not (run := self._team.running.get(lead.alias)) or run.task.cancelling():
                raise Halt("Its lead was stopped.")
            if lead.member.state == "paused":
                child.pause()
            if task.claims:
                self._journal.record(e.Claimed(agent=child.alias, tree=child.tree.id, paths=task.claims))

        member = lead.member
        model = member.model if member.pinned else None
        assignment = Assignment(
            "task", task.task, task.name, model, self._context(member, task), member.effort, prepare=prepare
        )
        try:
            if task.worktree:
                child = await self._team.branch_off(lead, assignment)
            else:
                child = await self._team.start(lead.seat, lead.tree, assignment)
        except ParallelError as error:
            self._journal.record(
                e.TaskStarted(agent=lead.alias, name=task.name, problem=f"could not start: {error}")
            )
        else:
            self._journal.record(e.TaskStarted(agent=lead.alias, name=task.name, child=child.alias))

    def _context(self, lead: Member, task: e.TeamTask) -> str:
        parts = [f"[This is your part of a plan that I approved. The whole goal:]\n{clip(lead.task, 4000)}"]
        parts += [
            f"[{one.name} has this part:] {one_line(one.task, 200)}"
            for one in lead.tasks
            if one.name != task.name
        ]
        for one in (one for one in lead.tasks if one.name in task.depends_on):
            parts.append(
                f"[{one.name} is done, and reports:] "
                f"{one_line(self._team.board.members[one.alias].detail, 1000)}"
            )
        return "\n".join(parts)

    def _hold_to_the_limits(self, member: Member, settings: Settings) -> None:
        crew = self._team.board.family(member)
        spent = sum((member.spent for member in crew), Spending())
        if settings.max_team_cost and spent.dollars >= settings.max_team_cost:
            limit = f"${settings.max_team_cost:g} (maxTeamCost)"
        elif spent.tokens_in + spent.tokens_out >= settings.max_team_tokens:
            limit = f"{settings.max_team_tokens:,} tokens (maxTeamTokens)"
        else:
            return
        reason = f"The team reached its limit of {limit}. Raise it with /settings, then /resume all."
        self._keep(self._team.stop([member.alias for member in crew], reason))

    def _keep(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
