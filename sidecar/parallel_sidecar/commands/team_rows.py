"""The words, rows and actions for an agent that several views share."""

from parallel_sidecar.fit import crew
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, Row, Tone
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.workspace import Workspace

_LEVELS = {
    "guarded": "its writes are checked first",
    "watched": "its writes are recorded afterwards",
    "guest": "only in Parallel's tools; its own tools count as another program",
}


def tone(member: Member) -> Tone:
    has_failed_checks = member.verification and member.verification.ok is False
    return "warning" if member.state == "done" and has_failed_checks else member.state


def task_rows(board: Board, lead: Member) -> list[Row]:
    return [
        Row(
            id=f"task/{lead.alias}/{task.name}",
            label=board.label(task.alias) or task.name,
            detail=f"{crew.standing(board, lead, task)} · {one_line(visible(task.task))}",
            state=tone(board.members[task.alias]) if task.alias else "error" if task.problem else "pending",
            agent=task.alias or None,
            actions=[Action(title="Timeline", command=f"/timeline {task.alias}")] * bool(task.alias),
        )
        for task in lead.tasks
    ]


def verification_rows(member: Member) -> list[Row]:
    if member.is_live or not (found := member.verification):
        return []
    state: Tone = "plain" if found.ok is None else "done" if found.ok else "warning"
    return [Row(id="verified", label=f"{found.words.capitalize()}: {visible(found.text)}", state=state)]


def runs_on(member: Member) -> str:
    return f"{member.model}, {member.level}" if member.level else member.model


def origin_rows(board: Board, member: Member) -> list[Row]:
    """For an agent that is another maker's, or that another agent started."""
    rows = [Row(id="parent", label=f"Started by {board.label(member.parent)}")] if member.parent else []
    if member.level:
        meaning = _LEVELS["guest" if member.is_guest else member.level]
        label = f"{member.level.capitalize()}: {member.model.partition(':')[2]}"
        rows.append(Row(id="level", label=label, detail=meaning))
    return rows


def worktree_rows(worktree: Worktree | None) -> list[Row]:
    if not worktree:
        return []
    detail = worktree.closed.ending if worktree.closed else f"{worktree.branch} → {worktree.base}"
    label = f"Worktree: {worktree.name}"
    return [Row(id="worktree", label=label, detail=visible(detail), actions=worktree_actions(worktree))]


def worktree_actions(worktree: Worktree | None) -> list[Action]:
    if not worktree or worktree.is_removed:
        return []
    titles = {"finish": "Finish"} | (
        {} if worktree.closed else {"open": "Open its worktree", "shell": "Terminal there"}
    )
    return [Action(title=title, command=f"/{name} {worktree.name}") for name, title in titles.items()]


def doing(member: Member) -> str:
    return member.gist or (member.status or member.action if member.is_live else "")


def rating_rows(workspace: Workspace, member: Member) -> list[Row]:
    """Without scores: only the report can tell whether they still hold."""
    if not (rating := workspace.ratings.by_rater.get(member.alias)):
        return []
    label = "Its own rating" if rating.origin == "self" else "Its report"
    actions = [Action(title="Open", command=f"/rating {member.alias}")]
    return [Row(id="rating", label=label, detail=count(len(rating.findings), "finding"), actions=actions)]


def agent_actions(member: Member) -> list[Action]:
    if member.is_homeless:
        return [Action(title="Timeline", command=f"/timeline {member.alias}")]
    controls = ["Resume" if member.state == "paused" else "Pause", "Stop", "Follow"] if member.is_live else []
    controls += ["Resume"] * (member.state in ("stopped", "error")) + ["Undo", "Commit"] * member.has_changes
    controls += ["Reasoning"] * ("reasoning_update" in member.extra_tools and not member.role)
    inputs = {"Commit": "The commit message; by default the task"}
    timeline, *others = (
        Action(title=title, command=f"/{title.lower()} {member.alias}", input=inputs.get(title))
        for title in ("Timeline", "Diff", *controls, *["Tour", "Review"] * member.has_changes)
    )
    send = Action(title="Send a message", command=f"/send {member.alias}", input=f"Message to {member.label}")
    return [timeline, send, *others]
