"""One sidecar serves a module's tests in turn, so each also shows that it outlived the ones before."""

import contextlib
import itertools
import re
import resource
from pathlib import Path

import pytest

from tests.support.human import Human
from tests.support.project import Project, eventually, rows

# Git inherits this, so it fails if it loads a gigabyte.
HARD_CAP = 900 << 20


class Sidecar:
    def __init__(self, project):
        self.project, self.human = project, Human(project, yolo=True)
        self.pid = self.human.data("/status")["pid"]
        self._numbers = itertools.count(1)
        resource.prlimit(self.pid, resource.RLIMIT_DATA, (HARD_CAP, HARD_CAP))

    def agent(self):
        """A new agent's scripted model."""
        self.name = f"Task{next(self._numbers)}"
        puppet = self.project.model.puppet(f"{self.name}.")
        self.human.text(f"/task {self.name}: {self.name}.")
        puppet.waiting()
        return puppet

    def result(self):
        """How the latest agent ended."""
        return eventually(lambda: self.human.data(f"/agents {self.name}")["agents"][0]["result"], seconds=120)

    @contextlib.contextmanager
    def growing_at_most(self, mebibytes):
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # Sets the peak back to the present size.
        before = self._peak()
        yield
        assert self._peak() - before <= mebibytes
        assert self.human.data("/status")["pid"] == self.pid

    def _peak(self):
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) >> 10


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    if not Path("/proc/self/clear_refs").exists():
        pytest.skip("Peak memory is read from Linux's /proc")
    with contextlib.closing(Project(tmp_path_factory.mktemp("limits"))) as project:
        project.commit({"app.py": rows(5), "grown.py": "def f(): pass\n", "short.txt": "xy\n" * 1000})
        sidecar = Sidecar(project)
        with contextlib.closing(sidecar.human):
            yield sidecar
