"""`/roster`: the external agents, and whether each one answers."""

import asyncio
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.errands import Done, in_background
from parallel_sidecar.config.endpoint import AGENT, choose_endpoint
from parallel_sidecar.config.external import recipe_named, recipes
from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.config.recipe import Recipe
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, ListView, Row, Tone, View
from parallel_sidecar.review.errands import Errand
from parallel_sidecar.workspace import Workspace

NO_PING = "--no-ping"


class Ping(NamedTuple):
    ok: bool | None
    """None while it is under way."""
    text: str


_pings: WeakKeyDictionary[Workspace, dict[str, Ping]] = WeakKeyDictionary()


async def roster(caller: Caller, name: str | None) -> View:
    settings, pings = caller.settings(), _pings.setdefault(caller.workspace, {})
    if name and name.lower() == NO_PING:
        return _listing(caller)
    if name and name.lower() != "all":
        wanted = [recipe_named(settings, name)]
        wanted[0].find(caller.seat.env)
    else:
        wanted = [recipe for recipe in recipes(settings).values() if recipe.program(caller.seat.env)]
    if not wanted:
        return _listing(caller)

    async def work(errand: Errand) -> Done:
        errand.report(", ".join(recipe.title for recipe in wanted))
        try:
            results = await asyncio.gather(*(_ping(caller, recipe) for recipe in wanted))
        finally:
            for unanswered in [one.id for one in wanted if pings.get(one.id, Ping(True, "")).ok is None]:
                del pings[unanswered]
        said = ", ".join(
            f"{recipe.title} {'answers' if ok else 'does not answer'}"
            for recipe, ok in zip(wanted, results, strict=True)
        )
        show = Action(title="Show", command=f"/roster {NO_PING}")
        return Done(
            Ready(level="info" if all(results) else "warning", text=f"{said}.", actions=[show]),
            _listing(caller),
        )

    pings |= dict.fromkeys((recipe.id for recipe in wanted), Ping(None, "pinging"))
    started = await in_background(caller, "The ping", work)
    return started if caller.is_one_shot else _listing(caller)


async def _ping(caller: Caller, recipe: Recipe) -> bool:
    workspace = caller.workspace
    try:
        endpoint = choose_endpoint(caller.settings(), caller.seat.env, f"{AGENT}:{recipe.id}")
        await workspace.hosts.ping(endpoint)
        ping = Ping(True, "answers")
    except ParallelError as error:
        ping = Ping(False, str(error))
    _pings[workspace][recipe.id] = ping
    return bool(ping.ok)


def _listing(caller: Caller) -> View:
    known, pings = recipes(caller.settings()).values(), _pings[caller.workspace]
    programs = {recipe.id: recipe.program(caller.seat.env) for recipe in known}
    ordered = sorted(known, key=lambda recipe: not programs[recipe.id])
    facts = [_facts(recipe, programs[recipe.id], pings.get(recipe.id)) for recipe in ordered]
    rows = [_row(recipe, programs[recipe.id], pings.get(recipe.id)) for recipe in ordered]
    return ListView(title="Roster", rows=rows, refresh=f"/roster {NO_PING}", data={"agents": facts})


def _facts(recipe: Recipe, program: str | None, ping: Ping | None) -> dict[str, Any]:
    return {
        "id": recipe.id,
        "title": recipe.title,
        "kind": "command" if recipe.is_plain else "acp",
        "level": recipe.level,
        "installed": bool(program),
        "program": program,
        "answers": ping.ok if ping and program else None,
        "problem": ping.text if ping and program and ping.ok is False else None,
    }


def _row(recipe: Recipe, program: str | None, ping: Ping | None) -> Row:
    level = recipe.level + ", with tools of its own" * (
        recipe.level == "guarded" and not recipe.has_only_our_tools
    )
    row = Row(id=recipe.id, label=recipe.title)
    if not program:
        row.detail = visible(f"{recipe.id} · {level} · not installed: {recipe.install or recipe.command[0]}")
        return row
    tones: dict[bool | None, Tone] = {None: "working", True: "done", False: "error"}
    has_failed = bool(ping and ping.ok is False)
    row.state = tones[ping.ok] if ping else "pending"
    row.detail = (
        f"{recipe.id} · {level} · {'does not answer' if has_failed else ping.text if ping else 'installed'}"
    )
    lines = visible(ping.text).split("\n") if ping and has_failed else []
    row.children = [
        Row(id=f"{recipe.id}/{number}", label=line) for number, line in enumerate(lines) if line.strip()
    ]
    row.actions = [
        Action(title="New task", command=f"/task --agent={recipe.id}", input="What should it do?"),
        Action(title="Use for new tasks", command=f"/settings defaultAgent {recipe.id}"),
        Action(title="Use for reviews", command=f"/settings reviewModel {AGENT}:{recipe.id}"),
        Action(title="Ping", command=f"/roster {recipe.id}"),
    ]
    return row


def installed(caller: Caller) -> dict[str, str]:
    try:
        known = recipes(caller.settings()).values()
    except ConfigError:
        return {}
    return {one.id: f"{one.title}, {one.level}" for one in known if one.program(caller.seat.env)}


COMMANDS = (
    Command(
        "roster",
        "External Agents",
        "List other makers' agents, and ping those that are installed",
        roster,
        (Argument("agent", "choice", "Which one to ping", choices=installed, asked=False),),
        details=f"A ping is one short prompt, on that agent's own account. `{NO_PING}` only lists them.",
    ),
)
