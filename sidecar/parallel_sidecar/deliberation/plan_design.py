"""From the kickoff to FINAL.md."""

from parallel_sidecar.deliberation.files.document import words_of
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.shapes import DEFERRED, Turn, is_scaffold
from parallel_sidecar.deliberation.files.tracks import FAST, STANDARD, TRACKS, is_stricter
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan_signing import signing
from parallel_sidecar.deliberation.steps import Chore, Plan, transition, work


def design(idea: Idea) -> Plan:
    stage, number = idea.design, idea.round(idea.design)
    final = Turn("final", idea.drafter, idea.final_path, stage, number)
    consensus = idea.consensus(stage)
    if consensus and stage.has_put_away(consensus) and number > max(stage.rounds, default=0):
        yield Chore("Finish reopening the design", lambda clerk: clerk.remove(consensus.path))
    if stage.past and idea.track is FAST:
        yield Chore("Leave the fast track", lambda clerk: clerk.amend_prompt(track=STANDARD.name))
    if not consensus:
        yield from _rounds(idea, number)
        yield from transition(
            idea, f"consensus-{number}", "Draft the consensus", f"Round {number} is complete."
        )
        draft = final._replace(kind="consensus", path=stage.consensus_path)
        yield from work(idea, "Draft the consensus", [final if idea.track is FAST else draft])
    if idea.status not in ("consensus", "final"):
        yield _status("consensus")
    yield from signing(idea, stage)
    assert consensus
    deferred = consensus.body(DEFERRED).lower()
    reservations = [] if idea.status == "final" else triage(idea, stage).reservations
    if unlogged := [one for one in reservations if f"reservation of {one.agent}:" not in deferred]:
        yield Chore("Note the reservations", lambda clerk: clerk.defer(consensus.path, unlogged))
    if not idea.final or is_scaffold(idea.final) or idea.final.field("idea") not in ("", idea.slug):
        yield from transition(idea, "final", "Write FINAL.md", "The consensus is signed.")
        yield from work(idea, "Write FINAL.md", [final])
    if idea.status != "final":
        yield _status("final")


def _rounds(idea: Idea, number: int) -> Plan:
    stage = idea.design
    if idea.status != f"round-{number:02d}":
        yield _status(f"round-{number:02d}")
    filed = idea.filed(stage, number)
    turns = [
        Turn("analysis" if number == 1 else "response", name, stage.path(number, name), stage, number)
        for name in idea.participants
        if name not in filed
    ]
    yield from work(idea, "Round 1, written blind" if number == 1 else f"Round {number}, cross-review", turns)
    wished = (TRACKS.get(words_of(one.marked("Track")).partition(" ")[0]) for one in filed.values())
    if stricter := next((track for track in wished if track and is_stricter(track, idea.track)), None):
        yield Chore(
            f"Move to the {stricter.name} track", lambda clerk: clerk.amend_prompt(track=stricter.name)
        )
    is_wanted = number == 1 or any(
        one.marked("Another round").lower().startswith("yes") for one in filed.values()
    )
    if is_wanted and number <= idea.track.cross_reviews:
        yield from transition(
            idea, f"round-{number + 1}", f"Start round {number + 1}", f"Round {number} is complete."
        )
        yield _status(f"round-{number + 1:02d}")


def _status(status: str) -> Chore:
    return Chore(f"Set the status to {status}", lambda clerk: clerk.amend_prompt(status=status))
