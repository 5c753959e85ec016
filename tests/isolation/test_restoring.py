"""A worktree whose folder was deleted by hand."""

import shutil
import signal

import pytest

from tests.support.project import eventually, is_running, rows
from tests.support.worktrees import WorktreeTask


@pytest.fixture
def task(project):
    project.commit({"app.py": rows(3), "other.py": rows(2), "slow.txt": "slow\n"})
    return WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5)


def merge(project, task):
    """Returns what was said, and the files that the merge changed."""
    said, start = project.run("finish", task.name, "--merge"), project.git("rev-list", "--max-parents=0", "@")
    assert project.read("app.py") == rows(3, r1=5)
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list(task.folder.parent.iterdir())
    return said, project.git("diff", "--name-status", start.strip()).split()


def during_checkout(project, script):
    """Runs a script once, when git has written `app.py` and not yet `slow.txt`."""
    mark = project.home / "ran"
    project.write(".git/info/attributes", "slow.txt filter=slow\n")
    project.git("config", "filter.slow.smudge", f"test -e '{mark}' || {{ touch '{mark}'; {script}; }}; cat")


@pytest.mark.parametrize("is_watched", [True, False])
def test_it_comes_back_with_its_uncommitted_work_and_what_the_agent_deleted_stays_so(
    project, task, is_watched
):
    task.agent.call("read_file", path="other.py")
    task.agent.call("delete_file", path="other.py")
    if not is_watched:
        task.agent.call("run_command", command="rm slow.txt")
    task.done()
    if not is_watched:
        project.end_sidecar()
    shutil.rmtree(task.folder)
    if not is_watched:
        project.git("worktree", "prune")
    assert project.data("agents")["agents"][0]["worktree"] == task.name
    said, changed = merge(project, task)
    assert "had been deleted" in said
    assert changed == ["M", "app.py", "D", "other.py", *["D", "slow.txt"] * (not is_watched)]


def test_an_agent_that_goes_on_writing_loses_nothing(project, task):
    shutil.rmtree(task.folder)
    task.agent.call("write_file", path="late.txt", content="late")
    task.done()
    assert merge(project, task)[1] == ["M", "app.py", "A", "late.txt"]
    assert project.read("late.txt") == "late"


@pytest.mark.parametrize("how", ["deleted", "moved to the trash", "still being deleted"])
def test_a_command_that_ran_meanwhile_is_not_taken_to_have_deleted_the_files(project, task, how):
    task.agent.call("read_file", path="other.py")
    running = project.home / "running"
    task.agent.begin("run_command", command=f"touch {running}; while [ -e {running} ]; do sleep 0.02; done")
    eventually(running.exists)
    if how == "deleted":
        shutil.rmtree(task.folder)
    elif how == "moved to the trash":
        task.folder.rename(project.home / "trash")
    else:
        for name in ("app.py", "other.py"):
            (task.folder / name).unlink()
    running.unlink()
    task.done()
    shutil.rmtree(task.folder, ignore_errors=True)
    said, changed = merge(project, task)
    assert changed == ["M", "app.py"]
    if how == "still being deleted":  # Otherwise the sidecar may not look until the command has ended.
        assert "a command deleted in the minute before" in said
    assert project.data("comment", "app.py:2", "why")["to"] == [task.alias]


@pytest.mark.parametrize("victim", ["git", "the sidecar"])
def test_a_crash_while_it_comes_back_leaves_no_folder_without_the_work(project, task, victim):
    task.done()
    pid = project.data("status")["pid"]
    shutil.rmtree(task.folder)
    during_checkout(project, f"kill -9 {pid if victim == 'the sidecar' else '$PPID'}")
    assert project.prl("finish", task.name, "--merge").returncode == 1
    eventually(lambda: "locked" not in project.git("worktree", "list"), "git to end")
    assert not task.folder.exists()
    project.end_sidecar(signal.SIGKILL)
    eventually(lambda: not is_running(str(pid)))
    assert merge(project, task)[1] == ["M", "app.py"]


def test_a_look_at_it_while_it_comes_back_does_not_see_the_work_undone(project, task):
    task.done()
    shutil.rmtree(task.folder)
    during_checkout(
        project, f"(cd '{project.root}'; env -i HOME='{project.home}' PATH=\"$PATH\" prl diff a1) >&2"
    )
    assert merge(project, task)[1] == ["M", "app.py"]


def test_no_hook_runs_for_it(project, task):
    task.done()
    shutil.rmtree(task.folder)
    project.write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch '{project.home}/ran'; exit 1\n")
    (project.root / ".git/hooks/post-checkout").chmod(0o755)
    assert merge(project, task)[1] == ["M", "app.py"]
    assert not (project.home / "ran").exists()
