"""From nothing to a model that has answered a test call. Nothing is saved before the last step."""

import functools
import itertools
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import urlsplit

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.roster import installed
from parallel_sidecar.commands.setup.probes import running_servers, try_a_tool
from parallel_sidecar.config.endpoint import (
    AGENT,
    Endpoint,
    choose_endpoint,
    endpoint_of,
    is_loopback,
    key_variable,
    needs_key,
    provider_named,
    server_of,
)
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.layers import config_file
from parallel_sidecar.config.presets import PRESETS, Preset, preset_at, preset_named
from parallel_sidecar.config.settings import LANGUAGES, Provider, Settings, tidy_url
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import KeyRefused, ModelError, Unreachable
from parallel_sidecar.protocol.methods import Secret
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Choice, Input, MessageView, View

CUSTOM = "custom"
_OVERRIDES = ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY")

Stage = Callable[[], Awaitable["Stage | None"]]
"""Asks one thing, and returns the stage that follows."""


class Wizard:
    def __init__(self, caller: Caller, dialog: Dialog) -> None:
        self._caller, self._dialog, self._env = caller, dialog, caller.seat.env
        self._settings = caller.settings()
        self._language: str = self._settings.language or "en"
        self._preset: Preset | None = None
        self._provider = Provider()
        """The draft. Its key is the stored or the typed one, never one from the environment."""
        self._variable = ""
        """Where the key comes from, if from the environment."""
        self._running: dict[str, str] = {}
        self._has_worked = False
        self._problem: str | None = None
        self._agent: Endpoint | None = None
        """Set if an external agent takes the model's place."""

    async def run(self, opening: str = "", provider: str = "") -> str:
        """Returns what was saved, and where."""
        choices = [Choice(value=code, title=name) for code, name in LANGUAGES.items()]
        body = f"{opening} Which language should agents answer in?".strip()
        self._language = await self._ask("language", body, _first(self._language, choices))
        stage: Stage | None = self._begin_with(provider) if provider else self._ask_provider
        while stage:
            stage = await stage()
        return self._save_the_agent(self._agent) if self._agent else await self._save()

    async def _ask(self, topic: str, body: str, choices: list[Choice], field: Input | None = None) -> str:
        problem, self._problem = self._problem, None
        return await self._dialog.ask(f"Set up Parallel: {topic}", body, choices, field, problem)

    async def _ask_provider(self) -> Stage:
        running = self._running = await running_servers(self._caller.workspace, self._env)
        ready = {
            one.id: Choice(value=one.id, title=visible(one.name), detail=f"set up, at {_host(one.url)}")
            for one in self._settings.providers
            if one.name and (one.api_key or not needs_key(one)) and one.url
        }
        others: dict[str, Choice] = {}
        for preset in PRESETS:
            variable = key_variable(preset.base_urls[0], self._env)
            found = (
                f"key found in {variable}"
                if variable
                else "running on this machine" * (preset.name in running)
            )
            detail = found or f"{preset.group} · {_host(preset.base_urls[0])}"
            choice = Choice(value=preset.name, title=preset.title, detail=detail)
            if preset.name not in ready:
                (ready if found else others)[preset.name] = choice
        custom = Choice(value=CUSTOM, title="Custom endpoint", detail="any OpenAI-compatible server")
        agents = [
            Choice(value=f"{AGENT}:{name}", title=title, detail="an installed agent, with its own login")
            for name, title in installed(self._caller).items()
        ]
        choices = [*ready.values(), *agents, custom, *others.values()]
        answer = await self._ask("provider", "Who serves the model?", choices)
        is_an_agent = answer in (choice.value for choice in agents)
        return functools.partial(self._try_the_agent, answer) if is_an_agent else self._begin_with(answer)

    async def _try_the_agent(self, label: str) -> Stage | None:
        try:
            endpoint = choose_endpoint(self._settings, self._env, label)
            await self._caller.workspace.hosts.ping(endpoint)
        except ParallelError as error:
            self._problem = str(error)
            return self._ask_provider
        self._agent = endpoint
        return None

    def _save_the_agent(self, endpoint: Endpoint) -> str:
        self._caller.save_for_good("defaultAgent", endpoint.model)
        self._caller.save_for_good("language", self._language)
        self._caller.forget_for_the_session("model")
        overruled = " But the environment overrides it here: unset PARALLEL_BASE_URL."
        return f"{endpoint.recipient} takes new tasks." + overruled * bool(self._env.get("PARALLEL_BASE_URL"))

    def _begin_with(self, name: str) -> Stage:
        self._preset = preset_named(name)
        known = provider_named(self._settings, name) if name != CUSTOM else None
        usual = self._preset.base_urls[0] if self._preset else self._env.get("PARALLEL_BASE_URL", "")
        self._provider = known or Provider(base_url=self._running.get(name, usual))
        return self._ask_endpoint

    async def _ask_endpoint(self) -> Stage:
        current, body = self._provider.url, "The base URL, which usually ends in /v1."
        regions = list(dict.fromkeys([current, *self._preset.base_urls])) if self._preset else []
        choices = [Choice(value=url, title=visible(url)) for url in regions if len(regions) > 1]
        field = Input(label="Base URL", value="" if choices else current)
        url = tidy_url(await self._ask("endpoint", body, choices, field) or current)
        try:
            endpoint_of(Provider(base_url=url), "", self._env)
        except ConfigError as error:
            self._problem = str(error)
            if re.search(r"[.:]", url):  # Anything else may be a key, pasted in the wrong place.
                self._provider = Provider(base_url=url)
            return self._ask_endpoint
        # A stored key stays with the address that it was stored for.
        fitting = [one for one in (self._provider, *self._settings.providers) if one.url == url and one.name]
        self._provider = (
            fitting[0].model_copy() if fitting else Provider(name=self._free_name(url), base_url=url)
        )
        if self._provider.api_key in self._caller.workspace.team.layers.borrowed_keys:
            self._provider.api_key = ""
        self._variable = ""
        is_local_preset = self._preset and not self._preset.key_variables
        return self._ask_model if is_local_preset else self._offer_key

    async def _offer_key(self) -> Stage:
        url, variable = self._provider.url, key_variable(self._provider.url, self._env)
        is_ours = tidy_url(self._env.get("PARALLEL_BASE_URL", "")) in ("", url)
        if not variable and is_ours and self._env.get("PARALLEL_API_KEY", "").strip():
            variable = "PARALLEL_API_KEY"
        if self._provider.api_key:
            found = Choice(value="found", title="Keep the stored key")
        elif variable:
            found = Choice(
                value="found", title=f"Use {variable}", detail="read from the environment, never saved"
            )
        else:
            return self._ask_key
        choices = [found, Choice(value="other", title="Type another key")]
        if await self._ask("key", f"The key goes to {_host(url)}.", choices) == "other":
            return self._ask_key
        self._variable = "" if self._provider.api_key else variable
        return self._ask_model

    async def _ask_key(self) -> Stage:
        url, is_needed = self._provider.url, needs_key(Provider(base_url=self._provider.url))
        body = f"The key goes to {_host(url)} alone." + " Leave it empty if the server needs none." * (
            not is_needed
        )
        key = await self._ask("key", body, [], Input(label="API key", secret=True))
        self._caller.workspace.journal.keys.learn([key])
        if not (key.isascii() and key.isprintable()) or " " in key:
            self._problem = (
                "That holds a space, a line break or a character that is not ASCII. Copy it again."
            )
        elif is_needed and not key:
            self._problem = f"{_host(url)} needs a key."
        self._provider.api_key, self._variable = key, ""
        return self._ask_key if self._problem else self._ask_model

    async def _ask_model(self) -> Stage:
        provider, listed = self._provider, self._provider.models
        try:
            listed = await self._caller.workspace.model(self._endpoint()).listed()
        except (KeyRefused, Unreachable) as error:
            # Some keys may call a model but not list them, so the way on stays open.
            mend = "key" if isinstance(error, KeyRefused) else "endpoint"
            return await self._recover(error, [mend, "list", "name", "provider"])
        except ModelError as error:
            self._problem = f"The models cannot be listed. {error}"
        choices = _first(provider.default_model, [Choice(value=name, title=visible(name)) for name in listed])
        return await self._take_model(choices)

    async def _take_model(self, choices: list[Choice]) -> Stage:
        body = "It must be able to call tools. One small test call follows."
        while True:
            name = await self._ask("model", body, choices, Input(label="Model name"))
            # A local server may list the path of a file, spaces and all.
            if len(name.split()) == 1 or any(name == choice.value for choice in choices):
                break
            self._problem = "A model's name is one word."
        self._provider.default_model = name
        return self._test

    async def _test(self) -> Stage | None:
        self._has_worked = False
        try:
            await try_a_tool(self._caller.workspace, self._endpoint())
        except ModelError as error:
            likely = "key" if isinstance(error, KeyRefused) else "model"
            return await self._recover(
                error, [likely, "test", "model", "key", "endpoint", "provider", "save"]
            )
        self._has_worked = True
        return None

    async def _recover(self, error: ModelError, offered: list[str]) -> Stage:
        async def nothing() -> None:
            return None

        ways: dict[str, tuple[str, Stage]] = {
            "key": ("Type another key", self._ask_key),
            "endpoint": ("Change the endpoint", self._ask_endpoint),
            "provider": ("Pick another provider", self._ask_provider),
            "model": ("Pick another model", self._ask_model),
            "list": ("Try again", self._ask_model),
            "name": ("Type a model's name", functools.partial(self._take_model, [])),
            "test": ("Try again", self._test),
            "save": ("Save it as it is", nothing),
        }
        self._problem = self._caller.workspace.journal.keys.hide(str(error))
        choices = [Choice(value=way, title=ways[way][0]) for way in dict.fromkeys(offered)]
        return ways[await self._ask("that failed", "What next?", choices)][1]

    async def _save(self) -> str:
        provider, file = self._provider, config_file(self._env)
        choices = [
            Choice(value="user", title="Save for every editor and terminal", detail=f"{file}, for you alone"),
            Choice(value="session", title="Use for this session only", detail="no key is written to disk"),
        ]
        if provider.api_key and self._caller.options.secrets is not None:
            title = f"Save, with the key in {self._caller.options.name or 'the editor'}'s secret storage"
            choices.append(
                Choice(value="secret", title=title, detail="other editors and prl will lack the key")
            )
        body = f"{provider.default_model} " + (
            "answered and called a tool." if self._has_worked else "is untested."
        )
        while True:
            place = await self._ask("save", body, choices)
            try:
                self._avoid_a_clash()
                await (self._keep_for_the_session() if place == "session" else self._keep_for_good(place))
            except ParallelError as error:  # What was typed is still here, for another try.
                self._problem = str(error)
            else:
                where = "for this session" if place == "session" else f"and saved in {file}"
                return (
                    f"{provider.default_model} at {_host(provider.url)} is set up {where}.{self._overruled()}"
                )

    def _avoid_a_clash(self) -> None:
        """Another client or session may have saved this name for another server."""
        provider = self._provider
        self._settings = self._caller.settings()
        saved = self._caller.workspace.team.layers.own("user", self._env).get("providers", [])
        for settings in (Settings(providers=saved), self._settings):
            if (namesake := provider_named(settings, provider.name)) and namesake.url != provider.url:
                provider.name = self._free_name(provider.url)

    async def _keep_for_good(self, place: str) -> None:
        caller, provider = self._caller, self._provider
        if place == "secret":
            if not await caller.outlet.store_secret(Secret(base_url=provider.url, key=provider.api_key)):
                raise ParallelError("The editor could not store the key.")
            caller.seat.secrets[provider.url] = provider.api_key
        layers = caller.workspace.team.layers
        facts = self._facts() | {"apiKey": provider.api_key if place == "user" else ""}
        layers.set_provider("user", self._env, provider.name, facts)
        layers.session_keys.pop(provider.url, None)
        caller.save_for_good("language", self._language)
        if caller.settings().default_agent:
            caller.save_for_good("defaultAgent", None)
        caller.forget_for_the_session("model", "defaultProvider")

    async def _keep_for_the_session(self) -> None:
        layers, provider = self._caller.workspace.team.layers, self._provider
        if not any(one.name == provider.name for one in layers.own("user", self._env).get("providers", [])):
            layers.set_provider("session", self._env, provider.name, self._facts())
        layers.set("session", self._env, "model", f"{provider.id}:{provider.default_model}")
        layers.set("session", self._env, "language", self._language)
        key = layers.session_keys[provider.url] = self._endpoint().key
        if key != provider.api_key:
            layers.borrowed_keys.add(key)

    def _facts(self) -> dict[str, object]:
        provider = self._provider
        needs_one = bool(self._endpoint().key)
        return {"baseUrl": provider.url, "defaultModel": provider.default_model, "requiresApiKey": needs_one}

    def _overruled(self) -> str:
        chosen, tried = choose_endpoint(self._caller.settings(), self._env), self._endpoint()
        if (chosen.base_url, chosen.model, chosen.key) == (tried.base_url, tried.model, tried.key):
            return ""
        names = ", ".join(name for name in _OVERRIDES if self._env.get(name))
        return f" But the environment overrides it here: unset {names}." if names else ""

    def _endpoint(self) -> Endpoint:
        provider = self._provider
        endpoint = replace(endpoint_of(provider, provider.default_model, self._env), provider=provider.id)
        return replace(endpoint, key=self._env[self._variable].strip()) if self._variable else endpoint

    def _free_name(self, url: str) -> str:
        preset = preset_at(url) or self._preset
        name = preset.title if preset else "local" if is_loopback(url) else urlsplit(url).hostname or CUSTOM
        names = itertools.chain(
            [name], (f"{preset.name if preset else name}-{n}" for n in itertools.count(2))
        )
        return next(one for one in names if not provider_named(self._settings, one))


def _first(value: str, choices: list[Choice]) -> list[Choice]:
    return sorted(choices, key=lambda choice: choice.value != value)


def _host(url: str) -> str:
    return visible(server_of(url))


async def wizard(caller: Caller, text: str | None) -> View:
    words = (text or "").split()
    provider = " ".join(word for word in words if word != "--force")
    if provider not in ("", CUSTOM) and not (
        preset_named(provider) or provider_named(caller.settings(), provider)
    ):
        raise ParallelError("There is no such provider. /providers lists them.")
    live = ", ".join(member.label for member in caller.board.live()) * ("--force" not in words)
    busy = f"Still at work: {live}. They keep their model until they end."

    async def script(dialog: Dialog) -> View:
        if live and (caller.options.terminal or not dialog.is_drawn):
            raise ParallelError(f"{busy} {' '.join(['/wizard', *words, '--force'])} goes on all the same.")
        if not dialog.is_drawn:
            raise ParallelError(
                "The wizard asks questions, and here nobody can answer. Run prl wizard in a terminal, or set "
                "PARALLEL_BASE_URL, PARALLEL_MODEL and PARALLEL_API_KEY."
            )
        if live:
            await dialog.confirm("Set up another model now?", busy, "Go on", "--force")
        return MessageView(text=await Wizard(caller, dialog).run(provider=provider))

    return await caller.dialogs.begin(script)


_STARTS = {preset.name: preset.title for preset in PRESETS} | {CUSTOM: "Any OpenAI-compatible server"}
COMMANDS = (
    Command(
        "wizard",
        "Set Up a Model",
        "Choose a language, a provider and a model, test them, and save",
        wizard,
        (Argument("provider", "text", "Where to start", choices=fixed(**_STARTS), asked=False),),
        aliases=("setup",),
        details="It also opens by itself on the first task without a model. With agents at work it needs "
        "`--force`; an editor asks instead.",
    ),
)
