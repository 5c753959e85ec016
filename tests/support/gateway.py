"""Lets a puppet be the model of a program that speaks Anthropic's, OpenAI's or Google's wire format."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from parallel_sidecar.terminal.demo.puppets import Puppet, Request, completion
from tests.support.project import KEY

_CALLS = ('"type": "tool_use"', '"type": "function_call"', '"type": "custom_tool_call"', '"functionCall":')


class Gateway(ThreadingHTTPServer):
    """It wants `KEY`. As a proxy, it refuses everything."""

    def __init__(self, is_scripted):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.puppet = f"http://127.0.0.1:{self.server_port}", Puppet()
        self.is_scripted = is_scripted
        self.answer = "pong"
        """To any other request, such as a ping or one for a title."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """An agent hangs up when it is steered or stopped."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        dialect = next((say for path, say in _DIALECTS.items() if path in self.path), None)
        if not dialect or not self.path.startswith("/"):
            return self.send_error(403)
        if KEY not in str(self.headers):
            return self._send(401, "application/json", ['{"error": {"code": 401, "message": "No key"}}'])
        request = Request(_as_chat(json.loads(body)), dict(self.headers))
        is_scripted = self.server.is_scripted(request.body)
        reply = self.server.puppet.receive(request) if is_scripted else completion(self.server.answer)
        return self._send(200, "text/event-stream", dialect(list(reply.pieces)))

    def _send(self, status, kind, pieces):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write("".join(pieces).encode())

    def log_message(self, *_):
        pass


def _as_chat(body):
    """Near enough to a chat completion for `Request.news`. Each message's text is its JSON."""
    items = body.get("messages") or body.get("input") or body["contents"]
    tools = [tool for holder in (body, *items) for tool in holder.get("tools") or ()]
    messages = [{"role": "system", "content": ""}]
    for item in items:
        text = json.dumps(item)
        calls = item.get("tool_calls") or any(mark in text for mark in _CALLS)
        messages.append({"role": item.get("role"), "content": text, "tool_calls": calls})
    return body | {"messages": messages, "tools": [{"function": {"name": name}} for name in _names(tools)]}


def _names(tools, prefix=""):
    for tool in tools:
        if (group := tool.get("functionDeclarations", tool.get("tools"))) is not None:
            yield from _names(group, f"{tool['name']}." if "name" in tool else "")
        else:
            yield prefix + tool.get("function", tool).get("name", tool.get("type"))


def _translating(events_of):
    def translated(pieces):
        deltas = [json.loads(piece.removeprefix("data: "))["choices"][0]["delta"] for piece in pieces[:-1]]
        call = next((delta["tool_calls"][0]["function"] for delta in deltas if "tool_calls" in delta), None)
        text = "".join(delta.get("content", "") for delta in deltas)
        for event in events_of(text, call, uuid.uuid4().hex) if pieces else ():
            yield f"event: {event['type']}\n" if "type" in event else ""
            yield f"data: {json.dumps(event)}\n\n"

    return translated


def _chat(text, call, serial):
    calls = [{"index": 0, "id": serial, "type": "function", "function": call}]
    delta = {"role": "assistant"} | ({"tool_calls": calls} if call else {"content": text})
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"id": serial, "model": "scripted", "created": 1, "choices": [choice]}]


def _messages(text, call, serial):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call["arguments"]}
    message = {"id": serial, "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(text, call, serial):
    item = {"type": "message", "id": serial, "role": "assistant", "content": []}
    yield {"type": "response.created", "response": {"id": serial}}
    if call:
        namespace, name = call["name"].split(".")
        script = json.loads(call["arguments"]).get("script")
        item = {"type": "custom_tool_call", "input": script} if script else {"type": "function_call", **call}
        item |= {"call_id": serial, "namespace": namespace, "name": name}
    else:
        yield {"type": "response.output_item.added", "item": item}
        yield {"type": "response.output_text.delta", "delta": text}
        item = item | {"content": [{"type": "output_text", "text": text}]}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": serial}}


def _contents(text, call, _):
    part = {"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}} if call else None
    content = {"role": "model", "parts": [part or {"text": text}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


_DIALECTS = {
    "/chat/completions": _translating(_chat),
    "/messages?": _translating(_messages),
    "/responses": _translating(_responses),
    ":streamGenerateContent": _translating(_contents),
}
