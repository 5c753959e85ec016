"""Whose changes make a check fail, as far as scratch copies can tell."""

from collections.abc import Sequence
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit import checks
from parallel_sidecar.fit.checks import Check
from parallel_sidecar.fit.scratch import copy_without, unfinished_changes
from parallel_sidecar.protocol.events import NOBODY, CheckRan, FileChanged, NotePosted
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.board import Member
from parallel_sidecar.tree.authorship import author_of


class Finding(NamedTuple):
    """One check's."""

    is_met: bool
    remark: str = ""
    """For the human."""
    objection: str = ""
    """For the agent, if the failure is held against it."""


class _CannotTell(Exception):
    """Why a copy says nothing of the cause."""


async def judged(agent: Agent, check: Check) -> Finding:
    passed_at = agent.board.last_pass(agent.tree.id, check.command)
    ran = await checks.run(agent, check)
    if ran.passed:
        return Finding(True)
    others = _half_finished(agent)
    try:
        if others and await _is_caused_by(agent, check, others):
            names = _labels(others)
            for other in (other for other in others if other.is_live):
                text = f"`{one_line(check.command, 200)}` fails, but passes without the work of {names}."
                agent.tree.journal.record(NotePosted(agent=agent.alias, to=other.alias, text=text))
            return Finding(True, f"{check.name} passes only without the unfinished work of {names}")
        if not passed_at and not await _is_caused_by(agent, check, [agent.member, *others]):
            return Finding(False, f"{check.name} fails, and does so without its changes too")
        hint = _labels(others) and (
            f"It also fails without the unfinished work of {_labels(others)}. If you need that work, "
            "wait_for_agent."
        )
    except _CannotTell as reason:
        if not passed_at:
            return Finding(False, f"{check.name} fails, and the cause is unknown: {reason}")
        hint = f"Whose change it was is unknown: {reason}. If it is a teammate's, wait_for_agent."
    return Finding(False, f"{check.name} fails", _objection(agent, check, ran, passed_at, hint))


def _half_finished(agent: Agent) -> list[Member]:
    """One that has just been let through counts as finished, or two could each pass without the other."""
    return [
        other
        for other in agent.board.listed()
        if other is not agent.member
        and other.tree == agent.tree.id
        and (not other.verification if other.is_live else other.state != "done")
        and unfinished_changes(agent.tree.journal, [other])
    ]


async def _is_caused_by(agent: Agent, check: Check, members: Sequence[Member]) -> bool:
    changes = unfinished_changes(agent.tree.journal, members)
    if not changes or not await _passes_in_copy(agent, check, changes, _labels(members)):
        return False
    # A check that is flaky, or skips what a copy lacks, passes whatever is left out.
    if await _passes_in_copy(agent, check, [], NOBODY):
        raise _CannotTell("it passes in a scratch copy that has every change")
    return True


async def _passes_in_copy(agent: Agent, check: Check, without: Sequence[FileChanged], whose: str) -> bool:
    try:
        async with copy_without(agent.tree, without, agent.shell.temporary()) as copy:
            return (await checks.run(agent, check, copy, whose)).passed
    except ParallelError as error:
        agent.warn(str(error))
        raise _CannotTell("no scratch copy could be made") from None


def _objection(agent: Agent, check: Check, ran: CheckRan, passed_at: int, hint: str) -> str:
    journal = agent.tree.journal
    if passed_at:
        heading, since = "passed before, and fails now", journal.since(passed_at, FileChanged, 500)
    else:
        heading = "passes without your changes, and fails with them"
        since = unfinished_changes(journal, [agent.member])
    files: dict[str, dict[str, None]] = {}
    for change in since:
        if change.tree == agent.tree.id:
            who = "you" if change.agent == agent.alias else agent.board.label(author_of(change))
            files.setdefault(who, {})[change.path] = None
    changed = [f"- {who}: {one_line(', '.join(paths), 400)}" for who, paths in files.items()]
    parts = [f"Not finished: {check.name} {heading}.\n$ {check.command}\n{ran.output}"]
    parts += ["Changed since it passed:", *changed] if changed else []
    return "\n".join(filter(None, [*parts, hint]))


def _labels(members: Sequence[Member]) -> str:
    return " and ".join(member.label for member in members)
