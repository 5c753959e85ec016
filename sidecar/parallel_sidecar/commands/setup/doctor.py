"""Checks everything that Parallel depends on. Each finding that is not good comes with its remedy."""

import asyncio
import os
import shlex
import stat
import sys
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

from parallel_sidecar import __version__
from parallel_sidecar.commands.command import Caller, Command
from parallel_sidecar.commands.setup.probes import try_a_tool
from parallel_sidecar.config.endpoint import Endpoint, NoKey, choose_endpoint, is_loopback, known_keys
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.layers import config_file
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.models.chat import KeyRefused, ModelError, Transient, Unreachable
from parallel_sidecar.protocol.text import count, visible
from parallel_sidecar.protocol.views import ListView, Row, Tone, View
from parallel_sidecar.shell.programs import NotInstalled, ProgramFailed, output_of
from parallel_sidecar.shell.run import unattended
from parallel_sidecar.shell.sandbox import NoSandbox, confine

OLDEST_GIT = (2, 31)
"""The first to take settings from GIT_CONFIG_COUNT, by which a repository's filters are switched off."""
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_MODEL_CHECKS = ("key", "endpoint", "model", "tool calling")

Outcome = Literal["ok", "warning", "failed", "skipped"]
_TONES: dict[Outcome, Tone] = {"ok": "done", "warning": "warning", "failed": "error", "skipped": "pending"}


class Finding(NamedTuple):
    check: str
    outcome: Outcome
    text: str


async def doctor(caller: Caller) -> View:
    try:
        settings, config = caller.settings(), Finding("config", "ok", _config_text(caller))
    except ConfigError as error:
        settings, config = (
            None,
            Finding("config", "failed", f"{error} Mend the file; it is never overwritten."),
        )
    keys = known_keys(settings or Settings(), caller.seat.env)
    caller.workspace.journal.keys.learn(keys)
    env = unattended(caller.seat.env, keys)
    of_model, *of_programs = await asyncio.gather(
        _model(caller, settings),
        _watching(caller),
        _git(caller),
        _gh(caller, env),
        _sandbox(caller, settings, env),
    )
    findings = [config, *of_model, _socket(caller), _permissions(caller), *of_programs, _versions(caller)]
    findings = [one._replace(text=visible(caller.workspace.journal.keys.hide(one.text))) for one in findings]
    failures = sum(one.outcome == "failed" for one in findings)
    return ListView(
        title="Doctor",
        subtitle=f"{count(failures, 'check')} failed" if failures else "Nothing failed",
        rows=[
            Row(id=one.check, label=f"{one.check}:", detail=one.text, state=_TONES[one.outcome])
            for one in findings
        ],
        failed=bool(failures),
        data={"ok": not failures, "checks": [one._asdict() for one in findings]},
    )


def _config_text(caller: Caller) -> str:
    file = config_file(caller.seat.env)
    return f"{file} is valid." if file.exists() else f"There is no {file}, so the defaults hold."


async def _model(caller: Caller, settings: Settings | None) -> list[Finding]:
    found: dict[str, Finding] = {}
    try:
        if settings:
            found = {
                one.check: one
                for one in await _ask_the_server(caller, choose_endpoint(settings, caller.seat.env))
            }
    except ParallelError as error:
        check = "key" if isinstance(error, NoKey) else "model"
        found[check] = Finding(check, "failed", str(error))
    return [
        found.get(check) or Finding(check, "skipped", "Not checked until the fault is mended.")
        for check in _MODEL_CHECKS
    ]


async def _ask_the_server(caller: Caller, endpoint: Endpoint) -> list[Finding]:
    """The test call has the last word, since a server may keep its list from a key that can call."""
    if endpoint.is_external:
        await caller.workspace.hosts.ping(endpoint)
        own = [Finding(check, "ok", f"{endpoint.recipient} sees to that itself.") for check in _MODEL_CHECKS]
        return [*own, Finding("model", "ok", f"{endpoint.recipient} answers.")]
    listed = []
    try:
        listed = await caller.workspace.model(endpoint).listed()
    except Unreachable as error:
        return [Finding("endpoint", "failed", str(error))]
    except ModelError:
        pass
    reached = Finding("endpoint", "ok", f"{endpoint.recipient} answers.")
    if endpoint.key and endpoint.base_url.lower().startswith("http:") and not is_loopback(endpoint.base_url):
        reached = Finding("endpoint", "warning", f"{endpoint.server} gets the key unencrypted. Use https.")
    try:
        await try_a_tool(caller.workspace, endpoint)
    except KeyRefused as error:
        return [reached, Finding("key", "failed", f"{error} /wizard takes a new one.")]
    except ModelError as error:
        if listed and endpoint.model not in listed:
            text = (
                f"{endpoint.server} does not list {endpoint.model}; /model offers those that it has. {error}"
            )
            return [reached, Finding("model", "failed", text)]
        known = [Finding("model", "ok", f"{endpoint.model} is listed.")] if listed else []
        remedy = " Try again. If it stays, check the base URL and the server's log." * isinstance(
            error, Transient
        )
        return [reached, *known, Finding("tool calling", "failed", f"{error}{remedy}")]
    return [
        reached,
        Finding("key", "ok", "The server accepts it." if endpoint.key else "The server needs none."),
        Finding("model", "ok", f"{endpoint.model} answers."),
        Finding("tool calling", "ok", "A test call used its tool."),
    ]


def _socket(caller: Caller) -> Finding:
    address = caller.workspace.address
    if not (address.socket.is_socket() and address.token.is_file()):
        remedy = "Let the agents finish, and run /shutdown; the next command starts a new sidecar."
        return Finding(
            "socket", "failed", f"{address.socket} or its token is gone, so nobody else can connect. {remedy}"
        )
    return _private(
        "socket", [address.socket.parent, address.socket, address.token], f"{address.socket} is yours alone."
    )


def _permissions(caller: Caller) -> Finding:
    if not os.access(caller.tree.root, os.W_OK):
        return Finding(
            "file permissions",
            "failed",
            f"You cannot write to {caller.tree.root}. Work in a copy that you own.",
        )
    files = [config_file(caller.seat.env), caller.workspace.state]
    return _private("file permissions", files, "Your keys and the journal are yours alone.")


def _private(check: str, paths: list[Path], good: str) -> Finding:
    if exposed := [path for path in paths if path.exists() and stat.S_IMODE(path.stat().st_mode) & 0o077]:
        names = " ".join(shlex.quote(str(path)) for path in exposed)
        return Finding(check, "failed", f"Other users have access. Run: chmod go-rwx {names}")
    return Finding(check, "ok", good)


async def _watching(caller: Caller) -> Finding:
    limit = f" The system allows {int(_WATCH_LIMIT.read_text()):,} watches." if _WATCH_LIMIT.exists() else ""
    if await caller.tree.lookout.is_watching():
        return Finding("watch limits", "ok", f"The whole tree is watched.{limit}")
    remedy = "sudo sysctl fs.inotify.max_user_watches=1048576 fs.inotify.max_user_instances=1024"
    text = f"The tree cannot be watched, so it is scanned around each command.{limit} "
    return Finding(
        "watch limits",
        "failed",
        text + (f"Run `{remedy}`, then /shutdown." if limit else "Run /shutdown to try again."),
    )


async def _git(caller: Caller) -> Finding:
    version = await caller.tree.git.version()
    named = "git " + ".".join(map(str, version))
    if version < OLDEST_GIT:
        return Finding(
            "git", "failed", f"{named} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or newer."
        )
    if not caller.tree.git.checkout:
        return Finding(
            "git",
            "warning",
            f"{named}, but this folder is no repository, so /commit cannot work. Run git init.",
        )
    try:
        await caller.tree.git.uncommitted()
    except ParallelError as error:
        return Finding("git", "failed", f"{error} Run git status there, and follow its advice.")
    return Finding("git", "ok", f"{named}, on {(await caller.tree.git.head()).position}.")


async def _gh(caller: Caller, env: dict[str, str]) -> Finding:
    users = "/pr, /babysit, /issues and /issue"
    try:
        await output_of(["gh", "auth", "status"], env, caller.tree.root, seconds=15)
    except NotInstalled:
        return Finding("gh", "warning", f"Not installed. Only {users} need it: see https://cli.github.com.")
    except ProgramFailed:  # What it says names a part of its token.
        return Finding(
            "gh", "warning", f"Not logged in, or GitHub is out of reach. For {users}, run gh auth login."
        )
    try:
        repository = await Gh(env, caller.tree.root).repository()
    except ParallelError as error:
        return Finding("gh", "warning", f"Logged in, but {users} cannot work here. {error}")
    return Finding("gh", "ok", f"Logged in. Issues and pull requests are those of {repository.url}.")


async def _sandbox(caller: Caller, settings: Settings | None, env: dict[str, str]) -> Finding:
    is_on = bool(settings and settings.sandbox == "workspace")
    try:
        with tempfile.TemporaryDirectory() as folder:
            await asyncio.to_thread(confine, caller.tree.root, Path(folder), caller.workspace.state, env)
    except NoSandbox as error:
        remedy = (
            "Install bubblewrap, and allow user namespaces"
            if sys.platform == "linux"
            else "It needs sandbox-exec"
        )
        if is_on:
            return Finding(
                "sandbox", "failed", f"It is on, but {error.cause}. {remedy}, or run /settings sandbox off."
            )
        return Finding(
            "sandbox", "ok", f"Off, as set. To turn it on you would have to mend this: {error.cause}."
        )
    return Finding(
        "sandbox", "ok", "On, and it works." if is_on else "Off. It works here: /settings sandbox workspace."
    )


def _versions(caller: Caller) -> Finding:
    clients = sorted({(one.name, one.version) for one in caller.workspace.clients.values() if one.version})
    if others := [f"{name} has {version}" for name, version in clients if version != __version__]:
        remedy = "Install all from one release, and run /shutdown."
        return Finding(
            "versions", "failed", f"The sidecar is {__version__}, but {' and '.join(others)}. {remedy}"
        )
    names = ", ".join(["the sidecar", *(name for name, _ in clients)])
    return Finding("versions", "ok", f"{__version__}: {names}.")


COMMANDS = (
    Command(
        "doctor",
        "Check the Set-up",
        "Check the settings, the model, the machine and the versions, and say how to mend each fault",
        doctor,
        details="It makes one small call to the model. `prl doctor` exits with 1 if a check failed; a "
        "warning "
        "is about something optional.",
    ),
)
