"""A client that draws dialogs, in the test's own process."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from parallel_sidecar.commands.setup.probes import TRIAL_TASK
from parallel_sidecar.protocol import link
from parallel_sidecar.protocol.text import view_text


class Human:
    def __init__(self, project, **options):
        self.project, self.heard, self.answers = project, [], {}
        self.view = None
        with (
            mock.patch.dict(os.environ, project.env, clear=True),
            mock.patch("sys.executable", project.python),
        ):
            self._socket = link.connect(project.root)
        self._stream, self._ids = self._socket.makefile("rb"), itertools.count(1)
        options = {"views": True, "steps": True, "events": False, "terminal": True, "hub": True, **options}
        self.request(
            "initialize", processId=None, rootUri=None, capabilities={}, initializationOptions=options
        )
        self._socket.sendall(link.frame({"method": "initialized", "params": {}}))

    def request(self, method, **params):
        number = next(self._ids)
        self._socket.sendall(link.frame({"id": number, "method": method, "params": params}))
        while "method" in (message := self.receive()) or message["id"] != number:
            pass
        return message["result"]

    def receive(self):
        message = link.read_message(self._stream)
        if "method" in message:
            self.heard.append(message)
            if "id" in message:
                self._socket.sendall(
                    link.frame({"id": message["id"], "result": self.answers[message["method"]]})
                )
        return message

    def hears(self, method):
        """The params of the first such message that has not been looked at."""
        while not (found := next((one for one in self.heard if one["method"] == method), None)):
            self.receive()
        self.heard.remove(found)
        return found["params"]

    def run(self, line):
        self.view = self.request("workspace/executeCommand", command="parallel.run", arguments=[line])
        return self.view

    def text(self, line):
        """What a command shows. It must succeed."""
        assert self.run(line).get("level") != "error", self.view
        return view_text(self.view)

    def data(self, line):
        assert "data" in self.run(line), self.view
        return self.view["data"]

    def failure(self, line):
        assert self.run(line).get("level") == "error", self.view
        return self.view["text"]

    def completions(self, line):
        return [item["text"] for item in self.request("parallel/complete", line=line)["items"]]

    def reply(self, *answers):
        for answer in answers:
            assert self.view["kind"] == "step", self.view
            self.run(f"{self.view['command']} {answer}")
        return self.view

    @property
    def choices(self):
        return [choice["value"] for choice in self.view["choices"]]

    def with_test_call(self, line, response=None):
        """Runs a line that makes a test call, and returns the request that the model got."""
        model = self.project.model.puppet(TRIAL_TASK)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run, line)
            request = model.waiting()
            model.respond(response) if response else model.begin("report_ready", word="ready")
            running.result()
        return request

    def close(self):
        self._stream.close()
        self._socket.close()

    def streamed(self):
        """The rest of the last view's text, and the error that ended it."""
        pieces = [self.hears("parallel/document")]
        while not pieces[-1]["done"]:
            pieces.append(self.hears("parallel/document"))
        return "".join(piece["text"] for piece in pieces), pieces[-1].get("error")

    def act(self, title, text="", among=None):
        """Runs the action with this title, of the last view or of a part of it."""
        (action,) = [one for one in (among or self.view)["actions"] if one["title"].startswith(title)]
        assert self.run(f"{action['command']} {text}").get("level") != "error", self.view
        return self.view
