"""From FINAL.md to complete: implementation, code review, fix-up and the goal check."""

import re
from collections.abc import Generator, Iterator

from parallel_sidecar.deliberation.files.checks import checks_of
from parallel_sidecar.deliberation.files.document import Document, says_nothing
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.shapes import FIXES, Kind, Turn, has_passed
from parallel_sidecar.deliberation.files.tracks import FAST
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan_signing import signing
from parallel_sidecar.deliberation.steps import APPROVE, Chore, Plan, Rest, Step, Work, ask, transition, work
from parallel_sidecar.deliberation.workshop import branch_of

SEND_BACK, CLOSE, GO_ON, ONE_MORE = "Send it back", "Close it anyway", "Go on", "One more cycle"
IMPLEMENT = "implement"


def building(idea: Idea) -> Plan:
    stage, number, implementation = idea.review, idea.round(idea.review), idea.implementation
    if not implementation or idea.progress == "in-progress":
        yield from _leave_to_build(idea)
        yield from work(idea, "Implement FINAL.md", [_implementers(idea, "implementation")])
    assert implementation
    consensus = idea.consensus(stage)
    if consensus and _is_dealt_with(idea, consensus):
        cycle = consensus.number("review-cycle") or number
        yield Chore(f"Put review {cycle} away", lambda clerk: clerk.put_review_away(cycle))
    if checks_of(idea) and implementation.field("checks-commit") != implementation.field("head-commit"):
        yield from _leave_to_build(idea)
        yield Work("Run the checks", [_implementers(idea, "checks")])
    if not consensus or not idea.filed(stage, number):  # Signatures are no review.
        yield from _review(idea, number)
        draft = Turn("review-consensus", idea.implementer, stage.consensus_path, stage, number)
        yield from work(idea, f"Draft the consensus of review {number}", [draft])
    assert consensus
    yield from signing(idea, stage)
    if agreed_fixes(consensus) or (yield from _is_sent_back(idea, number)):
        yield from _fix_up(idea)
    yield from transition(idea, f"close-{number}", "Close the idea", "No agreed fix is left.")
    yield Chore("Close the idea", lambda clerk: clerk.close())


def agreed_fixes(consensus: Document) -> int:
    """The count in the front matter cannot hide a listed fix. Another tool's may explain a 0 in prose."""
    stated = consensus.number("outstanding_agreed_fixes")
    unlisted = stated is None and not says_nothing(consensus.body(FIXES).partition("\n")[0])
    return max(stated or 0, len(consensus.bullets(FIXES)), unlisted)


def _leave_to_build(idea: Idea) -> Plan:
    checks = [f"- {command}" for command in checks_of(idea).values()]
    lines = [f"{idea.implementer} builds {idea.final_path} in a worktree, on {branch_of(idea)}."]
    lines += [f"/deck tour {idea.slug} takes you through that plan. Nothing is merged without you."]
    lines += ["Its checks:", *checks] * bool(checks)
    yield from ask(idea, IMPLEMENT, "Implement it?", "\n".join(lines), APPROVE)


def _implementers(idea: Idea, kind: Kind) -> Turn:
    return Turn(kind, idea.implementer, idea.implementation_path, idea.review, idea.round(idea.review))


def _is_dealt_with(idea: Idea, consensus: Document) -> bool:
    assert idea.implementation
    cycle = consensus.number("review-cycle") or idea.round(idea.review)
    texts = [idea.implementation.text_of(section) for section in idea.fix_ups]
    is_answered = any(re.search(rf"(?m)^review-round: {cycle}$", text) for text in texts)
    is_put_away = idea.review.has_put_away(consensus)
    # Another tool's last consensus may follow the fix-up of its own cycle.
    is_fixed = len(texts) >= cycle and agreed_fixes(consensus) > 0
    return is_answered or is_put_away or is_fixed or cycle < max(idea.review.rounds, default=0)


def _review(idea: Idea, number: int) -> Plan:
    stage, reviewers = idea.review, idea.reviewers(number)
    if not reviewers:
        yield Rest("Nobody but the implementer is left to review it.", is_fault=True)
    if doubt := _doubt_about(idea, reviewers):
        yield from ask(idea, f"reviewers-{'-'.join(reviewers)}", "Is that review enough?", doubt, GO_ON)
    filed = idea.filed(stage, number)
    turns = [
        Turn("review", name, stage.path(number, name), stage, number)
        for name in reviewers
        if name not in filed
    ]
    moves = sum(not past.was_aborted for past in stage.past) - len(idea.fix_ups)
    if turns and moves > 1 and idea.log.folders:
        body = (
            f"{branch_of(idea)} has changed after its review {moves} times, so it needs another. "
            "If a check writes files there, have git ignore them."
        )
        yield from ask(idea, f"moved-{moves}", "Review it once more?", body, GO_ON)
    if turns:
        yield from transition(
            idea, f"review-{number}", f"Start review {number}", f"By {', '.join(reviewers)}."
        )
    yield from work(idea, f"Code review {number}", turns)


def _doubt_about(idea: Idea, reviewers: list[str]) -> str:
    roster, names = idea.deck.roster, ", ".join(reviewers)
    is_alike = all(idea.mind(name) == idea.mind(idea.implementer) for name in reviewers)
    if is_alike and (idea.track is FAST or idea.prompt.flag("require_model_diversity")):
        return f"{names} and the implementer, {idea.implementer}, are the same model."
    is_known = all(roster.participant(name).model for name in (*reviewers, idea.implementer))
    if idea.track is not FAST and len(reviewers) == 1 and idea.quorum.dropped and (is_alike or not is_known):
        return f"Only {names} is left to review, and its model is not known to differ from the implementer's."
    return ""


def _fix_up(idea: Idea) -> Plan:
    cycle = len(idea.fix_ups) + 1
    yield from _leave_to_build(idea)
    if cycle > idea.track.fix_ups:
        body = f"Fixes are still agreed, and the {idea.track.name} track allows {idea.track.fix_ups} cycles."
        yield from ask(idea, f"fix-up-{cycle}", "The fix-up cycles are used up", body, ONE_MORE)
    else:
        yield from transition(idea, f"fix-up-{cycle}", f"Start fix-up cycle {cycle}", "Its review is signed.")
    yield from work(idea, f"Fix-up cycle {cycle}", [_implementers(idea, "fix-up")])


def _is_sent_back(idea: Idea, number: int) -> Generator[Step, None, bool]:
    """With no fix agreed, each of these can still withhold closure. None can grant it."""
    assert idea.implementation
    if checks_of(idea) and not idea.implementation.flag("checks-passed"):
        evidence = idea.implementation.body("Validation evidence")
        yield from ask(idea, f"checks-{number}", "A check fails", evidence, SEND_BACK)
        return True
    for topic, title, body in _objections(idea, number):
        if body and (yield from ask(idea, f"{topic}-{number}", title, body, SEND_BACK, CLOSE)) == SEND_BACK:
            return True
    if idea.track is FAST and not any(map(idea.prompt.flag, ("strict_gate", "auto_implement"))):
        return False
    checked = idea.deck.document(path := idea.goal_check_path(number))
    if not checked or has_passed(checked) is None or checked.field("agent").lower() == idea.implementer:
        yield from work(
            idea, "Goal check", [Turn("goal-check", idea.reviewers(number)[-1], path, idea.review, number)]
        )
    assert checked
    if has_passed(checked):
        return False
    verdict = f"{checked.text.strip().rpartition(chr(10))[2]}\n\nSee {path}."
    return (
        yield from ask(idea, f"goal-{number}", "The goal check failed", verdict, SEND_BACK, CLOSE)
    ) == SEND_BACK


def _objections(idea: Idea, number: int) -> Iterator[tuple[str, str, str]]:
    stage = idea.review
    found = triage(idea, stage)
    reservations, is_marked = found.reservations, found.document and found.document.flag("blocked")
    yield "blocked", "The review is marked as blocked", f"See {stage.consensus_path}." * bool(is_marked)
    yield (
        "reservations",
        "A reviewer has reservations",
        "\n".join(f"- {s.agent}: {s.notes}" for s in reservations),
    )
    fixed = {past.round: past.document.body(FIXES) for past in stage.past if not past.was_aborted}
    binding = [
        f"- {finding.path}: [{finding.severity}] {finding.title}"
        for earlier in stage.rounds
        for finding in idea.findings(earlier)
        if finding.agent in idea.quorum.dropped and not finding.is_named_in(fixed.get(earlier, ""))
    ]
    yield "dissent", "Findings of a dropped reviewer stand", "\n".join(binding)
    if idea.prompt.flag("strict_gate"):
        left = [f"- {one.name} [{one.severity}] {one.title}" for one in idea.findings(number)]
        yield "strict", "The strict gate needs a review without findings", "\n".join(left)
