"""`/retro`: what went badly, from the deck's history."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
