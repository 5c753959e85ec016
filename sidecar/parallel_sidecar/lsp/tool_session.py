"""The session of `prl mcp`. It can call tools and nothing else, so it cannot answer for the human."""

import asyncio

from parallel_sidecar.bridges.wording import FOR_GUESTS
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.lsp.channel import INVALID_PARAMS, METHOD_NOT_FOUND, Channel
from parallel_sidecar.lsp.session import Client, parsed
from parallel_sidecar.protocol import methods
from parallel_sidecar.protocol.link import Json, frame
from parallel_sidecar.protocol.wire import Wire
from parallel_sidecar.team.seat import Approvals, Seat
from parallel_sidecar.workspace import Workspace


def is_for_tools(first: Json) -> bool:
    return first.get("method") == "parallel/tools"


class ToolSession:
    def __init__(self, workspace: Workspace, client: Client, channel: Channel) -> None:
        self._hosts, self._channel = workspace.hosts, channel
        self._seat = Seat(client.env, workspace.terminal_approvals)
        self._guest = workspace.hosts.welcome(self._seat, client.tree)
        self._ticket, self._tree = "", client.tree.id
        self._requests: dict[str, asyncio.Task[None]] = {}

    async def serve(self, message: Json | None) -> None:
        try:
            while message:
                self._receive(message)
                message = await self._channel.receive()
        finally:
            for task in self._requests.values():
                task.cancel()
            self._hosts.see_off(self._guest)

    def _receive(self, message: Json) -> None:
        match message:
            case {"method": "$/cancelRequest", "params": {"id": number}} if str(number) in self._requests:
                self._requests[str(number)].cancel()
            case {"method": _, "id": number}:
                task = self._requests[str(number)] = asyncio.create_task(self._answer(message))
                task.add_done_callback(lambda _: self._requests.pop(str(number), None))

    async def _answer(self, request: Json) -> None:
        result: Wire
        try:
            if is_for_tools(request):
                result = self._tools(parsed(methods.ToolsParams, request.get("params")))
            elif request["method"] == "parallel/call":
                result = await self._call(parsed(methods.CallParams, request.get("params")))
            else:
                return self._channel.reject(request["id"], METHOD_NOT_FOUND, "An agent can only call tools.")
        except ParallelError as error:
            return self._channel.reject(request["id"], INVALID_PARAMS, str(error))
        return self._channel.write(frame({"id": request["id"], "result": result.as_json()}))

    def _tools(self, params: methods.ToolsParams) -> methods.Tools:
        self._ticket = params.ticket
        if params.ticket:
            return methods.Tools(tools=self._hosts.toolbox_for(params.ticket).offer.schemas)
        if params.yolo:
            self._seat.approvals = Approvals("yolo")
        return methods.Tools(
            tools=self._hosts.offer_to_guests(self._seat, self._tree).schemas, instructions=FOR_GUESTS
        )

    async def _call(self, params: methods.CallParams) -> methods.ToolResult:
        if self._ticket:
            return await self._hosts.toolbox_for(self._ticket).answer(params.name, params.arguments)
        return await self._guest.answer(params.client, params.name, params.arguments)
