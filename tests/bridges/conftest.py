import contextlib

import pytest

from tests.support.acp import AcpPrograms
from tests.support.project import rows


@pytest.fixture
def programs(project):
    """`guarded` and `watched` are scripted ACP agents."""
    with contextlib.closing(AcpPrograms()) as found:
        project.commit({"app.py": rows(12)})
        found.agents = {
            "guarded": {"command": found.command, "level": "guarded"},
            "watched": {"command": found.command},
        }
        project.configure(externalAgents=found.agents)
        yield found


@pytest.fixture
def human(programs, arrive):
    return arrive()


@pytest.fixture
def start(programs, human):
    def started(level="guarded", line="/task Work", **capabilities):
        human.text(f"{line} --agent={level}")
        return programs.next().open(**capabilities)

    return started
