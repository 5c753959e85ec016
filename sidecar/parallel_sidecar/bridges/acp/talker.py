"""An ACP agent as a teammate: its turns, and the client methods that it calls during them."""

import asyncio
import contextlib
import shutil
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, Literal

from acp import schema

from parallel_sidecar.bridges.acp.files import Files
from parallel_sidecar.bridges.acp.own_calls import OwnCalls
from parallel_sidecar.bridges.acp.permissions import grant
from parallel_sidecar.bridges.acp.session import Refusal, Session, choice, dollars, refusal, spoken, usage_of
from parallel_sidecar.bridges.acp.terminals import Terminals, is_terminal
from parallel_sidecar.bridges.program import Program, first_of
from parallel_sidecar.bridges.run import GO_ON, Ending, Setting, Talker
from parallel_sidecar.config.recipe import Handover
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import Image
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.link import TICKET
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.agent import Halt, Interrupted
from parallel_sidecar.team.images import images_of

CANCEL_SECONDS = 30
_STATUSES: dict[str, Literal["pending", "active", "done"]] = {"in_progress": "active", "completed": "done"}
_CUT_OFF = "Your turn ended at a limit of your own. Go on, in smaller steps."


@contextlib.asynccontextmanager
async def acp_talker(setting: Setting) -> AsyncIterator[Talker]:
    agent, program = setting.toolbox.agent, setting.program()
    client = _Client(setting)
    setting.toolbox.passes_messages = False
    setting.watch.on_change = client.calls.notice_a_bypass
    server = {
        "command": sys.executable,
        "args": ["-PE", "-m", "parallel_sidecar.terminal", "mcp", "--root", str(setting.folder)],
        "env": {TICKET: setting.ticket},
    }
    # The same path in each run, since a program finds an earlier conversation by its folder.
    private = agent.tree.journal.file.parent / "agents" / agent.alias
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    handover = Handover(private, server, [one["name"] for one in setting.toolbox.offer.schemas])
    folder = private if setting.launch.recipe.works_apart else setting.folder
    try:
        async with Session.started(program, client, handover, folder, setting.reaper) as session:
            remembers = await session.open(agent.member.own_session)
            if remembers and not client.dollars:
                client.dollars = agent.member.spent.dollars
            level = agent.member.level or "watched"
            agent.tree.journal.record(e.Connected(agent=agent.alias, level=level, session=session.id))
            yield _Talker(setting, program, session, client, remembers=remembers and agent.member.steps > 0)
    finally:
        shutil.rmtree(private, ignore_errors=True)
        await client.calls.end_all()


class _Talker:
    def __init__(
        self, setting: Setting, program: Program, session: Session, client: "_Client", *, remembers: bool
    ) -> None:
        self._toolbox, self._agent = setting.toolbox, setting.toolbox.agent
        self._program, self._session, self._client = program, session, client
        self.remembers = remembers

    async def turn(self, prompt: str, attached: Sequence[e.Attachment]) -> Ending:
        client, images = self._client, self._images(attached)
        self.remembers = client.is_listening = True
        client.denial = ""
        answer = asyncio.ensure_future(self._session.prompt(prompt, images))
        steering = asyncio.ensure_future(self._steered())
        try:
            await first_of(answer, steering)
            was_cut_short = not answer.done()
            response = await self._cut_short(answer) if was_cut_short else answer.result()
        finally:
            answer.cancel()
            steering.cancel()
        await client.calls.end_all()
        if was_cut_short and self._program.launch.recipe.forgets_a_cancelled_turn:
            self.remembers = False
        if response.stop_reason == "refusal":
            raise self._program.failure("declined to go on", "Reword the task.")
        is_cut_off = response.stop_reason in ("max_tokens", "max_turn_requests")
        return Ending(usage_of(response, None), was_cut_short, _CUT_OFF if is_cut_off else client.denial)

    def _images(self, of_messages: Sequence[e.Attachment]) -> list[Image]:
        attached = [] if self.remembers else self._agent.member.images
        if not (attached := [*attached, *of_messages]):
            return []
        if not self._session.takes_images:
            self._agent.warn(f"{self._agent.endpoint.recipient} takes no images, so they are left out.")
            return []
        return images_of(self._agent, attached)

    async def _steered(self) -> None:
        """As for a native agent, a call of our tools runs to its end first. A terminal may never end."""
        await self._agent.steered.wait()
        while calls := [task for task, tool in self._toolbox.calls.items() if not is_terminal(tool)]:
            await asyncio.wait(calls)

    async def _cut_short(self, answer: asyncio.Future[schema.PromptResponse]) -> schema.PromptResponse:
        await self._session.cancel()
        await asyncio.wait([answer], timeout=CANCEL_SECONDS)
        if not answer.done():
            raise self._program.failure(f"did not stop in {CANCEL_SECONDS} s to take a message", GO_ON)
        with contextlib.suppress(Refusal):  # Some answer a cancellation with an error.
            return answer.result()
        return schema.PromptResponse(stop_reason="cancelled")


class _Client:
    """The methods of `acp.Client`."""

    def __init__(self, setting: Setting) -> None:
        self._toolbox, self._watch, self._agent = setting.toolbox, setting.watch, setting.toolbox.agent
        self.calls = OwnCalls(setting.toolbox, setting.watch)
        self.terminals = Terminals(setting.toolbox, self.calls)
        self._files = Files(setting.toolbox, self.calls)
        self._notices = setting.launch.recipe.notices
        self._asking = asyncio.Lock()
        self.is_listening = False
        """Not while the program replays an earlier conversation."""
        self.denial = ""
        """Agents end their turn when they are denied something, without telling their model why."""
        self.dollars = 0.0
        """The whole session's, with its earlier runs."""

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        agent = self._agent
        if total := dollars(update):
            # A lower sum means that the program has begun to count anew.
            added, self.dollars = total - self.dollars if total >= self.dollars else total, total
            self._toolbox.transcript.dollars += added * self.is_listening
        if not self.is_listening:
            return
        if piece := spoken(update, self._notices):
            self._toolbox.transcript.say(*piece)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            await self.calls.hear(update)
        elif isinstance(update, schema.AgentPlanUpdate):
            steps = [
                e.Step(text=one_line(entry.content, 200), status=_STATUSES.get(entry.status, "pending"))
                for entry in update.entries[:50]
            ]
            if steps != agent.member.checklist:
                agent.tree.journal.record(e.StepsSet(agent=agent.alias, steps=steps))

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        call, agent = self.calls.take(tool_call), self._agent
        if not call.step:  # Our tools ask for themselves.
            return choice(options, allow=True)
        call.is_held = True
        try:
            await self._watch.end(call.step)
            async with self._asking:
                await agent.hold()
                if agent.member.unread:
                    raise Interrupted
                await grant(self._toolbox.desk, call)
            await agent.tree.lookout.catch_up()
        except ParallelError as error:
            call.result = str(error)
            self.denial = f"Your call ({one_line(call.command or call.title, 200)}) was not run. {error}"
            return choice(options, allow=False)
        except (Interrupted, Halt) as error:
            if isinstance(error, Halt):
                self._toolbox.stop(error)
            return choice([], allow=False)
        call.is_held = False
        self.calls.watch(call)
        return choice(options, allow=True)

    async def read_text_file(
        self, session_id: str, path: str, line: int | None = None, limit: int | None = None, **_: Any
    ) -> schema.ReadTextFileResponse:
        with _explained():
            return schema.ReadTextFileResponse(content=await self._files.read(path, line, limit))

    async def write_text_file(
        self, session_id: str, path: str, content: str, **_: Any
    ) -> schema.WriteTextFileResponse:
        with _explained():
            await self._files.write(path, content)
        return schema.WriteTextFileResponse()

    async def create_terminal(
        self,
        session_id: str,
        command: str,
        args: list[str] | None = None,
        env: list[schema.EnvVariable] | None = None,
        cwd: str | None = None,
        output_byte_limit: int | None = None,
        **_: Any,
    ) -> schema.CreateTerminalResponse:
        with _explained():
            name = self.terminals.create(command, args or [], env or [], cwd or ".", output_byte_limit)
        return schema.CreateTerminalResponse(terminal_id=name)

    async def terminal_output(
        self, session_id: str, terminal_id: str, **_: Any
    ) -> schema.TerminalOutputResponse:
        with _explained():
            return self.terminals.output(terminal_id)

    async def wait_for_terminal_exit(
        self, session_id: str, terminal_id: str, **_: Any
    ) -> schema.WaitForTerminalExitResponse:
        with _explained():
            return await self.terminals.wait(terminal_id)

    async def kill_terminal(self, session_id: str, terminal_id: str, **_: Any) -> None:
        with _explained():
            await self.terminals.kill(terminal_id)

    async def release_terminal(self, session_id: str, terminal_id: str, **_: Any) -> None:
        with _explained():
            await self.terminals.release(terminal_id)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ParallelError as error:
        raise refusal(error) from None
    except Interrupted:
        raise refusal(ParallelError("Not done: the human sent a message first.")) from None
