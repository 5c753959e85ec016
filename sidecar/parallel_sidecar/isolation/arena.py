"""One prompt for several contenders."""

from parallel_sidecar.isolation.surroundings import Surroundings


class Arenas:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
