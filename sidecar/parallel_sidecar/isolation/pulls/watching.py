"""Watches the tasks' pull requests."""

from parallel_sidecar.isolation.surroundings import Surroundings


class Watching:
    def __init__(self, around: Surroundings) -> None:
        self._around = around

    async def close(self) -> None:
        """The sidecar is ending."""
