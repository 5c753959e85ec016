import json
import re
import signal

import pytest
from playwright.sync_api import expect

from parallel_sidecar.protocol.link import is_served, locate
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import Project, rows, set_row
from tests.support.vscode import insist, is_saved, is_told_of, until
from tests.support.vscode_server import admit, relays, write_script

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
FUTURE_SIDECAR = """#!/bin/sh
[ "$1" = --running ] && exit 1
read -r header
answer='{"jsonrpc":"2.0","id":0,"result":{"serverInfo":{"name":"parallel","version":"9.0.0"},
"capabilities":{"experimental":{"parallel":{"protocol":9,"root":"/"}}}}}'
printf 'Content-Length: %s\\r\\n\\r\\n%s' "${#answer}" "$answer"
exec cat >/dev/null
"""


@pytest.fixture
def second(tmp_path):
    project = Project(tmp_path / "second")
    admit(project)
    yield project
    project.close()


# It comes first since it closes the shared window, which the tests after it would have to load again.
def test_nothing_runs_until_a_workspace_is_trusted_and_a_wrong_program_is_explained(
    project, server, screen, tmp_path
):
    project.commit({"app.py": rows(3)})
    project.write(".vscode/settings.json", json.dumps({"parallel.sidecarPath": str(server.launcher)}))
    project.agent("Work")
    write_script(tmp_path / "future", FUTURE_SIDECAR.replace("\n", f"\ntouch {tmp_path}/ran\n", 1))
    screen.close()  # A trusted window that is still open would run the program.
    server.set_sidecar_path(tmp_path / "future")
    server.configure(
        {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}
    )
    window = screen.open(project.root, is_trusted=False)
    window.open("app.py")
    window.palette("Workspaces: Manage Workspace Trust")
    trust = window.page.get_by_role("button", name=re.compile(r"^Trust\b")).first
    expect(trust).to_be_visible()
    expect(window.icon).to_have_count(0)
    assert not (tmp_path / "ran").exists()
    trust.click()
    expect(window.icon).to_be_visible()
    until((tmp_path / "ran").exists, "the extension to start")

    window.palette("Parallel: Show Status")
    expect(window.notification("The sidecar (9.0.0) speaks protocol 9")).to_be_visible()

    server.set_sidecar_path("")
    advice = window.notification("parallel-sidecar is not on PATH")
    insist(lambda: window.palette("Parallel: Show Status"), advice.count, "the new setting")
    expect(advice).to_contain_text("pip install .")
    assert not relays(project)


@pytest.mark.cold_start
def test_each_folder_has_its_own_sidecar_which_comes_back_after_a_crash_but_not_a_shutdown(
    project, second, open_window
):
    project.env["PARALLEL_IDLE_SECONDS"] = "600"
    project.agent("Wait", name="First").finish()
    project.ended("a1")
    second.commit({"other.py": rows(12)})
    agent = second.agent("Work", name="Second")
    agent.call("read_file", path="other.py")
    agent.call("edit_file", **set_row(4, 1, "other.py"))
    window = open_window(others=[second.root])
    window.open("other.py")
    window.type("# unsaved ")
    # VS Code stops asking for an editor's lenses when that loses the focus, so they come first.
    window.lens("Ask Second (a1)").click()
    second.model.without_tools.respond(completion("From the second folder."))
    expect(window.thread).to_contain_text("From the second folder.")
    window.show_team()
    first = window.row("First (a1)")
    expect(first).to_be_visible()
    expect(window.notification("has finished")).to_have_count(0)

    project.run("shutdown")
    expect(first).to_have_count(0)

    second.end_sidecar(signal.SIGKILL)
    expect(window.row("Second (a1)").first).to_contain_text(re.compile("stopped|error"))
    later = second.agent("Go on")
    later.call("read_file", path="other.py")
    is_told_of(later, "# unsaved")
    later.call("edit_file", **set_row(8, 1, "other.py"))
    window.shows("other.py", "row_008 = 1")
    window.open("other.py")
    window.save()
    is_saved(second, "other.py", "# unsaved " + rows(12, r4=1, r8=1))
    assert len(relays(project)) == 1
    until(lambda: not is_served(locate(project.root)), "the first sidecar to stay away")

    window.palette("Parallel: Show Status")
    for crashes in (2, 3, 4):
        until(lambda crashes=crashes: len(relays(second)) == crashes, "the next relay")
        expect(window.row(f"process {second.data('status')['pid']}")).to_be_visible()
        second.end_sidecar(signal.SIGKILL)
    window.notification("keeps crashing").get_by_role("button", name="Reconnect").click()
    until(lambda: len(relays(second)) == 5, "one more relay")
    expect(window.status).to_be_visible()
