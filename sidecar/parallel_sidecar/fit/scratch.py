"""A copy of the tree as it would be without some agents' unfinished changes."""

import asyncio
import contextlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import CommitMade, FileChanged, StateChanged
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.history import changes_numbered
from parallel_sidecar.tree.hunks import overlaps, regions, spliced
from parallel_sidecar.tree.text import byte_lines
from parallel_sidecar.tree.tree import Tree


def unfinished_changes(journal: Journal, members: Sequence[Member]) -> list[FileChanged]:
    """What each has changed since it was last done, or its work was last committed."""

    def last_mark(alias: str) -> int:
        marks = [one.seq for one in journal.of_kind(alias, StateChanged) if one.state == "done"]
        return max([0, *marks, *(one.seq for one in journal.last_of_kind(alias, CommitMade, 1))])

    return changes_by(journal, members, last_mark)


def changes_by(
    journal: Journal, members: Sequence[Member], start_of: Callable[[str], int] = lambda _: 0
) -> list[FileChanged]:
    """A change made while several commands ran counts if all of them were these agents'."""
    aliases = {member.alias for member in members}
    found: dict[int, FileChanged] = {}
    for member in members:
        since = start_of(member.alias)
        own = [one for one in journal.of_kind(member.alias, FileChanged) if one.author == "agent"]
        shared = changes_numbered(journal, member.shared_changes)
        own += [one for one in shared if aliases.issuperset(one.during)]
        found |= {one.seq: one for one in own if one.seq > since}
    return list(found.values())


@contextlib.asynccontextmanager
async def copy_without(tree: Tree, changes: Sequence[FileChanged], place: Path) -> AsyncIterator[Path]:
    """Ignored files are not in it, but for links to installed dependencies."""
    holder = Path(tempfile.mkdtemp(dir=place))
    try:
        await _fill(tree, changes, holder / tree.root.name)
        yield holder / tree.root.name
    finally:
        await asyncio.to_thread(shutil.rmtree, holder, ignore_errors=True)


async def _fill(tree: Tree, changes: Sequence[FileChanged], copy: Path) -> None:
    await tree.lookout.catch_up()
    if commit := (await tree.git.head()).commit:
        await tree.git.export(commit, copy)
    else:
        await tree.git.link_dependencies(copy)
    paths = list(await tree.git.uncommitted()) if commit else await tree.git.files(".")
    try:
        await asyncio.to_thread(_copy, tree.root, paths, copy)
        contents = {path: _content(tree, path) for path in {change.path for change in changes}}
        for change in sorted(changes, key=lambda change: -change.seq):
            contents[change.path] = _taken_back(tree.journal, change, contents[change.path])
        _remove(copy, contents)
        for path, content in contents.items():
            if content is not None and _make_way(copy, path):
                (copy / path).write_bytes(content)
                (copy / path).chmod(tree.disk.modes.get(path, 0o644))
    except OSError as error:
        raise ParallelError(f"No scratch copy could be made: {error.strerror}.") from None


def _content(tree: Tree, path: str) -> bytes | None:
    return tree.tracker.look(path) if os.path.isfile(tree.root / path) else None


def _copy(root: Path, paths: Sequence[str], copy: Path) -> None:
    _remove(copy, paths)
    for path in paths:
        source = root / path
        if (os.path.islink(source) or os.path.isfile(source)) and _make_way(copy, path):
            shutil.copy2(source, copy / path, follow_symlinks=False)


def _remove(copy: Path, paths: Iterable[str]) -> None:
    """All of them before any is written, since a file may have become a folder."""
    for file in (copy / path for path in paths):
        if _is_inside(copy, file) and (os.path.islink(file) or os.path.isfile(file)):
            file.unlink()


def _make_way(copy: Path, path: str) -> bool:
    file = copy / path
    if not _is_inside(copy, file):
        return False
    if file.is_dir():
        shutil.rmtree(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    return True


def _is_inside(copy: Path, file: Path) -> bool:
    """A link may lead out of the copy, as those to dependencies do."""
    return Path(os.path.realpath(file.parent)).is_relative_to(copy)


def _taken_back(journal: Journal, change: FileChanged, content: bytes | None) -> bytes | None:
    """Lines that someone else has changed since stay as they are."""
    before, after = journal.content(change.before), journal.content(change.after)
    if (change.before and before is None) or (change.after and after is None):
        return content  # It was too large to keep.
    if content == after:
        return before
    if content is None or after is None:
        return content
    now, old = byte_lines(content), byte_lines(before)
    found = regions(byte_lines(after), now, old, overlaps)
    return b"".join(
        spliced(now, [(one.ours, one.theirs.of(old)) for one in found if one.outcome == "theirs"])
    )
