"""Where a consensus stands. Silence is never acceptance."""

from typing import Literal, NamedTuple

from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.quorum import FLOOR
from parallel_sidecar.deliberation.files.signoffs import Fault, Signoff, signoffs_in

State = Literal["malformed", "blocked", "partial", "reserved", "ready"]
OVERRULE = "Overrule"


class Block(NamedTuple):
    signoff: Signoff
    path: str
    topic: str
    """Of the note that holds the human's ruling on it."""


class Triage(NamedTuple):
    document: Document | None
    signoffs: list[Signoff]
    missing: list[str]
    faults: list[Fault]
    blocks: list[Block]
    """With those in an earlier consensus, by someone who will not sign again."""
    overruled: list[Block]

    @property
    def reservations(self) -> list[Signoff]:
        return [one for one in self.signoffs if one.verdict == "reserve"]

    @property
    def state(self) -> State:
        if self.faults or self.blocks:
            return "malformed" if self.faults else "blocked"
        if self.missing:
            return "partial"
        return "reserved" if self.reservations or self.overruled else "ready"


def triage(idea: Idea, stage: Stage) -> Triage:
    document, signers = idea.consensus(stage), idea.signers(stage)
    found = signoffs_in(document) if document else []
    signoffs = [one for one in found if one.agent]
    faults = _faults(idea, document, found) if document else []
    if len(idea.participants) < FLOOR:
        text = "An idea needs two participants or more: one opinion is no consensus."
        faults.append(Fault(idea.prompt.path, idea.prompt.line_of("participants"), text))
    latest: dict[str, Block] = {}
    for past in stage.past:
        latest |= _by_agent(stage, past.round, past.document, signoffs_in(past.document))
    latest = {
        agent: one for agent, one in latest.items() if agent in idea.quorum.known and agent not in signers
    }
    latest |= _by_agent(stage, idea.round(stage), document, signoffs) if document else {}
    blocks = [one for one in latest.values() if one.signoff.verdict == "block"]
    overruled = [one for one in blocks if idea.direction(one.topic).lower().startswith(OVERRULE.lower())]
    missing = [name for name in signers if name not in {one.agent for one in signoffs}]
    return Triage(
        document, signoffs, missing, faults, [one for one in blocks if one not in overruled], overruled
    )


def _by_agent(stage: Stage, number: int, document: Document, signoffs: list[Signoff]) -> dict[str, Block]:
    return {
        one.agent: Block(one, document.path, f"block-{one.agent}-{stage.name}-{number}") for one in signoffs
    }


def _faults(idea: Idea, document: Document, signoffs: list[Signoff]) -> list[Fault]:
    found, signed = [], set[str]()
    if (named := document.field("idea")) not in ("", idea.slug):
        found.append((document.line_of("idea"), f"This is the consensus of {named}, not of {idea.slug}."))
    if document.path in idea.changed_files:
        found.append(
            (0, "This file was changed after it was filed, so its sign-offs may not be the signers'.")
        )
    for one in signoffs:
        if not one.agent:
            if one.verdict == "block":
                found.append((one.line, "A BLOCK's heading must read: ### Signoff: <agent> — YYYY-MM-DD"))
        elif one.agent not in idea.quorum.known:
            found.append((one.line, f"{one.agent} is no participant of this idea."))
        elif one.agent in signed:
            found.append((one.line, f"{one.agent} has signed twice."))
        elif one.problem:
            found.append((one.line, f"The sign-off of {one.agent}: {one.problem}"))
        signed.add(one.agent)
    return [Fault(document.path, *fault) for fault in found]
