"""What a file would be at HEAD plus some authors' hunks, and no one else's."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import FileChanged, Span
from parallel_sidecar.tree.authorship import HUMAN, lines_of
from parallel_sidecar.tree.credit import bare
from parallel_sidecar.tree.disk import TooLarge
from parallel_sidecar.tree.hunks import Lines, diff, overlaps, regions, spliced, touches
from parallel_sidecar.tree.ranges import Ranges
from parallel_sidecar.tree.text import byte_lines, is_binary
from parallel_sidecar.tree.tree import Tree


class Entangled(ParallelError):
    """A hunk makes no sense without someone else's."""


async def selected(
    tree: Tree,
    path: str,
    authors: Collection[str],
    changes: Sequence[FileChanged],
    label: Callable[[str], str],
) -> tuple[bytes | None, bytes | None]:
    """The file at HEAD, and with the authors' hunks. `changes` are all of theirs, oldest first.

    Today's text cannot tell whose lines replaced which, where several authors' lines touch. So their changes
    are replayed on HEAD, and the result is checked against the lines that are theirs today.
    """
    like, commit = tree.tracker.look(path), (await tree.git.head()).commit
    committed = start = await tree.git.checked_out(path, commit, like)
    if committed is None and await tree.git.has(path, commit):
        raise TooLarge(f"The committed {path} is past the limit.")
    source, changes, moves = (
        _lineage(path, changes) if committed is None else (path, _to(path, changes), set())
    )
    if source != path:
        start = await tree.git.checked_out(source, commit, like)
    spans, current = await tree.hunks(path), tree.tracker.look(path)
    own = [span for span in spans if span.author in authors and span.change not in moves]
    if start is None and current is not None and (changes[0].before if changes else moves):
        raise Entangled(f"{source} is an uncommitted file that someone else made")
    if current == committed:
        return committed, committed
    if is_binary(current) or is_binary(committed) or not (current and (own or spans)):
        # There are no lines to tell apart, so the file goes whole or not at all.
        involved = await tree.uncommitted_authors(path, HUMAN)
        others = [author for author in involved if author not in authors]
        if others and len(others) < len(involved):
            raise Entangled(f"{path} was also changed by {' and '.join(map(label, others))}")
        return committed, committed if others else current
    head, now = byte_lines(start), byte_lines(current)
    replayed = _replayed(tree, head, changes)
    edits, own_ranges = [], Ranges(own, lines_of)
    for region in regions(head, replayed, now, touches):
        here = own_ranges.touching(region.theirs)
        if not here or region.outcome == "ours":
            continue
        old, wanted, today = region.base.of(head), region.ours.of(replayed), region.theirs.of(now)
        mine = [line for span in here for line in _common(span, region.theirs).of(now)]
        # Nobody else has added or removed a line here, though they may have taken some of the authors' back.
        is_all_theirs = not _letters(_added(old, today)) - _letters(mine)
        is_all_theirs &= not Counter(_added(today, old)) - Counter(_added(wanted, old))
        if region.outcome == "same" or (
            region.outcome == "clash" and is_all_theirs and not _letters(mine) - _letters(wanted)
        ):
            edits.append((region.base, today))
        elif region.outcome == "clash" and _letters(_added(old, wanted)) == _letters(mine):
            edits.append((region.base, wanted))
        else:
            raise Entangled(_dependency(tree, path, here, spans, authors, label))
    return committed, b"".join(spliced(head, edits)) if edits else start


def _to(path: str, changes: Sequence[FileChanged]) -> list[FileChanged]:
    return [change for change in changes if change.path == path]


def _lineage(path: str, changes: Sequence[FileChanged]) -> tuple[str, list[FileChanged], set[int]]:
    """Follows the authors' moves back: the first name, the changes under any name, and the moves."""
    found, moves = [], set()
    for change in reversed(changes):
        if change.path == path and change.moved_from:
            path = change.moved_from
            moves.add(change.seq)
        elif change.path == path and not (moves and change.after is None):
            found.append(change)
    return path, found[::-1], moves


def _added(old: list[bytes], new: list[bytes]) -> list[bytes]:
    return [line for hunk in diff(old, new) for line in new[hunk.new_start : hunk.new_end]]


def _letters(lines: list[bytes]) -> Counter[int]:
    """Blind to layout, and to which of several equal lines a diff took for the new one."""
    return Counter(bare(b"".join(lines)).translate(None, b"{}[]"))


def _replayed(tree: Tree, lines: list[bytes], changes: Sequence[FileChanged]) -> list[bytes]:
    """What does not fit is left out: it is committed already, or it shows up as a missing line."""
    for change in changes:
        before, after = (byte_lines(tree.journal.content(name)) for name in (change.before, change.after))
        found = regions(before, lines, after, overlaps)
        lines = spliced(lines, [(r.ours, r.theirs.of(after)) for r in found if r.outcome == "theirs"])
    return lines


def _common(span: Span, lines: Lines) -> Lines:
    return Lines(max(span.start, lines.start), min(span.end, lines.end))


def _dependency(
    tree: Tree,
    path: str,
    here: list[Span],
    spans: list[Span],
    authors: Collection[str],
    label: Callable[[str], str],
) -> str:
    events = map(tree.journal.event, dict.fromkeys(span.change for span in here))
    near = [span for event in events if isinstance(event, FileChanged) for span in event.displaced]
    own = Ranges(here, lines_of)
    near += [span for span in spans if own.touching(lines_of(span))]
    others = dict.fromkeys(label(span.author) for span in near if span.author not in authors) or [HUMAN]
    return f"the hunk at {path}:{here[0].start + 1} depends on uncommitted changes by {' and '.join(others)}"
