"""`/deck tour`: FINAL.md as cards. They hold the signed words, so no model is asked."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.naming import idea_meant
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.commands.tours.subjects import digest, readable
from parallel_sidecar.commands.tours.view import tour_view
from parallel_sidecar.deliberation.files.document import Document, Section, says_nothing, words_of
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.shapes import COMPARISON, CRITERIA, PLAN
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.places import places_in
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import TourMade, TourMoved
from parallel_sidecar.protocol.text import clip, visible
from parallel_sidecar.protocol.tours import MAX_CARDS, Card, CardTone, Ref, Tour
from parallel_sidecar.protocol.views import Action, View
from parallel_sidecar.review.tour_card import tidy

MAX_REFS, MAX_BODY_CHARS = 6, 8000
_TONES: dict[str, CardTone] = {PLAN: "important", CRITERIA: "important", "Known risks": "risk"}


def tour_action(idea: Idea) -> Action:
    return Action(title="Tour", command=f"/deck tour {idea.slug}")


async def tour(caller: Caller, name: str) -> View:
    idea, workspace = idea_meant(caller, name), caller.workspace
    if not (final := idea.final):
        raise ParallelError(f"{idea.slug} has no FINAL.md yet. /deck status {idea.slug} shows how far it is.")
    sections = [
        one
        for one in final.sections
        if one.level == 2 and not says_nothing(final.text_of(one)) and words_of(one.title) != "signoffs"
    ]
    if not sections:
        raise ParallelError(f"{final.path} has no section with any text.")
    cards = [*(_card(caller, final, one) for one in sections[: MAX_CARDS - 2]), *_doubts(caller, idea)]
    content = Tour(
        kind="document",
        subject=f"The plan of {idea.slug}",
        source=final.path,
        fingerprint=digest("\n".join(readable(caller, final.path) or [])),
        cards=list(map(tidy, cards)),
    )
    number, hide = max(workspace.shelf.tours, default=0) + 1, workspace.journal.keys.hide
    workspace.journal.record(
        TourMade(tour=number, tree=caller.tree.id, content=content, material=hide(final.text))
    )
    workspace.journal.record(TourMoved(tour=number, card=(1,)))
    return await tour_view(caller, number, is_opening=True)


def _card(caller: Caller, document: Document, section: Section, label: str = "") -> Card:
    """The editor goes to the code that it names, or else to the section."""
    text, title = document.text_of(section), words_of(section.title)
    own = Ref(path=document.path, line=section.line + 1, end_line=section.end)
    return Card(
        title=visible(section.title),
        label=label,
        tone=next((tone for start, tone in _TONES.items() if title.startswith(words_of(start))), "neutral"),
        body=visible(caller.workspace.journal.keys.hide(clip(text, MAX_BODY_CHARS))),
        refs=[*list(places_in(text, caller.tree.disk))[:MAX_REFS], own],
    )


def _doubts(caller: Caller, idea: Idea) -> list[Card]:
    """What the plan itself may pass over."""
    found, cards = triage(idea, idea.design), []
    if not (consensus := found.document):
        return []
    if consensus.path != idea.final_path and (section := consensus.section(COMPARISON)):
        cards.append(
            _card(caller, consensus, section, "Consensus").model_copy(update={"tone": "uncertainty"})
        )
    points = [f"{one.agent} reserves: {one.notes}" for one in found.reservations]
    points += [f"{one.signoff.agent} was overruled: {one.signoff.notes}" for one in found.overruled]
    points += [f"{one.signoff.agent} blocks: {one.signoff.notes}" for one in found.blocks]
    if points:
        points = [visible(caller.workspace.journal.keys.hide(clip(point, 1000))) for point in points]
        cards.append(Card(title="Dissent", label="Sign-offs", tone="risk", points=points))
    return cards


VERBS = {"tour": Verb("Walk through FINAL.md", tour)}
