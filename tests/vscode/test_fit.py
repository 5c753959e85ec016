"""Work that fits together: a lead's tasks, a contract, and drift."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
TASKS = [
    {"name": "web", "task": "Do web", "claims": ["web.py"], "depends_on": []},
    {"name": "api", "task": "Do api", "claims": ["api.py"], "depends_on": ["web"]},
]


def test_an_approved_team_drifts_is_mended_and_ends_verified(project, open_window):
    project.commit({"api.py": "RATE = 7\n\n\ndef total(items):\n    return 0\n"})
    project.configure(approvalMode="yolo")
    lead, web, api = (project.model.puppet(task) for task in ("Add tax", "Do web", "Do api"))
    project.run("team", "Add tax")
    lead.call("publish_contract", name="money", text="Cents.", check="test -e web.py")
    lead.begin("propose_tasks", tasks=TASKS)
    window = open_window()
    page = window.page
    problems = page.locator(".markers-panel .monaco-list-row")

    window.notification("proposes tasks").get_by_role("button", name="Show").click()
    expect(window.tab("Lead (a1) proposes tasks")).to_be_visible()
    window.show_team()  # The page loses the focus before VS Code has asked for its lenses.
    window.lens("Approve").click()
    expect(window.row("waits for web").last).to_be_visible()
    web.call("write_file", path="web.py", content="import api\n\napi.total([])\n")
    web.finish("Built it.")
    expect(window.notification("web (a2) has finished, verified: Built it.")).to_be_visible()

    api.call("read_file", path="api.py")
    api.call("edit_file", path="api.py", old_string="items", new_string="items, tax")
    window.palette("Notifications: Clear All Notifications")
    page.keyboard.press("Control+Shift+M")
    expect(problems.filter(has_text="lacks `tax`")).to_be_visible()
    problems.filter(has_text="It was `def total(items)`").click()
    expect(window.editor("api.py")).to_be_visible()
    expect(window.position).to_contain_text("Ln 4,")
    api.call("edit_file", path="api.py", old_string="tax", new_string="tax=0")
    expect(problems.filter(has_text="lacks `tax`")).to_have_count(0)

    api.finish()
    lead.finish("Tax works.")
    window.notification("Tax works.").get_by_role("button", name="Diff").click()
    expect(window.shown).to_contain_text("+def total(items, tax=0)")
