"""Reading what the team wrote: Ask, comments, diffs and tours."""

import contextlib
import queue
import re

import pytest
from playwright.sync_api import expect

from parallel_sidecar.terminal.demo.puppets import Response, event
from tests.support.project import rows
from tests.support.review import TOUR, say, stop, two_authors
from tests.support.vscode import is_steered

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
MARKUP = (
    "<img src=x onerror=alert(1)> <b>bold</b> ![pixel](http://127.0.0.1/pixel.png) "
    "[press](command:workbench.action.closeFolder) <command:a.b> $(zap) &lt;"
)


@contextlib.contextmanager
def streaming(project):
    """Gives a function that adds to the model's answer, which ends with the block."""
    pieces = queue.SimpleQueue()
    project.model.without_tools.respond(Response(iter(pieces.get, None)))
    try:
        yield lambda text: pieces.put(event({"content": text}))
    finally:
        for piece in (event({}, "stop"), "data: [DONE]\n\n", None):
            pieces.put(piece)


def stays_text(part):
    expect(part).to_contain_text(f"{MARKUP} \\x1b[2J")
    expect(part.locator("img, a, b, .codicon")).to_have_count(0)


def test_an_answer_streams_at_its_hunk_and_comments_reach_the_authors_of_their_lines(project, open_window):
    api, web = two_authors(project)
    project.write("lcov.info", "SF:app.py\nDA:11,1\nDA:31,0\nend_of_record\n")
    project.write(".git/info/exclude", "lcov.info\n")
    project.write("logo.bin", b"\0")
    window = open_window()
    page, thread = window.page, window.thread
    posts, send = thread.locator(".comment-body"), window.status_item("comments")
    expect(window.status).to_contain_text("1 working")
    window.open("app.py")
    window.lens("Ask Api (a1)").click()
    with streaming(project) as write:
        write("The rate was **too low**, ")
        expect(posts.last).to_have_text("The rate was too low, …")
        expect(posts.last.locator("strong")).to_have_text("too low")
        write(f"so:\n\n```\none\n\n</div>![two](x)\n```\n\n{MARKUP} \x1b[2J")
    expect(posts.last).to_contain_text(re.compile(r"2J\s*$"))
    stays_text(posts.last)
    expect(thread).to_contain_text("Written by Api (a1)")

    thread.get_by_role("button", name="Go Deeper").click()
    assert "too low" in say(project, "Deep.")
    expect(posts).to_have_text([re.compile(".")] * 3 + ["Deep."])
    window.reply("And eight?", "Follow Up")
    assert "And eight?" in say(project, "Too much.")
    expect(posts.last).to_have_text("Too much.")
    thread.get_by_role("button", name="Close Thread").click()
    expect(thread).to_have_count(0)

    window.go_to(11)
    window.start_comment(window.editor("app.py").locator(".view-line", has_text="row_010"))
    window.reply("Why seven?", "Comment")
    expect(send).to_have_text("Send 1 comment")
    expect(thread).to_have_count(0)

    window.run("/diff")
    expect(window.shown).to_contain_text("50% covered")
    expect(window.shown.locator('[class*="TextEditorDecorationType"]')).to_have_count(1)
    # The diff still says 31 for the line, which is now another.
    project.write("app.py", "import os\n" * 20 + project.read("app.py"))
    window.start_comment(window.shown.locator(".view-line", has_text="+row_030"))
    window.reply("Round it.", "Comment")
    added = window.shown.locator(".view-line", has_text="+import")
    added.nth(5).click()
    page.keyboard.press("Control+Home")
    expect(window.lens("Send 2 comments")).to_be_visible()
    expect(send).to_have_text("Send 2 comments")
    send.click()
    is_steered(web, "Round it.")
    told = api.waiting().news
    assert "Why seven?" in told and "Round it." not in told.partition("\n\n[")[0]
    expect(send).to_be_hidden()

    added.nth(5).click()
    window.go_to(35)
    expect(window.shown).to_contain_text("+row_010")
    window.palette("Parallel: Actions Here…")
    window.pick("Keep")
    expect(window.shown).not_to_contain_text("+row_010")
    expect(window.shown).to_contain_text("+row_030")
    page.keyboard.press("Control+End")
    expect(window.shown).to_contain_text("logo.bin")
    window.palette("Parallel: Actions Here…")
    expect(page.get_by_placeholder("Nothing to do here")).to_be_visible()
    page.keyboard.press("Escape")
    expect(window.dialog).to_be_hidden()
    window.go_to_the_top()
    expect(window.lens("Show 1 kept hunk")).to_be_visible()
    expect(page.locator(".notification-toast .codicon-error")).to_have_count(0)


def test_a_tour_waits_to_be_opened_and_is_walked_saved_and_reopened(project, open_window):
    _, web = two_authors(project)
    window = open_window()
    page, card = window.page, window.card
    heading, progress = card.locator("main > h1"), card.locator(".progress")
    marked = page.locator('.view-overlays [class*="TextEditorDecorationType"]')
    expect(window.status).to_contain_text("1 working")

    window.run("/tour")
    stops = [*TOUR["stops"], *(stop(f"Stop {number}", 11) for number in range(3, 8))]
    stops[0] = stops[0] | {"explanation": f"{MARKUP} \x1b[2J"}
    expect(window.status_item("errands")).to_contain_text("Tour")
    say(project, {"stops": stops})
    opener = window.notification("ready").get_by_role("button", name="Open")
    expect(opener).to_be_visible()
    expect(page.locator(".tab")).to_have_count(0)
    opener.click()
    expect(heading).to_have_text("The rate")
    expect(card.locator(".byline")).to_have_text(re.compile("Contract.*important.*Api"))
    stays_text(card.locator(".markdown"))
    expect(marked).to_have_count(1)

    heading.click()
    # The last card is first seen after the last key, and only if each key before it moved one card.
    for key in ["ArrowRight"] * 3 + ["ArrowLeft"] + ["ArrowRight"] * 4:
        page.keyboard.press(key)
    expect(progress).to_have_text("7 of 7")
    page.keyboard.press("Home")
    page.keyboard.press("Control+Alt+PageDown")
    expect(heading).to_have_text("Its display")
    expect(window.editor("app.py")).to_contain_text("row_030 = 7")

    card.get_by_role("button", name="Go deeper").click()
    with streaming(project) as write:
        write("It is shown ")
        expect(card.locator(".markdown")).to_have_text("It is shown …")
        card.get_by_role("button", name="Up a level").click()
        expect(progress).to_have_text("2 of 7")
        card.locator("nav").get_by_text("Deeper").click()
        expect(progress).to_have_text("2 of 7, answer 1")
        write("in cents.")
    expect(card.locator(".markdown")).to_have_text("It is shown in cents.")

    card.get_by_role("button", name="Rework…").click()
    expect(window.dialog).to_contain_text("What should change?")
    window.input.fill("Round it")
    window.input.press("Enter")
    is_steered(web, "Round it")
    window.run("/tour-save rate")
    expect(window.notification("Saved as rate.tour.md")).to_be_visible()
    window.palette("Parallel: Tour: Close")
    expect(marked).to_have_count(0)

    project.write("app.py", rows(40, r10=7, r30=8))
    window.open("rate.tour.md")
    page.locator(".editor-actions").get_by_role("button", name="Open as a Tour").click()
    card.locator("nav").get_by_text("Its display").click()
    expect(card.locator(".captured > div")).to_have_text(["-row_030 = 0", "+row_030 = 7"])
    expect(card.locator("nav button")).to_have_count(8)
