"""How an external agent is started."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.settings import PROMPT
from parallel_sidecar.protocol.events import Level

SERVER = "parallel"
"""What agents call our MCP server."""


class Handover(NamedTuple):
    """What one run has to give the program."""

    folder: Path
    """Private, and empty but for `Wiring.files`."""
    server: dict[str, Any] | None
    """The `command`, `args` and `env` of our MCP server. None if the program is only asked a question."""
    tools: Sequence[str]


class Wiring(NamedTuple):
    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    session_meta: Mapping[str, Any] = {}
    session_mode: str = ""
    names_the_server: bool = False
    """If not, the server goes into `session/new`, which cannot raise its timeout or approve its tools."""


@dataclass(frozen=True)
class Recipe:
    id: str
    title: str
    command: tuple[str, ...]
    level: Level = "watched"
    has_only_our_tools: bool = False
    """Its own tools for files and commands are switched off."""
    works_apart: bool = False
    """It runs in the private folder, since nothing else keeps it from running a repository's hooks."""
    forgets_a_cancelled_turn: bool = False
    """With the prompt that began it, which may have held the task."""
    notices: tuple[str, ...] = ()
    """How the remarks on our set-up begin, which it sends as if its model had said them."""
    wire: Callable[[Handover], Wiring] = lambda _: Wiring()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    keys: tuple[str, ...] = ()
    """The variables with provider keys that it gets. It gets no others."""
    install: str = ""
    login: str = ""

    @property
    def is_plain(self) -> bool:
        """Whether it is a command that takes a prompt, and does not speak ACP."""
        return any(PROMPT in word for word in self.command)

    def program(self, env: Mapping[str, str]) -> str | None:
        """Never one that a relative path would find in the repository."""
        found = shutil.which(self.command[0], path=self.env.get("PATH") or env.get("PATH", ""))
        return found if found and Path(found).is_absolute() else None

    def find(self, env: Mapping[str, str]) -> str:
        if not (found := self.program(env)):
            remedy = (
                f"Install it with: {self.install}" if self.install else "Check its command in config.json."
            )
            raise ConfigError(f"{self.title} is not installed: {self.command[0]} is not on PATH. {remedy}")
        return found


@dataclass(frozen=True)
class Launch:
    """A recipe, with what it takes from one client."""

    recipe: Recipe
    env: Mapping[str, str] = field(repr=False)
    keys: frozenset[str] = field(repr=False)
    silence_seconds: float
    is_sandboxed: bool

    def require_leave(self) -> None:
        if self.is_sandboxed and not self.recipe.has_only_our_tools:
            raise ConfigError(
                f"The sandbox is on, and cannot hold the tools of {self.recipe.title}. /roster shows which "
                f"agents use only Parallel's."
            )
