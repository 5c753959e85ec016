"""What the layers above put around some agents of a workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from parallel_sidecar.journal.store import Journal


@dataclass
class Walls:
    camp_of: Callable[[str], str] = lambda _: ""
    """Takes an alias. Each contender of an arena is a camp, and all other agents share the empty one."""

    def part(self, one: str, other: str) -> bool:
        """Whether two agents must not hear of each other."""
        return self.camp_of(one) != self.camp_of(other)


_walls: WeakKeyDictionary[Journal, Walls] = WeakKeyDictionary()


def walls_of(journal: Journal) -> Walls:
    return _walls.setdefault(journal, Walls())
