"""Nothing is lost: the guard, undo, commit and sessions, from the editor."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.project import rows
from tests.support.vscode import is_saved, until
from tests.support.vscode_server import relays

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
APP = "web/app.py"
# How many lines lie above the squiggle.
SQUIGGLES = """editor => [...editor.querySelectorAll(".squiggly-error")]
    .map(({ parentElement: line }) => line.offsetTop / line.offsetHeight)"""


def test_erased_lines_reverted_hunks_and_interrupted_agents_come_back(project, open_window):
    project.commit({APP: rows(12)})
    writer, wiper = project.agent("Work", name="Limits"), project.agent("Tidy", "--yolo")
    writer.call("read_file", path=APP)
    writer.call("write_file", path=APP, content=rows(12, r2=1, r8=1))
    # The file is in a second workspace folder of the checkout, which must not bring a second team.
    window = open_window(others=[project.root / "web"])
    window.open("app.py")
    expect(window.lens("Revert")).to_have_count(2)

    wiper.call("run_command", command=f"git show HEAD:{APP} > {APP}")
    window.shows("app.py", rows(12))
    expect(window.lens("Revert")).to_have_count(0)
    until(lambda: window.editor("app.py").evaluate(SQUIGGLES) == [2], "a squiggle on the first erased line")
    window.go_to(3)
    window.quick_fix("Restore the erased lines")
    window.shows("app.py", rows(12, r2=1, r8=1))
    expect(window.lens("Revert")).to_have_count(2)
    window.lens("Revert").first.click()
    until(lambda: project.read(APP) in (rows(12, r2=1), rows(12, r8=1)), "one hunk to go")
    window.palette("Parallel: Redo")
    is_saved(project, APP, rows(12, r2=1, r8=1))

    window.palette("Parallel: Switch Session")
    window.pick("new")
    expect(window.dialog).to_contain_text("Still at work: Limits (a1), a2.")
    window.pick("Stop them and switch")
    expect(window.notification("Session 2, with 0 agents.")).to_be_visible()
    window.palette("Parallel: Restore an Agent")
    window.pick("a1")
    assert "Continue." in writer.interrupted().news

    project.end_sidecar(signal.SIGKILL)
    window.notification("Limits (a1) was interrupted").get_by_role("button", name="Restore").click()
    assert "Continue." in writer.interrupted().news
    assert len(relays(project)) == 2
