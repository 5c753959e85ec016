"""What a step costs: the time from the model's reply to the agent's next request."""

import asyncio
import statistics
import time
from collections import defaultdict

from tests.bench.contenders import OpenCode, Parallel, Pi, team
from tests.bench.stage import Stage, git, module, restore

RUNS, ROUNDS = 3, 30
LONG = 500
KINDS = {
    "read": "A read step",
    "edit": "An edit step",
    "shell": "A shell step that changes a file",
    "true": "A shell step that changes nothing",
}


async def steps(report, repositories):
    found = {kind: defaultdict(list) for kind in (Parallel, Pi, OpenCode)}
    for _ in range(RUNS):  # In turns, so that a busy moment of the machine hits all alike.
        for kind, samples in found.items():
            await sample(kind, repositories(20_000), samples)
    for name, measure in KINDS.items():
        ours, *peers = (statistics.median(samples[name]) for samples in found.values())
        beside = dict(zip((Pi.name, OpenCode.name), peers, strict=True))
        report.row(
            f"{measure}, 20,000 files",
            ours,
            "ms",
            beside=beside,
            times=1 if name in ("read", "edit") else 1.5,
        )
    ours, grep = (statistics.median(found[Parallel][name]) for name in ("search", "grep"))
    report.row("A search step, 20,000 files", ours, "ms", beside={"`git grep`": grep}, times=1.5)


async def large(report, repositories):
    found = {files: defaultdict(list) for files in (20_000, 200_000)}
    for _ in range(RUNS):
        for files, samples in found.items():
            await sample(Parallel, repositories(files), samples, searches=3)
    for name, measure in KINDS.items():
        small, big = (statistics.median(samples[name]) for samples in found.values())
        report.row(f"{measure}, 200,000 files", big, "ms", beside={"20,000 files": small}, times=2)
    ours, grep = (statistics.median(found[200_000][name]) for name in ("search", "grep"))
    report.row("A search step, 200,000 files", ours, "ms", beside={"`git grep`": grep}, times=1.5)


async def sample(kind, root, samples, searches=10):
    """Each round is on files that nobody has touched, which is the dear case for a guard."""
    restore(root)
    async with Stage(root) as stage:
        contender = kind(stage)
        (actor,) = await team(contender, 1)
        await actor.call(contender.shell("sleep 2"))  # Work that began with the start may end.

        async def timed(name, call):
            request = await actor.call(call)
            samples[name].append(actor.milliseconds)
            return request.news

        for number in range(ROUNDS):
            path, other = module(2 * number), module(2 * number + 1)
            assert "value_00059" in await timed("read", contender.read(path))
            await timed("edit", contender.edit(path, "value_00030 = 0", "value_00030 = 1"))
            await timed("shell", contender.shell(f"echo 'added = 1' >> {other}"))
            await timed("true", contender.shell(f"true {number}"))
            assert "value_00030 = 1" in (root / path).read_text() and "added" in (root / other).read_text()
        if kind is Parallel:
            for number in range(searches):
                pattern = f"^# module 1234{number}$"
                assert module(12340 + number) in await timed("search", ("search", {"pattern": pattern}))
                start = time.perf_counter()
                git(root, "grep", pattern)
                samples["grep"].append((time.perf_counter() - start) * 1000)
            listing = await stage.spawn("prl", "agents", stdout=asyncio.subprocess.PIPE)
            assert module(1).encode() in await listing.stdout.read(), "A command's change was not recorded."


async def long(report, repositories):
    found = {Parallel: [], Pi: []}
    for _ in range(RUNS):
        for kind, samples in found.items():
            samples += await _last_steps(kind, repositories(20_000))
    ours, theirs = map(statistics.median, found.values())
    report.row(f"An agent's {LONG}th step", ours, "ms", beside={Pi.name: theirs}, times=1)


async def _last_steps(kind, root):
    """Reads and edits in turn. The twenty steps around the last one stand for it."""
    restore(root)
    async with Stage(root) as stage:
        contender, times = kind(stage), []
        (actor,) = await team(contender, 1)
        for number in range((LONG + 10) // 2):
            edit = contender.edit(module(number), "value_00030 = 0", "value_00030 = 1")
            for call in (contender.read(module(number)), edit):
                await actor.call(call)
                times.append(actor.milliseconds)
        assert len(actor.request.json["messages"]) > 2 * LONG, "It has compacted."
        return times[-20:]
