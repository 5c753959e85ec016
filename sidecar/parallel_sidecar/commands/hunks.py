"""Commands on agents' hunks: list, visit, compare and keep them."""

import asyncio
import contextlib
import functools
import hashlib
from collections.abc import Callable

from parallel_sidecar.commands.command import Argument, Caller, Command, Place
from parallel_sidecar.commands.coverage_marks import not_run_as_seen, worth_showing
from parallel_sidecar.commands.team_rows import worktree_actions
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import FileChanged, HunkKept, Replied, Span, StatusSet
from parallel_sidecar.protocol.text import count, moment, one_line, visible
from parallel_sidecar.protocol.views import (
    Action,
    DiffView,
    ListView,
    Location,
    MessageView,
    Row,
    Sides,
    View,
)
from parallel_sidecar.review.changes import file_from_texts
from parallel_sidecar.tree.authorship import lines_of
from parallel_sidecar.tree.disk import FileError
from parallel_sidecar.tree.hunks import moved
from parallel_sidecar.tree.text import as_text, is_binary, text_lines

LISTED_HUNKS = 200
"""Of one file. The list is live, so it is made again at each step of each agent."""


async def agent_hunks(caller: Caller, path: str) -> list[Span]:
    """As they lie in the caller's buffer, if it has the file open."""
    with contextlib.suppress(FileError):
        return [span for span in await caller.tree.hunks(path, caller.buffers.get(path)) if span.agent]
    return []


def first_line(caller: Caller, path: str, hunk: Span) -> int:
    return _first_line(hunk, caller.lines(path)) if hunk.start == hunk.end else hunk.start


def _first_line(hunk: Span, lines: list[str]) -> int:
    """A deletion lies on the line that follows it or, at the end of the file, on the last."""
    return min(hunk.start, max(len(lines) - 1, 0)) if hunk.start == hunk.end else hunk.start


async def hunks_at(caller: Caller, place: Place) -> list[Span]:
    if place.is_gone:
        raise ParallelError(f"Those lines of {place.path} have changed since they were shown. Look again.")
    hunks = await agent_hunks(caller, place.path)
    lines = caller.lines(place.path) if hunks else []
    if place.hunk:
        hunks = [hunk for hunk in hunks if _fingerprint(hunk, lines) == place.hunk]
        if len(hunks) == 1:
            return hunks  # Wherever it has moved.
    found = [
        hunk
        for hunk in hunks
        if (start := _first_line(hunk, lines)) < place.lines.end
        and place.lines.start < max(hunk.end, start + 1)
    ]
    if not found and place.hunk:
        raise ParallelError(f"That hunk of {place.path} has changed since it was shown. Look at it again.")
    if not found:
        raise ParallelError(f"No agent has an uncommitted change at {place.path}:{place.lines.start + 1}.")
    return sorted(found, key=lambda hunk: hunk.kept)


def _fingerprint(hunk: Span, lines: list[str]) -> str:
    text = lines[hunk.start : hunk.end] or lines[max(hunk.start - 1, 0) : hunk.start + 1]
    return hashlib.sha256("\n".join([str(hunk.change), *text]).encode()).hexdigest()[:8]


def hunk_actions(caller: Caller, path: str, hunk: Span) -> list[Action]:
    return _actions(caller, path, hunk, caller.lines(path))


def _actions(caller: Caller, path: str, hunk: Span, lines: list[str]) -> list[Action]:
    place = f"{caller.tree.root / path}:{_first_line(hunk, lines) + 1}#{_fingerprint(hunk, lines)}"
    actions = [Action(title=f"Ask {caller.board.label(hunk.author)}", command=f"/explain {place}")]
    actions.append(Action(title="Diff", command=f"/compare {place}"))
    actions += [] if hunk.kept else [Action(title="Keep", command=f"/keep {place}")]
    return [*actions, Action(title="Revert", command=f"/revert {place}")]


def provenance(caller: Caller, hunk: Span) -> str:
    """Who, when, for which task and why. The reason is the agent's own word, and no model is asked."""
    journal, author = caller.workspace.journal, caller.board.members[hunk.author]
    change = journal.event(hunk.change)
    if not isinstance(change, FileChanged):
        return f"{author.label} wrote this. Its history has been pruned."
    when = moment(change.at)
    verb = "deleted lines here" if hunk.start == hunk.end else "wrote this"
    reply, status = journal.last_before(change, Replied), journal.last_before(change, StatusSet)
    why = (
        (reply and (reply.text or reply.reasoning))
        or (status and status.status)
        or "it gave no reason; use Ask"
    )
    lines = [f"{author.label} {verb} at {when}, in step {change.step}." + " You kept it." * hunk.kept]
    return visible("\n".join([*lines, f"Task: {one_line(author.task, 300)}", f"Why: {one_line(why, 400)}"]))


async def changes(caller: Caller) -> View:
    rows = [*await change_rows(caller), *_rows_of_other_worktrees(caller)]
    empty = "No agent has uncommitted changes in this tree."
    return ListView(title="Changes", rows=rows, empty=empty, refresh="/changes")


def _rows_of_other_worktrees(caller: Caller) -> list[Row]:
    isolation = caller.workspace.isolation
    return [
        Row(
            id=f"/worktree/{worktree.name}",
            label=worktree.name,
            detail=f"has changes in its worktree: /diff {worktree.name}",
            actions=[Action(title="Diff", command=f"/diff {worktree.name}"), *worktree_actions(worktree)],
        )
        for worktree in isolation.worktrees.open()
        if worktree.tree != caller.tree.id
        and not worktree.closed
        and any(member.has_changes for member in isolation.tasks.of_worktree(worktree).members)
    ]


async def change_rows(caller: Caller) -> list[Row]:
    rows, every = [], await _all_hunks(caller)
    coverage = await worth_showing(caller, caller.tree, every)
    for path, hunks in every.items():
        lines, file = caller.lines(path), str(caller.tree.root / path)
        missed = not_run_as_seen(caller, path, coverage.get(path))
        untested = [len(missed.intersection(range(hunk.start, hunk.end))) if missed else 0 for hunk in hunks]
        children = [
            Row(
                id=f"{path}/{number}",
                label=f"{hunk.start + 1}: {_gist(hunk, lines)}",
                detail=caller.board.label(hunk.author)
                + ", kept" * hunk.kept
                + f" · no test ran {count(untested[number], 'line')}" * bool(untested[number]),
                state="done" if hunk.kept else "warning" if untested[number] else "plain",
                agent=hunk.author,
                location=Location(file=file, line=_first_line(hunk, lines)) if lines else None,
                actions=_actions(caller, path, hunk, lines),
            )
            for number, hunk in enumerate(hunks[:LISTED_HUNKS])
        ]
        if rest := hunks[LISTED_HUNKS:]:
            after = Location(file=file, line=first_line(caller, path, rest[0])) if lines else None
            children.append(Row(id=f"{path}/more", label=count(len(rest), "more hunk"), location=after))
        new = sum(not hunk.kept for hunk in hunks)
        authors = ", ".join(dict.fromkeys(caller.board.label(hunk.author) for hunk in hunks))
        actions = [Action(title="Diff", command=f"/compare {file}:{hunks[0].start + 1}")]
        actions += [Action(title="Keep all", command=f"/keep {file}:1-{len(lines) + 1}")] * bool(new)
        actions += [Action(title="Understand", command=f"/understand {file}")] * bool(lines)
        detail = f"{count(new, 'hunk')} to review · {authors}" if new else f"kept · {authors}"
        detail += f" · {coverage[path].text}" if path in coverage else ""
        rows.append(
            Row(
                id=path,
                label=path,
                detail=detail,
                location=children[0].location,
                actions=actions,
                children=children,
            )
        )
    return rows


def _gist(hunk: Span, lines: list[str]) -> str:
    first = next(filter(str.strip, lines_of(hunk).of(lines)), "(blank)")
    return "(deleted)" if hunk.start == hunk.end else one_line(first, 60)


async def visit(pick: Callable[..., tuple[str, int]], caller: Caller, place: Place | None) -> View:
    """`pick` is `min` for the next hunk and `max` for the previous."""
    stops = {
        (path, _first_line(hunk, lines)): hunk
        for path, hunks in (await _all_hunks(caller)).items()
        if (caller.tree.root / path).exists()
        for lines in [caller.lines(path)]
        for hunk in hunks
        if not hunk.kept
    }
    if not stops:
        return MessageView(text="No hunks are left to review.")
    here = (place.path, place.lines.start) if place else None
    beyond = [stop for stop in stops if here and stop != here and pick(stop, here) == here]
    path, line = stop = pick(beyond or stops)
    author = caller.board.label(stops[stop].author)
    return MessageView(
        text=f"Hunk {list(stops).index(stop) + 1} of {len(stops)}, by {author}: {path}:{line + 1}",
        location=Location(file=str(caller.tree.root / path), line=line),
    )


async def keep(caller: Caller, place: Place) -> View:
    hunks, buffer = await hunks_at(caller, place), caller.buffers.get(place.path)
    to_disk = buffer.back_to_disk() if buffer else []
    for hunk in hunks:
        start, end = moved(lines_of(hunk), to_disk)
        caller.workspace.journal.record(HunkKept(tree=caller.tree.id, path=place.path, start=start, end=end))
    caller.tree.tracker.stir(place.path)
    return MessageView(text=f"Kept {count(len(hunks), 'hunk')} in {place.path}.")


async def compare(caller: Caller, place: Place) -> View:
    tree, path = caller.tree, place.path
    before, after = await tree.starting_point(path), tree.tracker.look(path)
    if before is None and after is None:
        raise ParallelError(f"{path} does not exist.")
    if is_binary(before) or is_binary(after):
        raise ParallelError(f"{path} is binary, so it has no lines to compare.")
    sides = Sides(
        file=str(tree.root / path),
        line=place.lines.start,
        left=tree.journal.keys.hide(as_text(before)),
        left_title="HEAD" if tree.git.checkout else "before",
        right="" if after is None else None,
        right_title="deleted" if after is None else "now",
    )
    file = file_from_texts(
        tree, path, text_lines(before), text_lines(after), await tree.hunks(path), caller.board.label
    )
    return DiffView(title=path, files=[file], sides=sides)


async def _all_hunks(caller: Caller) -> dict[str, list[Span]]:
    is_record = functools.partial(caller.board.is_deck_record, caller.tree.id)
    paths = sorted(
        path
        for path, record in caller.tree.records.items()
        if any(span.agent and not is_record(path, span.author) for span in record.spans)
    )
    found = {}
    async with caller.tree.expecting(paths):
        for done, path in enumerate(paths, 1):
            if hunks := await agent_hunks(caller, path):
                found[path] = hunks
            if done % 50 == 0:
                await asyncio.sleep(0)
    return found


_AT = (Argument("path:line", "place", "A line of the hunk", required=True),)
_FROM = (Argument("path:line", "place", "Where to start from"),)

COMMANDS = (
    Command(
        "changes",
        "Show Changes",
        "List the agents' uncommitted hunks, file by file",
        changes,
        details=f"It shows the first {LISTED_HUNKS} of a file, and counts the rest.",
    ),
    Command(
        "next",
        "Next Hunk",
        "Go to the next hunk that is not kept, across files",
        functools.partial(visit, min),
        _FROM,
    ),
    Command(
        "previous", "Previous Hunk", "Go to the previous such hunk", functools.partial(visit, max), _FROM
    ),
    Command(
        "compare",
        "Compare with HEAD",
        "Show a file beside its committed text; the Diff lens runs this",
        compare,
        _AT,
    ),
    Command(
        "keep",
        "Keep This Hunk",
        "Mark a hunk as reviewed, which takes its lenses and gutter marks away",
        keep,
        _AT,
        details="`path:first-last` keeps every hunk in that range.",
    ),
)
