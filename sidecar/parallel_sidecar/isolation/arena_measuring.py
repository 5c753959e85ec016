"""A contender's work as two commits, from its worktree or from what finishing it has left."""

from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.isolation.removing import KEPT_REFS
from parallel_sidecar.isolation.snapshot import snapshot
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import ContenderMeasured
from parallel_sidecar.tree.writing_git import WritingGit

ARENA_REFS = "refs/parallel/arena/"


async def measure(
    worktree: Worktree, earlier: ContenderMeasured | None, env: Mapping[str, str]
) -> ContenderMeasured:
    """Returns `earlier` itself if that still holds."""
    git, is_final = WritingGit(Path(worktree.root), env), worktree.is_removed
    commit, target = await _tip(git, worktree, earlier), await git.commit_of(worktree.base_ref)
    if worktree.merge and worktree.closed and worktree.closed.ending != "discarded":
        commit, target = worktree.merge.tip, worktree.merge.before
    # What it has merged in from its base is not its work. If the base has all of it, there is no fork.
    fork = target and await git.ask("merge-base", target, commit)
    base = fork if fork and fork != commit else earlier.base if earlier else worktree.start
    content = await git.run("rev-parse", f"{commit}^{{tree}}")
    is_same = earlier and (earlier.base, earlier.content, earlier.is_final) == (base, content, is_final)
    if earlier and is_same and await git.commit_of(earlier.commit):
        return earlier
    rows = (await git.run("diff-tree", "-r", "--numstat", "--find-renames", base, commit)).split("\n")
    counts = [row.split("\t")[:2] for row in rows if row]
    return ContenderMeasured(
        task=worktree.name,
        base=base,
        commit=commit,
        content=content,
        files=len(counts),
        added=sum(int(added) for added, _ in counts if added != "-"),
        removed=sum(int(removed) for _, removed in counts if removed != "-"),
        is_final=is_final,
    )


async def keep(worktree: Worktree, work: ContenderMeasured, env: Mapping[str, str]) -> None:
    """Git collects what no ref holds."""
    await WritingGit(Path(worktree.root), env).run("update-ref", ARENA_REFS + worktree.name, work.commit)


async def _tip(git: WritingGit, worktree: Worktree, earlier: ContenderMeasured | None) -> str:
    if worktree.is_there and not worktree.closed:
        found = await snapshot(WritingGit(worktree.folder, git.env), worktree)
        if not worktree.closed:  # Or it may have seen a folder that was half removed.
            return found.commit
    for revision in (KEPT_REFS + worktree.name, *([earlier.commit] if earlier else []), worktree.ref):
        if commit := await git.commit_of(revision):
            return commit
    return worktree.start
