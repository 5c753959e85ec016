"""The scripted models of the agents, and a server that can turn them all away."""

import asyncio
import itertools
import json
import random
import re
import time

from tests.bench.endpoint import Endpoint, Request, chunk
from tests.bench.stage import module, source
from tests.bench.stress.gauges import PATIENCE_SECONDS
from tests.bench.stress.ledger import SHARED, SLOT, TYPED_IN

WINDOW = 24_000
"""Tokens: an agent compacts every twenty steps or so."""
SILENCE_SECONDS = 600
"""How long the sidecar waits for a stream that has gone silent."""
_ids = itertools.count(200_000_000)


class MoodyEndpoint(Endpoint):
    def __init__(self, counts):
        super().__init__()
        self._counts = counts
        self.refusal = None
        """The headers of the 429 that every request gets, during a storm."""

    @property
    def connections(self):
        return len(self._writers)

    def _route(self, head, request):
        if self.refusal is not None and head.startswith(b"POST"):
            self._counts["requests refused with 429"] += 1
            request.answer(429, {"error": {"message": "Rate limit reached."}}, *self.refusal)
        else:
            super()._route(head, request)


class Worker:
    """One agent, from its task to its end.

    A note, a message or a fault can void any reply, so it learns what ran from the next request alone.
    """

    def __init__(self, run, steps):
        self._run, self._steps = run, steps
        self.actor = run.stage.endpoint.actor()
        self._random = random.Random(f"{run.seed} {self.actor.task}")
        self._pending, self._read, self._values = {}, {}, itertools.count(1)
        self.is_resting = self.is_leaving = self.is_stalled = False
        self._length = 0
        self.errand = None
        """A command to run next, and the future for its result."""

    async def work(self):
        run, arrivals = self._run, self.actor.arrivals
        self.alias = (await run.human.run(f"/task {self.actor.task}"))["data"]["alias"]
        self.branch = run.switches_begun
        """The number of the last switch of branch that it may know of."""
        run.workers[self.alias] = self
        while True:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS + SILENCE_SECONDS * self.is_stalled):
                    arrival = await arrivals.get()
            except TimeoutError:
                raise AssertionError(f"An agent is stuck: {run.human.agents.get(self.alias)}") from None
            if isinstance(arrival, Request):
                await self._step(arrival)
            elif arrival["state"] == "done":
                break
            else:
                await self._after_failure(arrival)
        run.counts["agents finished"] += 1
        del run.workers[self.alias]

    async def _after_failure(self, summary):
        run = self._run
        if "Gave up after" not in summary["detail"]:
            run.findings.append(f"{self.alias} ended as {summary['state']}: {summary['detail']}")
        await run.no_storm.wait()
        run.counts["agents resumed after giving up"] += 1
        await run.human.run(f"/resume {self.alias}")
        self.branch = run.switches_begun

    async def _step(self, request):
        run = self._run
        self._learn(request)
        self.is_resting, self.is_stalled = True, False
        await run.playing.wait()
        self.is_resting = False
        for word in ("Let ", "me ", "see ", "now."):
            if not self.actor.arrivals.empty():
                return
            request.stream(chunk({"content": word}))
            await asyncio.sleep(self._random.uniform(0, run.size.thinking / 2))
        if run.mishaps:
            mishap, over = run.mishaps.pop()
            # A whole call, which must not run, since its reply never ends.
            request.stream(_call("edit_file", self._edit(SHARED[0], self._disk(SHARED[0]))[1])[1])
            await mishap(self, request)
            over.set_result(None)
        else:
            self._reply(request, *self._choose())

    def _reply(self, request, name, arguments, then=None):
        call, events = _call(name, arguments)
        usage = {"prompt_tokens": len(request.body) // 4, "completion_tokens": 50}
        request.stream(events + chunk({}, "tool_calls", usage=usage) + "data: [DONE]\n\n", b"0\r\n\r\n")
        self._pending[call] = name, arguments.get("path"), then, self._run.switches_done, time.perf_counter()
        self._steps -= 1

    def _learn(self, request):
        run, messages = self._run, request.json["messages"]
        is_short = len(messages) < self._length
        run.counts["compactions"] += is_short and "history was compacted" in messages[1]["content"]
        self._length = len(messages)
        for message in messages:
            if (sent := self._pending.pop(message.get("tool_call_id"), None)) is None:
                continue
            name, path, then, branch, at = sent
            run.counts["steps"] += 1
            if name in ("read_file", "edit_file"):
                what = "read or edit where the human types" if path in TYPED_IN else "read or edit"
                run.gauges.time(what, request.arrived - at)
            run.gauges.note_wait(request.arrived - at)
            if then and then(message["content"]) and branch > self.branch:
                run.findings.append(f"{self.alias} wrote after a switch of branch without asking.")

    def _choose(self):
        """A tool, its arguments, and what takes its result and says whether it changed a file."""
        if self.errand:
            command, ended = self.errand

            def then(result):
                if not result.startswith("Not run"):
                    self.errand = None
                    ended.set_result(result)

            return "run_command", {"command": command, "timeout_s": PATIENCE_SECONDS}, then
        if self._steps <= 0 or self._run.is_ending:
            self.is_leaving = True
            return "task_complete", {"summary": f"{self.alias} has done its part."}
        return self._usual()

    def _usual(self):
        pick, own = self._random, f"work/{self.alias}"
        path, value = pick.choice(SHARED), f"{self.alias}.{next(self._values)}"
        if self._read and pick.random() < 0.6:
            path, text = self._read.popitem()
            return self._edit(path, text) if pick.random() < 0.85 else self._rewrite(path, text)
        others = [one.alias for one in self._run.workers.values() if one is not self and not one.is_stalled]
        others = others or ["all"]
        choices = {
            "read": (12, "read_file", {"path": path}, lambda result: self._note_reading(path, result)),
            "browse": (2, "read_file", {"path": module(pick.randrange(self._run.size.modules))}),
            "search": (0.3, "search", {"pattern": "slot_1 =", "path": "shared"}),
            "write": (1, *self._write(f"{own}.py", source(pick.randrange(5, 200), value))),
            "append": (1, *self._append(f"{own}.log", value)),
            "inspect": (0.5, "run_command", {"command": "ls shared"}),
            "print": (0.3, "run_command", {"command": f"seq 3000; echo {value}"}),
            "leave a job": (0.2, "run_command", {"command": f"sleep 3600 & echo {value}"}),
            "time out": (0.2, "run_command", {"command": "sleep 3600 | cat", "timeout_s": 0.2}),
            "tell all": (0.2, "post_note", {"to": "all", "content": f"I am at {value}."}),
            "tell one": (0.6, "post_note", {"to": pick.choice(others), "content": f"Mind {value}."}),
            "claim": (0.5, "claim_files", {"paths": [path, f"{own}.py"]}),
            "status": (0.5, "update_status", {"status": f"At {value}"}),
        }
        (chosen,) = pick.choices(list(choices.values()), [choice[0] for choice in choices.values()])
        return chosen[1:]

    def _note_reading(self, path, result):
        rows = re.findall(r"^ *(\d+)\D ?(.*)", result.partition("\n\n[Team news")[0], re.MULTILINE)
        if len(SLOT.findall(text := "".join(f"{row}\n" for _, row in rows))) > 1:
            self._read[path] = text

    def _disk(self, path):
        return (self._run.stage.root / path).read_text()

    def _change(self, path, text):
        found, value = self._random.choice(list(SLOT.finditer(text))), f"{self.alias}.{next(self._values)}"

        def then(result):
            if is_accepted := result.startswith(("Edited ", "Wrote ")):
                self._run.ledger.edited(path, found[1], found[2], value)
            self._run.counts["edits accepted" if is_accepted else "edits refused"] += 1
            self._run.counts["edits merged"] += "Merged with" in result.partition("\n")[0]
            return is_accepted

        # The second line comes and goes, so that everyone else's lines keep moving.
        return (
            found,
            f'{found[1]} = "{value}"\n' + f"# set to {value}\n" * (self._random.random() < 0.5),
            then,
        )

    def _edit(self, path, text):
        found, new, then = self._change(path, text)
        return "edit_file", {"path": path, "old_string": found[0], "new_string": new}, then

    def _rewrite(self, path, text):
        found, new, then = self._change(path, text)
        return "write_file", {"path": path, "content": text.replace(found[0], new)}, then

    def _write(self, path, content):
        def then(result):
            if is_accepted := result.startswith("Wrote "):
                self._run.ledger.files[path] = self.alias, content
            return is_accepted

        return "write_file", {"path": path, "content": content}, then

    def _append(self, path, value):
        def then(result):
            files = self._run.ledger.files
            if has_run := result.startswith("Exit code 0."):
                files[path] = self.alias, files.get(path, ("", ""))[1] + f"{value}\n"
            return has_run

        return "run_command", {"command": f"mkdir -p work && echo {value} >> {path}"}, then


def _call(name, arguments):
    call = {"index": 0, "id": str(next(_ids)), "type": "function"}
    call["function"] = {"name": name, "arguments": json.dumps(arguments)}
    return call["id"], chunk({"tool_calls": [call]})
