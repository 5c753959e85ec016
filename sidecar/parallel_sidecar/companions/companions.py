"""Holds those that have been switched on."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.planning.lanes import Lanes
from parallel_sidecar.team.seat import Seat

if TYPE_CHECKING:
    from parallel_sidecar.companions.preview.picks import Pick
TIME_TRACKING_SWITCH = "time-tracking.on"
"""An empty file in the state folder of a workspace that is tracked."""


class Companion(Protocol):
    async def close(self) -> None:
        """The sidecar is ending."""


C = TypeVar("C", bound=Companion)


class Companions:
    def __init__(self, around: Surroundings, lanes: Lanes) -> None:
        self._around, self._lanes = around, lanes
        self._made: dict[object, Companion] = {}
        self.picks: Sequence[Pick] = ()
        """The preview's, here so that a prompt can look for them without loading it."""
        self.on_change: list[Callable[[], None]] = []
        """For a change that is in no event, and that live lists should show."""

    def get(self, kind: Callable[[Surroundings], C]) -> C:
        """The workspace's one of that kind, which is made if there is none."""
        if kind not in self._made:
            self._made[kind] = kind(self._around)
        return cast(C, self._made[kind])

    def welcome(self, seat: Seat) -> None:
        """A client has arrived. It may keep the token for time tracking that was left on."""
        if (self._around.journal.file.parent / TIME_TRACKING_SWITCH).exists():
            from parallel_sidecar.companions.time_tracking.tracker import Tracker

            self.get(Tracker).resume(self._lanes, seat)

    async def close(self) -> None:
        for companion in self._made.values():
            await companion.close()
