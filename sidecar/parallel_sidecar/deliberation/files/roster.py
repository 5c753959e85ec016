"""`agents.toml`: who can take part, and the deck's limits."""

import difflib
import json
import math
import re
from typing import Any, NamedTuple

from parallel_sidecar.config.endpoint import AGENT
from parallel_sidecar.errors import ParallelError

NATIVE = "parallel"
ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
RESERVED_IDS = ("user", "all", "parallel", "consensus")


class Participant(NamedTuple):
    id: str
    adapter: str
    """`parallel` for one of the user's models, or else an external agent's id."""
    model: str = ""
    """An external agent uses the model that it is set to, so for one this only says which that is."""
    effort: str = ""
    is_active: bool = True

    @property
    def choice(self) -> str:
        """As `--model` takes it."""
        return self.model if self.adapter == NATIVE else f"{AGENT}:{self.adapter}"

    @property
    def mind(self) -> str:
        """The same for two that would be one opinion."""
        return self.model.rpartition("/")[2].lower() or self.choice

    def as_toml(self) -> str:
        fields = {"adapter": self.adapter, "model": self.model}
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value]
        return "\n".join([f"[roster.{json.dumps(self.id) if '.' in self.id else self.id}]", *lines])


class Limits(NamedTuple):
    """0 is no limit."""

    max_driver_steps: float = 200
    max_wall_clock_ms: float = 7_200_000
    max_cost_usd: float = 0
    first_output_ms: float = 120_000
    stall_ms: float = 300_000
    retry_delay_ms: float = 5000
    timeout_ms: float | None = None
    """For one turn. By default the track's."""


class Roster(NamedTuple):
    participants: dict[str, Participant]
    limits: Limits
    implementer: str
    drops_automatically: bool

    def participant(self, name: str) -> Participant:
        """Older decks list none, and name each after its program."""
        return self.participants.get(name) or Participant(name, re.sub(r"-\d+$", "", name))


def read_roster(path: str, text: str) -> Roster:
    import tomllib

    try:
        stored = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ParallelError(f"{path} is not valid TOML: {error}") from None
    defaults, listed = _table(path, stored, "defaults"), _table(path, stored, "roster")
    given = _table(path, defaults, "loop") | _table(path, defaults, "supervision")
    _refuse_lost_limits(path, given, [*stored, *defaults])
    numbers = {name: _value(path, given, name, 0.0) for name in Limits._fields if name in given}
    return Roster(
        {name: _participant(path, name, _table(path, listed, name)) for name in listed},
        Limits(**numbers),
        _value(path, defaults, "default_implementer", "").lower(),
        _value(path, defaults, "quota_auto_exclude", True),
    )


def _refuse_lost_limits(path: str, given: dict[str, Any], outside: list[str]) -> None:
    """Other tools have keys of their own, but a budget must not be lost to a slip."""
    budgets = [name for name in Limits._fields if name.startswith("max_")]
    for key in [*(name for name in given if name not in budgets), *outside]:
        if meant := difflib.get_close_matches(key[:40].lower(), budgets, 1, 0.8):
            raise ParallelError(
                f"{path}: {key[:40]!r} is not read there. Write {meant[0]} under [defaults.loop]."
            )


def _participant(path: str, name: str, facts: dict[str, Any]) -> Participant:
    if not ID.fullmatch(name) or name in RESERVED_IDS:
        raise ParallelError(f'{path}: "{name[:50]}" cannot be an id. Use letters, digits and hyphens.')
    adapter, model, effort = (_value(path, facts, key, "").strip() for key in ("adapter", "model", "effort"))
    adapter = adapter.lower() or (NATIVE if model else re.sub(r"-\d+$", "", name))
    return Participant(name, adapter, model, effort.lower(), _value(path, facts, "active", True))


def _table(path: str, holder: dict[str, Any], key: str) -> dict[str, Any]:
    found: object = next((value for name, value in holder.items() if name.lower() == key), {})
    if not isinstance(found, dict):
        raise ParallelError(f"{path}: {key} must be a table, such as [roster.<id>].")
    return {name.lower(): value for name, value in found.items()}


def _value(path: str, holder: dict[str, Any], key: str, default: str | bool | float) -> Any:
    value = holder.get(key, default)
    if isinstance(default, float):
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise ParallelError(f"{path}: {key} must be a number, 0 or more.")
    elif type(value) is not type(default):
        raise ParallelError(f"{path}: {key} must be {'true or false' if default is True else 'in quotes'}.")
    return value
