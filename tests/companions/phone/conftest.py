import contextlib

import pytest

from tests.support.phone import Visitor


@pytest.fixture
def human(arrive):
    return arrive()


@pytest.fixture
def visit(human):
    """Opens the page, and returns a visitor who holds its link."""
    with contextlib.ExitStack() as visitors:
        yield lambda line="/phone": visitors.enter_context(contextlib.closing(Visitor(human, line)))
