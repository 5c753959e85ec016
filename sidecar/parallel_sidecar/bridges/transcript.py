"""What an external agent says and does, as the events of a native one. Each tool call is a step."""

from typing import Literal

from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip
from parallel_sidecar.team.agent import Agent

KEPT_CHARS = 200_000
"""Of one step's text, and of its reasoning."""
Channel = Literal["text", "reasoning"]


class Transcript:
    def __init__(self, agent: Agent, *, has_turns: bool) -> None:
        """Without turns we never learn what it spends, so each step is a call at an unknown price."""
        self._agent, self._has_turns = agent, has_turns
        self.step = agent.member.steps
        self._said: dict[Channel, str] = {"text": "", "reasoning": ""}
        self.dollars = 0.0
        """What it has reported in this run."""
        self._recorded_dollars = 0.0

    def say(self, channel: Channel, text: str) -> None:
        journal, before = self._agent.tree.journal, self._said[channel]
        self._said[channel] = (
            clip(before + text, KEPT_CHARS) if len(before) > 2 * KEPT_CHARS else before + text
        )
        if text and len(before) < KEPT_CHARS:
            piece = journal.keys.hide(text[:KEPT_CHARS])
            journal.announce(
                e.Streamed(agent=self._agent.alias, step=self.step + 1, channel=channel, text=piece)
            )

    def call(self, name: str, arguments: str) -> e.ToolCall:
        call = e.ToolCall(id=str(self.step + 1), name=name, arguments=arguments)
        self._record([call], e.Usage(), is_midway=self._has_turns)
        return call

    def end_turn(self, usage: e.Usage) -> str:
        """Returns what it said after its last call."""
        cost, self._recorded_dollars = self.dollars - self._recorded_dollars, self.dollars
        usage = usage.model_copy(update={"cost": cost or None})
        return self._record([], usage, is_midway=False).text.strip()

    def _record(self, calls: list[e.ToolCall], usage: e.Usage, *, is_midway: bool) -> e.Replied:
        agent, said, self._said = self._agent, self._said, {"text": "", "reasoning": ""}
        agent.guard.step = self.step = self.step + 1
        replied = e.Replied(
            agent=agent.alias,
            step=self.step,
            model=agent.endpoint.label,
            text=clip(said["text"], KEPT_CHARS),
            reasoning=clip(said["reasoning"], KEPT_CHARS),
            calls=calls,
            opaque={},
            origin="",
            usage=usage,
            is_midway=is_midway,
        )
        return agent.tree.journal.record(replied)
