"""One conversation with an ACP program, whose failures all become messages."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.client import ClientSideConnection
from pydantic import ValidationError

from parallel_sidecar import __version__
from parallel_sidecar.bridges.program import Program
from parallel_sidecar.config.recipe import SERVER, Handover
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import Image, ModelError
from parallel_sidecar.protocol.events import Usage
from parallel_sidecar.protocol.link import MAX_MESSAGE_BYTES, Json
from parallel_sidecar.protocol.outside_json import PastLimit, read_json
from parallel_sidecar.protocol.text import one_line, well_formed
from parallel_sidecar.shell.reaper import Reaper

START_SECONDS = 90
MAX_RUBBISH_BYTES = 1 << 20
_AUTH_REQUIRED = RequestError.auth_required().code
T = TypeVar("T")
# The library logs a traceback, with the message in it, for each message of a kind that it does not know.
logging.getLogger("acp").setLevel(logging.CRITICAL)


class Refusal(ModelError):
    """The program answered a request with an error."""


class _Pipe:
    """The library's own transport has no limits, and passes over what is not JSON without a trace."""

    def __init__(self, program: Program) -> None:
        self._program, self._unfinished, self._rubbish = program, bytearray(), 0
        self._messages: asyncio.Queue[Json | None] = asyncio.Queue()
        program.on_output = self._take
        program.drained.add_done_callback(self._end)

    async def send(self, message: Json) -> None:
        self._program.write(json.dumps(message, default=str).encode() + b"\n")

    async def receive(self) -> Json | None:
        return await self._messages.get()

    async def close(self) -> None:
        self._messages.put_nowait(None)

    def _end(self, _: object) -> None:
        self._program.keep(bytes(self._unfinished))
        self._messages.put_nowait(None)

    def _take(self, output: bytes) -> None:
        self._unfinished += output
        if b"\n" in output:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in filter(bytearray.strip, lines):
                self._read(bytes(line))
        if len(self._unfinished) > MAX_MESSAGE_BYTES:
            self._program.keep(bytes(self._unfinished[-200:]))
            self._program.fail("sent a message of more than 64 MiB, which is the limit")

    def _read(self, line: bytes) -> None:
        try:
            message = read_json(line)
        except PastLimit as error:
            return self._program.fail(f"sent a message that {error}")
        except ValueError:
            message = None
        if isinstance(message, dict) and message.keys() & {"method", "id"} and "jsonrpc" in message:
            self._program.note_life()
            has_halves = b"\\ud" in line.lower()  # A lone surrogate can be neither stored nor sent.
            mended = (
                json.loads(well_formed(json.dumps(message, ensure_ascii=False))) if has_halves else message
            )
            return self._messages.put_nowait(mended)
        self._program.keep(line + b"\n")
        self._rubbish += len(line)
        if self._rubbish > MAX_RUBBISH_BYTES:
            self._program.fail("printed more than 1 MiB that is not ACP")
        return None


class Session:
    def __init__(self, program: Program, client: Any, handover: Handover, folder: Path) -> None:
        self._program, self._recipe = program, program.launch.recipe
        self._handover, self._wiring, self._folder = handover, self._recipe.wire(handover), folder
        self._connection = ClientSideConnection(client, _Pipe(program))
        self._abilities = schema.AgentCapabilities()
        self._logins: list[str] = []
        self.id = ""

    @classmethod
    @contextlib.asynccontextmanager
    async def started(
        cls, program: Program, client: Any, handover: Handover, folder: Path, reaper: Reaper
    ) -> AsyncIterator["Session"]:
        """`client` has those methods of `acp.Client` that we offer."""
        session = cls(program, client, handover, folder)
        wiring, arguments = session._wiring, program.launch.recipe.command[1:]
        # With the ticket, a `prl mcp` that the user set up for this agent counts as the same teammate.
        env = {**wiring.env, **(handover.server["env"] if handover.server else {})}
        try:
            for name, text in wiring.files.items():
                (handover.folder / name).write_text(text)
            async with program.running([*arguments, *wiring.args], folder, reaper, env):
                yield session
        finally:
            await session._connection.close()

    @property
    def takes_images(self) -> bool:
        return bool(self._abilities.prompt_capabilities and self._abilities.prompt_capabilities.image)

    async def open(self, earlier: str = "") -> bool:
        """Whether the earlier conversation goes on."""
        server, wiring = self._handover.server, self._wiring
        servers = [_described(server)] if server and not wiring.names_the_server else []
        place: Json = {"cwd": str(self._folder), "mcp_servers": servers, **wiring.session_meta}
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._initialize(has_a_tree=bool(server) and not self._recipe.works_apart)
                goes_on = bool(earlier) and await self._continue(earlier, place)
                self.id = (
                    earlier
                    if goes_on
                    else (await self._ask(self._connection.new_session(**place))).session_id
                )
                if wiring.session_mode:
                    await self._ask(
                        self._connection.set_session_mode(session_id=self.id, mode_id=wiring.session_mode)
                    )
        except TimeoutError:
            raise self._program.failure(f"did not open an ACP session in {START_SECONDS} s") from None
        return goes_on

    async def prompt(self, text: str, images: Sequence[Image] = ()) -> schema.PromptResponse:
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=text)]
        blocks += [
            schema.ImageContentBlock(type="image", data=one.base64, mime_type=one.media_type)
            for one in images
        ]
        return await self._ask(self._connection.prompt(session_id=self.id, prompt=blocks))

    async def cancel(self) -> None:
        with contextlib.suppress(ConnectionError):  # The prompt says why.
            await self._connection.cancel(session_id=self.id)

    async def _initialize(self, *, has_a_tree: bool) -> None:
        files = schema.FileSystemCapabilities(read_text_file=has_a_tree, write_text_file=has_a_tree)
        answer = await self._ask(
            self._connection.initialize(
                protocol_version=PROTOCOL_VERSION,
                client_capabilities=schema.ClientCapabilities(fs=files, terminal=has_a_tree),
                client_info=schema.Implementation(name="parallel", title="Parallel", version=__version__),
            )
        )
        if answer.protocol_version != PROTOCOL_VERSION:
            raise self._program.failure(
                f"speaks version {answer.protocol_version} of ACP, and Parallel version {PROTOCOL_VERSION}"
            )
        self._abilities = answer.agent_capabilities or self._abilities
        self._logins = [method.description or method.name for method in answer.auth_methods or ()]

    async def _continue(self, earlier: str, place: Json) -> bool:
        sessions = self._abilities.session_capabilities
        with contextlib.suppress(Refusal):
            if sessions and sessions.resume is not None:
                await self._ask(self._connection.resume_session(session_id=earlier, **place))
                return True
            if self._abilities.load_session:
                await self._ask(self._connection.load_session(session_id=earlier, **place))
                return True
        return False

    async def _ask(self, request: Awaitable[T]) -> T:
        program = self._program
        try:
            return await program.awaiting(request)
        except RequestError as error:
            details = json.dumps(error.data, ensure_ascii=False) if error.data else ""
            said = one_line(program.hide_keys(f"{error} {details}"), 600)
            if error.code == _AUTH_REQUIRED:
                how = self._recipe.login or one_line("; or: ".join(self._logins), 600)
                failure = program.failure(
                    f"needs a login ({said})", how or "Run it in a terminal, and log in."
                )
            else:
                failure = program.failure(f"reports an error: {said}")
            raise Refusal(str(failure)) from None
        except ConnectionError:
            program.raise_any_fault()
            raise program.failure(
                program.ending() if program.exited.done() else "closed the connection"
            ) from None
        except (ValidationError, AttributeError, TypeError) as error:
            raise program.failure(f"gave an answer that is not ACP ({one_line(str(error), 200)})") from None


def _described(server: Json) -> schema.McpServerStdio:
    env = [schema.EnvVariable(name=name, value=value) for name, value in server["env"].items()]
    return schema.McpServerStdio(name=SERVER, command=server["command"], args=server["args"], env=env)


def usage_of(response: schema.PromptResponse, cost: float | None) -> Usage:
    used = response.usage or schema.Usage(total_tokens=0, input_tokens=0, output_tokens=0)
    cached, written = used.cached_read_tokens or 0, used.cached_write_tokens or 0
    taken, made = used.input_tokens or 0, used.output_tokens or 0
    # Some count the cached tokens among the input, and some beside it. The total tells which.
    apart = used.total_tokens >= taken + made + cached + written
    return Usage(
        tokens_in=taken + (cached + written) * apart,
        tokens_cached=cached,
        tokens_written=written,
        tokens_out=made,
        cost=cost,
    )


def refusal(error: ParallelError) -> RequestError:
    """Agents pass the message on to their model."""
    return RequestError(RequestError.internal_error().code, str(error))


def choice(options: Sequence[schema.PermissionOption], *, allow: bool) -> schema.RequestPermissionResponse:
    """Never for always: the agent would store that, and stop asking us."""
    kind = "allow_once" if allow else "reject_once"
    if option := next((one for one in options if one.kind == kind), None):
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
        )
    return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


def spoken(update: object, notices: tuple[str, ...]) -> tuple[Any, str] | None:
    """The channel and the text, if the update is a piece of a reply."""
    match update:
        case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
            return None if text.startswith(notices) else ("text", text)
        case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
            return "reasoning", text
    return None


def dollars(update: object) -> float | None:
    """What the session has cost so far, if the update says that. Agents say 0 for an unknown price."""
    match update:
        case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)) if 0 < amount < float("inf"):
            return amount
    return None
