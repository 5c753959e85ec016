"""The modules that hold the commands. Each is loaded when first needed, so an unused one costs nothing."""

import functools
import importlib
from collections.abc import Iterator

from parallel_sidecar.commands.command import Command

GROUPS = {
    "Start and steer": ("starting", "agents"),
    "Set up": ("setup.wizard", "setup.providers", "roster", "setup.settings", "setup.doctor"),
    "Skills and specialists": ("library",),
    "Decide": ("decisions", "conflicts", "drift", "contracts"),
    "Review": ("diffs", "coverage", "threads", "comments", "hunks", "timeline", "errands"),
    "Tours and threads": ("tours.making", "reading"),
    "Independent review": ("reviewing", "ratings", "findings"),
    "Undo and commit": ("history", "loose_ends"),
    "Worktree tasks": ("tasks.finish", "tasks.places", "tasks.pulls", "tasks.arena", "tasks.container"),
    "Plan": ("tasks.board", "tasks.kanban"),
    "Deliberation": ("deck.deliberate", "deck.deck", "deck.consensus", "deck.preflight", "deck.retro"),
    "The shell": ("shell",),
    "Sessions": ("sessions",),
    "Look around": ("overview", "repo_map", "briefs", "cost", "table"),
    "Optional": (
        "companions.phone",
        "companions.maps",
        "companions.notepad",
        "companions.canvas",
        "companions.preview",
        "companions.screenshots",
        "companions.time_tracking",
    ),
    "In a terminal": ("attach", "hub"),
}
CORE_LOOP = ("task", "send", "waiting", "agents", "diff", "explain", "tour", "review", "undo", "commit")
"""What `/help` begins with."""
_MODULES = [module for modules in GROUPS.values() for module in modules]
_EVERYDAY = ("table", "starting", "agents", "overview", "decisions", "timeline", "attach")
_SEARCH_ORDER = sorted(_MODULES, key=lambda module: (module not in _EVERYDAY, "." in module))


def named(name: str) -> Command | None:
    """By its name or an alias."""
    found = (one for module in _SEARCH_ORDER for one in _of(module))
    return next((one for one in found if name == one.name or name in one.aliases), None)


def grouped() -> Iterator[tuple[str, Command]]:
    """All of them, in the order of `/help`."""
    return ((group, one) for group, modules in GROUPS.items() for module in modules for one in _of(module))


@functools.cache
def _of(module: str) -> tuple[Command, ...]:
    return tuple(importlib.import_module(f"{__package__}.{module}").COMMANDS)
