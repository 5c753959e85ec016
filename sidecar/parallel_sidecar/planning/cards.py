"""Cards follow their tasks."""

from parallel_sidecar.isolation.surroundings import Surroundings


class Cards:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
