"""The board, through real sidecars."""

import contextlib
import os
import signal

import pytest

from parallel_sidecar.protocol.link import is_served, locate
from tests.support.project import Project, eventually, rows
from tests.support.worktrees import WorktreeTask


def lanes(human, line="/tasks"):
    return [(task["name"], task["lane"]) for task in human.data(line)["tasks"]]


def follows(human, expected):
    """As an open board does, it looks again only when it is told to."""
    while [lane for _, lane in lanes(human)] != expected:
        human.hears("parallel/state")


@pytest.fixture
def neighbour(project, tmp_path):
    """Another workspace of the same user."""
    other = Project(tmp_path / "other")
    other.root = other.root.rename(other.root.with_name("web-site"))
    other.env["HOME"] = project.env["HOME"]
    with contextlib.closing(other):
        yield other


def test_tasks_move_through_the_lanes_and_stay_there_across_a_crash(project, arrive):
    project.commit({"app.py": rows(9)})
    WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    asker, _ = project.agent("Pick a colour", name="Paint"), project.agent("Tidy up")
    asker.begin("run_command", command="touch paint")
    project.prompt()
    human = arrive()
    assert lanes(human) == [("fix-the-total", "needs-you"), ("a2", "needs-you"), ("a3", "working")]
    assert lanes(human, "/tasks COLOUR paint") == [("a2", "needs-you")]
    assert lanes(human, "/tasks --lane=working --here") == [("a3", "working")]
    assert "one of: needs-you, stopped" in human.failure("/tasks --lane=later")

    assert "Merges cleanly" in human.text("/next-task")
    assert human.run("/next-task")["kind"] == "prompt"
    assert lanes(human) == [("a2", "needs-you"), ("fix-the-total", "stopped"), ("a3", "working")]

    human.run("/snooze paint")
    assert "Snoozed Paint (a2) until" in human.reply("1s")["text"]
    assert human.text("/next-task") == "No task needs you."
    follows(human, ["needs-you", "stopped", "working"])
    assert "is no duration" in human.failure("/snooze a2 later")
    assert "neither snoozed nor minimized" in human.failure("/unsnooze a2")

    human.run("/snooze a2 forever")
    human.run("/minimize a3")
    assert human.completions("/unsnooze ") == ["a2", "a3"]
    project.end_sidecar(signal.SIGKILL)
    human = arrive()
    # The minimized one now asks whether to restore it.
    assert lanes(human) == [("a3", "needs-you"), ("fix-the-total", "stopped"), ("a2", "snoozed")]
    human.run("/unsnooze a2")
    human.run("/finish fix-the-total --merge")
    assert sorted(lanes(human)) == [("a2", "needs-you"), ("a3", "needs-you")]


def test_another_workspace_is_followed_and_changed_but_neither_waited_for_nor_kept_alive(
    project, neighbour, arrive
):
    human = arrive()
    assert lanes(human) == []
    neighbour.env["PARALLEL_IDLE_SECONDS"] = "1"
    agent, keeper = neighbour.agent("Write the page"), neighbour.agent("Keep busy")
    follows(human, ["working", "working"])
    agent.finish("Wrote it.")
    follows(human, ["needs-you", "working"])
    assert "a1 in web-site  done: Wrote it." in human.text("/tasks web-site")
    assert lanes(human, "/tasks --here") == []

    shown = human.run("/next-task")
    assert human.act("Open its workspace", among=shown)["folder"] == str(neighbour.root)
    human.act("Mark as seen", among=shown)
    human.text("/snooze a2@web-site 1h")
    assert [task["lane"] for task in neighbour.data("tasks")["tasks"]] == ["stopped", "snoozed"]
    assert "is not on the board" in human.failure("/seen a7@web-site")
    assert "There is: web-site" in human.failure("/seen a1@shop")

    pid = neighbour.data("status")["pid"]
    project.end_sidecar()
    os.kill(pid, signal.SIGSTOP)
    try:
        human = arrive()
        assert human.data("/tasks")["problems"] == ["web-site is not answering"]
    finally:
        os.kill(pid, signal.SIGCONT)
    follows(human, ["stopped", "snoozed"])

    keeper.finish()
    eventually(lambda: not lanes(human) and not is_served(locate(neighbour.root)), "it to leave when idle")


def test_a_workspace_that_runs_under_another_home_is_not_asked(project, neighbour):
    neighbour.state.mkdir(parents=True)
    neighbour.env["HOME"] = str(neighbour.home)
    neighbour.agent("Write the page")
    assert project.data("tasks") == {"tasks": [], "problems": []}
