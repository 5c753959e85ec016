"""What the sidecar holds and how fast it answers, with the rules for both."""

import asyncio
import contextlib
import os
import re
import statistics
import time
from collections import defaultdict
from typing import NamedTuple

from tests.bench.stage import proc

PATIENCE_SECONDS = 180
"""On a busy machine, npm alone can take a minute."""
CEILING_MEBIBYTES = 250
GROWTH = 0.05
BACKLOG_MEBIBYTES = 16
SLOWDOWN, SLACK_MILLISECONDS = 1.25, 5
POOL = min(32, os.cpu_count() + 4)
"""The threads that asyncio starts as it needs them, and keeps."""


async def until(condition, what, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        await asyncio.sleep(0.02)


class Reading(NamedTuple):
    minute: float
    mebibytes: float
    descriptors: int
    """Without the connections to the model, which are kept for the next call."""
    connections: int
    threads: int
    processes: list[str]
    journal_mebibytes: float


class Gauges:
    def __init__(self, stage, state):
        self._stage, self._pid, self._state = stage, stage.sidecar(), state
        self._began, self._phase = time.monotonic(), None
        self.readings, self.backlogs, self.listings = [], [], []
        self.milliseconds = defaultdict(list)
        """By what was timed, and the phase."""
        self.fault, self.longest_steps = "start", defaultdict(float)
        """In seconds, by the fault during which the step ended."""

    @property
    def minute(self):
        return (time.monotonic() - self._began) / 60

    def time(self, what, seconds):
        self.milliseconds[what, self._phase].append(seconds * 1000)

    def note_wait(self, seconds):
        self.longest_steps[self.fault] = max(self.longest_steps[self.fault], seconds)

    @contextlib.contextmanager
    def timing(self, phase):
        self._phase = phase
        yield
        self._phase = None

    def mebibytes(self, field="VmRSS"):
        return self._status(field) / 1024

    @property
    def cores(self):
        """The sidecar's mean use of the processors, without its children."""
        user, system = proc(self._pid, "stat").rpartition(b")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") / (self.minute * 60)

    def read(self):
        return Reading(
            self.minute,
            self.mebibytes(),
            len(os.listdir(f"/proc/{self._pid}/fd")) - self._stage.endpoint.connections,
            self._stage.endpoint.connections,
            self._status("Threads"),
            self._processes(),
            (self._state / "journal.sqlite").stat().st_size / 2**20,
        )

    def leaks(self, first, agents):
        """With nobody at work and no other client, the sidecar holds what it held after its first agent."""
        now = self.read()
        if now.descriptors > first.descriptors:
            links = (os.readlink(f"/proc/{self._pid}/fd/{fd}") for fd in os.listdir(f"/proc/{self._pid}/fd"))
            yield f"Descriptors went from {first.descriptors} to {now.descriptors}: {sorted(links)}"
        if now.connections > agents * 2:
            yield f"{now.connections} connections to the model are open."
        if now.threads > first.threads + POOL:
            yield f"Threads went from {first.threads} to {now.threads}."
        if left := [one for one in now.processes if now.processes.count(one) > first.processes.count(one)]:
            yield f"Processes are left: {left}"

    def _status(self, field):
        return int(re.search(rf"{field}:\s*(\d+)", proc(self._pid, "status").decode())[1])

    def _processes(self):
        """With the sidecar's dead children, which have no environment to be known by."""
        tasks = os.listdir(f"/proc/{self._pid}/task")
        children = {int(pid) for task in tasks for pid in proc(self._pid, f"task/{task}/children").split()}
        lines = (proc(pid, "cmdline").replace(b"\0", b" ") for pid in {*self._stage.processes(), *children})
        return sorted(line.decode() or "a zombie" for line in lines)


def growth(sizes):
    """Of memory after each round. The first half of a run warms up, and the second must add little."""
    if (most := max(sizes)) > CEILING_MEBIBYTES:
        yield f"Memory reached {most:.0f} MiB."
    if len(sizes) >= 4 and most > (halfway := max(sizes[: (len(sizes) + 1) // 2])) * (1 + GROWTH):
        yield f"Memory did not level off: {halfway:.0f} MiB by half time, and {most:.0f} MiB after."


def percentile(values, share):
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


def delays(milliseconds):
    for what in sorted({what for what, _ in milliseconds}):
        for share in (50, 95):
            usual, slowed = (
                percentile(milliseconds[what, phase], share) for phase in ("reading", "suspended")
            )
            if slowed > usual * SLOWDOWN + SLACK_MILLISECONDS:
                yield f"A suspended editor took p{share} of {what} from {usual:.0f} to {slowed:.0f} ms."
