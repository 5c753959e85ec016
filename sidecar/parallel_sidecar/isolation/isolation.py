"""What can be done with a worktree task. Each operation is seen through, even if its client leaves."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.config.endpoint import known_keys
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.adding import Adding
from parallel_sidecar.isolation.branch import Branch
from parallel_sidecar.isolation.deletions import doubt_of_emptying
from parallel_sidecar.isolation.finishing import Finishing, Outlook
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.remains import doubt_of_nesting
from parallel_sidecar.isolation.restoring import restore
from parallel_sidecar.isolation.scripts import STILL_RUNNING, Scripts
from parallel_sidecar.isolation.tasks import Tasks
from parallel_sidecar.isolation.worktrees import Worktree, Worktrees
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.review.errands import Errands
from parallel_sidecar.shell.run import unattended
from parallel_sidecar.team.attention import Attention
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.chores import Chores
from parallel_sidecar.team.commits import Commits
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Assignment, Team
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.trees import Trees
from parallel_sidecar.tree.writing_git import WritingGit

_INTERRUPTED = "The sidecar ended while this task was being closed. /finish {} goes on from there."
_RESOLVE = """\
Your branch conflicts with {other}. I have committed your work and begun to merge {other} into this \
worktree. These files have conflicts:
{paths}

Edit each so that it does what both sides meant, and take the conflict markers out. For a file without \
markers (deleted on one side, or binary), decide and run git add or git rm on it. Then verify. Do not \
commit, and do not abort the merge."""


class Started(NamedTuple):
    member: Member
    worktree: Worktree
    remarks: list[str]


class Doubtful(ParallelError):
    def __init__(self, worktree: Worktree, doubts: list[str]) -> None:
        name, self.doubts = worktree.name, doubts
        self.reasons = " ".join([*worktree.remarks[:1], *doubts])
        super().__init__(
            f"The work of {name} needs a look first. {self.reasons} "
            f"/diff {name} shows it, and /finish {name} --yes accepts it as it stands."
        )


class Isolation:
    def __init__(
        self,
        journal: Journal,
        team: Team,
        trees: Trees,
        commits: Commits,
        errands: Errands,
        chores: Chores,
        attention: Attention,
    ) -> None:
        self._journal, self._team, self._trees = journal, team, trees
        self._commits, self._chores = commits, chores
        self.worktrees = journal.fold("worktrees", Worktrees)
        self.tasks = Tasks(self.worktrees, team.board)
        self.adding = Adding(journal, self.worktrees)
        self.scripts = Scripts(journal, team, self.tasks, errands, chores, attention)
        self._finishing = Finishing(journal, trees, self.scripts)
        self._busy: set[str] = set()
        self._merging, self._restoring = asyncio.Lock(), asyncio.Lock()
        team.before_entry.append(self._require_idle)
        trees.before_use.append(self._require_folder)
        for worktree in self.worktrees.open():
            if (worktree.merge or worktree.closed) and not worktree.problem:
                self._fail(worktree, _INTERRUPTED.format(worktree.name))

    def env(self, seat: Seat) -> dict[str, str]:
        """For git and gh: the client's, without provider keys."""
        return unattended(seat.env, known_keys(self._team.settings(seat), seat.env))

    def is_wanted(self, tree: str) -> bool:
        """Whether the journal must keep a tree's uncommitted work."""
        return not found.closed if (found := self.worktrees.at(tree)) else os.path.isdir(tree)

    async def start(self, seat: Seat, origin: Tree, assignment: Assignment, hint: str = "") -> Started:
        """An agent in a new worktree, which begins at the commit of `origin`. `hint` gives its name."""
        return await self._chores.see_through(self._start(seat, origin, assignment, hint))

    async def join(self, seat: Seat, worktree: Worktree, assignment: Assignment) -> Started:
        remarks = await self.ensure(worktree, seat)
        return Started(await self._enter(seat, worktree, assignment), worktree, remarks)

    async def take_up(
        self, seat: Seat, origin: Tree, title: str, branch: str, base: str, *, must_exist: bool
    ) -> Worktree:
        """A task without an agent for a named branch, which may exist already, and may have a worktree."""
        env, settings = self.env(seat), self._team.settings(seat)
        git = WritingGit(await self.adding.root(origin, env), env)
        if branch.startswith("-") or await git.ask("check-ref-format", f"refs/heads/{branch}") is None:
            raise ParallelError(f'"{branch[:80]}" cannot be the name of a branch.')
        if must_exist and not await git.commit_of(f"refs/heads/{branch}"):
            raise ParallelError(f"There is no branch {branch} here. Fetch it, or bring it back.")
        for found in await self.adding.adoptable(origin, env):
            if found.branch == branch:
                return await self.adding.adopt(origin, env, found, base)
        if branch in (await git.run("branch", "--show-current"), (await origin.git.head()).branch):
            raise ParallelError(
                f"{branch} needs a worktree of its own. Switch to the branch that it merges into."
            )
        name = branch.rpartition("/")[2]
        worktree, _ = await self.adding.create(origin, env, title, name, settings.worktree_files, branch)
        if base not in ("", worktree.base):
            await self.change_base(worktree, seat, base)
        self.scripts.set_up(worktree, seat)
        return worktree

    async def commit(self, worktree: Worktree, seat: Seat, subject: str = "") -> str:
        """Commits its uncommitted work, and returns HEAD."""

        async def work() -> str:
            async with self._at_rest(worktree, seat) as branch:
                if problem := await branch.obstacle():
                    raise ParallelError(problem)
                return await branch.commit(subject)

        return await self._chores.see_through(work())

    async def ensure(self, worktree: Worktree, seat: Seat) -> list[str]:
        """Brings its folder back if that was deleted by hand, and returns what to say about it."""

        async def work() -> list[str]:
            async with self._restoring:
                if worktree.is_there or worktree.closed:
                    return []
                return await restore(worktree, self.env(seat), self._journal, self._trees)

        return [] if worktree.is_there else await self._chores.see_through(work())

    async def doubts(self, worktree: Worktree, seat: Seat) -> list[str]:
        """Why its folder may not be what was meant. They hold up whatever would commit its work."""
        await self.ensure(worktree, seat)
        branch = await self.branch(worktree, seat)
        await branch.tree.lookout.catch_up()
        emptied = await doubt_of_emptying(branch.git, branch.tree.records, self._journal)
        found = filter(None, [emptied, await doubt_of_nesting(branch.git)])
        return [*worktree.doubts, *(doubt for doubt in found if doubt not in worktree.accepted)]

    def accept(self, worktree: Worktree, doubts: list[str]) -> None:
        self._journal.record(e.DoubtsAccepted(worktree=worktree.name, doubts=doubts))

    async def branch(self, worktree: Worktree, seat: Seat) -> Branch:
        """For looking. `committing` is for changing it."""
        tree = await self._trees.holding(worktree.folder)
        return Branch(worktree, self.tasks.of_worktree(worktree), tree, self.env(seat), self._commits)

    async def outlook(self, worktree: Worktree, seat: Seat) -> Outlook:
        found = await self._finishing.outlook(await self.branch(worktree, seat))
        return found._replace(obstacle=self._in_use(worktree) or found.obstacle)

    async def change_base(self, worktree: Worktree, seat: Seat, base: str) -> None:
        git = WritingGit(Path(worktree.root), self.env(seat))
        branches = await git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        if base == worktree.branch or base not in branches.split("\n"):
            raise ParallelError(f'--into needs another local branch, and "{base[:80]}" is none.')
        with self._alone(worktree):
            self._journal.record(e.BaseChanged(worktree=worktree.name, base=base))

    async def push(self, worktree: Worktree, seat: Seat, message: str = "") -> str:
        """Commits its uncommitted work first. Returns the remote."""

        async def work() -> str:
            async with self._at_rest(worktree, seat) as branch:
                if problem := await branch.obstacle():
                    raise ParallelError(f"Nothing was pushed. {problem}")
                return await branch.push(message)

        return await self._chores.see_through(work())

    async def hand_over(
        self, worktree: Worktree, seat: Seat, revision: str = "", message: str = ""
    ) -> Member | None:
        """Merges the base, or `revision`, into the worktree. Returns the agent that got any conflicts."""

        async def work() -> Member | None:
            owner = self.tasks.of_worktree(worktree).owner
            self._team.equip(
                seat, owner.model if owner and owner.pinned else None
            )  # Raises before any change.
            async with self._at_rest(worktree, seat) as branch:
                paths = await branch.bring_in(revision or worktree.base_ref, message)
            if not paths:
                return None
            other = revision.removeprefix("refs/remotes/") or worktree.base
            listed = "\n".join(f"- {some([path])}" for path in paths[:200])
            return await self.tell(worktree, seat, _RESOLVE.format(other=other, paths=listed))

        return await self._chores.see_through(work())

    async def tell(self, worktree: Worktree, seat: Seat, text: str) -> Member:
        """Sends the task's agent a message. If it has none, one is started."""
        await self.ensure(worktree, seat)
        if not (owner := self.tasks.of_worktree(worktree).owner):
            return await self._enter(seat, worktree, Assignment("task", text))
        await self._team.send(owner, seat, await self._trees.holding(worktree.folder), text)
        return owner

    async def finish(self, worktree: Worktree, seat: Seat, ending: e.Ending, message: str = "") -> list[str]:
        """Merges, squashes or discards it, and removes it. Returns what to say; raises `Conflicting` too.

        Discarding stops its agents. For one that is closed already, it goes on with the removal.
        """

        async def work() -> list[str]:
            said = [] if worktree.closed else await self.close(worktree, seat, ending, message)
            return await self.remove(worktree, seat, said)

        return await self._chores.see_through(work())

    async def close(
        self, worktree: Worktree, seat: Seat, ending: e.Ending, message: str = "", by: Member | None = None
    ) -> list[str]:
        """`by` is an agent at the end of its run, which is no obstacle."""
        if ending == "discarded":
            return await self._discard(worktree, seat)
        async with self._at_rest(worktree, seat, by) as branch, self._merging:
            earlier = worktree.merge
            with self._noting_failure(worktree, lambda: worktree.merge is not earlier):
                return [*worktree.remarks, *await self._finishing.merge(branch, ending, message)]

    async def remove(self, worktree: Worktree, seat: Seat, said: list[str]) -> list[str]:
        """`said` is what closing it had to say, which a failure must not hide."""
        try:
            with self._alone(worktree), self._noting_failure(worktree, lambda: True):
                if worktree.is_ours and (unsaved := self._unsaved(worktree)):
                    raise ParallelError(unsaved)
                return list(
                    dict.fromkeys([*said, *await self._finishing.remove(worktree, seat, self.env(seat))])
                )
        except ParallelError as error:
            raise ParallelError(" ".join([*said, str(error)])) from None

    async def _start(self, seat: Seat, origin: Tree, assignment: Assignment, hint: str) -> Started:
        settings, _ = self._team.equip(seat, assignment.model, assignment.effort)
        worktree, remarks = await self.adding.create(
            origin,
            self.env(seat),
            assignment.task,
            hint or assignment.name or assignment.task,
            settings.worktree_files,
        )
        try:
            member = await self._enter(seat, worktree, assignment, bool(settings.worktree_setup.strip()))
        finally:
            self.scripts.set_up(worktree, seat)  # Last, so that its output finds the agent's timeline.
        return Started(member, worktree, remarks)

    async def _enter(
        self, seat: Seat, worktree: Worktree, assignment: Assignment, is_setup_due: bool = False
    ) -> Member:
        place = (
            f"[You work in a git worktree of its own, on the branch {worktree.branch}. "
            f"The human merges it into {worktree.base} later; leave your changes uncommitted.]"
        )
        is_setting_up = is_setup_due or self.scripts.is_setting_up(worktree)
        context = [assignment.context, place, STILL_RUNNING * is_setting_up]
        assignment = assignment._replace(context="\n\n".join(filter(None, context)))
        return await self._team.start(seat, await self._trees.holding(worktree.folder), assignment)

    async def _discard(self, worktree: Worktree, seat: Seat) -> list[str]:
        remarks = []
        with self._alone(worktree):
            if worktree.is_ours:
                if unsaved := self._unsaved(worktree):
                    raise ParallelError(unsaved)
                live = self.tasks.of_worktree(worktree).live
                await self._team.stop([member.alias for member in live], "Its task was discarded.")
                records = self._trees.authorship.files(worktree.tree).values()
                if worktree.is_put_back or any(not record.settled for record in records):
                    with contextlib.suppress(ParallelError):  # It can be let go of in any case.
                        await self.ensure(worktree, seat)
            remarks = await self._finishing.close(worktree, self.env(seat), "discarded")
        return [*worktree.remarks, f"Discarded {worktree.name}.", *remarks]

    @contextlib.asynccontextmanager
    async def _at_rest(
        self, worktree: Worktree, seat: Seat, but: Member | None = None
    ) -> AsyncIterator[Branch]:
        await self.ensure(worktree, seat)
        with self._alone(worktree):
            if problem := self._in_use(worktree, but):
                raise ParallelError(problem)
            if doubts := await self.doubts(worktree, seat):
                raise Doubtful(worktree, doubts)
            yield await self.branch(worktree, seat)

    @contextlib.contextmanager
    def _alone(self, worktree: Worktree) -> Iterator[None]:
        if worktree.name in self._busy:
            raise ParallelError(f"{worktree.name} is being merged, pushed or removed. Try again in a moment.")
        self._busy.add(worktree.name)
        try:
            yield
        finally:
            self._busy.remove(worktree.name)

    @contextlib.contextmanager
    def _noting_failure(self, worktree: Worktree, has_begun: Callable[[], bool]) -> Iterator[None]:
        """A refusal that changed nothing is only said. A failure halfway stays on the board."""
        try:
            yield
        except (ParallelError, OSError) as error:
            if has_begun():
                self._fail(worktree, str(error))
            if isinstance(error, OSError):
                raise ParallelError(f"{worktree.name} could not be closed: {error}") from error
            raise

    def _fail(self, worktree: Worktree, problem: str) -> None:
        self._journal.record(e.ClosingFailed(worktree=worktree.name, problem=problem))

    def _in_use(self, worktree: Worktree, but: Member | None = None) -> str:
        if live := [member for member in self.tasks.of_worktree(worktree).live if member is not but]:
            labels = ", ".join(member.label for member in live)
            return f"Still at work in {worktree.name}: {labels}. Wait, or use /stop {live[0].alias}."
        return self._unsaved(worktree)

    def _unsaved(self, worktree: Worktree) -> str:
        paths = tree.unsaved_files() if (tree := self._trees.opened.get(worktree.tree)) else None
        return (
            f"An editor has unsaved changes in {worktree.name}: {some(paths)}. Save or revert them."
            if paths
            else ""
        )

    def _require_idle(self, tree: str) -> None:
        self._require_folder(Path(tree))
        if (worktree := self.worktrees.at(tree)) and worktree.name in self._busy:
            raise ParallelError(f"{worktree.name} is being merged, pushed or removed. Try again in a moment.")

    def _require_folder(self, folder: Path) -> None:
        if not (worktree := self.worktrees.at(str(folder))):
            return
        if worktree.closed and worktree.is_ours:
            raise ParallelError(
                f"The task {worktree.name} was {worktree.closed.ending}, and its worktree is gone. "
                f"Work goes on in {worktree.root}."
            )
        if not worktree.is_there:
            fate = "has lost its link to git" if worktree.is_put_back else "was deleted"
            raise ParallelError(
                f"The folder of {worktree.name} {fate}. /finish {worktree.name} brings its work back."
            )
