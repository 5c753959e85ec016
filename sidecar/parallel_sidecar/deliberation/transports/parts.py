"""What an idea's two requests should show, worked out from its files alone."""

import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

from parallel_sidecar.deliberation.files.document import digest
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.signoffs import STATUSES, Signoff, signoffs_in
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan import phase_of
from parallel_sidecar.deliberation.plan_building import agreed_fixes
from parallel_sidecar.deliberation.transports.host import Review, Verdict
from parallel_sidecar.protocol.text import clip, visible

Name = Literal["design", "implementation"]
PHASE = "phase:"


class Part(NamedTuple):
    name: Name
    branch: str
    """On the remote."""
    labels: tuple[str, str]
    """Its kind and its phase."""
    body: str
    reviews: list[Review]
    is_done: bool
    """Only then is it out of draft, and can be merged."""
    owner: str


def parts_of(idea: Idea) -> list[Part]:
    return [_design(idea), *([] if idea.progress in ("", "in-progress") else [_implementation(idea)])]


def _design(idea: Idea) -> Part:
    phase: str = phase_of(idea)
    if phase in ("analysis", "cross-review"):
        phase = f"round-{idea.round(idea.design):02d}"
    elif phase not in ("candidate", "consensus", "abandoned", "complete"):
        phase = "final"
    return Part(
        "design",
        f"idea/{idea.slug}",
        ("idea", PHASE + phase),
        _body(idea, "The problem:", idea.prompt.body("Problem")),
        _reviews(idea, idea.design),
        phase in ("final", "complete") and triage(idea, idea.design).state in ("ready", "reserved"),
        idea.drafter,
    )


def _implementation(idea: Idea) -> Part:
    assert idea.implementation
    phase = phase_of(idea)
    numbered = {
        "review": f"review-round-{idea.round(idea.review):02d}",
        "fix-up": f"fix-up-{len(idea.fix_ups) + 1}",
    }
    return Part(
        "implementation",
        f"feature/{idea.slug}",
        ("implementation", PHASE + numbered.get(phase, phase)),
        _body(idea, "The implementer's summary:", idea.implementation.body("Summary of work")),
        _reviews(idea, idea.review),
        phase == "complete",
        idea.implementer,
    )


def _body(idea: Idea, lead: str, text: str) -> str:
    return (
        f"{lead}\n\n{_inert(clip(text, 20_000))}\n\nThe participants:\n\n"
        f"{_inert(', '.join(idea.participants))}\n\n"
        f"The record is `{idea.folder}/` on the branch `idea/{idea.slug}`. Where this page differs, "
        "the files hold. Please merge with a merge commit, which keeps each participant's commits."
    )


def _reviews(idea: Idea, stage: Stage) -> list[Review]:
    """One for each consensus, oldest first.

    A host counts an account's last verdict only, so with one for each signer an ACCEPT would hide a BLOCK.
    """
    found = []
    for past in stage.past:
        signoffs = signoffs_in(past.document)
        verdict: Verdict = "request-changes" if past.was_aborted else "comment"
        found.append(_review(stage, past.round, verdict, signoffs))
    now = triage(idea, stage)
    if now.document and now.state not in ("malformed", "partial"):
        has_fixes = stage.is_review and agreed_fixes(now.document)
        verdict = "request-changes" if now.blocks else "comment" if has_fixes else "approve"
        review = _review(stage, idea.round(stage), verdict, now.signoffs)
        remarks = [
            *(f"The BLOCK by {one.signoff.agent} stands." for one in now.blocks),
            *(f"The user has overruled the BLOCK by {one.signoff.agent}." for one in now.overruled),
        ]
        if not stage.has_put_away(now.document):
            found.append(review._replace(text="\n\n".join([review.text, *remarks])))
    return found


def _review(stage: Stage, number: int, verdict: Verdict, signoffs: Sequence[Signoff]) -> Review:
    headline = {
        "approve": STATUSES["reserve" if any(one.verdict != "accept" for one in signoffs) else "accept"],
        "request-changes": STATUSES["block"],
        "comment": "Fixes are agreed",
    }[verdict]
    blocks = "\n\n".join(clip(one.as_block(), 4000) for one in signoffs if one.verdict) or "None."
    lead = (
        f"**{headline}** — {stage.name} consensus, round {number}\n\n"
        "These are the sign-offs of AI participants, posted by Parallel through this account:"
    )
    mark = f"<!-- parallel:{stage.name}:{number}:{verdict}:{digest(blocks)[:12]} -->"
    return Review(verdict, f"{lead}\n\n{_inert(clip(blocks, 40_000))}", mark)


def _inert(text: str) -> str:
    """As an indented block, it mentions nobody, and no line is a quick action such as GitLab's /merge."""
    lines = (part for line in visible(text).splitlines() for part in textwrap.wrap(line, 100) or [""])
    return "\n".join(f"    {line}".rstrip() for line in lines) or "    None."
