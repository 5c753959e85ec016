import contextlib
import signal

import pytest
from hypothesis import settings

from tests.support.human import Human
from tests.support.nursery import Nursery
from tests.support.project import Project

# A run in the background inherits an ignored Ctrl-C, and would hand that on to every program that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def nursery():
    with contextlib.closing(Nursery()) as nursery:
        yield nursery


@pytest.fixture
def project(request, tmp_path):
    is_cold = request.node.get_closest_marker("cold_start")
    project = Project(tmp_path, nursery=None if is_cold else request.getfixturevalue("nursery"))
    yield project
    project.close()


@pytest.fixture
def arrive(project):
    """Connects a client that draws dialogs, with the project's environment as it is by then."""
    with contextlib.ExitStack() as clients:
        yield lambda **options: clients.enter_context(contextlib.closing(Human(project, **options)))
