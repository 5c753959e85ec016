"""Commands for reading a change: uncommitted work, the branch, or commit by commit."""

import contextlib
import functools
from typing import NamedTuple

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names
from parallel_sidecar.commands.comments import waiting_comments
from parallel_sidecar.commands.coverage_marks import mark_coverage
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.overview import warnings
from parallel_sidecar.commands.tasks.naming import worktree_names
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, DiffFile, DiffView, ListView, Row, View
from parallel_sidecar.review.changes import Report, changes_in, numbered_lines, spans_touching, unreported
from parallel_sidecar.review.scope import Scope, branch_scope, scope_named, task_scope
from parallel_sidecar.tree.disk import FileError
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.past import Commit
from parallel_sidecar.tree.tree import Tree

LISTED_COMMITS = 200
RECENT_COMMITS = 30
WITH_KEPT = "--kept"


class Captured(NamedTuple):
    scope: Scope
    tree: Tree
    files: list[DiffFile]


async def capture(caller: Caller, word: str, report: Report = unreported) -> Captured:
    """The change that a word names, as it is now."""
    if worktree := caller.workspace.isolation.worktrees.named(word):
        tree = await caller.workspace.tree(worktree.folder)
        scope = await task_scope(word, tree, worktree.base, worktree.start)
    else:
        base_branch = caller.settings().base_branch if word.lower() == "branch" else ""
        scope = await scope_named(word, caller.tree, caller.board, base_branch)
        author = caller.board.members.get(scope.author or "")
        tree = await caller.workspace.tree_of(author) if author else caller.tree
    return Captured(scope, tree, await changes_in(scope, tree, caller.board, caller.workspace.shelf, report))


async def capture_with_progress(caller: Caller, word: str) -> Captured:
    """Not for a live view: progress is news of the team, on which that view would be captured again."""
    return await with_progress(caller, "Diff", functools.partial(capture, caller, word))


async def diff(caller: Caller, first: str | None, second: str | None) -> View:
    words = [word for word in (first, second) if word and word != WITH_KEPT]
    if len(words) > 1:
        raise ParallelError(f"Usage: /diff [agent|all|branch|commit] [{WITH_KEPT}]")
    scope, tree, files = await capture_with_progress(caller, "".join(words))
    shows_kept = WITH_KEPT in (first, second)
    view = DiffView(
        title=visible(scope.title),
        files=files,
        warnings=[
            row.label
            for who, row in warnings(caller.workspace)
            if not scope.commit and scope.author in (None, *who)
        ],
        empty="No changes." if scope.base or scope.commit else "No uncommitted changes.",
        refresh=f"/diff {scope.word}" + f" {WITH_KEPT}" * shows_kept,
    )
    if waiting := len(waiting_comments(caller)):
        view.actions.append(Action(title=f"Send {count(waiting, 'comment')}", command="/comments send"))
    view.actions += [Action(title="Tour", command=f"/tour {scope.word}")] * bool(files)
    if scope.commit:
        view.actions += await _neighbours(caller, scope.commit)
    else:
        await mark_coverage(caller, tree, files)
    worktree = caller.workspace.isolation.worktrees.at(tree.id)
    if worktree:
        view.actions.append(Action(title="Finish", command=f"/finish {worktree.name}"))
    if tree is caller.tree or worktree:
        caller.shown.add(files)
        await _offer_on_hunks(await caller.within(tree.id), files, can_keep=not scope.commit)
        if not scope.base and not scope.commit:
            _offer_to_compare(files)
    else:
        view.warnings.append(visible(f"This is in another worktree. To comment, open {tree.root}."))
    if not shows_kept and (kept := _leave_out_kept(view)):
        view.empty = (
            f"Nothing new. You have kept {count(kept, 'hunk')}; {view.refresh} {WITH_KEPT} shows them."
        )
        view.actions.append(
            Action(title=f"Show {count(kept, 'kept hunk')}", command=f"{view.refresh} {WITH_KEPT}")
        )
    return view


async def _offer_on_hunks(caller: Caller, files: list[DiffFile], *, can_keep: bool) -> None:
    for file in files:
        # A branch's diff also has committed hunks, which cannot be kept.
        unkept = []
        with contextlib.suppress(FileError):
            spans = await caller.tree.hunks(file.path) if can_keep and file.hunks else []
            unkept = [span for span in spans if span.agent and not span.kept]
        numbers = [[n for n, line in numbered_lines(file, hunk) if line[0] != " "] for hunk in file.hunks]
        keepable = spans_touching([Lines(changed[0] - 1, changed[-1] - 1) for changed in numbers], unkept)
        for hunk, changed, own in zip(file.hunks, numbers, keepable, strict=True):
            place = f"{file.file}:{changed[0]}-{changed[-1]}@{file.shown}"
            hunk.actions = [
                Action(title="Comment…", command=f"/comment {place}", input="Your comment"),
                Action(title="Ask", command=f"/explain {place}"),
            ]
            if own:
                hunk.actions.append(Action(title="Keep", command=f"/keep {place}"))


def _offer_to_compare(uncommitted: list[DiffFile]) -> None:
    """`/compare` sets a path against HEAD, which shows neither a rename nor what is committed."""
    for file in uncommitted:
        if file.hunks and not file.old_path:
            command = f"/compare {file.file}:{file.hunks[0].line + 1}"
            file.actions = [Action(title="Open in Diff Editor", command=command)]


def _leave_out_kept(view: DiffView) -> int:
    kept = sum(hunk.kept for file in view.files for hunk in file.hunks)
    view.files = [file for file in view.files if not file.hunks or not all(hunk.kept for hunk in file.hunks)]
    for file in view.files:
        file.hunks = [hunk for hunk in file.hunks if not hunk.kept]
    return kept


async def _branch_commits(caller: Caller) -> tuple[Scope | None, list[Commit]]:
    """Newest first. Without a base, the latest few."""
    git = caller.tree.git
    if not (await git.head()).commit:
        return None, []
    scope = await branch_scope(caller.tree, caller.settings().base_branch)
    revisions, limit = (f"{scope.base}..HEAD", LISTED_COMMITS) if scope else ("HEAD", RECENT_COMMITS)
    return scope, await git.past.commits([revisions], limit)


async def _neighbours(caller: Caller, commit: str) -> list[Action]:
    ids = [one.id for one in (await _branch_commits(caller))[1]]
    if commit not in ids:
        return []
    beside = {"Next commit": ids.index(commit) - 1, "Previous commit": ids.index(commit) + 1}
    return [
        Action(title=title, command=f"/diff {ids[at][:12]}")
        for title, at in beside.items()
        if 0 <= at < len(ids)
    ]


async def commits(caller: Caller) -> View:
    scope, found = await _branch_commits(caller)
    authors = {
        one.id: list(map(caller.board.label, caller.workspace.shelf.commits.get(one.id, []))) or [one.author]
        for one in found
    }
    rows = [
        Row(
            id=one.id,
            label=visible(f"{one.id[:8]} {one_line(one.subject)}"),
            detail=visible(", ".join(authors[one.id])),
            actions=[
                Action(title=title, command=f"/{title.lower()} {one.id[:12]}") for title in ("Diff", "Tour")
            ],
        )
        for one in reversed(found)
    ]
    return ListView(
        title="Commits",
        subtitle=f"{scope.title if scope else 'The latest'}, oldest first",
        rows=rows,
        empty="The branch has no commits of its own.",
        actions=[Action(title="Diff of the whole branch", command="/diff branch")] * bool(scope),
        data={
            "commits": [
                {"commit": c.id, "subject": c.subject, "authors": authors[c.id]} for c in reversed(found)
            ]
        },
    )


def scope_argument(purpose: str, everything: str) -> Argument:
    others = {
        "all": everything,
        "branch": "The branch against its base",
        "commit": "The last commit, or name one",
    }
    return Argument(
        "agent|all|branch|commit",
        "agent",
        purpose,
        choices=lambda caller: others | worktree_names(caller) | agent_names(caller),
    )


COMMANDS = (
    Command(
        "diff",
        "Show Diff",
        "Show uncommitted changes, the branch or a commit, each hunk with its authors",
        diff,
        (
            scope_argument("Which changes", "All uncommitted changes"),
            Argument(
                WITH_KEPT, "choice", "Also", choices=lambda _: {WITH_KEPT: "With kept hunks"}, asked=False
            ),
        ),
        details="`commit` is the last one; a hash or a tag names another. A worktree task's name gives all "
        "its work. Hunks that you have kept are left out.",
    ),
    Command(
        "commits",
        "Review Commit by Commit",
        "List the branch's commits, each with its diff and its tour",
        commits,
    ),
)
