"""The changes in a scope, hunk by hunk, with their authors."""

import asyncio
import codecs
import hashlib
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, Line, PatchedFile, PatchSet

from parallel_sidecar.protocol.events import Span
from parallel_sidecar.protocol.tours import SUFFIX
from parallel_sidecar.protocol.views import DiffFile, DiffHunk
from parallel_sidecar.review.handwriting import Handwriting, Samples, writers
from parallel_sidecar.review.scope import Scope
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.team.board import Board
from parallel_sidecar.tree.authorship import PROGRAM, lines_of
from parallel_sidecar.tree.credit import has_words
from parallel_sidecar.tree.disk import (
    FILE_LIMIT,
    Disk,
    FileError,
    TooLarge,
    is_scratch,
    is_secret,
)
from parallel_sidecar.tree.git import MAX_OUTPUT_BYTES
from parallel_sidecar.tree.hunks import Lines, unified
from parallel_sidecar.tree.ranges import Ranges
from parallel_sidecar.tree.text import is_binary, text_lines
from parallel_sidecar.tree.tree import Tree

MAX_SHOWN_CHARS = 4 << 20
MAX_PARSED_LINES = 500_000
MAX_BLAMED_FILES = 200
MAX_RENAME_PAIRS = 10_000
TOO_LARGE = "too large to show here: the limit for a diff is 4 MiB or 500,000 lines"
FILE_TOO_LARGE = f"too large: the limit for a file is {FILE_LIMIT}"
COMMITTED = "a commit"
Report = Callable[[str], None]
"""Is told of progress, in words."""
_Patches = dict[str, PatchedFile | None]
"""By path. None for a file that is too large, or where the patch was cut off before it."""


class SharedHunk(DiffHunk):
    """One with several authors. A client gets it as a plain hunk."""

    by_line: list[list[str]]
    """Who changed each of `lines`, where that is known."""


@dataclass
class _Change:
    file: DiffFile
    patched: PatchedFile | None
    spans: list[Span]
    nobody: str
    """The author of what no span explains."""
    samples: Samples = field(default_factory=dict)
    """Of the agents that share a commit of this file, since git names only the commit."""

    @property
    def size(self) -> int:
        return sum(len(line.value) for hunk in self.patched or () for line in hunk)

    @property
    def lines(self) -> list[str]:
        """Of a file that was added or deleted."""
        return [_text(line) for hunk in self.patched or () for line in hunk if line.line_type in ("+", "-")]


def unreported(_: str) -> None:
    pass


async def changes_in(
    scope: Scope, tree: Tree, board: Board, shelf: Shelf, report: Report = unreported
) -> list[DiffFile]:
    report("looking for changes")
    await asyncio.shield(tree.lookout.catch_up())  # Cut short, it would leave changes unrecorded.
    status = await tree.git.uncommitted() if tree.git.checkout and not scope.commit else {}
    from_git = await _from_git(scope, tree, status)
    if scope.commit:
        changes = await _of_commit(scope.commit, from_git, tree, board, shelf)
    else:
        async with tree.expecting(status):
            changes = await _of_tree(scope, from_git, status, tree, board, report)
        report("finding the authors")
        await _credit_commits(scope.base, changes, tree, board, shelf)
    handwriting = Handwriting(tree.journal)
    for change in changes:
        committed = {span.author for span in change.spans if not span.change} & board.members.keys()
        if len(committed) > 1:
            change.samples = handwriting.samples(committed, change.file.path)
            await asyncio.sleep(0)
    return await asyncio.to_thread(_shown, changes, scope.author, board.label, tree.journal.keys.hide)


def fingerprint(files: list[DiffFile]) -> str:
    """Of the changed lines alone, so that it outlasts a commit and a teammate's edit further up."""
    facts = [
        (
            file.path,
            file.status,
            file.note,
            [line for hunk in file.hunks for line in hunk.lines if line[0] != " "],
        )
        for file in files
        if not file.path.endswith(SUFFIX)
    ]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def numbered_lines(file: DiffFile, hunk: DiffHunk) -> Iterator[tuple[int, str]]:
    """From one, on the new side or, for a deleted file, the old. A removed line has the next's number."""
    old, _, new, size = map(int, re.findall(r"\d+", hunk.header))
    is_deleted = file.status == "deleted"
    number = old if is_deleted else new + (not size)
    for line in hunk.lines:
        yield number, line
        number += is_deleted or line[0] != "-"


def spans_touching(places: Sequence[Lines], spans: list[Span]) -> list[list[Span]]:
    """For each of a file's places. A file can have thousands of both."""
    return list(map(Ranges(spans, lines_of).touching, places))


def agents_of(commit: str, path: str, board: Board, shelf: Shelf) -> list[str]:
    """The agents whose lines in a file went into a commit that Parallel made."""
    aliases = shelf.commits.get(commit, [])
    return [alias for alias in aliases if path in board.members[alias].touched] or aliases


async def _from_git(scope: Scope, tree: Tree, status: dict[str, str]) -> _Patches:
    # Git would read all of such a file, only to name its hash.
    large = [path for path, letters in status.items() if letters != "??" and tree.disk.is_too_large(path)]
    large += await tree.git.large_arrivals_and_departures(scope.base, scope.commit)
    patch, found = await tree.git.patch(scope.base, scope.commit, large), _Patches.fromkeys(large)
    if len(patch.encode()) >= MAX_OUTPUT_BYTES:
        patch = patch[: patch.rfind("\ndiff --git ") + 1]
        found |= dict.fromkeys(await tree.git.patched_paths(scope.base, scope.commit, large))
    return found | await asyncio.to_thread(_parse, patch)


async def _of_commit(
    commit: str, from_git: _Patches, tree: Tree, board: Board, shelf: Shelf
) -> list[_Change]:
    (made,) = await tree.git.past.commits([commit], 1)
    changes = []
    for path, patched in sorted(from_git.items()):
        authors = agents_of(commit, path, board, shelf) or [made.author]
        spans = [Span(0, MAX_SHOWN_CHARS, author, False, 0) for author in authors]
        changes.append(_Change(_file(tree, path, patched), patched, spans, authors[0]))
    return changes


async def _of_tree(
    scope: Scope,
    from_git: _Patches,
    status: dict[str, str],
    tree: Tree,
    board: Board,
    report: Report,
) -> list[_Change]:
    is_unborn = not (await tree.git.head()).commit
    paths = {path for path, letters in status.items() if letters == "??" or is_unborn}
    paths |= {path for path in tree.records if not tree.git.checkout or tree.git.inner_root(path)}
    changes, untracked = [], []
    paths |= from_git.keys()
    for done, path in enumerate(sorted(paths)):
        if done % 50 == 0:
            report(f"reading file {done + 1:,} of {len(paths):,}")
            await asyncio.sleep(0)  # What is cached waits for nothing, and /cancel must get its turn.
        if is_scratch(path) or path.endswith("/") or tree.disk.is_private(path):
            continue
        try:
            spans = await tree.hunks(path)
        except FileError as error:
            record = tree.records.get(path)
            spans = record.spans if record and isinstance(error, TooLarge) else []
        if scope.author and all(span.author != scope.author for span in spans):
            continue
        authors = {span.author for span in spans} or {PROGRAM}
        if path.endswith(SUFFIX) and path not in from_git and authors.isdisjoint(board.members):
            continue  # A tour that the human saved is a note about the work, and no part of it.
        is_record = all(board.is_deck_record(tree.id, path, one) for one in authors)
        if is_record and path not in from_git and not scope.author:
            continue
        nobody = COMMITTED if scope.base and path not in status else PROGRAM
        changes.append(_Change(_file(tree, path, from_git.get(path)), from_git.get(path), spans, nobody))
        if path not in from_git:
            untracked.append((changes[-1], None if path in status else await tree.starting_point(path)))
    await asyncio.to_thread(_compare, tree.disk, untracked)
    return [change for change in changes if change.patched or change.file.note]


async def _credit_commits(
    base: str | None, changes: list[_Change], tree: Tree, board: Board, shelf: Shelf
) -> None:
    for change in [change for change in changes if change.patched][:MAX_BLAMED_FILES] if base else ():
        path = change.file.path
        change.spans = change.spans + [
            Span(blamed.start, blamed.end, author, False, 0)
            for blamed in await tree.git.past.blame(path, f"^{base}")
            for author in agents_of(blamed.commit, path, board, shelf) or [blamed.author]
        ]


def _file(tree: Tree, path: str, patched: PatchedFile | None) -> DiffFile:
    file = DiffFile(path=path, file=str(tree.root / path), status="changed", hunks=[], note=TOO_LARGE)
    if patched is not None:
        file.status = (
            "added" if patched.is_added_file else "deleted" if patched.is_removed_file else "changed"
        )
        file.note = "binary" if patched.is_binary_file else "" if len(patched) else "no line changed"
    if file.note in ("binary", TOO_LARGE) and tree.disk.is_too_large(path):
        file.note = FILE_TOO_LARGE
    return file


def _shown(
    changes: list[_Change], author: str | None, label: Callable[[str], str], hide: Callable[[str], str]
) -> list[DiffFile]:
    for change in changes:
        change.file.note = "a likely secret: not shown" if is_secret(change.file.path) else change.file.note
    files, room = [], MAX_SHOWN_CHARS
    for change in _with_renames(changes):
        file = change.file
        file.note = file.note or TOO_LARGE * (change.size > room)
        for hunk, near in _with_spans(None if file.note else change.patched, change.spans):
            shown = _hunk(hunk, near, hide, change.nobody)
            if change.samples and (own := writers(change.samples, shown.lines)):
                shown.authors = [one for one in shown.authors if one in own or one not in change.samples]
            if not author or author in shown.authors:
                shown.authors = list(map(label, shown.authors))
                file.hunks.append(_shared(shown, near, change, label) if len(shown.authors) > 1 else shown)
                room -= sum(map(len, shown.lines))
        files.append(file)
    return files


def _shared(hunk: DiffHunk, near: list[Span], change: _Change, label: Callable[[str], str]) -> SharedHunk:
    lines = list(numbered_lines(change.file, hunk))
    first, end = lines[0][0] - 1, lines[-1][0]
    owners: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for span in near:
        if span.start == span.end:
            owners[span.start, "-"].append(span.author)
        for at in range(max(span.start, first), min(span.end, end)):
            owners[at, "+"].append(span.author)

    def authors(number: int, line: str) -> list[str]:
        found = owners[number - 1, line[0]] or [change.nobody] * (line[0] == "+" and has_words([line]))
        if len(found) > 1:
            found = [one for one in writers(change.samples, [line]) or () if one in found] or found
        return list(map(label, found))

    return SharedHunk(**dict(hunk), by_line=list(itertools.starmap(authors, lines)))


def _with_renames(changes: list[_Change]) -> list[_Change]:
    """Git pairs only tracked files, and a file that an agent moved is not tracked yet."""
    added, deleted = (
        [
            (change, change.lines)
            for change in changes
            if change.file.status == status and not change.file.note
        ]
        for status in ("added", "deleted")
    )
    gone = {change.file.path: (lines, set(lines)) for change, lines in deleted}
    exact = {tuple(lines): path for path, (lines, _) in gone.items()}
    can_compare = len(added) * len(deleted) <= MAX_RENAME_PAIRS
    for change, lines in added if gone else ():
        own = set(lines)
        likeness = (
            {path: len(own & old) / len(own | old) for path, (_, old) in gone.items()} if can_compare else {}
        )
        source = exact.get(tuple(lines)) or max(likeness, key=likeness.__getitem__, default="")
        if source in gone and likeness.get(source, 1) >= 0.5:
            change.file.status, change.file.old_path = "renamed", source
            change.patched = _patched(gone.pop(source)[0], lines)
            change.file.note = "" if change.patched else "no line changed"
    moved = {change.file.old_path for change in changes}
    return [change for change in changes if change.file.path not in moved]


def file_from_texts(
    tree: Tree,
    path: str,
    old: list[str],
    new: list[str],
    spans: list[Span] | None,
    label: Callable[[str], str],
) -> DiffFile:
    """Without `spans`, the hunks name no authors."""
    hide = tree.journal.keys.hide
    hunks = [_hunk(hunk, near, hide) for hunk, near in _with_spans(_patched(old, new), spans or [])]
    for hunk in hunks:
        hunk.authors = [] if spans is None else list(map(label, hunk.authors))
    note = "" if hunks else "no line changed"
    return DiffFile(path=path, file=str(tree.root / path), status="changed", hunks=hunks, note=note)


def _patched(old: list[str], new: list[str]) -> PatchedFile | None:
    text = unified(old, new, 3)
    return PatchSet(io.StringIO(f"--- a/file\n+++ b/file\n{text}\n"))[0] if text else None


def _compare(disk: Disk, untracked: list[tuple[_Change, bytes | None]]) -> None:
    """For the files that git does not track, each with its earlier content. No change, no note."""
    room = MAX_SHOWN_CHARS
    for change, before in untracked:
        file = change.file
        file.status = "changed" if before is not None else "added"
        try:
            after = disk.read(file.path)
        except FileError as error:
            file.note = FILE_TOO_LARGE if isinstance(error, TooLarge) else "a link, or not readable"
            continue
        if after is None:
            file.status = "deleted"
        if before == after:
            file.note = ""
        elif is_binary(before) or is_binary(after):
            file.note = "binary"
        elif abs(len(after or b"") - len(before or b"")) > room:
            file.note = TOO_LARGE
        else:
            change.patched = _patched(text_lines(before), text_lines(after))
            file.note = "" if change.patched else "no line changed"
            room -= change.size


def _parse(patch: str) -> _Patches:
    """Each file by itself, so that one whose patch is cut short or odd does not hide the others."""
    found, room = _Patches(), MAX_PARSED_LINES
    for part in sorted(re.split(r"(?m)^(?=diff --git )", patch), key=lambda part: part.count("\n")):
        # A header is ambiguous when the path holds " b/", so the path is cut out by its length.
        names = part.partition("\n")[0].removeprefix("diff --git ")
        name = names[: len(names) // 2]
        if name.startswith('"'):
            name = codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
        if (room := room - part.count("\n")) < 0:
            found[name[2:]] = None
            continue
        body = re.sub(r"(?m)\Adiff --git .*", "diff --git a/file b/file", part)
        head, mark, hunks = body.partition("\n@@")
        head = re.sub(r'(?m)^(--- |\+\+\+ )"?([ab])/.*', r"\1\2/file", head)
        try:
            found |= {name[2:]: file for file in PatchSet(io.StringIO(head + mark + hunks))}
        except UnidiffParseError:
            continue
    return found


def _text(line: Line) -> str:
    """As an editor has it, or the line would not be found in its file."""
    return str(line.value).rstrip("\r\n").removeprefix("\ufeff")


def _place(hunk: Hunk) -> Lines:
    start = hunk.target_start - bool(hunk.target_length)
    return Lines(start, start + hunk.target_length)


def _with_spans(patched: PatchedFile | None, spans: list[Span]) -> Iterator[tuple[Hunk, list[Span]]]:
    hunks = list(patched or ())
    return zip(hunks, spans_touching(list(map(_place, hunks)), spans), strict=True)


def _hunk(hunk: Hunk, near: list[Span], hide: Callable[[str], str], nobody: str = PROGRAM) -> DiffHunk:
    place = _place(hunk)
    inside = [
        span for span in near if span.start == span.end or (span.start < place.end and span.end > place.start)
    ]
    added = [
        line.target_line_no - 1
        for line in hunk
        if line.is_added and line.target_line_no and has_words([line.value])
    ]
    owned = {
        line for span in inside for line in range(max(span.start, place.start), min(span.end, place.end))
    }
    authors = [span.author for span in inside] + [nobody] * (not inside or not owned.issuperset(added))
    return DiffHunk(
        header=f"@@ -{hunk.source_start},{hunk.source_length} +{hunk.target_start},{hunk.target_length} @@",
        line=place.start + next((n for n, line in enumerate(hunk) if not line.is_context), 0),
        authors=list(dict.fromkeys(authors)),
        kept=len(authors) == len(inside) and all(span.kept for span in inside),
        lines=[line.line_type + hide(_text(line)) for line in hunk if line.line_type in "+- "],
    )
