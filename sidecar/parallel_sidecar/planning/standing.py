"""Which lane of the board a task is in, why, and since when."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from parallel_sidecar.fit import lead
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning.ideas import OpenIdea
from parallel_sidecar.planning.marks import Marks
from parallel_sidecar.protocol.events import PromptOpened, PullRequestSeen
from parallel_sidecar.protocol.views import Tone
from parallel_sidecar.team.board import Member

Lane = Literal["needs-you", "stopped", "working", "in-pull-request", "ready-to-merge", "snoozed"]
LANES: dict[Lane, str] = {
    "needs-you": "Needs you",
    "stopped": "Stopped",
    "working": "Working",
    "in-pull-request": "In pull request",
    "ready-to-merge": "Ready to merge",
    "snoozed": "Snoozed",
}


class Standing(NamedTuple):
    lane: Lane
    reason: str
    since: float
    tone: Tone


class Facts(NamedTuple):
    task: Task
    marks: Marks
    prompts: Iterable[PromptOpened] = ()
    """All that are open, oldest first."""
    pull: PullRequestSeen | None = None
    is_babysat: bool = False
    idea: OpenIdea | None = None


def standing(facts: Facts, now: float) -> Standing:
    """By the first rule that fits."""
    task, marks, pull, idea = facts.task, facts.marks, facts.pull, facts.idea
    shelved = marks.shelved.get(task.id)
    if task.worktree and task.worktree.problem:
        failed_at = marks.failed_at.get(task.id, task.worktree.added_at)
        return Standing("needs-you", f"closing failed: {task.worktree.problem}", failed_at, "error")
    if shelved and shelved.how == "snoozed" and (shelved.until is None or now < shelved.until):
        return Standing("snoozed", "snoozed", shelved.at, "paused")
    if prompt := prompt_of(task, idea, facts.prompts):
        return Standing("needs-you", prompt.title, prompt.at, "waiting")
    if not idea and (member := unseen(task, marks)):  # A turn's result goes to the other participants.
        return _result(member)
    if shelved and shelved.how == "minimized":
        return Standing("snoozed", "minimized", shelved.at, "paused")
    if idea:
        return Standing("working", idea.progress or "starting", idea.since, "working")
    if active := [member for member in task.live if member.state != "paused"]:
        doing = active[-1].detail or active[-1].status or active[-1].action
        return Standing("working", doing or "working", active[0].started_at, "working")
    if pull and pull.state == "open":
        return _in_pull_request(pull, facts.is_babysat)
    return _stopped(task, pull)


def prompt_of(task: Task, idea: OpenIdea | None, prompts: Iterable[PromptOpened]) -> PromptOpened | None:
    if idea and idea.question:
        return idea.question
    return next((one for one in prompts if any(one.agent == member.alias for member in task.members)), None)


def does_the_work(member: Member) -> bool:
    """A reviewer only looks at it, and its report is announced."""
    return member.role in ("", lead.NAME)


def unseen(task: Task, marks: Marks) -> Member | None:
    """The first whose result or error awaits review. A child's goes to the agent that started it."""
    seen_at, aliases = marks.seen_at.get(task.id, 0), {member.alias for member in task.members}
    ended = (
        member
        for member in task.members
        if member.state in ("done", "error")
        and (member.ended_at or 0) > seen_at
        and does_the_work(member)
        and (member.parent or member.lead) not in aliases
    )
    return min(ended, key=lambda member: member.ended_at or 0, default=None)


def _result(member: Member) -> Standing:
    tone: Tone = "done"
    verdict = f"done, {member.verification.words}" if member.verification else "done"
    if member.state == "error":
        verdict, tone = "failed", "error"
    elif member.verification and member.verification.ok is False:
        tone = "warning"
    return Standing("needs-you", f"{verdict}: {member.gist}".removesuffix(": "), member.ended_at or 0, tone)


def _in_pull_request(pull: PullRequestSeen, is_babysat: bool) -> Standing:
    name = f"#{pull.number}"
    faults = ["failing checks"] * (pull.checks == "failing") + ["conflicts"] * pull.has_conflicts
    if pull.is_mergeable:
        return Standing("ready-to-merge", f"{name} can be merged", pull.at, "done")
    if pull.changes_requested:
        return Standing("needs-you", f"{name} has changes requested", pull.at, "warning")
    if faults and not is_babysat:
        return Standing("needs-you", f"{name} has {' and '.join(faults)}", pull.at, "error")
    if faults:
        reason = f"{name} has {' and '.join(faults)}, which Babysit is handling"
    elif pull.checks == "pending":
        reason = f"{name} waits for its checks"
    else:
        reason = f"{name} is a draft" if pull.is_draft else f"{name} is open"
    return Standing("in-pull-request", reason, pull.at, "pending")


def _stopped(task: Task, pull: PullRequestSeen | None) -> Standing:
    times = [member.ended_at or member.started_at for member in task.members]
    since = max([*times, task.worktree.added_at if task.worktree else 0])
    if task.live:
        return Standing("stopped", "paused", since, "paused")
    if pull:
        return Standing("stopped", f"#{pull.number} was {pull.state}", pull.at, "stopped")
    if task.worktree and task.worktree.closed:
        return Standing("stopped", task.worktree.closed.ending, task.worktree.closed.at, "stopped")
    last = max(filter(does_the_work, task.members), key=lambda member: member.ended_at or 0, default=None)
    reason = ("failed" if last.state == "error" else last.state) if last else "no agent yet"
    return Standing("stopped", reason, since, "stopped")
