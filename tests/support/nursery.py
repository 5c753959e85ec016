"""Starts sidecars by forking a process that has their modules loaded.

Importing is half of what a sidecar costs a test. Clients start one with `sys.executable`, so the tests point
that at a stand-in, which hands its arguments, environment and descriptors to the nursery. The lock, the
greeting and the sidecar are the product's own. A test with the mark `cold_start` goes without.
"""

import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).with_name("nursery_program.py")


class Nursery:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="nursery-"))  # A socket's path must be short.
        self.python, address = self.folder / "stand-in", str(self.folder / "socket")
        hand_over = shlex.join([sys.executable, "-IS", str(PROGRAM), "hand-over", address])
        self._script(self.python.name, f'#!/bin/sh\nexec {hand_over} "$@"\n')
        for name in ("prl", "parallel-sidecar"):
            start, line, rest = Path(sys.executable).with_name(name).read_text().partition("import sys\n")
            assert line, f"{name} is not laid out as pip writes it"
            self._script(name, f"{start}{line}sys.executable = {str(self.python)!r}\n{rest}")
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            self._process = subprocess.Popen(
                [sys.executable, "-PE", "-Xutf8", PROGRAM, "serve", str(listener.fileno())],
                cwd="/",
                env={"PATH": str(Path(shutil.which("git")).parent), "LANG": "C.UTF-8"},
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
            )

    def close(self):
        self._process.communicate()
        shutil.rmtree(self.folder)

    def _script(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)
