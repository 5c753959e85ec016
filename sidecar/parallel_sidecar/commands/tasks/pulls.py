"""`/pr`: a task's pull request, from its opening to its merge."""

import re
from pathlib import Path

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.tasks import babysit, finish, issues
from parallel_sidecar.commands.tasks.naming import usable_worktree, worktree_argument
from parallel_sidecar.commands.tasks.pulls_closing import close_merged
from parallel_sidecar.commands.tasks.pulls_opening import Opening
from parallel_sidecar.commands.tasks.pulls_order import FLAGS, Order, read_order
from parallel_sidecar.commands.tasks.pulls_view import current_view, linked_view
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.views import View

_OPENING = {"--ask", "--base=", "--template=", "--body-file=", "--new"}


async def pull_request(caller: Caller, first: str | None, rest: str | None) -> View:
    order = read_order(f"{first or ''} {rest or ''}".strip())
    worktree, remarks = await usable_worktree(caller, order.name)
    name, flags = worktree.name, order.flags
    seen = caller.workspace.pulls.by_task.get(name)
    if "--link=" in flags:
        return await _link(caller, worktree, flags["--link="])
    if not seen and (flag := min({"--push", "--close"} & flags.keys(), default="")):
        raise ParallelError(f"{flag} needs a pull request, and {name} has none. /pr {name} opens one.")
    if "--close" in flags:
        return await _close(caller, worktree)
    if seen and not (seen.state != "open" and "--new" in flags):
        return await with_progress(caller, "Pull request", lambda _: _tend(caller, worktree, order, remarks))
    if caller.workspace.pulls.is_merged_on_github(name):
        raise ParallelError(
            f"Run /pr {name} --close first, so that the new pull request does not repeat the merged one. "
            "A task with later work stays open."
        )

    async def open_one(dialog: Dialog) -> View:
        branch = await caller.workspace.isolation.branch(worktree, caller.seat)
        return await Opening(caller, branch, order, dialog).run()

    return await caller.dialogs.begin(open_one)


async def _tend(caller: Caller, worktree: Worktree, order: Order, notes: list[str]) -> View:
    workspace, name, flags = caller.workspace, worktree.name, order.flags.keys()
    seen, watch = workspace.pulls.by_task[name], workspace.watching.of(worktree, caller.seat)
    if flags & {"--push", "--ready"}:
        await watch.look(caller.seat)
        seen = workspace.pulls.by_task[name]
    if seen.state != "open" and (order.title or flags - {"--yes"}):
        raise ParallelError(f"#{seen.number} was {seen.state}. /pr {name} --new opens another.")
    if order.title or flags & _OPENING:
        raise ParallelError(f"{name} has the open pull request {seen.url}. Edit it there.")
    if "--push" in flags:
        remote = await workspace.isolation.push(worktree, caller.seat, seen.title)
        notes.append(f"Pushed {worktree.branch} to {remote}.")
        watch.expect_change()
    if "--ready" in flags and seen.is_draft:
        await _gh(caller, worktree).mark_ready(seen.url)
        watch.expect_change()
    return await current_view(caller, worktree, *notes)


async def _link(caller: Caller, worktree: Worktree, which: str) -> View:
    if not (found := re.fullmatch(r"(?:#?|https?://\S+/pull/)([0-9]{1,9})(?:[/#?]\S*)?", which)):
        raise ParallelError(f'--link takes a pull request\'s number or URL, not "{which[:60]}".')
    repository = await _gh(caller, worktree).repository()
    url = f"{repository.url}/pull/{found[1]}"
    if "://" in which and which[: found.end(1)].lower() != url.lower():
        raise ParallelError(f"That is not a pull request of {repository.url}. See gh repo set-default.")
    return await linked_view(caller, worktree, url)


async def _close(caller: Caller, worktree: Worktree) -> View:
    pulls, name = caller.workspace.pulls, worktree.name
    if pulls.by_task[name].state != "merged":
        await caller.workspace.watching.of(worktree, caller.seat).look(caller.seat)
    if not pulls.is_merged_on_github(name):
        seen = pulls.by_task[name]
        cause = "has work that came after" if seen.state == "merged" else "is not merged by"
        raise ParallelError(f"{name} {cause} #{seen.number}. /finish {name} has the ways to end the task.")
    return await close_merged(caller, worktree, finish.end)


def _gh(caller: Caller, worktree: Worktree) -> Gh:
    return Gh(caller.program_env(), Path(worktree.root))


COMMANDS = (
    Command(
        "pr",
        "Pull Request",
        "Push a worktree task and open a pull request through gh, or show the one that it has",
        pull_request,
        (
            worktree_argument("Which task"),
            Argument("flags title", "text", "Flags, and then a title", choices=fixed(**FLAGS), asked=False),
        ),
        details="You edit its title and body, and confirm; `--yes` skips that. It is a draft without "
        "`--ready`. `--ask` has its agent write the text, `--body-file=path` and `--template=name` give the "
        "body, and `--base=branch` the target. `--link=number` links one, `--push` adds later work to it, "
        "`--close` closes the task after its merge, and `--new` opens another.",
    ),
    *babysit.COMMANDS,
    *issues.COMMANDS,
)
