"""`/screenshots`. Its work is in `screenshots_taking.py`, which loads when it is first run."""

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import View


async def screenshots(caller: Caller, first: str, second: str | None) -> View:
    from parallel_sidecar.commands.companions.screenshots_taking import Sitting

    name, flag = (second or "", first) if first.startswith("--") else (first, second or "")
    return await Sitting(caller, caller.workspace.isolation.tasks.find(name)).begin(flag)


def _task_names(caller: Caller) -> dict[str, str]:
    tasks = reversed(caller.workspace.isolation.tasks.listed())
    changing = (task for task in tasks if task.worktree or any(one.has_changes for one in task.members))
    return {task.id: one_line(visible(task.title), 60) for task in changing}


_FLAGS = {
    "--show": "The last pictures",
    "--again": "Run the last commands again",
    "--propose": "Have an agent propose anew",
}
COMMANDS = (
    Command(
        "screenshots",
        "Take Before and After Screenshots",
        "Take a before and an after picture of each page that a task touched",
        screenshots,
        (
            Argument("task", "choice", "Which task", required=True, choices=_task_names),
            Argument("flag", "choice", "What to do", choices=fixed(**_FLAGS), asked=False),
        ),
        details="An agent proposes the commands that serve both versions, and you approve them. "
        "`--show` shows the last pictures, `--again` takes them again, and `--propose` asks anew. It needs "
        "the extra `preview` and Chromium.",
    ),
)
