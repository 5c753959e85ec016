"""After a crash: ends what the journal shows as under way, and offers to restore the agents."""

from collections.abc import Awaitable, Callable

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import Event, PromptClosed, PromptOpened, StateChanged
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Team

RESTORE, LEAVE = "Restore", "Leave it stopped"
INTERRUPTED = "The sidecar ended while this agent was at work. /restore continues it."
CUT_OFF = "The sidecar ended. With its next call, this agent joins anew."


class Recovery:
    def __init__(
        self, journal: Journal, team: Team, restore: Callable[[Member, Seat], Awaitable[None]]
    ) -> None:
        self._journal, self._team, self._restore = journal, team, restore
        self._offers: dict[str, int] = {}
        for number, prompt in list(team.board.prompts.items()):
            journal.record(PromptClosed(agent=prompt.agent, prompt=number))
        for member in team.board.live():
            detail = CUT_OFF if member.is_guest else INTERRUPTED
            journal.record(
                StateChanged(
                    agent=member.alias, state="stopped", detail=detail, interrupted=not member.is_guest
                )
            )
        for member in team.board.listed():
            if member.interrupted:
                self._offer(member)
        journal.listen(self._hear)

    def _offer(self, member: Member) -> None:
        async def decide(answer: str, seat: Seat) -> None:
            if answer == RESTORE:
                await self._restore(member, seat)
            else:
                self._journal.record(StateChanged(agent=member.alias, state="stopped", detail=INTERRUPTED))

        title = f"{member.label} was interrupted"
        prompt = PromptOpened(
            agent=member.alias, topic="restore", title=title, body=member.task, options=[RESTORE, LEAVE]
        )
        self._offers[member.alias] = self._team.prompts.open(prompt, decide)

    def _hear(self, _: Event) -> None:
        board = self._team.board
        for alias in list(self._offers):
            if not board.members[alias].interrupted or not board.is_listed(board.members[alias]):
                self._team.prompts.withdraw(self._offers.pop(alias))
