"""What time tracking knows. Drawing it asks the app nothing."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tasks.board_rows import clock
from parallel_sidecar.companions.time_tracking import connection
from parallel_sidecar.companions.time_tracking.app import NAME, may_pass
from parallel_sidecar.companions.time_tracking.ledger import Link
from parallel_sidecar.companions.time_tracking.tracker import Tracker
from parallel_sidecar.planning.sheet import Slip
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import Action, ListView, Row, Tone

_TITLE, _REFRESH = "Time tracking", "/time-tracking status"


def _action(title: str, words: str) -> Action:
    return Action(title=title, command=f"/time-tracking {words}")


def status_view(tracker: Tracker, caller: Caller) -> ListView:
    if not tracker.is_on:
        has_token = connection.has_token(caller.workspace.team.layers, caller.seat)
        verb = "on" if has_token else "connect"
        return ListView(
            title=_TITLE,
            rows=[],
            empty=f"Time tracking is off in this workspace. /time-tracking {verb} switches it on.",
            refresh=_REFRESH,
            actions=[_action("Switch on", "on")] * has_token + [_action("Connect…", "connect")],
            data={"isOn": False},
        )
    ledger, behind, tracked = tracker.ledger, tracker.behind(), tracker.last.tracked
    slips = tracker.lanes.sheet().slips
    standings = {slip.task: _standing(tracker, slip, behind) for slip in slips}
    grouping = (
        _action("A row for each task", "group off")
        if ledger.is_grouped
        else _action("Group them", "group on")
    )
    rows = [
        _connection_row(tracker, behind),
        Row(id="clock", label="Tracking", detail=tracked.shown if tracked else "nothing"),
        Row(
            id="project",
            label="Project",
            detail=ledger.project_title or "none",
            actions=[_action("Choose…", "project")],
        ),
        Row(
            id="group",
            label="New tasks",
            detail="under one row" if ledger.is_grouped else "a row each",
            actions=[grouping],
        ),
    ]
    if slips:
        rows.append(
            Row(id="tasks", label="Tasks", children=[_task_row(one, *standings[one.task]) for one in slips])
        )
    return ListView(
        title=_TITLE,
        rows=rows,
        refresh=_REFRESH,
        actions=[
            _action("Start from a task there…", "start"),
            _action("Sync now", "sync"),
            _action("Switch off", "off"),
        ],
        data={
            "isOn": True,
            "problem": tracker.problem and str(tracker.problem),
            "tracking": tracked and tracked.id,
            "project": ledger.project or None,
            "isGrouped": ledger.is_grouped,
            "links": {task: link.id for task, link in ledger.links.items() if link.id},
            "tasks": {task: words for task, (words, _) in standings.items()},
            "behind": behind,
        },
    )


def _connection_row(tracker: Tracker, behind: list[str]) -> Row:
    row = Row(id="app", label=NAME, detail="being asked", state="pending")
    if problem := tracker.problem:
        row.label, row.state = str(problem), "warning" if may_pass(problem) else "error"
        row.detail = f"{count(len(behind), 'task')} to catch up with" if behind else ""
    elif tracker.heard_at:
        row.detail, row.state = f"answered at {clock(tracker.heard_at)}", "done"
    row.actions = [
        _action("Sync now", "sync"),
        _action("Enter a token…", "connect"),
        _action("Disconnect", "disconnect"),
    ]
    return row


def _standing(tracker: Tracker, slip: Slip, behind: list[str]) -> tuple[str, Tone]:
    link: Link | None = tracker.ledger.links.get(slip.task)
    focus, tracked = tracker.focus, tracker.last.tracked
    if link and tracked and link.id in (tracked.id, tracked.parent_id):
        return "tracked", "working"
    if focus and focus.task == slip.task and focus.hindrance:
        return f"not tracked: {focus.hindrance}", "warning"
    if slip.task in behind or (focus and focus.task == slip.task and focus.is_owed and focus.is_fresh):
        return "to be sent", "pending"
    if not link:
        return "not linked", "plain"
    if link.is_gone:
        return "archived or deleted there", "stopped"
    if link.is_finished:
        return "done", "done"
    return (
        ("off Today" if link.left_today else "put aside", "paused") if link.is_aside else ("linked", "plain")
    )


def _task_row(slip: Slip, words: str, tone: Tone) -> Row:
    can_start = tone not in ("working", "done") and not slip.shelved
    rename = Action(title="Rename…", command=f"/rename-task {slip.task}", input="The new title")
    return Row(
        id=f"task/{slip.task}",
        label=slip.label,
        detail=f"{words} · {one_line(slip.title, 60)}",
        state=tone,
        actions=[*[_action("Track now", f"track {slip.task}")] * can_start, rename],
    )
