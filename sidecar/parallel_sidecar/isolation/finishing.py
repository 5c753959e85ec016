"""The end of a worktree task: merged, squashed or discarded, and then removed."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation import merging, removing
from parallel_sidecar.isolation.branch import Branch
from parallel_sidecar.isolation.checkouts import listed_by_git
from parallel_sidecar.isolation.merging import Conflicting, Trial, some
from parallel_sidecar.isolation.scripts import Scripts
from parallel_sidecar.isolation.snapshot import Snapshot, snapshot
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import GitFailed, WritingGit


class Outlook(NamedTuple):
    """What a merge would do now. Working it out changes nothing."""

    work: Snapshot
    trial: Trial
    target: Tree | None
    """Where the base branch is checked out."""
    half_written: list[str]
    obstacle: str

    @property
    def has_work(self) -> bool:
        return bool(self.trial.changed or self.trial.conflicts)


class Finishing:
    def __init__(self, journal: Journal, trees: Trees, scripts: Scripts) -> None:
        self._journal, self._trees, self._scripts = journal, trees, scripts
        self._state = journal.file.parent

    async def outlook(self, branch: Branch) -> Outlook:
        worktree, git = branch.worktree, branch.git
        work = await snapshot(git, worktree)
        trial = await merging.try_merge(git, worktree, work.commit)
        if (
            (begun := worktree.merge)
            and work.commit == begun.tip
            and await git.holds(trial.base, begun.after)
        ):
            trial = trial._replace(conflicts=[], changed=[])  # A squash leaves git no trace of it.
        target, ours, obstacle = await merging.holder_of(git, worktree, self._trees), [], ""
        if target and trial.changed:
            ours = await merging.half_written(WritingGit(target.root, git.env), begun) if begun else []
            obstacle = await merging.obstacle(target, trial.changed, ours)
        return Outlook(work, trial, target, ours, await branch.obstacle() or obstacle)

    async def merge(self, branch: Branch, ending: e.Ending, message: str) -> list[str]:
        """Closes the task, and returns what to say about it."""
        worktree, outlook = branch.worktree, await self._clear_outlook(branch)
        if outlook.has_work and outlook.work.is_dirty:
            await branch.commit(message)
            outlook = await self._clear_outlook(branch, is_committed=True)  # A hook may have changed it.
        if not outlook.has_work:
            said = f"{worktree.base} has all of {worktree.name} already, so nothing was merged."
            ending = worktree.merge.ending if worktree.merge else "merged"
            return [said, *await self.close(worktree, branch.git.env, ending, outlook.trial.base)]
        trial, tip = outlook.trial, outlook.work.commit
        after = await merging.result_of(branch.git, worktree, trial, tip, ending, message)
        if outlook.target:
            await merging.take_back(WritingGit(outlook.target.root, branch.git.env), outlook.half_written)
        begun = e.MergeBegun(worktree=worktree.name, before=trial.base, after=after, tip=tip, ending=ending)
        self._journal.record(begun)
        for member in branch.task.members if ending == "squashed" else ():
            if files := sorted(set(trial.changed).intersection(member.touched)):
                self._journal.record(e.CommitMade(agent=member.alias, commit=after, files=files))
        await merging.fast_forward(branch.git, outlook.target, worktree, begun)
        said = f"{ending.capitalize()} {worktree.name} into {worktree.base} as {after[:8]}"
        said += f": {some(trial.changed)}."
        return [said, *await self.close(worktree, branch.git.env, ending, after)]

    async def close(
        self, worktree: Worktree, env: Mapping[str, str], ending: e.Ending, commit: str = ""
    ) -> list[str]:
        """From here on, nothing in the folder is taken for work, so a half-done removal does no harm."""
        remarks: list[str] = []
        if worktree.is_ours and worktree.is_there:
            remarks, _ = await self._keep_files(worktree, env)
        for number, conflict in list(self._trees.conflicts.open.items()):
            if conflict.tree == worktree.tree and worktree.is_ours:
                outcome = f"Its task was {ending}."
                self._journal.record(e.ConflictClosed(agent=conflict.agent, conflict=number, outcome=outcome))
        self._journal.record(
            e.WorktreeClosed(
                worktree=worktree.name,
                tree=worktree.tree,
                ending=ending,
                commit=commit,
                is_kept=not worktree.is_ours,
            )
        )
        return remarks

    async def remove(self, worktree: Worktree, seat: Seat, env: Mapping[str, str]) -> list[str]:
        """For one that is closed, and whose agents have ended."""
        if not worktree.is_ours:
            remarks = [f"{worktree.tree} and its branch stay, since they were imported."]
        else:
            git = WritingGit(Path(worktree.root), env, "The worktree was not removed: ")
            await self._scripts.stop(worktree)
            self._trees.close(worktree.tree)
            remarks = await self._remove_folder(git, worktree, seat)
            remarks += await removing.remove_branch(git, worktree)
        self._journal.record(e.WorktreeRemoved(worktree=worktree.name))
        return remarks

    async def _remove_folder(self, git: WritingGit, worktree: Worktree, seat: Seat) -> list[str]:
        is_listed = any(one.folder == worktree.folder for one in await listed_by_git(git))
        if os.path.lexists(worktree.folder) and not (
            is_listed and worktree.is_there and not worktree.folder.is_symlink()
        ):
            return [f"{worktree.tree} is left as it is, since git does not know it as a worktree."]
        remarks: list[str] = []
        if worktree.is_there:
            # Teardown is for removing things, so only what was written before it counts as work.
            remarks, nested = await self._keep_files(worktree, git.env)
            if nested:
                raise ParallelError(
                    f"{worktree.tree} was not removed: {some(nested)} is a repository of its own. "
                    f"Move that away, or push a submodule's work, then run /finish {worktree.name} again."
                )
            remarks += await self._scripts.tear_down(worktree, seat)
        with contextlib.nullcontext() if worktree.is_there else contextlib.suppress(GitFailed):
            await git.run(
                "worktree", "remove", "--force", worktree.tree
            )  # It unlinks links, and follows none.
        return remarks

    async def _keep_files(self, worktree: Worktree, env: Mapping[str, str]) -> tuple[list[str], list[str]]:
        written = list(self._trees.authorship.files(worktree.tree))
        git = WritingGit(worktree.folder, env).without_hooks()
        return await removing.keep_files(git, worktree, self._state, written)

    async def _clear_outlook(self, branch: Branch, *, is_committed: bool = False) -> Outlook:
        outlook = await self.outlook(branch)
        if is_committed and outlook.work.is_dirty:
            raise ParallelError(
                f"Nothing was merged: files in {branch.worktree.name} changed during the commit. Try again."
            )
        if outlook.obstacle:
            raise ParallelError(f"Nothing was merged. {outlook.obstacle}")
        if outlook.trial.conflicts:
            raise Conflicting(branch.worktree, outlook.trial.conflicts)
        return outlook
