"""One run: a team at work, rounds of faults, and an audit after each round."""

import asyncio
import contextlib
import functools
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.protocol.events import FINAL_STATES
from tests.bench.contenders import KEY, Parallel
from tests.bench.stage import Stage, git, repository
from tests.bench.stress import faults
from tests.bench.stress.agents import SILENCE_SECONDS, WINDOW, MoodyEndpoint, Worker
from tests.bench.stress.gauges import BACKLOG_MEBIBYTES, Gauges, growth, until
from tests.bench.stress.human import Editor, Human
from tests.bench.stress.ledger import SHARED, Ledger, shared_text

SETTLING_SECONDS = 20
"""For idle connections to close and ended processes to be reaped."""
_WANTED = ("edits merged", "compactions", "agents pruned", "hunks audited")


class Size(NamedTuple):
    agents: int
    steps: tuple[int, int]
    """The shortest and the longest task."""
    thinking: float
    """The mean seconds of a model call."""
    modules: int
    """The files that a switch of branch changes."""
    packages: int
    fault_seconds: float
    journal_megabytes: int


FULL = Size(32, (10, 60), 3, modules=5000, packages=30, fault_seconds=5, journal_megabytes=16)
SHORT = Size(8, (5, 40), 0.1, modules=200, packages=1, fault_seconds=0.5, journal_megabytes=1)


class Run:
    """Whatever breaks a rule is added to `findings`. Timing is left to the caller."""

    def __init__(self, folder, size, seed, say=lambda line: None):
        self.size, self.seed, self.random, self._say = size, seed, random.Random(seed), say
        self.findings, self.counts = [], Counter()
        files = dict.fromkeys(SHARED, shared_text()) | {".gitignore": "/ignored/node_modules/\n"}
        files |= {f"{name}/package.json": "{}\n" for name in ("ignored", "unignored")}
        self.stage = Stage(repository(folder.resolve() / "tree", size.modules, **files))
        self.stage.endpoint = MoodyEndpoint(self.counts)
        self.ledger, self.human = Ledger(self.stage.root), Human(self)
        self.workers, self.mishaps = {}, []
        self.playing, self.no_storm = asyncio.Event(), asyncio.Event()
        self.round = self.switches_begun = self.switches_done = 0
        self.is_ending = False

    async def play(self, minutes):
        """Whole rounds, until the time is up."""
        async with self.stage, asyncio.TaskGroup() as self.tasks:
            await self._arrive()
            try:
                await self._work(minutes)
            finally:
                self._read_log()
            await self._leave()

    async def _arrive(self):
        stage = self.stage
        provider = {"name": "bench", "baseUrl": stage.endpoint.url, "apiKey": KEY, "defaultModel": "scripted"}
        providers = [provider | {"contextWindow": WINDOW}]
        Parallel(stage, providers=providers, historyMegabytes=self.size.journal_megabytes)
        stage.env |= {"npm_config_update_notifier": "false"}
        faults.pack(stage.home / "packages", self.size.packages)
        await faults.ten_relays(self)  # No sidecar runs yet.
        await self.human.attach()
        self._witness = await Editor(stage).attach(terminal=True, events=True, timeline=False)
        self._witness.handlers["parallel/event"] += [self.ledger.hear, self._count, self._pass_on_endings]
        self._state = Path((await self.human.run("/status"))["data"]["state"])
        self.gauges = Gauges(stage, self._state)
        self.no_storm.set()
        self.playing.set()

    async def _work(self, minutes):
        await self._warm_up()
        self.idle = [self.gauges.read()]
        typing = self.tasks.create_task(self.human.type())
        seats = [self.tasks.create_task(self._keep_seat_filled()) for _ in range(self.size.agents)]
        if minutes * 60 > SILENCE_SECONDS:
            await faults.stall_for_good(self)
        while not self.round or self.gauges.minute < minutes:
            await until(lambda: len(self.workers) == self.size.agents, "a full team")
            for fault in faults.FAULTS:
                self._begin(fault.__name__)
                await fault(self)
            self._begin("audit")
            async with self.rest():
                await self._audit()
                self.gauges.readings.append(self.gauges.read())
                await asyncio.to_thread(self._commit)
            self.round += 1
        for name in _WANTED:
            await until(functools.partial(self.counts.get, name), name)
        self.is_ending = True
        await asyncio.gather(*seats)
        self.playing.clear()
        await until(lambda: self.human.is_resting, "the human to save")
        typing.cancel()
        await self._audit()
        await self._look_for_leaks()

    def _begin(self, name):
        self.gauges.fault = name
        self._say(f"{self.gauges.minute:5.1f} min {self.gauges.mebibytes():4.0f} MiB {name}")

    def _pass_on_endings(self, params):
        """From events, since an agent can be pruned before any state has shown its end."""
        event = params["event"]
        has_ended = event["kind"] == "state-changed" and event["state"] in FINAL_STATES
        if has_ended and (worker := self.workers.get(event["agent"])):
            worker.actor.arrivals.put_nowait(event)

    async def _warm_up(self):
        """One agent has the sidecar start the processes that it keeps."""
        worker = Worker(self, 0)
        worker.errand = "echo >> .gitignore && git checkout .gitignore", asyncio.Future()
        await worker.work()
        await self.human.run("/diff")

    async def _keep_seat_filled(self):
        while not self.is_ending:
            await Worker(self, self.random.randint(*self.size.steps)).work()

    @contextlib.asynccontextmanager
    async def rest(self):
        """Every agent waits for its model, and the human has saved."""
        self.playing.clear()
        await until(
            lambda: (
                sum(one.is_resting for one in (self.human, *self.workers.values())) == self.size.agents + 1
            ),
            "everyone to rest",
        )
        yield
        self.playing.set()

    async def _audit(self):
        diff = await self.human.run("/diff")
        await self._witness.sync()
        self.counts["hunks audited"] += sum(len(file["hunks"]) for file in diff["files"])
        found = [*self.ledger.losses(), *self.ledger.wrong_authors(diff)]
        for finding in (one for one in found if one not in self.findings):
            self.findings.append(finding)
            self._say(finding)
        await self.human.settle_conflicts()

    def _commit(self):
        git(self.stage.root, "add", "--all")
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")
        git(self.stage.root, *identity, "commit", "--quiet", "--message=A round")

    async def _look_for_leaks(self):
        leaks = functools.partial(self.gauges.leaks, self.idle[0], self.size.agents)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SETTLING_SECONDS):
                await until(lambda: not any(leaks()), "the sidecar to settle")
        self.findings += leaks()
        self.idle.append(self.gauges.read())
        self.peak, self.cores = self.gauges.mebibytes("VmHWM"), self.gauges.cores
        self.findings += growth([reading.mebibytes for reading in self.gauges.readings])
        if (backlog := max(self.gauges.backlogs)) > BACKLOG_MEBIBYTES:
            self.findings.append(f"A suspended editor cost {backlog:.0f} MiB.")

    async def _leave(self):
        await self.human.run("/shutdown")
        await until(lambda: not self.stage.processes(), "every process to end")

    def _read_log(self):
        log = "".join(file.read_text() for file in sorted(self._state.glob("sidecar.log*")))
        if log.count(", serving ") != 1 or "Traceback" in log or " ERROR " in log:
            self.findings.append(f"The sidecar's log says:\n{log[:6000]}")

    def _count(self, params):
        event = params["event"]
        if event["kind"] == "pruned":
            self.counts["agents pruned"] += len(event["agents"])
        elif event["kind"] == "file-changed" and event["path"].startswith("package"):
            self.counts["switched files recorded"] += 1
            self.counts["switched files put down to a command"] += bool(event.get("during"))
