"""What agents say they left undone: listing it, sending it back, and showing it before a commit."""

from collections.abc import Mapping, Sequence

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_argument, first_word
from parallel_sidecar.commands.dialog import Cancelled, Dialog
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import LooseEndsSet
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import Action, Choice, ListView, MessageView, Row, View
from parallel_sidecar.team.board import Member

USAGE = "Usage: /loose-ends [agent|all] [send|dismiss] [number]"
Ends = Mapping[str, Sequence[str]]
"""By agent."""


async def loose_ends(caller: Caller, name: str | None, text: str | None) -> View:
    name = name or "all"
    if name.lower() in ("send", "dismiss"):
        raise ParallelError(f"Say whose first. {USAGE}")
    everyone = name.lower() == "all"
    members = caller.board.listed() if everyone else [caller.board.find(name)]
    word, ends = "all" if everyone else members[0].alias, ends_of(members)
    if not text:
        return _listing(caller, word, ends)
    verb, which = first_word(text)
    if verb.lower() not in ("send", "dismiss") or (which and everyone):
        raise ParallelError(USAGE)
    if which:
        ends = {word: [_one_of(members[0], which)]}
    if not ends:
        raise ParallelError("There are no loose ends.")
    if verb.lower() == "send":
        return await send_back(caller, ends)
    for alias, own in ends.items():
        _drop(caller, caller.board.members[alias], own)
    return MessageView(text=f"Dismissed {count(sum(map(len, ends.values())), 'loose end')}.")


def ends_of(members: Sequence[Member]) -> dict[str, list[str]]:
    return {member.alias: member.loose_ends for member in members if member.loose_ends}


def listed(caller: Caller, ends: Ends) -> str:
    return "\n".join(f"- {caller.board.label(alias)}: {end}" for alias, own in ends.items() for end in own)


def actions_for(alias: str, end: str) -> list[Action]:
    """They name it by its text, since the numbers shift."""
    return [
        Action(title="Send back", command=f"/loose-ends {alias} send {end}"),
        Action(title="Dismiss", command=f"/loose-ends {alias} dismiss {end}"),
    ]


async def ask_before_commit(caller: Caller, dialog: Dialog, ends: Ends) -> View | None:
    """None if the commit should go ahead."""
    choices = [
        Choice(value="commit", title="Commit anyway"),
        Choice(value="send", title="Send them back", detail="Nothing is committed"),
        Choice(value="cancel", title="Cancel"),
    ]
    title = f"Commit with {count(sum(map(len, ends.values())), 'loose end')}?"
    answer = await dialog.ask(title, listed(caller, ends), choices)
    if answer == "cancel":
        raise Cancelled
    return await send_back(caller, ends, " Nothing was committed.") if answer == "send" else None


async def send_back(caller: Caller, ends: Ends, remark: str = "") -> View:
    said = []
    for alias, own in ends.items():
        member = caller.board.members[alias]
        tree = await caller.workspace.tree_of(member)
        # If it cannot be continued, none is dropped.
        caller.workspace.team.equip(caller.seat, member.model if member.pinned else None)
        _drop(caller, member, own)
        text = "\n".join(["Finish these loose ends of yours, or say why not:", *(f"- {end}" for end in own)])
        await caller.workspace.team.send(member, caller.seat, tree, text)
        said.append(f"Sent {count(len(own), 'loose end')} back to {member.label}.")
    return MessageView(text=" ".join(said) + remark, data={"sent": dict(ends)})


def _listing(caller: Caller, word: str, ends: Ends) -> View:
    def for_all(whose: str, named: str = "") -> list[Action]:
        return [
            Action(title=f"Send all{named} back", command=f"/loose-ends {whose} send"),
            Action(title=f"Dismiss all{named}", command=f"/loose-ends {whose} dismiss"),
        ]

    rows = [
        Row(
            id=alias,
            label=caller.board.label(alias),
            detail=one_line(caller.board.members[alias].task),
            agent=alias,
            # With one agent, the list's own actions do the same.
            actions=for_all(alias, f" of {alias}") if len(ends) > 1 else [],
            children=[
                Row(id=f"{alias}/{n}", label=f"{n}. {end}", state="pending", actions=actions_for(alias, end))
                for n, end in enumerate(own, 1)
            ],
        )
        for alias, own in ends.items()
    ]
    return ListView(
        title="Loose ends",
        rows=rows,
        empty="No loose ends.",
        refresh=f"/loose-ends {word}",
        actions=for_all(word) if rows else [],
        data={"looseEnds": dict(ends)},
    )


def _one_of(member: Member, which: str) -> str:
    known = {str(n): end for n, end in enumerate(member.loose_ends, 1)} | {
        end: end for end in member.loose_ends
    }
    if which not in known:
        raise ParallelError(f'{member.label} has no loose end "{one_line(which, 60)}". See /loose-ends.')
    return known[which]


def _drop(caller: Caller, member: Member, ends: Sequence[str]) -> None:
    left = [end for end in member.loose_ends if end not in ends]
    caller.workspace.journal.record(LooseEndsSet(agent=member.alias, loose_ends=left))


COMMANDS = (
    Command(
        "loose-ends",
        "Show Loose Ends",
        "List what agents say they left undone, send it back, or dismiss it",
        loose_ends,
        (
            agent_argument("Whose loose ends", everyone="Every agent's"),
            Argument(
                "send|dismiss number",
                "text",
                "What to do",
                choices=lambda _: {"send": "Send them back", "dismiss": "Drop them"},
                asked=False,
            ),
        ),
        details="`/loose-ends a1 send 2` sends one back, and `/loose-ends all send` all of them.",
    ),
)
