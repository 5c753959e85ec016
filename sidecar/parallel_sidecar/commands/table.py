"""The one table of commands. Every front end runs, lists and completes them through it."""

import difflib
import functools
import logging
import os
import re

from parallel_sidecar.commands import groups, library, roster
from parallel_sidecar.commands.command import Argument, Caller, Command, first_word
from parallel_sidecar.commands.setup import providers
from parallel_sidecar.commands.tasks.board_marks import note_focus, note_look
from parallel_sidecar.commands.tasks.naming import worktree_names
from parallel_sidecar.config.settings import EFFORTS
from parallel_sidecar.errors import ParallelError, own_fault
from parallel_sidecar.protocol.methods import CommandInfo, Completion
from parallel_sidecar.protocol.text import visible, well_formed
from parallel_sidecar.protocol.views import DocumentView, MessageView, View
from parallel_sidecar.tree.git import GitError

MAX_LINE_CHARS = 200_000
log = logging.getLogger(__name__)


async def run_line(caller: Caller, line: str, *, is_refresh: bool = False) -> View:
    """Never raises: a failure is a message."""
    try:
        if len(line) > MAX_LINE_CHARS:
            raise ParallelError(f"The line has {len(line):,} characters; the limit is {MAX_LINE_CHARS:,}.")
        command, text = _split(caller, well_formed(line).strip())
        if command.hub_only and not caller.options.hub:
            raise ParallelError(f"/{command.name} belongs to the terminal hub, which `prl` alone opens.")
        if any(argument.kind == "place" for argument in command.arguments[:1]):
            caller = await caller.toward(text)
        try:
            view = await command.handler(caller, *command.values(caller, text))
        except GitError:
            caller.workspace.trees.require_usable(caller.tree.root)  # It may know the cause better than git.
            raise
        note_look(caller, command.name, text, view)
        if not is_refresh:
            note_focus(caller, command.name, text, view)
        return view
    except ParallelError as error:
        return MessageView(level="error", text=str(error))
    except Exception as error:
        log.exception("A command failed")
        return MessageView(level="error", text=own_fault(error))


def _split(caller: Caller, line: str) -> tuple[Command, str]:
    word, rest = first_word(line)
    if not word:
        raise ParallelError("Type a task, or /help for the commands.")
    if word.startswith("@"):
        return find("send"), f"{word[1:].rstrip(':,')} {rest}".strip()
    if re.fullmatch(r"/[\w-]*", word):  # A task may well begin with a path such as /etc/hosts.
        return find(word), rest
    return (find("send"), f"{caller.focus} {line}") if caller.focus else (find("task"), line)


def find(name: str) -> Command:
    name = name.removeprefix("/").lower()
    if not (command := _REPLY if name == _REPLY.name else groups.named(name)):
        near = difflib.get_close_matches(name[:40], all_info(), 1)
        hint = f"Did you mean /{near[0]}?" if near else "/help lists them, and /task <text> starts a task."
        raise ParallelError(f"There is no command /{name[:40]}. {hint}")
    return command


@functools.cache
def all_info() -> dict[str, CommandInfo]:
    return {command.name: command.info(group) for group, command in groups.grouped()}


def complete(caller: Caller, line: str) -> list[Completion]:
    """Values for the line's last word. A command's name may lack its slash."""
    *before, last = re.split(r"\s+", line.lstrip())
    if not before:
        mark = last[:1] if last[:1] in ("/", "@") else ""
        names = _choices(caller, find("send").arguments[0], "") if mark == "@" else _command_names(caller)
        choices = {mark + name: detail for name, detail in names.items()}
    elif before[0].startswith("@"):
        choices = _paths(caller, last)
    elif last.startswith(("#", "--agent=", "--model=", "--effort=", "--image=", "--worktree=")):
        choices = _task_words(caller, last)
    else:
        command = groups.named(before[0].removeprefix("/").lower())
        arguments = command.arguments if command else ()
        open_ended = [argument for argument in arguments[-1:] if argument.kind == "text"]
        argument = next(iter([*arguments[len(before) - 1 :], *open_ended]), None)
        choices = _choices(caller, argument, last) if argument else {}
    fitting = (text for text in choices if text.lower().startswith(last.lower()))
    return [Completion(text=text, detail=visible(choices[text])) for text in fitting][:200]


def _choices(caller: Caller, argument: Argument, word: str) -> dict[str, str]:
    if argument.choices:
        return argument.choices(caller)
    return _paths(caller, word) if argument.kind in ("place", "text") else {}


def _task_words(caller: Caller, word: str) -> dict[str, str]:
    flag, _, value = word.partition("=")
    if word.startswith("#"):
        return {f"#{name}": detail for name, detail in library.names("skill", caller).items()}
    if flag == "--image":
        values = {"clipboard": ""} | _paths(caller, value)
    elif flag == "--worktree":
        values = worktree_names(caller)
    elif flag == "--agent":
        values = roster.installed(caller)
    else:
        values = providers.model_names(caller) if flag == "--model" else dict.fromkeys(EFFORTS, "")
    return {f"{flag}={one}": detail for one, detail in values.items()}


def _paths(caller: Caller, word: str) -> dict[str, str]:
    folder = word[: word.rfind("/") + 1]
    try:
        with os.scandir(caller.folder / folder) as found:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in found if entry.name.isprintable())
    except (OSError, ValueError):
        return {}
    return {folder + name: "" for name in names if word[len(folder) :] or not name.startswith(".")}


def offered(caller: Caller) -> list[CommandInfo]:
    return [info for info in all_info().values() if caller.options.hub or not info.hub_only]


def _command_names(caller: Caller) -> dict[str, str]:
    return {info.name: info.summary for info in offered(caller)}


def describe(command: Command) -> str:
    aliases = [f"Also {', '.join(f'`/{alias}`' for alias in command.aliases)}."] if command.aliases else []
    return " ".join([f"{command.summary}.", *filter(None, [command.details]), *aliases])


async def show_help(caller: Caller, name: str | None) -> View:
    if name and (command := find(name)) is not _REPLY:
        text = f"`{command.usage}`\n\n{describe(command)}"
        return DocumentView(title=f"/{command.name}", markdown=text, data=all_info()[command.name].as_json())
    parts = ["Plain text is a task. `/help <command>` says more."]
    sections = {"The core loop": [all_info()[name] for name in groups.CORE_LOOP]}
    for info in offered(caller):
        sections.setdefault(info.group, []).append(info)
    for group, commands in sections.items():
        parts.append(f"## {group}\n\n" + "\n".join(f"- `{one.usage}`: {one.summary}" for one in commands))
    data = {"commands": [info.as_json() for info in offered(caller)], "coreLoop": list(groups.CORE_LOOP)}
    return DocumentView(title="Commands", markdown="\n\n".join(parts), data=data)


async def reply(caller: Caller, step: int, text: str | None) -> View:
    return await caller.dialogs.reply(step, text or "")


# Nobody types this: it is the `command` of a step.
_REPLY = Command("reply", "", "", reply, (Argument("step", "number", "", True), Argument("text", "text", "")))
_HELP = Command(
    "help",
    "Help",
    "List the commands, or explain one",
    show_help,
    (Argument("command", "choice", "Which command", choices=_command_names),),
)
COMMANDS = (_HELP,)
