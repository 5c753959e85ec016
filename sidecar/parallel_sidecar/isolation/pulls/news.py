"""What the human is told when a pull request changes."""

from parallel_sidecar.isolation.pulls.answers import Pull
from parallel_sidecar.protocol.events import PullRequestSeen
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.views import Action


def news_of(pull: Pull, before: PullRequestSeen, now: PullRequestSeen, *, is_babysat: bool) -> Ready | None:
    task = now.worktree
    subject, actions = f"Pull request #{now.number} ({task})", [Action(title="Show", command=f"/pr {task}")]
    if now.state == "merged":
        close = Action(title="Close the task", command=f"/pr {task} --close")
        return Ready(text=f"{subject} was merged. {close.command} closes the task.", actions=[close])
    if now.state == "closed":
        return Ready(level="warning", text=f"{subject} was closed without a merge.", actions=actions)
    has_settled = (now.checks, now.head) != (before.checks, before.head)
    bad, good = [], []
    if has_settled and now.checks == "failing":
        bad.append(f"checks failed ({one_line(', '.join(one.label for one in pull.failures), 200)})")
    if now.has_conflicts and not before.has_conflicts:
        bad.append(f"it conflicts with {now.base}")
    if bad and not is_babysat:
        actions.append(Action(title="Babysit", command=f"/babysit {task} on"))
    if now.changes_requested and not before.changes_requested:
        bad.append("changes were requested")
    if has_settled and now.checks == "passing":
        good.append("checks passed")
    if now.is_mergeable and not before.is_mergeable:
        good.append("it is ready to merge")
    if not (bad or good):
        return None
    text = f"{subject}: {', and '.join([*good, *bad])}."
    return Ready(level="warning" if bad else "info", text=text, actions=actions)
