"""What one drive of one idea works with."""

import time
from collections.abc import Callable

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.deliberation.files.deck import ROSTER
from parallel_sidecar.deliberation.files.roster import NATIVE, Participant
from parallel_sidecar.deliberation.files.shapes import Turn
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.workshop import Workshop
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.models.chat import Model
from parallel_sidecar.review.errands import Errands
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Team


class Sitting:
    def __init__(
        self,
        around: Surroundings,
        errands: Errands,
        shelf: Shelf,
        model: Callable[[Endpoint], Model],
        scribe: Scribe,
        seat: Seat,
    ) -> None:
        self.around, self.shelf, self._model = around, shelf, model
        self.scribe, self.tree, self.seat = scribe, scribe.tree, seat
        self.errands, self.began_at = errands, time.time()
        self.workshop = Workshop(around.isolation, scribe.tree, seat)
        self.at_work: dict[str, Turn] = {}
        """By alias."""
        self.refused: dict[tuple[str, str], str] = {}
        """By participant and step: the file that is sent back with its faults."""

    def endpoint(self, participant: Participant) -> Endpoint:
        endpoint = endpoint_of(self.around.team, self.seat, participant)
        self._model(endpoint)  # Raises for an external agent that we may not start.
        return endpoint

    async def context_window(self, endpoint: Endpoint) -> int:
        return await self._model(endpoint).context_window()


def endpoint_of(team: Team, seat: Seat, participant: Participant) -> Endpoint:
    is_native = participant.adapter == NATIVE
    try:
        return team.equip(seat, participant.choice or None, participant.effort * is_native)[1]
    except ParallelError as error:
        raise ParallelError(
            f"{participant.id} cannot be started. {error} Ids are kept in {ROSTER}."
        ) from error
