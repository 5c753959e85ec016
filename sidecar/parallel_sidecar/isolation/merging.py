"""Merging a task into its base branch.

The merge is worked out among git's objects. Only a finished commit reaches the base, as a fast-forward, so a
conflict changes nothing, and git itself refuses to overwrite a file that is not committed.
"""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.address import checkout_at
from parallel_sidecar.protocol.events import Ending, MergeBegun
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit, as_feed, under_way

LISTED_SUBJECTS = 100


class Trial(NamedTuple):
    base: str
    """The commit that the base branch is on."""
    tree: str
    conflicts: list[str]
    changed: list[str]
    """The files that the merge changes in the base."""


class Conflicting(ParallelError):
    def __init__(self, worktree: Worktree, paths: list[str]) -> None:
        super().__init__(
            f"{worktree.name} conflicts with {worktree.base} in {some(paths)}. Nothing was changed. "
            f"/finish {worktree.name} --resolve hands that to its agent."
        )
        self.paths = paths


def some(paths: Collection[str]) -> str:
    names = sorted(paths)
    listed = one_line(", ".join(os.fsencode(name).decode(errors="replace") for name in names[:8]), 600)
    return listed + f" and {len(names) - 8:,} more" * (len(names) > 8)


async def try_merge(git: WritingGit, worktree: Worktree, tip: str) -> Trial:
    if not (base := await git.commit_of(worktree.base_ref)):
        raise ParallelError(
            f"The branch {worktree.base}, which {worktree.name} merges into, is gone. "
            f"/finish {worktree.name} --into=<branch> names another."
        )
    try:
        output = await git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, tip)
    except GitFailed as failure:
        if failure.code != 1 or not failure.output:
            raise
        tree, *conflicts = filter(None, os.fsdecode(failure.output).split("\0"))
        return Trial(base, tree, conflicts or ["a renamed folder"], [])
    tree = output.partition("\0")[0]
    return Trial(base, tree, [], await _changed(git, base, tree))


async def result_of(
    git: WritingGit, worktree: Worktree, trial: Trial, tip: str, ending: Ending, message: str
) -> str:
    """The commit that the base will be on. It honours merge.ff, commit.gpgSign and the commit-msg hook."""
    parents = ["-p", trial.base]
    if ending == "merged":
        wanted = await git.ask("config", "--type=bool-or-str", "merge.ff")
        if wanted != "false" and not message and await git.holds(tip, trial.base):
            return tip
        if wanted == "only":
            raise ParallelError(
                f"merge.ff is set to only, and this needs a merge commit. "
                f"Use /finish {worktree.name} --squash."
            )
        parents += ["-p", tip]
        message = message or f"Merge branch '{worktree.branch}'\n\n{worktree.title}"
    elif not message:
        flags = ("--reverse", "--no-merges", "--no-show-signature", f"--max-count={LISTED_SUBJECTS}")
        subjects = (await git.run("log", *flags, "--format=- %s", f"{trial.base}..{tip}")).split("\n")
        message = one_line(worktree.title, 72) + ("\n\n" + "\n".join(subjects)) * (len(subjects) > 1)
    signing = ["--gpg-sign"] * (await git.ask("config", "--type=bool", "commit.gpgSign") == "true")
    with tempfile.TemporaryDirectory(prefix="parallel-merge-") as scratch:
        (file := Path(scratch, "message")).write_bytes(os.fsencode(message) + b"\n")
        await git.run("hook", "run", "--ignore-missing", "commit-msg", "--", str(file))
        return await git.run("commit-tree", *signing, *parents, "-F", str(file), trial.tree)


async def holder_of(git: WritingGit, worktree: Worktree, trees: Trees) -> Tree | None:
    """The tree that has a task's base checked out. Git may name the main tree only from inside it."""
    branch = worktree.base
    for one in await listed_by_git(WritingGit(Path(worktree.root), git.env)):
        if not (checkout := checkout_at(one.folder)):
            continue
        # While a branch is being rebased, HEAD is detached.
        marks = [checkout.git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply")]
        rebased = [mark.read_text(errors="replace").strip() for mark in marks if mark.is_file()]
        if one.branch == branch or f"refs/heads/{branch}" in rebased:
            return await trees.holding(one.folder)
    return None


async def obstacle(target: Tree, changed: Collection[str], spared: Collection[str] = ()) -> str:
    """Why a merge that changes these files cannot go into a tree now, if it cannot."""
    assert target.git.checkout
    if (busy := under_way(target.git.checkout)) == "index.lock":
        lock = target.git.checkout.git_dir / busy
        return f"Git is at work in {target.root}, or has crashed there. If none is running, delete {lock}."
    if busy:
        return f"Git is in the midst of something in {target.root} ({busy} exists). Finish that first."
    if unsaved := _in_the_way(target.unsaved_files(), changed):
        return f"The merge would change {some(unsaved)}, where you have unsaved changes. Save and commit."
    dirty = {*await target.git.uncommitted(), *await target.git.hidden_from_status()} - set(spared)
    if shared := _in_the_way(dirty, changed):
        spans = [span for path in shared for span in await target.hunks(path)]
        how = ": /commit takes the agents' part" * any(span.agent for span in spans)
        return (
            f"The tree {target.root.name} has uncommitted work in {some(shared)}, "
            f"which the merge would change. Commit that first{how}."
        )
    if ignored := await target.git.ignored([path for path in changed if _is_file_in(target.root, path)]):
        return f"The merge would overwrite {some(ignored)}, which git ignores here. Move that away first."
    return ""


def _in_the_way(paths: Collection[str], changed: Collection[str]) -> set[str]:
    """A file that becomes a folder, or a folder that becomes a file, displaces what is there too."""
    files = set(changed)
    taken = files.union(*map(_folders_of, files))
    return {path for path in paths if path in taken or not files.isdisjoint(_folders_of(path))}


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


def _is_file_in(root: Path, path: str) -> bool:
    return os.path.isfile(file := root / path) and os.path.realpath(file.parent) == str(file.parent)


async def half_written(git: WritingGit, merge: MergeBegun) -> list[str]:
    """What an interrupted fast-forward left in a tree: files that are missing, or a start of the result."""
    if await git.commit_of("HEAD") != merge.before:
        return []
    changed = set(await _changed(git, merge.before, merge.after))
    rows = await git.names("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    # A version in the index that is neither side's was staged by the human.
    other = set(await git.names("diff-index", "--cached", "-z", "--name-only", merge.after, "--"))
    theirs = {row[3:] for row in rows if row[0] not in " ?" and row[3:] in other}
    dirty = [row[3:] for row in rows if row[3:] in changed and row[3:] not in theirs]
    return await asyncio.to_thread(lambda: [path for path in dirty if _is_gits(git, merge.after, path)])


async def take_back(git: WritingGit, paths: Collection[str]) -> None:
    """Puts what `half_written` found back as HEAD has it."""
    if not paths:
        return
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    await git.fed(as_feed(paths), "reset", "--quiet", "HEAD", *from_stdin, GIT_LITERAL_PATHSPECS="1")
    tracked = set(await git.names("ls-files", "-z")).intersection(paths)
    for path in set(paths) - tracked:
        (git.folder / path).unlink(missing_ok=True)
    await git.fed(as_feed(tracked), "checkout-index", "--force", "--index", "-z", "--stdin")


async def fast_forward(git: WritingGit, target: Tree | None, worktree: Worktree, merge: MergeBegun) -> None:
    if not target:
        await git.run(
            "update-ref", "-m", f"merge {worktree.branch}", worktree.base_ref, merge.after, merge.before
        )
        return
    there = WritingGit(target.root, git.env, "Nothing was merged: ")
    await target.lookout.catch_up()
    with target.tracker.holding_all():
        if (
            await there.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
            != f"{merge.before}\n{worktree.base_ref}"
        ):
            raise ParallelError(f"Nothing was merged: {worktree.base} moved meanwhile. Try again.")
        flags = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")
        await there.run("merge", *flags, merge.after, GIT_REFLOG_ACTION=f"merge {worktree.branch}")
    await target.lookout.catch_up()


async def _changed(git: WritingGit, before: str, after: str) -> list[str]:
    return await git.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)


def _is_gits(git: WritingGit, commit: str, path: str) -> bool:
    file = git.folder / path
    if not os.path.lexists(file):
        return True
    with contextlib.suppress(GitFailed, OSError):
        if file.is_symlink():
            return git.call("cat-file", "blob", f"{commit}:{path}") == os.fsencode(file.readlink())
        return git.call("cat-file", "--filters", f"{commit}:{path}").startswith(file.read_bytes())
    return False
