"""A scripted ACP agent. The sidecar starts a real process, which relays its stdio to the test."""

import itertools
import json
import socket
import sys
import tempfile
from pathlib import Path

_RELAY = """\
import json, os, select, socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ)}).encode() + b"\\n")
ends = {0: link.fileno(), link.fileno(): 1}
while data := os.read(source := select.select(ends, [], [])[0][0], 1 << 16):
    while data:
        data = data[os.write(ends[source], data) :]
sys.exit(3)
"""
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]


class AcpPrograms:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # A socket's path must be short.
        path = str(Path(self._folder.name, "socket"))
        self._server = socket.create_server(path, family=socket.AF_UNIX)
        self._server.settimeout(60)
        self.command = [sys.executable, "-SI", "-c", _RELAY, path]
        self._started = []

    def next(self):
        """The next one that the sidecar starts."""
        self._started.append(AcpAgent(self._server.accept()[0]))
        return self._started[-1]

    def close(self):
        for agent in self._started:
            agent.crash()
        self._server.close()
        self._folder.cleanup()


class AcpAgent:
    def __init__(self, link):
        link.settimeout(60)
        self._link, self._lines, self._ids = link, link.makefile("rb"), itertools.count(1)
        self._unread, self._calls = [], itertools.count(1)
        self.process = json.loads(self._lines.readline())
        self.asked = None

    def print(self, text):
        self._link.sendall(text.encode())

    def send(self, **message):
        self.print(json.dumps({"jsonrpc": "2.0", **message}) + "\n")

    def crash(self):
        self._lines.close()
        self._link.close()

    def _take(self, is_wanted):
        while not (found := next(filter(is_wanted, self._unread), None)):
            self._unread.append(json.loads(self._lines.readline()))
        self._unread.remove(found)
        return found

    def expect(self, method):
        """The params of the client's next such message."""
        message = self._take(lambda one: one.get("method") == method)
        self.asked = message.get("id", self.asked)
        return message["params"]

    def answer(self, **result):
        self.send(id=self.asked, result=result)

    def greet(self, **capabilities):
        self.client = self.expect("initialize")["clientCapabilities"]
        logins = [{"id": "web", "name": "Web", "description": "Run `scripted login`"}]
        self.answer(protocolVersion=1, agentCapabilities=capabilities, authMethods=logins)
        return self

    def open(self, **capabilities):
        """Goes through the handshake, up to the first prompt."""
        self.session = self.greet(**capabilities).expect("session/new")
        self.answer(sessionId="s1")
        self.prompt()
        return self

    def prompt(self):
        self.blocks = self.expect("session/prompt")["prompt"]
        self.told = self.blocks[0]["text"]
        return self.told

    def update(self, kind_of_update, **fields):
        update = {"sessionUpdate": kind_of_update, **fields}
        self.send(method="session/update", params={"sessionId": "s1", "update": update})

    def say(self, text, kind="agent_message_chunk"):
        self.update(kind, content={"type": "text", "text": text})

    def end(self, text="", reason="end_turn", **rest):
        self.say(text)
        self.answer(stopReason=reason, **rest)

    def begin(self, method, **params):
        """Returns the function that waits for the result, or the error."""
        number = next(self._ids)
        self.send(id=number, method=method, params={"sessionId": "s1", **params})

        def outcome():
            found = self._take(lambda one: one.get("id") == number and "method" not in one)
            return found.get("error") or found["result"]

        return outcome

    def call(self, method, **params):
        return self.begin(method, **params)()

    def tool(self, kind, title="A tool", path=None, **arguments):
        """Reports the start of a call of its own, and returns it."""
        call = {
            "toolCallId": f"call-{next(self._calls)}",
            "kind": kind,
            "title": title,
            "rawInput": arguments,
        }
        call["locations"] = [{"path": str(path)}] * bool(path)
        self.update("tool_call", status="pending", **call)
        return call

    def done(self, call, text=""):
        content = [{"type": "content", "content": {"type": "text", "text": text}}]
        self.update("tool_call_update", toolCallId=call["toolCallId"], status="completed", content=content)

    def asks(self, call):
        """Returns the function that waits for the decision."""
        outcome = self.begin("session/request_permission", toolCall=call, options=OPTIONS)
        return lambda: outcome()["outcome"].get("optionId", "cancelled")

    def read(self, file, **part):
        """As its tool for reading does."""
        call = self.tool("read", path=file)
        result = self.call("fs/read_text_file", path=str(file), **part)
        self.done(call)
        return result.get("content", result)

    def write(self, file, change):
        """As its tools for writing do: they fetch the file again first. Returns the refusal, if any."""
        call = self.tool("edit", path=file)
        now = self.call("fs/read_text_file", path=str(file)).get("content", "")
        result = self.call(
            "fs/write_text_file", path=str(file), content=change(now) if callable(change) else change
        )
        self.done(call)
        return result.get("message")
