"""`prl mcp`: an MCP server on stdio, which passes tool calls on to the workspace's sidecar."""

import asyncio
import os
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from parallel_sidecar import __version__
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import link
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.terminal.connection import Connection

PROGRESS_SECONDS = 10
"""A call may wait long for the human, and many clients give up on one that stays silent."""


def run_mcp(folder: Path, *, yolo: bool) -> int:
    asyncio.run(_Bridge(folder, yolo).serve())
    return 0


class _Bridge:
    def __init__(self, folder: Path, yolo: bool) -> None:
        self._folder = folder
        self._hello = {"ticket": os.environ.get(link.TICKET, ""), "yolo": yolo}
        self._connection: Connection | None = None
        self._offer: Json = {}
        self._connecting = asyncio.Lock()

    async def serve(self) -> None:
        await self._connected()
        server: Server[Any] = Server(
            "parallel",
            version=__version__,
            instructions=self._offer["instructions"] or None,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _connected(self) -> Connection:
        """After a crash of the sidecar, the next call starts another, unless its agent ended with it."""
        async with self._connecting:
            if not (self._connection and self._connection.is_open):
                if self._hello["ticket"] and not link.is_served(link.locate(self._folder)):
                    raise ParallelError("The sidecar that started this agent has ended.")
                connection = await Connection.dial(self._folder)
                try:
                    self._offer = await connection.request("parallel/tools", self._hello)
                except ParallelError:
                    connection.close()
                    raise
                self._connection = connection
            return self._connection

    async def _list(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=one["name"], description=one["description"], input_schema=one["parameters"])
            for one in self._offer["tools"]
        ]
        return types.ListToolsResult(tools=tools)

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        hello = context.session.client_params
        call = {"client": hello.client_info.name if hello else "", "name": params.name}
        reporting = asyncio.create_task(_report_progress(context))
        try:
            connection = await self._connected()
            result = await connection.request("parallel/call", call | {"arguments": params.arguments or {}})
        except ParallelError as error:
            result = {"text": str(error), "ok": False}
        finally:
            reporting.cancel()
        content = types.TextContent(type="text", text=result["text"])
        return types.CallToolResult(content=[content], is_error=not result["ok"])


async def _report_progress(context: ServerRequestContext[Any]) -> None:
    for seconds in range(PROGRESS_SECONDS, 10**9, PROGRESS_SECONDS):
        await asyncio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(seconds)
