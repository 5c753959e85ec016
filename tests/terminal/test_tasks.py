"""The board, a task's folder and a step's page, in a real pseudo-terminal."""

import sys

from tests.support.project import rows
from tests.support.terminal import RIGHT, Terminal, ctrl, selected
from tests.support.worktrees import WorktreeTask

ASK_FOR_A_PAGE = """
from parallel_sidecar.protocol.views import Input, StepView
from parallel_sidecar.terminal import steps
field = Input(label="Its body", value="One\\n\\nTwo", multiline=True)
while True:
    print(repr(steps.ask(StepView(title="Describe it", input=field, command="/reply 1").as_json())))
"""


def test_the_hub_goes_from_the_board_into_a_worktree_and_back_with_its_merge(project):
    project.commit({"app.py": rows(9)})
    task = WorktreeTask(project, "Fix the total").set_row(1, 5)
    hub = Terminal(project, "prl", size=(100, 30))
    hub.sees("the shop")
    hub.type("/tasks\r")
    hub.sees("Working", selected("fix-the-total"), "Snooze…", "Filter…")
    task.done()
    hub.sees("Needs you", selected("fix-the-total"), without=["Working"])
    hub.type(RIGHT, RIGHT, "\r")
    hub.sees("Opening fix-the-total.", without=["the shop"])
    hub.type("/finish\r")
    hub.sees("Merges cleanly into main", "Merge   Squash")
    hub.type(RIGHT, RIGHT, "\r")
    hub.sees("Merged fix-the-total into main", "the shop", without=["Merges cleanly"])
    assert project.read("app.py") == rows(9, r1=5)


def test_a_page_is_kept_edited_emptied_or_cancelled(project):
    script = 'case $(cat turn) in add) echo " and three" >>"$2";; empty) : >"$2";; *) exit 3;; esac'
    editor = project.programs(edit=script) / "edit"
    terminal = Terminal(
        project, sys.executable, "-c", ASK_FOR_A_PAGE, size=(100, 120), VISUAL=f"{editor} --wait"
    )
    for turn, then in {
        "fail": r"'/reply 1 One\n\nTwo'",
        "add": "Two and three'",
        "empty": "'/reply 1 '",
    }.items():
        project.write("turn", turn)
        terminal.type("e\r\r")
        terminal.sees(then)
    terminal.sees("ended with 3")
    terminal.type(ctrl("d"))
    terminal.sees("Cancelled.")
