"""`/finish`: the end of a worktree task."""

import functools
from typing import NamedTuple

from parallel_sidecar.commands import loose_ends
from parallel_sidecar.commands.command import Argument, Caller, Command, first_word, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.tasks.naming import refuse_late_flag, worktree_argument, worktree_meant
from parallel_sidecar.commands.tasks.outlook import outlook_view
from parallel_sidecar.commands.tasks.places import facts_of
from parallel_sidecar.commands.tasks.pulls_closing import close_merged, was_merged_on_github
from parallel_sidecar.commands.tasks.pulls_view import current_view
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.isolation import Doubtful
from parallel_sidecar.isolation.merging import Conflicting, some
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import Ending
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Choice, MessageView, View

_WAYS = {
    "--merge": "Merge it, and remove its worktree",
    "--squash": "The same, as one commit",
    "--push": "Commit its work, and push its branch",
    "--discard": "Remove it without merging",
    "--resolve": "Hand its conflicts to its agent",
}
_ENDINGS: dict[str, Ending] = {"--merge": "merged", "--squash": "squashed", "--discard": "discarded"}
USAGE = f"Usage: /finish [task] [{'|'.join(_WAYS)}] [--into=branch] [--yes] [message]"


class Order(NamedTuple):
    name: str = ""
    way: str = ""
    into: str = ""
    is_agreed: bool = False
    message: str = ""


async def finish(caller: Caller, first: str | None, rest: str | None) -> View:
    order = _read(f"{first or ''} {rest or ''}".strip())
    isolation, worktree = caller.workspace.isolation, worktree_meant(caller, order.name)
    if worktree.closed:
        return await end(caller, worktree, worktree.closed.ending)
    if order.into:
        await isolation.change_base(worktree, caller.seat, order.into)
    if order.way in ("", "--merge", "--squash") and await was_merged_on_github(caller, worktree):
        return await (close_merged(caller, worktree, end) if order.way else current_view(caller, worktree))
    if order.way:
        return await caller.dialogs.begin(functools.partial(_settle_doubts, caller, worktree, order))
    remarks = await isolation.ensure(worktree, caller.seat)
    if order.is_agreed and (doubts := await isolation.doubts(worktree, caller.seat)):
        isolation.accept(worktree, doubts)
    return await with_progress(caller, "Finish", lambda _: outlook_view(caller, worktree, remarks))


def _read(text: str) -> Order:
    order = Order()
    while text:
        word, rest = first_word(text)
        if word.lower() in _WAYS and order.way in ("", word.lower()):
            order = order._replace(way=word.lower())
        elif word.startswith("--into=") and word != "--into=":
            order = order._replace(into=word.removeprefix("--into="))
        elif word.lower() == "--yes":
            order = order._replace(is_agreed=True)
        elif not word.startswith("-") and not order.name:
            order = order._replace(name=word)
        elif not word.startswith("-") and order.way not in ("", "--discard"):
            refuse_late_flag(text, [*_WAYS, "--into=", "--yes"], "message")
            return order._replace(message=text)
        else:
            raise ParallelError(f'/finish does not take "{word[:60]}" here. {USAGE}')
        text = rest
    return order


async def _settle_doubts(caller: Caller, worktree: Worktree, order: Order, dialog: Dialog) -> View:
    try:
        return await _carry_out(caller, worktree, order, dialog)
    except Doubtful as doubtful:
        if not order.is_agreed:
            body = visible(f"{doubtful.reasons} /diff {worktree.name} shows its work as it stands.")
            await dialog.confirm(f"Take {worktree.name} as it stands?", body, "Go on", "--yes")
        caller.workspace.isolation.accept(worktree, doubtful.doubts)
    return await _carry_out(caller, worktree, order, dialog)


async def _carry_out(caller: Caller, worktree: Worktree, order: Order, dialog: Dialog) -> View:
    if order.way == "--push":
        remote = await caller.workspace.isolation.push(worktree, caller.seat, order.message)
        text = (
            f"Pushed {worktree.branch} to {remote}. The task stays; /pr {worktree.name} opens a pull request."
        )
        return MessageView(text=visible(text), data=facts_of(worktree) | {"remote": remote})
    if order.way == "--resolve":
        return await _hand_over(caller, worktree, order.message)
    if order.way == "--discard" and not order.is_agreed and (stakes := await _at_stake(caller, worktree)):
        await dialog.confirm(f"Discard {worktree.name}?", stakes, "Discard it", "--yes")
    try:
        return await end(caller, worktree, _ENDINGS[order.way], order.message)
    except Conflicting as conflict:
        if not dialog.is_drawn:
            raise
        choices = [Choice(value="agent", title="Hand it to its agent"), Choice(value="no", title="Leave it")]
        body = f"It conflicts with {worktree.base} in {some(conflict.paths)}. Nothing was changed."
        if await dialog.ask(f"{worktree.name} does not merge cleanly", body, choices) != "agent":
            raise
        return await _hand_over(caller, worktree, order.message)


async def end(caller: Caller, worktree: Worktree, ending: Ending, message: str = "") -> MessageView:
    isolation = caller.workspace.isolation
    said = await isolation.finish(worktree, caller.seat, ending, message)
    assert worktree.closed
    ends = loose_ends.ends_of(isolation.tasks.of_worktree(worktree).members)
    if ends and ending != "discarded":
        said.append(f"Left undone:\n{loose_ends.listed(caller, ends)}")
    if (pull := caller.workspace.pulls.by_task.get(worktree.name)) and pull.state == "open":
        said.append(f"Its pull request is still open, and no longer watched: {pull.url}")
    has_lost_its_folder = worktree.is_ours and worktree.tree == caller.tree.id
    return MessageView(
        text=visible("\n".join(said or [f"Removed {worktree.name}."])),
        folder=worktree.root if has_lost_its_folder else None,
        data=facts_of(worktree)
        | {"ending": worktree.closed.ending, "commit": worktree.closed.commit or None},
    )


async def _at_stake(caller: Caller, worktree: Worktree) -> str:
    """What discarding it would give up. Empty if nothing."""
    isolation = caller.workspace.isolation
    if not worktree.is_ours:
        return ""
    if live := isolation.tasks.of_worktree(worktree).live:
        return f"{', '.join(member.label for member in live)} is stopped, and the work is not merged."
    try:
        await isolation.ensure(worktree, caller.seat)
        trial = (await isolation.outlook(worktree, caller.seat)).trial
    except ParallelError as error:
        return f"{worktree.name} may have work that is not merged. {error}"
    paths = trial.conflicts or trial.changed
    return f"{worktree.name} has work that {worktree.base} lacks, in {some(paths)}." if paths else ""


async def _hand_over(caller: Caller, worktree: Worktree, message: str) -> View:
    if not (member := await caller.workspace.isolation.hand_over(worktree, caller.seat, message=message)):
        text = f"{worktree.name} now has all of {worktree.base}, without a conflict."
        return MessageView(text=visible(text), data=facts_of(worktree))
    text = (
        f"{member.label} is resolving the conflicts, in its worktree. "
        f"When it is done, run /finish {worktree.name} again."
    )
    return MessageView(text=text, data=facts_of(worktree) | {"alias": member.alias})


COMMANDS = (
    Command(
        "finish",
        "Finish a Worktree Task",
        "Show where a worktree task stands, then merge, squash, push or discard it",
        finish,
        (
            worktree_argument("Which task"),
            Argument("--merge|--squash|--push|--discard", "text", "How", choices=fixed(**_WAYS), asked=False),
        ),
        details="Its uncommitted work is included. Words after the task and the flags are the commit's "
        "message. `--resolve` hands conflicts to its agent, `--into=branch` changes the branch that it "
        "merges into, and `--yes` agrees beforehand to a discard, or to work that is in doubt.",
    ),
)
