"""`/tasks`: every task, in lanes."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
