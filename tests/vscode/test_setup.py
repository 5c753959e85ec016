"""From an empty home to a finished task, and the commands that set things up."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.project import KEY, rows, set_row
from tests.support.vscode import is_steered
from tests.support.vscode_server import admit

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
TRICKS = "$(bug) [press](command:workbench.action.closeFolder)"
TEST_CALL = "This is a connection test"
PROMPT = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
PNG = b"\x89PNG\r\n\x1a\n"


def test_the_first_task_opens_the_wizard_whose_key_stays_in_the_secret_storage(project, server, open_window):
    for name in ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY"):
        del project.env[name]
    admit(project)
    project.commit({"app.py": rows(3)})
    config = project.home / ".parallel/config.json"
    window = open_window(settings={"parallel.trace.server": "verbose"})
    page = window.page
    window.show_team()
    page.get_by_text("set up a model", exact=True).click()
    expect(window.dialog).to_contain_text("Which language")
    window.input.press("Escape")
    expect(window.dialog).to_be_hidden()

    agent = project.model.puppet("Raise the limit")
    window.palette("Parallel: New Task")
    window.answer("What should the agent do?", "Raise the limit")
    expect(window.dialog).to_contain_text("your task starts right after this")
    expect(page.locator(".notification-toast")).to_have_count(0)
    window.pick("English")
    window.pick("Custom endpoint")
    window.answer("Base URL", project.model.url)
    window.answer("API key", "two words")
    expect(window.dialog).to_contain_text("Copy it again. The key goes to 127.0.0.1")
    expect(window.input).to_have_attribute("type", "password")
    window.answer("API key", KEY)
    expect(window.choice("scripted")).to_be_visible()
    window.input.fill("unlisted")
    expect(window.choice("scripted")).to_be_hidden()
    probe = project.model.puppet(TEST_CALL)
    window.input.press("Enter")
    assert probe.waiting().body["model"] == "unlisted"
    expect(window.dialog.locator(".monaco-progress-container.active")).to_be_visible()
    probe.begin("report_ready", word="ready")
    assert not config.exists()
    window.pick("Save, with the key in VS Code's secret storage")

    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(1, 1))
    agent.finish("It is higher.")
    expect(window.notification("has finished: It is higher.")).to_be_visible()
    assert project.read("app.py") == rows(3, r1=1)
    assert project.model.url in config.read_text()

    def restart_and_ask(question):
        project.end_sidecar()
        expect(window.status).to_be_hidden()
        window.run(f"/ask {question}")

    again = project.model.puppet("Is it enough?")
    restart_and_ask("Is it enough?")
    assert again.waiting().headers["Authorization"] == f"Bearer {KEY}"

    window.palette("Parallel: Forget Stored Keys")
    expect(window.choice(project.model.url)).to_be_visible()
    window.dialog.get_by_role("button", name="OK").click()
    expect(window.notification("Forgot the key")).to_be_visible()
    restart_and_ask("And now?")
    expect(window.dialog).to_contain_text("No model is ready yet")

    written = [file for folder in (project.home, server.logs) for file in folder.rglob("*") if file.is_file()]
    assert {"config.json", "Parallel.log"} <= {file.name for file in written}
    assert not [file for file in written if KEY.encode() in file.read_bytes()]


def test_settings_skills_images_and_terminals_work_from_the_palette(project, open_window):
    issue = json.dumps(
        {"title": "Too slow", "body": "It crawls.", "comments": [], "url": "", "state": "OPEN"}
    )
    stand_ins = project.programs(gh=f"echo '{issue}'")
    project.env["PATH"] = f"{stand_ins}:{project.env['PATH']}"
    admit(project)
    project.commit({f"{TRICKS}.png": PNG})
    window = open_window()
    page = window.page

    window.palette("Parallel: Settings")
    window.row("language:").click()
    window.pick("Set to fr")
    expect(window.row("language: fr")).to_be_visible()

    probe = project.model.puppet(TEST_CALL)
    window.palette("Parallel: Check the Set-up")
    probe.begin("report_ready", word="ready")
    expect(window.shown).to_contain_text("VS Code")

    window.palette("Parallel: Open List as Text")
    expect(window.shown).to_contain_text("language: fr")

    window.palette("Parallel: Show or Make a Skill")
    window.pick("new")
    window.answer("its name", "tidy")
    window.shows("tidy.md", "name: tidy")
    window.palette("Parallel: List Skills")
    expect(window.row("#tidy")).to_be_visible()

    agent = project.model.puppet('Resolve issue #7, "Too slow".')
    window.palette("Parallel: New Task from a GitHub Issue")
    window.answer("The issue's number", "7")
    window.answer("Anything to add", "")
    assert "It crawls." in agent.waiting().news

    window.run("/attach on")
    expect(window.notification("gets a terminal")).to_be_visible()
    window.editor("tidy.md").click()
    painter = project.model.puppet("Match this")
    window.palette("Parallel: New Task with an Image")
    window.pick("A file…")
    window.dialog.get_by_role("option", name=".png").click()
    window.answer("What should the agent do?", "Match this")
    body = window.dialog.locator(".quick-input-message")
    expect(body).to_contain_text(f"This sends {TRICKS}.png (1 KiB) to ")
    expect(body.locator("a, .codicon")).to_have_count(0)
    assert not painter.requests
    window.dialog.get_by_role("option", name="Send to").click()
    assert "data:image/png;base64," in str(painter.waiting().body)
    expect(page.locator(".terminal-wrapper.active")).to_contain_text(f"a2 {PROMPT}")
    expect(window.focused_editor).to_be_visible()

    window.palette("Parallel: Open an Agent's Terminal")
    window.pick("a1")
    terminal = page.locator(".terminal-wrapper.active .xterm:focus-within")
    expect(terminal).to_contain_text(f"a1 {PROMPT}")
    window.type("Hurry up\n")
    is_steered(agent, "Hurry up")
    window.run("/attach a2")
    expect(terminal).to_contain_text(f"a2 {PROMPT}")
    expect(page.locator(".tabs-list .terminal-tabs-entry")).to_have_count(2)
