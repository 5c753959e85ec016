"""JSON-RPC messages over one client's socket, with limits."""

import asyncio
import contextlib
import logging
import re

from parallel_sidecar.protocol.link import (
    HEADER_TOO_LARGE,
    MAX_MESSAGE_BYTES,
    TOO_LARGE,
    BadMessage,
    Header,
    Json,
    frame,
    message_in,
)

MAX_BACKLOG_BYTES = 128 << 20
PARSE_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32601, -32602
# Inside a JSON string the quotes would be escaped.
_OPENING = re.compile(rb'"method":\s*"textDocument\\?/didOpen"')
_CHANGING = re.compile(rb'"method":\s*"textDocument\\?/didChange"')
log = logging.getLogger(__name__)


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._gathered = bytearray()

    async def receive(self) -> Json | None:
        """None at the end. Not pygls's loop: that has no size limit, and takes a nested `jsonrpc` key for a
        message."""
        try:
            while (size := await self._announced_size()) is not None:
                if size > MAX_MESSAGE_BYTES:
                    self.reject(None, PARSE_ERROR, TOO_LARGE)
                    if await self._skip(size):
                        continue
                    break
                body = await self._reader.readexactly(size)
                try:
                    return {"jsonrpc": "2.0"} | message_in(body)
                except BadMessage as error:
                    self.reject(None, PARSE_ERROR, str(error))
                    if _CHANGING.search(body):
                        break  # Later changes would be applied to a text that the editor no longer has.
        except BadMessage as error:
            self.reject(None, PARSE_ERROR, str(error))
        return None

    async def _announced_size(self) -> int | None:
        header = Header()
        try:
            while line := await self._reader.readline():
                if header.ends_with(line):
                    return header.size
        except ValueError:  # The reader's own limit for a line.
            raise BadMessage(HEADER_TOO_LARGE) from None
        return None

    async def _skip(self, size: int) -> bool:
        """Whether the session can go on without this message.

        Without a change it cannot. But an editor that lost its session would only open the huge file again.
        """
        is_opening, piece = False, b""
        while size and (more := await self._reader.read(min(size, 1 << 20))):
            size, piece = size - len(more), piece[-100:] + more
            is_opening = is_opening or bool(_OPENING.search(piece))
        return is_opening

    def notify(self, method: str, params: Json) -> None:
        self.write(frame({"method": method, "params": params}))

    def notify_soon(self, method: str, params: Json) -> None:
        """Still in order, but a burst wakes the client once."""
        if not self._gathered:
            asyncio.get_running_loop().call_soon(self.write, b"")
        self._gathered += frame({"method": method, "params": params})

    def reject(self, request: object, code: int, message: str) -> None:
        self.write(frame({"id": request, "error": {"code": code, "message": message}}))

    def write(self, data: bytes) -> None:
        """A client that stops reading must not hold up the others, or fill the memory."""
        if self._gathered:
            data, self._gathered = bytes(self._gathered) + data, bytearray()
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
        self.write(b"")
        self._writer.close()
