"""`/babysit`."""

from pathlib import Path

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.tasks.naming import worktree_argument, worktree_meant
from parallel_sidecar.commands.tasks.pulls_view import pull_facts
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.babysit import ATTEMPTS, require_own
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import BabysitSwitched
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.team.seat import Seat

_WAYS = {"on": "Switch it on, or start afresh when it is stuck", "off": "Switch it off"}


async def babysit(caller: Caller, name: str | None, way: str | None) -> View:
    if name and not way and name.lower() in _WAYS:
        name, way = None, name
    if (way := (way or "on").lower()) not in _WAYS:
        raise ParallelError(f'Babysit is on or off, not "{way[:60]}". Usage: /babysit [task] [on|off]')
    worktree, workspace = worktree_meant(caller, name), caller.workspace
    if worktree.closed or worktree.name not in workspace.pulls.by_task:
        raise ParallelError(
            f"{worktree.name} has no open pull request. /pr {worktree.name} opens or links one."
        )
    if way == "on":
        text = await _switch_on(caller, worktree)
    else:
        workspace.journal.record(BabysitSwitched(worktree=worktree.name, is_on=False))
        text = f"Babysit is off for {worktree.name}. An agent at work goes on, but nothing more is pushed."
    return MessageView(text=text, data=pull_facts(caller, worktree))


async def _switch_on(caller: Caller, worktree: Worktree) -> str:
    workspace, name, seat = caller.workspace, worktree.name, caller.seat
    watch = workspace.watching.of(worktree, seat)
    pull = await watch.look(seat)
    if pull.state != "OPEN":
        raise ParallelError(f"#{pull.number} was {pull.state.lower()}, so there is nothing to babysit.")
    await require_own(Gh(caller.program_env(), Path(worktree.root)), pull)
    watch.seat = watch.babysit.seat = Seat(seat.env, seat.approvals, secrets=seat.secrets)
    if not workspace.pulls.is_babysat(name):
        workspace.journal.record(BabysitSwitched(worktree=name, is_on=True))
    watch.expect_change()
    return (
        f"Babysit is on for #{pull.number}. Failed checks and conflicts go to its agent, up to {ATTEMPTS} "
        f"times in a row, and each fix is committed and pushed without a question. "
        f"/babysit {name} off ends it."
    )


COMMANDS = (
    Command(
        "babysit",
        "Babysit a Pull Request",
        "Send a pull request's failed checks and conflicts to its agent, and push the fixes",
        babysit,
        (
            worktree_argument("Which task"),
            Argument("on|off", "choice", "On or off", choices=fixed(**_WAYS), asked=False),
        ),
        details="It is only for your own pull requests, makes three attempts, and never forces a push.",
    ),
)
