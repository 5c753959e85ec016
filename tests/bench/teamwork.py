"""What sharing a tree costs in model calls and tokens."""

import asyncio
import itertools
import json
import os
import random
import statistics

from tests.bench.contenders import Parallel, team
from tests.bench.stage import Stage, restore

EDITS = 5
SIZES = (2, 8, 32)
NEWS = "[Team news"


async def teamwork(report, repositories):
    for policy, size in itertools.product(("merge", "refuse"), SIZES):
        actors = await _edit_one_file(repositories(20_000), policy, size)
        calls = sum(len(requests) - 2 for requests in actors) / (size * EDITS)
        report.row(f"Model calls an edit, {size} agents on one file, `{policy}`", calls, "calls")
        if policy == "merge":
            repeated = [_repeated(*pair) for requests in actors for pair in itertools.pairwise(requests)]
            news = [len("".join(one.news.partition(NEWS)[1:])) for requests in actors for one in requests[1:]]
            kept, share = zip(*repeated, strict=True)
            report.row(
                f"Of a request, what repeats the previous one, {size} agents",
                100 * statistics.mean(share),
                "%",
            )
            report.row(
                f"Requests that changed anything before their end, {size} agents",
                kept.count(False),
                "requests",
                at_most=0,
            )
            report.row(f"News in a request, {size} agents", statistics.mean(news), "characters")


async def _edit_one_file(root, policy, size):
    """Each agent's requests. It reads once, changes lines of its own, and reads again when it is refused."""
    restore(root)
    async with Stage(root) as stage:
        parallel = Parallel(stage, staleWrites=policy)

        async def work(number, actor):
            requests, thinking = [actor.request], random.Random(number)

            async def call(tool):
                await asyncio.sleep(thinking.uniform(0.1, 0.3))
                requests.append(await actor.call(tool))
                return requests[-1].news

            await call(parallel.read("shared.py"))
            for line in range(2 * number * EDITS, 2 * (number + 1) * EDITS, 2):
                edit = parallel.edit("shared.py", f"value_{line:05d} = 0", f"value_{line:05d} = 1")
                while not (await call(edit)).startswith("Edited"):
                    await call(("read_file", {"path": "shared.py"}))
            return requests

        found = await asyncio.gather(*itertools.starmap(work, enumerate(await team(parallel, size))))
    assert (root / "shared.py").read_text().count("= 1") == size * EDITS
    return found


def _repeated(earlier, later):
    """Whether a request begins with all of the one before, and what share of it that beginning is."""
    old, new = (json.dumps([one.json["tools"], *one.json["messages"]])[:-1] for one in (earlier, later))
    return new.startswith(old), len(os.path.commonprefix([old, new])) / len(new)  # noqa: RUF071
