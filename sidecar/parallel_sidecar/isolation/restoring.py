"""Bringing back a worktree that was deleted by hand: from its branch, and the journal's uncommitted work."""

import asyncio
import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import deletions
from parallel_sidecar.isolation.adding import furnish
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place, kept_folder
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.address import is_working_tree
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
_PUT_BACK = "Git no longer knew the folder that was put back, and it may be an earlier copy."


async def restore(worktree: Worktree, env: Mapping[str, str], journal: Journal, trees: Trees) -> list[str]:
    """Returns what to say about it.

    It is put together beside its place and then moved in. A folder that was there without the uncommitted
    work, even for a moment, would be recorded as that work being taken back.
    """
    git, kept = (
        WritingGit(Path(worktree.root), env).without_hooks(),
        kept_folder(journal.file.parent, worktree),
    )
    drafts = worktree.folder.with_name(f".{worktree.folder.name}.parallel-restoring")
    # Git names its entry after the draft. With a name used before, a copy in the trash would be valid again.
    draft = drafts / f"{worktree.name}-{secrets.token_hex(4)}"
    await _clear(git, drafts)
    await _require_room(git, worktree)
    tree, records = trees.opened.get(worktree.tree), trees.authorship.files(worktree.tree)
    with tree.replacing_the_folder() if tree else contextlib.nullcontext():
        doubts = await _ensure_branch(git, worktree)
        try:
            await git.run("worktree", "add", "--quiet", "--force", str(draft), await _head_of(git, worktree))
            tracked = len(await WritingGit(draft, env).names("ls-files", "-z"))
            guess = deletions.guess(records, journal, worktree.lost_at, tracked)
            written, guessed = _write_back(draft, journal, records, guess, kept)
            is_put_back = worktree.is_put_back
            displaced = await _move_in(git, draft, worktree, kept)
        finally:
            await _clear(git, drafts)
        if is_put_back:
            doubts.append(" ".join([_PUT_BACK, *displaced, "Copy from there what is missing."]))
        uncommitted = f", with uncommitted work in {count(written, 'file')} from the journal" * bool(written)
        back = f"The folder of {worktree.name} had been deleted. It is back{uncommitted}."
        event = WorktreeRestored(
            worktree=worktree.name, remarks=[back, *displaced, _BEYOND_THE_JOURNAL], doubts=doubts + guessed
        )
        journal.record(event)
        furnished = await furnish(worktree, env)
    # The journal must know which files are back, or a second loss would find them still deleted.
    await (await trees.holding(worktree.folder)).lookout.catch_up()
    return [*event.remarks, *event.doubts, *furnished]


def doubt_of_nesting(worktree: Worktree) -> str:
    """`mv` puts a copy from the trash inside the restored folder, where git takes it for new files."""
    links = worktree.folder.glob("*/.git")
    copies = [link.parent.name for link in links if link.is_file() and not is_working_tree(link.parent)]
    if not copies:
        return ""
    return f"It holds a copy of a worktree, which would be committed too: {some(copies)}. Move that away."


async def _require_room(git: WritingGit, worktree: Worktree) -> None:
    for other in await listed_by_git(git):
        if other.branch == worktree.branch and other.folder != worktree.folder:
            raise ParallelError(
                f"{worktree.tree} cannot come back while its branch is checked out in {other.folder}. "
                f"Switch that to another branch, or let go of the task: /finish {worktree.name} --discard."
            )
    if os.path.lexists(worktree.folder) and not worktree.is_ours:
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


async def _clear(git: WritingGit, drafts: Path) -> None:
    """Git leaves a worktree locked if it is killed while making it, hence the second `--force`."""
    await asyncio.to_thread(shutil.rmtree, drafts, ignore_errors=True)
    for listed in await listed_by_git(git):
        if listed.folder.is_relative_to(drafts):
            await git.run("worktree", "remove", "--force", "--force", str(listed.folder))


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
