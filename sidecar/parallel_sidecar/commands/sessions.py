"""Commands for sessions: which agents and notes are on show."""

import time

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import SessionEntered, SessionSaved
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View
from parallel_sidecar.team.board import Board, Member


async def save(caller: Caller, name: str | None) -> View:
    board = caller.board
    name = one_line(name or board.sessions[board.session].name or _when(time.time()), 60)
    if name.isdigit() or name.lower() in ("new", "latest") or "--force" in name:
        raise ParallelError(f'"{name}" means something else to /session. Pick another name.')
    caller.workspace.journal.record(SessionSaved(name=name))
    return MessageView(
        text=f'Saved session {board.session} as "{name}".', data={"session": board.session, "name": name}
    )


async def sessions(caller: Caller) -> View:
    board, rows, data = caller.board, [], []
    for number, members in _by_recency(board).items():
        session, is_current = board.sessions[number], number == board.session
        title = session.name or one_line(members[0].task if members else "(empty)", 60)
        rows.append(
            Row(
                id=str(number),
                label=f"{number}. {title}",
                detail=", ".join(
                    [count(len(members), "agent"), _when(session.active_at), *["current"] * is_current]
                ),
                actions=[] if is_current else [Action(title="Load", command=f"/session {number}")],
            )
        )
        agents = [member.alias for member in members]
        data.append({"number": number, "name": session.name or None, "current": is_current, "agents": agents})
    return ListView(title="Sessions", rows=rows, refresh="/sessions", data={"sessions": data})


async def switch(caller: Caller, first: str, rest: str | None) -> View:
    words = f"{first} {rest or ''}".split()
    board, wanted = caller.board, " ".join(word for word in words if word != "--force")
    if (number := _number_of(board, wanted)) == board.session:
        return MessageView(text=f"Session {number} is the current one.", data={"session": number})

    async def script(dialog: Dialog) -> View:
        if board.live() and "--force" not in words:
            busy = f"Still at work: {', '.join(member.label for member in board.live())}."
            if caller.options.terminal or not dialog.is_drawn:
                raise ParallelError(f"{busy} /session {wanted} --force stops them.")
            await dialog.confirm("Switch the session now?", busy, "Stop them and switch", "--force")
        # Another client may have made a session while the question was open.
        return await _enter(caller, _number_of(board, wanted))

    return await caller.dialogs.begin(script)


async def _enter(caller: Caller, number: int) -> View:
    board = caller.board
    live = [member.alias for member in board.live()]
    await caller.workspace.team.stop(live, "Stopped for another session.")
    caller.workspace.journal.record(SessionEntered(session=number))
    text = f"Session {number}, with {count(len(board.listed()), 'agent')}. The tree is as it was."
    return MessageView(text=text, data={"session": number})


async def restore(caller: Caller, name: str) -> View:
    members = (
        [m for m in caller.board.listed() if m.interrupted]
        if name.lower() == "all"
        else [caller.board.find(name)]
    )
    if not members:
        raise ParallelError("No agent was interrupted. Name the one to restore.")
    for member in members:
        if member.is_live:
            raise ParallelError(f"{member.label} is at work already.")
        await caller.workspace.restore(member, caller.seat)
    return MessageView(text=f"Restored {', '.join(member.label for member in members)}.")


def _by_recency(board: Board) -> dict[int, list[Member]]:
    """The sessions that are worth listing, with their agents."""
    found: dict[int, list[Member]] = {
        n: [] for n in sorted(board.sessions, key=lambda n: -board.sessions[n].active_at)
    }
    for member in board.members.values():
        if not member.cleared:
            found[member.session].append(member)
    return {
        n: members for n, members in found.items() if members or n == board.session or board.sessions[n].name
    }


def _number_of(board: Board, wanted: str) -> int:
    known = _by_recency(board)
    if wanted.lower() == "new":
        return max(board.sessions) + 1
    if wanted.lower() == "latest":
        return next((number for number, members in known.items() if members), board.session)
    for number in known:
        if wanted and wanted.casefold() in (str(number), board.sessions[number].name.casefold()):
            return number
    raise ParallelError(f'There is no session "{wanted}". /sessions lists them.')


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at or time.time()))


def _choices(caller: Caller) -> dict[str, str]:
    stored = {str(number): caller.board.sessions[number].name for number in _by_recency(caller.board)}
    return {"new": "Start an empty one", "latest": "The last that agents worked in"} | stored


def _restorable(caller: Caller) -> dict[str, str]:
    """Those of other sessions too, latest first."""
    board = caller.board
    ended = [m for members in _by_recency(board).values() for m in reversed(members) if not m.is_live]
    everyone = {"all": "Those that a crash interrupted"} if any(m.interrupted for m in board.listed()) else {}
    return everyone | {
        m.alias: f"{m.name if m.name != m.alias else one_line(m.task, 60)} ({m.state}, session {m.session})"
        for m in ended
    }


COMMANDS = (
    Command(
        "save",
        "Save Session",
        "Name the current session, which keeps it from being pruned by age",
        save,
        (Argument("name", "text", "A name; by default the time"),),
    ),
    Command("sessions", "List Sessions", "List the sessions, latest first", sessions),
    Command(
        "session",
        "Switch Session",
        "Load a session by number or name, or start a new one",
        switch,
        (
            Argument("n|latest|new", "choice", "Which session", required=True, choices=_choices),
            Argument(
                "--force",
                "text",
                "Stop agents",
                choices=fixed(**{"--force": "Stop agents at work"}),
                asked=False,
            ),
        ),
        details="No file changes. With agents at work it needs `--force`, which stops them; an editor asks "
        "instead.",
    ),
    Command(
        "restore",
        "Restore an Agent",
        "Bring an agent back with its task, mode, model and conversation",
        restore,
        (Argument("agent", "agent", "Which agent", required=True, choices=_restorable),),
        details="`all` restores those that a crash interrupted. No command is run a second time.",
    ),
)
