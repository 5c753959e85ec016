"""What the layers above put around some agents of a workspace."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from parallel_sidecar.journal.store import Journal

if TYPE_CHECKING:
    from parallel_sidecar.team.agent import Agent


async def _leave_outside(_: "Agent") -> None:
    pass


@dataclass
class Walls:
    camp_of: Callable[[str], str] = lambda _: ""
    """Takes an alias. Each contender of an arena is a camp, and all other agents share the empty one."""
    enclose: Callable[["Agent"], Awaitable[None]] = _leave_outside
    """Gives an agent's shell a venue, if its commands belong in a container."""

    def part(self, one: str, other: str) -> bool:
        """Whether two agents must not hear of each other."""
        return self.camp_of(one) != self.camp_of(other)


_walls: WeakKeyDictionary[Journal, Walls] = WeakKeyDictionary()


def walls_of(journal: Journal) -> Walls:
    return _walls.setdefault(journal, Walls())
