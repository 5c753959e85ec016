"""A reasoning graph in its webview."""

import pytest
from playwright.sync_api import expect

from tests.companions.test_maps import REASONING
from tests.support.project import rows

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
MARKUP = '<img src=x onerror="document.body.remove()">'


def test_the_graph_grows_as_the_agent_works_and_is_used_from_the_keyboard(project, open_window):
    project.commit({"app.py": rows(20)})
    project.configure(recordReasoning=True)
    agent, window = project.agent("Why is it slow?"), open_window()
    window.run("/reasoning a1")
    graph = window.timeline
    expect(graph.locator("main")).to_contain_text("has recorded nothing yet")
    marked = {"op": "update", "id": "h", "title": MARKUP, "detail": MARKUP}
    agent.call("reasoning_update", expectedRevision=0, operations=[*REASONING, marked])
    nodes, chosen = graph.get_by_role("treeitem"), graph.get_by_role("treeitem", selected=True)
    expect(nodes).to_contain_text(["Find the slow query", MARKUP, "A full scan"])
    expect(graph.locator(".relation.supports")).to_have_count(1)
    nodes.first.click()
    chosen.press("Space")
    expect(nodes).to_have_count(1)
    for key in ("ArrowRight", "ArrowRight", "Delete"):
        window.page.keyboard.press(key)
    expect(nodes).to_have_count(2)
    window.page.keyboard.press("u")
    expect(graph.locator("footer")).to_contain_text(MARKUP)
    expect(graph.locator("img")).to_have_count(0)
    for key in ("ArrowDown", "c"):
        window.page.keyboard.press(key)
    expect(window.position).to_contain_text("Ln 5,")
