"""`/preflight`: whether the deck's rules are current, and its participants answer."""

from parallel_sidecar.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
