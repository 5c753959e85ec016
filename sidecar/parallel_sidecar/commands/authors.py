"""Which agents wrote some lines, and getting the human's word to them."""

from collections.abc import Sequence

from parallel_sidecar.commands.command import Caller, Place
from parallel_sidecar.commands.hunks import agent_hunks, first_line
from parallel_sidecar.protocol.text import clip
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.review.changes import agents_of
from parallel_sidecar.review.handwriting import Handwriting, writers
from parallel_sidecar.team.team import Assignment
from parallel_sidecar.tree.authorship import lines_of
from parallel_sidecar.tree.hunks import Lines, diff, moved, overlaps


async def agents_at(caller: Caller, place: Place) -> list[str]:
    """By their uncommitted lines, then by the commits that Parallel made, then by the diff's hunk."""
    shown = place.quote.marked if place.quote else []
    marks = {line[:1] for line in shown}
    if not place.is_gone:
        if found := await _uncommitted(caller, place, with_deletions="-" in marks and "+" not in marks):
            return found
        # Blame knows nothing of removed lines, and would name the author of the next.
        if ("+" in marks or "-" not in marks) and (found := await _committed(caller, place)):
            now = [f"+{line}" for line in place.lines.of(caller.lines(place.path))]
            return _narrowed(caller, found, place.path, shown if "+" in marks else now) or found
    agents = agents_among(caller, place.authors)
    # In a hunk that an agent shares with the human, a change is the agent's only if its record says so.
    is_shared_with_others = len(agents) < len(place.authors) and bool(marks & {"+", "-"})
    return _narrowed(caller, agents, place.path, shown) or agents * (not is_shared_with_others)


async def _uncommitted(caller: Caller, place: Place, *, with_deletions: bool) -> list[str]:
    """A deletion lies on the next line, which gives its author no claim on a line that another wrote."""
    hunks = [
        hunk
        for hunk in await agent_hunks(caller, place.path)
        if overlaps(
            Lines(start := first_line(caller, place.path, hunk), max(hunk.end, start + 1)), place.lines
        )
    ]
    inside = [hunk for hunk in hunks if with_deletions or overlaps(lines_of(hunk), place.lines)]
    return list(dict.fromkeys(hunk.author for hunk in inside or hunks))


async def _committed(caller: Caller, place: Place) -> list[str]:
    shelf, buffer = caller.workspace.shelf, caller.buffers.get(place.path)
    on_disk = moved(place.lines, diff(buffer.lines, buffer.disk)) if buffer else place.lines
    found = (
        alias
        for blamed in (await caller.tree.git.past.blame(place.path) if shelf.commits else ())
        if overlaps(Lines(blamed.start, blamed.end), on_disk)
        for alias in agents_of(blamed.commit, place.path, caller.board, shelf)
    )
    return list(dict.fromkeys(found))


def _narrowed(caller: Caller, aliases: list[str], path: str, marked: list[str]) -> list[str] | None:
    return writers(Handwriting(caller.workspace.journal).samples(aliases, path), marked)


def reachable(caller: Caller, aliases: Sequence[str]) -> list[str]:
    """A pruned agent has no conversation to continue, and one whose worktree is gone has no files."""
    members = (caller.board.members[alias] for alias in aliases)
    return [member.alias for member in members if not member.pruned and not member.is_homeless]


def agents_among(caller: Caller, labels: Sequence[str]) -> list[str]:
    return [member.alias for member in caller.board.members.values() if member.label in labels]


def quoted(path: str, quote: Quote) -> str:
    lines = clip("\n".join(f"> {line}" for line in quote.marked), 3000)
    return f"{path}:{quote.start + 1}\n{lines}"


async def tell(caller: Caller, alias: str | None, text: str) -> str:
    """Returns who got it. If no agent can, a new one is started."""
    member, team = caller.board.members.get(alias or ""), caller.workspace.team
    if not member or not reachable(caller, [member.alias]):
        return f"a new agent, {(await team.start(caller.seat, caller.tree, Assignment('task', text))).label}"
    await team.send(member, caller.seat, await caller.workspace.tree_of(member), text)
    return member.label
