"""Who waits for whom, so that a circle is noticed as it closes."""

import contextlib
from collections.abc import Callable, Iterator

from parallel_sidecar.team.board import Board


class Waits:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._waiting: dict[str, tuple[str, Callable[[str], None]]] = {}

    @contextlib.contextmanager
    def waiting(self, alias: str, other: str, tell: Callable[[str], None]) -> Iterator[None]:
        self._waiting[alias] = other, tell
        try:
            yield
        finally:
            del self._waiting[alias]

    def circle(self, alias: str, other: str) -> str:
        """Why `alias` must not wait for `other`, if it must not. The others in the circle are told too."""
        if not (way_back := self._way(other, alias, set())):
            return ""
        chain = [alias, *way_back]
        circle = "You were waiting in a circle: " + " waits for ".join(map(self._board.label, chain)) + "."
        for member in chain[1:-1]:
            if member in self._waiting:
                self._waiting[member][1](f"{circle} {self._board.label(alias)} was told to go first.")
        return f"{circle} Go first: do your part, or post_note what you need."

    def _way(self, start: str, end: str, seen: set[str]) -> list[str]:
        if start == end:
            return [end]
        seen.add(start)
        member = self._board.members[start]
        # A lead waits for all of its tasks.
        awaited = [task.alias for task in member.tasks if task.alias] if member.is_live else []
        awaited += [self._waiting[start][0]] if start in self._waiting else []
        for other in awaited:
            if other not in seen and (rest := self._way(other, end, seen)):
                return [start, *rest]
        return []
