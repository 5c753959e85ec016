"""JSON-RPC messages over one client's socket, with limits."""

import asyncio
import contextlib
import json
import logging

from parallel_sidecar.protocol.link import Json, frame

MAX_MESSAGE_BYTES = 64 << 20
MAX_BACKLOG_BYTES = 128 << 20
PARSE_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32601, -32602
log = logging.getLogger(__name__)


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def receive(self) -> Json | None:
        """None at the end. Not pygls's loop: that has no size limit, and takes a nested `jsonrpc` key for a
        message."""
        size = 0
        while line := await self._reader.readline():
            if line.lower().startswith(b"content-length:"):
                size = int(line.partition(b":")[2])
            elif not line.strip() and size > MAX_MESSAGE_BYTES:
                self.reject(None, PARSE_ERROR, "A message passed 64 MiB, which is the limit.")
                break
            elif not line.strip() and size:
                body, size = await self._reader.readexactly(size), 0
                try:
                    return dict({"jsonrpc": "2.0"} | json.loads(body))
                except (ValueError, TypeError, RecursionError):
                    self.reject(None, PARSE_ERROR, "A message is not a JSON object.")
        return None

    def notify(self, method: str, params: Json) -> None:
        self.write(frame({"method": method, "params": params}))

    def reject(self, request: object, code: int, message: str) -> None:
        self.write(frame({"id": request, "error": {"code": code, "message": message}}))

    def write(self, data: bytes) -> None:
        """A client that stops reading must not hold up the others, or fill the memory."""
        if self._writer.transport.get_write_buffer_size() > MAX_BACKLOG_BYTES:
            log.warning("Dropping a client that has stopped reading")
            self._writer.transport.abort()
        if not self._writer.is_closing():
            self._writer.write(data)

    @property
    def is_behind(self) -> bool:
        """Whether the client has left more unread than its socket holds."""
        transport = self._writer.transport
        return transport.get_write_buffer_size() > transport.get_write_buffer_limits()[1]

    async def caught_up(self) -> None:
        with contextlib.suppress(OSError):  # `receive` ends the session.
            await self._writer.drain()

    def close(self) -> None:
        self._writer.close()
