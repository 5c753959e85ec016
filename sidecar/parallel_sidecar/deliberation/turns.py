"""One step's turns: each participant is started afresh, watched, and has its file checked and filed."""

import asyncio
import contextlib
import functools
import math
import os
import secrets
import time
from collections.abc import AsyncIterator, Iterator

from parallel_sidecar.deliberation import budget, filing
from parallel_sidecar.deliberation.briefing import brief, title_of
from parallel_sidecar.deliberation.files.checks import checks_of
from parallel_sidecar.deliberation.files.deck import INBOX, RUNS
from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.replies import dissent_in, handed_in
from parallel_sidecar.deliberation.files.shapes import Turn, faults_in
from parallel_sidecar.deliberation.scribe import Tampered
from parallel_sidecar.deliberation.sitting import Sitting
from parallel_sidecar.deliberation.watchdog import Patience, Verdict, watch
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit.checks import Check, refusal
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.review.changes import changes_in
from parallel_sidecar.review.checks import run_checks
from parallel_sidecar.review.excerpts import excerpt
from parallel_sidecar.review.scope import task_scope
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.deck import PARTICIPANT
from parallel_sidecar.team.team import Assignment

MAX_MATERIAL_CHARS = 300_000
OVERSPENT = "The idea's budget is spent."


class Halted(ParallelError):
    """A turn ended by no fault of its participant, so it counts as no attempt."""


class Turns:
    def __init__(self, sitting: Sitting, idea: Idea) -> None:
        self._sitting, self._idea, self._scribe = sitting, idea, sitting.scribe
        self._team, self._journal = sitting.around.team, sitting.around.journal
        self._members: list[Member] = []
        self._filers: list[Member] = []
        self._began, self._allowed = time.monotonic(), budget.allowances(idea)

    async def run(self, turns: list[Turn]) -> None:
        """Raises only once all have ended, so that what the others hand in is kept."""
        roster = self._idea.deck.roster
        for turn in turns:  # What is not set up on this machine is nobody's failure.
            self._sitting.endpoint(roster.participant(turn.agent))
        with self._noticing_changes(turns):
            results = await asyncio.gather(*map(self._take, turns), return_exceptions=True)
        self._team.clear(self._filers)  # An idea takes dozens of turns. Those that failed stay in sight.
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, Tampered):
                raise result

    async def _take(self, turn: Turn) -> None:
        idea, scribe = self._idea, self._scribe
        if failures := idea.log.failures(turn.agent, turn.step):
            await asyncio.sleep(idea.deck.roster.limits.retry_delay_ms / 1000)
        member, name = (
            await self._start(turn, failures[-1].text("error") if failures else ""),
            secrets.token_hex(4),
        )
        facts = {"agent": turn.agent, "step": turn.step, "turn": name}
        self._members.append(member)
        self._sitting.at_work[member.alias] = turn
        try:
            scribe.log("agent.started", **facts, model=member.model)
            with self._sitting.errands.speaking_for(member.alias):
                async with self._mirroring_its_checklist(turn, member):
                    verdict = await self._wait(turn, member)
        finally:
            await self._team.stop([member.alias], "The deliberation was stopped.")
            del self._sitting.at_work[member.alias]
            spent = member.spent
            tokens = {"tokens_in": spent.tokens_in, "tokens_out": spent.tokens_out}
            scribe.log(
                "agent.spent",
                **facts,
                calls=spent.calls,
                **tokens,
                cost_usd=spent.dollars,
                unpriced=spent.unpriced,
            )
        if not (problem := await self._file(turn, member)):
            self._filers += [member] * (not turn.is_building)
            return scribe.log("agent.finished", **facts)
        if verdict and not verdict.is_its_fault:
            return None
        if member.state == "stopped" and not verdict:
            raise Halted(f"{member.label} was stopped, which counts as no attempt. {member.detail}")
        cause = verdict.text if verdict else member.detail if member.state == "error" else problem
        refused = Document("", self._sitting.refused.get((turn.agent, turn.step), ""))
        return scribe.log("agent.failed", **facts, error=clip(cause, 3000), dissent=dissent_in(turn, refused))

    async def _start(self, turn: Turn, last_fault: str) -> Member:
        idea, sitting = self._idea, self._sitting
        participant = idea.deck.roster.participant(turn.agent)
        endpoint = sitting.endpoint(participant)
        assignment = Assignment(
            "ask",
            title_of(idea, turn),
            turn.agent[:24],
            participant.choice,
            effort=endpoint.effort * bool(participant.effort),
            role=PARTICIPANT,
        )
        room = min(await sitting.context_window(endpoint) * 3 // 2, MAX_MATERIAL_CHARS)
        tree, more = sitting.tree, {}
        if turn.stage.is_review:
            worktree = await sitting.workshop.worktree(idea)
            tree = await sitting.around.trees.holding(worktree.folder)
            if not idea.implementation:
                await filing.open_implementation(self._scribe, idea, worktree)
            if turn.kind in ("review", "goal-check"):
                scope = await task_scope(worktree.name, tree, worktree.base, worktree.start)
                diff, omitted = excerpt(
                    await changes_in(scope, tree, self._team.board, sitting.shelf), room // 2
                )
                more["The diff"] = "\n".join(
                    [diff, *(f"Left out, so read it yourself: {one}" for one in omitted)]
                )
        if turn.kind == "checks":
            commit = await sitting.workshop.commit(idea)
            prepare = functools.partial(self._check, turn, commit)
            return await self._team.start(
                sitting.seat, tree, assignment._replace(mode="task", prepare=prepare)
            )
        more |= (
            {"Your last attempt": refused}
            if (refused := sitting.refused.pop((turn.agent, turn.step), ""))
            else {}
        )
        context = brief(idea, turn, more, room)
        context += f"\n\nYour last attempt did not count, and this is your last. {last_fault}" * bool(
            last_fault
        )
        if turn.is_building:
            building = assignment._replace(mode="task", role="", context=context)
            return (
                await sitting.around.isolation.join(
                    sitting.seat, await sitting.workshop.worktree(idea), building
                )
            ).member
        veils = [turn.path.rpartition("/")[0] + "/"] * (turn.kind in ("analysis", "response"))
        if turn.kind == "analysis":  # These quote the others' questions and refused files.
            veils += [f"{INBOX}/", f"{RUNS}/"]

        async def prepare_veil(agent: Agent) -> None:
            agent.is_veiled = lambda path: any(path.casefold().startswith(one.casefold()) for one in veils)

        return await self._team.start(
            sitting.seat, tree, assignment._replace(context=context, prepare=prepare_veil)
        )

    async def _wait(self, turn: Turn, member: Member) -> Verdict | None:
        if not (run := self._team.running.get(member.alias)):
            return None
        if turn.kind == "checks":  # Each has a limit of its own.
            await asyncio.wait([run.task])
            return None
        limits = self._idea.deck.roster.limits
        timeout = self._idea.track.minutes * 60_000 if limits.timeout_ms is None else limits.timeout_ms
        patience = Patience(
            *(ms / 1000 or math.inf for ms in (limits.first_output_ms, limits.stall_ms, timeout))
        )
        left = self._allowed["time"].left / 1000 - (time.monotonic() - self._began)
        try:
            async with asyncio.timeout(None if left == math.inf else left):
                verdict = await watch(self._journal, run, patience, self._overspent)
        except TimeoutError:
            verdict = Verdict(OVERSPENT, is_its_fault=False)
        if verdict:
            await self._team.stop([member.alias], verdict.text)
        return verdict

    def _overspent(self) -> str:
        return OVERSPENT * (
            sum(member.spent.dollars for member in self._members) >= self._allowed["money"].left
        )

    async def _file(self, turn: Turn, member: Member) -> str:
        """Returns what is wrong. A valid file counts however its writer ended."""
        idea, scribe = self._idea, self._scribe
        if turn.kind == "checks" or turn.is_building:
            if member.state != "done":
                if turn.kind == "checks":
                    raise Halted(f"The checks did not run to their end. {member.detail}")
                return "It did not finish."
            if turn.is_building:
                report, commit = (
                    handed_in(turn, clip(member.detail, 50_000)),
                    await self._sitting.workshop.commit(idea),
                )
                await filing.file_work(scribe, scribe.read(), turn, report, commit, member.alias)
            return ""
        replies = [
            one.text for one in self._journal.last_of_kind(member.alias, e.Replied, 1) if not one.calls
        ]
        own = await self._written_by_itself(turn, member)
        drafts = [handed_in(turn, text) for text in (*own, *replies) if text.strip()]
        for draft in drafts:
            if not faults_in(idea, turn, draft):
                await filing.file_words(scribe, idea, turn, draft, member.alias)
                return ""
        if own:
            await scribe.write_loosely(turn.path, lambda _: idea.deck.document(turn.path))
        if not drafts:
            return "It handed nothing in."
        self._sitting.refused[turn.agent, turn.step] = drafts[0].text
        return " ".join(["Its file was refused.", *faults_in(idea, turn, drafts[0])[:20]])

    async def _written_by_itself(self, turn: Turn, member: Member) -> list[str]:
        """An agent with tools of its own may put its file in place instead of printing it."""
        await self._sitting.tree.lookout.catch_up()
        is_its_own = member.tree == self._sitting.tree.id and turn.path in (
            *member.touched,
            *member.shared_paths,
        )
        return (
            list(filter(None, [self._idea.deck.text(turn.path)]))
            if is_its_own and turn.kind != "signoff"
            else []
        )

    async def _check(self, turn: Turn, commit: str, agent: Agent) -> Outcome:
        """The commands come from a file of the repository, so they are approved like an agent's."""
        results = {}
        for name, command in checks_of(self._idea).items():
            if why := await refusal(agent, Check(name, command, is_the_humans=False)):
                results[name] = e.Checked(command=command, passed=False, ending=f"Not run: {why}.", output="")
            else:
                await run_checks(agent, [command])
                (results[name],) = self._journal.last_of_kind(agent.alias, e.Checked, 1)
        await filing.file_checks(self._scribe, turn, results, commit)
        failed = [name for name, result in results.items() if not result.passed]
        return Outcome("done", f"Failed: {one_line(', '.join(failed))}" if failed else "All checks passed.")

    @contextlib.asynccontextmanager
    async def _mirroring_its_checklist(self, turn: Turn, member: Member) -> AsyncIterator[None]:
        writes: list[asyncio.Task[None]] = []

        def hear(event: e.Event) -> None:
            if isinstance(event, e.StepsSet) and turn.kind == "implementation":
                writes.append(
                    asyncio.create_task(filing.file_checklist(self._scribe, turn, event.steps, member.alias))
                )

        stop_listening = self._journal.listen(hear, member.alias)
        try:
            yield
        finally:
            stop_listening()
            await asyncio.gather(*writes, return_exceptions=True)  # Its report meets the same failure.

    @contextlib.contextmanager
    def _noticing_changes(self, turns: list[Turn]) -> Iterator[None]:
        """A participant that can write might file for another, or answer for the human.

        Each such file is sealed as it was, so the next plan finds it changed.
        """
        roster, scribe = self._idea.deck.roster, self._scribe
        can_write = any(
            t.is_building
            or t.kind == "checks"
            or self._sitting.endpoint(roster.participant(t.agent)).is_external
            for t in turns
        )
        before = self._checksums() if can_write else {}
        scribe.written.clear()
        try:
            yield
        finally:
            after, seals = self._checksums() if can_write else {}, scribe.read().log.seals
            for path in sorted({*before, *after} - scribe.written - seals.keys()):
                if before.get(path) != after.get(path):
                    scribe.log(
                        "file.sealed", path=path, sha256=before.get(path, ""), was=before.get(path, "")
                    )

    def _checksums(self) -> dict[str, str]:
        idea, root = self._scribe.read(), self._sitting.tree.root
        found = (
            os.path.relpath(os.path.join(at, name), root)
            for at, _, names in os.walk(root / idea.folder)
            for name in names
        )
        paths = [path for path in found if path.endswith((".md", ".json"))] + [
            note.path for note in idea.notes
        ]
        return {path: self._journal.keep((idea.deck.text(path) or "").encode()) or "" for path in paths}
