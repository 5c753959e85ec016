"""The providers that can be used, and the model for this session."""

import contextlib
import functools
import time
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.roster import installed
from parallel_sidecar.commands.setup.probes import running_servers
from parallel_sidecar.config.endpoint import (
    AGENT,
    USUAL,
    Endpoint,
    choose_endpoint,
    key_variable,
    needs_key,
    qualifier,
    server_of,
)
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.presets import PRESETS
from parallel_sidecar.config.settings import Provider
from parallel_sidecar.models.chat import ModelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, Choice, Input, ListView, MessageView, Row, View
from parallel_sidecar.workspace import Workspace

PROBE_SECONDS = 10
_probed: WeakKeyDictionary[Workspace, tuple[float, dict[str, str]]] = WeakKeyDictionary()


async def providers(caller: Caller) -> View:
    settings, env, current = caller.settings(), caller.seat.env, None
    with contextlib.suppress(ConfigError):
        current = choose_endpoint(settings, env)
    own = [
        _provider_row(caller, number, provider, current) for number, provider in enumerate(settings.providers)
    ]
    if current and env.get("PARALLEL_BASE_URL") and not any(facts["current"] for _, facts in own):
        detail = f"in use · {current.model} at {current.server}"
        row = Row(id="environment", label="From the environment", detail=detail, state="done")
        own.insert(
            0, (row, {"name": None, "server": current.server, "model": current.model, "current": True})
        )
    groups = {"Yours": [row for row, _ in own]} if own else {}
    running, presets = await _running(caller), []
    for preset in PRESETS:
        url, variable = preset.base_urls[0], key_variable(preset.base_urls[0], env)
        found = f"key found in {variable}" if variable else "running" * (preset.name in running)
        wanted = next(iter(preset.key_variables), "no key")
        groups.setdefault(preset.group, []).append(
            Row(
                id=f"preset/{preset.name}",
                label=preset.title,
                detail=f"{preset.name} · {url} · {found or wanted}",
                state="pending" if found else "plain",
                actions=[Action(title="Set up", command=f"/wizard {preset.name}")],
            )
        )
        facts = {"name": preset.name, "title": preset.title, "group": preset.group, "baseUrl": url}
        presets.append(facts | {"keyVariables": preset.key_variables, "found": bool(found)})
    custom = Row(
        id="custom", label="Custom endpoint", actions=[Action(title="Set up", command="/wizard custom")]
    )
    rows = [*(Row(id=f"group/{name}", label=name, children=rows) for name, rows in groups.items()), custom]
    return ListView(
        title="Providers",
        rows=rows,
        refresh="/providers",
        data={"providers": [facts for _, facts in own], "presets": presets},
    )


async def _running(caller: Caller) -> dict[str, str]:
    """A list on show is fetched again at each step of each agent, and local servers should not feel that."""
    workspace = caller.workspace
    if workspace not in _probed or time.monotonic() - _probed[workspace][0] > PROBE_SECONDS:
        found = await running_servers(workspace, caller.seat.env)
        _probed[workspace] = time.monotonic(), found
    return _probed[workspace][1]


def _provider_row(
    caller: Caller, number: int, provider: Provider, current: Endpoint | None
) -> tuple[Row, dict[str, Any]]:
    variable = key_variable(provider.url, caller.seat.env)
    key = "key stored" if provider.api_key else f"key from {variable}" if variable else "no key"
    is_current = bool(
        current and current.base_url == provider.url and current.provider in ("", USUAL, provider.id)
    )
    model = (
        current.model if current and is_current else provider.default_model or next(iter(provider.models), "")
    )
    server = server_of(provider.url)
    actions = [Action(title="Use for this session", command=f"/model {provider.id}:{model}")] * bool(model)
    row = Row(
        id=f"provider/{number}",
        label=visible(provider.name or server),
        detail=visible("in use · " * is_current + f"{provider.id}:{model or '?'} at {server} · {key}"),
        state="done" if is_current else "warning" if key == "no key" and needs_key(provider) else "plain",
        actions=[*actions, Action(title="Set up again", command=f"/wizard {provider.id}")],
    )
    return row, {"name": provider.name, "server": server, "model": model or None, "current": is_current}


async def model(caller: Caller, name: str | None) -> View:
    return _switch(caller, name) if name else await caller.dialogs.begin(functools.partial(_pick, caller))


async def _pick(caller: Caller, dialog: Dialog) -> View:
    settings, current = caller.workspace.team.equip(caller.seat, None)
    if not dialog.is_drawn:
        return _said(current, "")
    listed, problem = [], None
    try:
        listed = await caller.workspace.model(current).listed()
    except ModelError as error:
        problem = f"The models cannot be listed. {error}"
    details = {current.label: "in use"}
    for name in listed:
        details.setdefault(
            replace(current, model=name, provider=current.provider or qualifier(settings, name)).label, ""
        )
    details |= {name: detail for name, detail in _choices(caller).items() if name not in details}
    choices = [Choice(value=name, title=visible(name), detail=detail) for name, detail in details.items()]
    body = f"New agents of this session use it. The list comes from {current.server}."
    name = await dialog.ask("Which model?", body, choices, Input(label="[provider:]model"), problem)
    return _said(current, "") if name == current.label else _switch(caller, name)


def _switch(caller: Caller, name: str) -> View:
    settings, env = caller.settings(), caller.seat.env
    if name.lower() == USUAL:
        caller.forget_for_the_session("model")
        return _said(choose_endpoint(caller.settings(), env), "")
    endpoint = choose_endpoint(settings, env, name)
    if endpoint.is_external:
        caller.workspace.model(endpoint)  # Raises for one that we cannot start.
    caller.workspace.team.layers.set("session", env, "model", endpoint.label)
    return _said(endpoint, f", for this session's new agents. /model {USUAL} goes back")


def _said(endpoint: Endpoint, ending: str) -> View:
    effort = f", with {endpoint.effort} effort" if endpoint.effort else ""
    data = {
        "model": endpoint.model,
        "label": endpoint.label,
        "server": endpoint.server,
        "effort": endpoint.effort or None,
    }
    name = endpoint.recipient if endpoint.launch else f"{endpoint.model} at {endpoint.recipient}"
    return MessageView(text=f"Model: {name}{effort}{ending}.", data=data)


def model_names(caller: Caller) -> dict[str, str]:
    try:
        known = caller.settings().providers
    except ConfigError:
        return {}
    return {f"{AGENT}:{name}": title for name, title in installed(caller).items()} | {
        f"{provider.id}:{name}": visible(provider.name)
        for provider in known
        for name in (provider.default_model, *provider.models)
        if name and provider.name
    }


def _choices(caller: Caller) -> dict[str, str]:
    return model_names(caller) | {USUAL: "What the environment or config.json says"}


COMMANDS = (
    Command(
        "providers",
        "List Providers",
        "List your providers and the presets, with the keys and servers found",
        providers,
    ),
    Command(
        "model",
        "Switch Model",
        "Show the model, or choose one for this session's new agents",
        model,
        (Argument("[provider:]model", "choice", "Which model", choices=_choices, asked=False),),
        details="Without an argument it offers the server's list. `/model default` ends the choice.",
    ),
)
