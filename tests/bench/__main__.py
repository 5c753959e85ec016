"""`make bench`, or `python -m tests.bench [PART...]`. It needs Linux, and fails if a target is missed."""

import asyncio
import functools
import os
import re
import sys
import tempfile
from pathlib import Path

from tests.bench import editor, footprint, steps, teamwork
from tests.bench.contenders import OpenCode, Pi, version_of
from tests.bench.report import Report
from tests.bench.stage import proc, repository

PARTS = {
    part.__name__: part
    for part in (
        *(steps.steps, steps.large, steps.long),
        *(footprint.start, footprint.attach, footprint.memory, footprint.idle),
        *(editor.writes, editor.keystrokes, teamwork.teamwork),
    )
}


def main(names):
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"There is no part {unknown.pop()}. There are: {', '.join(PARTS)}.")
    processor = re.search(r"model name\s*: (.*)|$", proc(".", "cpuinfo").decode())[1]
    peers = ", ".join(f"{peer.name} {version_of(peer)}" for peer in (Pi, OpenCode))
    print(f"{os.cpu_count()} cores of {processor}, Python {sys.version.split()[0]}, {peers}\n")
    report = Report()
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:

        @functools.cache
        def repositories(files):
            root = repository(Path(folder).resolve() / str(files), files, **editor.FILES)
            os.sync()
            return root

        for name in names or PARTS:
            asyncio.run(PARTS[name](report, repositories))
    sys.exit(f"Missed: {'; '.join(report.missed)}" if report.missed else 0)


main(sys.argv[1:])
