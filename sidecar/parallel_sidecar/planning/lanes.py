"""Which lane of the board a task is in."""

from parallel_sidecar.isolation.surroundings import Surroundings


class Lanes:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
