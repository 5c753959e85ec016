"""Bringing back a worktree that was deleted by hand: from its branch, and the journal's uncommitted work."""

import asyncio
import contextlib
import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import deletions, relinking
from parallel_sidecar.isolation.adding import furnish
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place, kept_folder
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import WorktreeRestored
from parallel_sidecar.protocol.text import count
from parallel_sidecar.tree.authorship import FileRecord
from parallel_sidecar.tree.disk import Disk, FileError
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit

_BEYOND_THE_JOURNAL = (
    "Not in the journal, so not back: uncommitted file modes and links, "
    "and your own edits of other files while no agent was at work."
)
_MAY_BE_EARLIER = "The folder that was put back may be an earlier copy, which would undo work done since."


async def restore(worktree: Worktree, env: Mapping[str, str], journal: Journal, trees: Trees) -> list[str]:
    """Returns what to say about it."""
    git = WritingGit(Path(worktree.root), env).without_hooks()
    await _clear(git, _draft_of(worktree))
    entries = await relinking.entries_of(git)
    is_put_back = relinking.is_put_back(worktree, entries)
    await _require_room(git, worktree, is_put_back=is_put_back)
    tree = trees.opened.get(worktree.tree)
    with tree.replacing_the_folder() if tree else contextlib.nullcontext():
        doubts = await _ensure_branch(git, worktree)
        if is_put_back:
            said = await _relink(git, worktree, journal, entries, doubts)
        else:
            said = await _rebuild(git, worktree, journal, trees.authorship.files(worktree.tree), doubts)
            said += await furnish(worktree, env)
    # The journal must know which files are back, or a second loss would find them still deleted.
    await (await trees.holding(worktree.folder)).lookout.catch_up()
    return said


async def _rebuild(
    git: WritingGit,
    worktree: Worktree,
    journal: Journal,
    records: Mapping[str, FileRecord],
    doubts: list[str],
) -> list[str]:
    """It is put together beside its place and then moved in. A folder that was there without the uncommitted
    work, even for a moment, would be recorded as that work being taken back.
    """
    draft, kept = _draft_of(worktree), kept_folder(journal.file.parent, worktree)
    try:
        await git.run("worktree", "add", "--quiet", "--force", str(draft), await _head_of(git, worktree))
        tracked = len(await WritingGit(draft, git.env).names("ls-files", "-z"))
        guess = deletions.guess(records, journal, worktree.lost_at, tracked)
        written, guessed = _write_back(draft, journal, records, guess, kept)
        displaced = await _move_in(git, draft, worktree, kept)
    finally:
        await _clear(git, draft)
    uncommitted = f", with uncommitted work in {count(written, 'file')} from the journal" * bool(written)
    back = f"The folder of {worktree.name} had been deleted. It is back{uncommitted}."
    return _record(journal, worktree, [back, *displaced, _BEYOND_THE_JOURNAL], doubts + guessed)


async def _relink(
    git: WritingGit, worktree: Worktree, journal: Journal, entries: Path, doubts: list[str]
) -> list[str]:
    """No file of the work is touched. The doubt is recorded first, so that a crash cannot skip it."""
    try:
        entry = relinking.entry_for(worktree.folder, entries)
        entry = entry or await relinking.make_entry(git, worktree, _draft_of(worktree))
    finally:
        await _clear(git, _draft_of(worktree))
    back = f"The folder of {worktree.name} was put back. Git knows it again, but not what was staged in it."
    said = _record(journal, worktree, [back], [*doubts, _MAY_BE_EARLIER])
    relinking.link(worktree, entry)
    return said


def _record(journal: Journal, worktree: Worktree, remarks: list[str], doubts: list[str]) -> list[str]:
    journal.record(WorktreeRestored(worktree=worktree.name, remarks=remarks, doubts=doubts))
    return [*remarks, *doubts]


def _draft_of(worktree: Worktree) -> Path:
    return worktree.folder.with_name(f".{worktree.folder.name}.parallel-restoring")


async def _require_room(git: WritingGit, worktree: Worktree, *, is_put_back: bool) -> None:
    for other in await listed_by_git(git):
        if other.branch == worktree.branch and other.folder != worktree.folder:
            raise ParallelError(
                f"{worktree.tree} is gone, and its branch is checked out in {other.folder}. "
                f"/finish {worktree.name} --discard lets go of it, and /import adopts the other."
            )
    if os.path.lexists(worktree.folder) and not worktree.is_ours and not is_put_back:
        raise ParallelError(f"{worktree.tree} is not a worktree any more. Move it away, and try again.")


async def _ensure_branch(git: WritingGit, worktree: Worktree) -> list[str]:
    if await git.commit_of(worktree.ref):
        return []
    await git.run("branch", worktree.branch, worktree.start)
    return ["Its branch had been deleted too, so its commits are missing: see git fsck --lost-found."]


async def _head_of(git: WritingGit, worktree: Worktree) -> str:
    """Where it stood, if git remembers. Nothing else may hold the commits of a detached HEAD."""
    old = next((one for one in await listed_by_git(git) if one.folder == worktree.folder), None)
    return (old.branch or old.commit) if old and await git.commit_of(old.commit) else worktree.branch


async def _move_in(git: WritingGit, draft: Path, worktree: Worktree, kept: Path) -> list[str]:
    remarks = []
    if os.path.lexists(worktree.folder):  # An agent that went on writing has made a plain folder.
        shutil.move(worktree.folder, aside := free_place(kept / "folder"))
        remarks.append(f"What was in its place is in {aside}.")
    # The second `--force` is for a worktree that had been locked.
    await git.run("worktree", "move", "--force", "--force", str(draft), worktree.tree)
    if not worktree.is_there:  # Like `mv`, git moves it into a folder that exists.
        await _clear(git, worktree.folder / draft.name)
        problem = (
            f"{worktree.tree} was deleted, and a program keeps making it again. End that, and try again."
        )
        raise ParallelError(" ".join([problem, *remarks]))
    return remarks


async def _clear(git: WritingGit, draft: Path) -> None:
    """Git leaves a worktree locked if it is killed while making it, hence the second `--force`."""
    await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)
    if any(listed.folder == draft for listed in await listed_by_git(git)):
        await git.run("worktree", "remove", "--force", "--force", str(draft))


def _write_back(
    folder: Path, journal: Journal, records: Mapping[str, FileRecord], guess: deletions.Guess, kept: Path
) -> tuple[int, list[str]]:
    """How many files it wrote, and what it is unsure of."""
    disk, written, aside, missing = Disk(folder, []), 0, [], []
    wiped = guess.with_the_folder | guess.likely_with_it

    def keep(path: str, content: bytes | None) -> None:
        if content is not None:
            free_place(kept / path).write_bytes(content)

    for path, record in records.items():
        earlier = record.previous.content if record.previous else None
        name = earlier if path in wiped else record.content
        content = journal.content(name)
        if record.settled:
            continue
        if name and content is None:
            missing.append(path)
            continue
        if path in guess.likely_meant:
            keep(path, journal.content(earlier))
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
            keep(path, content)
            aside += [path] * (content is not None)
    doubts = {
        "These had been deleted, maybe with the folder, and are back: {}.": guess.likely_with_it,
        "A command had deleted these, and they stay so: {}. Their last text is in {}.": guess.likely_meant,
        "The branch has other versions of {}; the journal's are in {}.": aside,
        "The journal does not hold the changes of {}.": missing,
    }
    return written, [text.format(some(paths), kept) for text, paths in doubts.items() if paths]


def _descends_from(record: FileRecord, committed: bytes | None) -> bool:
    """If not, the file was committed while no sidecar was watching, and the journal may be behind."""
    known = {record.origin, *record.earlier, *(shelf.content for shelf in record.shelves)}
    digest = None if committed is None else hashlib.sha256(committed).hexdigest()
    return digest in known or (digest is not None and digest == record.committed)
