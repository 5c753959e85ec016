"""The model that a client's settings and environment select."""

import contextlib
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from parallel_sidecar.config.external import keys_of_agents, recipe_named
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.layers import config_file
from parallel_sidecar.config.presets import KEY_VARIABLES, Preset, WireFormat, preset_at, preset_named
from parallel_sidecar.config.recipe import Launch
from parallel_sidecar.config.settings import Price, Provider, Settings, tidy_url

USUAL = "default"
"""Stands for what the environment or the file says, also as the provider in `provider:model`."""
AGENT, GUEST = "agent", "mcp"
"""In a provider's place: an external agent that we start, and one that has joined through `prl mcp`."""
_AS_USUAL = Provider(name=USUAL)


class Incomplete(ConfigError):
    """A model or a key is missing, which the wizard can mend."""


class NoKey(Incomplete):
    pass


class NotSetUp(Incomplete):
    """No server is named anywhere."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str = field(default="", repr=False)
    provider: str = ""
    preset: Preset = field(default_factory=Preset)
    wire: WireFormat = "chat"
    effort: str = ""
    """How hard the model should reason, in the provider's words. Empty leaves it to the model."""
    price: Price | None = None
    context_window: int | None = None
    max_concurrent: int | None = None
    network: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The client's proxy and certificate variables, in lower case."""
    launch: Launch | None = None
    """Set if it is an external agent, and no server."""

    @property
    def is_external(self) -> bool:
        return self.base_url.startswith((f"{AGENT}://", f"{GUEST}://"))

    @property
    def server(self) -> str:
        return server_of(self.base_url)

    @property
    def recipient(self) -> str:
        """Who gets what is sent, for a human who is asked to agree."""
        if self.launch:
            return self.launch.recipe.title
        preset = preset_at(self.base_url)
        name = preset.title if preset else self.provider * (self.provider != USUAL)
        return f"{name} ({self.server})" if name else self.server

    @property
    def label(self) -> str:
        """What `--model` takes to select this endpoint again."""
        return f"{self.provider}:{self.model}" if self.provider else self.model


def choose_endpoint(
    settings: Settings, env: Mapping[str, str], model: str | None = None, effort: str = ""
) -> Endpoint:
    """`model` is `[provider:]model`. What it leaves open comes from the session, the environment, and then
    the file.
    """
    if external := _external(settings, env, model):
        if effort:
            raise ConfigError(f"--effort is for models. Set it in the configuration of {external.recipient}.")
        return external
    named, model = _split(settings, model or "")
    if not named:
        named, session_model = _split(settings, settings.model)
        model = model or session_model * (not names_an_agent(settings, settings.model))
    usual, base_url = _usual(settings), tidy_url(env.get("PARALLEL_BASE_URL", ""))
    is_elsewhere = bool(usual and base_url not in ("", usual.url))
    if named and named is not _AS_USUAL and (named is not usual or is_elsewhere):
        provider, label = named, named.id
    else:
        if settings.default_provider and not usual and not base_url:
            raise ConfigError(
                f'{config_file(env)}, defaultProvider: no provider is named "{settings.default_provider}".'
            )
        provider = _overridden(usual or Provider(), base_url, env)
        # Named, so that an agent is continued on the same server when the default has changed.
        label = provider.id if provider_named(settings, provider.id) is usual else ""
        model = model or env.get("PARALLEL_MODEL", "").strip()
    model = model or provider.default_model or next(iter(provider.models), "")
    if not provider.url or not model:
        raise (Incomplete if provider.url else NotSetUp)(
            "No model is set up. Run /wizard (prl wizard), or set PARALLEL_BASE_URL and PARALLEL_MODEL "
            "(and PARALLEL_API_KEY if the server needs one)."
        )
    endpoint = endpoint_of(provider, model, env)
    if not endpoint.key and needs_key(provider):
        variable = next(iter(key_variables(provider.url)), "PARALLEL_API_KEY")
        raise NoKey(f"There is no key for {endpoint.recipient}. Run /wizard (prl wizard), or set {variable}.")
    efforts = settings.reasoning_effort
    effort = effort or efforts.get(f"{provider.id}:{model}") or efforts.get(model, "")
    return replace(endpoint, provider=label or qualifier(settings, model), effort=effort)


def names_an_agent(settings: Settings, label: str) -> bool:
    """A provider of the user's own that has the same name comes first."""
    prefix, colon, _ = label.lower().partition(":")
    return bool(colon) and prefix in (AGENT, GUEST) and not provider_named(settings, prefix)


def _external(settings: Settings, env: Mapping[str, str], model: str | None) -> Endpoint | None:
    label = model or settings.model
    if not label and settings.default_agent and not env.get("PARALLEL_BASE_URL"):
        label = f"{AGENT}:{settings.default_agent}"
    if not names_an_agent(settings, label):
        return None
    kind, name = label.partition(":")[0].lower(), label.partition(":")[2]
    if kind == GUEST:
        return Endpoint(f"{GUEST}://{name}", name, provider=GUEST)
    recipe = recipe_named(settings, name)
    recipe.find(env)
    launch = Launch(
        recipe,
        {**env, **settings.env},
        frozenset(known_keys(settings, env)),
        settings.agent_silence_seconds,
        settings.sandbox == "workspace",
    )
    return Endpoint(f"{AGENT}://{recipe.id}", recipe.id, provider=AGENT, launch=launch)


def on_its_own_server(settings: Settings, label: str) -> str:
    """An agent's label, so that it does not follow the session to another provider."""
    return label if _split(settings, label)[0] or names_an_agent(settings, label) else f"{USUAL}:{label}"


def qualifier(settings: Settings, model: str) -> str:
    """The provider to write before a model of a nameless one, if its name alone would mean something else."""
    return USUAL * bool(
        model.lower() == USUAL or _split(settings, model)[0] or names_an_agent(settings, model)
    )


def endpoint_of(provider: Provider, model: str, env: Mapping[str, str]) -> Endpoint:
    try:
        url = urlsplit(provider.url)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        # It is not repeated, since a key is easily pasted in its place.
        raise ConfigError("The base URL is not valid. One looks like https://api.openai.com/v1.")
    key = provider.api_key or env.get(key_variable(provider.url, env), "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("The API key holds a line break or a character that is not ASCII. Copy it again.")
    preset = preset_at(provider.url)
    network = {name.lower(): value for name, value in sorted(env.items())}
    return Endpoint(
        base_url=provider.url,
        model=model,
        key=key,
        preset=preset or preset_named(provider.name) or Preset(),
        wire=provider.api or (preset.wire if preset and provider.url in preset.base_urls else "chat"),
        price=provider.prices.get(model),
        context_window=provider.context_window,
        max_concurrent=provider.max_concurrent,
        network={
            name: value for name, value in network.items() if name.endswith("_proxy") or "ssl_cert" in name
        },
    )


def server_of(url: str) -> str:
    """Host and port, without any credentials. The URL need not be valid."""
    return re.split(r"[/?#]", url.partition("://")[2])[0].rpartition("@")[2]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with contextlib.suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def key_variables(base_url: str) -> tuple[str, ...]:
    """A provider's variable is only ever used for that provider's own servers."""
    preset = preset_at(base_url)
    return preset.key_variables if preset and base_url.lower().startswith("https://") else ()


def key_variable(base_url: str, env: Mapping[str, str]) -> str:
    """The variable that holds a key for this server, or empty."""
    return next((name for name in key_variables(base_url) if env.get(name, "").strip()), "")


def needs_key(provider: Provider) -> bool:
    wanted = provider.requires_api_key
    return bool(key_variables(provider.url)) if wanted is None else wanted


def known_keys(settings: Settings, env: Mapping[str, str]) -> set[str]:
    stored = {provider.api_key for provider in settings.providers} | keys_of_agents(settings, env)
    stored |= {settings.time_tracking.token} if settings.time_tracking else set()
    return (stored | {env.get(name, "").strip() for name in KEY_VARIABLES}) - {""}


def provider_named(settings: Settings, name: str) -> Provider | None:
    """By its own name first, and then by its preset's."""
    wanted = name.strip().lower()
    fitting = [one for one in settings.providers if one.name.lower() == wanted]
    fitting += [one for one in settings.providers if one.id == Provider(name=name).id]
    return fitting[0] if fitting and wanted else None


def _usual(settings: Settings) -> Provider | None:
    if settings.default_provider:
        return provider_named(settings, settings.default_provider)
    return next(iter(settings.providers), None)


def _split(settings: Settings, text: str) -> tuple[Provider | None, str]:
    """Model names hold colons too, as in mistral:7b, so only a provider that is set up is split off."""
    prefix, colon, rest = text.partition(":")
    usual, named = _usual(settings), provider_named(settings, prefix)
    named = named or (_AS_USUAL if prefix.lower() == USUAL else None)
    is_whole = usual and text in (usual.default_model, *usual.models)
    return (named, rest) if colon and named and not is_whole else (None, text)


def _overridden(provider: Provider, base_url: str, env: Mapping[str, str]) -> Provider:
    if base_url not in ("", provider.url):
        # A stored key goes only to the server that it was stored for.
        provider = Provider(base_url=base_url, default_model=provider.default_model, prices=provider.prices)
    key = env.get("PARALLEL_API_KEY", "").strip()
    return provider.model_copy(update={"api_key": key}) if key else provider
