"""`make stress`. docs/stress.md has the method and the rules."""

import argparse
import asyncio
import functools
import os
import signal
import sys
import tempfile
from pathlib import Path

from tests.bench import client
from tests.bench.stress.gauges import PATIENCE_SECONDS, delays, percentile
from tests.bench.stress.run import FULL, Run

say = functools.partial(print, flush=True)


def report(run):
    say(f"\nSeed {run.seed}, {run.round} rounds, {run.gauges.readings[-1].minute:.1f} minutes")
    for name, number in sorted(run.counts.items()):
        say(f"{number:9,} {name}")
    say("\nMinute     MiB  Descriptors  Connections  Threads  Processes  Journal MiB")
    for one in (run.idle[0], *run.gauges.readings, run.idle[1]):
        held = f"{one.descriptors:12} {one.connections:12} {one.threads:8} {len(one.processes):10}"
        say(f"{one.minute:6.1f} {one.mebibytes:7.1f} {held} {one.journal_mebibytes:12.0f}")
    say(f"Peak: {run.peak:.0f} MiB. A suspended editor added at most {max(run.gauges.backlogs):.1f} MiB.\n")
    say(f"The sidecar used {run.cores:.2f} cores. Load average: {os.getloadavg()[2]:.1f}.")
    for fault, seconds in run.gauges.longest_steps.items():
        say(f"Longest step during {fault}: {seconds:.1f} s")
    say(f"Longest /changes after an install: {max(run.gauges.listings):.1f} s")
    for (what, phase), values in sorted(run.gauges.milliseconds.items(), key=str):
        when = f"one more editor {phase}" if phase else "other faults"
        usual = f"p50 {percentile(values, 50):.1f}, p95 {percentile(values, 95):.1f}"
        say(f"{what}, {when}: {usual}, at most {max(values):.0f} ms, of {len(values):,}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.stress")
    parser.add_argument("--minutes", type=float, default=20, help="no round begins after this")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    client.PATIENCE_SECONDS = PATIENCE_SECONDS
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the sidecar is ended too.
    with tempfile.TemporaryDirectory(prefix="stress-") as folder:
        run = Run(Path(folder), FULL, options.seed, say)
        try:
            asyncio.run(run.play(options.minutes))
            report(run)
            run.findings += delays(run.gauges.milliseconds)
        finally:
            for finding in run.findings:
                say(f"FAILED: {finding}")
    sys.exit(bool(run.findings))


main()
