"""What each kind of file must hold, and what is wrong with one that a participant hands in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from parallel_sidecar.deliberation.files.document import Document, says_nothing, words_of
from parallel_sidecar.deliberation.files.findings import SEVERITIES, TAGGED
from parallel_sidecar.deliberation.files.idea import DIRECTION, Idea, Stage
from parallel_sidecar.deliberation.files.signoffs import read_signoff

Kind = Literal[
    "analysis", "response", "consensus", "signoff", "final", "implementation", "checks", "review",
    "review-consensus", "fix-up", "goal-check",
]  # fmt: skip
MAX_CHARS = 100_000
DEFERRED, COMPARISON = "Open items deferred to implementation", "Comparison & blind spots"
FIXES, DEFERRED_FINDINGS, DISMISSED = "Agreed fixes", "Deferred follow-ups", "Dismissed findings"
CRITERIA, PLAN = "Observable acceptance criteria", "Final plan / specification"
COMPARED = ("Confidence by agreement", "Contradictions", "Blind spots")
HEADINGS: dict[Kind, tuple[str, ...]] = {
    "analysis": (
        "Summary",
        "Proposed approach",
        "Concerns / open questions",
        "Risks",
        "Existing alternatives",
    ),
    "response": (
        "Position changes since round 1",
        "Responses to others",
        "New concerns / questions",
        "Current proposal",
    ),
    "consensus": (
        *("Agreed decisions", "Agreed trade-offs", DEFERRED, COMPARISON),
        *("Drafter position changes", "Alternatives disposition", "Verdict conflicts"),
    ),
    "final": (
        *(PLAN, "Purpose / user-visible outcome", "Context & orientation", CRITERIA),
        *("Idempotence & recovery", "Known risks / de-risking", "References"),
    ),
    "implementation": (
        *(
            "Summary of work",
            "Implementation plan / checklist",
            "Deviations from FINAL.md",
            "Notes for reviewers",
        ),
        *(
            "Progress",
            "Decision Log",
            "Surprises & Discoveries",
            "Validation evidence",
            "Outcomes & Retrospective",
        ),
    ),
    "review": ("Summary", "Refutation attempts", "Findings", "Open questions"),
    "review-consensus": (FIXES, DEFERRED_FINDINGS, DISMISSED, "Coverage & blind spots"),
}
_NEED_SUBSTANCE = (
    *("Summary", "Proposed approach", "Existing alternatives", "Current proposal", "Agreed decisions"),
    *(PLAN, CRITERIA, "Refutation attempts"),
)


class Turn(NamedTuple):
    """One participant's part in a step."""

    kind: Kind
    agent: str
    path: str
    stage: Stage
    number: int
    """The round."""

    @property
    def step(self) -> str:
        """Attempts are counted by this and the agent."""
        return f"{self.stage.name}-{self.number}-{self.kind}"

    @property
    def is_building(self) -> bool:
        return self.kind in ("implementation", "fix-up")


def faults_in(idea: Idea, turn: Turn, draft: Document) -> list[str]:
    if len(draft.text) > MAX_CHARS:
        return [f"It has {len(draft.text):,} characters; the limit is {MAX_CHARS:,}."]
    if turn.is_building:
        return []
    if turn.kind == "signoff":
        return list(_signoff_faults(turn, draft))
    if turn.kind == "goal-check":
        return [] if has_passed(draft) is not None else ["Its last line must be GOAL-CHECK: PASS or FAIL."]
    return [*_heading_faults(turn, draft), *_own_faults(idea, turn, draft)]


def has_passed(goal_check: Document) -> bool | None:
    last = next((line for line in reversed(goal_check.lines) if line.strip()), "")
    found = re.fullmatch(r"[\s*`#]*GOAL-CHECK\**:[ *`]*(PASS[\s*`.]*|FAIL\b.*)", last)
    return found[1].startswith("PASS") if found else None


def is_scaffold(final: Document) -> bool:
    texts = [final.text_of(one) for one in final.sections]
    return not any(texts) or any(re.match(r"<fill in\b", text) for text in texts)


def _signoff_faults(turn: Turn, draft: Document) -> Iterator[str]:
    for named in re.findall(r"(?im)^#+ *sign-?off: *@?([\w.-]+)", draft.text):
        if named.lower() != turn.agent:
            yield f"It holds a sign-off for {named[:40]}. You can sign only for yourself."
    yield from filter(None, [read_signoff(turn.agent, "", draft.prose).problem])


def _heading_faults(turn: Turn, draft: Document) -> Iterator[str]:
    for title in HEADINGS[turn.kind]:
        if not draft.section(title):
            yield f"The section `## {title}` is missing."
        elif not (body := draft.body(title)) or (title in _NEED_SUBSTANCE and says_nothing(body)):
            yield f"The section `## {title}` is empty" + (", and must not be." if body else ".")
    for one in draft.sections:
        if words_of(one.title).startswith(("signoff", "sign off", words_of(DIRECTION))) and (
            one.level == 2 or ":" in one.title
        ):
            yield f"Leave out `{one.title[:60]}`: each participant signs for itself, and the human answers."
    if draft.with_end("## End").sections[-1].title != "End" or "\n```" in "\n".join(["", *draft.prose]):
        yield "A code fence is not closed."
    if any(line.lstrip().startswith(("<!--", "~~~")) for line in draft.prose):
        yield "A comment or a code fence is not closed."


def _own_faults(idea: Idea, turn: Turn, draft: Document) -> Iterator[str]:
    def inner(title: str) -> list[str]:
        return [one.title.lower() for one in draft.within(draft.section(title)) if one.level == 3]

    if turn.kind == "response":
        answered = {re.split(r"[\s:,]", title)[0].lstrip("@") for title in inner("Responses to others")}
        for other in idea.participants:
            if other != turn.agent and other not in answered:
                yield f"`## Responses to others` lacks `### @{other}`."
    elif turn.kind == "consensus":
        for title in COMPARED:
            if not any(one.startswith(title.lower().split()[0]) for one in inner(COMPARISON)):
                yield f"`## {COMPARISON}` lacks `### {title}`."
    elif turn.kind == "final" and is_scaffold(draft):
        yield "It still has placeholders."
    elif turn.kind == "review":
        titles = inner("Findings")
        if not all(map(TAGGED.match, titles)) or not (titles or says_nothing(draft.body("Findings"))):
            yield f"Each finding is `### [{'|'.join(SEVERITIES)}] title`. Without any, write only `None.`"
    elif turn.kind == "review-consensus":
        yield from _unsettled(idea, turn, draft)


def _unsettled(idea: Idea, turn: Turn, draft: Document) -> Iterator[str]:
    fates = [DEFERRED_FINDINGS, DISMISSED, *[FIXES] * bool(draft.bullets(FIXES))]
    for finding in idea.findings(turn.number):
        if not any(finding.is_named_in(draft.body(title)) for title in fates):
            yield f"It does not say what becomes of {finding.name}: {finding.title[:80]}"
        elif finding.severity == "CRITICAL" and finding.is_named_in(draft.body(DEFERRED_FINDINGS)):
            yield f"{finding.name} is CRITICAL, and cannot be deferred."
    if not draft.bullets(FIXES) and not says_nothing(draft.body(FIXES)):
        yield f"`## {FIXES}` is a list with one `-` item for each fix, or only `None.`"
