"""What a command is, who calls it, and how its arguments are read."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from parallel_sidecar.commands.dialog import Dialogs
from parallel_sidecar.commands.shown import ShownDiffs
from parallel_sidecar.config.endpoint import known_keys
from parallel_sidecar.config.settings import LANGUAGES, Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import Model
from parallel_sidecar.protocol.methods import (
    ArgumentInfo,
    ClientOptions,
    CommandInfo,
    DocumentPiece,
    Ready,
    Secret,
    Terminal,
)
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.protocol.views import View
from parallel_sidecar.review.quotes import place_of, quote_from
from parallel_sidecar.shell.run import unattended
from parallel_sidecar.team.board import Board
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.buffers import Buffer
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import text_lines
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.workspace import Workspace

_lines_of = functools.lru_cache(maxsize=2)(text_lines)  # Asked for once for each hunk of a file.
_PLACE = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9}))?(?:#([0-9a-f]{8})|@([0-9a-f]{8}))?(?:\s+|$)")


class Outlet(Protocol):
    """What a command can send to its client, beside its answer."""

    def send_piece(self, piece: DocumentPiece) -> None: ...

    def say_ready(self, ready: Ready) -> None: ...

    def open_terminal(self, terminal: Terminal) -> None: ...

    async def store_secret(self, secret: Secret) -> bool: ...


@dataclass
class Caller:
    """One connected client."""

    workspace: Workspace
    tree: Tree
    folder: Path
    """What its relative paths start from."""
    seat: Seat
    outlet: Outlet
    options: ClientOptions = field(default_factory=ClientOptions)
    dialogs: Dialogs = field(default_factory=Dialogs)
    buffers: dict[str, Buffer] = field(default_factory=dict)
    following: str | None = None
    focus: str | None = None
    """The agent that plain text goes to."""
    is_raw: bool = False
    last_prompt: int = 0
    """The one that /waiting showed last."""
    in_hand: dict[str, str] = field(default_factory=dict)
    """The address of the last `tour` card that it was shown, and of `any` card or thread."""
    shown: ShownDiffs = field(default_factory=ShownDiffs)
    _background: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def board(self) -> Board:
        return self.workspace.team.board

    @property
    def is_one_shot(self) -> bool:
        """Whether it is a `prl` command, which waits for its result and leaves."""
        return (self.options.terminal or self.options.headless) and not self.options.hub

    async def within(self, root: str) -> "Caller":
        """The same client, looking at another worktree."""
        if root == self.tree.id:
            return self
        return replace(self, tree=await self.workspace.tree(Path(root)), buffers={})

    async def toward(self, place: str) -> "Caller":
        """The same client, looking at the task's worktree that holds a place, if one does."""
        roots = [one.tree for one in self.workspace.isolation.worktrees.open()]
        holding = [root for root in (self.tree.id, *roots) if place.startswith(root + "/")]
        return await self.within(max(holding, key=len, default=self.tree.id))

    def settings(self) -> Settings:
        return self.workspace.team.settings(self.seat)

    def review_model(self) -> Model:
        return self.workspace.model(self.workspace.team.equip(self.seat, self.settings().review_model)[1])

    def language_wish(self) -> str:
        """For the end of a review model's instructions."""
        language = self.settings().language
        return f"\nWrite all prose in {LANGUAGES[language]}." if language else ""

    def save_for_good(self, key: str, value: object) -> None:
        """Saves a user's setting so that it holds at once, whatever the session had set."""
        self.workspace.team.layers.set("user", self.seat.env, key, value)
        self.forget_for_the_session(key)

    def forget_for_the_session(self, *keys: str) -> None:
        layers = self.workspace.team.layers
        for key in keys if layers.file("session", self.seat.env).exists() else ():
            layers.set("session", self.seat.env, key, None)

    def program_env(self) -> dict[str, str]:
        """The client's environment without provider keys."""
        return unattended(self.seat.env, known_keys(self.settings(), self.seat.env))

    def path(self, name: str) -> Path:
        """A path as the human typed it, which may lie anywhere."""
        if not name.isprintable() or len(name) > 1000:
            raise ParallelError(f"{name[:60]!r} is not a usable path.")
        name = name[1:-1] if name[:1] in ("'", '"') and name[0] == name[-1] else name
        home = self.seat.env.get("HOME", "~")
        return self.folder / (home + name[1:] if name.partition("/")[0] == "~" else name)

    def lines(self, path: str) -> list[str]:
        """A file as this client sees it."""
        return self.buffers[path].lines if path in self.buffers else _lines_of(self.tree.tracker.look(path))

    def in_background(self, work: Coroutine[None, None, None]) -> None:
        """For work that is of no use once this client has left."""
        self.own(asyncio.create_task(work))

    def own(self, task: asyncio.Task[None]) -> None:
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def leave(self) -> None:
        self.dialogs.close()
        for task in self._background:
            task.cancel()
        if not self.seat.attended:
            team = self.workspace.team
            own = [alias for alias, run in team.running.items() if run.agent.seat is self.seat]
            await team.stop(own, "The headless run was interrupted.")


class Place(NamedTuple):
    path: str
    lines: Lines
    """In the caller's buffer if it has the file open, and otherwise on disk."""
    hunk: str | None = None
    """The fingerprint of the hunk that was there when a lens or a row was drawn."""
    quote: Quote | None = None
    authors: tuple[str, ...] = ()
    """What a diff showed there, and whose hunk that was."""
    is_gone: bool = False
    """The file no longer has those lines."""


def split_place(caller: Caller, text: str) -> tuple[Place, str]:
    """Reads `path:line` or `path:first-last` from the start of a text. The path may hold spaces."""
    found = _PLACE.match(text)
    if not found or int(found[2]) < 1 or int(found[3] or found[2]) < int(found[2]):
        raise ParallelError("Name a place as path:line or path:first-last, with lines counted from 1.")
    path = caller.tree.disk.resolve(str(caller.folder / found[1]))
    place = Place(path, Lines(int(found[2]) - 1, int(found[3] or found[2])), found[4])
    if found[5]:
        quote, authors = quote_from(caller.shown.named(found[5]), place.lines)
        lines = place_of(quote, caller.lines(path))
        place = Place(path, lines or place.lines, quote=quote, authors=tuple(authors), is_gone=not lines)
    return place, text[found.end() :]


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Literal["text", "agent", "choice", "place", "number"]
    """`text` takes the rest of the line; `place` is `path:line`; the others take one word."""
    help: str
    required: bool = False
    choices: Callable[[Caller], dict[str, str]] | None = None
    """Values to complete, each with a description."""
    asked: bool = True


Handler = Callable[..., Awaitable[View]]
"""Takes the caller, then one value for each argument: a `Place`, an int, a string, or None if left out."""


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    """For menus."""
    summary: str
    handler: Handler
    arguments: tuple[Argument, ...] = ()
    aliases: tuple[str, ...] = ()
    details: str = ""
    hub_only: bool = False

    @property
    def usage(self) -> str:
        return " ".join(
            [f"/{self.name}", *(f"<{a.name}>" if a.required else f"[{a.name}]" for a in self.arguments)]
        )

    def info(self, group: str) -> CommandInfo:
        arguments = [
            ArgumentInfo(name=a.name, kind=a.kind, required=a.required, asked=a.asked, help=a.help)
            for a in self.arguments
        ]
        return CommandInfo(
            name=self.name,
            aliases=list(self.aliases),
            title=self.title,
            summary=self.summary,
            usage=self.usage,
            arguments=arguments,
            group=group,
            hub_only=self.hub_only,
        )

    def values(self, caller: Caller, text: str) -> list[object]:
        values: list[object] = []
        for argument in self.arguments:
            if not text and argument.required:
                raise ParallelError(f"/{self.name} needs <{argument.name}>. Usage: {self.usage}")
            value, text = self._value(caller, argument, text) if text else (None, "")
            values.append(value)
        if text:
            raise ParallelError(f'/{self.name} does not take "{text[:60]}". Usage: {self.usage}')
        return values

    def _value(self, caller: Caller, argument: Argument, text: str) -> tuple[object, str]:
        if argument.kind == "text":
            return text, ""
        if argument.kind == "place":
            return split_place(caller, text)
        word, rest = first_word(text)
        if argument.kind != "number":
            return word, rest
        if not re.fullmatch(r"#?[0-9]{1,15}", word):
            raise ParallelError(f'<{argument.name}> is a number, not "{word[:60]}". Usage: {self.usage}')
        return int(word.removeprefix("#")), rest


def first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = [*text.split(None, 1), "", ""]
    return word, rest


def fixed(**choices: str) -> Callable[[Caller], dict[str, str]]:
    return lambda _: choices


def agent_names(caller: Caller) -> dict[str, str]:
    members = sorted(caller.board.listed(), key=lambda member: not member.is_live)
    aliases = {
        m.alias: f"{m.name if m.name != m.alias else one_line(m.task, 60)} ({m.state})" for m in members
    }
    return aliases | {member.name: member.alias for member in members if member.name != member.alias}


def agent_argument(purpose: str, *, everyone: str, required: bool = False) -> Argument:
    """`everyone` describes the value `all`."""
    return Argument(
        "agent|all", "agent", purpose, required, lambda caller: agent_names(caller) | {"all": everyone}
    )
