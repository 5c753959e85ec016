"""Showing and changing settings."""

import functools
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from parallel_sidecar.commands.command import Argument, Caller, Command, first_word
from parallel_sidecar.config.endpoint import provider_named
from parallel_sidecar.config.external import recipe_named
from parallel_sidecar.config.files import complaint
from parallel_sidecar.config.layers import SHAPES, Scope
from parallel_sidecar.config.settings import EFFORTS, Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Bringing
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, MessageView, Row, View
from parallel_sidecar.protocol.wire import field_docstrings

UNSET = "--unset"
_ENTRIES = {"env": "NAME", "checks": "PATH", "reasoning_effort": "MODEL", "worktree_files": "NAME"}
_ENTRY_OPTIONS = {"reasoning_effort": EFFORTS, "worktree_files": get_args(Bringing)}
_WHERE: dict[Scope, str] = {
    "user": "everywhere",
    "workspace": "in this workspace",
    "session": "for this session",
}


class Setting(NamedTuple):
    name: str
    key: str
    meaning: str
    scope: Scope
    """Where it is kept when it is not the session's."""
    options: tuple[str, ...]


@functools.cache
def _settings() -> dict[str, Setting]:
    """Those with a description, by their key in lower case."""
    found = {}
    for scope, shape in SHAPES.items():
        schemas = shape.model_json_schema()["properties"]
        meanings = field_docstrings(shape)
        for name, field in shape.model_fields.items():
            schema = schemas[field.alias].get("anyOf", [schemas[field.alias]])[0]
            options = ("true", "false") if schema.get("type") == "boolean" else tuple(schema.get("enum", ()))
            if name in meanings and field.alias and field.alias.lower() not in found:
                found[field.alias.lower()] = Setting(name, field.alias, meanings[name], scope, options)
    return found


async def settings(command: str, caller: Caller, text: str | None) -> View:
    is_session = command == "/settings-session"
    if not text:
        return _listing(command, caller, ["session"] if is_session else ["user", "workspace"])
    word, value = first_word(text)
    if "=" in word:
        word, _, value = text.partition("=")
    key, _, entry = word.partition(".")
    setting = _settings().get(key.lower())
    if not setting or (entry and setting.name not in _ENTRIES):
        raise ParallelError(f'There is no setting "{word[:40]}". {command} lists them.')
    if setting.name in _ENTRIES and not entry:
        raise ParallelError(f"Usage: {command} {setting.key}.{_ENTRIES[setting.name]} <value>")
    if setting.scope == "session" and not is_session:
        raise ParallelError("/model sets the model for this session, and /wizard for good.")
    if not value:
        now = _in_force(caller.settings(), setting, entry)
        return MessageView(text=f"{word}: {_shown(now)}", data={word: now})
    return _change(caller, "session" if is_session else setting.scope, setting, entry, value.strip())


def _change(caller: Caller, scope: Scope, setting: Setting, entry: str, text: str) -> View:
    value, label = None, setting.key + f".{entry}" * bool(entry)
    if text != UNSET:
        try:
            parsed = getattr(
                Settings.model_validate({setting.key: {entry: text} if entry else text}), setting.name
            )
        except ValidationError as error:
            raise ParallelError(f"{label} was not changed: {complaint(error)}.") from None
        value = parsed[entry] if entry else parsed
    if setting.name == "default_agent" and value:
        recipe_named(caller.settings(), text).find(caller.seat.env)
    if setting.name == "default_provider" and value:
        if not (provider := provider_named(caller.settings(), text)):
            raise ParallelError(
                "No provider of that name is set up. /providers lists them, and /wizard adds one."
            )
        value = provider.name
        saved = caller.workspace.team.layers.own("user", caller.seat.env).get("providers", [])
        if scope == "user" and not any(one.name == value for one in saved):
            raise ParallelError("That provider is set up for this session only. /wizard can save it.")
    caller.workspace.team.layers.set(scope, caller.seat.env, setting.key, value, entry)
    now, own = _in_force(caller.settings(), setting, entry), _masked(setting, value)
    said = (
        f"{label} is {_shown(own)} {_WHERE[scope]}."
        if text != UNSET
        else f"{label} is back to {_shown(now)}."
    )
    if text != UNSET and now != own:
        said += f" This session overrides it: /settings-session {label} {UNSET} ends that."
    elif caller.board.live():
        said += " Agents at work keep what they started with."
    return MessageView(text=said, data={label: now})


def _listing(command: str, caller: Caller, scopes: list[Scope]) -> View:
    layers, env, in_force = caller.workspace.team.layers, caller.seat.env, caller.settings()
    in_session, rows, data = layers.own("session", env), [], {}
    for scope in scopes:
        children = []
        for setting in (one for one in _settings().values() if scope in (one.scope, "session")):
            is_map = setting.name in _ENTRIES
            for entry in getattr(in_force, setting.name) if is_map else [""]:
                is_own = entry in in_session.get(setting.name, {}) if is_map else setting.name in in_session
                label, value = setting.key + f".{entry}" * is_map, _in_force(in_force, setting, entry)
                children.append(_row(command, setting, label, _shown(value) + " (this session)" * is_own))
                data[label] = value
            if is_map:
                label, hint = (
                    f"{setting.key}.{_ENTRIES[setting.name]}",
                    f"{setting.key}.{_ENTRIES[setting.name]} value",
                )
                add = Action(title="Add…", command=command, input=f"Type: {hint}")
                children.append(Row(id=setting.key, label=label, detail=setting.meaning, actions=[add]))
        file = layers.file(scope, env)
        title = _WHERE[scope].capitalize()
        rows.append(Row(id=scope, label=title, detail=str(file), location=_place(file), children=children))
    title = "Session settings" if scopes == ["session"] else "Settings"
    return ListView(title=title, rows=rows, refresh=command, data=data)


def _row(command: str, setting: Setting, label: str, value: str) -> Row:
    line = f"{command} {label}"
    options = _ENTRY_OPTIONS.get(setting.name, setting.options)
    actions = [Action(title=f"Set to {option}", command=f"{line} {option}") for option in options]
    actions = actions or [Action(title="Change…", command=line, input=setting.meaning)]
    actions.append(Action(title="Unset", command=f"{line} {UNSET}"))
    meaning = "" if setting.name in _ENTRIES else setting.meaning
    return Row(id=label, label=f"{visible(label)}: {value}", detail=meaning, actions=actions)


def _in_force(settings: Settings, setting: Setting, entry: str) -> Any:
    value = getattr(settings, setting.name)
    return _masked(setting, value.get(entry) if entry else value)


def _masked(setting: Setting, value: Any) -> Any:
    return "(hidden)" if setting.name == "env" and value is not None else value


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "not set" if value in (None, "") else one_line(visible(str(value)), 200)


def _place(file: Path) -> Location | None:
    return Location(file=str(file)) if file.is_file() else None


def _keys(_: Caller) -> dict[str, str]:
    return {one.key + "." * (one.name in _ENTRIES): one.meaning for one in _settings().values()}


def _command(name: str, title: str, summary: str, details: str) -> Command:
    argument = Argument("key value", "text", "Which setting", choices=_keys, asked=False)
    return Command(
        name, title, summary, functools.partial(settings, f"/{name}"), (argument,), details=details
    )


COMMANDS = (
    _command(
        "settings",
        "Settings",
        "Show or change the settings, yours and this workspace's",
        f"`/settings language fr`, `/settings verifyCommand make test`, `/settings env.DEBUG 1`. The value "
        f"`{UNSET}` removes one.",
    ),
    _command(
        "settings-session",
        "Session Settings",
        "Show or change settings for this session only",
        "They win over the saved ones, until `/session new`.",
    ),
)
