"""The command that lists the changed lines that no test ran."""

import itertools

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names
from parallel_sidecar.commands.coverage_marks import not_run
from parallel_sidecar.commands.diffs import capture_with_progress
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, moment, one_line, visible
from parallel_sidecar.protocol.views import Action, DiffFile, ListView, Location, Row, Tone, View
from parallel_sidecar.review.coverage import USUAL_PLACES, FileCoverage, coverage_of


async def coverage(caller: Caller, word: str | None) -> View:
    scope, tree, changed = await capture_with_progress(caller, word or "")
    if scope.commit:
        raise ParallelError("A coverage report describes today's files, not a commit. Try /coverage branch.")
    files = [file for file in changed if file.status != "deleted"]
    found = await coverage_of(tree.root, caller.settings().coverage_report, (file.path for file in files))
    if not found:
        raise ParallelError(
            f"There is no coverage report at {', '.join(USUAL_PLACES)}. Run the tests with coverage, or name "
            "the report with /settings coverageReport <path>."
        )
    listed = [(file, known := found.files[file.path], _lines(file, known)) for file in files]
    when = moment(found.written)
    return ListView(
        title="Coverage",
        subtitle=visible(f"{scope.title} · {found.report}, written at {when}"),
        rows=list(itertools.starmap(_row, listed)),
        empty="No changed files to cover.",
        actions=[Action(title="Diff", command=f"/diff {scope.word}")] * bool(files),
        data={
            "report": found.report,
            "written": found.written,
            "files": [
                {
                    "path": file.path,
                    "measured": bool(known.measured),
                    "percent": known.percent,
                    "stale": known.is_stale,
                    "uncovered": None if lines is None else list(lines),
                }
                for file, known, lines in listed
            ],
        },
    )


def _lines(file: DiffFile, known: FileCoverage) -> dict[int, str] | None:
    """The changed lines that no test ran, by number. None if that cannot be told."""
    if known.missed is None or (known.missed and file.note not in ("", "no line changed")):
        return None
    return {
        number: hunk.lines[index][1:]
        for hunk in file.hunks
        for index, number in not_run(file, hunk, known).items()
    }


def _row(file: DiffFile, known: FileCoverage, lines: dict[int, str] | None) -> Row:
    remark = f"no test ran {count(len(lines), 'changed line')}" if lines else ""
    if lines is None and known.measured and not known.is_stale:
        remark = "the report does not say which lines ran" if known.missed is None else file.note
    state: Tone = "done" if lines == {} else "warning" if lines or known.is_code else "plain"
    children = []
    for _, run in itertools.groupby(enumerate(lines or {}), lambda pair: pair[1] - pair[0]):
        first, *more = (number for _, number in run)
        place = f"{first}-{more[-1]}" if more else str(first)
        children.append(
            Row(
                id=f"{file.path}:{first}",
                label=visible(f"{place}: {one_line((lines or {})[first], 60)}"),
                location=Location(file=file.file, line=first - 1),
            )
        )
    return Row(
        id=file.path,
        label=visible(file.path),
        detail=" · ".join(filter(None, [known.text, remark])),
        state=state,
        location=children[0].location if children else Location(file=file.file),
        children=children,
    )


COMMANDS = (
    Command(
        "coverage",
        "Show Coverage of Changes",
        "List each changed file's coverage, and the changed lines that no test ran",
        coverage,
        (
            Argument(
                "agent|all|branch",
                "agent",
                "Which changes",
                choices=lambda caller: (
                    agent_names(caller)
                    | {"all": "All uncommitted changes", "branch": "The branch against its base"}
                ),
            ),
        ),
        details="It reads the newest report that your tests wrote, and runs nothing.",
    ),
)
