"""`/pr`, `/babysit` and `/issues`."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
