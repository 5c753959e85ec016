"""`/arena`: one prompt for several contenders."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
