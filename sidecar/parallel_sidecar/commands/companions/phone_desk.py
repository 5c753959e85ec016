"""The commands that a phone may run, and their views as a phone gets them."""

import functools
import re
from collections.abc import Awaitable, Callable

from parallel_sidecar.commands import table
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.companions.phone_feed import PhoneFeed
from parallel_sidecar.companions.phone.access import Refused
from parallel_sidecar.companions.phone.web import Emit, Json
from parallel_sidecar.protocol.methods import DocumentPiece, Ready, Secret, Terminal
from parallel_sidecar.protocol.views import Action, DiffView, ListView, MessageView, View
from parallel_sidecar.team.prompts import ALWAYS
from parallel_sidecar.team.seat import Approvals, Seat

# Each command, with what may follow its name. A raw timeline is left out, since it holds whole prompts.
_READING = {
    "tasks": r"( .*)?",
    "agents": r"( \S+)?",
    "board": "",
    "prompts": r"( [0-9]+)?",
    "timeline": r"( (?!(?i:raw)$)\S+)?",
    "diff": r"( \S+){0,2}",
}
_ACTING = {
    "send": r" \S+( .*)?",
    "answer": r" [0-9]+( .*)?",
    **dict.fromkeys(("pause", "resume", "stop"), r"( \S+)?"),
    "seen": r" [^\s@]+",  # With an @, it is another workspace's task.
}


def _is_among(commands: dict[str, str], line: str) -> bool:
    return any(re.fullmatch(f"/{name}{rest}", line, re.DOTALL) for name, rest in commands.items())


def _is_allowed_to_act(line: str) -> bool:
    """To allow a command for good is to change a setting."""
    words = line.casefold().split()
    is_lasting = words[:1] == ["/answer"] and words[2:] == ALWAYS.casefold().split()
    return _is_among(_ACTING, line) and not is_lasting


class PhoneDesk:
    def __init__(self, opener: Caller) -> None:
        self._opener = opener

    async def act(self, line: str) -> Json:
        if not _is_allowed_to_act(line):
            raise Refused(403, "A phone cannot do that. Use your editor.")
        # An agent takes the mode of whoever continues it, and nothing from a phone runs unasked.
        opener = self._opener
        mode = opener.seat.approvals.mode(opener.settings())
        approvals = Approvals("auto-safe" if mode == "yolo" else mode)
        view = await self._run(Seat(opener.seat.env, approvals, secrets=opener.seat.secrets), line)
        return _for_a_phone(view.as_json(), is_paired=True)

    def watch(self, line: str, *, is_paired: bool) -> Callable[[Emit], Awaitable[None]]:
        if not _is_among(_READING, line):
            raise Refused(403, "A phone cannot show that. Use your editor.")
        about = {"workspace": self._opener.tree.root.name, "paired": is_paired, "reading": list(_READING)}

        async def follow(emit: Emit) -> None:
            await emit({"about": about})
            feed = PhoneFeed(self._opener.workspace, functools.partial(self._look, line))
            await feed.run(lambda news: emit(_for_a_phone(news, is_paired=is_paired)))

        return follow

    async def _look(self, line: str) -> View:
        # Unattended, a look changes nothing: it does not even count a result as seen.
        seat = Seat(self._opener.seat.env, attended=False)
        view = await self._run(seat, re.sub(r"^/tasks", "/tasks --here", line))  # No other workspace's.
        if isinstance(view, DiffView) and not await self._is_on_the_branch(view):
            return MessageView(level="error", text="A phone shows only the commits of the current branch.")
        if not isinstance(view, ListView):
            return view
        view.subtitle = view.subtitle and view.subtitle.replace("--here ", "")
        if line == "/tasks":  # To the phone, that is no filter.
            view.subtitle, view.actions = None, [one for one in view.actions if one.input]
        elif line == "/agents":  # The page has no room for another tab.
            view.actions.append(Action(title="Claims and notes", command="/board"))
        return view

    async def _is_on_the_branch(self, view: DiffView) -> bool:
        """A stash can hold ignored files, and the reflog a password that was amended away."""
        commit = re.match(r"/diff ([0-9a-f]{12})(?: |$)", view.refresh or "")
        if not commit or self._opener.workspace.isolation.worktrees.named(commit[1]):
            return True
        fork = await self._opener.tree.git.past.fork(commit[1])
        return bool(fork and fork[1].startswith(commit[1]))

    async def _run(self, seat: Seat, line: str) -> View:
        opener = self._opener
        return await table.run_line(
            Caller(opener.workspace, opener.tree, opener.folder, seat, _Nowhere()), line
        )


def _for_a_phone(part: Json, *, is_paired: bool) -> Json:
    """Without the facts for `--json`, and with only the actions that this phone may take."""

    def is_offered(line: str) -> bool:
        # An answer is given under the whole prompt, not on a row that stands for it.
        is_out_of_place = line.startswith("/answer ") and part.get("kind") != "prompt"
        may_act = is_paired and _is_allowed_to_act(line) and not is_out_of_place
        return may_act or _is_among(_READING, line)

    def trimmed(value: object) -> object:
        if isinstance(value, list):
            return list(map(trimmed, value))
        return _for_a_phone(value, is_paired=is_paired) if isinstance(value, dict) else value

    kept = {name: trimmed(value) for name, value in part.items() if name not in ("data", "actions")}
    if "actions" in part:
        kept["actions"] = [one for one in part["actions"] if is_offered(one["command"])]
    return kept


class _Nowhere:
    """None of these commands sends anything beside its answer."""

    def send_piece(self, piece: DocumentPiece) -> None: ...

    def say_ready(self, ready: Ready) -> None: ...

    def open_terminal(self, terminal: Terminal) -> None: ...

    async def store_secret(self, secret: Secret) -> bool:
        return False
