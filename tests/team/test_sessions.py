import contextlib
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import eventually, rows, set_row
from tests.support.tree import open_tree


def aliases(project):
    return [agent["alias"] for agent in project.data("agents")["agents"]]


def test_sessions_last_across_restarts_and_an_agent_is_restored_as_it_was(project):
    first = project.model.puppet("Think")
    project.run("ask", "--model=big Think")
    first.call("post_note", to="all", content="An old note")
    project.run("save", "Before", "lunch")
    assert "--force" in project.prl("session", "new").stderr
    project.run("session", "new", "--force")
    project.end_sidecar()
    assert aliases(project) == [] and project.run("notes") == "No notes yet.\n"
    assert [(one["name"], one["current"]) for one in project.data("sessions")["sessions"]] == [
        (None, True),
        ("Before lunch", False),
    ]
    project.run("session", "latest")
    assert aliases(project) == ["a1"]
    project.run("restore", "a1")
    request = first.interrupted()
    assert request.body["model"] == "big" and "An old note" in str(request.body)
    assert "Refused" in first.call("write_file", path="a", content="")


def test_an_editor_is_asked_before_a_switch_stops_agents_and_is_offered_them_afterwards(project, arrive):
    project.agent("Work", name="Limits")
    assert "/session new --force" in arrive().failure("/session new")
    editor = arrive(terminal=False)
    assert "Limits (a1)" in editor.run("/session new")["body"]
    editor.reply("no")
    assert project.data("agents")["agents"][0]["state"] == "working"
    assert editor.completions("/restore ") == []
    editor.run("/session new")
    assert editor.reply("yes")["data"] == {"session": 2}
    assert editor.completions("/restore ") == ["a1"]


def test_pruning_drops_old_agents_but_never_the_authors_of_uncommitted_lines(project):
    project.commit({"app.py": rows(9)})
    project.configure(historyMegabytes=1)
    writer, talker = project.agent("Write"), project.agent("Talk")
    writer.call("read_file", path="app.py")
    writer.call("edit_file", **set_row(3, 1))
    writer.finish()
    talker.respond(
        completion(calls=[("task_complete", {"summary": "Said.", "loose_ends": ["x" * 2_000_000]})])
    )
    project.ended("a2")
    project.end_sidecar()
    project.agent("Later").finish()
    project.ended("a3")
    project.end_sidecar()
    assert aliases(project) == ["a1", "a3"] and (project.state / "journal.sqlite").stat().st_size < 1 << 20
    assert "pruned" in project.prl("restore", "a2").stderr
    project.run("undo", "a1")
    assert project.read("app.py") == rows(9)


def test_age_prunes_agents_outside_saved_sessions(project):
    for number, task in enumerate(("Saved", "Unsaved"), 1):
        project.agent(task).finish()
        project.ended(f"a{number}")
        project.run(*(["save"] if task == "Saved" else ["status"]))
        project.run("session", "new")
    project.end_sidecar()
    with contextlib.closing(sqlite3.connect(project.state / "journal.sqlite")) as journal, journal:
        journal.execute(
            "UPDATE events SET body = json_set(body, '$.at', json_extract(body, '$.at') - 40 * 86400)"
        )
        journal.execute("DELETE FROM checkpoints")
    project.agent("Today").finish()
    project.ended("a3")
    assert sorted(alias for one in project.data("sessions")["sessions"] for alias in one["agents"]) == [
        "a1",
        "a3",
    ]


def keep_busy(puppet, path, steps):
    """Rewrites a whole file again and again. Each version's lines all carry one number."""
    with contextlib.suppress(ParallelError):
        puppet.call("read_file", path=path)
        while steps.is_open:
            puppet.call("write_file", path=path, content=f"{path} {random.getrandbits(64):020d}\n" * 2000)
            steps.release()


async def test_sigkill_at_random_moments_tears_nothing_and_leaves_every_change_its_author(project):
    paths = [f"{name}.txt" for name in "abc"]
    project.commit({path: f"{path} {0:020d}\n" * 2000 for path in paths})
    chance = random.Random(0)
    for round_ in range(int(os.environ.get("PARALLEL_TEST_KILLS", "6"))):
        steps = threading.Semaphore(0)
        steps.is_open = True
        for path in paths:
            puppet = project.model.puppet(f"{round_} {path}")
            threading.Thread(target=keep_busy, args=(puppet, path, steps), daemon=True).start()
        run = project.spawn(
            "prl", "--headless", *(f"{round_} {path}" for path in paths), stderr=subprocess.DEVNULL
        )
        for _ in range(chance.randint(3, 12)):
            assert steps.acquire(timeout=60)
        time.sleep(chance.random() * 0.03)  # Not a wait for anything: this picks the moment.
        project.end_sidecar(signal.SIGKILL)
        steps.is_open = False
        run.wait()
        async with open_tree(project.root, project.home, project.state) as tree:
            assert tree.journal._sql("PRAGMA quick_check").fetchone() == ("ok",)
            for path in paths:
                lines = project.read(path).splitlines()
                assert len(lines) == 2000 and len(set(lines)) == 1, round_
                is_changed = not lines[0].endswith("0" * 20)
                hunks = [(span.start, span.end, span.agent) for span in await tree.hunks(path)]
                assert hunks == [(0, 2000, True)] * is_changed, round_
        assert sorted(os.listdir(project.root)) == [".git", *paths]
    eventually(lambda: project.data("prompts")["prompts"][0]["topic"] == "restore")
