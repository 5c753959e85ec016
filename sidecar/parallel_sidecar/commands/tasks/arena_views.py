"""An arena's contenders side by side, the list of arenas, and the tally by model."""

import statistics
import time
from typing import Any

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tasks.places import facts_of
from parallel_sidecar.isolation.arena import Standing
from parallel_sidecar.isolation.arena_records import Arena
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Row, Tone
from parallel_sidecar.team.spending import Spending

AS_MEASURED = "--as-measured"
"""For a live view, which must not run git at each redraw."""
LISTED_ARENAS = 100
MOST_STARS = 5
_NEW = Action(title="New arena", command="/arena")


def arena_view(caller: Caller, arena: Arena, remarks: list[str]) -> ListView:
    standings = caller.workspace.arenas.standings(arena)
    first = standings[0].worktree
    rows = [_contender_row(one, [other for other in standings if other is not one]) for one in standings]
    rows += [Row(id=f"note/{n}", label=visible(note), state="warning") for n, note in enumerate(remarks)]
    actions = [Action(title="All arenas", command="/arenas")]
    if any(not one.worktree.is_removed for one in standings):
        title = "Discard the rest" if any(one.has_won for one in standings) else "Discard all"
        actions.insert(0, Action(title=title, command=f"/arenas discard {arena.number}"))
    return ListView(
        title=f"Arena {arena.number}",
        subtitle=visible(f"{one_line(arena.prompt, 200)} · arena {arena.number}, from {first.start[:8]}"),
        rows=rows,
        refresh=f"/arenas {arena.number} {AS_MEASURED}",
        actions=actions,
        data=_arena_facts(arena, standings) | {"remarks": remarks},
    )


def arenas_view(caller: Caller) -> ListView:
    arenas = caller.workspace.arenas
    latest = [(one, arenas.standings(one)) for one in list(arenas.records.arenas.values())[-LISTED_ARENAS:]]
    rows = []
    for arena, standings in reversed(latest):
        state, outcome = _outcome(standings)
        day = time.strftime("%Y-%m-%d", time.localtime(arena.begun_at))
        rows.append(
            Row(
                id=str(arena.number),
                label=visible(f"{arena.number}. {one_line(arena.prompt, 60)}"),
                detail=visible(f"{outcome} · {', '.join(one.contender.model for one in standings)} · {day}"),
                state=state,
                actions=[Action(title="Compare", command=f"/arenas {arena.number}")],
            )
        )
    return ListView(
        title="Arenas",
        rows=rows,
        empty="No arena has been held. /arena gives one prompt to several agents or models.",
        refresh="/arenas",
        actions=[_NEW, *[Action(title="Tally by model", command="/arenas tally")] * bool(rows)],
        data={"arenas": [_arena_facts(*pair) for pair in reversed(latest)]},
    )


def tally_view(caller: Caller) -> ListView:
    arenas = caller.workspace.arenas
    by_model: dict[str, list[Standing]] = {}
    for one in map(arenas.standing, arenas.records.contenders.values()):
        if one.members and not one.is_live:
            by_model.setdefault(one.contender.model, []).append(one)
    tallies = [_tally(model, own) for model, own in by_model.items()]
    tallies.sort(key=lambda pair: (-pair[1]["merged"], -(pair[1]["rating"] or 0)))
    return ListView(
        title="Tally by model",
        rows=[row for row, _ in tallies],
        empty="No contender has ended yet.",
        actions=[_NEW],
        data={"models": [facts for _, facts in tallies]},
    )


def _tally(model: str, own: list[Standing]) -> tuple[Row, dict[str, Any]]:
    ratings = [one.contender.stars for one in own if one.contender.stars]
    checks = [one.verdict.ok for one in own if one.verdict and one.verdict.ok is not None]
    spent, wins = sum((one.spent for one in own), Spending()), sum(one.has_won for one in own)
    rating = statistics.fmean(ratings) if ratings else None
    seconds = statistics.fmean(one.contender.seconds for one in own)
    parts = [f"merged {wins} of {len(own)}", f"rated {rating:.1f}" if rating else "not rated"]
    parts += [f"verified {sum(checks)} of {len(checks)}"] * bool(checks)
    parts += [f"{_duration(seconds)} on average", spent.money + " in all" * (spent.cost is not None)]
    return Row(id=model, label=visible(model), detail=" · ".join(parts)), {
        "model": model,
        "runs": len(own),
        "merged": wins,
        "rating": rating,
        "checked": len(checks),
        "verified": sum(checks),
        "meanSeconds": round(seconds, 1),
        "cost": spent.cost,
    }


def _outcome(standings: list[Standing]) -> tuple[Tone, str]:
    left = sum(not one.worktree.is_removed for one in standings)
    if winners := [one.contender.model for one in standings if one.has_won]:
        return "done", f"merged {' and '.join(winners)}" + f", {left} left to discard" * bool(left)
    if live := sum(one.is_live for one in standings):
        return "working", f"{live} of {len(standings)} at work"
    return ("waiting", "waits for your pick") if left else ("stopped", "none merged")


def _contender_row(one: Standing, rivals: list[Standing]) -> Row:
    contender, closed, last = one.contender, one.worktree.closed, one.last
    task, spent, (checks_tone, checks) = contender.task, one.spent, _checks(one)
    state = closed.ending if closed else one.state
    figures = [state, stars_text(contender.stars) if contender.stars else "", _changes(one), checks]
    tokens = f"{count(spent.calls, 'call')}, {spent.tokens_in:,} tokens in, {spent.tokens_out:,} out"
    effort = f"{_duration(contender.seconds)} · {spent.money} · {contender.model}: {tokens}"
    facts: dict[str, tuple[str, Tone]] = {"effort": (effort, "plain")}
    if one.verdict:
        facts["checks"] = f"Checks: {one_line(one.verdict.text, 200)}", checks_tone
    if last and (words := last.status or last.action if one.is_live else last.detail):
        facts["words"] = one_line(words, 200), "plain"
    if last and last.loose_ends:
        facts["loose"] = f"Left undone: {one_line('; '.join(last.loose_ends), 200)}", "warning"
    tone: Tone = "warning" if one.state == "done" and checks_tone == "warning" else one.state
    return Row(
        id=task,
        label=task,
        detail=" · ".join(filter(None, figures)),
        state=tone if not closed else "done" if one.has_won else "stopped",
        actions=_actions(one, rivals),
        children=[
            Row(id=f"{task}/{name}", label=visible(text), state=mark) for name, (text, mark) in facts.items()
        ],
    )


def _actions(one: Standing, rivals: list[Standing]) -> list[Action]:
    task, is_open = one.contender.task, not one.worktree.closed
    commands = {"Diff": f"/diff {task}" if is_open and one.worktree.is_there else f"/arenas diff {task}"}
    for rival in rivals:
        commands[f"Diff against {rival.contender.task}"] = f"/arenas diff {task} {rival.contender.task}"
    commands["Rate"] = f"/arenas rate {task}"
    if is_open and not one.is_live:
        commands |= {"Merge": f"/arenas merge {task}", "Squash": f"/arenas squash {task}"}
    if one.last and not one.last.pruned:
        commands["Timeline"] = f"/timeline {one.last.alias}"
    if is_open:
        commands["Open"] = f"/open {task}"
    return [Action(title=title, command=command) for title, command in commands.items()]


def _changes(one: Standing) -> str:
    if one.is_live or not (work := one.contender.work):
        return ""
    return f"{count(work.files, 'file')} +{work.added:,} -{work.removed:,}" if work.files else "no changes"


def _checks(one: Standing) -> tuple[Tone, str]:
    if one.is_live:
        return "plain", ""
    if not one.verdict or one.verdict.ok is None:
        return "plain", "not checked"
    if one.is_changed_since_checks:
        return "warning", f"{one.verdict.words}, but changed since"
    return "done" if one.verdict.ok else "warning", one.verdict.words


def stars_text(stars: int) -> str:
    return "★" * stars + "☆" * (MOST_STARS - stars)


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _arena_facts(arena: Arena, standings: list[Standing]) -> dict[str, Any]:
    return {
        "arena": arena.number,
        "prompt": arena.prompt,
        "begunAt": arena.begun_at,
        "start": standings[0].worktree.start,
        "contenders": list(map(_contender_facts, standings)),
    }


def _contender_facts(one: Standing) -> dict[str, Any]:
    contender, closed, work, spent = one.contender, one.worktree.closed, one.contender.work, one.spent
    return facts_of(one.worktree) | {
        "model": contender.model,
        "agents": contender.agents,
        "state": one.state,
        "ending": closed and closed.ending,
        **{name: work and getattr(work, name) for name in ("commit", "files", "added", "removed")},
        "verified": one.verdict and one.verdict.ok,
        "changedSinceChecks": one.is_changed_since_checks,
        "seconds": round(contender.seconds, 1),
        "cost": spent.cost,
        "tokens": spent.tokens_in + spent.tokens_out,
        "rating": contender.stars,
    }
