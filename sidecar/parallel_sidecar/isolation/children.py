"""Worktrees for the agents that a lead or an orchestrator starts, and their landing once verified."""

import asyncio

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.isolation import Isolation
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import NotePosted
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team import contracts
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.attention import Attention
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.chores import Chores
from parallel_sidecar.team.team import Assignment, Team


class Children:
    def __init__(self, team: Team, isolation: Isolation, chores: Chores, attention: Attention) -> None:
        self._team, self._isolation, self._chores, self._attention = team, isolation, chores, attention
        team.branch_off = self._start
        team.after_run.append(self._land)

    async def _start(self, parent: Agent, assignment: Assignment) -> Member:
        # Contracts belong to a tree, so a child in another gets them as they stand.
        context = "\n\n".join(
            filter(None, [assignment.context, contracts.pinned(parent.board, parent.tree.id)])
        )
        started = await self._isolation.start(parent.seat, parent.tree, assignment._replace(context=context))
        return started.member

    async def _land(self, agent: Agent, outcome: Outcome) -> None:
        member, worktree = agent.member, self._isolation.worktrees.at(agent.tree.id)
        elder = agent.board.members.get(member.parent or member.lead)
        if outcome.state != "done" or not worktree or not elder or elder.tree == member.tree:
            return
        if not agent.settings.self_landing:
            said = f"My work is in the worktree {worktree.name}. Only the human can merge it."
        elif not (member.verification and member.verification.ok):
            said = f"My work in the worktree {worktree.name} is not verified, so only the human can merge it."
        else:
            said = await self._chores.see_through(self._merge(agent, worktree))
        agent.tree.journal.record(NotePosted(agent=member.alias, to=elder.alias, text=said))

    async def _merge(self, agent: Agent, worktree: Worktree) -> str:
        run = self._team.running[agent.alias]
        try:
            said = await self._isolation.close(worktree, agent.seat, "merged", by=agent.member)
        except ParallelError as error:
            self._complain(agent, worktree, f"{agent.member.label} could not land. {error}")
            return f"My work is not merged, and waits for the human. {error}"

        async def remove() -> None:
            await asyncio.wait([run.task])
            try:
                remarks = await self._isolation.remove(worktree, agent.seat, said)
            except ParallelError as error:
                self._complain(agent, worktree, str(error))
            else:
                self._attention.notify(Ready(text=" ".join(remarks)), agent.shell.env)

        self._chores.start(remove())
        return said[0]

    def _complain(self, agent: Agent, worktree: Worktree, text: str) -> None:
        finish = Action(title="Finish", command=f"/finish {worktree.name}")
        self._attention.notify(Ready(level="warning", text=text, actions=[finish]), agent.shell.env)
