"""Notes between agents, with the limits that keep two of them from talking each other to a standstill."""

import time

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import NotePosted
from parallel_sidecar.team.board import Board
from parallel_sidecar.team.walls import Walls

NOTES_A_MINUTE = 30
NUDGE_EVERY_SECONDS = 10


class Notes:
    def __init__(self, journal: Journal, board: Board, walls: Walls) -> None:
        self._journal, self._board, self._walls = journal, board, walls
        self._nudged_at: dict[str, float] = {}

    def post(self, sender: str, to: str, text: str) -> str:
        """Returns what the sender is told."""
        to = to.strip().removeprefix("@").lower()
        to = {"human": "user", "everyone": "all"}.get(to, to)
        recipient = None if to in ("all", "user") else self._walls.find(self._board, sender, to)
        if recipient and recipient.alias == sender:
            raise ParallelError("That is you. Address a teammate, all or user.")
        if recipient and recipient.role and not recipient.tasks:
            raise ParallelError(f"{recipient.label} works apart from the team, and takes no notes.")
        to = recipient.alias if recipient else to
        recent = [note for note in self._board.notes if note.agent == sender and note.at > time.time() - 60]
        if any((note.to, note.text.split()) == (to, text.split()) for note in recent):
            return "Not sent again: you have just posted that note."
        if len(recent) >= NOTES_A_MINUTE:
            raise ParallelError(
                f"Not sent: the limit is {NOTES_A_MINUTE} notes a minute. Get on with the task."
            )
        self._journal.record(NotePosted(agent=sender, to=to, text=text))
        if recipient and not recipient.is_live:
            return f"Posted, but {recipient.label} has finished and will not act on it."
        return "Posted."

    def may_nudge(self, recipient: str) -> bool:
        """Whether a note may cut the recipient's model call short. If not, it arrives with the next one."""
        now = time.monotonic()
        if recipient in self._nudged_at and now - self._nudged_at[recipient] < NUDGE_EVERY_SECONDS:
            return False
        self._nudged_at[recipient] = now
        return True
