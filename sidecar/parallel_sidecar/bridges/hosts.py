"""Makes the runner or the model for an external agent, and knows whose calls come through MCP."""

import asyncio
import importlib
import secrets
from pathlib import Path

from parallel_sidecar.bridges.as_model import AgentModel, Say, ask_plain
from parallel_sidecar.bridges.guest import Guest
from parallel_sidecar.bridges.program import Program
from parallel_sidecar.bridges.run import ExternalRun, Opener, Setting, plain_talker
from parallel_sidecar.bridges.toolbox import GatherNews, Offer, Toolbox, offer
from parallel_sidecar.bridges.transcript import Transcript
from parallel_sidecar.bridges.watch import Watch
from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.models.chat import Message
from parallel_sidecar.protocol.events import Spent, Usage
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.extras import Extras
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Team
from parallel_sidecar.tree.tree import Tree

PING_SECONDS = 90


class Hosts:
    def __init__(self, journal: Journal, team: Team, extras: Extras, gather_news: GatherNews) -> None:
        self._journal, self._team, self._extras, self._gather_news = journal, team, extras, gather_news
        self._tickets: dict[str, Toolbox] = {}
        self._guests: dict[str, Guest] = {}
        team.before_revival.append(self._require_presence)

    async def run(self, agent: Agent) -> Outcome:
        launch = agent.endpoint.launch
        toolbox = Toolbox(agent, self._extras, self._gather_news, Transcript(agent, has_turns=bool(launch)))
        if not launch:
            self._require_presence(agent.member)
            return await self._guests[agent.alias].run(toolbox)
        opener = plain_talker if launch.recipe.is_plain else await _acp_talker()
        self._tickets[ticket := secrets.token_hex(16)] = toolbox
        try:
            setting = Setting(launch, toolbox, Watch(agent), self._team.reaper, ticket)
            return await ExternalRun(setting, opener, self._extras.role_of(agent.member)).run()
        finally:
            del self._tickets[ticket]

    def model(self, endpoint: Endpoint) -> AgentModel:
        if not (launch := endpoint.launch):
            raise ParallelError(f"{endpoint.label} is no model. An agent joins through `prl mcp` by itself.")
        launch.require_leave()
        ask = ask_plain if launch.recipe.is_plain else _ask_through_acp
        return AgentModel(endpoint, launch, ask, self._team.reaper, self._journal.keys.hide)

    async def ping(self, endpoint: Endpoint) -> None:
        """Returns if the agent answers a prompt."""
        question = Message("user", "Reply with the one word: pong")
        try:
            async with asyncio.timeout(PING_SECONDS):
                reply = await self.model(endpoint).reply([question], [], lambda *_: None)
        except TimeoutError:
            raise ParallelError(f"{endpoint.recipient} did not answer in {PING_SECONDS} s.") from None
        self._journal.record(Spent(purpose="Pings", model=endpoint.label, usage=reply.usage))
        if "pong" not in reply.text.lower():  # It may print a complaint, and end as if all were well.
            raise ParallelError(
                f"{endpoint.recipient} was asked to say pong, and said: {one_line(reply.text, 300)}"
            )

    def toolbox_for(self, ticket: str) -> Toolbox:
        """An agent that we start gets a ticket, with which its calls count as its own."""
        if ticket not in self._tickets:
            raise ParallelError("The agent that this MCP server was started for has ended.")
        return self._tickets[ticket]

    def offer_to_guests(self, seat: Seat, tree: str) -> Offer:
        return offer(self._extras, "task", self._extras.switched_on(self._team.settings(seat), "task", tree))

    def welcome(self, seat: Seat, tree: Tree) -> Guest:
        return Guest(self._team, seat, tree, self._guests.__setitem__)

    def see_off(self, guest: Guest) -> None:
        guest.left.set()
        for alias in [alias for alias, one in self._guests.items() if one is guest]:
            del self._guests[alias]

    def _require_presence(self, member: Member) -> None:
        if member.is_guest and member.alias not in self._guests:
            raise ParallelError(
                f"{member.label} came through MCP, and is not connected. Give a new agent the task."
            )


async def _load_acp() -> None:
    await asyncio.to_thread(importlib.import_module, f"{__package__}.acp.talker")


async def _acp_talker() -> Opener:
    await _load_acp()
    from parallel_sidecar.bridges.acp.talker import acp_talker

    return acp_talker


async def _ask_through_acp(program: Program, prompt: str, folder: Path, reaper: Reaper, say: Say) -> Usage:
    await _load_acp()
    from parallel_sidecar.bridges.acp.once import ask_once

    return await ask_once(program, prompt, folder, reaper, say)
