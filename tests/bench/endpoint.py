"""A scripted chat-completions server for measuring: one thread, kept-alive connections, and timestamps."""

import asyncio
import contextlib
import itertools
import json
import re
import time
from dataclasses import dataclass, field

PATIENCE_SECONDS = 60
_MARK = re.compile(rb"<actor (\d+)>")
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_ids = itertools.count(100_000_000)


def chunk(delta, finish=None, **rest):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    event = {"id": "r", "object": "chat.completion.chunk", "model": "scripted", "choices": choices, **rest}
    return f"data: {json.dumps(event)}\n\n"


@dataclass
class Request:
    body: bytes
    writer: asyncio.StreamWriter
    arrived: float = field(default_factory=time.perf_counter)
    is_streaming: bool = False

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def news(self):
        """What follows the model's last call."""
        messages = self.json["messages"]
        calls = [number for number, message in enumerate(messages) if message.get("tool_calls")]
        contents = (message["content"] for message in messages[calls[-1] + 1 if calls else 1 :])
        return "\n".join(one if isinstance(one, str) else json.dumps(one) for one in contents)

    def stream(self, text, end=b""):
        head, data = b"" if self.is_streaming else _STREAM_HEAD, text.encode()
        self.is_streaming = True
        if not self.writer.is_closing():
            self.writer.write(b"%s%x\r\n%s\r\n%s" % (head, len(data), data, end))

    def reply(self, *calls, text=""):
        """Each call is a name and its arguments. Returns the moment at which the reply was sent."""
        delta = {"role": "assistant", "content": text or None}
        if calls:
            delta["tool_calls"] = [
                {
                    "index": index,
                    "id": str(next(_ids)),
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(calls)
            ]
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        events = chunk(delta) + chunk({}, "tool_calls" if calls else "stop", usage=usage) + "data: [DONE]\n\n"
        sent = time.perf_counter()
        self.stream(events, b"0\r\n\r\n")
        return sent

    def answer(self, status, content, *headers):
        """A whole JSON response."""
        body = json.dumps(content)
        head = [f"HTTP/1.1 {status} Scripted", "Content-Type: application/json", *headers]
        self.writer.write("\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode())

    def drop(self):
        self.writer.transport.abort()


class Actor:
    """The model of one agent. Its `task` leads requests to it."""

    def __init__(self, number):
        self.task = f"<actor {number}> Do your part."
        self.arrivals = asyncio.Queue()
        self.request = None
        """The latest."""
        self.milliseconds = 0
        """From the last reply to the request that followed it."""

    async def next(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            self.request = await self.arrivals.get()
        return self.request

    async def call(self, *calls):
        sent = self.request.reply(*calls)
        self.milliseconds = ((await self.next()).arrived - sent) * 1000
        return self.request

    def finish(self):
        self.request.reply(text="Done.")


class Endpoint:
    def __init__(self):
        self.actors, self._writers = [], set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=512, limit=1 << 24)
        self.origin = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self.url = self.origin + "/v1"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    def actor(self):
        self.actors.append(Actor(len(self.actors)))
        return self.actors[-1]

    async def _serve(self, reader, writer):
        self._writers.add(writer)
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                size = re.search(rb"content-length: *(\d+)", head, re.IGNORECASE)
                self._route(head, Request(await reader.readexactly(int(size[1])) if size else b"", writer))
        self._writers.discard(writer)
        writer.close()

    def _route(self, head, request):
        if head.startswith(b"GET /v1/models"):
            request.answer(200, {"data": [{"id": "scripted"}]})
        elif not head.startswith(b"POST /v1/chat/completions"):
            request.answer(403, {"error": {"message": "This server is nobody's proxy."}})
        elif b'"tools"' in request.body and (mark := _MARK.search(request.body)):
            self.actors[int(mark[1])].arrivals.put_nowait(request)
        else:
            request.reply(text="Noted.")  # A title or a summary.
