"""`/deck budget`: what each idea has spent, and the human's acceptance of spending that is unknown."""

import math
import re
from typing import Any

from parallel_sidecar.commands.command import Caller, first_word
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.deck.naming import idea_meant
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.deliberation.budget import Allowance, allowances, preview_of
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import ACCEPTED
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View

MAX_REASON_CHARS = 2000
USAGE = "Usage: /deck budget [idea], or /deck budget <idea> --accept=<preview> [--decision=<id>] <reason>"


async def budget(caller: Caller, text: str) -> View:
    name, rest = ("", text) if text.startswith("--") else first_word(text)
    flags, reason = split_flags(rest, (), ("accept", "decision"))
    if name and "accept" in flags and reason:
        return _accept(caller, idea_meant(caller, name), flags, reason)
    if rest:
        raise ParallelError(USAGE)
    deck, rows, facts = Deck(caller.tree.disk), list[Row](), list[dict[str, Any]]()
    deck.roster  # noqa: B018  A fault in it is not one idea's.
    for slug in [deck.slug_named(name)] if name else deck.slugs:
        try:
            idea = Idea(deck, slug)
            rows.append(_row(idea, unknown := _unknown(caller, idea)))
            facts.append(_facts(idea, unknown))
        except ParallelError as error:
            rows.append(Row(id=slug, label=visible(slug), detail=visible(str(error)), state="error"))
            facts.append({"idea": slug, "error": str(error)})
    return ListView(
        title="Budgets",
        rows=rows,
        empty="There is no idea yet. /deliberate starts one.",
        actions=rows[0].actions if len(rows) == 1 else [],
        failed=any("error" in one for one in facts) or None,
        refresh=f"/deck budget {name}".strip(),
        data={"ideas": facts},
    )


def _unknown(caller: Caller, idea: Idea) -> list[str]:
    """A turn that is under way has not said what it spent either."""
    drive = caller.workspace.decks.deliberations.drives.get((caller.tree.id, idea.slug))
    return [] if drive else idea.log.unaccounted


def _row(idea: Idea, unknown: list[str]) -> Row:
    slug, found, spent = idea.slug, allowances(idea).values(), idea.log.spent
    calls = f"Model calls: {spent.calls:,}" + f", {spent.unpriced:,} of unknown price" * bool(spent.unpriced)
    children = [
        *(
            Row(id=f"{slug}/{one.name}", label=_worded(one), state="warning" if one.left <= 0 else "plain")
            for one in found
        ),
        Row(id=f"{slug}/calls", label=calls),
        *(
            Row(id=f"{slug}/unknown/{n}", label=visible(f"Unknown spending: {name}"), state="warning")
            for n, name in enumerate(unknown)
        ),
        *(
            Row(
                id=f"{slug}/accepted/{n}",
                label=one_line(visible(f"Accepted on {one.time[:10]} as {one.text('decision')}")),
                detail=one_line(visible(one.text("reason")), 400),
            )
            for n, one in enumerate(idea.log.of_type(ACCEPTED))
        ),
    ]
    command = f"/deck budget {slug} --accept={preview_of(idea)}"
    if unknown:
        children.append(Row(id=f"{slug}/how", label=visible(f"To accept it: {command} <reason>")))
    return Row(
        id=slug,
        label=visible(slug),
        detail=", ".join(one.worded(one.spent) for one in found),
        state="warning" if any(row.state == "warning" for row in children) else "plain",
        children=children,
        actions=[Action(title="Accept unknown spending…", command=command, input="Why")] * bool(unknown),
    )


def _worded(one: Allowance) -> str:
    if one.limit == math.inf:
        return f"{one.worded(one.spent)}, with no limit"
    return f"{one.worded(one.spent).split()[0]} of {one.worded(one.limit)}"


def _facts(idea: Idea, unknown: list[str]) -> dict[str, Any]:
    return {
        "idea": idea.slug,
        **{
            name: {"spent": one.spent, "limit": None if one.limit == math.inf else one.limit}
            for name, one in allowances(idea).items()
        },
        "calls": idea.log.spent.calls,
        "unpriced": idea.log.spent.unpriced,
        "unknown": unknown,
        "preview": preview_of(idea) if unknown else None,
        "accepted": [
            {"time": one.time, **{key: one.text(key) for key in ("decision", "preview", "reason")}}
            for one in idea.log.of_type(ACCEPTED)
        ],
    }


def _accept(caller: Caller, idea: Idea, flags: dict[str, str], reason: str) -> View:
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot accept spending for the human.")
    slug, preview, earlier = idea.slug, flags["accept"].lower(), idea.log.of_type(ACCEPTED)
    decision = flags.get("decision") or f"accept-{preview_of(idea)[:8]}"
    if not re.fullmatch(r"[\w.-]{1,64}", decision):
        raise ParallelError("--decision is up to 64 letters, digits, dots and hyphens.")
    if len(reason) > MAX_REASON_CHARS:
        raise ParallelError(f"The reason may have up to {MAX_REASON_CHARS:,} characters.")
    scribe = caller.workspace.decks.deliberations.sitting(caller.tree, slug, caller.seat).scribe
    if same := next((one for one in earlier if one.text("preview") == preview), None):
        raise ParallelError(visible(f"That was accepted already, as {same.text('decision')}."))
    if not (unknown := idea.log.unaccounted):
        raise ParallelError(f"None of the spending of {slug} is unknown.")
    if preview != preview_of(idea):
        raise ParallelError(f"That is not the preview of the runs as they are. See /deck budget {slug}.")
    if any(one.text("decision") == decision for one in earlier):
        raise ParallelError(f"{decision} names an earlier decision. Take another id.")
    scribe.log(ACCEPTED, decision=decision, preview=preview, reason=reason, runs=unknown)
    if not idea.log.folders:
        scribe.set_run_status("stopped")
    return MessageView(
        text=f"Accepted as {decision}. The limits count only what is known. /deck continue {slug} goes on.",
        data={"idea": slug, "decision": decision, "runs": unknown},
    )


VERBS = {"budget": Verb("What each idea has spent", budget)}
