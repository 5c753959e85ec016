"""From a drafted consensus to one that holds. The design and each code review go the same way."""

from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.shapes import Turn
from parallel_sidecar.deliberation.files.tracks import FAST
from parallel_sidecar.deliberation.files.triage import OVERRULE, Block, triage
from parallel_sidecar.deliberation.steps import Chore, Plan, Rest, ask, work

ANOTHER_ROUND = "Another round"
REOPENED_REVIEWS = 2


def signing(idea: Idea, stage: Stage) -> Plan:
    found, number = triage(idea, stage), idea.round(stage)
    assert found.document
    path = found.document.path
    for fault in found.faults:
        yield Rest(f"{fault.path}:{fault.line + 1}: {fault.text}", is_fault=True)
    turns = [Turn("signoff", name, path, stage, number) for name in found.missing]
    yield from work(idea, f"Sign off the {stage.name}", turns)
    reopen = Chore(f"Reopen the {stage.name}", lambda clerk: clerk.reopen(stage, _reason(found.blocks)))
    if any(block.signoff.agent in idea.signers(stage) for block in found.blocks) and _has_room(idea, stage):
        yield reopen
    for block in found.blocks:
        name = block.signoff.agent
        can_withdraw = name in idea.signers(stage)
        why = (
            "The track's rounds are used up."
            if can_withdraw
            else f"{name} will not sign again, so it stands."
        )
        options = (OVERRULE, ANOTHER_ROUND) if can_withdraw else (OVERRULE,)
        yield from ask(
            idea, block.topic, f"Rule on the BLOCK by {name}", f"{_reason([block])}\n\n{why}", *options
        )
        yield reopen
    if unquoted := [block for block in found.overruled if block.topic not in found.document.text]:
        yield Chore(
            f"Quote the ruling {unquoted[0].topic}", lambda clerk: clerk.quote_ruling(path, unquoted[0])
        )


def _has_room(idea: Idea, stage: Stage) -> bool:
    """A BLOCK takes a design off the fast track."""
    if stage.is_review:
        return sum(past.was_aborted for past in stage.past) < REOPENED_REVIEWS
    return idea.track is FAST or idea.round(stage) <= idea.track.cross_reviews


def _reason(blocks: list[Block]) -> str:
    said = (block.signoff for block in blocks)
    return "\n\n".join(
        f"{one.agent} blocks: {one.notes}\nIts counter-proposal: {one.counter_proposal}" for one in said
    )
