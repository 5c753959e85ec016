"""How commands name an idea."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.errors import ParallelError


def idea_names(caller: Caller) -> dict[str, str]:
    return dict.fromkeys(Deck(caller.tree.disk).slugs, "")


def idea_meant(caller: Caller, name: str | None) -> Idea:
    """Without a name, the only one that is open."""
    deck = Deck(caller.tree.disk)
    if name:
        return Idea(deck, deck.slug_named(name))
    ideas = [Idea(deck, slug) for slug in deck.slugs]
    ideas = [idea for idea in ideas if not idea.is_over] or ideas
    if len(ideas) != 1:
        some = ", ".join(idea.slug for idea in ideas[-12:])
        raise ParallelError(
            f"Say which idea: {some}." if ideas else "There is no idea yet. /deliberate starts one."
        )
    return ideas[0]
