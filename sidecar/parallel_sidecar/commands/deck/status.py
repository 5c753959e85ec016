"""`/deck status`: the ideas, their phases, participants and sign-offs, as a live tree."""

from collections.abc import Iterator, Sequence
from typing import Any

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.consensus import consensus_facts, signoff_rows
from parallel_sidecar.commands.deck.driving import next_facts, next_row
from parallel_sidecar.commands.deck.naming import idea_meant
from parallel_sidecar.commands.deck.positions import positions_action
from parallel_sidecar.commands.deck.touring import tour_action
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.deliberation.files.findings import findings_in
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.deliberation.files.shapes import Turn, has_passed
from parallel_sidecar.deliberation.files.triage import State, triage
from parallel_sidecar.deliberation.plan import next_step, phase_of
from parallel_sidecar.deliberation.workshop import worktree_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, Row, Tone, View

MAX_UNFOLDED = 3
"""With more open ideas than this, only those that are under way or ask something show their phases."""
_TONES: dict[State, Tone] = {
    "malformed": "error",
    "blocked": "error",
    "partial": "pending",
    "reserved": "warning",
    "ready": "done",
}


async def status(caller: Caller, name: str) -> View:
    if not name:
        return _overview(caller)
    idea = idea_meant(caller, name)
    step = next_step(idea)
    upcoming, facts = next_row(caller, idea, step), next_facts(caller, idea, step)
    for key, stage in (("consensus", idea.design), ("reviewConsensus", idea.review)):
        facts[key] = consensus_facts(idea, stage, triage(idea, stage)) if idea.consensus(stage) else None
    return ListView(
        title=idea.slug,
        subtitle=f"{idea.slug} · {_summary(idea)}",
        rows=[upcoming, *_Phases(caller, idea).rows()],
        actions=[*upcoming.actions, Action(title="Budget", command=f"/deck budget {idea.slug}")],
        refresh=f"/deck status {idea.slug}",
        data=facts,
    )


def _overview(caller: Caller) -> ListView:
    deck, ideas = Deck(caller.tree.disk), list[Idea]()
    rows: list[tuple[bool, Row, dict[str, Any]]] = []

    def unreadable(slug: str, error: ParallelError) -> None:
        row = Row(id=slug, label=slug, detail=visible(str(error)), state="error")
        rows.append((False, row, {"idea": slug, "problem": str(error)}))

    for slug in deck.slugs:
        try:
            ideas += [idea for idea in [Idea(deck, slug)] if phase_of(idea)]
        except ParallelError as error:
            unreadable(slug, error)
    are_few = sum(not idea.is_over for idea in ideas) <= MAX_UNFOLDED
    for idea in ideas:
        try:
            rows.append((idea.is_over, *_idea_row(caller, idea, is_unfolded=are_few)))
        except ParallelError as error:
            unreadable(idea.slug, error)
    rows.sort(key=lambda one: (one[0], not one[1].children))
    return ListView(
        title="Deliberations",
        rows=[row for _, row, _ in rows],
        empty="There is no idea yet. /deliberate starts one.",
        actions=[Action(title="New idea…", command="/deliberate", input="The idea")],
        refresh="/deck status",
        data={"ideas": [facts for _, _, facts in rows]},
    )


def _idea_row(caller: Caller, idea: Idea, *, is_unfolded: bool) -> tuple[Row, dict[str, Any]]:
    row = Row(id=idea.slug, label=idea.slug, detail=_summary(idea))
    row.actions = [Action(title="Show", command=f"/deck status {idea.slug}")]
    if idea.is_over:  # A deck has many of these, and their other files stay unread.
        row.state = "stopped" if idea.is_abandoned else "done"
        if worktree := worktree_of(caller.workspace.isolation, idea):
            row.actions.append(Action(title="Finish", command=f"/finish {worktree.name}"))
        return row, {"idea": idea.slug, "phase": phase_of(idea), "track": idea.track.name}
    step = next_step(idea)
    upcoming = next_row(caller, idea, step)
    row.state, row.actions = upcoming.state, [*row.actions, *upcoming.actions]
    if is_unfolded or upcoming.state in ("working", "waiting"):
        row.children = [upcoming, *_Phases(caller, idea).rows()]
    return row, next_facts(caller, idea, step)


def _summary(idea: Idea) -> str:
    return f"{phase_of(idea)} · {idea.track.name} track"


class _Phases:
    """A row for each phase that has begun."""

    def __init__(self, caller: Caller, idea: Idea) -> None:
        self._caller, self._idea = caller, idea
        drive = caller.workspace.decks.deliberations.drives.get((caller.tree.id, idea.slug))
        self._at_work = dict(drive.sitting.at_work) if drive else {}

    def rows(self) -> Iterator[Row]:
        idea = self._idea
        dropped = f"; dropped: {', '.join(idea.quorum.dropped)}" * bool(idea.quorum.dropped)
        yield self._row("prompt", "Kickoff", ", ".join(idea.participants) + dropped, "done", idea.prompt)
        yield from self._stage(idea.design)
        if (working := self._working("final")) or idea.final:
            row = self._row("final", "FINAL.md", "", "working" if working else "done", idea.final, working)
            row.actions = [tour_action(idea)] * bool(idea.final)
            yield row
        if not idea.implementation:
            return
        working, worktree = (
            self._working("implementation", "fix-up", "checks"),
            worktree_of(self._caller.workspace.isolation, idea),
        )
        state: Tone = "working" if working else "pending" if idea.progress == "in-progress" else "done"
        state = "stopped" if idea.is_abandoned and idea.progress in ("abandoned", "in-progress") else state
        detail = f"{idea.implementer} · {idea.progress}"
        row = self._row("implementation", "Implementation", detail, state, idea.implementation, working)
        row.actions = [Action(title="Diff", command=f"/diff {worktree.name}")] if worktree else []
        yield row
        if idea.progress != "in-progress":
            yield from self._stage(idea.review)
        check = idea.deck.document(idea.goal_check_path(idea.round(idea.review)))
        if (working := self._working("goal-check")) or check:
            has_failed = bool(check and not has_passed(check))
            state = "working" if working else "error" if has_failed else "done"
            detail = "" if working else "failed" if has_failed else "passed"
            yield self._row("goal", "Goal check", detail, state, check, working)

    def _stage(self, stage: Stage) -> Iterator[Row]:
        idea, name = self._idea, "Review consensus" if stage.is_review else "Consensus"
        is_begun = idea.status != "candidate" and not idea.is_over
        for number in sorted({*stage.rounds, *[idea.round(stage)] * is_begun}):
            yield self._round(stage, number)
            for past in stage.past:
                if past.round == number:
                    said = "reopened" if past.was_aborted else "fixed up"
                    ending: Tone = "stopped" if past.was_aborted else "done"
                    yield self._row(past.document.path, name, said, ending, past.document)
        found = triage(idea, stage)
        working = self._working("review-consensus" if stage.is_review else "consensus")
        signing = {
            t.agent: a for a, t in self._at_work.items() if (t.kind, t.stage.name) == ("signoff", stage.name)
        }
        if found.document or working:
            rows = signoff_rows(self._caller, idea, stage, found._replace(missing=[])) + [
                self._participant(signing[agent], self._at_work[signing[agent]])
                if agent in signing
                else self._row(f"{stage.name}/{agent}", f"{agent}: missing", "", "pending")
                for agent in found.missing * bool(found.document)
            ]
            tone = "working" if working or signing else _TONES[found.state]
            detail = found.state * bool(found.document)
            yield self._row(f"{stage.name}/consensus", name, detail, tone, found.document, [*working, *rows])

    def _round(self, stage: Stage, number: int) -> Row:
        idea, key = self._idea, f"{stage.name}/{number}"
        files, is_current = stage.files(number), number == idea.round(stage) and not idea.is_over
        expected = (idea.reviewers(number) if stage.is_review else idea.participants) * is_current
        turns = {turn.path: alias for alias, turn in self._at_work.items()}
        rows = []
        for agent in dict.fromkeys([*expected, *files]):
            if alias := turns.get(stage.path(number, agent)):
                rows.append(self._participant(alias, self._at_work[alias]))
            elif document := files.get(agent):
                rows.append(self._filed(stage, agent, document))
            else:
                rows.append(self._row(f"{key}/{agent}", agent, "not filed", "pending"))
        states = {row.state for row in rows}
        state: Tone = "working" if "working" in states else "pending" if "pending" in states else "done"
        label = f"{'Review' if stage.is_review else 'Round'} {number}"
        row = self._row(key, label, "blind" * (number == 1 and not stage.is_review), state, None, rows)
        row.actions = positions_action(idea, stage, number)
        return row

    def _filed(self, stage: Stage, agent: str, document: Document) -> Row:
        if objection := self._idea.objection_to(stage, agent, document):
            return self._row(document.path, agent, objection, "error", document)
        findings = [
            self._row(
                f"{document.path}/{one.name}",
                f"{one.severity}: {one.title}",
                "",
                "warning" if one.severity in ("CRITICAL", "MAJOR") else "plain",
                document,
                line=one.line,
            )
            for one in findings_in(document, agent) * stage.is_review
        ]
        gist = document.body("Current proposal") or document.body("Summary")
        return self._row(document.path, agent, gist, "done", document, findings)

    def _working(self, *kinds: str) -> list[Row]:
        return [self._participant(alias, turn) for alias, turn in self._at_work.items() if turn.kind in kinds]

    def _participant(self, alias: str, turn: Turn) -> Row:
        member = self._caller.board.members[alias]
        state: Tone = "waiting" if member.state == "waiting" else "working"
        row = self._row(f"turn/{alias}", turn.agent, f"{turn.kind} · {member.model}", state)
        row.agent, row.actions = alias, [Action(title="Timeline", command=f"/timeline {alias}")]
        return row

    def _row(
        self,
        key: str,
        label: str,
        detail: str,
        state: Tone,
        document: Document | None = None,
        children: Sequence[Row] = (),
        *,
        line: int = 0,
    ) -> Row:
        hide, root = self._caller.workspace.journal.keys.hide, self._caller.tree.root
        return Row(
            id=f"{self._idea.slug}/phases/{key}",
            label=one_line(visible(hide(label)), 120),
            detail=one_line(visible(hide(detail)), 120),
            state=state,
            location=Location(file=str(root / document.path), line=line) if document else None,
            children=list(children),
        )


VERBS = {"status": Verb("The ideas, their phases and sign-offs", status)}
