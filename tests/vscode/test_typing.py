"""Keep typing: nothing is lost."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.project import eventually, rows, set_row
from tests.support.vscode import PATIENCE_SECONDS, insist, is_saved, is_told_of, until

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]
EDITS = 100
MIDDLE = 150
UNTIDY, TIDY = '"untidy"  :0', '"untidy": 0'
SENTENCE = " keep 😀 typing,déjà"


def member(number, value=0):
    return f'    "row_{number:03d}": "🙂 {value}",\n'


def planned_edits():
    """Pairs of old and new text, above and below the middle. They change, add and remove lines."""
    numbers = [*range(1, MIDDLE - 1, 3), *range(MIDDLE + 3, 2 * MIDDLE + 3, 3)]
    random.Random(1).shuffle(numbers)
    for turn, number in enumerate(numbers):
        new = [member(number, 1), member(number) + member(1000 + number, "é"), ""][turn % 3]
        yield member(number), new


def edit_all(agent, path, edits, turns):
    agent.call("read_file", path=path)
    for old, new in edits:
        assert turns.acquire(timeout=PATIENCE_SECONDS)
        agent.call("edit_file", path=path, old_string=old, new_string=new)


def type_among_agents(project, window, path, after_a_sentence=lambda _: None, save=None):
    """Types on the middle line until two agents have made all the edits, then saves and checks the file."""
    original, edits, typed = project.read(path), list(planned_edits()), ""
    assert len(edits) == EDITS
    # New ones for each file, since a long conversation makes every step dearer.
    agents = [project.agent(f"Change the {half} rows of {path}") for half in ("odd", "even")]
    expect(window.status).to_contain_text("2 working")
    window.open(path)
    window.go_to(MIDDLE + 2)
    window.type(" //")
    turns = threading.Semaphore(0)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(edit_all, agent, path, edits[n::2], turns) for n, agent in enumerate(agents)]

        def type_a_sentence():
            nonlocal typed
            for key in SENTENCE:
                window.type(key)
                # By the page's own clock: keys go first, and could starve a busy browser of all else.
                window.page.evaluate("new Promise((resolve) => setTimeout(resolve, 40))")
                turns.release(len(agents))
            typed += SENTENCE
            after_a_sentence(typed)
            # Edits must be seen to arrive under the keys, or only the save would be tested.
            return all(run.done() for run in runs) and '1",' in window.text(path)

        eventually(type_a_sentence, "the edits to arrive", 3 * PATIENCE_SECONDS)
        for run in runs:
            run.result()
    window.type("end")
    (save or window.save)()

    expected = original.replace("\r\n", "\n")
    for old, new in [*edits, (member(MIDDLE), f"{member(MIDDLE)[:-1]} //{typed}end\n")]:
        expected = expected.replace(old, new)
    expected = expected.replace("\n", "\r\n")
    is_saved(project, path, expected.replace(UNTIDY, TIDY) if save else expected)
    expect(window.page.locator(".notification-toast")).to_have_count(0)
    assert "No conflicts." in project.run("conflicts")
    project.run("stop", "all")


def test_typing_through_a_hundred_edits_loses_nothing_also_with_autosave_and_a_formatter(
    project, open_window
):
    members = "".join(map(member, range(2 * MIDDLE + 10)))
    text = f"{{\n{members}    {UNTIDY}\n}}".replace("\n", "\r\n")
    project.commit(dict.fromkeys(["plain.txt", "autosaved.ini", "formatted.jsonc"], text))
    window = open_window(
        settings={
            "[ini]": {"files.autoSave": "afterDelay"},
            "files.autoSaveDelay": 100,
            "[jsonc]": {"editor.formatOnSave": True},
        }
    )

    type_among_agents(project, window, "plain.txt")

    def pause_for_autosave(typed):
        """The next key then meets an unmodified document, which VS Code is about to reload."""
        until(lambda: typed in project.read("autosaved.ini"), "autosave")

    type_among_agents(project, window, "autosaved.ini", pause_for_autosave)

    def save_formatted(typed="déjàend"):
        """A key or an edit cancels a running formatter, and the save may not happen then."""

        def is_on_disk():
            return all(part in project.read("formatted.jsonc") for part in (typed, TIDY))

        insist(window.save, is_on_disk, "the formatter")

    def save_on_the_way(typed):
        return save_formatted(typed) if typed == 2 * SENTENCE else window.save()

    type_among_agents(project, window, "formatted.jsonc", save_on_the_way, save_formatted)


def test_edits_reach_awkward_buffers_and_leave_the_cursor_on_its_text(project, open_window):
    project.commit({"app.py": rows(12), "open.txt": "one\ntwo\nthree\nfour", "empty.txt": ""})
    window = open_window()
    shows = window.shows

    # The window was there first, and must notice the sidecar.
    window.open("open.txt")
    window.type("1 ")
    agent = project.agent("Work")
    expect(window.status).to_contain_text("1 working")
    agent.call("read_many", paths=["app.py", "open.txt", "empty.txt"])
    is_told_of(agent, "1 one")

    window.go_to(3, 1)
    agent.call("edit_file", path="open.txt", old_string="three", new_string="inserted\nthree")
    shows("open.txt", "inserted")
    expect(window.position).to_have_text("Ln 4, Col 1")
    window.go_to(5)
    agent.call("edit_file", path="open.txt", old_string="four", new_string="four\nfive")
    shows("open.txt", "five")
    expect(window.position).to_have_text("Ln 5, Col 5")

    window.open("empty.txt")
    agent.call("write_file", path="empty.txt", content="filled\n")
    shows("empty.txt", "filled")
    agent.call("edit_file", path="open.txt", old_string="\nfive", new_string="")
    agent.call("edit_file", path="open.txt", old_string="inserted", new_string="while hidden")
    window.open("open.txt")
    shows("open.txt", "1 one\ntwo\nwhile hidden\nthree\nfour")
    assert project.read("open.txt").startswith("one")
    window.save()
    is_saved(project, "open.txt", "1 one\ntwo\nwhile hidden\nthree\nfour")

    # One reload with changes on both sides of the cursor.
    window.open("app.py")
    window.go_to(6, 4)
    agent.call("write_file", path="app.py", content="first = 1\n" + rows(12, r10=1))
    shows("app.py", "row_010 = 1")
    expect(window.position).to_have_text("Ln 7, Col 4")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)

    # Undoing everything leaves an unmodified buffer that is behind the disk.
    window.type("x")
    expect(window.page.locator(".tab.dirty")).to_have_count(1)
    agent.call("edit_file", **set_row(1, 7))
    shows("app.py", "row_001 = 7")
    window.page.keyboard.press("Control+Z")
    window.page.keyboard.press("Control+Z")
    shows("app.py", "row_001 = 7\nrow_002 = 0\nrow_003 = 0\nrow_004 = 0\nrow_005 = 0")
    expect(window.page.locator(".notification-toast")).to_have_count(0)
