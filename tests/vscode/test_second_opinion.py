"""What other models say of the work: a reviewer's report, and a tour that answers a question."""

import pytest
from playwright.sync_api import expect

from tests.support.project import set_row
from tests.support.review import say, two_authors

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
REPORT = {
    "verdict": "REVISE",
    "summary": "The rate is too high.",
    "scores": [{"label": "Tests", "score": 40, "why": "None covers it."}],
    "findings": [{"kind": "risk", "text": "Seven is a guess.", "file": "app.py", "line": 11}],
}


def test_a_finding_is_reworked_a_question_is_cancelled_or_toured_and_each_is_announced_once(
    project, open_window
):
    api, _ = two_authors(project)
    reviewer = project.model.puppet("Review: ")
    project.run("settings", "verifyCommand", "echo all is well")
    window = open_window()
    squiggles = window.editor("app.py").locator(".squiggly-warning")
    expect(window.status).to_contain_text("1 working")

    window.run("/review")
    window.pick("○ echo all is well")
    window.pick("Start with 1 check")
    assert "all is well\nExit code 0" in reviewer.waiting().news
    reviewer.begin("submit_review", **REPORT)
    window.notification("REVISE, 1 finding").get_by_role("button", name="Open").click()
    window.row("Rework all").dispatch_event("click")  # The pane may still be moving.
    window.pick("Read in full")
    expect(window.tab("Review: Uncommitted changes")).to_be_visible()
    window.row("a3.1 risk").click()
    expect(squiggles).to_have_count(1)
    expect(window.position).to_contain_text("Ln 11,")

    window.editor("app.py").click()
    window.go_to(11, 3)
    window.quick_fix("Rework by Api (a1)")
    assert "Seven is a guess." in api.waiting().news
    expect(squiggles).to_have_count(0)
    api.call("edit_file", **set_row(10, 8, old=7))
    expect(window.row("Out of date")).to_be_visible()
    # No news of the team follows the editor's reload of the file.
    expect(window.row("11: row_010 = 8")).to_be_visible()

    dropped, guide = project.model.puppet("why"), project.model.puppet("how")
    progress = window.status_item("errands")
    window.run("/understand why is there auth?")
    dropped.waiting()
    progress.click()
    window.pick("Cancel: Tour")
    expect(progress).to_be_hidden()
    assert project.ended("a4")["state"] == "stopped"

    window.run("/understand how does auth work?")
    guide.call("read_file", path="app.py")
    guide.finish("Through login.")
    expect(progress).to_contain_text("waiting for scripted")
    expect(window.status).to_have_text("2 working")
    say(
        project, {"summary": {"title": "In short"}, "cards": [{"title": one, "body": "So."} for one in "ABC"]}
    )
    window.palette("Notifications: Show Notifications")
    notices = window.page.locator(".notifications-center .notification-list-item")
    expect(notices.filter(has_text="The tour is ready")).to_be_visible()
    expect(notices.filter(has_text="is under way")).to_have_count(0)
    expect(notices.filter(has_text="has finished")).to_have_count(0)
    window.page.keyboard.press("Escape")
