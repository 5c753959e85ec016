"""The agent loop: tell the model what is new, take its reply, run its calls."""

import functools
import json
from collections.abc import Awaitable, Callable
from typing import Literal

from parallel_sidecar.models.chat import ContextFull, Model, ModelError, Reply
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team import contracts
from parallel_sidecar.team.agent import Agent, Halt, Interrupted, Outcome, unless
from parallel_sidecar.team.awareness import NEWS_CHARS
from parallel_sidecar.team.briefing import briefing, role_prompt, system_prompt
from parallel_sidecar.team.extras import Extras
from parallel_sidecar.team.images import images_of
from parallel_sidecar.team.instructions import Instructions
from parallel_sidecar.team.library import Entry
from parallel_sidecar.team.native.compaction import compact
from parallel_sidecar.team.native.conversation import Conversation
from parallel_sidecar.team.spending import Spending
from parallel_sidecar.team.tools.calls import run_calls, skip
from parallel_sidecar.team.tools.tool import Desk

COMPACT_AT = 0.8
SMALLEST_WINDOW = 8000
WARN_AT_REPEAT, STOP_AT_REPEAT = 3, 6
MAX_CUT_OFFS = 3
CUT_OFF = "Your reply was cut off before its end, so nothing in it was run. Go on in smaller steps."
GO_ON = "/resume or a message continues it."


class NativeLoop:
    """One run of one agent."""

    def __init__(
        self, agent: Agent, model: Model, extras: Extras, gather_news: Callable[[Agent], Awaitable[None]]
    ) -> None:
        self._gather_news = gather_news
        self._agent, self._model, self._journal = agent, model, agent.tree.journal
        self._role = extras.role_of(agent.member)
        usable, self._tools = extras.tools_of(agent.member)
        self._desk = Desk(
            agent, Instructions(agent.tree.disk), usable, extras.objection, step=agent.member.steps
        )
        self._conversation = Conversation(agent.member.images, functools.partial(images_of, agent))
        self._tool_chars = len(json.dumps(self._tools))
        self._window: int | None = None
        self._skills: list[Entry] = []
        self._spent = Spending()
        self._tokens = self._cut_offs = self._repeats = 0
        self._last_step: object = None

    async def run(self) -> Outcome:
        for event in self._journal.history(self._agent.alias):
            self._conversation.apply(event)
        if not self._conversation.messages and not self._role:
            await self._look_for_skills()
        stop_listening = self._journal.listen(self._conversation.apply, self._agent.alias)
        try:
            self._answer_open_calls("Interrupted by a restart. It may or may not have taken effect.")
            self._conversation.is_sent = True
            return await self._work()
        finally:
            try:
                self._answer_open_calls(
                    "Interrupted: the agent was stopped. It may have taken effect in part."
                )
            finally:
                stop_listening()

    async def _look_for_skills(self) -> None:
        library = await self._agent.skills()
        self._skills = library.usable()
        if broken := [entry.file.name for entry in library.found if entry.fault]:
            self._agent.warn(f"Broken skills are left out: {one_line(', '.join(broken), 200)}. See /skills.")

    async def _work(self) -> Outcome:
        agent, desk, settings = self._agent, self._desk, self._agent.settings
        for _ in range(settings.max_steps_per_agent):
            if self._tokens >= settings.max_tokens_per_agent:
                raise Halt(f"Reached the limit of {settings.max_tokens_per_agent:,} tokens. {GO_ON}")
            if settings.max_cost_per_agent and self._spent.dollars >= settings.max_cost_per_agent:
                raise Halt(f"Reached the spending limit of ${settings.max_cost_per_agent:g}. {GO_ON}")
            reply = await self._next_reply()
            desk.outcome = None
            if reply.cut_off:
                self._note_cut_off()
                continue
            self._cut_offs = 0
            if reply.calls:
                self._note_repeats(reply.calls, await run_calls(desk, reply.calls))
            elif objection := await desk.objection(agent):
                self._journal.record(
                    e.Told(
                        agent=agent.alias,
                        place="message",
                        text=f"[From Parallel, not the human]\n{objection}",
                    )
                )
            else:
                desk.outcome = Outcome("done", reply.text.strip())
            if desk.outcome and not agent.member.unread:
                return desk.outcome
        raise Halt(f"Reached the limit of {settings.max_steps_per_agent} steps. {GO_ON}")

    async def _next_reply(self) -> Reply:
        agent, overflows = self._agent, 0
        while True:
            await agent.hold()
            if self._is_nearly_full():
                await self._compact()
            agent.tree.lookout.glance_at(agent.guard.beliefs.paths())
            await self._gather_news(agent)
            self._tell_what_is_new()
            self._conversation.is_sent = True
            try:
                request = self._model.reply(self._conversation.messages, self._tools, self._show)
                reply = await unless(agent.nudged, request)
            except Interrupted:
                self._stream("reset")
            except ContextFull as full:
                if (overflows := overflows + 1) > 2:
                    raise ModelError(
                        f"{full} Compacting did not help. Use a model with a larger context."
                    ) from full
                guess = max(self._conversation.tokens(self._tool_chars), SMALLEST_WINDOW) // overflows
                self._set_window(full.window or min(guess, await self._model.context_window()))
                await self._compact()
            else:
                return await self._accept(reply)

    def _tell_what_is_new(self) -> None:
        agent, conversation = self._agent, self._conversation
        agent.listen_again()
        said = list(agent.member.unread)
        news = agent.awareness.take(agent.guard.beliefs.paths(), min(NEWS_CHARS, self._desk.page_chars // 2))
        if not conversation.messages:
            text = "\n\n".join(filter(None, [self._briefing(), *said, news]))
            self._journal.record(
                e.Briefed(agent=agent.alias, system=self._system(), text=text, steering=len(said))
            )
            return
        if news and conversation.messages[-1].role == "tool" and not conversation.is_sent:
            self._journal.record(e.Told(agent=agent.alias, place="result", text=news))
            news = ""
        if text := "\n\n".join(filter(None, [*said, news])):
            self._journal.record(e.Told(agent=agent.alias, place="message", text=text, steering=len(said)))

    def _system(self) -> str:
        settings = self._agent.settings
        if self._role:
            return role_prompt(settings, self._role.system)
        return system_prompt(settings, self._skills, self._desk.instructions.for_the_prompt())

    def _briefing(self) -> str:
        agent = self._agent
        own = self._role.briefing(agent) if self._role else briefing(agent.member)
        return f"{own}\n\n{contracts.pinned(agent.board, agent.tree.id)}".rstrip()

    async def _accept(self, reply: Reply) -> Reply:
        agent, desk = self._agent, self._desk
        agent.guard.beliefs.arrive()
        agent.guard.step = desk.step = desk.step + 1
        estimate = self._conversation.tokens(self._tool_chars)
        self._tokens += (reply.usage.tokens_in or estimate) + reply.usage.tokens_out
        replied = e.Replied(
            agent=agent.alias,
            step=desk.step,
            model=self._model.endpoint.label,
            text=reply.text,
            reasoning=reply.reasoning,
            calls=reply.calls,
            opaque=reply.opaque,
            origin=self._model.endpoint.server,
            usage=reply.usage,
        )
        self._journal.record(replied)
        self._spent.add(reply.usage)
        if agent.settings.max_cost_per_agent and reply.usage.cost is None and self._spent.unpriced == 1:
            agent.warn(
                f"The price of {replied.model} is unknown, so the spending limit cannot stop this agent."
            )
        if not self._window:
            self._set_window(await self._model.context_window())
        return reply

    def _set_window(self, tokens: int) -> None:
        self._window, self._desk.page_chars = tokens, max(min(tokens * 3 // 4, 40_000), 3000)

    def _is_nearly_full(self) -> bool:
        conversation = self._conversation
        can_shrink = len(conversation.messages) > 2 + len(conversation.last_exchange())
        return bool(
            self._window and can_shrink and conversation.tokens(self._tool_chars) > COMPACT_AT * self._window
        )

    async def _compact(self) -> None:
        agent, last = self._agent, self._conversation.last_exchange()
        window = self._window or SMALLEST_WINDOW
        compacted = await compact(self._conversation, agent, self._model, window, self._briefing())
        self._journal.record(compacted)
        self._tokens += compacted.usage.tokens_in + compacted.usage.tokens_out
        self._spent.dollars += compacted.usage.cost or 0
        agent.guard.beliefs.forget_texts()
        if any(len(message.text) > compacted.clip for message in last):
            agent.guard.beliefs.forget_readings()
        agent.awareness.meet_the_team()
        self._desk.instructions = Instructions(agent.tree.disk)

    def _note_cut_off(self) -> None:
        self._cut_offs += 1
        self._agent.warn("The server cut the reply off, so nothing in it was run.")
        if self._conversation.unanswered:
            self._answer_open_calls(CUT_OFF)
        else:
            self._journal.record(e.Told(agent=self._agent.alias, place="message", text=CUT_OFF))
        if self._cut_offs >= MAX_CUT_OFFS:
            raise ModelError(
                f"{MAX_CUT_OFFS} replies in a row were cut off. Raise the server's output limit."
            )

    def _note_repeats(self, calls: list[e.ToolCall], results: list[e.ToolFinished]) -> None:
        step = [
            (call.name, call.arguments, result.result) for call, result in zip(calls, results, strict=True)
        ]
        is_waiting = calls[0].name == "wait_for_agent" and " is still " in results[0].result
        self._repeats = self._repeats + 1 if step == self._last_step and not is_waiting else 1
        self._last_step = step
        repeated = f"{calls[0].name} was repeated {self._repeats} times with the same result."
        if self._repeats >= STOP_AT_REPEAT:
            raise Halt(f"{repeated} {GO_ON}")
        if self._repeats == WARN_AT_REPEAT:
            self._agent.warn(repeated)
            warning = f"Warning: {repeated} Do something else, or you will be stopped."
            self._journal.record(e.Told(agent=self._agent.alias, place="result", text=warning))

    def _answer_open_calls(self, reason: str) -> None:
        for index, call in list(self._conversation.unanswered.items()):
            skip(self._desk, index, call, reason)

    def _show(self, channel: Literal["text", "reasoning", "retry"], text: str) -> None:
        if channel == "retry":
            self._stream("reset")
            self._agent.warn(text)
        else:
            self._stream(channel, text)

    def _stream(self, channel: Literal["text", "reasoning", "reset"], text: str = "") -> None:
        piece = e.Streamed(agent=self._agent.alias, step=self._desk.step + 1, channel=channel, text=text)
        self._journal.announce(piece)
