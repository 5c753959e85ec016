"""Commits that hold the hunks of some agents, and nobody else's."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import CommitMade, FileChanged, NotePosted, Redone, Undone
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.history import changes_numbered
from parallel_sidecar.tree.authorship import author_of
from parallel_sidecar.tree.commit import Order, commit_files
from parallel_sidecar.tree.disk import FILE_LIMIT, FileError, TooLarge, is_secret
from parallel_sidecar.tree.selection import Entangled, selected
from parallel_sidecar.tree.tree import Tree


class NothingToCommit(ParallelError):
    """The authors have no uncommitted hunks."""


class Commit(NamedTuple):
    commit: str
    files: list[str]
    caveats: list[str]
    authors: list[Member]


class _Contents(NamedTuple):
    order: Order
    authors: list[Member]
    """Who has lines in it."""
    caveats: list[str]
    """What is left out."""


class Commits:
    def __init__(self, journal: Journal, board: Board) -> None:
        self._journal, self._board = journal, board
        self._committing = asyncio.Lock()

    async def commit(
        self, tree: Tree, members: Sequence[Member], message: str | None, env: Mapping[str, str]
    ) -> Commit:
        async with self._committing:
            order, authors, caveats = await self._contents(tree, members, message)
            assert tree.git.checkout
            # A hook may stash the unstaged changes for a moment, so agents wait until it is over.
            with tree.tracker.holding_all():
                made = await commit_files(tree.git.checkout, order, env)
            await tree.lookout.catch_up()
        caveats += [f"A hook changed {one_line(', '.join(made.altered), 200)}."] * bool(made.altered)
        for member in authors:
            self._journal.record(
                CommitMade(
                    agent=member.alias,
                    commit=made.commit,
                    files=list(order.files),
                    loose_ends=member.loose_ends,
                )
            )
        return Commit(made.commit, list(order.files), caveats, authors)

    async def authors(self, tree: Tree, members: Sequence[Member]) -> list[Member]:
        """Those of them whose lines a commit would hold now. Raises as `commit` would."""
        async with self._committing:
            return (await self._contents(tree, members, None)).authors

    async def after_run(self, agent: Agent, outcome: Outcome) -> None:
        """Autocommit. A failure does not undo the agent's success."""
        if self._board.autocommit and outcome.state == "done" and agent.member.changed_files:
            try:
                notes = (await self.commit(agent.tree, [agent.member], None, agent.shell.env)).caveats
            except NothingToCommit:
                notes = []
            except ParallelError as error:
                notes = [str(error)]
            if notes:
                self._journal.record(
                    NotePosted(agent=agent.alias, to="user", text=f"Autocommit: {' '.join(notes)}")
                )

    async def _contents(self, tree: Tree, members: Sequence[Member], message: str | None) -> _Contents:
        if not tree.git.checkout:
            raise ParallelError("This folder is not a git repository.")
        await tree.lookout.catch_up()
        parent = (await tree.git.head()).commit
        aliases = {member.alias for member in members}
        shared = changes_numbered(
            self._journal, sorted({seq for member in members for seq in member.shared_changes})
        )
        changes = [change for change in shared if aliases.issuperset(change.during)]
        aliases |= set(map(author_of, changes))
        own = [change for member in members for change in self._with_undos(member) if change.tree == tree.id]
        changes = sorted(changes + own, key=lambda change: change.seq)
        paths = {
            path for path, record in tree.records.items() if any(s.author in aliases for s in record.spans)
        }
        paths = {path for path in paths if tree.disk.is_real(path)}
        paths -= await tree.git.ignored(paths)
        dirty = (await tree.git.uncommitted()).keys()
        unsure = {change.path for change in shared if author_of(change) not in aliases}
        left_out = dict.fromkeys(unsure & dirty, "its author is not certain; /commit all takes it")
        files: dict[str, bytes | None] = {}
        problems = []
        for path in sorted(paths):
            if tree.git.inner_root(path) or (is_secret(path) and await tree.git.committed(path) is None):
                left_out[path] = "a likely secret" if is_secret(path) else "in another repository"
                continue
            try:
                committed, wanted = await selected(tree, path, aliases, changes, self._board.label)
            except Entangled as entangled:
                problems.append(str(entangled))
            except TooLarge:
                left_out[path] = f"too large: the limit is {FILE_LIMIT}"
            except FileError:
                left_out[path] = "no longer a readable file"
            else:
                files |= {path: wanted} if wanted != committed else {}
        caveats = [f"Left out: {path} ({reason})." for path, reason in sorted(left_out.items())[:10]]
        if problems:
            remedy = "Commit those first, or together with /commit all; your own lines need git."
            raise ParallelError(f"Nothing was committed: {'; '.join(problems[:10])}. {remedy}")
        if not files:
            who = members[0].label if len(members) == 1 else "No agent"
            nothing = f"{who} has {'no' if len(members) == 1 else 'any'} uncommitted changes"
            raise (
                ParallelError(f"{nothing} to take. {' '.join(caveats)}")
                if caveats
                else NothingToCommit(f"{nothing}.")
            )
        present = {span.author for path in files for span in await tree.hunks(path)}
        authors = [member for member in members if member.alias in present] or list(members[-1:])
        whole = {path for path, content in files.items() if content == tree.tracker.known.get(path)}
        versions = {name for change in own if change.path in whole for name in (change.before, change.after)}
        order = Order(parent, files, message or _usual_message(authors), dirty - whole, versions)
        return _Contents(order, authors, caveats)

    def _with_undos(self, member: Member) -> list[FileChanged]:
        journal, alias = self._journal, member.alias
        reversals: list[Undone | Redone] = [*journal.of_kind(alias, Undone), *journal.of_kind(alias, Redone)]
        return [
            *journal.of_kind(alias, FileChanged),
            *changes_numbered(self._journal, [seq for one in reversals for seq in one.made]),
        ]


def _usual_message(authors: Sequence[Member]) -> str:
    if len(authors) == 1:
        return one_line(authors[0].task, 72)
    tasks = "\n".join(f"- {member.label}: {one_line(member.task, 200)}" for member in authors)
    return f"{one_line('; '.join(member.task for member in authors), 72)}\n\n{tasks}"
