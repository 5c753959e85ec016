"""Who takes part in a new idea, and whether they answer."""

import asyncio
import itertools
import re
from collections.abc import Sequence

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.setup.providers import model_names
from parallel_sidecar.config.endpoint import AGENT
from parallel_sidecar.config.external import recipes
from parallel_sidecar.deliberation.files.deck import ROSTER
from parallel_sidecar.deliberation.files.quorum import FLOOR, MAX_PARTICIPANTS
from parallel_sidecar.deliberation.files.roster import ID, NATIVE, RESERVED_IDS, Participant, Roster
from parallel_sidecar.deliberation.sitting import endpoint_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import Message
from parallel_sidecar.protocol.events import Spent
from parallel_sidecar.protocol.views import Choice, Input

PING_SECONDS = 90
PING = "This is a readiness check. Reply with the one word: pong"
_START = "--start"


async def choose(caller: Caller, dialog: Dialog, roster: Roster, given: str) -> list[Participant]:
    names = names_in(roster, given)
    if not given and len(names) < FLOOR and dialog.is_drawn:
        names = await _pick(caller, dialog, names)
    if len(chosen := named(caller, roster, names)) < FLOOR:
        raise ParallelError(
            "A deliberation needs two participants or more: one opinion is no consensus. Name them with "
            "--participants a,b: models as for --model, or agents from /roster."
        )
    return chosen


def names_in(roster: Roster, given: str) -> list[str]:
    """`given` lists ids of the roster, external agents, models, or `id=model`.

    By default the active roster.
    """
    names = list(filter(None, map(str.strip, given.split(","))))
    return names or [one.id for one in roster.participants.values() if one.is_active]


def named(caller: Caller, roster: Roster, names: Sequence[str]) -> list[Participant]:
    if len(names) > MAX_PARTICIPANTS:
        raise ParallelError(f"An idea takes up to {MAX_PARTICIPANTS} participants.")
    chosen: dict[str, Participant] = {}
    for name in names:
        one = _named(caller, roster, chosen, name)
        chosen[one.id] = one
    return list(chosen.values())


async def unready(caller: Caller, participants: Sequence[Participant]) -> dict[str, str]:
    """Pings all at once. Returns the cause for each that does not answer."""

    async def ping_all(_: object) -> list[str]:
        return await asyncio.gather(*(_ping(caller, one) for one in participants))

    causes = await with_progress(caller, "Pings", ping_all)
    return {one.id: cause for one, cause in zip(participants, causes, strict=True) if cause}


async def _ping(caller: Caller, participant: Participant) -> str:
    workspace = caller.workspace
    try:
        endpoint = endpoint_of(workspace.team, caller.seat, participant)
        if endpoint.is_external:
            await workspace.hosts.ping(endpoint)
            return ""
        async with asyncio.timeout(PING_SECONDS):
            reply = await workspace.model(endpoint).reply(
                [Message("user", PING)], [], lambda *_: None, attempts=2
            )
        workspace.journal.record(Spent(purpose="Pings", model=endpoint.label, usage=reply.usage))
    except TimeoutError:
        return f"It did not answer in {PING_SECONDS} s."
    except ParallelError as error:
        return workspace.journal.keys.hide(str(error))
    return ""


def _named(caller: Caller, roster: Roster, chosen: dict[str, Participant], name: str) -> Participant:
    if known := roster.participants.get(name.lower()):
        return known
    wanted, _, choice = name.rpartition("=")
    agent = choice.lower().removeprefix(f"{AGENT}:")
    is_agent = choice.lower().startswith(f"{AGENT}:") or agent in recipes(caller.settings())
    new = Participant(wanted.lower(), agent, "") if is_agent else Participant(wanted.lower(), NATIVE, choice)
    if wanted:
        if not ID.fullmatch(new.id) or new.id in RESERVED_IDS or not choice:
            raise ParallelError(f'"{name[:60]}" is not id=model, with an id of letters, digits and hyphens.')
        if (known := roster.participants.get(new.id)) and known.choice != new.choice:
            raise ParallelError(
                f"{new.id} is {known.choice} in {ROSTER}. An id keeps its meaning, so take another."
            )
        return known or new
    if same := next(
        (p for p in roster.participants.values() if p.choice == new.choice and p.id not in chosen), None
    ):
        return same
    words = re.findall(r"[a-z0-9]+", re.split(r"/|^[^:]*:(?!\d)", agent)[-1])
    stem = "-".join(words)[:20].rstrip("-") or "model"
    ids = (f"{stem}-{number}" for number in itertools.count(1))
    return new._replace(id=next(one for one in ids if one not in roster.participants and one not in chosen))


async def _pick(caller: Caller, dialog: Dialog, picked: list[str]) -> list[str]:
    """A step takes one answer, so each pick comes back to the same question."""
    offered = dict.fromkeys(picked, "") | model_names(caller)
    while True:
        start = [Choice(value=_START, title=f"Start with {', '.join(picked)}")] * (len(picked) >= FLOOR)
        choices = [
            Choice(value=name, title=f"{'✓' if name in picked else '○'} {name}", detail=detail)
            for name, detail in offered.items()
        ]
        body = "Pick two or more, best from different makers. Each gets your idea and reads your code."
        answer = await dialog.ask("Who takes part?", body, [*start, *choices], Input(label="Another model"))
        if answer == _START:
            return picked
        if answer:
            offered.setdefault(answer, "")
            picked = [name for name in picked if name != answer] + [answer] * (answer not in picked)
