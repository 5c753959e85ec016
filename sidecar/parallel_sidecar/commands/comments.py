"""Comments on lines: collected first, then sent in one go, each to the agent that wrote its lines."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from parallel_sidecar.commands.authors import agents_at, quoted, reachable, tell
from parallel_sidecar.commands.command import Argument, Caller, Command, Place, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import CommentAdded, CommentsClosed
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.protocol.views import Action, ListView, Location, MessageView, Row, View
from parallel_sidecar.review.quotes import place_of, quote_of
from parallel_sidecar.tree.disk import FileError, is_secret
from parallel_sidecar.tree.hunks import Lines

MAX_COMMENTS, MAX_CHARS, QUOTED_LINES = 200, 10_000, 60


def quote_at(caller: Caller, place: Place) -> Quote:
    """For a model to read."""
    if is_secret(place.path):
        raise ParallelError(f"{place.path} is likely a secret, so it is not sent to a model.")
    lines = caller.lines(place.path)
    # The one line of a file that an agent deleted stands for the deletion.
    if not place.quote and place.lines.start >= (len(lines) or place.path in caller.tree.records):
        raise ParallelError(f"{place.path} has no line {place.lines.start + 1}.")
    quote = place.quote or quote_of(lines, place.lines)
    if len(quote.marked) > QUOTED_LINES:
        return quote.model_copy(update={"marked": quote.marked[:QUOTED_LINES], "after": []})
    return quote


async def comment(caller: Caller, place: Place, text: str) -> View:
    workspace = caller.workspace
    if len(text) > MAX_CHARS or len(workspace.shelf.comments) >= MAX_COMMENTS:
        raise ParallelError(
            f"The limit is {MAX_COMMENTS} comments of {MAX_CHARS:,} characters. /comments send sends them."
        )
    quote, to = quote_at(caller, place), await agents_at(caller, place)
    added = workspace.journal.record(
        CommentAdded(tree=caller.tree.id, path=place.path, quote=quote, text=text, to=to)
    )
    waiting = count(len(waiting_comments(caller)), "comment")
    return MessageView(
        text=f"Noted for {_recipients(caller, added)}. /comments send sends {waiting}.",
        data={"comment": added.seq, "to": to},
    )


def waiting_comments(caller: Caller) -> list[CommentAdded]:
    """In the client's tree, and in the tasks' worktrees."""
    tasks = caller.workspace.isolation.worktrees.open()
    trees = {caller.tree.id, *(one.tree for one in tasks if one.is_there and not one.closed)}
    return [one for one in caller.workspace.shelf.comments.values() if one.tree in trees]


def comment_lines(caller: Caller, one: CommentAdded) -> Lines | None:
    with contextlib.suppress(FileError):
        return place_of(one.quote, lines) if (lines := caller.lines(one.path)) else None
    return None


def placed_comments(caller: Caller) -> Iterator[tuple[CommentAdded, Lines]]:
    """Those in the files that this client has open. One whose lines have changed stays where it was made."""
    for one in waiting_comments(caller):
        if one.tree == caller.tree.id and one.path in caller.buffers:
            yield one, comment_lines(caller, one) or Lines(one.quote.start, one.quote.start + 1)


async def comments(caller: Caller, verb: str | None, number: int | None) -> View:
    chosen = [one for one in waiting_comments(caller) if number in (None, one.seq)]
    if not verb:
        return await _listing(caller, chosen)
    if verb.lower() not in ("send", "drop"):
        raise ParallelError("Usage: /comments [send|drop] [number]")
    if not chosen:
        raise ParallelError("No such comment waits. /comment path:line text adds one.")
    if verb.lower() == "drop":
        caller.workspace.journal.record(CommentsClosed(comments=[one.seq for one in chosen]))
        return MessageView(text=f"Dropped {count(len(chosen), 'comment')}.")
    return await _send(caller, chosen)


async def _send(caller: Caller, chosen: list[CommentAdded]) -> View:
    chosen = [one.model_copy(update={"to": reachable(caller, one.to)}) for one in chosen]
    batches: dict[tuple[str, str], list[CommentAdded]] = {}
    for one in chosen:
        for alias in one.to or [""]:
            batches.setdefault((one.tree, alias), []).append(one)
    # They are taken first, so that a second click sends nothing twice, and put back if they cannot go.
    journal, owed, said = caller.workspace.journal, dict(batches), []
    journal.record(CommentsClosed(comments=[one.seq for one in chosen]))
    try:
        for (tree, alias), batch in batches.items():
            there = await caller.within(tree)
            who = await tell(there, alias, _message(there, batch))
            said.append(f"{count(len(owed.pop((tree, alias))), 'comment')} to {who}")
    finally:
        for one in chosen:
            if left := [alias for alias in one.to or [""] if (one.tree, alias) in owed]:
                journal.record(one.model_copy(update={"to": list(filter(None, left))}))
    return MessageView(text=f"Sent {'; '.join(said)}.")


def _message(caller: Caller, batch: list[CommentAdded]) -> str:
    parts = ["Address my review comments. Each follows the lines that it is about."]
    for one in batch:
        now = comment_lines(caller, one)
        quote = one.quote.model_copy(update={"start": now.start}) if now else one.quote
        others = f" (This goes to {_recipients(caller, one)}: do your own part.)" * (len(one.to) > 1)
        parts.append(
            f"{quoted(one.path, quote)}\n{'(The lines have changed since.) ' * (not now)}{one.text}{others}"
        )
    return "\n\n".join(parts)


async def _listing(caller: Caller, waiting: list[CommentAdded]) -> View:
    rows, data = [], []
    for one in waiting:
        file, line = (
            Path(one.tree, one.path),
            (comment_lines(await caller.within(one.tree), one) or one.quote).start,
        )
        rows.append(
            Row(
                id=str(one.seq),
                label=f"#{one.seq} {one.path}:{line + 1}",
                detail=f"{one_line(visible(one.text), 400)} · for {_recipients(caller, one)}",
                location=Location(file=str(file), line=line) if file.is_file() else None,
                actions=[Action(title="Send this one", command=f"/comments send {one.seq}"), _drop(one)],
            )
        )
        data.append({"number": one.seq, "path": one.path, "line": line + 1, "text": one.text, "to": one.to})
    return ListView(
        title="Comments",
        rows=rows,
        empty="No comment waits to be sent.",
        refresh="/comments",
        actions=[Action(title="Send all", command="/comments send")] * bool(rows),
        data={"comments": data},
    )


def comment_actions(one: CommentAdded) -> list[Action]:
    return [Action(title="Send all comments", command="/comments send"), _drop(one)]


def _drop(one: CommentAdded) -> Action:
    return Action(title="Drop this comment", command=f"/comments drop {one.seq}")


def comment_text(caller: Caller, one: CommentAdded) -> str:
    return f"For {_recipients(caller, one)}, not sent yet: {visible(one.text)}"


def _recipients(caller: Caller, one: CommentAdded) -> str:
    return " and ".join(map(caller.board.label, reachable(caller, one.to))) or "a new agent"


COMMANDS = (
    Command(
        "comment",
        "Comment on These Lines",
        "Note a comment for the agent that wrote some lines; nothing is sent yet",
        comment,
        (
            Argument("path:line", "place", "The lines", required=True),
            Argument("text", "text", "Your comment", required=True),
        ),
    ),
    Command(
        "comments",
        "Review Comments",
        "List the comments that wait, send them, or drop them",
        comments,
        (
            Argument(
                "send|drop",
                "choice",
                "What to do",
                choices=fixed(send="Each to its author", drop="Forget"),
                asked=False,
            ),
            Argument("number", "number", "Only this one", asked=False),
        ),
        details="Each agent gets one message. Comments on lines that no agent wrote start a new one.",
    ),
)
