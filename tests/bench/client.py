"""An editor as the extensions present it, on the real relay, with little cost of its own."""

import asyncio
import contextlib
import hashlib
import itertools
import json
import re
import subprocess
from collections import defaultdict

from parallel_sidecar.protocol.link import frame
from tests.bench.endpoint import PATIENCE_SECONDS

OPTIONS = {"views": True, "apply": True, "timeline": True, "events": False}


class Client:
    def __init__(self, stage):
        self.stage, self.texts = stage, {}
        self.handlers = defaultdict(list)
        self._ids, self._answers = itertools.count(1), {}

    async def attach(self, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "limit": 1 << 20}
        self.relay = await self.stage.spawn("parallel-sidecar", **pipes)
        self.reading = asyncio.create_task(self._read())
        await self.request(
            "initialize",
            processId=None,
            rootUri=self.stage.root.as_uri(),
            capabilities={"workspace": {"codeLens": {"refreshSupport": True}}},
            initializationOptions=OPTIONS | options,
        )
        self.notify("initialized")
        return self

    async def leave(self):
        self.relay.stdin.close()
        await self.reading

    def notify(self, method, **params):
        self.relay.stdin.write(frame({"method": method, "params": params}))

    async def request(self, method, **params):
        number = next(self._ids)
        self._answers[number] = answer = asyncio.get_running_loop().create_future()
        self.relay.stdin.write(frame({"id": number, "method": method, "params": params}))
        async with asyncio.timeout(PATIENCE_SECONDS):
            message = await answer
        assert "error" not in message, message
        return message.get("result")

    async def run(self, line):
        view = await self.request("workspace/executeCommand", command="parallel.run", arguments=[line])
        assert view.get("level") != "error", view
        return view

    async def agent(self):
        actor = self.stage.endpoint.actor()
        await self.run(f"/task {actor.task}")
        await actor.next()
        return actor

    async def hears(self, method, is_wanted=lambda params: True):
        """The next such message from now on."""
        heard = asyncio.Queue()
        self.handlers[method].append(heard.put_nowait)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not is_wanted(params := await heard.get()):
                    pass
        finally:
            self.handlers[method].remove(heard.put_nowait)
        return params

    def open(self, path):
        text = Text(self, path)
        self.texts[text.uri] = text
        return text

    async def _read(self):
        stream = self.relay.stdout
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                size = re.search(rb"\d+", await stream.readuntil(b"\r\n\r\n"))[0]
                self._take(json.loads(await stream.readexactly(int(size))))

    def _take(self, message):
        if "method" not in message:
            self._answers.pop(message["id"]).set_result(message)
            return
        params = message.get("params")
        if "id" in message:
            result = (
                self.texts[params["uri"]].apply(params) if message["method"] == "parallel/apply" else None
            )
            self.relay.stdin.write(frame({"id": message["id"], "result": result}))
        for handler in self.handlers[message["method"]]:
            handler(params)


class Text:
    """An open file whose lines all end in LF."""

    def __init__(self, client, path):
        self._client, self.file = client, client.stage.root / path
        self.uri, self.version, self.lines = self.file.as_uri(), 1, self.file.read_text().splitlines()
        item = {"uri": self.uri, "languageId": "python", "version": 1, "text": self.content}
        client.notify("textDocument/didOpen", textDocument=item)

    @property
    def content(self):
        return "".join(line + "\n" for line in self.lines)

    def type(self, line, key):
        """At the end of a line."""
        at = {"line": line, "character": len(self.lines[line])}
        self.lines[line] += key
        self._changed([{"range": {"start": at, "end": at}, "text": key}])

    def apply(self, params):
        if hashlib.sha256("\n".join(self.lines).encode()).hexdigest() != params["sha256"]:
            return {"outcome": "refused"}
        self._replace([(edit["start"], edit["end"], edit["lines"]) for edit in params["edits"]])
        return {"outcome": "applied"}

    async def save(self):
        name = {"textDocument": {"uri": self.uri}}
        edits = await self._client.request("textDocument/willSaveWaitUntil", reason=1, **name)
        places = [(edit["range"]["start"]["line"], edit["range"]["end"]["line"]) for edit in edits or ()]
        if places:
            self._replace(
                [(*at, edit["newText"].splitlines()) for at, edit in zip(places, edits, strict=True)]
            )
        self.file.write_text(self.content)
        self._client.notify("textDocument/didSave", **name)

    async def lenses(self):
        return await self._client.request("textDocument/codeLens", textDocument={"uri": self.uri})

    def _replace(self, edits):
        changes = []
        for start, end, lines in reversed(edits):
            self.lines[start:end] = lines
            place = {"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}}
            changes.append({"range": place, "text": "".join(line + "\n" for line in lines)})
        self._changed(changes)

    def _changed(self, changes):
        self.version += 1
        document = {"uri": self.uri, "version": self.version}
        self._client.notify("textDocument/didChange", textDocument=document, contentChanges=changes)
