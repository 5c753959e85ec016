"""Who wrote each line: a fold over the journal's file changes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol.events import Event, FileChanged, FileSettled, HunkKept, Span
from parallel_sidecar.protocol.wire import Wire
from parallel_sidecar.tree.hunks import Hunk, Lines, survivors
from parallel_sidecar.tree.ranges import Ranges, ranges

HUMAN = "the human"
PROGRAM = "another program"
KEPT_SHELVES = 6
KEPT_SETTLED_FILES = 300


class Shelf(NamedTuple):
    """A content that was replaced or committed, with its authors, in case it comes back."""

    content: str
    spans: list[Span]
    committed: bool = False


class FileRecord(Wire):
    origin: str | None = None
    """The content before the first recorded change."""
    committed: str | None = None
    """The content when it was last seen committed."""
    content: str | None = None
    earlier: list[str] = []
    """The last few contents before this one, which an editor may still hold."""
    spans: list[Span] = []
    shelves: list[Shelf] = []
    previous: Shelf | None = None
    """What was there before the last change, which a crash may have kept from reaching the disk."""
    last_author: str = ""
    settled: bool = False

    def shelve(self, *, committed: bool = False) -> None:
        if self.content:
            others = [shelf for shelf in self.shelves if shelf.content != self.content]
            self.shelves = [*others, Shelf(self.content, self.spans, committed)][-KEPT_SHELVES:]


class Authorship(Fold):
    trees: dict[str, dict[str, FileRecord]] = {}

    def files(self, tree: str) -> dict[str, FileRecord]:
        return self.trees.setdefault(tree, {})

    def apply(self, event: Event) -> None:
        if isinstance(event, FileSettled):
            self._settled(event)
        elif isinstance(event, FileChanged):
            self._changed(event)
        elif isinstance(event, HunkKept) and (record := self.files(event.tree).get(event.path)):
            record.spans = _with_kept(record.spans, Lines(event.start, event.end))

    def _settled(self, event: FileSettled) -> None:
        files = self.files(event.tree)
        if not (record := files.pop(event.path, None)):
            return
        if event.undone:
            record.spans = next(
                (shelf.spans for shelf in record.shelves if shelf.content == record.content), []
            )
        else:
            if any(span.agent for span in record.spans):  # Otherwise a stash may have emptied it.
                record.shelves = [shelf._replace(committed=True) for shelf in record.shelves]
            record.shelve(committed=True)
            record.spans, record.committed = [], record.content
        record.settled, files[event.path] = not event.undone, record
        for path in [path for path, found in files.items() if found.settled][:-KEPT_SETTLED_FILES]:
            del files[path]

    def _changed(self, event: FileChanged) -> None:
        files, author = self.files(event.tree), author_of(event)
        record = files.setdefault(event.path, FileRecord(origin=event.before, content=event.before))
        hunks = [Hunk(*hunk) for hunk in event.hunks]
        if event.moved_from:
            source = files.get(event.moved_from)
            # The guard records the arrival first, and the watcher the departure.
            before = source.previous if source and source.content is None else source
            spans = [
                Span(0, 0, author, event.author == "agent", event.seq),
                *(before.spans if before else []),
            ]
        else:
            # Content that the journal never saw lies in between if the hashes do not join up.
            spans = carried(record.spans, hunks) if record.content == event.before else []
            removed = ranges(Lines(hunk.start, hunk.end) for hunk in hunks if hunk.start < hunk.end)
            # A stash takes lines out. So do the human's saves, which count only if they hit an agent.
            hit = (span.agent and removed.overlapping(lines_of(span)) for span in record.spans)
            if not event.is_guarded and not record.settled and (event.author != "human" or any(hit)):
                record.shelve()
            spans += [Span(h.new_start, h.new_end, author, event.author == "agent", event.seq) for h in hunks]
            spans = without(spans, event.credits) + [credit for credit in event.credits if credit.author]
        record.settled = False
        record.previous = Shelf(event.before, record.spans) if event.before else None
        record.earlier = [*record.earlier, *filter(None, [event.before])][-16:]
        record.spans, record.content, record.last_author = sorted(spans), event.after, author


def _with_kept(spans: list[Span], lines: Lines) -> list[Span]:
    """A new list, since shelves and caches hold the old one."""
    first = bisect_left(spans, lines.start, key=lambda span: span.end)
    end = bisect_right(spans, lines.end, key=lambda span: span.start)
    spans = spans.copy()
    spans[first:end] = [part for span in spans[first:end] for part in _kept(span, lines)]
    return spans


def _kept(span: Span, lines: Lines) -> Iterator[Span]:
    start, end = max(span.start, lines.start), min(span.end, lines.end)
    if start > end or (start == end and span.start < span.end):
        yield span
        return
    if span.start < start:
        yield span._replace(end=start)
    yield span._replace(start=start, end=end, kept=True)
    if end < span.end:
        yield span._replace(start=end)


def is_agent(author: str) -> bool:
    return bool(re.fullmatch(r"a\d+", author))


def authors_of(record: FileRecord | None, places: Sequence[Lines]) -> list[str]:
    """Who last changed some lines of a file's present content."""
    if not record:
        return [PROGRAM]
    spans = Ranges(record.spans, lines_of)
    found = [span.author for place in places for span in spans.overlapping(place)]
    return list(dict.fromkeys(found)) or [record.last_author]


def author_of(event: FileChanged) -> str:
    if event.author == "agent":
        return event.agent
    if event.author == "human":
        return HUMAN
    return f"a command of {' or '.join(event.during)}" if event.during else PROGRAM


def lines_of(span: Span) -> Lines:
    return Lines(span.start, span.end)


def without(spans: Sequence[Span], taken: Sequence[Span]) -> list[Span]:
    """The spans less some lines, and less the deletions beside those."""
    if not taken:
        return list(spans)
    cuts = [Hunk(*cut[:2], *cut[:2]) for cut in taken if cut.start < cut.end]
    edges = {edge for cut in taken for edge in cut[:2]}
    return [span for span in carried(spans, cuts) if span.start < span.end or span.start not in edges]


def carried(spans: Sequence[Span], hunks: Sequence[Hunk]) -> list[Span]:
    """The spans after someone else's edits."""
    return [
        span._replace(start=start, end=end)
        for span in spans
        for start, end in survivors(lines_of(span), hunks)
    ]


def uncommitted(spans: Sequence[Span], since_commit: Sequence[Hunk]) -> list[Span]:
    """The parts of the spans that differ from the commit, with one author's neighbours joined."""
    found: list[Span] = []
    first = 0
    for span in spans:
        while first < len(since_commit) and since_commit[first].new_end < span.start:
            first += 1
        for hunk in (since_commit[n] for n in range(first, len(since_commit))):
            if hunk.new_start > span.end:
                break
            start, end = max(span.start, hunk.new_start), min(span.end, hunk.new_end)
            deletion = span.start == span.end and (hunk.end > hunk.start or span.start == 0)
            if start >= end and not deletion:
                continue
            if (
                found
                and (found[-1].author, found[-1].kept) == (span.author, span.kept)
                and found[-1].end >= start
            ):
                last = found.pop()
                found.append(last._replace(end=max(end, last.end), change=max(last.change, span.change)))
            else:
                found.append(span._replace(start=start, end=end))
    return found
