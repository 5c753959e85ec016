"""Runs a task's commands in the project's container."""

from parallel_sidecar.isolation.surroundings import Surroundings


class Containers:
    def __init__(self, around: Surroundings) -> None:
        self._around = around

    async def close(self) -> None:
        """The sidecar is ending."""
