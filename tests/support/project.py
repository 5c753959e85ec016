"""A scratch repository with its own home, scripted model and sidecar."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from parallel_sidecar.protocol.link import is_served, locate
from parallel_sidecar.terminal.demo.puppets import ScriptedModel

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent
KEY = "sk-test-0123456789abcdef"


def eventually(probe, what="the condition", seconds=30):
    """Returns the probe's first true result. A costly probe leaves half the time to what it waits for."""
    deadline = (began := time.monotonic()) + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}"
        time.sleep(min(max(time.monotonic() - began, 0.02), 0.25))
        began = time.monotonic()
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid.strip()], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def rows(count, **changed):
    """A text of distinct lines. `rows(3, r1="x")` gives line 1 the value x."""
    return "".join(f"row_{n:03d} = {changed.get(f'r{n}', 0)}\n" for n in range(count))


def set_row(number, value, path="app.py", old=0):
    """The arguments of the `edit_file` call that changes one line of `rows`."""
    name = f"row_{number:03d}"
    return {"path": path, "old_string": f"{name} = {old}", "new_string": f"{name} = {value}"}


def program(name, *environments):
    """An editor's executable: from .tools, where `make` puts those that it fetches, or from PATH."""
    folders = [str(CHECKOUT / ".tools" / folder / "bin") for folder in environments]
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Project:
    def __init__(self, folder, git=True, nursery=None):
        self.root, self.home = folder.resolve() / "the shop", folder.resolve() / "home"
        self.root.mkdir(parents=True)
        self.home.mkdir()
        self.model = ScriptedModel()
        self.python = str(nursery.python) if nursery else sys.executable
        self.scripts = nursery.folder if nursery else SCRIPTS
        folders = [self.scripts, SCRIPTS, Path(shutil.which("git")).parent, os.defpath]
        self.env = {
            "PATH": os.pathsep.join(map(str, dict.fromkeys(folders))),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PARALLEL_BASE_URL": self.model.url,
            "PARALLEL_MODEL": "scripted",
            "PARALLEL_API_KEY": KEY,
            "PARALLEL_SKIP_LOCAL_SERVERS": "1",
        }
        self._processes = []
        if git:
            self.git("init", "--quiet", "--initial-branch=main")
            self.git("config", "user.name", "Tester")
            self.git("config", "user.email", "tester@example.invalid")

    @property
    def state(self):
        return locate(self.root).state_folder(self.env)

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.root, env=self.env, text=True)

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def holds(self, path, text):
        """For polling: a save or git may take the file away, or half write it, on the way."""
        try:
            return (self.root / path).read_bytes() == text.encode()
        except FileNotFoundError:
            return False

    def commit(self, files):
        for path, content in files.items():
            self.write(path, content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Files")

    def configure(self, **settings):
        (self.home / ".parallel").mkdir(exist_ok=True)
        (self.home / ".parallel/config.json").write_text(json.dumps(settings))

    def programs(self, **scripts):
        """A folder for PATH, with stand-ins for outside programs. None is a link to the real one."""
        folder = self.home / "bin"
        folder.mkdir()
        for name, script in scripts.items():
            if script is None:
                (folder / name).symlink_to(shutil.which(name))
            else:
                (folder / name).write_text(f"#!/bin/sh\n{script}\n")
                (folder / name).chmod(0o755)
        return folder

    def spawn(self, *command, **options):
        """Starts a process in the project. It is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.root, "env": self.env, "text": True, **pipes, **options}
        self._processes.append(subprocess.Popen(command, **options))
        return self._processes[-1]

    def prl(self, *arguments, **options):
        process = self.spawn("prl", *arguments, **options)
        stdout, stderr = process.communicate(timeout=90)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def run(self, *arguments, **options):
        """What a `prl` command prints. It must succeed."""
        done = self.prl(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def data(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def agent(self, task, *flags, mode="task", name=None):
        """Starts an agent, and returns its scripted model once that has the first request."""
        puppet = self.model.puppet(task)
        self.run(mode, f"{name}: {task}" if name else task, *flags)
        puppet.waiting()
        return puppet

    def ended(self, alias):
        """The agent's report, once it has one."""
        return eventually(
            lambda: next((a for a in self.data("agents", alias)["agents"] if a["result"]), None),
            f"the end of {alias}",
        )

    def prompt(self):
        """The first prompt that waits for the human, once there is one."""
        return eventually(lambda: self.data("prompts")["prompts"], "a prompt")[0]

    def end_sidecar(self, how=signal.SIGTERM):
        address = locate(self.root)
        if is_served(address):
            pid = re.findall(r"process (\d+), serving", (self.state / "sidecar.log").read_text())[-1]
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), how)
            eventually(lambda: not is_running(pid), "the sidecar to end")

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        self.end_sidecar()
        self.model.shutdown()
        self.model.server_close()
        log = self.state / "sidecar.log"
        assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()
