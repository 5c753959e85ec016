"""One client's session: its commands, and what they send back.

A terminal needs no more than this, so it is served without pygls, which would double the sidecar's start.
"""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from parallel_sidecar import __version__
from parallel_sidecar.commands import table
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.lsp.channel import INVALID_PARAMS, METHOD_NOT_FOUND, Channel
from parallel_sidecar.lsp.feed import Feed
from parallel_sidecar.protocol import methods
from parallel_sidecar.protocol.link import Json, frame
from parallel_sidecar.protocol.views import View
from parallel_sidecar.protocol.wire import PROTOCOL_VERSION, Wire
from parallel_sidecar.team.seat import Approvals, Seat
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.workspace import Workspace

W = TypeVar("W", bound=Wire)
_WARNING = 2


class Client(NamedTuple):
    """What the greeting told."""

    folder: Path
    tree: Tree
    env: Mapping[str, str]
    notice: str


class BadParams(ParallelError):
    pass


def is_terminal(initialize: Json) -> bool:
    match initialize.get("params"):
        case {"initializationOptions": {"views": True, **options}}:
            return bool(options.get("terminal") or options.get("headless"))
    return False


class Session:
    _bad_params: type[Exception] = BadParams

    def __init__(self, workspace: Workspace, client: Client, channel: Channel) -> None:
        self._channel, self._notice = channel, client.notice
        self._caller = Caller(workspace, client.tree, client.folder, Seat(client.env), self)
        self._feed: Feed | None = None
        self._requests: set[asyncio.Task[None]] = set()

    async def serve(self, message: Json | None) -> None:
        """`message` is the first, which has been read already."""
        try:
            while message:
                self._receive(message)
                message = await self._channel.receive()
        finally:
            self._close()
            await self._caller.leave()

    def _receive(self, message: Json) -> None:
        if message.get("method") == "exit":
            self._channel.close()
        elif message.get("method") == "initialized":
            self._initialized(None)
        elif "method" in message and "id" in message:
            self._requests.add(task := asyncio.create_task(self._answer(message)))
            task.add_done_callback(self._requests.discard)

    async def _answer(self, request: Json) -> None:
        result: Json | None = None
        try:
            match request["method"], request.get("params"):
                case "initialize", {"initializationOptions": options}:
                    capabilities = {"experimental": self._introduce(options)}
                    result = {
                        "capabilities": capabilities,
                        "serverInfo": {"name": "parallel", "version": __version__},
                    }
                case "workspace/executeCommand", {"command": methods.RUN, "arguments": [*arguments]}:
                    result = await self._run(*arguments)
                case "parallel/commands", params:
                    result = self._commands(params)
                case "parallel/complete", params:
                    result = self._complete(params)
                case method, _ if method != "shutdown":
                    return self._channel.reject(
                        request["id"], METHOD_NOT_FOUND, "A terminal cannot ask for that."
                    )
        except BadParams as error:
            return self._channel.reject(request["id"], INVALID_PARAMS, str(error))
        return self._channel.write(frame({"id": request["id"], "result": result}))

    def _close(self) -> None:
        self._caller.workspace.clients.pop(self, None)
        if self._feed:
            self._feed.close()

    def _introduce(self, given: object) -> Json:
        """Takes the client's options, and returns the sidecar's `experimental` capabilities."""
        caller, seat = self._caller, self._caller.seat
        options = caller.options = caller.workspace.clients[self] = self._parsed(methods.ClientOptions, given)
        seat.attended, seat.secrets = not options.headless, dict(options.secrets or {})
        caller.workspace.journal.keys.learn(seat.secrets.values())
        caller.dialogs.are_drawn = options.steps
        if options.yolo or options.headless:
            seat.approvals = Approvals("yolo" if options.yolo else "auto-safe")
        elif options.terminal:
            seat.approvals = caller.workspace.terminal_approvals
        caller.workspace.watching.resume(seat)
        caller.workspace.companions.welcome(seat)
        return {"parallel": methods.ServerDetails(protocol=PROTOCOL_VERSION, root=caller.tree.id).as_json()}

    def _initialized(self, _: object) -> None:
        self._feed = self._feed or Feed(self._channel, self._caller)
        if self._notice:
            self._channel.notify("window/showMessage", {"type": _WARNING, "message": self._notice})

    async def _run(self, *arguments: Any) -> Json:
        if not arguments or not isinstance(arguments[0], str):
            raise self._bad_params(f"{methods.RUN} takes the command line, as a string.")
        return (await self._view(arguments[0], is_refresh=methods.REFRESH in arguments[1:])).as_json()

    async def _view(self, line: str, *, is_refresh: bool = False) -> View:
        before = self._caller.following, self._caller.focus
        view = await table.run_line(self._caller, line, is_refresh=is_refresh)
        if self._feed:
            if (self._caller.following, self._caller.focus) != before:
                self._feed.team_changed()
            self._feed.flush_timeline()  # Whatever follows the answer is then newer than it.
        return view

    def _commands(self, _: object) -> Json:
        return methods.Commands(commands=table.offered(self._caller)).as_json()

    def _complete(self, params: object) -> Json:
        line = self._parsed(methods.CompleteParams, params).line
        has_key = self._caller.workspace.journal.keys.hide(line) != line
        return methods.Completions(items=table.complete(self._caller, line), has_key=has_key).as_json()

    def send_piece(self, piece: methods.DocumentPiece) -> None:
        self._channel.notify("parallel/document", piece.as_json())

    def say_ready(self, ready: methods.Ready) -> None:
        self._channel.notify("parallel/ready", ready.as_json())

    def open_terminal(self, terminal: methods.Terminal) -> None:
        self._channel.notify("parallel/terminal", terminal.as_json())

    async def store_secret(self, secret: methods.Secret) -> bool:
        return False

    def _parsed(self, shape: type[W], params: object) -> W:
        return parsed(shape, params, self._bad_params)


def parsed(shape: type[W], params: object, bad_params: type[Exception] = BadParams) -> W:
    try:
        return shape.model_validate(params)
    except ValidationError as error:
        fault = error.errors()[0]
        raise bad_params(f"{'.'.join(map(str, fault['loc'])) or 'params'}: {fault['msg']}") from None
