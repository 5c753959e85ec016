"""One prompt for several contenders: starting them, and keeping what each has done."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.adding import MAX_OPEN
from parallel_sidecar.isolation.arena_measuring import keep, measure
from parallel_sidecar.isolation.arena_records import Arena, ArenaRecords, Contender
from parallel_sidecar.isolation.scripts import STILL_RUNNING
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.spending import Spending
from parallel_sidecar.team.team import Assignment
from parallel_sidecar.tree.tree import Tree

FEWEST, MOST = 2, 4
KEPT_PROMPT_CHARS = 4000


class Standing(NamedTuple):
    """All that is known of a contender."""

    contender: Contender
    worktree: Worktree
    members: list[Member]

    @property
    def is_live(self) -> bool:
        return any(member.is_live for member in self.members)

    @property
    def state(self) -> e.State:
        member = next((one for one in self.members if one.is_live), self.last)
        return member.state if member else "stopped"

    @property
    def last(self) -> Member | None:
        """The agent that had the last word on its files."""
        own = [m for m in self.members if m.tree == self.worktree.tree and m.mode != "ask"]
        return max(own, key=lambda member: member.ended_at or 0, default=None)

    @property
    def spent(self) -> Spending:
        return sum((member.spent for member in self.members), Spending())

    @property
    def verdict(self) -> e.Verified | None:
        return self.last.verification if self.last and not self.is_live else None

    @property
    def is_changed_since_checks(self) -> bool:
        work, checked = self.contender.work, self.contender.checked
        return bool(work and checked and checked != work.content)

    @property
    def has_won(self) -> bool:
        closed = self.worktree.closed
        return bool(closed and closed.ending != "discarded" and self.worktree.merge)


class Arenas:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._isolation = around, around.isolation
        self.records = records = around.journal.fold("arenas", ArenaRecords)
        self._seats: dict[int, Seat] = {}
        """Whose environment git and the desktop's notifier get, when no client has asked."""
        self._hushed: set[int] = set()
        """Those that are being started or ended."""
        self._beginning, self._measuring = asyncio.Lock(), asyncio.Lock()
        around.team.walls.camp_of = lambda alias: records.task_of.get(alias, "")
        around.journal.listen(self._hear)

    def standing(self, contender: Contender) -> Standing:
        members = [self._around.team.board.members[alias] for alias in contender.agents]
        return Standing(contender, self._isolation.worktrees.by_name[contender.task], members)

    def standings(self, arena: Arena) -> list[Standing]:
        return list(map(self.standing, self.records.contenders_of(arena)))

    def announces(self, member: Member) -> bool:
        """Whether the news that all contenders have ended stands for this one's. A failure is told apart."""
        contender = self.records.contenders.get(self.records.task_of.get(member.alias, ""))
        if not contender or member.state != "done":
            return False
        return not any(one.has_won for one in self.standings(self.records.arenas[contender.arena]))

    def require_room(self, contenders: int) -> None:
        if len(self._isolation.worktrees.open()) + contenders > MAX_OPEN:
            raise ParallelError(f"That would pass the limit of {MAX_OPEN} open worktree tasks. /finish some.")

    async def begin(
        self, seat: Seat, origin: Tree, assignment: Assignment, models: Sequence[str]
    ) -> tuple[Arena, list[str]]:
        """Returns remarks too. No agent starts until every contender has its worktree."""
        if self._around.team.settings(seat).worktree_setup.strip():
            assignment = assignment._replace(context=f"{assignment.context}\n\n{STILL_RUNNING}".lstrip())

        async def work() -> tuple[Arena, list[str]]:
            async with self._beginning:
                number = max(self.records.arenas, default=0) + 1
                worktrees, remarks = await self._make_worktrees(seat, origin, assignment.task, number, models)
                entrants = [
                    e.Entrant(task=worktree.name, tree=worktree.tree, model=model)
                    for worktree, model in zip(worktrees, models, strict=True)
                ]
                prompt = clip(assignment.task, KEPT_PROMPT_CHARS)
                self._around.journal.record(e.ArenaBegun(arena=number, prompt=prompt, entrants=entrants))
            arena, self._seats[number] = self.records.arenas[number], seat
            self._hushed.add(number)
            for worktree, model in zip(worktrees, models, strict=True):
                try:
                    await self._isolation.join(
                        seat, worktree, assignment._replace(name=worktree.name, model=model)
                    )
                except ParallelError as error:
                    remarks.append(f"{worktree.name} did not start. {error}")
                with contextlib.suppress(ParallelError):  # Settings that cannot be read have stopped it too.
                    self._isolation.scripts.set_up(worktree, seat)
            self._hushed.remove(number)
            if not any(one.is_live for one in self.standings(arena)):
                self._around.chores.start(self._take_stock(arena, is_news=True))
            return arena, list(dict.fromkeys(remarks))

        return await self._around.chores.see_through(work())

    async def refresh(self, arena: Arena, seat: Seat) -> list[str]:
        """Measures each contender's work as it is now. Returns what went wrong."""
        env, problems = self._isolation.env(seat), []
        async with self._measuring:
            for contender in self.records.contenders_of(arena):
                worktree, earlier = self.standing(contender).worktree, contender.work
                if earlier and earlier.is_final:
                    continue
                try:
                    work = await measure(worktree, earlier, env)
                    # A ref would show its work to a rival that runs git log --all.
                    if work.is_final or not any(one.is_live for one in self.standings(arena)):
                        await keep(worktree, work, env)
                    if work is not earlier or contender.checked == "":
                        self._around.journal.record(work.model_copy())
                except (ParallelError, OSError) as error:
                    problems.append(f"{contender.task} cannot be measured. {error}")
        return problems

    def rate(self, contender: Contender, stars: int) -> None:
        self._around.journal.record(e.ContenderRated(task=contender.task, stars=stars))

    async def discard_the_rest(self, arena: Arena, seat: Seat) -> tuple[list[str], list[str]]:
        """Returns what to say, and what went wrong. One that cannot be removed does not keep the others."""
        said, problems = [], []
        self._hushed.add(arena.number)
        try:
            for worktree in (one.worktree for one in self.standings(arena) if not one.worktree.is_removed):
                try:
                    said.append(" ".join(await self._isolation.finish(worktree, seat, "discarded")))
                except ParallelError as error:
                    problems.append(f"{worktree.name} is still there. {error}")
        finally:
            self._hushed.discard(arena.number)
        return said, problems + await self.refresh(arena, seat)

    async def _make_worktrees(
        self, seat: Seat, origin: Tree, title: str, number: int, models: Sequence[str]
    ) -> tuple[list[Worktree], list[str]]:
        env, files = self._isolation.env(seat), self._around.team.settings(seat).worktree_files
        made: list[Worktree] = []
        remarks = []
        try:
            for model in models:
                hint = f"arena{number} {model.removeprefix('agent:').rpartition('/')[2]}"
                worktree, said = await self._isolation.adding.create(origin, env, title, hint, files)
                made.append(worktree)
                remarks += said
                if (worktree.start, worktree.base) != (made[0].start, made[0].base):
                    raise ParallelError("HEAD moved while the worktrees were being made. Try again.")
        except ParallelError as error:
            for worktree in made:
                with contextlib.suppress(ParallelError):  # Then it stays on the board.
                    await self._isolation.finish(worktree, seat, "discarded")
            raise ParallelError(f"The arena did not begin. {error}") from error
        return made, remarks

    def _hear(self, event: e.Event) -> None:
        task = (
            event.worktree if isinstance(event, e.WorktreeRemoved) else self.records.task_of.get(event.agent)
        )
        if not (contender := self.records.contenders.get(task or "")):
            return
        arena = self.records.arenas[contender.arena]
        if run := self._around.team.running.get(event.agent):
            self._seats[arena.number] = run.agent.seat
        has_ended = (
            isinstance(event, e.StateChanged) and event.state in e.FINAL_STATES and not event.interrupted
        )
        if (has_ended or isinstance(event, e.WorktreeRemoved)) and arena.number not in self._hushed:
            is_news = has_ended and not any(one.is_live or one.has_won for one in self.standings(arena))
            self._around.chores.start(self._take_stock(arena, is_news=is_news))

    async def _take_stock(self, arena: Arena, *, is_news: bool) -> None:
        seat = self._seats.get(arena.number) or Seat({})
        await self.refresh(arena, seat)
        if is_news:
            text = f"All contenders of arena {arena.number} have ended: {one_line(arena.prompt, 60)}"
            compare = Action(title="Compare", command=f"/arenas {arena.number}")
            self._around.attention.notify(Ready(text=text, actions=[compare]), self._isolation.env(seat))
