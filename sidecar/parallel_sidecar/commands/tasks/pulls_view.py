"""Where a task's pull request stands."""

from typing import Any

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tasks.places import facts_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.answers import Check, Pull
from parallel_sidecar.isolation.pulls.babysit import ATTEMPTS
from parallel_sidecar.isolation.snapshot import snapshot
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import PullRequestSeen
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Row, Tone

LISTED_CHECKS = 100
_CHECKS: dict[str, tuple[str, Tone]] = {
    "failing": ("Checks failed", "error"),
    "pending": ("Checks are running", "working"),
    "passing": ("Checks passed", "done"),
    "none": ("No checks", "plain"),
}


async def linked_view(caller: Caller, worktree: Worktree, url: str, note: str = "") -> ListView:
    watch = caller.workspace.watching.of(worktree, caller.seat)
    pull = await watch.look(caller.seat, url)
    watch.expect_change()
    return await _view(caller, worktree, pull, [f"Linked #{pull.number} to {worktree.name}.", note])


async def current_view(caller: Caller, worktree: Worktree, *notes: str) -> ListView:
    """If GitHub is out of reach, what was last heard from it."""
    watch, before = (
        caller.workspace.watching.of(worktree, caller.seat),
        caller.workspace.pulls.by_task[worktree.name],
    )
    try:
        pull = await watch.look(caller.seat)
    except ParallelError as error:
        view = await _view(caller, worktree, None, list(notes))
        view.rows.insert(
            0, Row(id="stale", label=visible(f"This may be out of date. {error}"), state="warning")
        )
        view.failed = True
        return view
    if caller.workspace.pulls.by_task[worktree.name] is not before:
        watch.wake()
    return await _view(caller, worktree, pull, list(notes))


def pull_facts(caller: Caller, worktree: Worktree) -> dict[str, Any]:
    pulls = caller.workspace.pulls
    seen, sitting = pulls.by_task[worktree.name], pulls.sittings.get(worktree.name)
    own = {
        key: value
        for key, value in seen.as_json().items()
        if key not in ("kind", "seq", "at", "agent", "worktree")
    }
    babysit = sitting and {"attempts": sitting.attempts, "stuck": sitting.problem or None}
    return facts_of(worktree) | {"pullRequest": own, "babysit": babysit}


async def _view(caller: Caller, worktree: Worktree, pull: Pull | None, notes: list[str]) -> ListView:
    seen, checks = caller.workspace.pulls.by_task[worktree.name], pull.checks if pull else []
    lines = [line for note in notes for line in visible(note).split("\n") if line]
    rows = [*(Row(id=f"note/{n}", label=line) for n, line in enumerate(lines)), _state_row(seen)]
    is_ahead = seen.state == "open" and await _has_unpushed_work(caller, worktree, seen)
    if seen.state == "open":
        rows += [_checks_row(seen, checks), *_obstacles(seen, pull), _babysit_row(caller, worktree.name)]
        rows += [Row(id="unpushed", label="It has work that is not pushed", state="warning")] * is_ahead
    listed = [{"name": one.label, "outcome": one.outcome, "url": one.link} for one in checks]
    return ListView(
        title=f"Pull request #{seen.number}",
        subtitle=visible(f"{seen.title} · {worktree.branch} → {seen.base}"),
        rows=rows,
        actions=_ways_on(caller, seen, is_ahead=is_ahead),
        data=pull_facts(caller, worktree) | {"checks": listed, "hasUnpushedWork": is_ahead},
    )


def _state_row(seen: PullRequestSeen) -> Row:
    label = "Draft" if seen.state == "open" and seen.is_draft else seen.state.capitalize()
    tones: dict[str, Tone] = {"merged": "done", "closed": "stopped", "open": "plain"}
    return Row(id="state", label=label, detail=visible(seen.url), state=tones[seen.state])


def _checks_row(seen: PullRequestSeen, checks: list[Check]) -> Row:
    worst_first = sorted(checks, key=lambda one: list(_CHECKS).index(one.outcome))[:LISTED_CHECKS]
    children = [
        Row(
            id=f"check/{number}",
            label=one.label,
            detail=one_line(visible(one.link), 300) * (one.outcome == "failing"),
            state=_CHECKS[one.outcome][1],
        )
        for number, one in enumerate(worst_first)
    ]
    label, tone = _CHECKS[seen.checks]
    return Row(id="checks", label=label, state=tone, children=children)


def _obstacles(seen: PullRequestSeen, pull: Pull | None) -> list[Row]:
    base, status = visible(seen.base), pull.merge_state_status if pull else ""
    facts: list[tuple[str, bool, str, Tone]] = [
        ("conflicts", seen.has_conflicts, f"Conflicts with {base}", "error"),
        ("changes", seen.changes_requested, "Changes were requested", "error"),
        ("review", bool(pull and pull.review_decision == "REVIEW_REQUIRED"), "Waits for a review", "pending"),
        ("behind", status == "BEHIND", f"Must be brought up to date with {base}", "warning"),
        ("mergeable", seen.is_mergeable, "Ready to merge on GitHub", "done"),
    ]
    return [Row(id=name, label=label, state=tone) for name, holds, label, tone in facts if holds]


def _babysit_row(caller: Caller, name: str) -> Row:
    if not (sitting := caller.workspace.pulls.sittings.get(name)):
        return Row(id="babysit", label="Babysit is off")
    if sitting.problem:
        problem = one_line(visible(sitting.problem), 1000)
        return Row(id="babysit", label="Babysit is stuck", detail=problem, state="error")
    detail = f"attempt {sitting.attempts} of {ATTEMPTS}" * bool(sitting.attempts)
    tone: Tone = "working" if sitting.fixer else "plain"
    return Row(id="babysit", label="Babysit is on", detail=detail, state=tone, agent=sitting.fixer or None)


def _ways_on(caller: Caller, seen: PullRequestSeen, *, is_ahead: bool) -> list[Action]:
    name, pulls, is_open = seen.worktree, caller.workspace.pulls, seen.state == "open"
    must_close = pulls.is_merged_on_github(name)
    ways = [
        (is_ahead, "Push", f"/pr {name} --push"),
        (is_open and seen.is_draft, "Mark ready for review", f"/pr {name} --ready"),
        (is_open and not pulls.is_babysat(name), "Babysit", f"/babysit {name} on"),
        (name in pulls.sittings, "Stop Babysit", f"/babysit {name} off"),
        (must_close, "Close the task", f"/pr {name} --close"),
        (not is_open and not must_close, "New pull request", f"/pr {name} --new"),
        (not is_open and not must_close, "Finish", f"/finish {name}"),
        (is_open, "Refresh", f"/pr {name}"),
    ]
    return [Action(title=title, command=command) for fits, title, command in ways if fits]


async def _has_unpushed_work(caller: Caller, worktree: Worktree, seen: PullRequestSeen) -> bool:
    git = (await caller.workspace.isolation.branch(worktree, caller.seat)).git
    tip = (await snapshot(git, worktree)).commit
    return bool(await git.run("rev-list", "-1", "--ignore-missing", tip, "--not", seen.head, "--remotes"))
