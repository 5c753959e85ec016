"""`/retro`: what went badly, from the deck's history."""

import re

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.deliberation.files.deck import IDEAS, PROMPT, Deck
from parallel_sidecar.deliberation.files.document import Value, compose, sections_text
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import today
from parallel_sidecar.deliberation.files.quorum import FLOOR
from parallel_sidecar.deliberation.files.tracks import DELIBERATION
from parallel_sidecar.deliberation.hindsight import Case, case_of, hardest
from parallel_sidecar.deliberation.kickoff import free_slug
from parallel_sidecar.deliberation.scribe import write
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, MessageView, Row, View

TOP = 10
ORIGIN = "retro"


async def retro(caller: Caller, text: str | None) -> View:
    flags, rest = split_flags(text or "", ("propose",), ("top", "name"))
    if rest or not re.fullmatch(r"[1-9][0-9]{0,3}", top := flags.get("top", str(TOP))):
        raise ParallelError("Usage: /retro [--top 1…9999] [--propose [--name …]]")
    deck, cases, unread = Deck(caller.tree.disk), list[Case](), dict[str, str]()
    for slug in deck.slugs:
        try:
            cases.append(case_of(Idea(deck, slug)))
        except ParallelError as error:
            unread[slug] = str(error)
    picked = hardest(cases, int(top))
    if "propose" in flags:
        return await _propose(caller, deck, picked, flags.get("name") or f"retro {today()}")
    rows = [
        Row(
            id=one.slug,
            label=visible(f"{one.slug}: {one.bucket}, score {one.score:g}"),
            detail=one.reasons,
            location=Location(file=str(caller.tree.root / IDEAS / one.slug / PROMPT)),
            actions=[Action(title="Status", command=f"/deck status {one.slug}")],
        )
        for one in picked
    ]
    rows += [
        Row(id=slug, label=visible(f"{slug}: not read"), detail=one_line(visible(why), 400), state="warning")
        for slug, why in unread.items()
    ]
    return ListView(
        title="Retro",
        subtitle=f"The hardest {len(picked)} of {len(cases)}" if picked else None,
        rows=rows,
        empty="No idea went badly." if cases else "There is no idea yet. /deliberate starts one.",
        actions=[Action(title="Propose an idea", command=f"/retro --propose --top={top}")] * bool(picked),
        data={
            "read": len(cases),
            "unread": unread,
            "cases": [
                {"idea": one.slug, "bucket": one.bucket, "score": one.score, "counts": one.counts}
                for one in picked
            ],
        },
    )


async def _propose(caller: Caller, deck: Deck, picked: list[Case], name: str) -> View:
    """Writes one new prompt, and nothing else: not a log, and not the roster."""
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot propose an idea for the human.")
    if not picked:
        raise ParallelError("No idea went badly, so there is nothing to propose.")
    if waiting := next((slug for slug in deck.slugs if _is_a_waiting_proposal(deck, slug)), None):
        raise ParallelError(f"The last proposal is still a candidate. See /deck continue {waiting}.")
    slug = free_slug(deck, name)
    active = [one.id for one in deck.roster.participants.values() if one.is_active]
    fields: dict[str, Value] = {
        "idea": slug,
        "author": "user",
        "origin": ORIGIN,
        "created": today(),
        "track": DELIBERATION.name,
        "participants": active if len(active) >= FLOOR else Idea(deck, picked[0].slug).participants,
        "status": "candidate",
    }
    path = f"{IDEAS}/{slug}/{PROMPT}"
    await write(caller.tree, path, lambda current: current or compose(fields, _prompt(picked)))
    return MessageView(
        text=f"Proposed {slug}. Edit {path} as you like; /deck continue {slug} asks whether to start it.",
        location=Location(file=str(caller.tree.root / path)),
        data={"idea": slug, "path": path},
    )


def _is_a_waiting_proposal(deck: Deck, slug: str) -> bool:
    try:
        idea = Idea(deck, slug)
    except ParallelError:
        return False
    return idea.status == "candidate" and idea.prompt.field("origin") == ORIGIN


def _prompt(picked: list[Case]) -> str:
    cases = [f"- `{IDEAS}/{one.slug}/` ({one.bucket}, score {one.score:g}): {one.reasons}" for one in picked]
    problem = "These ideas went worst. Read their files. Find a cause that they share. Propose one change."
    sections = {
        "Problem / idea": "\n".join([problem, "", *cases]),
        "Constraints": "The scores are only counts. Show each cause with a quotation from the files.",
        "Non-goals": "Do not change the files of these ideas. Do not weaken a review or a gate.",
    }
    return sections_text(sections.items())


COMMANDS = (
    Command(
        "retro",
        "Look Back on Deliberations",
        "Rank the ideas that went badly, and propose a new idea about them",
        retro,
        (Argument("flags", "text", "Flags", asked=False),),
        details=f"Calls no model. `--top` is {TOP} by default. `--propose` writes one new `{PROMPT}` as a "
        "candidate, which `--name` names.",
    ),
)
