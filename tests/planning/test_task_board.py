"""The board, through real sidecars."""

import contextlib
import itertools
import os
import signal
import threading

import pytest

from parallel_sidecar.protocol.link import is_served, locate
from tests.support.deck import SLUG, Panel
from tests.support.gh import GitHub, hears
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
    assert "Paint (a2)  wants to run a command" in human.text("/tasks")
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


def test_a_result_is_seen_by_looking_at_it_but_not_in_a_list_or_a_headless_run(project, arrive):
    project.commit({"app.py": rows(9)})
    github = GitHub(project)
    task = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    human = arrive()
    (changed,) = human.run("/changes")["rows"]
    assert (changed["label"], changed["actions"][0]["command"]) == (task.name, f"/diff {task.name}")
    human.text("/agents a1")
    human.failure("/finish fix-the-total --sideways")
    arrive(headless=True).text("/diff fix-the-total")
    assert lanes(human) == [("fix-the-total", "needs-you")]
    human.text("/diff fix-the-total")
    assert lanes(human) == [("fix-the-total", "stopped")]

    human.text("/send a1 Once more")
    task.done()
    eventually(lambda: lanes(human) == [("fix-the-total", "needs-you")], "the next result")
    human.text("/pr fix-the-total --yes")
    assert lanes(human) == [("fix-the-total", "in-pull-request")]
    assert f"/pull/{github.pull['number']}" in human.text("/show-task fix-the-total")


def test_a_deliberation_is_one_task_whose_question_needs_you_and_whose_turns_are_no_news(project, arrive):
    panel, may_go_on = Panel(project), threading.Semaphore(0)
    for name, kind in itertools.product(panel.names, ("analysis", "review")):
        panel.says[name, kind] = lambda _: may_go_on.acquire(timeout=60) and None
    human = arrive()
    human.text("/deliberate --track=fast Cache the totals")
    eventually(lambda: sum(kind == "analysis" for _, kind in list(panel.requests)) == 3, "the analyses")
    assert lanes(human) == [(SLUG, "working")]
    assert SLUG in human.text("/show-task a2")
    may_go_on.release(3)
    follows(human, ["needs-you"])
    assert human.run("/next-task")["topic"] == "deck"
    human.text(f"/snooze {SLUG} 1h")
    assert lanes(human) == [(SLUG, "snoozed")]
    human.text(f"/unsnooze {SLUG}")

    human.text(f"/deck answer {SLUG} Approve")
    eventually(lambda: any(kind == "review" for _, kind in list(panel.requests)), "the code review")
    (task,) = human.data("/tasks")["tasks"]
    assert (task["lane"], task["branch"], task["isUnseen"]) == ("working", f"feature/{SLUG}", False)
    may_go_on.release(3)
    hears(human, SLUG)
    assert lanes(human) == [(SLUG, "needs-you")]
    states = [one["params"] for one in human.heard if one["method"] == "parallel/state"]
    ended = [agent for state in states for agent in state["agents"] if "endedAt" in agent]
    assert ended and all(agent["announced"] for agent in ended)
