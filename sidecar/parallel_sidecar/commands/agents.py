"""Commands that steer agents."""

from parallel_sidecar.commands.command import (
    Argument,
    Caller,
    Command,
    agent_argument,
    agent_names,
)
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.team.board import Member


async def send(caller: Caller, name: str, text: str) -> View:
    if caller.workspace.companions.picks and (
        members := caller.board.live() if name.lower() == "all" else [caller.board.find(name)]
    ):
        from parallel_sidecar.commands.companions.preview_sending import send_with_picks

        return await caller.dialogs.begin(lambda dialog: send_with_picks(caller, members, text, dialog))
    if name.lower() != "all":
        member = caller.board.find(name)
        verb = "Sent to" if member.is_live else "Continuing"
        await _send(caller, member, text)
        return MessageView(
            text=f"{verb} {member.label}." + " It is paused; see /resume." * (member.state == "paused")
        )
    live = caller.board.live()
    for member in live:
        caller.workspace.team.running[member.alias].agent.steer(text)
    if not live:
        return MessageView(
            level="warning", text="No agent is at work. Name one to continue its conversation."
        )
    return MessageView(text=f"Sent to {_labels(live)}.")


async def pause(caller: Caller, name: str | None) -> View:
    members = _chosen(caller, name, caller.board.live(), "at work")
    for member in members:
        caller.workspace.team.running[member.alias].agent.pause()
    return MessageView(text=f"Paused {_labels(members)}. A command that is running will finish first.")


async def resume(caller: Caller, name: str | None) -> View:
    paused = [member for member in caller.board.live() if member.state == "paused"]
    halted = [member for member in caller.board.listed() if member.state in ("stopped", "error")]
    by_name = name is not None and name.lower() != "all"
    members = _chosen(caller, name, paused + halted if by_name else paused or halted, "paused or stopped")
    for member in members:
        if run := caller.workspace.team.running.get(member.alias):
            run.agent.resume()
        else:
            await _send(caller, member, "Continue.")
    return MessageView(text=f"Resumed {_labels(members)}.")


async def stop(caller: Caller, name: str | None) -> View:
    decks, ideas = caller.workspace.decks.loaded, list[str]()
    if decks and (name or "").lower() == "all":
        ideas = await decks.stop_all()
    members = caller.board.live() if ideas else _chosen(caller, name, caller.board.live(), "at work")
    await caller.workspace.team.stop([member.alias for member in members], "Stopped by the human.")
    stopped = ", ".join([*ideas, *(member.label for member in members)])
    return MessageView(text=f"Stopped {stopped}. The changes so far stay in the tree.")


async def follow(caller: Caller, name: str | None) -> View:
    if (name or "").lower() == "off" or (not name and caller.following):
        caller.following = None
        return MessageView(text="Following nobody.")
    member, *others = _chosen(caller, name, caller.board.live(), "at work")
    if others:
        raise ParallelError("Follow one agent at a time.")
    caller.following = member.alias
    return MessageView(text=f"Following {member.label} until you type.")


async def copy(caller: Caller, name: str | None) -> View:
    members = [caller.board.find(name)] if name else caller.board.listed()
    if not (ended := [member for member in members if not member.is_live and member.detail]):
        raise ParallelError("There is no result yet.")
    latest = max(ended, key=lambda member: member.ended_at or 0)
    data = {"alias": latest.alias, "result": latest.detail}
    return MessageView(text=f"Copied the result of {latest.label}.", clipboard=latest.detail, data=data)


async def clear(caller: Caller) -> View:
    return MessageView(text=f"Cleared {count(len(caller.workspace.team.clear()), 'finished agent')}.")


async def _send(caller: Caller, member: Member, text: str) -> None:
    tree = await caller.workspace.tree_of(member)
    await caller.workspace.team.send(member, caller.seat, tree, text)


def _chosen(caller: Caller, name: str | None, eligible: list[Member], condition: str) -> list[Member]:
    if name and name.lower() != "all":
        member = caller.board.find(name)
        if member not in eligible:
            raise ParallelError(f"{member.label} is not {condition}: its state is {member.state}.")
        return [member]
    if not eligible:
        raise ParallelError(f"No agent is {condition}.")
    if not name and len(eligible) > 1:
        raise ParallelError(f"Name one of {_labels(eligible)}, or all.")
    return eligible


def _labels(members: list[Member]) -> str:
    return ", ".join(member.label for member in members)


_WHO = (agent_argument("Which agent", everyone="Every agent"),)
_ONLY_ONE = "The name is optional when only one agent fits."

COMMANDS = (
    Command(
        "send",
        "Send a Message",
        "Steer an agent at once; `@a1 text` is short for it",
        send,
        (
            agent_argument("To whom", required=True, everyone="Every agent at work"),
            Argument("text", "text", "Your message", required=True),
        ),
        details="A message cuts the model call in flight short. One to a finished agent continues its "
        "conversation; one to `all` wakes none.",
    ),
    Command("pause", "Pause", "Hold an agent before its next action", pause, _WHO, details=_ONLY_ONE),
    Command(
        "resume", "Resume", "Let a paused, stopped or failed agent go on", resume, _WHO, details=_ONLY_ONE
    ),
    Command(
        "stop", "Stop", "Stop an agent and its commands; its changes stay", stop, _WHO, details=_ONLY_ONE
    ),
    Command(
        "clear",
        "Clear Finished Agents",
        "Take finished agents off the lists; their lines keep their author",
        clear,
    ),
    Command(
        "follow",
        "Follow an Agent",
        "Move the editor's view with an agent until you type",
        follow,
        (
            Argument(
                "agent|off",
                "agent",
                "Whom to follow",
                choices=lambda caller: agent_names(caller) | {"off": "Nobody"},
            ),
        ),
    ),
    Command(
        "copy",
        "Copy the Latest Result",
        "Copy the latest result to the clipboard; `prl` prints it",
        copy,
        (Argument("agent", "agent", "Whose result", choices=agent_names),),
    ),
)
