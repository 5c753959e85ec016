"""Bringing back a worktree that was deleted by hand: from its branch, and the journal's uncommitted work."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.adding import furnish
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place, kept_folder
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import WorktreeRestored
from parallel_sidecar.protocol.text import count
from parallel_sidecar.tree.authorship import FileRecord, is_agent
from parallel_sidecar.tree.disk import Disk, FileError
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit


async def restore(worktree: Worktree, env: Mapping[str, str], journal: Journal, trees: Trees) -> list[str]:
    """Returns what to say about it."""
    git, kept = WritingGit(Path(worktree.root), env), kept_folder(journal.file.parent, worktree)
    for other in await listed_by_git(git):
        if other.branch == worktree.branch and other.folder != worktree.folder:
            raise ParallelError(
                f"{worktree.tree} is gone, and its branch is checked out in {other.folder}. "
                f"/finish {worktree.name} --discard lets go of it, and /import adopts the other."
            )
    if os.path.lexists(worktree.folder) and not worktree.is_ours:
        raise ParallelError(f"{worktree.tree} is not a worktree any more. Move it away, and try again.")
    tree, remarks = trees.opened.get(worktree.tree), []
    with tree.replacing_the_folder() if tree else contextlib.nullcontext():
        if os.path.lexists(worktree.folder):  # An agent that went on writing has made a plain folder.
            shutil.move(worktree.folder, aside := free_place(kept / "folder"))
            remarks.append(f"What was in its place is in {aside}.")
        if not await git.commit_of(worktree.ref):
            await git.run("branch", worktree.branch, worktree.start)
            remarks.append(
                "Its branch had been deleted too, so its commits are missing: see git fsck --lost-found."
            )
        await git.run("worktree", "add", "--quiet", "--force", worktree.tree, worktree.branch)
        written, aside_paths = _write_back(worktree, journal, trees.authorship.files(worktree.tree), kept)
        journal.record(WorktreeRestored(worktree=worktree.name))
        remarks += await furnish(worktree, env)
    if aside_paths:
        remarks.append(f"The branch has other versions of {some(aside_paths)}; the journal's are in {kept}.")
    uncommitted = f", with uncommitted work in {count(written, 'file')} from the journal" * bool(written)
    return [f"The folder of {worktree.name} had been deleted. It is back{uncommitted}.", *remarks]


def _write_back(
    worktree: Worktree, journal: Journal, records: Mapping[str, FileRecord], kept: Path
) -> tuple[int, list[str]]:
    """How many files it wrote, and those that it put aside."""
    disk, written, aside = Disk(worktree.folder, []), 0, []
    for path, record in records.items():
        name = _last_content(record)
        content = journal.content(name)
        if record.settled or (name and content is None):
            continue
        try:
            committed = disk.read(path)
            if content == committed:
                continue
            if not disk.is_real(path) or not _descends_from(record, committed):
                raise FileError(path)
            with disk.staged(path, committed, content) as write:
                write()
            written += 1
        except FileError:
            if content is not None:
                free_place(kept / path).write_bytes(content)
                aside.append(path)
    return written, aside


def _last_content(record: FileRecord) -> str | None:
    """The watcher may have recorded the folder's deletion, file by file."""
    is_wiped = record.content is None and not is_agent(record.last_author)
    return record.previous.content if is_wiped and record.previous else record.content


def _descends_from(record: FileRecord, committed: bytes | None) -> bool:
    """If not, the file was committed while no sidecar was watching, and the journal may be behind."""
    known = {record.origin, *record.earlier, *(shelf.content for shelf in record.shelves)}
    return (None if committed is None else hashlib.sha256(committed).hexdigest()) in known
