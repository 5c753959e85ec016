"""Closing a task whose pull request was merged on GitHub."""

import contextlib
from collections.abc import Awaitable, Callable

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tasks.pulls_view import pull_facts
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.landing import Landing
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import Ending
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import MessageView

End = Callable[[Caller, Worktree, Ending], Awaitable[MessageView]]


async def was_merged_on_github(caller: Caller, worktree: Worktree) -> bool:
    """That may have been a moment ago. If GitHub is out of reach, what was last heard from it counts."""
    pulls = caller.workspace.pulls
    if (seen := pulls.by_task.get(worktree.name)) and seen.state == "open":
        with contextlib.suppress(ParallelError):
            await caller.workspace.watching.of(worktree, caller.seat).look(caller.seat)
    return pulls.is_merged_on_github(worktree.name)


async def close_merged(caller: Caller, worktree: Worktree, end: End) -> MessageView:
    """`end` is how `/finish` ends a task."""
    workspace = caller.workspace
    landing = Landing(
        workspace.isolation, workspace.trees, caller.seat, workspace.pulls.by_task[worktree.name]
    )

    async def work() -> MessageView:
        said, has_more = await landing.take_in(worktree)
        if has_more:
            return MessageView(text=visible("\n".join(said)), data=pull_facts(caller, worktree))
        view = await end(caller, worktree, "merged")
        view.text = "\n".join([*map(visible, said), view.text])
        return view

    return await workspace.chores.see_through(work())
