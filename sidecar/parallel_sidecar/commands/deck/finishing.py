"""What `/finish` says of a worktree in which an idea is built."""

import contextlib

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.plan import phase_of
from parallel_sidecar.deliberation.workshop import branch_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, Row


def deliberation_rows(caller: Caller, branch: str, commit: str) -> list[Row]:
    """`commit` holds the work as it would be merged."""
    deck, rows = Deck(caller.tree.disk), []
    for slug in deck.slugs:
        with contextlib.suppress(ParallelError):
            if (idea := Idea(deck, slug)).implementation and branch_of(idea) == branch:
                phase, reviewed = phase_of(idea), idea.implementation.field("head-commit")
                has_changed = phase == "complete" and not (reviewed and commit.startswith(reviewed))
                label = f"Its deliberation is {'' if idea.is_over else 'still at '}{phase}"
                rows.append(
                    Row(
                        id=f"deliberation/{slug}",
                        label=label + ", but the work has changed since" * has_changed,
                        detail=visible(slug),
                        state="done" if phase == "complete" and not has_changed else "warning",
                        actions=[Action(title="Show", command=f"/deck status {slug}")],
                    )
                )
    return rows
