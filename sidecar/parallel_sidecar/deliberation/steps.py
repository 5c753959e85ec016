"""What can come next for an idea. A plan is a generator of these, of which only the first is taken."""

import re
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from typing import NamedTuple

from parallel_sidecar.deliberation.clerk import Clerk
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.quorum import ENABLED, FLOOR
from parallel_sidecar.deliberation.files.shapes import Turn
from parallel_sidecar.deliberation.files.tracks import DELIBERATION

ATTEMPTS = 2
APPROVE, ABANDON, TRY_AGAIN, DROP = "Approve", "Abandon", "Try again", "Drop"
_DRAFTS = ("consensus", "final", "review-consensus", "implementation", "fix-up")


class Work(NamedTuple):
    """Turns that run at once."""

    title: str
    turns: list[Turn]


class Chore(NamedTuple):
    """Needs no model and no judgement."""

    title: str
    do: Callable[[Clerk], Awaitable[None]]


class Question(NamedTuple):
    """For the human. Its answer is kept in the inbox, under its topic."""

    topic: str
    title: str
    body: str
    options: tuple[str, ...] = ()
    """Without any, the answer is free text."""
    asker: str = "parallel"

    def chosen(self, answer: str) -> str:
        """The option that an answer begins with. More words may follow, which the participants are given."""
        said = answer.strip().casefold()
        fitting = (o for o in self.options if re.match(rf"{re.escape(o.casefold())}(?!-?[^\W_]|\?)", said))
        return next(fitting, "") if self.options else answer.strip()


class Rest(NamedTuple):
    """Nothing can be done, or is left to do."""

    title: str
    is_fault: bool = False


Step = Work | Chore | Question | Rest
Plan = Iterator[Step]


def ask(idea: Idea, topic: str, title: str, body: str, *options: str) -> Generator[Step, None, str]:
    """Returns the human's choice. They can always abandon the idea."""
    question = Question(topic, title, body, (*options, ABANDON))
    if not (choice := question.chosen(idea.direction(topic))):
        unread = "Your answer in the inbox begins with none of the options.\n\n" * bool(idea.direction(topic))
        yield question._replace(body=unread + body)
    if choice == ABANDON:
        yield Chore("Abandon the idea", lambda clerk: clerk.amend_prompt(status="abandoned"))
    return choice


def transition(idea: Idea, topic: str, action: str, body: str) -> Plan:
    """On the deliberation track, each phase waits for the human."""
    if idea.track is DELIBERATION:
        yield from ask(idea, topic, f"{action}?", body, APPROVE)


def work(idea: Idea, title: str, turns: Sequence[Turn]) -> Plan:
    """The turns that have attempts left.

    When none has, those participants are dropped, or the human decides.
    """
    if not turns:
        return
    step = turns[0].step
    extra = sum(idea.direction(f"failed-{step}-{n}").lower().startswith("try") for n in range(1, 100))
    failures = {turn.agent: idea.log.failures(turn.agent, turn.step) for turn in turns}
    if able := [turn for turn in turns if len(failures[turn.agent]) < ATTEMPTS + extra]:
        yield Work(title, able)
    causes = {agent: entries[-1].text("error") for agent, entries in failures.items()}
    drop = Chore(f"Drop {', '.join(causes)}", lambda clerk: clerk.drop(causes))
    obstacle = _why_none_is_dropped(idea, turns)
    # A drop would end an objection that only lacked its form.
    dissent = {
        a: one.text("dissent") for a, tried in failures.items() for one in tried if one.text("dissent")
    }
    if not obstacle and not dissent and _drops_automatically(idea):
        yield drop
    lines = [f"{agent}: {cause}" for agent, cause in causes.items()]
    lines += [f"{agent} objects in a file that does not count: {said}" for agent, said in dissent.items()]
    body = "\n".join([*lines, "", obstacle or "Dropping is final."])
    options = (TRY_AGAIN,) if obstacle else (TRY_AGAIN, DROP)
    yield from ask(
        idea, f"failed-{step}-{extra + 1}", f"{', '.join(causes)} failed twice: {title}", body, *options
    )
    yield drop


def _why_none_is_dropped(idea: Idea, turns: Sequence[Turn]) -> str:
    failed = {turn.agent for turn in turns}
    drafters = {
        one.field("drafted-by").lower() for s in (idea.design, idea.review) if (one := idea.consensus(s))
    }
    protected = {idea.facilitator, idea.designated, *drafters, *(t.agent for t in turns if t.kind in _DRAFTS)}
    if kept := failed & protected:
        return (
            f"{', '.join(sorted(kept))} drafts, implements or facilitates this idea, and cannot be dropped."
        )
    if turns[0].kind == "goal-check":
        return "An idea does not close without its goal check."
    if len(set(idea.participants) - failed - {idea.facilitator}) < FLOOR:
        return "Dropping would leave fewer than two participants."
    return ""


def _drops_automatically(idea: Idea) -> bool:
    """Either the idea or the deck can opt out, also after kickoff."""
    policy = idea.quorum.policy or {}
    wishes = idea.prompt.flag(ENABLED), policy.get("enabled"), idea.deck.roster.drops_automatically
    return False not in wishes and policy.get("scope") != "kickoff-only"
