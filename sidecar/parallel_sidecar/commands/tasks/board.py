"""`/tasks`: every task, in lanes, and the way to those that need the human."""

from typing import NamedTuple

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.decisions import prompt_view
from parallel_sidecar.commands.deck.deck import deck
from parallel_sidecar.commands.diffs import diff
from parallel_sidecar.commands.tasks import board_marks
from parallel_sidecar.commands.tasks.board_rows import KEY_CHARS, Posted, named, peer_named, posted, row_of
from parallel_sidecar.commands.tasks.finish import finish
from parallel_sidecar.commands.tasks.pulls import pull_request
from parallel_sidecar.commands.timeline import timeline
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.standing import LANES, Lane, does_the_work, prompt_of
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View

ROWS_IN_A_LANE = 200
MAX_FILTER_CHARS = 500
_FLAGS = {"--here": "Only this workspace"} | {f"--lane={lane}": title for lane, title in LANES.items()}
_NEXT = Action(title="Next that needs you", command="/next-task")


class Filter(NamedTuple):
    words: list[str]
    lanes: set[Lane]
    is_here: bool


async def tasks(caller: Caller, text: str | None) -> View:
    text = " ".join((text or "").split())
    wanted = _read(text)
    peers = [] if wanted.is_here else await caller.workspace.lanes.peers.look()
    everything = posted(caller, peers)
    shown = [one for one in everything if one.slip.lane in wanted.lanes and one.holds(wanted.words)]
    problems = {peer.key: f"{peer.name} {peer.problem}" for peer in peers if peer.problem}
    rows = [
        _lane_row(caller, lane, there)
        for lane in LANES
        if (there := [one for one in shown if one.slip.lane == lane])
    ]
    rows += [Row(id=f"workspace/{key}", label=said, state="warning") for key, said in problems.items()]
    actions = [_NEXT] * any(one.slip.lane == "needs-you" for one in everything)
    actions += [Action(title="Filter…", command="/tasks", input="Words to look for")] * bool(everything)
    actions += [Action(title="This workspace only", command=f"/tasks --here {text}".strip())] * bool(peers)
    actions += [Action(title="All tasks", command="/tasks")] * bool(text)
    actions.append(Action(title="New task in a worktree…", command="/task --worktree", input="The task"))
    return ListView(
        title="Tasks",
        subtitle=visible(f"{count(len(shown), 'task')} for: {one_line(text)}") if text else None,
        rows=rows,
        empty="No task fits." if everything else "No tasks yet. /task starts one.",
        refresh=f"/tasks {text}".strip(),
        actions=actions,
        data={"tasks": [one.facts for one in shown], "problems": list(problems.values())},
    )


def _read(text: str) -> Filter:
    if len(text) > MAX_FILTER_CHARS:
        raise ParallelError(f"The filter has {len(text):,} characters; the limit is {MAX_FILTER_CHARS}.")
    words = text.casefold().split()
    if strange := next((word for word in words if word.startswith("--") and word not in _FLAGS), None):
        raise ParallelError(
            f'/tasks does not take "{strange[:60]}". It takes words, --here, and --lane= with one of: '
            f"{', '.join(LANES)}."
        )
    lanes = {lane for lane in LANES if f"--lane={lane}" in words}
    return Filter([word for word in words if word not in _FLAGS], lanes or set(LANES), "--here" in words)


def _lane_row(caller: Caller, lane: Lane, there: list[Posted]) -> Row:
    rows = [row_of(caller, one) for one in there[:ROWS_IN_A_LANE]]
    if more := len(there) - len(rows):
        rows.append(Row(id=f"more/{lane}", label=f"{more:,} more", detail="/tasks <words> finds them"))
    return Row(id=f"lane/{lane}", label=LANES[lane], detail=f"{len(there):,}", children=rows)


async def next_task(caller: Caller) -> View:
    everything = posted(caller, await caller.workspace.lanes.peers.look())
    if not (waiting := [one for one in everything if one.slip.lane == "needs-you"]):
        return MessageView(text="No task needs you.", data={"task": None})
    # The last one may have left the lane, so its place is kept, and not its index.
    since, _, name = caller.in_hand.get("task", "0").partition(" ")
    later = (one for one in waiting if (one.slip.since, one.name) > (float(since), name))
    one = next(later, waiting[0])
    caller.in_hand["task"] = f"{one.slip.since} {one.name}"
    return await _show(caller, one)


async def show_task(caller: Caller, name: str) -> View:
    return await _show(caller, await named(caller, name))


async def _show(caller: Caller, one: Posted) -> View:
    """What the human would want to see of it now. It changes nothing, but for the mark that they saw it."""
    if one.peer:
        return _alone(caller, one)
    task, idea = caller.workspace.lanes.find(one.slip.task)
    if task.worktree and task.worktree.closed:  # Here /finish would go on to remove it.
        return _alone(caller, one)
    if prompt := prompt_of(task, idea, caller.board.prompts.values()):
        return prompt_view(prompt)
    if idea:
        return await deck(await caller.within(idea.folder), "status", idea.slug, None)
    workers = list(filter(does_the_work, task.members)) or task.members
    member = next((m for m in workers if m.state == "error" and one.slip.is_unseen), None)
    member = member or next((m for m in workers if m.is_live), None)
    if member:
        view = await timeline(caller, member.alias, None)
    elif one.slip.pull_request and not one.slip.is_unseen:
        view = await pull_request(caller, task.id, None)
    elif task.worktree:
        view = await finish(caller, task.id, None)
    elif len(workers) == 1 and workers[0].has_changes:
        view = await diff(caller, task.id, None)
    else:
        view = await timeline(caller, task.id, None)
    caller.workspace.lanes.see(task)
    return view


def _alone(caller: Caller, one: Posted) -> View:
    row = row_of(caller, one)
    return ListView(
        title=one.label,
        subtitle=one.slip.title,
        rows=[Row(id=row.id, label=LANES[one.slip.lane], detail=one.slip.reason, state=row.state)],
        actions=[*(action for action in row.actions if not action.command.startswith("/show-task")), _NEXT],
        data=one.facts | {"task": one.name},
    )


async def workspace(caller: Caller, name: str) -> View:
    peer = await peer_named(caller, name)
    assert peer.sheet
    folder = peer.sheet.folder
    text = folder if caller.is_one_shot else f"Opening {peer.sheet.name}."
    return MessageView(text=text, folder=folder, data={"workspace": folder})


def _workspace_names(caller: Caller) -> dict[str, str]:
    sheets = (peer.sheet for peer in caller.workspace.lanes.peers.known.values())
    return {sheet.key[:KEY_CHARS]: visible(sheet.folder) for sheet in sheets if sheet}


COMMANDS = (
    Command(
        "tasks",
        "Show Tasks",
        "Show the tasks of all your running workspaces, in lanes",
        tasks,
        (Argument("filter", "text", "Words to look for", choices=fixed(**_FLAGS), asked=False),),
        details="Words filter them, as do `--here` for this workspace and `--lane=needs-you`.",
    ),
    Command(
        "next-task",
        "Go to the Next Task That Needs Me",
        "Show the next task in the Needs you lane, the longest wait first",
        next_task,
    ),
    Command(
        "show-task",
        "Show a Task",
        "Show a task's question, its result, or what it is doing",
        show_task,
        (board_marks.task_argument(),),
        details="Its result then counts as seen.",
    ),
    *board_marks.COMMANDS,
    Command(
        "workspace",
        "Open Another Running Workspace",
        "Open another workspace that is on the board",
        workspace,
        (Argument("name", "text", "Its folder's name", True, _workspace_names),),
        details="The hub moves there, and `prl workspace` prints the folder.",
    ),
)
