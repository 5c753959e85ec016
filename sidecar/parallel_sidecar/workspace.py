"""Wires the parts of one workspace together."""

import asyncio
from pathlib import Path

from parallel_sidecar.bridges.hosts import Hosts
from parallel_sidecar.companions.companions import Companions
from parallel_sidecar.companions.maps import MAP_TOOLS
from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.deliberation.decks import Decks
from parallel_sidecar.fit import lead, orchestration, verification
from parallel_sidecar.fit.crew import Crew
from parallel_sidecar.fit.drift import Drifts
from parallel_sidecar.isolation.arena import Arenas
from parallel_sidecar.isolation.children import Children
from parallel_sidecar.isolation.containers import Containers
from parallel_sidecar.isolation.isolation import Isolation
from parallel_sidecar.isolation.pulls.pulls import Pulls
from parallel_sidecar.isolation.pulls.watching import Watching
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.models.chat import Model
from parallel_sidecar.models.servers import Servers
from parallel_sidecar.planning.cards import Cards
from parallel_sidecar.planning.lanes import Lanes
from parallel_sidecar.protocol.address import Address
from parallel_sidecar.protocol.methods import ClientOptions
from parallel_sidecar.review import reviewer
from parallel_sidecar.review.briefs import Briefs
from parallel_sidecar.review.errands import Errands
from parallel_sidecar.review.rating_tools import ConfidencePublish
from parallel_sidecar.review.ratings import Ratings
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.review.whereabouts import Whereabouts
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.attention import Attention
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.chores import Chores
from parallel_sidecar.team.commits import Commits
from parallel_sidecar.team.escalation import Escalation
from parallel_sidecar.team.extras import Extras, OptionalTool
from parallel_sidecar.team.history import History
from parallel_sidecar.team.native.loop import NativeLoop
from parallel_sidecar.team.pruning import Pruning
from parallel_sidecar.team.recovery import Recovery
from parallel_sidecar.team.seat import Approvals, Seat
from parallel_sidecar.team.streams import Streams
from parallel_sidecar.team.team import SHUT_DOWN, Team
from parallel_sidecar.tree.authorship import Authorship
from parallel_sidecar.tree.conflicts import Conflicts
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.trees import Trees


class Workspace:
    def __init__(self, address: Address, state: Path) -> None:
        self.address, self.state = address, state
        self.journal = Journal(state / "journal.sqlite")
        self.authorship = self.journal.fold("authorship", Authorship)
        self.conflicts = self.journal.fold("conflicts", Conflicts)
        self.trees = Trees(address, self.journal, self.authorship, self.conflicts)
        self.drift = Drifts(self.journal)
        self.trees.on_open.append(self.drift.watch)
        self.trees.on_close.append(self.drift.unwatch)
        self._extras = extras = Extras(
            {reviewer.NAME: reviewer.ROLE, lead.NAME: lead.ROLE},
            [OptionalTool(ConfidencePublish, lambda settings, _: settings.self_ratings)]
            + [
                OptionalTool(tool, lambda settings, _: settings.orchestration) for tool in orchestration.TOOLS
            ],
            self._objection,
            MAP_TOOLS,
        )
        self.team = Team(self.journal, self._run, extras)
        self.hosts = Hosts(self.journal, self.team, extras, self.drift.tell)
        self.crew = Crew(self.journal, self.team)
        self.told_problems: dict[str, set[object]] = {}
        self.escalation = Escalation(self.journal, self.team, self.conflicts)
        self.history = History(self.journal, self.team.board)
        self.commits = Commits(self.journal, self.team.board)
        self.recovery = Recovery(self.journal, self.team, self.restore)
        self.shelf = self.journal.fold("shelf", Shelf)
        self.ratings = self.journal.fold("ratings", Ratings)
        self.whereabouts = Whereabouts(self.ratings)
        self.briefs = Briefs(self.journal, self.team, self.model)
        self.errands = Errands(self.journal)
        self.attention = Attention(self.journal, self.team)
        self.chores = Chores()
        self.isolation = Isolation(
            self.journal, self.team, self.trees, self.commits, self.errands, self.chores, self.attention
        )
        self.pruning = Pruning(
            self.journal, self.team.board, self.authorship, self.conflicts, self.isolation.is_wanted
        )
        self.team.after_run += [self.commits.after_run, self.pruning.after_run]
        self.team.tree_of = self.tree_of
        self.children = Children(self.team, self.isolation, self.chores, self.attention)
        self.pulls = self.journal.fold("pulls", Pulls)
        around = Surroundings(
            self.journal,
            self.team,
            self.trees,
            self.isolation,
            self.pulls,
            self.chores,
            self.attention,
            extras,
        )
        self.watching, self.containers = Watching(around), Containers(around)
        self.arenas, self.cards = Arenas(around), Cards(around)
        self.decks = Decks(around, self.errands, self.shelf, self.model)
        self.lanes = Lanes(around, self.decks, self.errands)
        self.companions = Companions(around, self.lanes)
        self.streams = Streams(self.journal)
        self.terminal_approvals = Approvals()
        self.clients: dict[object, ClientOptions] = {}
        self.closing = asyncio.Event()
        self._servers = Servers()

    def model(self, endpoint: Endpoint) -> Model:
        return self.hosts.model(endpoint) if endpoint.is_external else self._servers.model(endpoint)

    async def _run(self, agent: Agent) -> Outcome:
        if agent.endpoint.is_external:
            return await self.hosts.run(agent)
        return await NativeLoop(agent, self.model(agent.endpoint), self._extras, self.drift.tell).run()

    async def _objection(self, agent: Agent) -> str:
        if agent.member.role:
            return await lead.objection(agent) if agent.member.role == lead.NAME else ""
        return await self.drift.objection(agent) or await verification.objection(agent, self.drift)

    async def restore(self, member: Member, seat: Seat) -> None:
        await self.team.send(member, seat, await self.tree_of(member), "Continue.", member.model)

    async def tree(self, folder: Path) -> Tree:
        """The tree that holds a folder."""
        return await self.trees.holding(folder)

    async def tree_of(self, member: Member) -> Tree:
        return await self.tree(Path(member.tree))

    async def close(self) -> None:
        await self.errands.cancel(list(self.errands.running.values()))
        await self.team.stop(list(self.team.running), SHUT_DOWN)
        await self.companions.close()
        await self.briefs.stop()
        await self.watching.close()
        await self.containers.close()
        for root in list(self.trees.opened):
            self.trees.close(root)
        await self._servers.close()
        self.journal.close()
