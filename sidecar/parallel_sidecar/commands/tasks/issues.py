"""`/issues`: the open issues, to start tasks from."""

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.github import ListedIssue, open_issues
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Row, View

LISTED = 100
SEARCH_CHARS = 1000


async def issues(caller: Caller, search: str | None) -> View:
    if search and len(search) > SEARCH_CHARS:
        raise ParallelError(f"The search has {len(search):,} characters; the limit is {SEARCH_CHARS:,}.")
    found = await with_progress(caller, "Issues", lambda _: open_issues(caller, search or "", LISTED + 1))
    more = f"Only the first {LISTED} are listed. /issues <search> finds others."
    return ListView(
        title="Open issues",
        subtitle=more
        if len(found) > LISTED
        else "/issue <number> [--worktree] starts a task."
        if found
        else None,
        rows=[_row(one) for one in found[:LISTED]],
        empty="No open issue fits that search." if search else "There is no open issue.",
        actions=[Action(title="Search…", command="/issues", input="Words, or a filter such as label:bug")],
        data={"issues": [one.model_dump() for one in found[:LISTED]], "hasMore": len(found) > LISTED},
    )


def _row(issue: ListedIssue) -> Row:
    number = issue.number
    facts = [", ".join(label.name for label in issue.labels), issue.author.login if issue.author else ""]
    return Row(
        id=f"issue/{number}",
        label=f"#{number} {one_line(visible(issue.title), 200)}",
        detail=one_line(visible(" · ".join(filter(None, facts)))),
        actions=[
            Action(title="Start a task", command=f"/issue {number}"),
            Action(title="Start in a worktree", command=f"/issue {number} --worktree=issue-{number}"),
        ],
    )


COMMANDS = (
    Command(
        "issues",
        "Open GitHub Issues",
        "List this repository's open issues through gh, to start tasks from",
        issues,
        (Argument("search", "text", "Words, or a filter such as label:bug", asked=False),),
    ),
)
