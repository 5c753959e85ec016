"""One run of an external agent that we start: prompt it, turn after turn, until it is done."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from parallel_sidecar.bridges import wording
from parallel_sidecar.bridges.plain import run_plain
from parallel_sidecar.bridges.program import Program, first_of
from parallel_sidecar.bridges.toolbox import Toolbox
from parallel_sidecar.bridges.watch import Watch
from parallel_sidecar.config.recipe import Launch
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.link import TICKET
from parallel_sidecar.review.rating_tools import SubmitReview
from parallel_sidecar.review.replies import Unusable, parsed
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.team.agent import Halt, Outcome
from parallel_sidecar.team.extras import Role
from parallel_sidecar.team.spending import Spending

MAX_UNASKED_TURNS = 8
"""In a row, without a word from the human."""
FROM_US = "[From Parallel, not the human]"
GO_ON = "/resume or a message continues it."
_NO_IMAGES = "{} is a plain command, so the images are left out."


class Ending(NamedTuple):
    usage: e.Usage
    was_cut_short: bool = False
    """By us, to pass a message on."""
    reason_to_go_on: str = ""


class Talker(Protocol):
    remembers: bool
    """Whether it has the conversation so far."""

    async def turn(self, prompt: str, attached: Sequence[e.Attachment]) -> Ending:
        """`attached` has the images of the messages that the prompt passes on."""


class Setting(NamedTuple):
    """What a talker works with."""

    launch: Launch
    toolbox: Toolbox
    watch: Watch
    reaper: Reaper
    ticket: str

    @property
    def folder(self) -> Path:
        return self.toolbox.agent.tree.root

    def program(self) -> Program:
        agent = self.toolbox.agent
        program = Program(self.launch, agent.tree.journal.keys.hide)
        program.is_excused = lambda: bool(self.toolbox.calls) or agent.member.state != "working"
        return program


Opener = Callable[[Setting], contextlib.AbstractAsyncContextManager[Talker]]


class ExternalRun:
    def __init__(self, setting: Setting, opener: Opener, role: Role | None) -> None:
        self._setting, self._opener, self._role = setting, opener, role
        self._toolbox, self._agent = setting.toolbox, setting.toolbox.agent
        self._is_plain = setting.launch.recipe.is_plain
        self._spent = Spending()

    async def run(self) -> Outcome:
        agent, toolbox = self._agent, self._toolbox
        self._check_that_it_may_run()
        toolbox.last_step = agent.member.steps + agent.settings.max_steps_per_agent
        async with self._setting.watch.throughout():
            try:
                async with self._opener(self._setting) as talker:
                    return await self._work(talker)
            finally:
                await toolbox.close()

    def _check_that_it_may_run(self) -> None:
        agent, recipe = self._agent, self._setting.launch.recipe
        self._setting.launch.require_leave()
        if agent.member.mode != "task" and agent.member.level == "watched":
            agent.warn(
                f"{recipe.title} is only watched: it is asked to change nothing, but cannot be held to that."
            )
        if self._is_plain and agent.member.images:
            agent.warn(_NO_IMAGES.format(recipe.title))

    async def _work(self, talker: Talker) -> Outcome:
        agent, toolbox, note, unasked = self._agent, self._toolbox, "", 0
        while True:
            await agent.hold()
            await agent.confirm_position()
            unasked = 0 if agent.member.unread else unasked + 1
            self._hold_to_the_limits(unasked)
            ending, text = await self._turn(talker, *await self._prompt(talker, note))
            if ending.was_cut_short:
                note = toolbox.doubt_the_last_results()
                continue
            agent.guard.beliefs.arrive()
            await self._setting.watch.settle()
            note = await self._why_it_goes_on(ending, text)
            if not note and not agent.member.unread:
                return toolbox.outcome or Outcome("done", text)

    async def _turn(
        self, talker: Talker, prompt: str, attached: Sequence[e.Attachment]
    ) -> tuple[Ending, str]:
        toolbox, ending = self._toolbox, Ending(e.Usage())
        toolbox.outcome = None
        turn = asyncio.ensure_future(talker.turn(prompt, attached))
        try:
            await first_of(turn, toolbox.halt)
            if toolbox.halt.done():
                raise toolbox.halt.result()
            ending = turn.result()
        except BaseException:
            turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)
            toolbox.doubt_the_last_results()
            raise
        finally:
            text = toolbox.transcript.end_turn(ending.usage)
        self._spent.add(ending.usage)
        return ending, text

    async def _why_it_goes_on(self, ending: Ending, text: str) -> str:
        agent, toolbox, reason = self._agent, self._toolbox, ending.reason_to_go_on
        if toolbox.outcome or agent.member.unread:
            return ""
        if self._role and self._role.report and self._is_plain:
            reason = await self._hand_in(text)
        elif agent.nudged.is_set() and not self._is_plain:
            reason = reason or "A note has come for you. Finish once you have dealt with it."
        reason = reason or await toolbox.desk.objection(agent)
        return reason and f"{FROM_US}\n{reason}"

    async def _hand_in(self, text: str) -> str:
        """A plain command prints its review. Returns what is wrong with it."""
        try:
            report = parsed(text, SubmitReview, "verdict")
        except Unusable as error:
            return "" if self._spent.calls > 1 else f"Your report cannot be read: {error} Print it again."
        finished = await self._toolbox.run(SubmitReview.tool, report.model_dump(), report)
        return "" if finished.ok else finished.result

    async def _prompt(self, talker: Talker, note: str) -> tuple[str, list[e.Attachment]]:
        agent, journal = self._agent, self._agent.tree.journal
        rules = task = recap = ""
        if not talker.remembers:
            agent.guard.beliefs.forget_texts()
            agent.awareness.meet_the_team()
            rules = await wording.rules(self._toolbox, self._role, has_tools=not self._is_plain)
            task, recap = wording.task_of(agent, self._role), wording.recap(agent)
        news = await self._toolbox.news()
        agent.listen_again()
        said = [f"# A new message\n{text}" for text in agent.member.unread]
        text = "\n\n".join(filter(None, [task, recap, *said, note, news])) or f"{FROM_US}\nGo on."
        told: e.Event = e.Told(agent=agent.alias, place="message", text=text, steering=len(said))
        if not agent.member.steps:
            told = e.Briefed(agent=agent.alias, system=rules, text=text, steering=len(said))
        journal.record(told)
        messages = journal.last_of_kind(agent.alias, e.Steered, len(said)) if said else []
        attached = [image for one in sorted(messages, key=lambda one: one.seq) for image in one.images]
        return journal.keys.hide(f"{rules}\n\n{text}".lstrip()), attached

    def _hold_to_the_limits(self, unasked: int) -> None:
        settings, spent = self._agent.settings, self._spent
        if unasked > MAX_UNASKED_TURNS:
            raise Halt(f"It was sent back {MAX_UNASKED_TURNS} times in a row. {GO_ON}")
        if spent.tokens_in + spent.tokens_out >= settings.max_tokens_per_agent:
            raise Halt(f"Reached the limit of {settings.max_tokens_per_agent:,} tokens. {GO_ON}")
        if halt := self._toolbox.overspent():
            raise halt


class _PlainTalker:
    """Each turn is a new process. A message waits for its end, since killing it could tear a file."""

    remembers = False

    def __init__(self, setting: Setting) -> None:
        self._setting = setting

    async def turn(self, prompt: str, attached: Sequence[e.Attachment]) -> Ending:
        setting, transcript = self._setting, self._setting.toolbox.transcript
        if attached:
            setting.toolbox.agent.warn(_NO_IMAGES.format(setting.launch.recipe.title))
        program, step = setting.program(), transcript.step + 1
        setting.watch.on_change = lambda _: program.note_life()
        setting.watch.begin(step)
        await run_plain(
            program,
            prompt,
            setting.folder,
            setting.reaper,
            {TICKET: setting.ticket},
            lambda text: transcript.say("text", text),
        )
        await setting.watch.end(step)
        return Ending(e.Usage())


@contextlib.asynccontextmanager
async def plain_talker(setting: Setting) -> AsyncIterator[Talker]:
    yield _PlainTalker(setting)
