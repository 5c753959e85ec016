"""`/review`: starts an independent reviewer, and says when its report is ready."""

import asyncio
import functools
import re
import shlex
from typing import NamedTuple

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names, first_word
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.diffs import Captured, capture, capture_with_progress
from parallel_sidecar.commands.errands import Done, in_background
from parallel_sidecar.commands.ratings import headline, report
from parallel_sidecar.commands.tasks.naming import worktree_names
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Event
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import clip, count, one_line, visible
from parallel_sidecar.protocol.views import Action, Choice, Input, View
from parallel_sidecar.review import reviewer
from parallel_sidecar.review.checks import offers, run_checks
from parallel_sidecar.review.errands import Errand
from parallel_sidecar.review.ratings import weak_scores
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.team import Assignment

MAX_CHECKS = 50
START = "--start"
_CHECK = re.compile(r"(?:^|\s)--check(?==|\s|$)=?")
_QUOTED = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*')+(?=\s|$)""", re.DOTALL)
_WORD = re.compile(r"""[^\s"']+(?=\s|$)""")
# Without quotes, more words could be the command's or the prompt's, and a guess would run the wrong thing.
_LAST_WORD = re.compile(r"""[^\s"']+(?=\s+--check=|\s*$)""")


class Request(NamedTuple):
    scope: str
    prompt: str
    checks: list[str]


async def review(caller: Caller, first: str | None, rest: str | None) -> View:
    bare = _WORD if caller.is_one_shot else _LAST_WORD  # `prl` quotes whatever was more than a word.
    text, checks = _without_checks(f"{first or ''} {rest or ''}", bare)
    word, prompt = first_word(text)
    names = {"all", "uncommitted", "branch", *worktree_names(caller), *map(str.casefold, agent_names(caller))}
    if word.casefold() not in names and not re.fullmatch(r"[aA]\d+", word):
        word, prompt = "all", text
    if prompt.startswith("--"):
        raise ParallelError(f'/review has no flag {first_word(prompt)[0][:40]}. It takes --check="command".')
    return await caller.dialogs.begin(functools.partial(_start, caller, Request(word, prompt, checks)))


def _without_checks(text: str, bare: re.Pattern[str]) -> tuple[str, list[str]]:
    checks: dict[str, None] = {}
    while flag := _CHECK.search(text):
        value = _QUOTED.match(text, flag.end()) or bare.match(text, flag.end())
        if (
            not value
            or not (command := shlex.split(value[0])[0] if value.re is _QUOTED else value[0]).strip()
        ):
            raise ParallelError('Put the command of a check in quotes: --check="make test".')
        checks[command.strip()] = None
        if len(checks) > MAX_CHECKS:
            raise ParallelError(f"A review takes up to {MAX_CHECKS} checks.")
        text = text[: flag.start()] + text[value.end() :]
    return text.strip(), list(checks)


async def _start(caller: Caller, request: Request, dialog: Dialog) -> View:
    scope, tree, files = _something_to_review(caller, await capture_with_progress(caller, request.scope))
    caller.review_model()  # A model that is not set up is reported before any question or check.
    checks = request.checks
    if dialog.is_drawn and not checks:
        authors = reviewer.authors_in(files, scope, tree.id, caller.board)
        offered = await offers(
            tree, authors, caller.settings().verify_command, caller.seat.env.get("PATH", "")
        )
        checks = await _pick_checks(dialog, offered) if offered else []

    async def prepare(agent: Agent) -> None:
        await run_checks(agent, checks)
        window = await caller.workspace.model(agent.endpoint).context_window()
        # Checks take time and leave files, so the diff that is reviewed is the one after them.
        now = _something_to_review(caller, await capture(caller, scope.word))
        reviewer.begin(agent, now.scope, now.files, window)

    task = f"Review: {scope.title}. {request.prompt}".strip()
    model = caller.settings().review_model or None
    assignment = Assignment("ask", task, "Reviewer", model, role=reviewer.NAME, prepare=prepare)

    async def work(errand: Errand) -> Done:
        member = await caller.workspace.team.start(caller.seat, tree, assignment)
        await _follow(caller, member, errand)
        return await _result(caller, member)

    return await in_background(caller, "The review", work)


def _something_to_review(caller: Caller, captured: Captured) -> Captured:
    if not captured.files:
        author = captured.scope.author
        why = (
            f"{caller.board.label(author)} has no uncommitted changes."
            if author
            else f"{captured.scope.title} has no changes."
            if captured.scope.base
            else "there are no uncommitted changes. /review branch takes the branch's commits too."
        )
        raise ParallelError(f"Nothing to review: {why}")
    return captured


async def _pick_checks(dialog: Dialog, offered: dict[str, str]) -> list[str]:
    """A step takes one answer, so each pick comes back to the same question."""
    picked: list[str] = []
    while True:
        start = f"Start with {count(len(picked), 'check')}" if picked else "Start without checks"
        choices = [
            Choice(value=one, title=f"{'✓' if one in picked else '○'} {visible(one)}", detail=source)
            for one, source in offered.items()
        ]
        answer = await dialog.ask(
            "Which checks should the reviewer see?",
            "Each one that you pick runs in the tree, without another question. Pick it again to drop it.",
            [Choice(value=START, title=start), *choices],
            Input(label="Another command"),
        )
        if answer == START:
            return picked
        offered.setdefault(answer, "you typed it")
        picked = [one for one in picked if one != answer] if answer in picked else [*picked, answer]


async def _follow(caller: Caller, member: Member, errand: Errand) -> None:
    """Returns when the reviewer has ended."""
    workspace, ended = caller.workspace, asyncio.Event()

    def hear(event: Event) -> None:
        if not member.is_live:
            ended.set()
        elif event.agent == member.alias and event.seq:
            errand.report(member.status or one_line(member.action, 80) or "reading the diff")

    stop_listening = workspace.journal.listen(hear)
    try:
        with workspace.errands.speaking_for(member.alias):
            await ended.wait()
    except asyncio.CancelledError:
        # Like any agent, it outlives the editor or hub that started it, and is restored after a shutdown.
        has_left = not any(options is caller.options for options in workspace.clients.values())
        if not workspace.closing.is_set() and (caller.is_one_shot or not has_left):
            await workspace.team.stop([member.alias], "Cancelled by the human.")
        raise
    finally:
        stop_listening()


async def _result(caller: Caller, member: Member) -> Done:
    if rating := caller.workspace.ratings.by_rater.get(member.alias):
        news = Ready(
            level="info" if rating.verdict == "APPROVE" and not weak_scores(rating) else "warning",
            text=f"The review is ready. {rating.subject.title}: {headline(rating)}.",
            actions=[Action(title="Open", command=f"/rating {member.alias}")],
        )
        return Done(news, await report(caller, rating))
    if member.state == "stopped":
        raise ParallelError(f"{member.label} has no report. {member.detail}")
    if member.state == "error":
        raise ParallelError(f"{member.label} failed. {member.detail}")
    said = f"It said: {clip(member.detail, 4000)}" if member.detail else "It said nothing."
    raise ParallelError(
        f"{member.label} ended without a report; a message to {member.alias} can ask for one. {said}"
    )


_SCOPES = {"all": "All uncommitted changes", "branch": "The branch against its base"}
COMMANDS = (
    Command(
        "review",
        "Start an Independent Review",
        "Have a read-only reviewer judge an agent's changes, all of them, or the branch",
        review,
        (
            Argument(
                "agent|all|branch", "agent", "Which changes", choices=lambda one: _SCOPES | agent_names(one)
            ),
            Argument("prompt", "text", "What to look at most; it can be left empty"),
        ),
        details='Each `--check="command"` is run first, and the reviewer gets its result. `prl` waits for '
        "the report.",
    ),
)
