"""`/deck continue`, `answer` and `stop`."""

import asyncio
from typing import Any

from parallel_sidecar.commands.command import Caller, first_word
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.deck.naming import idea_meant, idea_names
from parallel_sidecar.deliberation.clerk import Clerk
from parallel_sidecar.deliberation.deliberations import Drive, Narrowing
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan import next_step, phase_of
from parallel_sidecar.deliberation.steps import ABANDON, Question, Rest, Step, Work
from parallel_sidecar.deliberation.workshop import worktree_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, Tone, View


async def go_on(caller: Caller, text: str) -> View:
    flags, name = split_flags(text, ("auto", "step", "wait"))
    idea, deliberations = idea_meant(caller, name), caller.workspace.decks.deliberations
    if "wait" in flags and (drive := deliberations.drives.get((caller.tree.id, idea.slug))):
        return await started(caller, drive, "", waits=True)
    if not flags.keys() & {"auto", "step"} or isinstance(next_step(idea), Rest):
        return next_view(caller, idea)
    drive = deliberations.drive(
        caller.tree, idea.slug, caller.seat, once() if "step" in flags else lambda work: work
    )
    return await started(caller, drive, f"{idea.slug} goes on.", waits="wait" in flags)


async def answer(caller: Caller, text: str) -> View:
    flags, text = split_flags(text, ("wait",))
    name, rest = first_word(text)
    is_named = name.lower() in map(str.lower, idea_names(caller))
    idea, text = idea_meant(caller, name if is_named else None), rest if is_named else text
    if not text:
        return next_view(caller, idea)
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot answer for the human.")
    deliberations = caller.workspace.decks.deliberations
    sitting, step = deliberations.sitting(caller.tree, idea.slug, caller.seat), next_step(idea)
    has_options = isinstance(step, Question) and step.options
    if text.lower() == ABANDON.lower() and not has_options and not idea.is_over:
        await Clerk(sitting.scribe, idea, sitting.workshop).amend_prompt(status="abandoned")
        said = f"Abandoned {idea.slug}."
    else:
        question = await deliberations.questions.answer(sitting.scribe, text)
        ending = "is abandoned" if question.options and question.chosen(text) == ABANDON else "goes on"
        said = f'Answered "{question.title}". {idea.slug} {ending}.'
    drive = deliberations.drive(caller.tree, idea.slug, caller.seat)
    return await started(caller, drive, visible(said), waits="wait" in flags)


async def stop(caller: Caller, name: str) -> View:
    slug = idea_meant(caller, name).slug
    if not (drive := caller.workspace.decks.deliberations.drives.get((caller.tree.id, slug))):
        raise ParallelError(f"{slug} is not under way.")
    await caller.workspace.errands.cancel([drive.errand])
    return MessageView(
        text=f"Stopped {slug}. What was filed stays, and /deck continue {slug} --auto goes on."
    )


def once() -> Narrowing:
    """Takes one step with models, and its retries."""
    titles: set[str] = set()

    def narrowed(work: Work) -> Work | None:
        titles.add(work.title)
        return work if len(titles) == 1 else None

    return narrowed


async def started(caller: Caller, drive: Drive, said: str, *, waits: bool) -> View:
    scribe = drive.sitting.scribe
    if waits:
        await asyncio.wait([drive.errand.task])
        return next_view(caller, scribe.read())
    return MessageView(text=f"{said} /deck status {scribe.slug} shows it.", data={"idea": scribe.slug})


def next_view(caller: Caller, idea: Idea) -> ListView:
    step = next_step(idea)
    row, facts = next_row(caller, idea, step), next_facts(caller, idea, step)
    return ListView(
        title=idea.slug,
        subtitle=f"{idea.slug} · {facts['phase']} · {idea.track.name} track",
        rows=[row],
        actions=row.actions,
        failed=row.state == "error" or None,
        refresh=f"/deck continue {idea.slug}",
        data=facts,
    )


def next_row(caller: Caller, idea: Idea, step: Step) -> Row:
    """What happens now or comes next, with the actions for it."""
    deliberations, slug = caller.workspace.decks.deliberations, idea.slug
    key, state, lines = (caller.tree.id, slug), _tone(idea, step), list[str]()
    label, detail = step.title, ", ".join(turn.agent for turn in step.turns) if isinstance(step, Work) else ""
    if drive := deliberations.drives.get(key):
        label, state = drive.errand.progress or "Starting", "working"
        detail = ", ".join(turn.agent for turn in drive.sitting.at_work.values())
        actions = [Action(title="Stop", command=f"/deck stop {slug}")]
    elif isinstance(step, Question):
        lines = step.body.strip().split("\n")[:40]
        actions = [Action(title=one, command=f"/deck answer {slug} {one}") for one in step.options]
        actions = actions or [Action(title="Answer…", command=f"/deck answer {slug}", input="Your answer")]
    elif isinstance(step, Rest):
        worktree = worktree_of(caller.workspace.isolation, idea) if idea.is_over else None
        actions = [Action(title="Finish", command=f"/finish {one.name}") for one in filter(None, [worktree])]
    else:
        label = f"Next: {label}"
        actions = [
            Action(title="Continue", command=f"/deck continue {slug} --auto"),
            Action(title="Only this step", command=f"/deck continue {slug} --step"),
        ]
    if problem := deliberations.problems.get(key):
        state, lines = "error", [f"It broke off: {problem}", *lines]
    children = [
        Row(id=f"{slug}/next/{n}", label=visible(line)) for n, line in enumerate(lines) if line.strip()
    ]
    return Row(
        id=f"{slug}/next",
        label=visible(label),
        detail=detail,
        state=state,
        actions=actions,
        children=children,
    )


def next_facts(caller: Caller, idea: Idea, step: Step) -> dict[str, Any]:
    deliberations, key = caller.workspace.decks.deliberations, (caller.tree.id, idea.slug)
    upcoming: dict[str, Any] = {"kind": type(step).__name__.lower(), "title": step.title}
    if isinstance(step, Question):
        upcoming |= {"topic": step.topic, "body": step.body, "options": list(step.options)}
    elif isinstance(step, Work):
        upcoming["participants"] = [turn.agent for turn in step.turns]
    elif isinstance(step, Rest) and step.is_fault:
        upcoming["kind"] = "fault"
    return {
        "idea": idea.slug,
        "phase": phase_of(idea),
        "track": idea.track.name,
        "participants": idea.participants,
        "dropped": idea.quorum.dropped,
        "running": key in deliberations.drives,
        "problem": deliberations.problems.get(key),
        "next": upcoming,
    }


def _tone(idea: Idea, step: Step) -> Tone:
    if isinstance(step, Rest):
        if step.is_fault or idea.is_abandoned:
            return "error" if step.is_fault else "stopped"
        return "done" if triage(idea, idea.review).state in ("ready", "reserved") else "warning"
    return "waiting" if isinstance(step, Question) else "pending"
