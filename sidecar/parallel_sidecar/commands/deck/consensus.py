"""`/consensus`: where one stands, and the steps toward it, one at a time."""

from typing import Any

from parallel_sidecar.commands.command import Argument, Caller, Command, first_word, fixed
from parallel_sidecar.commands.deck.driving import started
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.deck.naming import idea_meant, idea_names
from parallel_sidecar.deliberation.clerk import Clerk
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.signoffs import STATUSES, Signoff
from parallel_sidecar.deliberation.files.triage import Triage, triage
from parallel_sidecar.deliberation.plan import next_step
from parallel_sidecar.deliberation.steps import APPROVE, Chore, Question, Work
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, Row, Tone, View

_VERBS = {
    "status": "Who has signed, and who is missing",
    "draft": "Have the drafter write it",
    "request-signoffs": "Ask those that are missing",
    "signoff": "Accept or block it yourself",
}
USAGE = f"Usage: /consensus {'|'.join(_VERBS)} <idea>"
_TONES: dict[str | None, Tone] = {"accept": "done", "reserve": "warning", "block": "error", None: "error"}


async def consensus(caller: Caller, verb: str, name: str | None, text: str | None) -> View:
    flags, words = split_flags(f"{name or ''} {text or ''}", ("review", "wait"), ("agent",))
    if verb.lower() not in _VERBS:
        raise ParallelError(USAGE)
    name, rest = first_word(words)
    if rest and verb.lower() != "signoff":
        raise ParallelError(USAGE)
    idea = idea_meant(caller, name)
    if verb.lower() == "status":
        return status_view(caller, idea, idea.review if "review" in flags else idea.design)
    if verb.lower() == "signoff" and "agent" not in flags:
        return await _sign(caller, idea, rest, waits="wait" in flags)
    if rest:
        raise ParallelError("Nobody can sign for another. With --agent alone, that participant is asked to.")
    kinds = ("consensus", "review-consensus", "final") if verb.lower() == "draft" else ("signoff",)
    return await _take(caller, idea, kinds, flags)


def status_view(caller: Caller, idea: Idea, stage: Stage) -> ListView:
    found, flag = triage(idea, stage), " --review" * stage.is_review
    actions = [Action(title="Request sign-offs", command=f"/consensus request-signoffs {idea.slug}")]
    actions = (
        actions if found.document else [Action(title="Draft it", command=f"/consensus draft {idea.slug}")]
    )
    return ListView(
        title=f"Consensus of {idea.slug}",
        subtitle=f"The {stage.name} of {idea.slug} is {found.state}"
        + ": nothing is drafted yet" * (not found.document),
        rows=signoff_rows(caller, idea, stage, found),
        actions=actions * (bool(found.missing) and not idea.is_over),
        refresh=f"/consensus status {idea.slug}{flag}",
        data=consensus_facts(idea, stage, found),
    )


def signoff_rows(caller: Caller, idea: Idea, stage: Stage, found: Triage) -> list[Row]:
    def row(name: str, label: str, detail: str, state: Tone, path: str = "", line: int = 0) -> Row:
        place = Location(file=str(caller.tree.root / path), line=line) if path else None
        key = f"{idea.slug}/{stage.name}/{name}/{path}:{line}"
        return Row(
            id=key, label=visible(label), detail=one_line(visible(detail), 400), state=state, location=place
        )

    def signed(one: Signoff, path: str) -> Row:
        is_overruled = any(block.signoff == one for block in found.overruled)
        status = (
            STATUSES[one.verdict].partition(" ")[2] if one.verdict else "unreadable"
        ) + ", overruled" * is_overruled
        tone: Tone = "warning" if is_overruled else _TONES[one.verdict]
        return row("signed", f"{one.agent}: {status}", one.notes, tone, path, one.line)

    earlier = [block for block in (*found.blocks, *found.overruled) if block.signoff not in found.signoffs]
    return [
        *(row(f"fault-{n}", one.text, "", "error", one.path, one.line) for n, one in enumerate(found.faults)),
        *(signed(one, found.document.path) for one in found.signoffs if found.document),
        *(signed(block.signoff, block.path) for block in earlier),
        *(row(name, f"{name}: missing", "", "pending") for name in found.missing),
    ]


def consensus_facts(idea: Idea, stage: Stage, found: Triage) -> dict[str, Any]:
    return {
        "idea": idea.slug,
        "review": stage.is_review,
        "state": found.state,
        "path": found.document.path if found.document else None,
        "participants": idea.signers(stage),
        "missing": found.missing,
        "signoffs": [
            {
                "agent": s.agent,
                "date": s.date,
                "status": s.verdict,
                "notes": s.notes,
                "counterProposal": s.counter_proposal,
            }
            for s in found.signoffs
        ],
        "blockedBy": [block.signoff.agent for block in found.blocks],
        "overruled": [block.signoff.agent for block in found.overruled],
        "errors": [f"{one.path}:{one.line + 1}: {one.text}" for one in found.faults],
    }


async def _take(caller: Caller, idea: Idea, kinds: tuple[str, ...], flags: dict[str, str]) -> View:
    step, agent, titles = next_step(idea), flags.get("agent", "").lower(), set[str]()

    def narrowed(work: Work) -> Work | None:
        turns = [turn for turn in work.turns if turn.kind in kinds and agent in ("", turn.agent)]
        titles.add(work.title)
        return Work(work.title, turns) if turns and len(titles) == 1 else None

    if not isinstance(step, Chore) and not (isinstance(step, Work) and narrowed(step)):
        first = "" if idea.is_over else f"For {idea.slug}, this comes first: "
        raise ParallelError(visible(f"That is not due. {first}{step.title}"))
    drive = caller.workspace.decks.deliberations.drive(caller.tree, idea.slug, caller.seat, narrowed)
    return await started(caller, drive, f"{idea.slug} takes that step.", waits="wait" in flags)


async def _sign(caller: Caller, idea: Idea, text: str, *, waits: bool) -> View:
    """The human is no participant: accepting approves the next phase, and blocking reopens this one."""
    verdict, notes = first_word(text)
    if verdict.lower() not in ("accept", "block") or (verdict.lower() == "block" and not notes):
        raise ParallelError(f"Usage: /consensus signoff {idea.slug} accept [remark], or block <reason>")
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot sign for the human.")
    deliberations, stage = (
        caller.workspace.decks.deliberations,
        idea.review if idea.implementation else idea.design,
    )
    sitting, found, step = (
        deliberations.sitting(caller.tree, idea.slug, caller.seat),
        triage(idea, stage),
        next_step(idea),
    )
    if not found.document or idea.is_over:
        raise ParallelError(f"{idea.slug} has no open consensus.")
    if verdict.lower() == "block":
        if idea.status == "final" and not stage.is_review:
            raise ParallelError("FINAL.md is frozen. Abandon the idea with /deck answer, and start another.")
        await Clerk(sitting.scribe, idea, sitting.workshop).reopen(stage, f"The user blocks: {notes}")
    elif found.state not in ("ready", "reserved"):
        raise ParallelError(
            f"It is {found.state}, and you cannot sign for a participant. See /consensus status."
        )
    elif isinstance(step, Question) and APPROVE in step.options:
        await deliberations.questions.answer(sitting.scribe, f"{APPROVE}: {notes}" if notes else APPROVE)
    drive = deliberations.drive(caller.tree, idea.slug, caller.seat)
    return await started(caller, drive, f"{idea.slug} goes on.", waits=waits)


COMMANDS = (
    Command(
        "consensus",
        "Consensus of an Idea",
        "Show who has signed an idea's consensus, or take one step toward it",
        consensus,
        (
            Argument("|".join(_VERBS), "choice", "What", required=True, choices=fixed(**_VERBS)),
            Argument("idea", "choice", "Which idea", choices=idea_names),
            Argument("more", "text", "Flags, or your verdict", asked=False),
        ),
        details="`status --review` is about the code review. `signoff <idea> accept` approves the next "
        "phase of a signed consensus, `signoff <idea> block <reason>` reopens it, and `signoff <idea> "
        "--agent=id` asks one participant. Nobody can sign for another.",
    ),
)
