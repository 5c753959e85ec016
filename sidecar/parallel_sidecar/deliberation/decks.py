"""The way into deliberation. The rest of the package is loaded once a tree has a deck, or a command asks."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.models.chat import Model
from parallel_sidecar.protocol.events import StateChanged
from parallel_sidecar.review.errands import Errands
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.deck import FOLDER, PARTICIPANT
from parallel_sidecar.tree.tree import Tree

if TYPE_CHECKING:
    from parallel_sidecar.deliberation.deliberations import Deliberations
    from parallel_sidecar.deliberation.transports.publisher import Publisher


class Decks:
    def __init__(
        self, around: Surroundings, errands: Errands, shelf: Shelf, model: Callable[[Endpoint], Model]
    ) -> None:
        self._around, self._errands, self._shelf, self._model = around, errands, shelf, model
        self.loaded: Deliberations | None = None
        self.on_change: list[Callable[[], None]] = []
        """For editors: diagnostics and lenses may differ."""
        around.trees.on_open.append(self.look_at)
        around.team.before_revival.append(_require_no_participant)
        for member in around.team.board.listed():
            if member.interrupted and member.role == PARTICIPANT:
                detail = "The sidecar ended. /deck continue takes the idea up from its files."
                around.journal.record(StateChanged(agent=member.alias, state="stopped", detail=detail))

    @property
    def deliberations(self) -> "Deliberations":
        return self._parts[0]

    @property
    def publisher(self) -> "Publisher":
        return self._parts[1]

    def look_at(self, tree: Tree) -> None:
        """It has been opened, or an editor has opened or closed one of its files."""
        if self.loaded or (tree.root / FOLDER).is_dir():
            self.deliberations.survey.documents_changed(tree)

    @functools.cached_property
    def _parts(self) -> "tuple[Deliberations, Publisher]":
        from parallel_sidecar.deliberation.deliberations import Deliberations
        from parallel_sidecar.deliberation.transports.publisher import Publisher

        self.loaded = Deliberations(self._around, self._errands, self._shelf, self._model, self._announce)
        return self.loaded, Publisher(self._around, self.loaded)

    def _announce(self) -> None:
        for listener in self.on_change:
            listener()


def _require_no_participant(member: Member) -> None:
    if member.role == PARTICIPANT:
        raise ParallelError(
            f"{member.label} had one turn in a deliberation. /deck continue goes on with the idea."
        )
