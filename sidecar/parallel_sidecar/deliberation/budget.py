"""An idea's limits on steps, time and money. Reaching one halts it; it never closes it."""

import math
from typing import NamedTuple

from parallel_sidecar.deliberation.files.deck import ROSTER
from parallel_sidecar.deliberation.files.document import digest
from parallel_sidecar.deliberation.files.idea import Idea, direction_in, topic_of
from parallel_sidecar.deliberation.steps import Plan, Rest, ask

AGAIN, GO_ON = "Allow as much again", "Go on"


class Allowance(NamedTuple):
    name: str
    key: str
    spent: float
    limit: float
    """With what the human has added. Infinite for none."""
    grants: int

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def worded(self, amount: float) -> str:
        units = {"steps": f"{amount:,.0f} steps", "time": f"{amount / 60_000:,.1f} minutes"}
        return units.get(self.name, f"${amount:,.4f}")


def allowances(idea: Idea) -> dict[str, Allowance]:
    spent, limits = idea.log.spent, idea.deck.roster.limits
    granted = [
        topic_of(note, idea.slug) for note in idea.notes if direction_in(note).lower().startswith("allow")
    ]

    def allowance(name: str, key: str, amount: float) -> Allowance:
        grants = sum(topic.startswith(f"budget-{name}-") for topic in granted)
        return Allowance(name, key, amount, getattr(limits, key) * (1 + grants) or math.inf, grants)

    found = (
        allowance("steps", "max_driver_steps", spent.steps),
        allowance("time", "max_wall_clock_ms", spent.milliseconds),
        allowance("money", "max_cost_usd", spent.dollars),
    )
    return {one.name: one for one in found}


def preview_of(idea: Idea) -> str:
    """Binds an acceptance to the unknown spending that the human was shown."""
    return digest(ascii([idea.slug, *idea.log.unaccounted]))[:16]


def within_limits(idea: Idea) -> Plan:
    """Yields what stands in the way of another model call."""
    found = allowances(idea)
    for one in found.values():
        if one.left <= 0:
            body = (
                f"It has spent {one.worded(one.spent)} of {one.worded(one.limit)}, and is not complete. "
                f"The limit is {one.key} in {ROSTER}."
            )
            yield from ask(
                idea,
                f"budget-{one.name}-{one.grants + 1}",
                f"The budget for {one.name} is spent",
                body,
                AGAIN,
            )
    if found["money"].limit == math.inf:
        return
    if idea.log.unaccounted:
        text = (
            f"What earlier runs spent is unknown, so max_cost_usd cannot hold. See /deck budget {idea.slug}."
        )
        yield Rest(text, is_fault=True)
    if idea.log.spent.unpriced:
        body = "The price of some calls is unknown, so max_cost_usd counts only the others."
        yield from ask(idea, "unpriced", "Go on with calls of unknown cost?", body, GO_ON)
