"""The external agents that the settings know: the presets, and the user's own."""

from collections.abc import Mapping
from dataclasses import replace

from parallel_sidecar.config.agent_presets import PRESETS
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.recipe import Recipe
from parallel_sidecar.config.settings import ExternalAgent, Settings

_SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")


def recipes(settings: Settings) -> dict[str, Recipe]:
    found = {preset.id: preset for preset in PRESETS}
    for name, own in settings.external_agents.items():
        if own.command or name in found:
            found[name] = _adapted(
                Recipe(name, name, tuple(own.command)) if own.command else found[name], own
            )
    return found


def recipe_named(settings: Settings, name: str) -> Recipe:
    known = recipes(settings)
    if (name := name.strip().lower()) in known:
        return known[name]
    if name in settings.external_agents:
        raise ConfigError(f"config.json, externalAgents.{name}: it is no preset, so it needs a command.")
    raise ConfigError(
        f'There is no external agent "{name[:40]}". There are: {", ".join(known)}. See /roster.'
    )


def keys_of_agents(settings: Settings, env: Mapping[str, str]) -> set[str]:
    found = set()
    for recipe in recipes(settings).values():
        found |= {env.get(name, "").strip() for name in recipe.keys}
        found |= {value for name, value in recipe.env.items() if name.upper().endswith(_SECRET_ENDINGS)}
    return found


def _adapted(recipe: Recipe, own: ExternalAgent) -> Recipe:
    adapted = replace(
        recipe,
        command=(*recipe.command, *own.args),
        env={**recipe.env, **own.env},
        keys=(*recipe.keys, *own.keys),
    )
    level = "watched" if adapted.is_plain else own.level or recipe.level
    return replace(adapted, level=level, has_only_our_tools=recipe.has_only_our_tools and level == "guarded")
