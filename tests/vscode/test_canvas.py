"""VS Code's own Markdown preview, as a canvas."""

import pytest
from playwright.sync_api import expect

from tests.support.project import eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def test_a_canvas_stays_live_and_a_selected_passage_reaches_its_writer(project, open_window):
    agent = project.agent("Write the plan", name="Planner")
    agent.call("write_file", path="plan.md", content="# Plan\n\nFirst **this**.\n\nLast.\n")
    window = open_window()
    window.run("/canvas")
    preview = window.webview
    expect(preview.locator("strong")).to_have_text("this")
    agent.call("edit_file", path="plan.md", old_string="**this**.", new_string="**this**.\n\nThen\nthat.")
    expect(preview.locator("p", has_text="Then that")).to_be_visible()
    passage = preview.locator("p", has_text="Last")
    passage.select_text()
    passage.click(button="right", position={"x": 5, "y": 5})
    item = window.page.get_by_role("menuitem", name="Ask the Writer about This Passage")
    item.hover()
    window.page.keyboard.press("Enter")
    window.answer("Your question for Planner (a1)", "Why?")
    eventually(lambda: "Why?\n\nThis is about plan.md:8:\n> Last." in agent.requests[-1].news)
