"""Running a team from the editor. Each test is a whole sitting."""

import queue
import re

import pytest
from playwright.sync_api import expect

from parallel_sidecar.protocol.link import is_served, locate
from parallel_sidecar.terminal.demo.puppets import Response, completion, event
from tests.support.project import rows, set_row
from tests.support.vscode import is_saved, is_steered, is_told_of, until
from tests.support.vscode_server import relay_held

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
LINK = "[press](command:workbench.action.closeFolder)"
MARKUP = f"<img src=x onerror=alert(1)><b>bold</b> {LINK}"


def test_a_task_from_a_selection_is_claimed_marked_compared_and_kept(project, open_window):
    project.commit({"app.py": rows(12), "long.py": rows(300)})
    window = open_window()
    page, marks = (
        window.page,
        window.page.locator('.glyph-margin-widgets [class*="TextEditorDecorationType"]'),
    )
    window.show_team()
    expect(page.get_by_text("No agents yet.")).to_be_visible()
    window.open("app.py")
    window.go_to(2, 1)
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("Shift+ArrowDown")
    agent = project.model.puppet("Raise the limit")
    window.palette("Parallel: New Task from Selection")
    expect(page.get_by_placeholder("What should the agent do?")).to_be_visible()
    assert not is_served(locate(project.root))
    window.answer("What should the agent do?", "Limits: Raise the limit")
    assert "lines 2-3:]\nrow_001 = 0\nrow_002 = 0" in agent.waiting().news

    agent.call("claim_files", paths=["app.py"])
    agent.call("read_file", path="app.py")
    agent.respond(completion("Four is too low.", [("edit_file", set_row(4, 1))]))
    expect(page.locator(".squiggly-info").first).to_be_visible()
    expect(window.row("app.py").locator('[aria-label*="Claimed by Limits (a1)"]')).to_be_visible()
    expect(marks).to_have_count(1)

    window.palette("Parallel: Next Hunk")
    expect(window.position).to_have_text("Ln 5, Col 1")
    window.palette("Show or Focus Hover")
    expect(page.locator(".monaco-hover", has_text="Task:")).to_contain_text("Why: Four is too low.")
    page.keyboard.press("Escape")

    window.run("/follow a1")
    expect(window.status).to_contain_text("following a1")
    agent.call("read_file", path="long.py")
    agent.call("edit_file", **set_row(250, 1, "long.py"))
    expect(window.editor("long.py")).to_contain_text("row_250 = 1")
    window.open("app.py")
    window.go_to(1)
    window.type("x")
    expect(window.status).not_to_contain_text("following")
    page.keyboard.press("Control+Z")

    window.palette("Parallel: Show Diff")
    expect(window.choice("a1")).to_be_visible()
    expect(window.choice("Limits")).to_have_count(0)
    window.pick("a1")
    expect(window.shown).to_contain_text("+row_250 = 1")
    window.lens("Open in Diff Editor").first.click()
    expect(page.locator(".monaco-diff-editor .editor.modified")).to_contain_text("row_004 = 1")
    expect(window.tab("app.py (HEAD ↔ now)")).to_be_visible()

    window.open("app.py")
    keep = window.editor("app.py").locator(window.lens("Keep"))
    keep.click()
    expect(marks).to_have_count(0)
    expect(keep).to_have_count(0)
    window.show_team()
    window.press("251: row_250 = 1", "Keep")
    expect(window.row("251: row_250 = 1")).to_contain_text("kept")
    # VS Code drops a press on a tree that is being redrawn, so the agent does nothing meanwhile.
    window.press("working", "Pause")
    expect(window.status).to_contain_text("1 paused")
    window.press("paused", "Resume")
    expect(window.status).to_contain_text("1 working")
    agent.call("post_note", to="all", content="Mind the gap")
    expect(window.row("Mind the gap")).to_be_visible()

    agent.finish("The limit is higher.")
    expect(window.notification("Limits (a1) has finished: The limit is higher.")).to_be_visible()
    expect(page.locator(".squiggly-info")).to_have_count(0)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    window.run("/copy")
    until(lambda: page.evaluate("navigator.clipboard.readText()") == "The limit is higher.", "the copy")
    window.run("/stpo")
    expect(window.notification("Did you mean /stop?")).to_be_visible()


def test_a_conflict_offers_actions_prompts_leave_the_focus_alone_and_errors_reach_agents(
    project, open_window
):
    project.commit({"app.py": rows(8), "broken.json": '{"a": 1 "b": 2}\n'})
    agent = project.agent("Work")
    agent.call("read_file", path="app.py")
    window = open_window()
    page, errors = window.page, window.page.locator(".squiggly-error")
    expect(window.status).to_contain_text("1 working")

    window.open("app.py")
    window.type("# ")
    is_told_of(agent, "# row_000")
    window.go_to(4)
    with relay_held(project):
        agent.call("edit_file", **set_row(3, 1))
        window.type("  # mine")
    expect(errors.first).to_be_visible()
    window.quick_fix("Compare the two")
    expect(page.locator(".monaco-diff-editor .editor.modified")).to_contain_text("row_003 = 1")
    window.open("app.py")
    window.quick_fix("Tell the agent")
    window.input.fill("Leave row three")
    window.input.press("Enter")
    is_steered(agent, "Leave row three")
    window.quick_fix("Keep the current text")
    expect(errors).to_have_count(0)
    window.save()
    is_saved(project, "app.py", "# " + rows(8, r3="0  # mine"))

    agent.begin("run_command", command=f"echo '{LINK}'")
    toast = window.notification("command:workbench.action.closeFolder")
    expect(toast).to_be_visible()
    expect(toast.locator(".notification-list-item-message a")).to_have_count(0)
    expect(window.focused_editor).to_be_visible()
    toast.get_by_role("button", name="Deny").click()
    agent.waiting()

    agent.begin("run_command", command="echo first\ntouch second")
    toast = window.notification("a1").filter(has=page.get_by_role("button", name="Show"))
    expect(toast).not_to_contain_text("closeFolder")
    expect(toast.get_by_role("button", name="Allow")).to_have_count(0)
    toast.get_by_role("button", name="Show").click()
    expect(window.shown).to_contain_text("touch second")
    window.lens("Allow").click()
    agent.waiting()
    assert (project.root / "second").exists()
    expect(window.shown).to_contain_text("This prompt is closed.")
    expect(window.lens("Allow")).to_have_count(0)

    agent.begin("ask_user", question="Which one?", options=["Left", "Right"], recommended="Left")
    expect(window.status).to_contain_text(re.compile(r"1 waiting · default answer in \d+:\d\d"))
    window.status.click()
    expect(window.shown).to_contain_text(re.compile(r"taken\sin\s\d+:\d\d"))
    expect(window.shown).not_to_have_text(window.shown.text_content())
    window.lens("Right").click()
    assert "The answer: Right" in agent.waiting().news

    fixer = project.model.puppet("Fix this problem.")
    window.open("broken.json")
    expect(errors.first).to_be_visible()
    window.go_to(1, 10)
    window.quick_fix("Parallel: fix “Expected comma”")
    assert "[My editor reports:]\nExpected comma" in fixer.waiting().news

    # One edit, so that the old error and the new one are judged together.
    agent.call("read_file", path="broken.json")
    agent.call("edit_file", path="broken.json", old_string="2}", new_string='2, "new": 3,}')
    until(lambda: "Told of an error" in project.run("timeline", "a1"), "the agent to be told")
    agent.call("update_status", status="Mending")
    told = [line for one in agent.requests for line in one.news.split("\n") if line.endswith("(json)")]
    assert told == ["> broken.json:1: Trailing comma (json)"]


def test_the_timeline_catches_up_streams_steers_and_draws_markup_as_text(project, open_window):
    project.commit({"app.py": rows(60)})
    agent = project.agent("Raise the limit", "--yolo", name="Limits")
    agent.call("read_file", path="app.py")
    agent.respond(completion(MARKUP, [("edit_file", set_row(40, 1))]))
    agent.call("update_steps", steps=[{"text": "Look", "status": "done"}])
    window = open_window()
    timeline = window.timeline
    window.show_team()
    window.row("working").get_by_text("Limits (a1)").click()
    expect(timeline.locator("article.text")).to_contain_text(MARKUP)
    expect(timeline.locator("#entries").locator("img, b, a")).to_have_count(0)
    expect(timeline.locator("li.done")).to_have_text("Look")
    expect(timeline.locator("header")).to_contain_text(re.compile(r"working · \d+:\d\d.*scripted", re.S))

    pieces = queue.SimpleQueue()
    agent.respond(Response(iter(pieces.get, None)))
    pieces.put(event({"reasoning_content": "A private thought"}))
    pieces.put(event({"content": "So far, "}))
    expect(timeline.get_by_text("So far,")).to_be_visible()
    expect(timeline.get_by_text("A private thought")).to_be_hidden()
    timeline.locator(".reasoning summary").press("Enter")
    pieces.put(event({"content": "so good"}))
    expect(timeline.get_by_text("So far, so good")).to_be_visible()
    expect(timeline.get_by_text("A private thought")).to_be_visible()

    timeline.get_by_label("Message").fill("Try two")
    timeline.get_by_label("Message").press("Enter")
    assert "Try two" in agent.waiting().news
    pieces.put(None)
    agent.call("run_command", command="echo $((6 * 7))")
    expect(timeline.locator(".command .body")).to_contain_text("42")
    agent.begin("ask_user", question="Which one?", options=["Left", "Right"], recommended="Left")
    expect(window.notification("Which one?")).to_be_visible()
    window.palette("Notifications: Clear All Notifications")  # It covers the timeline's buttons.
    timeline.get_by_role("button", name="Right").click()
    assert "The answer: Right" in agent.waiting().news

    timeline.locator(".added", has_text="row_040 = 1").click()
    expect(window.position).to_have_text("Ln 41, Col 1")

    # Agents would need minutes for this many, so the entries are handed to the page as the extension would.
    timeline.locator("body").evaluate(TEN_THOUSAND_ENTRIES)
    expect(timeline.get_by_text("Entry 9999")).to_be_in_viewport()
    assert timeline.locator("article").count() < 500
    expect(timeline.get_by_text("Entry 9700")).to_have_count(0)
    timeline.locator("main").press("Home")
    expect(timeline.get_by_text("Entry 9700")).to_be_attached()

    # Raw comes last, since its refetches would replace those entries.
    timeline.get_by_label("Raw").check()
    expect(timeline.locator(".raw", has_text="agent-started")).to_be_visible()
    agent.call("post_note", to="all", content="Mind the gap")
    expect(timeline.locator(".raw", has_text="note-posted")).to_be_visible()
    timeline.get_by_label("Raw").uncheck()
    expect(timeline.locator(".added", has_text="row_040 = 1")).to_be_visible()

    timeline.get_by_label("Whose timeline").select_option("Team")
    expect(window.tab("Timeline: Team")).to_be_visible()
    agent.finish("All is well.")
    expect(timeline.locator(".result")).to_contain_text("All is well.")


TEN_THOUSAND_ENTRIES = """async () => {
    const entry = (n) => ({ id: `x${n}`, at: 0, agent: "a1", kind: "text", title: "", body: `Entry ${n}` });
    for (let first = 0; first < 10000; first += 1000) {
        const entries = Array.from({ length: 1000 }, (_, n) => entry(first + n));
        window.dispatchEvent(new MessageEvent("message", { data: [{ kind: "entries", entries }] }));
        await new Promise(requestAnimationFrame);
    }
}"""
