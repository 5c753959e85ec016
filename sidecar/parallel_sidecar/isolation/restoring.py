"""Bringing back a worktree that was deleted by hand: from its branch, and the journal's uncommitted work."""

import asyncio
import contextlib
import hashlib
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.adding import furnish
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place, kept_folder
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import FileChanged, WorktreeRestored
from parallel_sidecar.protocol.text import count
from parallel_sidecar.tree.authorship import FileRecord, is_agent
from parallel_sidecar.tree.disk import Disk, FileError
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit

DELETING_SECONDS = 60
"""How long before a folder is seen to be gone its deletion may have begun."""


async def restore(worktree: Worktree, env: Mapping[str, str], journal: Journal, trees: Trees) -> list[str]:
    """Returns what to say about it.

    It is put together beside its place and then moved in. A folder that was there without the uncommitted
    work, even for a moment, would be recorded as that work being taken back.
    """
    git, kept = (
        WritingGit(Path(worktree.root), env).without_hooks(),
        kept_folder(journal.file.parent, worktree),
    )
    draft = worktree.folder.with_name(f".{worktree.folder.name}.parallel-restoring")
    await _clear(git, draft)
    await _require_room(git, worktree)
    tree, records, remarks = trees.opened.get(worktree.tree), trees.authorship.files(worktree.tree), []
    with tree.replacing_the_folder() if tree else contextlib.nullcontext():
        if not await git.commit_of(worktree.ref):
            await git.run("branch", worktree.branch, worktree.start)
            remarks.append(
                "Its branch had been deleted too, so its commits are missing: see git fsck --lost-found."
            )
        doubted = {path for path, record in records.items() if _is_doubtful(record, worktree, journal)}
        try:
            await git.run("worktree", "add", "--quiet", "--force", str(draft), worktree.branch)
            written, aside_paths = _write_back(draft, journal, records, doubted, kept)
            if os.path.lexists(worktree.folder):  # An agent that went on writing has made a plain folder.
                shutil.move(worktree.folder, aside := free_place(kept / "folder"))
                remarks.append(f"What was in its place is in {aside}.")
            await git.run("worktree", "move", "--force", str(draft), worktree.tree)
        finally:
            await _clear(git, draft)
        journal.record(WorktreeRestored(worktree=worktree.name))
        remarks += await furnish(worktree, env)
    if doubted:
        remarks.append("Any file that a command deleted in the minute before is back too.")
    if aside_paths:
        remarks.append(f"The branch has other versions of {some(aside_paths)}; the journal's are in {kept}.")
    uncommitted = f", with uncommitted work in {count(written, 'file')} from the journal" * bool(written)
    return [f"The folder of {worktree.name} had been deleted. It is back{uncommitted}.", *remarks]


async def _require_room(git: WritingGit, worktree: Worktree) -> None:
    for other in await listed_by_git(git):
        if other.branch == worktree.branch and other.folder != worktree.folder:
            raise ParallelError(
                f"{worktree.tree} is gone, and its branch is checked out in {other.folder}. "
                f"/finish {worktree.name} --discard lets go of it, and /import adopts the other."
            )
    if os.path.lexists(worktree.folder) and not worktree.is_ours:
        raise ParallelError(f"{worktree.tree} is not a worktree any more. Move it away, and try again.")


async def _clear(git: WritingGit, draft: Path) -> None:
    """Git leaves a worktree locked if it is killed while making it, hence the second `--force`."""
    await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)
    if any(listed.folder == draft for listed in await listed_by_git(git)):
        await git.run("worktree", "remove", "--force", "--force", str(draft))


def _is_doubtful(record: FileRecord, worktree: Worktree, journal: Journal) -> bool:
    """Whether a file that an agent's command seems to have deleted may have gone with the folder instead."""
    if record.content or record.settled or not is_agent(record.last_author) or worktree.lost_at is None:
        return False
    deletion = journal.event(max((span.change for span in record.spans), default=0))
    if not isinstance(deletion, FileChanged):
        return True
    return not deletion.is_guarded and deletion.at > worktree.lost_at - DELETING_SECONDS


def _write_back(
    folder: Path, journal: Journal, records: Mapping[str, FileRecord], doubted: Collection[str], kept: Path
) -> tuple[int, list[str]]:
    """How many files it wrote, and those that it put aside."""
    disk, written, aside = Disk(folder, []), 0, []
    for path, record in records.items():
        # The watcher may have recorded the folder's deletion, file by file.
        is_wiped = record.content is None and (path in doubted or not is_agent(record.last_author))
        name = record.previous.content if is_wiped and record.previous else record.content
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


def _descends_from(record: FileRecord, committed: bytes | None) -> bool:
    """If not, the file was committed while no sidecar was watching, and the journal may be behind."""
    known = {record.origin, *record.earlier, *(shelf.content for shelf in record.shelves)}
    return (None if committed is None else hashlib.sha256(committed).hexdigest()) in known
