"""The sidecar's process.

`protocol.link` starts it with a workspace and the descriptor of its lock, and reads one line from it.
"""

import asyncio
import logging
import logging.handlers
import os
import re
import shutil
import signal
import sys
from pathlib import Path

from parallel_sidecar import __version__, heap
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import Keys
from parallel_sidecar.lsp.loading import lasting
from parallel_sidecar.protocol.address import Address

IDLE_SECONDS = 60
log = logging.getLogger("parallel_sidecar")


def main() -> None:
    if os.fork():
        os._exit(0)  # As nobody's child, it survives an editor that kills its process tree.
    os.set_inheritable(int(sys.argv[2]), False)
    # The event loop gives up the interpreter's lock at each system call. While a thread parses, getting it
    # back would take the default 5 ms every time.
    sys.setswitchinterval(0.0003)
    heap.share_among_threads()
    # httpx would load its command line, with Rich and Pygments, since those happen to be installed.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        asyncio.run(_serve(Address(Path(sys.argv[1]))))
    except (ParallelError, OSError, ImportError) as error:
        sys.exit(" ".join(str(error).split()))


async def _serve(address: Address) -> None:
    state = address.state_folder(os.environ)
    for folder in (state.parent.parent, state.parent, state):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    log_file = os.open(state / "sidecar.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    handler = logging.handlers.RotatingFileHandler(state / "sidecar.log", maxBytes=4 << 20, backupCount=1)
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(logging.INFO)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs whole messages; `Connection` logs faults.
    idle_seconds = os.environ.get("PARALLEL_IDLE_SECONDS") or str(IDLE_SECONDS)
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", idle_seconds) or float(idle_seconds) < 1:
        raise ParallelError(
            f'PARALLEL_IDLE_SECONDS must be a number of seconds, 1 or more, not "{idle_seconds}".'
        )
    if not shutil.which("git"):
        raise ParallelError(
            "git is not on PATH. Install it; Parallel uses it even in a folder that is no repository."
        )

    # GitPython fails on import if there is no git.
    with lasting():
        from parallel_sidecar.lsp.door import Door
        from parallel_sidecar.workspace import Workspace

    workspace = Workspace(address, state)
    handler.setFormatter(_WithoutKeys(workspace.journal.keys))
    workspace.journal.listen(heap.Trimmer().stir)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, workspace.closing.set)
    async with Door(workspace, float(idle_seconds)):
        log.info("Version %s, process %d, serving %s", __version__, os.getpid(), address.directory)
        print("ready", flush=True)
        for descriptor in (1, 2):
            os.dup2(log_file, descriptor)
        await workspace.closing.wait()
    await workspace.close()
    os._exit(0)  # The lock is wanted by the next sidecar now, not after every thread has wound down.


class _WithoutKeys(logging.Formatter):
    def __init__(self, keys: Keys) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._keys = keys

    def format(self, record: logging.LogRecord) -> str:
        return self._keys.hide(super().format(record))


if __name__ == "__main__":
    main()
