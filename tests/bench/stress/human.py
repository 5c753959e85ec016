"""The human, who types, saves, and answers whatever waits."""

import asyncio
import random
import string
import time

from tests.bench.client import Client
from tests.bench.stress.ledger import TYPED_IN

KEY_SECONDS = 0.1
ANSWERS = {"branch": "Continue here", "conflict": "Let it try again"}


class Editor(Client):
    async def sync(self):
        """Returns once all that the sidecar has sent so far is here."""
        await self.request("parallel/complete", line="/")


def type_key(text, label, pick):
    """On some line of that label. Returns that line's full label, and the key."""
    line = pick.choice([number for number, line in enumerate(text.lines) if line.startswith(f"# {label}_")])
    text.type(line, key := pick.choice(string.ascii_lowercase))
    return text.lines[line][2:].partition(":")[0], key


class Human(Editor):
    def __init__(self, run):
        super().__init__(run.stage)
        self._run, self._random = run, random.Random(f"{run.seed} human")
        self._answered = set()
        self.agents, self.is_resting = {}, False
        self.handlers["parallel/state"].append(self._look)

    async def type(self):
        run, pick = self._run, self._random
        texts = {path: self.open(path) for path in TYPED_IN}
        while True:
            path = pick.choice(list(texts))
            for _ in range(pick.randint(3, 15)):
                label, key = type_key(texts[path], "human", pick)
                run.ledger.typed[path, label] += key
                run.counts["keystrokes"] += 1
                began = time.perf_counter()
                await texts[path].lenses()
                run.gauges.time("key to lenses", time.perf_counter() - began)
                await asyncio.sleep(KEY_SECONDS)
            if pick.random() < 0.6:
                await self._save(texts[path])
            if not run.playing.is_set():
                for text in texts.values():
                    await self._save(text)
                self.is_resting = True
                await run.playing.wait()
                self.is_resting = False

    async def settle_conflicts(self):
        for row in (await self.run("/conflicts"))["rows"]:
            await self._try(f"/resolve {row['id'].partition('/')[2]} keep")
            self._run.counts["conflicts settled"] += 1

    async def _save(self, text):
        await text.save()
        self._run.counts["saves"] += 1

    def _look(self, state):
        run, self.agents = self._run, {agent["alias"]: agent for agent in state["agents"]}
        for prompt in state["prompts"]:
            if prompt["id"] not in self._answered:
                self._answered.add(prompt["id"])
                run.tasks.create_task(self._answer(prompt))

    async def _answer(self, prompt):
        run = self._run
        await asyncio.sleep(self._random.uniform(0, run.size.thinking))
        run.counts[f"{prompt['topic']} prompts"] += 1
        if prompt["topic"] == "branch" and (worker := run.workers.get(prompt["agent"])):
            worker.branch = run.switches_begun
        await self._try(f"/answer {prompt['id']} {ANSWERS[prompt['topic']]}")

    async def _try(self, line):
        """For what may have been withdrawn meanwhile."""
        view = await self.request("workspace/executeCommand", command="parallel.run", arguments=[line])
        assert view.get("level") != "error" or "is not open" in view["text"], view
