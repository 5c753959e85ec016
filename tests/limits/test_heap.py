import platform
import subprocess
import sys

import pytest

BURST = """
import asyncio, pathlib
from parallel_sidecar import heap

def resident():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1])

async def main():
    heap.TRIM_SECONDS = 0
    heap.share_among_threads()
    before = resident()
    blocks = await asyncio.to_thread(lambda: [b"x" * size for size in [50_000] * 800])
    survivors = blocks[::50] + blocks[-1:]
    del blocks
    await asyncio.sleep(0.01)
    kept = resident() - before
    heap.Trimmer().stir(None)
    await asyncio.sleep(0.01)
    print((resident() - before) / kept)

asyncio.run(main())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc needs to be asked.")
def test_what_a_burst_has_freed_goes_back_to_the_system():
    assert float(subprocess.check_output([sys.executable, "-c", BURST], env={})) < 0.25
