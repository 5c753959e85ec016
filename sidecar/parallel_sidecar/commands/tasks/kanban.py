"""`/kanban`: the project's plan in KANBAN.md."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
