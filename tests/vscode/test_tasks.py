"""Worktree tasks and their board."""

import pytest
from playwright.sync_api import expect

from tests.isolation.test_arena import contenders, edit
from tests.support.project import rows, set_row
from tests.support.vscode import is_saved
from tests.support.worktrees import WorktreeTask

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
PLAN = "## To do\n\n- [ ] Cache\n\tOne\n\tTwo\n"


def test_tasks_go_from_the_board_to_a_window_a_merge_and_a_conflict(project, open_window):
    project.commit({"app.py": rows(20)})
    WorktreeTask(project, "Try a cache").set_row(1, 9).done()
    window, agent = open_window(), project.model.puppet("Fix the total")
    page = window.page
    window.palette("Parallel: New Task in a Worktree")
    window.answer("What", "Fix the total")
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(1, 5))
    window.palette("Parallel: Show Tasks")
    tree = window.row("")
    expect(tree).to_contain_text(["Needs you", "try-a-cache", "Working", "fix-the-total"])
    tree.nth(1).hover()
    tree.nth(1).get_by_role("button", name="Snooze…").click()
    window.pick("An hour")
    agent.finish()
    expect(tree).to_contain_text(["Needs you", "fix-the-total", "Snoozed", "try-a-cache"])

    for words, count in (("cache", 2), ("", 4)):
        page.locator(".sidebar .title-label").hover()
        page.locator(".sidebar").get_by_role("button", name="Filter").click()
        window.answer("Words in", words)
        expect(tree).to_have_count(count)

    window.palette("Parallel: Open a Task's Worktree")
    with page.context.expect_page() as opened:
        window.pick("fix-the-total")
    assert opened.value.url.endswith("fix-the-total")
    opened.value.close()

    tree.nth(1).click()
    expect(window.shown).to_contain_text("Merges cleanly into main")
    expect(window.lens("Squash")).to_be_visible()
    window.lens("Squash").click()
    is_saved(project, "app.py", rows(20, r1=5))
    expect(window.notification("fix-the-total into main")).to_be_visible()
    expect(window.tab("Finish fix-the-total")).to_be_hidden()

    window.palette("Parallel: Open a Terminal in a Task's Worktree")
    window.pick("try-a-cache")
    terminal = page.locator(".terminal-wrapper.active")
    expect(terminal.locator(":focus")).to_be_attached()
    window.type("git branch --show-current\n")
    expect(terminal).to_contain_text("parallel/try-a-cache")
    tree.nth(1).click()
    expect(window.shown).to_contain_text("Conflicts with main in app.py")
    window.lens("Diff").first.click()
    expect(window.shown).to_contain_text("+row_001 = 9")
    window.tab("Finish try-a-cache").click()
    window.lens("Discard").click()
    expect(window.choice("Discard it")).to_be_visible()
    window.pick("Discard it")
    expect(tree).to_have_count(0)


def test_an_arena_is_one_piece_of_news_and_texts_keep_their_lines(project, open_window):
    project.commit({"app.py": rows(20), ".parallel-code/Dockerfile": "FROM scratch\nENV A=1\n"})
    window, agents = open_window(), contenders(project, "arena1-big", "arena1-small")
    window.run("/arena --model=big,small Fix the total")
    expect(window.page.locator(".sidebar .pane-header", has_text="Arena 1")).to_be_visible()
    for value, agent in enumerate(agents, 1):
        edit(agent, 1, value)
        agent.finish()
    expect(window.notification("All contenders of arena 1 have ended")).to_be_visible()
    expect(window.notification("has finished")).to_have_count(0)
    window.run("/arenas merge arena1-big")
    window.pick("Merge it, and discard the rest")
    window.notification("Merged arena1-big").get_by_role("button", name="Full Text").click()
    expect(window.shown.locator(".view-line", has_text="keeps the results")).to_have_text(
        "/arenas 1 keeps the results."
    )
    expect(window.notification("has finished")).to_have_count(0)

    window.run("/container allow")
    window.pick("ENV A=1")
    window.pick("Cancel")
    expect(window.notification("Cancelled")).to_be_visible()


def test_a_page_is_sent_whole_or_emptied_and_can_be_cancelled(project, open_window):
    project.write("KANBAN.md", PLAN)
    window = open_window()
    keyboard = window.page.keyboard

    def describe():
        window.run("/kanban describe Cache")
        window.shows("Cache", "One\nTwo")
        expect(window.editor("Cache").and_(window.focused_editor)).to_be_visible()

    describe()
    window.type("lost")
    window.lens("Cancel").click()
    expect(window.tab("Cache")).to_be_hidden()
    describe()
    keyboard.press("Control+End")
    window.type("\nThree")
    keyboard.press("Control+Enter")
    is_saved(project, "KANBAN.md", f"{PLAN}\tThree\n")
    describe()
    keyboard.press("Control+A")
    keyboard.press("Delete")
    window.lens("Send").click()
    is_saved(project, "KANBAN.md", "## To do\n\n- [ ] Cache\n")


def test_work_in_doubt_is_merged_only_after_a_question(project, open_window):
    project.commit({"app.py": rows(20), "one.txt": "text\n", "two.txt": "text\n"})
    task = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    for note in task.folder.glob("*.txt"):
        note.unlink()
    window = open_window()
    window.run("/finish")
    expect(window.shown).to_contain_text("Most of its files are gone")
    window.lens("Merge").click()
    expect(window.choice("Go on")).to_be_visible()
    assert project.read("one.txt") == "text\n"
    window.pick("Go on")
    is_saved(project, "app.py", rows(20, r1=5))
