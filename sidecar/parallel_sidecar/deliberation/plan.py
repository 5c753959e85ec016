"""The next safe step for an idea, worked out from its files alone."""

from typing import Literal

from parallel_sidecar.deliberation import budget
from parallel_sidecar.deliberation.files.document import digest, quoted, says_nothing
from parallel_sidecar.deliberation.files.idea import Idea, direction_in, topic_of
from parallel_sidecar.deliberation.files.quorum import ENABLED, FLOOR, SCOPE, policy_fields
from parallel_sidecar.deliberation.files.signoffs import signoffs_in
from parallel_sidecar.deliberation.files.tracks import TRACKS
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan_building import agreed_fixes, building
from parallel_sidecar.deliberation.plan_design import design
from parallel_sidecar.deliberation.steps import APPROVE, Chore, Plan, Question, Rest, Step, Work, ask

RESTORE, ACCEPT = "Restore", "Accept the change"
_SWITCHES = ("strict_gate", "auto_implement", "require_model_diversity", "facilitator_participates", ENABLED)
Phase = Literal[
    "candidate", "analysis", "cross-review", "consensus", "final", "implementation", "review",
    "review-consensus", "fix-up", "complete", "abandoned",
]  # fmt: skip


def next_step(idea: Idea) -> Step:
    step = next(_plan(idea))
    return next(budget.within_limits(idea), step) if isinstance(step, Work) else step


def phase_of(idea: Idea) -> Phase:
    if idea.is_over:
        return "abandoned" if idea.is_abandoned else "complete"
    if idea.implementation:
        if idea.progress == "in-progress":
            return "implementation"
        if not (consensus := idea.consensus(idea.review)):
            return "review"
        signed = set(idea.signers(idea.review)) <= {one.agent for one in signoffs_in(consensus)}
        return "fix-up" if signed and agreed_fixes(consensus) else "review-consensus"
    if idea.status in ("candidate", "final"):
        return "candidate" if idea.status == "candidate" else "final"
    if idea.consensus(idea.design) or idea.status == "consensus":
        return "consensus"
    return "analysis" if idea.round(idea.design) == 1 else "cross-review"


def _plan(idea: Idea) -> Plan:
    if idea.is_abandoned:
        yield Rest("It was abandoned. Its files stay; /deliberate starts another idea.")
    yield from _integrity(idea)
    if idea.is_over:
        state = triage(idea, idea.review).state
        is_signed = state in ("ready", "reserved")
        yield Rest("It is complete." if is_signed else f"It is marked complete, but its review is {state}.")
    if len(idea.participants) < FLOOR:
        yield Rest(f"It needs two participants or more, and {idea.prompt.path} lists fewer.", is_fault=True)
    if idea.prompt.field("track").lower() not in ("", *TRACKS):
        yield Rest(f"The track in {idea.prompt.path} must be one of: {', '.join(TRACKS)}.", is_fault=True)
    for name in _SWITCHES:
        if idea.prompt.field(name) and idea.prompt.flag(name) is None:
            yield Rest(f"{name} in {idea.prompt.path} must be true or false.", is_fault=True)
    if idea.quorum.revision and [n.lower() for n in idea.prompt.items("participants")] != idea.quorum.current:
        fields = {} if idea.prompt.field(SCOPE) else policy_fields(idea.quorum.policy or {})
        fields["participants"] = idea.quorum.current
        yield Chore("Note the drop", lambda clerk: clerk.amend_prompt(**fields))
    if idea.status == "candidate":
        yield from ask(idea, "start", "Start this candidate?", idea.prompt.body("Problem"), APPROVE)
    yield from _questions(idea)
    if not idea.implementation:
        yield from design(idea)
    yield from building(idea)


def _integrity(idea: Idea) -> Plan:
    if not (changed := idea.changed_files):
        return
    topic = (
        "changed-" + digest(ascii([(path, idea.seal_of(path), idea.log.seals[path]) for path in changed]))[:8]
    )
    body = "\n".join(["Not as filed, or written by someone else:", *(f"- {path}" for path in changed)])
    body += "\n\nRestoring undoes that. Accept it only if the change is your own."
    if (yield from ask(idea, topic, "Files of the idea were changed", body, RESTORE, ACCEPT)) == RESTORE:
        yield Chore("Restore the changed files", lambda clerk: clerk.restore(changed))
    yield Chore("Record the accepted change", lambda clerk: clerk.seal_as_they_are(changed))


def _questions(idea: Idea) -> Plan:
    """From participants: in a note of their own, or in a line of their latest files."""
    for note in idea.notes:
        asker, is_for_us = note.field("from").lower(), note.field("to").lower() == "user"
        if note.flag("blocking") and is_for_us and asker != "parallel" and not direction_in(note):
            body = "\n".join(note.lines[note.body_start :]).strip()
            yield Question(topic_of(note, idea.slug), f"{asker or 'Someone'} asks", body, asker=asker)
    stage = idea.review if idea.implementation else idea.design
    number = idea.round(stage)
    files = {
        f"{agent}-{stage.name}-{number}": (agent, one) for agent, one in idea.filed(stage, number).items()
    }
    drafts = {
        f"consensus-{stage.name}-{number}": idea.deck.document(stage.consensus_path),
        f"final-{stage.name}-{number}": None if stage.is_review else idea.final,
        f"goal-check-{stage.name}-{number}": idea.deck.document(idea.goal_check_path(number)),
    }
    for name, draft in drafts.items():
        agent = (
            "".join(draft.field(key) for key in ("agent", "drafted-by", "author")).lower() if draft else ""
        )
        files |= {f"{agent}-{name}": (agent, draft)} if draft and agent in idea.quorum.known else {}
    for topic, (agent, document) in files.items():
        asked = [one for one in document.all_marked("Question for the user") if not says_nothing(one)]
        # A later file may repeat a question that has its answer.
        new = [one for one in asked if not any(quoted(one) in n.text and direction_in(n) for n in idea.notes)]
        if new and not idea.direction(topic):
            yield Question(topic, f"{agent} asks", "\n\n".join(new), asker=agent)
