"""Where a contender plays: a repository, a scratch home, and the processes that have that home."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench.endpoint import Endpoint

_GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def source(lines, name="module"):
    return f"# {name}\n" + "".join(f"value_{number:05d} = 0\n" for number in range(lines))


def module(number):
    return f"package{number // 100}/module{number}.py"


def git(root, *arguments, feed=None):
    done = subprocess.run(["git", *arguments], cwd=root, env=_GIT_ENV, input=feed, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def commit(root, files, branch="main", parent=""):
    """Through fast-import, so that many files are quick and end up packed. The checkout stays as it is."""
    parts = [f"commit refs/heads/{branch}\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n"]
    parts += [f"from {parent}\n"] * bool(parent)
    parts += [f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items()]
    git(root, "fast-import", "--quiet", feed="".join(parts).encode())


def repository(root, modules, **others):
    """`modules` files of 60 lines, a hundred to a folder."""
    root.mkdir(parents=True)
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root, {module(number): source(60, f"module {number}") for number in range(modules)} | others)
    git(root, "reset", "--quiet", "--hard")
    return root


def restore(root):
    git(root, "reset", "--quiet", "--hard")
    git(root, "clean", "--quiet", "-dfx")
    git(root, "status")  # Refreshes the index, as a user's editor would.


class Stage:
    """Programs get an environment of their own, in which every proxy is the endpoint, which refuses."""

    def __init__(self, root, home=None):
        self.root, self.endpoint = root, Endpoint()
        self.home, self._is_borrowed = home or Path(tempfile.mkdtemp(prefix="bench-home-")), bool(home)
        self._children = []

    async def __aenter__(self):
        await self.endpoint.__aenter__()
        programs = filter(None, [sys.executable, *map(shutil.which, ("git", "node"))])
        path = os.pathsep.join([*(str(Path(program).parent) for program in programs), os.defpath])
        self.env = {
            "PATH": path,
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "NO_PROXY": "127.0.0.1,localhost",
        }
        self.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "npm_config_registry"), self.endpoint.origin)
        return self

    async def end_processes(self):
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            await asyncio.sleep(0.02)

    async def __aexit__(self, *_):
        await self.end_processes()
        await self.endpoint.__aexit__()
        for child in self._children:
            with contextlib.suppress(RuntimeError):  # Its client is still reading to the end.
                await child.communicate()
            await child.wait()
        if not self._is_borrowed:
            shutil.rmtree(self.home)

    async def spawn(self, *command, **pipes):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | pipes
        child = await asyncio.create_subprocess_exec(*command, cwd=self.root, env=self.env, **pipes)
        self._children.append(child)
        return child

    def processes(self):
        """Those that were started from here, also if they have left their parents."""
        wanted = f"HOME={self.home}".encode()
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in pids if wanted in proc(pid, "environ").split(b"\0")]

    def mebibytes(self):
        """The proportional set size, so that shared pages count once."""
        found = (re.search(rb"Pss: *(\d+)", proc(pid, "smaps_rollup")) for pid in self.processes())
        return sum(int(size[1]) for size in found if size) / 1024

    def sidecar(self):
        """Its process id."""
        (pid,) = (pid for pid in self.processes() if b"parallel_sidecar.daemon" in proc(pid, "cmdline"))
        return pid


def proc(pid, name):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""


def processor_use(pid):
    """The milliseconds that a process's threads have run, and how often they were given a processor."""
    rows = [proc(pid, f"task/{task}/schedstat").split() for task in os.listdir(f"/proc/{pid}/task")]
    return sum(int(row[0]) for row in rows if row) / 1e6, sum(int(row[2]) for row in rows if row)
