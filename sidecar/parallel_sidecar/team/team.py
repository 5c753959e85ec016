"""Starts, continues and stops agents."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from parallel_sidecar.config.endpoint import Endpoint, choose_endpoint, known_keys, on_its_own_server
from parallel_sidecar.config.layers import Layers
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError, own_fault
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.shell.permissions import Permissions
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.shell.run import Shell
from parallel_sidecar.team import contracts
from parallel_sidecar.team.agent import Agent, Halt, Outcome, Runner
from parallel_sidecar.team.awareness import Awareness
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.extras import Extras
from parallel_sidecar.team.notes import Notes
from parallel_sidecar.team.prompts import Prompts
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.waits import Waits
from parallel_sidecar.team.walls import Walls
from parallel_sidecar.tree.guard import Guard
from parallel_sidecar.tree.tree import Tree

SHUT_DOWN = "The sidecar was shut down. /restore continues this agent."
KEPT_GUARDS = 32
_RESERVED = re.compile(r"all|user|human|everyone|off|a\d+", re.IGNORECASE)
log = logging.getLogger(__name__)


class Assignment(NamedTuple):
    mode: e.Mode
    task: str
    name: str | None = None
    model: str | None = None
    context: str = ""
    effort: str = ""
    images: tuple[e.Attachment, ...] = ()
    role: str = ""
    prepare: Callable[[Agent], Awaitable[Outcome | None]] | None = None
    """Done in the agent's name before its first model call. Continuing the agent does not repeat it.
    With an outcome, it is all that the agent does.
    """
    parent: str = ""


class Run(NamedTuple):
    agent: Agent
    task: asyncio.Task[None]


class Team:
    def __init__(self, journal: Journal, runner: Runner, extras: Extras) -> None:
        self.board = journal.fold("board", Board)
        self.layers = Layers(journal.file.parent, lambda: self.board.session)
        self.prompts = Prompts(journal)
        self.running: dict[str, Run] = {}
        self._journal, self._runner, self._extras = journal, runner, extras
        self.walls = Walls()
        self._notes = Notes(journal, self.board, self.walls)
        self._waits = Waits(self.board)
        self._guards: dict[str, Guard] = {}
        """Of the last agents to end. Each holds the files that its agent read; the others read them again."""
        self.permissions = Permissions(journal.file.with_name("permissions.json"))
        self.after_run: list[Callable[[Agent, Outcome], Awaitable[None]]] = []
        """Awaited before an agent that finished is shown as such."""
        self.before_revival: list[Callable[[Member], None]] = []
        """Each raises if a finished agent cannot be continued."""
        self.before_entry: list[Callable[[str], None]] = []
        """Each raises if no agent may start or go on in a tree."""
        self.branch_off: Callable[[Agent, Assignment], Awaitable[Member]]
        """Starts an agent's child in a worktree of its own. The layers above set this and the next."""
        self.tree_of: Callable[[Member], Awaitable[Tree]]
        self.reaper = Reaper()
        journal.listen(self._spread)

    async def start(self, seat: Seat, tree: Tree, assignment: Assignment) -> Member:
        position = await self._enter(tree)
        settings, endpoint = self.equip(seat, assignment.model, assignment.effort)
        alias = f"a{len(self.board.members) + 1}"
        started = e.AgentStarted(
            agent=alias,
            name=self._free_name(assignment.name) if assignment.name else alias,
            tree=tree.id,
            mode=assignment.mode,
            task=assignment.task,
            context=assignment.context,
            model=endpoint.label,
            pinned=bool(assignment.model) or endpoint.is_external,
            effort=assignment.effort,
            images=list(assignment.images),
            role=assignment.role,
            extra_tools=self._extras.switched_on(settings, assignment.mode, tree.id),
            level=endpoint.launch.recipe.level
            if endpoint.launch
            else "guarded"
            if endpoint.is_external
            else None,
            parent=assignment.parent,
        )
        self._journal.record(started)
        member = self.board.members[alias]
        self._launch(member, tree, seat, settings, endpoint, position, since=0, prepare=assignment.prepare)
        return member

    async def send(
        self, member: Member, seat: Seat, tree: Tree, text: str, model: str | None = None, by: str = ""
    ) -> None:
        """Steers a live agent, or continues the conversation of one that has finished."""
        (await self.revive(member, seat, tree, model)).steer(text, by)

    async def revive(self, member: Member, seat: Seat, tree: Tree, model: str | None = None) -> Agent:
        if member.pruned:
            raise ParallelError(f"The conversation of {member.label} has been pruned. Start a new task.")
        position = await self._enter(tree)
        if member.alias not in self.running:
            for check in self.before_revival:
                check(member)
            settings, endpoint = self.equip_again(member, seat, model)
            ended_at = member.ended_at or 0
            self._journal.record(e.StateChanged(agent=member.alias, state="working"))
            self._launch(member, tree, seat, settings, endpoint, position, since=ended_at)
        return self.running[member.alias].agent

    async def stop(self, aliases: list[str], reason: str) -> None:
        tasks = [self.running[alias].task for alias in aliases if alias in self.running]
        await asyncio.sleep(0)  # A task that is cancelled before its first step never cleans up.
        for task in tasks:
            if not task.cancelling():
                task.cancel(reason)
        if tasks:
            await asyncio.wait(tasks)

    def clear(self, among: Sequence[Member] | None = None) -> list[str]:
        finished = [one.alias for one in (self.board.listed() if among is None else among) if not one.is_live]
        if finished:
            self._journal.record(e.Cleared(agents=finished))
        for alias in finished:
            self._guards.pop(alias, None)
        return finished

    def settings(self, seat: Seat) -> Settings:
        """As they are now."""
        settings = self.layers.load(seat.env, seat.secrets)
        self._journal.keys.learn(known_keys(settings, seat.env))
        return settings

    def equip(self, seat: Seat, model: str | None, effort: str = "") -> tuple[Settings, Endpoint]:
        settings = self.settings(seat)
        return settings, choose_endpoint(settings, seat.env, model, effort)

    def equip_again(self, member: Member, seat: Seat, model: str | None = None) -> tuple[Settings, Endpoint]:
        """For continuing an agent that has finished."""
        model = member.model if member.pinned else model
        model = model and on_its_own_server(self.settings(seat), model)
        settings, endpoint = self.equip(seat, model, member.effort)
        if endpoint.is_external and not member.level:  # A conversation cannot move to another program.
            return self.equip(seat, on_its_own_server(settings, member.model), member.effort)
        return settings, endpoint

    async def _enter(self, tree: Tree) -> str:
        """Returns where HEAD stands. The checks come last, so that nothing is awaited after them."""
        try:
            return (await tree.git.head()).position
        finally:
            for check in self.before_entry:
                check(tree.id)

    def _launch(
        self,
        member: Member,
        tree: Tree,
        seat: Seat,
        settings: Settings,
        endpoint: Endpoint,
        position: str,
        since: float,
        prepare: Callable[[Agent], Awaitable[Outcome | None]] | None = None,
    ) -> None:
        guard = self._guards.pop(member.alias, None) or Guard(tree, member.alias, self.board.label)
        guard.stale_writes = settings.stale_writes
        agent = Agent(
            member=member,
            tree=tree,
            team=self,
            board=self.board,
            prompts=self.prompts,
            notes=self._notes,
            waits=self._waits,
            guard=guard,
            seat=seat,
            settings=settings,
            read_settings=lambda: self.settings(seat),
            endpoint=endpoint,
            shell=Shell({**seat.env, **settings.env}, known_keys(settings, seat.env), self.reaper),
            permissions=self.permissions,
            awareness=Awareness(member, self.board, tree, self.walls),
            position=position,
        )
        agent.awareness.meet_the_team()
        agent.awareness.catch_up_on_notes(since)
        for contract in self.board.contracts(tree.id) if since else ():
            if contract.at > since:
                agent.awareness.tell(contracts.as_news(self.board, contract))
        if since and not member.role:
            missed = [
                *self._journal.of_kind(member.alias, e.Undone),
                *self._journal.of_kind(member.alias, e.Redone),
            ]
            for event in sorted((event for event in missed if event.at > since), key=lambda event: event.seq):
                agent.awareness.hear(event)
            agent.awareness.tell(
                "Time has passed since your last step. Read a file again before you change it."
            )
            if member.loose_ends:
                agent.awareness.tell(
                    "Your next task_complete replaces your loose ends, so list again those that still stand: "
                    + "; ".join(member.loose_ends)
                )
        self.running[member.alias] = Run(agent, asyncio.create_task(self._run(agent, prepare)))

    async def _run(self, agent: Agent, prepare: Callable[[Agent], Awaitable[Outcome | None]] | None) -> None:
        agent.tree.tracker.agents_at_work += 1
        try:
            outcome = (await prepare(agent) if prepare else None) or await self._runner(agent)
            for step in self.after_run:
                await step(agent, outcome)
        except asyncio.CancelledError as stopped:
            outcome = Outcome("stopped", str(stopped) or "Stopped.")
        except Halt as halt:
            outcome = Outcome("stopped", str(halt))
        except ParallelError as error:
            outcome = Outcome("error", str(error))
        except Exception as error:
            log.exception("Agent %s failed", agent.alias)
            outcome = Outcome("error", own_fault(error))
        agent.tree.tracker.agents_at_work -= 1
        agent.shell.close()
        del self.running[agent.alias]
        self._guards[agent.alias] = agent.guard
        if len(self._guards) > KEPT_GUARDS:
            del self._guards[next(iter(self._guards))]
        ended = e.StateChanged(
            agent=agent.alias,
            state=outcome.state,
            detail=outcome.result,
            loose_ends=agent.member.loose_ends,
            interrupted=outcome.result == SHUT_DOWN and not agent.member.is_guest,
        )
        try:
            if outcome.state == "done":
                agent.guard.withdraw_conflicts()
            self._journal.record(ended)
        except ParallelError:  # Even with the disk full, nobody may be left waiting for this agent.
            self.board.apply(ended)
            self._journal.announce(ended)

    def _spread(self, event: e.Event) -> None:
        if isinstance(event, e.Streamed):
            return
        for agent, _ in self.running.values():
            agent.awareness.hear(event)
            if (
                isinstance(event, e.ContractSet)
                and event.tree == agent.tree.id
                and event.agent != agent.alias
            ):
                agent.awareness.tell(contracts.as_news(self.board, event))
        if isinstance(event, e.NotePosted) and event.to in self.running and self._notes.may_nudge(event.to):
            self.running[event.to].agent.nudged.set()

    def _free_name(self, name: str) -> str:
        taken = {member.name.casefold() for member in self.board.live()}
        candidates = (name if number == 1 else f"{name}-{number}" for number in range(1, len(taken) + 3))
        return next(one for one in candidates if one.casefold() not in taken and not _RESERVED.fullmatch(one))
