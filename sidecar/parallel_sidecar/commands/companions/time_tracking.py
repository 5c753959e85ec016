"""`/time-tracking`. What it does is loaded when it is first run."""

import functools

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import View

_VERBS = {
    "connect": ("[address]", "Enter the token, and switch it on"),
    "status": ("", "Show what is known, without asking the app"),
    "sync": ("", "Catch up with the app now"),
    "track": ("<task>", "Track a task now, in place of any other"),
    "start": ("[their task] [flags]", "Start a task from one of the app's"),
    "project": ("[name|none]", "Link this workspace to a project"),
    "group": ("<on|off>", "Put new tasks under one row"),
    "on": ("", "Switch it on in this workspace, with the saved token"),
    "off": ("", "Switch it off in this workspace"),
    "disconnect": ("", "Switch it off, and forget the token"),
}


async def time_tracking(caller: Caller, word: str | None, text: str | None) -> View:
    from parallel_sidecar.commands.companions import time_tracking_verbs

    verb = (word or "").lower()
    if verb and verb not in _VERBS:  # The word is not repeated, since it may be the token.
        raise ParallelError(
            f"/time-tracking takes one of: {', '.join(_VERBS)}. It asks for the token itself."
        )
    takes = _VERBS[verb][0] if verb else ""
    if (text and not takes) or (takes.startswith("<") and not text):
        raise ParallelError(f"Usage: /time-tracking {verb} {takes}".strip())
    return await caller.dialogs.begin(functools.partial(time_tracking_verbs.run, verb, caller, text or ""))


COMMANDS = (
    Command(
        "time-tracking",
        "Time Tracking",
        "Track the task that you are looking at in Super Productivity",
        time_tracking,
        (
            Argument(
                "action",
                "choice",
                "What to do",
                choices=fixed(**{verb: does for verb, (_, does) in _VERBS.items()}),
                asked=False,
            ),
            Argument("text", "text", "What the action needs", choices=fixed(), asked=False),
        ),
        details="Alone, it connects, or shows what is tracked. The actions: "
        + ", ".join(f"`{f'{verb} {takes}'.strip()}`" for verb, (takes, _) in _VERBS.items())
        + ".",
    ),
)
