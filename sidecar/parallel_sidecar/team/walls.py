"""What the layers above put around some agents of a workspace."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.board import Board, Member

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

    def find(self, board: Board, asker: str, name: str) -> Member:
        """An agent that another names."""
        if self.part(asker, (found := board.find(name)).alias):
            raise ParallelError(f"{found.alias} is closed to you: contenders in an arena work apart.")
        return found
