import pytest

from tests.support.vscode_server import CodeServer, admit
from tests.support.vscode_window import Windows, chromium


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = CodeServer(tmp_path_factory.mktemp("code-server"))
    yield server
    server.close()


@pytest.fixture(scope="package")
def windows(server):
    with chromium() as browser:
        yield Windows(browser, server)


@pytest.fixture
def screen(request, server, windows, project, tmp_path):
    """A test that fails leaves its last screen in its temporary folder, and its window to nobody."""
    admit(project)
    failures = request.session.testsfailed
    yield windows
    if request.session.testsfailed == failures:
        windows.release()
    else:
        windows.close(picture=tmp_path / "screen.png")
    server.restore_settings()


@pytest.fixture
def open_window(screen, project):
    """Shows the project in the window that the tests share."""
    return lambda **options: screen.lend(project.root, **options)
