"""`python -m tests.bench.scaling [WORD]`: processor time at the usual size and at ten times that.

It needs Linux, and fails if anything grows much faster than its input. A word picks the rows that hold it,
or with `session` those of the real sidecar.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path

from tests.bench import scaling_parts, scaling_session
from tests.bench.report import number

SESSION_LINES = 5000
MAX_GROWTH = 25
"""Ten times the input misses the processor's caches more often. Quadratic work grows a hundredfold."""


def seconds(work):
    def once():
        gc.collect()
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def parts(word):
    for name, (size, unit, cases) in scaling_parts.ROWS.items():
        if word in name.lower():
            costs = [(seconds(case(size)), seconds(case(10 * size))) for case in cases]
            yield name, f"{size:,} {unit}", *max(costs, key=growth)


def sessions():
    def least(text):
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            runs = [scaling_session.costs(Path(folder, str(run)), text) for run in range(2)]
        return {stage: min(run[stage] for run in runs) for stage in runs[0]}

    texts = scaling_session.distinct, scaling_session.repetitive
    costs = [(least(text(SESSION_LINES)), least(text(10 * SESSION_LINES))) for text in texts]
    for stage in costs[0][0]:
        pairs = [(usual[stage], large[stage]) for usual, large in costs]
        yield stage, f"{SESSION_LINES:,} lines", *max(pairs, key=growth)


def growth(costs):
    return costs[1] / costs[0]


def main(word=""):
    print("| Work | Usual size | Usual, ms | Tenfold, ms | Growth |\n|---|---|---|---|---|")
    missed = []
    for rows in (parts(word.lower()), sessions() if word in ("", "session") else ()):
        for name, size, *costs in rows:
            times = " | ".join(number(cost * 1000) for cost in costs)
            print(f"| {name} | {size} | {times} | {growth(costs):.0f} × |", flush=True)
            missed += [name] * (growth(costs) > MAX_GROWTH)
    sys.exit(f"Grew more than {MAX_GROWTH} times: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:2])
