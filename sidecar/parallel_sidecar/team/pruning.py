"""Keeps the journal within its age and size, without touching what uncommitted work depends on."""

import contextlib
import os
import time
from collections.abc import Callable

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.journal.store import Journal, JournalError
from parallel_sidecar.protocol.events import Pruned
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.board import Board
from parallel_sidecar.tree.authorship import Authorship
from parallel_sidecar.tree.conflicts import Conflicts


class Pruning:
    """Runs when a task ends, since only agents make the journal grow much.

    That is once an hour, or sooner if the journal has passed its limit and grown by a tenth of it since.
    """

    def __init__(
        self,
        journal: Journal,
        board: Board,
        authorship: Authorship,
        conflicts: Conflicts,
        is_wanted: Callable[[str], bool],
    ) -> None:
        """`is_wanted` says whether a tree's uncommitted work counts, which it may without a folder."""
        self._parts, self._is_wanted = (journal, board, authorship, conflicts), is_wanted
        self._due, self._size = 0.0, 0

    async def after_run(self, agent: Agent, _: Outcome) -> None:
        journal, room = self._parts[0], agent.settings.history_megabytes << 20
        with contextlib.suppress(JournalError):  # The task has succeeded; the next write says what is wrong.
            if time.time() >= self._due or journal.size() > max(room, self._size + room // 10):
                self._due = time.time() + 3600
                prune(*self._parts, agent.settings, self._is_wanted)
                self._size = journal.size()


def prune(
    journal: Journal,
    board: Board,
    authorship: Authorship,
    conflicts: Conflicts,
    settings: Settings,
    is_wanted: Callable[[str], bool] = os.path.isdir,
) -> None:
    """Whole agents go, oldest first. A saved session is spared by age, and is the last to go by size."""
    cutoff, room = time.time() - settings.history_days * 86_400, settings.history_megabytes << 20
    if journal.size() <= room and not any(
        m.ended_at and m.ended_at < cutoff and not m.pruned for m in board.members.values()
    ):
        return
    records = [
        record for root, files in authorship.trees.items() if is_wanted(root) for record in files.values()
    ]
    needed = {span.author for record in records for span in record.spans}
    # A stashed line is uncommitted too.
    needed |= {
        span.author
        for record in records
        for shelf in record.shelves
        if not shelf.committed
        for span in shelf.spans
    }
    needed |= {conflict.agent for conflict in conflicts.open.values()}
    contents = {
        name
        for r in records
        for name in (r.origin, r.content, *(shelf.content for shelf in r.shelves))
        if name
    }
    contents |= {name for found in conflicts.open.values() for name in (found.base, found.refused) if name}

    def is_saved(session: int) -> bool:
        return bool(board.sessions[session].name)

    def forget(aliases: list[str], before: float) -> None:
        journal.record(Pruned(agents=aliases))
        kept = {seq for member in board.members.values() for seq in member.shared_changes}
        journal.forget(aliases, before, kept | {found.change for found in conflicts.open.values()}, contents)

    spare = [m for m in board.members.values() if m.ended_at and not m.pruned and m.alias not in needed]
    spare.sort(key=lambda member: (is_saved(member.session), member.ended_at))
    old = [member for member in spare if (member.ended_at or 0) < cutoff and not is_saved(member.session)]
    if old:
        forget([member.alias for member in old], cutoff)
    spare = spare[len(old) :]
    while journal.size() > room and spare:
        batch, spare = spare[: len(spare) // 4 + 1], spare[len(spare) // 4 + 1 :]
        forget([member.alias for member in batch], max(member.ended_at or 0 for member in batch))
    if journal.size() > room:
        forget([], time.time() - 86_400)
