"""The LSP client of the hub, attach and `prl mcp`, which listen while they wait for their input."""

import asyncio
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import link
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import with_pieces
from parallel_sidecar.terminal.client import GONE, introduction

CLOSED = "closed"
"""What the listener hears, in place of a method, when the sidecar has gone."""
NO_TEAM: Json = {"agents": [], "prompts": [], "errands": []}
"""Until the first `parallel/state`."""
Listener = Callable[[str, Json], None]


class Connection:
    def __init__(self, folder: Path, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.folder = folder
        self.is_open = True
        self._pieces: defaultdict[str, list[Json]] = defaultdict(list)
        """Of streamed documents, by stream. One can arrive before its view."""
        self._card_streams: dict[str, str] = {}
        self._writer = writer
        self._ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._listener: Listener = lambda *_: None
        self._reading = asyncio.create_task(self._read(reader))

    @classmethod
    async def dial(cls, folder: Path) -> "Connection":
        socket = await asyncio.to_thread(link.connect, folder)
        return cls(folder, *await asyncio.open_unix_connection(sock=socket))

    @classmethod
    async def open(cls, folder: Path, *, yolo: bool) -> "Connection":
        connection = await cls.dial(folder)
        options = dict.fromkeys(("terminal", "hub", "steps", "timeline", "events"), True)
        await connection.request("initialize", introduction(**options, yolo=yolo))
        return connection

    def listen(self, listener: Listener) -> None:
        self._listener = listener
        self._writer.write(link.frame({"method": "initialized", "params": {}}))

    def close(self) -> None:
        self._listener = lambda *_: None
        self._writer.close()

    async def run(self, line: str, *remarks: Json) -> Json:
        view = await self.request(
            "workspace/executeCommand", {"command": "parallel.run", "arguments": [line, *remarks]}
        )
        if view["kind"] == "tour":  # An answer that was left while it streamed comes back without its stream.
            card = next(stop["command"] for stop in view["outline"] if stop["current"])
            if stream := view.get("stream") or self._card_streams.get(card):
                self._card_streams[card] = stream
                view |= {"markdown": "", "stream": stream}
        return view

    def so_far(self, view: Json) -> Json:
        """The view with what has been streamed to it."""
        return with_pieces(view, self._pieces[view["stream"]]) if "stream" in view else view

    async def complete(self, line: str) -> list[Json]:
        """Values for the last word of what has been typed, be it a command or a task."""
        return list((await self._complete(line)).get("items", ()))

    async def may_hold_a_key(self, line: str) -> bool:
        answer = await self._complete(line)
        return not answer or bool(answer.get("hasKey"))

    async def _complete(self, line: str) -> Json:
        line = line if line.startswith(("/", "@")) else f"/task {line}"
        try:
            return await self.request("parallel/complete", {"line": line})
        except ParallelError:
            return {}  # The listener hears that the sidecar has gone.

    async def request(self, method: str, params: Json) -> Json:
        if not self.is_open:
            raise ParallelError(GONE)
        number = next(self._ids)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        self._writer.write(link.frame({"id": number, "method": method, "params": params}))
        try:
            message = await answer
        except asyncio.CancelledError:
            if self._answers.pop(number, None) and not self._writer.is_closing():
                self._writer.write(link.frame({"method": "$/cancelRequest", "params": {"id": number}}))
            raise
        if "error" in message:
            raise ParallelError(message["error"]["message"])
        return dict(message["result"])

    async def _read(self, reader: asyncio.StreamReader) -> None:
        while message := await _next_message(reader):
            if "method" in message:
                if message["method"] == "parallel/document":
                    self._pieces[message["params"]["stream"]].append(message["params"])
                self._listener(message["method"], message.get("params", {}))
            elif (answer := self._answers.pop(message["id"], None)) and not answer.done():
                answer.set_result(message)
            # Whoever waits for a timeline must have it before the entries that follow it.
            await asyncio.sleep(0)
        self.is_open = False
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result({"error": {"message": GONE}})
        self._listener(CLOSED, {})


async def _next_message(reader: asyncio.StreamReader) -> Any:
    try:
        (size,) = re.findall(rb"(?i)content-length: *(\d+)", await reader.readuntil(b"\r\n\r\n"))
        return json.loads(await reader.readexactly(int(size)))
    except (EOFError, OSError):
        return None


def last_word(line: str) -> str:
    """What a completion replaces."""
    return re.split(r"\s", line)[-1]
