"""What there is to know before a task is finished."""

from typing import Any

from parallel_sidecar.commands import loose_ends, ratings
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.diffs import capture
from parallel_sidecar.commands.tasks.places import facts_of
from parallel_sidecar.commands.team_rows import verification_rows
from parallel_sidecar.isolation.belongings import ignored_in
from parallel_sidecar.isolation.finishing import Outlook
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action, DiffFile, ListView, Location, Row
from parallel_sidecar.tree.writing_git import WritingGit

LISTED_FILES = 100


async def outlook_view(caller: Caller, worktree: Worktree, remarks: list[str]) -> ListView:
    isolation, name = caller.workspace.isolation, worktree.name
    task = isolation.tasks.of_worktree(worktree)
    outlook, files = await isolation.outlook(worktree, caller.seat), (await capture(caller, name)).files
    reviews = await ratings.rating_rows_for(caller, worktree.tree)
    if caller.workspace.decks.loaded:
        from parallel_sidecar.commands.deck.finishing import deliberation_rows

        reviews += deliberation_rows(caller, worktree.branch, outlook.work.commit)
    doubts = await isolation.doubts(worktree, caller.seat)
    notes = list(dict.fromkeys([*worktree.remarks, *doubts, *remarks]))
    notes += [*filter(None, [worktree.problem]), *_left_out(outlook)]
    notes += [f"The {script} script {said}." for script, said in worktree.script_problems.items() if said]
    git = WritingGit(worktree.folder, isolation.env(caller.seat))
    notes += await _not_its_own(git, worktree, outlook) + await _submodules(git, outlook)
    if (pull := caller.workspace.pulls.by_task.get(name)) and pull.state == "open":
        notes.append(f"Its pull request #{pull.number} is open. Finishing here does not close that.")
    rows = [
        _merge_row(worktree, outlook),
        *(Row(id=f"note/{n}", label=visible(note), state="warning") for n, note in enumerate(notes)),
        _changes_row(name, files),
        *await _ignored(git, worktree),
        *_verification(task),
        *(reviews or [Row(id="review", label="Not reviewed", actions=[_action("Review", name)])]),
        *_loose_ends(task),
    ]
    return ListView(
        title=f"Finish {name}",
        subtitle=visible(f"{one_line(worktree.title, 100)} · {worktree.branch} → {worktree.base}"),
        rows=rows,
        actions=_ways_on(worktree, outlook),
        data=_facts(worktree, task, outlook, files) | {"doubts": doubts},
    )


def line_counts(files: list[DiffFile]) -> tuple[int, int]:
    """Added and removed."""
    marks = [line[0] for file in files for hunk in file.hunks for line in hunk.lines]
    return marks.count("+"), marks.count("-")


def _merge_row(worktree: Worktree, outlook: Outlook) -> Row:
    base = visible(worktree.base)
    if conflicts := outlook.trial.conflicts:
        label = visible(f"Conflicts with {base} in {some(conflicts)}")
        return Row(id="merge", label=label, detail=visible(outlook.obstacle), state="error")
    if outlook.obstacle:
        return Row(id="merge", label=visible(f"Cannot merge now. {outlook.obstacle}"), state="warning")
    if not outlook.has_work:
        return Row(id="merge", label=f"Nothing to merge: {base} has it all")
    detail = "with its uncommitted work" * outlook.work.is_dirty
    return Row(id="merge", label=f"Merges cleanly into {base}", detail=detail, state="done")


def _left_out(outlook: Outlook) -> list[str]:
    kinds = {"likely secrets": outlook.work.secrets, "repositories of their own": outlook.work.repositories}
    return [f"Left out, as {kind}: {some(paths)}." for kind, paths in kinds.items() if paths]


async def _not_its_own(git: WritingGit, worktree: Worktree, outlook: Outlook) -> list[str]:
    """After a reset or a rebase of the base, or `--into`, the task rests on commits that the base lacks."""
    if not (fork := await git.ask("merge-base", worktree.start, outlook.work.commit)):
        return []
    extra = int(await git.run("rev-list", "--count", f"{outlook.trial.base}..{fork}"))
    said = f"It brings along {count(extra, 'commit')} from before it began, which {worktree.base} lacks."
    return [said] * bool(extra and outlook.has_work)


async def _submodules(git: WritingGit, outlook: Outlook) -> list[str]:
    """A diff leaves them out."""
    words = await git.names("diff-tree", "-r", "-z", outlook.trial.base, outlook.trial.tree)
    changes = zip(words[::2], words[1::2], strict=True)
    paths = [path for facts, path in changes if "160000" in facts[1:].split()[:2]]
    return [f"It also adds, moves or removes a submodule: {some(paths)}."] * bool(paths)


async def _ignored(git: WritingGit, worktree: Worktree) -> list[Row]:
    paths = set(await ignored_in(git)) - worktree.brought.keys() if worktree.is_ours else ()
    return [Row(id="ignored", label=visible(f"Ignored by git, so not merged: {some(paths)}"))] * bool(paths)


def _changes_row(name: str, files: list[DiffFile]) -> Row:
    children = [
        Row(
            id=f"file/{file.path}",
            label=visible(some([file.path])),
            detail=file.note or "{}, +{} -{}".format(file.status, *line_counts([file])),
            location=Location(file=file.file, line=file.hunks[0].line if file.hunks else 0)
            if file.status != "deleted"
            else None,
        )
        for file in files[:LISTED_FILES]
    ]
    return Row(
        id="changes",
        label=f"{count(len(files), 'file')} changed",
        detail="+{} -{}".format(*line_counts(files)),
        actions=[_action("Diff", name), _action("Tour", name)] * bool(files),
        children=children,
    )


def _verification(task: Task) -> list[Row]:
    rows = [
        row.model_copy(
            update={"id": f"verified/{member.alias}", "detail": member.label, "agent": member.alias}
        )
        for member in task.members
        for row in verification_rows(member)
    ]
    return rows or [Row(id="verified", label="No check has run")]


def _loose_ends(task: Task) -> list[Row]:
    return [
        Row(
            id=f"loose/{alias}/{number}",
            label=f"Left: {one_line(visible(end), 200)}",
            state="warning",
            actions=loose_ends.actions_for(alias, end),
        )
        for alias, ends in loose_ends.ends_of(task.members).items()
        for number, end in enumerate(ends)
    ] or [Row(id="loose", label="No loose ends")]


def _ways_on(worktree: Worktree, outlook: Outlook) -> list[Action]:
    def flag(title: str, word: str) -> Action:
        return Action(title=title, command=f"/finish {worktree.name} --{word}")

    if not outlook.has_work:
        return [flag("Close it", "merge")]
    landing = [flag("Merge", "merge"), flag("Squash", "squash")]
    return [
        _action("Diff", worktree.name),
        *([flag("Hand the conflict to its agent", "resolve")] if outlook.trial.conflicts else landing),
        flag("Push", "push"),
        Action(title="Pull request", command=f"/pr {worktree.name}"),
        flag("Discard", "discard"),
    ]


def _action(title: str, name: str) -> Action:
    return Action(title=title, command=f"/{title.lower()} {name}")


def _facts(worktree: Worktree, task: Task, outlook: Outlook, files: list[DiffFile]) -> dict[str, Any]:
    return facts_of(worktree) | {
        "changedFiles": [file.path for file in files],
        "mergesCleanly": not outlook.trial.conflicts,
        "conflicts": [some([path]) for path in outlook.trial.conflicts],
        "obstacle": outlook.obstacle or None,
        "verified": {m.alias: m.verification.ok for m in task.members if m.verification and not m.is_live},
        "looseEnds": loose_ends.ends_of(task.members),
    }
