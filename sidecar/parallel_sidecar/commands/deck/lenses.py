"""The lenses in a deck's files: where the idea stands, and what the human can do next."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.driving import next_row
from parallel_sidecar.commands.deck.positions import positions_action
from parallel_sidecar.commands.deck.touring import tour_action
from parallel_sidecar.deliberation.files.deck import INBOX, Deck
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan import next_step, phase_of
from parallel_sidecar.deliberation.steps import APPROVE, Question, Step
from parallel_sidecar.deliberation.survey import slug_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action


def deck_lenses(caller: Caller, path: str) -> list[tuple[int, list[Action]]]:
    try:
        deck = Deck(caller.tree.disk)
        note = deck.document(path) if path.startswith(f"{INBOX}/") else None
        slug = note.field("idea") if note else slug_of(path)
        return _lenses(caller, Idea(deck, slug), path) if slug and slug in deck.slugs else []
    except ParallelError:  # A diagnostic says why.
        return []


def _lenses(caller: Caller, idea: Idea, path: str) -> list[tuple[int, list[Action]]]:
    step = next_step(idea)
    row = next_row(caller, idea, step)
    title = visible(one_line(f"{phase_of(idea).capitalize()} · {row.label}", 70))
    top = [Action(title=title, command=f"/deck status {idea.slug}"), *row.actions]
    top += [tour_action(idea)] * (path == idea.final_path)
    placed = [(0, top)]
    for stage in (idea.design, idea.review):
        for number in stage.rounds:
            if path.rpartition("/")[0] == stage.path(number, "").rpartition("/")[0]:
                top += positions_action(idea, stage, number)
        if (consensus := idea.consensus(stage)) and consensus.path == path:
            signoffs = consensus.section("Signoffs")
            placed.append((signoffs.line if signoffs else 0, _signing(caller, idea, stage, step)))
    return placed


def _signing(caller: Caller, idea: Idea, stage: Stage, step: Step) -> list[Action]:
    found, slug = triage(idea, stage), idea.slug
    missing = f": waiting for {', '.join(found.missing)}" * (found.state == "partial")
    status = f"/consensus status {slug}" + " --review" * stage.is_review
    actions = [Action(title=visible(found.state.capitalize() + missing), command=status)]
    is_frozen = not stage.is_review and (idea.status == "final" or bool(idea.implementation))
    if idea.is_over or is_frozen or (caller.tree.id, slug) in caller.workspace.decks.deliberations.drives:
        return actions
    if found.state == "partial":
        actions.append(Action(title="Request sign-offs", command=f"/consensus request-signoffs {slug}"))
    elif found.state in ("ready", "reserved") and (not isinstance(step, Question) or APPROVE in step.options):
        actions.append(Action(title="Sign off", command=f"/consensus signoff {slug} accept"))
    return [*actions, Action(title="Block…", command=f"/consensus signoff {slug} block", input="Your reason")]
