"""What it costs to have it at all: start, memory, prompt, and idling."""

import asyncio
import json
import statistics
import time

from tests.bench.client import Client
from tests.bench.contenders import OpenCode, Parallel, Pi, team
from tests.bench.stage import Stage, module, processor_use, restore

STARTS, ATTACHMENTS = 5, 20
IDLE_SECONDS = 20
ALL = (Parallel, Pi, OpenCode)


async def start(report, repositories):
    restore(root := repositories(20_000))
    times, sizes = {kind: [] for kind in ALL}, {}
    for kind in ALL:
        async with Stage(root) as first:
            await team(kind(first), 1)  # Whatever it sets up in a new home is not counted.
            await first.end_processes()
            for _ in range(STARTS):
                async with Stage(root, first.home) as stage:
                    contender, began = kind(stage), time.perf_counter()
                    (actor,) = await team(contender, 1)
                    times[kind].append((actor.request.arrived - began) * 1000)
        body = actor.request.json
        sizes[kind] = len(json.dumps([body["messages"], body["tools"]], separators=(",", ":")))
    ours, *peers = map(statistics.median, times.values())
    beside = {kind.name: figure for kind, figure in zip(ALL[1:], peers, strict=True)}
    report.row("Cold start to the first model request", ours, "ms", beside=beside, times=1)
    beside = {kind.name: sizes[kind] for kind in ALL[1:]}
    report.row("Prompt and tool schemas", sizes[Parallel], "characters", beside=beside, at_most=10_000)


async def attach(report, repositories):
    async with Stage(repositories(20_000)) as stage:
        await team(Parallel(stage), 8)
        attaching, status = [], []
        for _ in range(ATTACHMENTS + 1):
            began = time.perf_counter()
            client = await Client(stage).attach()
            await client.hears("parallel/state")
            attaching.append((time.perf_counter() - began) * 1000)
            await client.leave()
            began = time.perf_counter()
            assert await (await stage.spawn("prl", "status")).wait() == 0
            status.append((time.perf_counter() - began) * 1000)
    report.row("Attaching the first editor to a sidecar that `prl` started", attaching[0], "ms")
    report.row(
        "Attaching an editor to a running sidecar", statistics.median(attaching[1:]), "ms", at_most=100
    )
    report.row("`prl status`", statistics.median(status), "ms", at_most=200)


async def memory(report, repositories):
    root = repositories(20_000)
    ours, *peers = [await _mebibytes(kind, root, 8) for kind in ALL]
    beside = dict(sorted(zip((kind.name for kind in ALL[1:]), peers, strict=True), key=lambda one: one[1]))
    report.row("Memory, 8 agents", ours, "MiB", beside=beside, times=1 / 8)
    report.row("Memory, 64 agents", await _mebibytes(Parallel, root, 64), "MiB", at_most=120)
    with_editor = await _mebibytes(Parallel, root, 64, with_editor=True)
    report.row("Memory, 64 agents and an editor", with_editor, "MiB", at_most=120)


async def _mebibytes(kind, root, agents, with_editor=False):
    """Of all processes, while each agent waits for its model after five reads, an edit and a command."""
    restore(root)
    async with Stage(root) as stage:
        contender = kind(stage)
        if with_editor:
            client = await Client(stage).attach()
            client.open(module(0))
        actors = (
            [await client.agent() for _ in range(agents)] if with_editor else await team(contender, agents)
        )

        async def work(number, actor):
            for offset in range(5):
                assert "value_00059" in (await actor.call(contender.read(module(5 * number + offset)))).news
            await actor.call(contender.edit(module(5 * number), "value_00030 = 0", "value_00030 = 1"))
            await actor.call(contender.shell("true"))

        await asyncio.gather(*(work(number, actor) for number, actor in enumerate(actors)))
        await asyncio.sleep(1)  # What follows an edit in the background counts too.
        return stage.mebibytes()


async def idle(report, repositories):
    restore(root := repositories(20_000))
    async with Stage(root) as stage:
        parallel = Parallel(stage)
        client = await Client(stage).attach()
        client.open(module(0))
        actor = await client.agent()
        await actor.call(parallel.shell(f"echo 'added = 1' >> {module(1)}"))
        await asyncio.sleep(5)
        before = [processor_use(pid)[1] for pid in stage.processes()]
        await asyncio.sleep(IDLE_SECONDS)
        wakings = sum(processor_use(pid)[1] for pid in stage.processes()) - sum(before)
    report.row(f"Idle for {IDLE_SECONDS} s, with an editor and an agent", wakings, "wake-ups", at_most=0)
