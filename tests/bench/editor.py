"""How soon an editor hears, and what its keystrokes cost."""

import asyncio
import random
import time

from tests.bench.client import PATIENCE_SECONDS, Client
from tests.bench.contenders import Parallel
from tests.bench.endpoint import chunk
from tests.bench.report import p95
from tests.bench.stage import Stage, module, processor_use, restore, source

STREAMING, PIECES_A_SECOND = 32, 50
WRITES, KEYS = 100, 200
LINES, HUNKS = 10_000, 100
FILES = {"shared.py": source(4 * WRITES), "long.py": source(LINES)}


def _set(parallel, path, line, value):
    return parallel.edit(path, f"value_{line:05d} = 0", f"value_{line:05d} = {value}")


async def writes(report, repositories):
    restore(root := repositories(20_000))
    async with Stage(root) as stage:
        parallel, client = Parallel(stage), await Client(stage).attach()
        text, pauses = client.open("shared.py"), random.Random(1)
        writer, rival = await client.agent(), await client.agent()
        talkers = [await client.agent() for _ in range(STREAMING)]
        streams = [asyncio.create_task(_talk(actor, number)) for number, actor in enumerate(talkers)]
        lenses, diagnostics, refreshed = [], [], asyncio.Event()
        client.handlers["workspace/codeLens/refresh"].append(lambda _: refreshed.set())
        await writer.call(parallel.read("shared.py"))
        for number in range(WRITES):
            line = 4 * number
            await rival.call(parallel.read("shared.py"))
            await asyncio.sleep(pauses.uniform(0.02, 0.1))
            refreshed.clear()
            sent = writer.request.reply(_set(parallel, "shared.py", line, 1))
            while not any(
                lens["range"]["start"]["line"] == line + 1 for lens in await _new_lenses(refreshed, text)
            ):
                pass
            lenses.append((time.perf_counter() - sent) * 1000)
            await writer.next()
            await asyncio.sleep(pauses.uniform(0.02, 0.1))
            sent = rival.request.reply(_set(parallel, "shared.py", line, 2))
            await client.hears("textDocument/publishDiagnostics", _has_conflict_at(line + 1))
            diagnostics.append((time.perf_counter() - sent) * 1000)
            await rival.next()
            for conflict in (await client.run("/conflicts"))["rows"]:
                await client.run(conflict["actions"][0]["command"])
        assert not any(stream.done() for stream in streams)
        for stream in streams:
            stream.cancel()
    report.row(f"A write to its lens, {STREAMING} agents streaming, p95", p95(lenses), "ms", at_most=50)
    report.row("A refused write to its diagnostic, likewise", p95(diagnostics), "ms", at_most=50)


async def _new_lenses(refreshed, text):
    """A refresh counts even if it came while the last lenses were being fetched."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        await refreshed.wait()
    refreshed.clear()
    return await text.lenses()


def _has_conflict_at(line):
    return lambda params: any(
        (one["code"], one["range"]["start"]["line"]) == ("conflict", line) for one in params["diagnostics"]
    )


async def _talk(actor, number):
    """Replies of five seconds, each of which ends in a call."""
    await asyncio.sleep(number / STREAMING * 5)
    for step in range(10**6):
        for _ in range(5 * PIECES_A_SECOND):
            actor.request.stream(chunk({"content": "word "}))
            await asyncio.sleep(1 / PIECES_A_SECOND)
        await actor.call(("read_file", {"path": module(100 * number + step)}))


async def keystrokes(report, repositories):
    restore(root := repositories(20_000))
    async with Stage(root) as stage:
        parallel, client = Parallel(stage), await Client(stage).attach()
        actor, lines = await client.agent(), range(0, LINES, LINES // HUNKS)
        await actor.call(parallel.read("long.py"))
        await actor.call(*(_set(parallel, "long.py", line, 1) for line in lines))
        text, sidecar, places = client.open("long.py"), stage.sidecar(), random.Random(1)
        await asyncio.sleep(3)
        costs, lens_costs = [], []
        for key in range(KEYS):
            if key % 20 == 0:
                line = places.choice(lines) + 50
            before, _ = processor_use(sidecar)
            text.type(line, "x")
            marks = await client.hears("parallel/marks", lambda params: params["version"] == text.version)
            await asyncio.sleep(0.03)
            between, _ = processor_use(sidecar)
            assert len(marks["marks"]) == HUNKS and len(await text.lenses()) == 4 * HUNKS
            await asyncio.sleep(0.01)
            costs.append(between - before)
            lens_costs.append(processor_use(sidecar)[0] - between)
    report.row(f"A keystroke, {LINES:,} lines and {HUNKS} hunks, p95", p95(costs), "ms", at_most=5)
    report.row(f"That file's {4 * HUNKS} lenses, p95", p95(lens_costs), "ms")
