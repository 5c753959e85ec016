"""Bringing back a worktree that was deleted by hand: from its branch, and the journal's uncommitted work."""

import asyncio
import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import deletions, remains
from parallel_sidecar.isolation.adding import furnish
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.removing import kept_folder
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.isolation.writing_back import write_back
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import WorktreeRestored
from parallel_sidecar.protocol.text import count
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit

_BEYOND_THE_JOURNAL = (
    "Not in the journal, so not back: uncommitted file modes and links, "
    "and your own edits of other files while no agent was at work."
)
_PUT_BACK = "The folder that was put back may be an earlier copy, so it was moved into {}."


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
            entry, is_put_back = remains.old_entry(worktree), worktree.is_put_back
            written, guessed = write_back(draft, journal, records, guess, kept, is_head_known=bool(entry))
            doubts += await remains.salvage(git, entry, kept) if entry else []
            displaced = await _move_in(git, draft, worktree, kept)
        finally:
            await _clear(git, drafts)
        if is_put_back:
            doubts.append(_PUT_BACK.format(kept))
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
    remarks = remains.set_aside(worktree, kept)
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
