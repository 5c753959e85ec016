"""The git commands in a line that would discard, hide or commit uncommitted work, in any spelling."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from parallel_sidecar.shell.syntax import MAX_FOLDER_CHARS, Script, Simple, Word, parse

MAX_INNER_SCRIPTS = 60
_SHELLS = {
    "sh",
    "bash",
    "dash",
    "zsh",
    "ksh",
    "eval",
    "source",
    "trap",
    "watch",
    "su",
    "script",
    "flock",
    "alias",
}
_ONLY_MENTION = {"echo", "printf", "grep", "rg", "which", "type", "man", "cat", "ls"}
_GLOBAL_VALUES = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
_VALUES = {
    "commit": "mFCct --message --file --author --date --fixup --squash --template --trailer --cleanup",
    "stash": "m --message",
    "checkout": "bB --orphan",
    "switch": "cC --create --force-create --orphan",
    "restore": "s --source",
    "clean": "e --exclude",
}
_REPLAYING = ("merge", "rebase", "pull", "cherry-pick", "revert", "am")

Reach = Literal[
    "tracked", "untracked", "ignored", "staged", "index only", "stashes", "top stash", "elsewhere"
]


class Effect(NamedTuple):
    command: str
    verb: Literal["discard", "hide", "commit", "stage"]
    reach: tuple[Reach, ...]
    folder: str | None
    """Relative to where the line starts; None if it is not known."""
    pathspecs: tuple[str, ...] = ()
    """Empty for the whole tree."""


class _Call(NamedTuple):
    """One git invocation, from its subcommand on."""

    name: str
    flags: set[str]
    operands: list[Word]
    folder: str | None
    is_open_ended: bool
    """More operands may come from `xargs` or the like."""

    def has(self, *wanted: str) -> bool:
        """Git takes any unambiguous start of a long flag."""
        return any(
            f == one or (f[:2] == "--" and len(f) > 2 and one.startswith(f))
            for f in self.flags
            for one in wanted
        )

    def effect(
        self, verb: Literal["discard", "hide", "commit", "stage"], *reach: Reach, narrow: bool = False
    ) -> Effect:
        is_plain = not self.is_open_ended and all(word.is_known for word in self.operands)
        narrow = narrow and is_plain and not self.has("--pathspec-from-file")
        pathspecs = tuple(word.text for word in self.operands) if narrow else ()
        return Effect(f"git {self.name}", verb, reach, self.folder, pathspecs)


def git_effects(line: str, config: Mapping[str, str]) -> list[Effect]:
    """`config` holds git's `alias.*` and `*.autostash` settings."""
    effects = list(_in_text(line, config, ".", itertools.count()))
    commits = any(effect.verb == "commit" for effect in effects)
    return [
        e._replace(verb="commit") if e.verb == "stage" else e for e in effects if e.verb != "stage" or commits
    ]


def may_run_git(line: str) -> bool:
    """A quick test that errs towards yes."""
    return "git" in re.sub(r"""['"\\\n]""", "", line).lower() or "$" in line


def moves_head(line: str) -> bool:
    commands = re.findall(r"\bgit\b[^;&|\n]*", line.replace("\\\n", ""))
    return any(re.search(r"\s(switch|checkout|merge|rebase|pull)\b", command) for command in commands)


def _in_script(
    script: Script, config: Mapping[str, str], start: str | None, reads: Iterator[int]
) -> Iterator[Effect]:
    runs_text = False
    for command in script.commands:
        runs_text |= any(os.path.basename(word.text) in _SHELLS for word in command.words)
        runs_text |= bool(command.words) and (
            command.words[0].text in (".", "env") or not command.words[0].is_known
        )
        for folder in command.folders:
            yield from _in_command(command, config, _joined(start, folder), reads)
    if runs_text:
        words = [word.text for command in script.commands for word in command.words]
        lines = [" ".join(word.text for word in command.words[1:]) for command in script.commands]
        for text in dict.fromkeys([*script.texts, *words, *lines]):
            if re.search(r"\s", text.partition("git")[2]):
                yield from _in_text(text.replace("\\n", "\n"), config, None, reads)


def _in_text(
    text: str, config: Mapping[str, str], folder: str | None, reads: Iterator[int]
) -> Iterator[Effect]:
    """`reads` counts the scripts within scripts, so that their number is bounded however they branch."""
    script = parse(text) if next(reads) <= MAX_INNER_SCRIPTS else Script(is_cut_short=True)
    if not script.is_cut_short:
        yield from _in_script(script, config, folder, reads)
    elif "git" in text or any("git" in word.text for command in script.commands for word in command.words):
        yield Effect("a deeply nested git command", "discard", ("tracked", "untracked"), None)


def _in_command(
    command: Simple, config: Mapping[str, str], folder: str | None, reads: Iterator[int]
) -> Iterator[Effect]:
    """Git may stand behind any wrapper: `env`, `sudo`, `timeout 5`, `xargs`, `find -exec`."""
    if not command.words or command.words[0].text in _ONLY_MENTION:
        return
    redirected = any(name.startswith("GIT_") for name, _ in command.variables)
    for at, word in enumerate(command.words):
        name = os.path.basename(word.text).lower()
        is_git = name == "git" or (not word.is_known and re.search(r"\bgit\W*$", name[-40:]))
        if is_git or name.startswith("git-"):
            rest = command.words[at + 1 :] if is_git else [Word(name[4:]), *command.words[at + 1 :]]
            yield from _in_git(
                rest, config, None if at or redirected else folder, reads, is_open_ended=_is_fed(command)
            )
            return


def _is_fed(command: Simple) -> bool:
    return any(os.path.basename(word.text) in ("xargs", "find", "parallel") for word in command.words)


def _in_git(
    words: list[Word],
    config: Mapping[str, str],
    folder: str | None,
    reads: Iterator[int],
    *,
    is_open_ended: bool,
) -> Iterator[Effect]:
    rest, config = iter(words), dict(config)
    for word in rest:
        if not word.text.startswith("-"):
            break
        value = next(rest, Word("")) if word.text in _GLOBAL_VALUES else Word("")
        if word.text == "-C":
            folder = _joined(folder, value.text if value.is_known else None)
        elif word.text == "-c":
            key, equals, setting = value.text.partition("=")
            config[key.lower()] = setting if equals else "true"
        elif word.text.startswith(("--git-dir", "--work-tree")):
            folder = None
    else:
        return
    arguments = list(rest)
    if not word.is_known or word.pattern:
        yield Effect(
            "git with a subcommand that is not known in advance", "discard", ("tracked", "untracked"), None
        )
    elif alias := config.get(f"alias.{word.text.lower()}"):
        # Git ignores an alias that bears a built-in's name, so both readings are followed.
        expanded = alias[1:] if alias.startswith("!") else f"git {alias}"
        others = {key: value for key, value in config.items() if key != f"alias.{word.text.lower()}"}
        given = (shlex.quote(argument.text) if argument.is_known else '"$unknown"' for argument in arguments)
        yield from _in_text(" ".join([expanded, *given]), others, None if alias[0] == "!" else folder, reads)
    if word.text == "submodule":
        yield from _in_text(" ".join(argument.text for argument in arguments), config, None, reads)
    yield from _effects(_call(word.text, arguments, folder, is_open_ended=is_open_ended), config)


def _call(name: str, words: list[Word], folder: str | None, *, is_open_ended: bool) -> _Call:
    short, *long = _VALUES.get(name, " ").split(" ")
    call, rest = _Call(name, set(), [], folder, is_open_ended), iter(words)
    for word in rest:
        if word.text == "--":
            call.operands.extend(rest)
        elif word.text.startswith("--"):
            call.flags.add(word.text.partition("=")[0])
            if word.text in long:
                next(rest, None)
        elif word.text.startswith("-") and word.text != "-":
            for at, letter in enumerate(word.text[1:], 2):
                call.flags.add(f"-{letter}")
                if letter in short:
                    if at == len(word.text):
                        next(rest, None)
                    break
        else:
            call.operands.append(word)
    return call


def _effects(call: _Call, config: Mapping[str, str]) -> Iterator[Effect]:
    name, first = call.name, call.operands[0].text if call.operands else ""
    forced = call.has("-f", "--force")
    unsure = any(not word.is_known for word in call.operands)
    if call.flags & {"-h", "--help"} or (name in ("clean", "commit", "rm", "add") and call.has("--dry-run")):
        return
    if name == "stash":
        yield from _of_stash(call, first)
    elif name == "checkout" and (forced or call.has("-m", "--merge")):
        yield call.effect("discard", "tracked")
    elif name in ("checkout", "restore") and (
        call.operands or call.is_open_ended or call.has("-p", "--patch", "--pathspec-from-file")
    ):
        only_index = name == "restore" and call.has("-S", "--staged") and not call.has("-W", "--worktree")
        yield call.effect("discard", "staged" if only_index else "tracked", narrow=True)
    elif (
        (name == "switch" and (forced or call.has("--discard-changes", "-m", "--merge")))
        or (name == "reset" and (unsure or call.has("--hard", "--merge")))
        or (name == "read-tree" and call.has("-u"))
        or (name == "apply" and call.has("-R", "--reverse") and not call.has("--check"))
        or (name in _REPLAYING and call.has("--abort", "--skip"))
    ):
        yield call.effect("discard", "tracked")
    elif (
        name == "read-tree"
        or (name == "reset" and not call.has("--soft", "--keep"))
        or (name == "rm" and call.has("--cached") and forced)
    ):
        yield call.effect("discard", "index only", narrow=name == "rm")
    elif name == "clean" and not call.has("-n"):
        reach: list[Reach] = ["ignored"] if call.has("-x", "-X") else []
        reach += [] if call.has("-X") else ["untracked"]
        yield call._replace(operands=call.operands or [Word(".")]).effect("discard", *reach, narrow=True)
    elif name in ("rm", "mv", "checkout-index") and forced and not call.has("--cached", "-n"):
        yield call.effect("discard", "tracked", "untracked", narrow=True)
    elif name in ("add", "stage", "update-index"):
        yield call.effect("discard", "index only", narrow=True)
        yield call.effect("stage", "tracked", narrow=True)
        if not call.has("-u", "--update"):
            yield call.effect("stage", "untracked", narrow=True)
    elif name == "commit":
        if not call.operands or call.has("-i", "--include"):
            yield call.effect("commit", "staged")
        if (
            call.operands
            or call.is_open_ended
            or call.has("-a", "--all", "-p", "--patch", "--pathspec-from-file")
        ):
            yield call.effect("commit", "tracked", narrow=True)
    elif name in _REPLAYING and call.has("--continue"):
        yield call.effect("commit", "staged")
    elif name in _REPLAYING and not call.has("--no-autostash"):
        keys = ("merge", "rebase", "pull") if name == "pull" else (name,)
        if call.has("--autostash") or any(
            config.get(f"{key}.autostash", "").lower() in ("true", "yes", "on", "1") for key in keys
        ):
            yield call.effect("hide", "tracked")
    elif name == "worktree" and first == "remove" and forced:
        yield call.effect("discard", "elsewhere")


def _of_stash(call: _Call, first: str) -> Iterator[Effect]:
    if first in ("drop", "clear", "pop", "branch"):
        is_the_top = first != "clear" and len(call.operands) == 1 + (first == "branch")
        yield call._replace(name=f"stash {first}").effect("discard", "top stash" if is_the_top else "stashes")
    elif first not in ("list", "show", "apply", "create", "store"):
        reach: list[Reach] = ["tracked"]
        reach += ["untracked"] if call.has("-u", "--include-untracked", "-a", "--all") else []
        reach += ["ignored"] if call.has("-a", "--all") else []
        paths = call._replace(operands=call.operands[first == "push" :])
        yield paths.effect("hide", *reach, narrow=first != "save")


def _joined(folder: str | None, step: str | None) -> str | None:
    joined = os.path.normpath(os.path.join(folder, step)) if folder and step else ""
    return joined if 0 < len(joined) <= MAX_FOLDER_CHARS else None
