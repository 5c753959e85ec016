"""The board, a task's folder and a step's page, in a real pseudo-terminal."""

from tests.support.project import rows
from tests.support.terminal import ESCAPE, RIGHT, Terminal, ctrl, selected
from tests.support.worktrees import WorktreeTask

PLAN = "## To do\n\n- [ ] Cache\n\tOne\n\tTwo\n"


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


def test_a_page_is_edited_in_the_users_editor_or_the_hubs_input_and_can_be_emptied_or_cancelled(project):
    project.write("KANBAN.md", PLAN)
    script = (
        """case $(cat turn) in add) printf '\\r\\nThree\\r\\n' >>"$2";; empty) : >"$2";; *) exit 3;; esac"""
    )
    editor = f"{project.programs(edit=script) / 'edit'} --wait"
    project.write("turn", "add")
    hub = Terminal(project, "prl", VISUAL=editor)
    hub.sees("the shop")
    hub.type("/kanban describe Cache\r")
    hub.sees("› One\n  Two", "Ctrl+G")
    hub.type(ctrl("g"))
    hub.sees("› One\n  Two\n  Three")
    hub.type(ctrl("j"), "Four\r")
    hub.sees("Described", without=["Ctrl+G"])
    assert project.read("KANBAN.md") == f"{PLAN}\tThree\n\tFour\n"
    hub.type("/kanban describe Cache\r")
    hub.sees("Ctrl+G")
    hub.type("lost", ESCAPE)
    hub.sees("Cancelled.")

    project.write("turn", "fail")
    once = Terminal(project, "prl", "kanban", "describe", "Cache", EDITOR=editor)
    once.type("e\r")
    once.sees("    Four\n", "ended with 3, so the text is as it was")
    project.write("turn", "empty")
    once.type("e\r\r")
    assert once.ended() == 0
    assert project.read("KANBAN.md") == "## To do\n\n- [ ] Cache\n"
