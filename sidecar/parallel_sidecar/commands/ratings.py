"""The views of reviewers' reports, and of agents' ratings of their own work."""

import asyncio
from collections.abc import Iterator
from typing import Any

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.diffs import capture
from parallel_sidecar.commands.findings import (
    finding_facts,
    finding_row,
    for_all,
    remark_facts,
    remark_row,
    seen_findings,
    seen_remark,
)
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Checked, Rated
from parallel_sidecar.protocol.text import count, moment, one_line, visible
from parallel_sidecar.protocol.views import Action, DocumentView, ListView, Row, Tone, View
from parallel_sidecar.review import inert
from parallel_sidecar.review.ratings import WEAK_BELOW, rated_fingerprint, source, weak_scores

LISTED = 20
IN_FULL = "--full"
_TONES: dict[str | None, Tone] = {"APPROVE": "done", "REVISE": "warning", "BLOCK": "error", None: "plain"}


def headline(rating: Rated) -> str:
    weak = [count(len(scores), "weak score")] if (scores := weak_scores(rating)) else []
    return ", ".join(filter(None, [rating.verdict, count(len(rating.findings), "finding"), *weak]))


async def reviews(caller: Caller) -> View:
    ratings = caller.workspace.ratings.standing()[::-1][:LISTED]
    current = [(rating, await _is_current(caller, rating)) for rating in ratings]
    return ListView(
        title="Reviews",
        rows=[_row(caller, *pair) for pair in current],
        empty="No reviews yet. Start one with /review.",
        actions=[Action(title="Review all changes", command="/review all")],
        data={"reviews": [_facts(*pair) for pair in current]},
    )


async def rating_rows_for(caller: Caller, tree: str) -> list[Row]:
    ratings = [one for one in caller.workspace.ratings.standing()[::-1] if one.subject.tree == tree]
    return [_row(caller, rating, await _is_current(caller, rating)) for rating in ratings[:LISTED]]


def _row(caller: Caller, rating: Rated, is_current: bool) -> Row:
    facts = [source(rating, caller.board), moment(rating.at), *["out of date"] * (not is_current)]
    return Row(
        id=rating.agent,
        label=visible(f"{rating.subject.title}: {headline(rating)}"),
        detail=", ".join(facts),
        state=_TONES[rating.verdict] if is_current and not weak_scores(rating) else "warning",
        agent=rating.agent,
        actions=[Action(title="Open", command=f"/rating {rating.agent}"), _again(rating)],
    )


async def show_rating(caller: Caller, first: str | None, second: str | None) -> View:
    names = [word for word in (first, second) if word and word != IN_FULL]
    if len(names) > 1:
        raise ParallelError(f"Usage: /rating [agent] [{IN_FULL}]")
    view = await report(caller, _named(caller, "".join(names)))
    if IN_FULL not in (first, second):
        return view
    markdown = "\n".join([view.subtitle or "", *_as_markdown(view.rows)])
    return DocumentView(title=view.title, markdown=markdown, actions=view.actions[:-1], data=view.data)


def _named(caller: Caller, name: str) -> Rated:
    """What an agent handed in, or else the latest review of its changes."""
    by_rater = caller.workspace.ratings.by_rater
    alias = caller.board.find(name).alias if name else None
    about = (rating for rating in reversed(by_rater.values()) if alias in (None, rating.subject.scope))
    if found := by_rater.get(alias or "") or next(about, None):
        return found
    if not alias:
        raise ParallelError("There is no review yet. Start one with /review.")
    member = caller.board.members[alias]
    remedy = f"See /timeline {alias}." if member.role else f"/review {alias} starts one."
    raise ParallelError(f"There is no report by or about {member.label}. {remedy}")


async def report(caller: Caller, rating: Rated) -> ListView:
    is_current, findings = await _is_current(caller, rating), await seen_findings(caller, [rating])
    attention = [await seen_remark(caller, rating, remark) for remark in rating.attention]
    checks = caller.workspace.journal.of_kind(rating.agent, Checked)
    warnings = list(_warnings(caller, rating, checks, is_current))
    timeline = [Action(title="Output", command=f"/timeline {rating.agent}")]
    sections = {
        "Findings": [finding_row(caller, finding) for finding in findings],
        "What could go wrong": [Row(id=f"risk/{n}", label=risk) for n, risk in enumerate(rating.risks)],
        "Worth your time": [remark_row(f"attention/{n}", remark) for n, remark in enumerate(attention)],
        "Its own scores" if rating.origin == "self" else "Scores": [
            Row(
                id=f"score/{n}",
                label=f"{score.label}: {score.score}",
                detail=score.why,
                state="warning" if score.score < WEAK_BELOW else "plain",
            )
            for n, score in enumerate(rating.scores)
        ],
        "Checks": [
            Row(
                id=f"check/{n}",
                label=one_line(visible(check.command), 300),
                detail=check.ending,
                state="done" if check.passed else "error",
                actions=timeline,
            )
            for n, check in enumerate(checks)
        ],
        "Left out of its diff": [
            Row(id=f"omitted/{n}", label=visible(text)) for n, text in enumerate(rating.omitted)
        ],
    }
    rows = [Row(id=f"warning/{n}", label=text, state="warning") for n, text in enumerate(warnings)]
    if rating.verdict:
        rows.insert(
            0, Row(id="verdict", label=rating.verdict, detail=rating.summary, state=_TONES[rating.verdict])
        )
    rows += [
        Row(id=title, label=title, children=children) for title, children in sections.items() if children
    ]
    return ListView(
        title=visible(f"{'Own rating' if rating.origin == 'self' else 'Review'}: {rating.subject.title}"),
        subtitle=f"{source(rating, caller.board)}, {moment(rating.at)}",
        rows=rows,
        refresh=f"/rating {rating.agent}",
        actions=[
            *for_all(rating.agent, findings),
            Action(title="Diff", command=f"/diff {rating.subject.scope}"),
            _again(rating),
            Action(title="Read in full", command=f"/rating {rating.agent} {IN_FULL}"),
        ],
        data=_facts(rating, is_current)
        | {
            "warnings": warnings,
            "risks": rating.risks,
            "attention": list(map(remark_facts, attention)),
            "findings": list(map(finding_facts, findings)),
            "checks": [check.model_dump(include={"command", "passed", "ending"}) for check in checks],
            "omitted": rating.omitted,
        },
    )


def _warnings(caller: Caller, rating: Rated, checks: list[Checked], is_current: bool) -> Iterator[str]:
    if rating.origin == "self":
        yield "This is the author's own rating, not an independent review."
    if later := caller.workspace.ratings.replaced.get(rating.agent):
        yield f"A later review by {caller.board.label(later)} has replaced this one."
    if not is_current:
        yield "Out of date: the diff is no longer the one that was rated."
    if weak := weak_scores(rating):
        yield f"Weak: {', '.join(f'{score.label} {score.score}' for score in weak)}."
    if failed := sum(not check.passed for check in checks):
        yield f"{count(failed, 'check')} did not pass."
    if rating.origin == "reviewer" and not checks:
        yield "No check was run for this review."


async def _is_current(caller: Caller, rating: Rated) -> bool:
    try:
        _, tree, files = await capture(await caller.within(rating.subject.tree), rating.subject.scope)
    except ParallelError:  # Its branch or its worktree is gone.
        return False
    return await asyncio.to_thread(rated_fingerprint, files, tree.disk) == rating.subject.fingerprint


def _again(rating: Rated) -> Action:
    title = "Review independently" if rating.origin == "self" else "Review again"
    return Action(title=title, command=f"/review {rating.subject.scope}")


def _facts(rating: Rated, is_current: bool) -> dict[str, Any]:
    return {
        "by": rating.agent,
        "origin": rating.origin,
        "at": rating.at,
        "scope": rating.subject.scope,
        "fingerprint": rating.subject.fingerprint,
        "current": is_current,
        "verdict": rating.verdict,
        "summary": rating.summary,
        "scores": [score.as_json() for score in rating.scores],
    }


def _as_markdown(rows: list[Row]) -> Iterator[str]:
    """For a client whose lists cut long rows short."""

    def line(row: Row) -> str:
        return inert.escape(" — ".join(filter(None, [row.label, row.detail])))

    for row in rows:
        if row.children:
            yield f"\n## {row.label}\n"
            yield from (f"- {line(child)}" for child in row.children)
        else:
            yield f"\n{line(row)}"


def _raters(caller: Caller) -> dict[str, str]:
    return {
        rating.agent: f"{source(rating, caller.board)}: {rating.subject.title}"
        for rating in reversed(caller.workspace.ratings.by_rater.values())
    }


COMMANDS = (
    Command("reviews", "List Reviews", "List the reviews and agents' own ratings, latest first", reviews),
    Command(
        "rating",
        "Show a Review's Report",
        "Show a reviewer's report or an agent's own rating; by default the latest",
        show_rating,
        (
            Argument("agent", "agent", "Whose report", choices=_raters),
            Argument(
                IN_FULL, "choice", "Which form", choices=fixed(**{IN_FULL: "As a document"}), asked=False
            ),
        ),
        details="For an agent that rated nothing, it is the latest review of its changes.",
    ),
)
