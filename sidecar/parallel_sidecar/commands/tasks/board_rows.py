"""The board's tasks, from every workspace, and their rows."""

import time
from typing import Any, NamedTuple

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.team_rows import worktree_actions
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.planning.peers import Peer
from parallel_sidecar.planning.sheet import Sheet, Slip
from parallel_sidecar.planning.standing import LANES
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.views import Action, Row

KEY_CHARS = 6


class Posted(NamedTuple):
    slip: Slip
    sheet: Sheet
    peer: Peer | None
    """None in this workspace."""

    @property
    def name(self) -> str:
        """As commands take it."""
        return f"{self.slip.task}@{self.sheet.key[:KEY_CHARS]}" if self.peer else self.slip.task

    @property
    def label(self) -> str:
        return f"{self.slip.label} in {self.sheet.name}" if self.peer else self.slip.label

    @property
    def facts(self) -> dict[str, Any]:
        return self.slip.as_json() | {"name": self.name, "workspace": self.sheet.folder}

    def holds(self, words: list[str]) -> bool:
        slip = self.slip
        text = " ".join([slip.label, slip.title, slip.reason, slip.branch or "", self.sheet.name]).casefold()
        return all(word in text or word in slip.agents for word in words)


def posted(caller: Caller, peers: list[Peer]) -> list[Posted]:
    """In the board's order: by lane, and the longest wait first."""
    own = caller.workspace.lanes.sheet()
    found = [Posted(slip, own, None) for slip in own.slips]
    found += [Posted(slip, peer.sheet, peer) for peer in peers if peer.sheet for slip in peer.sheet.slips]
    order = list(LANES)
    return sorted(found, key=lambda one: (order.index(one.slip.lane), one.slip.since, one.name))


async def named(caller: Caller, name: str) -> Posted:
    """`task`, or `task@workspace`."""
    task, _, where = name.removeprefix("@").partition("@")
    if where:
        peer = await peer_named(caller, where)
        there = (one for one in posted(caller, [peer]) if one.peer)
        found = next((one for one in there if task.casefold() in (one.slip.task, *one.slip.agents)), None)
    else:
        task = caller.workspace.lanes.find(task).task.id
        found = next((one for one in posted(caller, []) if one.slip.task == task), None)
    if not found:
        raise ParallelError(f'"{name[:60]}" is not on the board. /tasks shows what is.')
    return found


async def peer_named(caller: Caller, name: str) -> Peer:
    """By its folder's name, or by the start of its key."""
    peers, wanted = await caller.workspace.lanes.peers.look(), name.casefold()
    found = [one for one in peers if len(wanted) >= KEY_CHARS and one.key.startswith(wanted)]
    found = found or [one for one in peers if wanted == (one.sheet or one).name.casefold()]
    if len(found) != 1:
        known = ", ".join(f"{one.name} ({one.key[:KEY_CHARS]})" for one in peers)
        problem = "Several running workspaces are" if found else "No other running workspace is"
        raise ParallelError(f'{problem} named "{name[:60]}".' + f" There is: {known}." * bool(known))
    if not found[0].sheet:
        raise ParallelError(f"{found[0].name} {found[0].problem}.")
    return found[0]


def row_of(caller: Caller, one: Posted) -> Row:
    slip = one.slip
    when = f"until {clock(slip.until)}" if slip.until else f"since {clock(slip.since)}"
    return Row(
        id=f"task/{one.name}",
        label=one.label,
        detail=" · ".join([one_line(slip.reason, 120), one_line(slip.title, 60), when]),
        state=slip.tone,
        agent=None if one.peer or slip.branch or slip.idea else slip.task,
        actions=actions_of(caller, one),
    )


def actions_of(caller: Caller, one: Posted) -> list[Action]:
    def action(title: str, verb: str) -> Action:
        return Action(title=title, command=f"/{verb} {one.name}")

    slip = one.slip
    own = [action("Mark as seen", "seen")] * slip.is_unseen
    own += [action("Restore", "unsnooze")] * bool(slip.shelved)
    own += [action("Snooze…", "snooze")] * (slip.shelved != "snoozed")
    own += [action("Minimize", "minimize")] * (not slip.shelved)
    if one.peer:
        return [Action(title="Open its workspace", command=f"/workspace {one.sheet.key[:KEY_CHARS]}"), *own]
    worktree = caller.workspace.isolation.worktrees.by_name[slip.task] if slip.branch else None
    task = Task(slip.task, slip.title, worktree, [caller.board.members[alias] for alias in slip.agents])
    actions = [action("Show", "show-task"), *worktree_actions(worktree), *own]
    actions.append(Action(title="Rename…", command=f"/rename-task {one.name}", input="The new title"))
    if task.worktree and task.worktree.closed:
        return actions
    if slip.idea:  # A message to one participant would go past the others.
        return [*actions, Action(title="Deliberation", command=f"/deck status {slip.idea}")]
    if task.worktree:
        actions.append(action("Pull request" if slip.pull_request else "Open a pull request…", "pr"))
    if task.worktree or task.members[0].has_changes:
        actions.append(action("Diff", "diff"))
    if member := (task.owner if task.worktree else task.members[0]):
        send = Action(
            title="Send a message", command=f"/send {member.alias}", input=f"Message to {member.label}"
        )
        actions += [Action(title="Timeline", command=f"/timeline {member.alias}"), send]
    return [*actions, action("Notepad", "notepad")]


def clock(at: float) -> str:
    """A time, since an age would need a timer to stay true."""
    is_today = time.localtime(at)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%b %d %H:%M", time.localtime(at))
