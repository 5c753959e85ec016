"""A task's pictures as a list, whose rows lead to the files."""

from collections.abc import Sequence
from pathlib import Path

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.companions.preview import refusal_rows
from parallel_sidecar.companions.preview.albums import Albums, Pair, Pictures, Shot
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.protocol.text import count, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, Row


def pictures_view(
    caller: Caller, task: Task, pictures: Pictures, *, is_stale: bool = False, warnings: Sequence[str] = ()
) -> ListView:
    folder = caller.workspace.companions.get(Albums).folder(task.id) / pictures.folder
    notes = [*warnings, *["The task's files have changed since these were taken."] * is_stale]
    rows = [Row(id=f"note/{number}", label=note, state="warning") for number, note in enumerate(notes)]
    # A terminal opens no picture, so it is told where each is.
    rows += [_row(pair, folder, names_files=caller.options.terminal) for pair in pictures.pairs]
    line = f"/screenshots {task.id}"
    actions = [
        Action(title="Take again", command=f"{line} --again"),
        Action(title="Propose anew", command=f"{line} --propose"),
    ]
    return ListView(
        title=f"Screenshots of {task.id}",
        subtitle=headline(pictures),
        rows=rows + refusal_rows(pictures.refused),
        actions=[] if task.worktree and task.worktree.closed else actions,
        data={
            "pages": [_facts(pair, folder) for pair in pictures.pairs],
            "stale": is_stale,
            "refused": pictures.refused,
            "warnings": list(warnings),
        },
    )


def headline(pictures: Pictures) -> str:
    changed = sum(bool(pair.box) for pair in pictures.pairs)
    lacking = sum(not pair.both for pair in pictures.pairs)
    return f"{changed} of {count(len(pictures.pairs), 'page')} changed" + f", {lacking} not compared" * bool(
        lacking
    )


def _row(pair: Pair, folder: Path, *, names_files: bool) -> Row:
    def place(name: str) -> Location | None:
        return Location(file=str(folder / name)) if name else None

    shots = {"Before": pair.before, "After": pair.after}
    if pair.both:
        shots = {"Side by side": Shot(file=pair.both)} | shots
    children = [
        Row(
            id=f"{pair.page} {label}",
            label=label,
            detail=visible(
                "  ".join([*[str(folder / shot.file)] * bool(names_files and shot.file), *_remarks(shot)])
            ),
            location=place(shot.file),
        )
        for label, shot in shots.items()
    ]
    return Row(
        id=pair.page,
        label=visible(pair.page),
        detail=_verdict(pair),
        state="warning" if not pair.both or pair.after.status >= 400 else "done" if pair.box else "plain",
        location=place(pair.both or pair.after.file or pair.before.file),
        children=children,
    )


def _verdict(pair: Pair) -> str:
    if not pair.both:
        return "not compared"
    if pair.after.status >= 400:
        return f"answers with HTTP {pair.after.status}"
    if pair.before.status == 404:
        return "a new page"
    share = f"{pair.changed:.1%}" if pair.changed >= 0.001 else "under 0.1%"
    return f"{share} of it changed" if pair.box else "looks the same"


def _remarks(shot: Shot) -> list[str]:
    remarks = [f"no picture: {shot.problem}"] * bool(shot.problem)
    return remarks + [f"HTTP {shot.status}"] * (shot.status >= 400) + ["only its top"] * shot.is_cut


def _facts(pair: Pair, folder: Path) -> dict[str, object]:
    def path(name: str) -> str | None:
        return str(folder / name) if name else None

    sides = {"before": pair.before, "after": pair.after}
    facts = {side: shot.as_json() | {"file": path(shot.file)} for side, shot in sides.items()}
    return {"page": pair.page, **facts, "both": path(pair.both), "changed": pair.changed, "box": pair.box}
