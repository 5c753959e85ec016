"""Where settings are kept: for the user, for one workspace, and for one session. The narrower one wins."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from parallel_sidecar.config import files
from parallel_sidecar.config.files import Json
from parallel_sidecar.config.settings import Provider, Section, Settings, UserSettings, WorkspaceSettings
from parallel_sidecar.protocol.address import parallel_home

Scope = Literal["user", "workspace", "session"]
SHAPES: dict[Scope, type[Section]] = {
    "user": UserSettings,
    "workspace": WorkspaceSettings,
    "session": Settings,
}


def config_file(env: Mapping[str, str]) -> Path:
    return parallel_home(env) / "config.json"


class Layers:
    """None of the files lies in the repository. They are read on each use, so that edits need no restart."""

    def __init__(self, state: Path, session: Callable[[], int]) -> None:
        self._state, self._session = state, session
        self._session_keys: dict[int, dict[str, str]] = {}
        self.borrowed_keys: set[str] = set()
        """Keys of a session that came from a client's environment, and so may never be saved."""

    @property
    def session_keys(self) -> dict[str, str]:
        """By base URL. They never reach the disk, so they end with the sidecar."""
        return self._session_keys.setdefault(self._session(), {})

    def file(self, scope: Scope, env: Mapping[str, str]) -> Path:
        if scope == "user":
            return config_file(env)
        return self._state / ("settings.json" if scope == "workspace" else f"session-{self._session()}.json")

    def own(self, scope: Scope, env: Mapping[str, str]) -> dict[str, Any]:
        """What one layer sets, by field name."""
        layer = files.read(self.file(scope, env), SHAPES[scope])
        return {name: getattr(layer, name) for name in layer.model_fields_set}

    def load(self, env: Mapping[str, str], secrets: Mapping[str, str]) -> Settings:
        """`secrets` are the keys that the client keeps itself, by base URL."""
        merged: dict[str, Any] = {}
        for scope in SHAPES:
            for name, value in self.own(scope, env).items():
                if name == "providers":
                    value = _overlaid(merged.get(name, []), value)
                merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
        settings = Settings(**merged)
        for provider in settings.providers:
            url = provider.url
            provider.api_key = self.session_keys.get(url) or provider.api_key or secrets.get(url, "")
        if tracking := settings.time_tracking:
            tracking.token = tracking.token or secrets.get(tracking.address, "")
        return settings

    def set(self, scope: Scope, env: Mapping[str, str], key: str, value: object, entry: str = "") -> None:
        """`entry` names one entry of a setting that is a map. None removes the value."""

        def change(stored: Json) -> None:
            holder, name = stored, files.spelling(stored, key)
            if entry:
                holder[name] = holder.get(name) or {}
                holder, name = holder[name], entry
            _put(holder, name, value)

        files.edit(self.file(scope, env), SHAPES[scope], change)

    def set_provider(self, scope: Scope, env: Mapping[str, str], name: str, facts: Json) -> None:
        """Adds a provider, or changes some keys of the one with this name. It becomes the user's default."""

        def change(stored: Json) -> None:
            key = files.spelling(stored, "providers")
            listed = stored[key] = stored.get(key) or []
            found = next((one for one in listed if Provider.model_validate(one).name == name), None)
            if found is None:
                listed.append(found := {"name": name, "apiKey": "", "models": [facts["defaultModel"]]})
            for fact, value in facts.items():
                _put(found, files.spelling(found, fact), value)
            if scope == "user":
                stored[files.spelling(stored, "defaultProvider")] = name

        files.edit(self.file(scope, env), SHAPES[scope], change)


def _overlaid(wider: list[Provider], narrower: list[Provider]) -> list[Provider]:
    """A name that the user saves later, for another server, must not redirect a session that has its own."""
    own = {one.id: one for one in narrower}
    kept = [own[one.id] if own.get(one.id, one).url != one.url else one for one in wider]
    return kept + [one for one in narrower if not any(one.id == other.id for other in wider)]


def _put(holder: Json, name: str, value: object) -> None:
    if value is None:
        holder.pop(name, None)
    else:
        holder[name] = value
