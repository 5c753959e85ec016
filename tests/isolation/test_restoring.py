"""A worktree whose folder was deleted by hand."""

import contextlib
import shutil
import signal
import subprocess

import pytest

from tests.support.project import eventually, is_running, rows
from tests.support.worktrees import WorktreeTask


@pytest.fixture
def task(project):
    project.commit({"app.py": rows(3), "other.py": rows(2), "slow.txt": "slow\n"})
    return WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5)


def merge(project, task, *flags):
    """Returns what was said, and the files that the merge changed."""
    said = project.run("finish", task.name, "--merge", *flags)
    start = project.git("rev-list", "--max-parents=0", "@")
    assert project.read("app.py") == rows(3, r1=5)
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list(task.folder.parent.iterdir())
    return said, project.git("diff", "--no-renames", "--name-status", start.strip()).split()


def refused(project, task, way="--merge"):
    """Returns why."""
    before, done = project.git("rev-parse", "@", task.branch), project.prl("finish", task.name, way)
    assert (done.returncode, project.git("rev-parse", "@", task.branch)) == (1, before)
    return done.stderr


@contextlib.contextmanager
def a_command_runs(project, agent):
    running = project.home / "running"
    agent.begin("run_command", command=f"touch {running}; while [ -e {running} ]; do sleep 0.02; done")
    eventually(running.exists)
    yield
    running.unlink()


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
    task.done()
    if not is_watched:
        project.end_sidecar()
    shutil.rmtree(task.folder)
    if not is_watched:
        project.git("worktree", "prune")
    assert project.data("agents")["agents"][0]["worktree"] == task.name
    said, changed = merge(project, task)
    assert "had been deleted" in said
    assert changed == ["M", "app.py", "D", "other.py"]


def test_an_agent_that_goes_on_writing_loses_nothing(project, task):
    shutil.rmtree(task.folder)
    task.agent.call("write_file", path="late.txt", content="late")
    task.done()
    assert merge(project, task)[1] == ["M", "app.py", "A", "late.txt"]
    assert project.read("late.txt") == "late"


@pytest.mark.parametrize("how", ["deleted", "moved to the trash", "still being deleted"])
def test_a_command_that_ran_meanwhile_is_not_taken_to_have_deleted_the_files(project, task, how):
    task.agent.call("read_file", path="other.py")
    with a_command_runs(project, task.agent):
        if how == "deleted":
            shutil.rmtree(task.folder)
        elif how == "moved to the trash":
            task.folder.rename(project.home / "trash")
        else:
            (task.folder / "app.py").unlink()
    task.done()
    shutil.rmtree(task.folder, ignore_errors=True)
    if how == "still being deleted":
        assert "maybe with the folder, and are back: app.py." in refused(project, task)
    assert merge(project, task, "--yes")[1] == ["M", "app.py"]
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


@pytest.mark.parametrize("when", ["idle", "with no sidecar", "during a command"])
def test_an_emptied_folder_is_not_merged_or_pushed_unasked_and_its_work_can_come_back(project, task, when):
    with a_command_runs(project, task.agent) if when == "during a command" else contextlib.nullcontext():
        if when != "during a command":
            task.done()
        if when == "with no sidecar":
            project.end_sidecar()
        subprocess.run("rm -rf ./*", shell=True, cwd=task.folder, check=True)
    if when == "during a command":
        task.done()
    for way in ("--merge", "--squash", "--push", "--resolve"):
        assert "Most of its files are gone: app.py, other.py, slow.txt." in refused(project, task, way)
    project.end_sidecar()
    task.folder.rename(project.home / "trash")
    assert merge(project, task, "--yes")[1] == ["M", "app.py"]


@pytest.mark.parametrize("how", ["git rm", "delete_file", "mv", "rm"])
def test_most_files_may_go_if_that_is_plainly_meant_or_accepted(project, task, how):
    for path in ("other.py", "slow.txt"):
        task.agent.call("read_file", path=path)
        if how == "delete_file":
            task.agent.call("delete_file", path=path)
        else:
            task.agent.call("run_command", command=f"{how} {path}" + f" {path}.old" * (how == "mv"))
    task.done()
    if how == "rm":
        assert "Most of its files" in project.data("finish", task.name)["doubts"][0]
        assert project.data("finish", task.name, "--yes")["doubts"] == []
        project.end_sidecar()
    assert merge(project, task)[1].count("D") == 2


@pytest.mark.parametrize("command", [("undo", "a1"), ("revert", "bad.py:1")])
def test_a_new_file_that_the_human_took_back_stays_away(project, task, command):
    task.agent.call("write_file", path="bad.py", content="bad\n")
    task.done()
    project.run(*command, cwd=task.folder)
    shutil.rmtree(task.folder)
    assert merge(project, task)[1] == ["M", "app.py"]


def test_a_renamed_file_comes_back_under_its_new_name_and_a_successor_under_the_old(project, task):
    task.agent.call("run_command", command="mv other.py new.py; mv slow.txt fast.txt")
    task.agent.call("write_file", path="slow.txt", content="again\n")
    task.done()
    shutil.rmtree(task.folder)
    project.prl("diff", task.alias)
    changed = " ".join(merge(project, task)[1])
    assert changed == "M app.py A fast.txt A new.py D other.py M slow.txt"


def test_a_commands_deletion_before_an_unseen_loss_is_asked_about_and_its_text_kept(project, task):
    task.agent.call("run_command", command="echo mine >> other.py")
    task.agent.call("run_command", command="rm other.py")
    task.done()
    project.end_sidecar(signal.SIGKILL)
    shutil.rmtree(task.folder)
    assert "A command had deleted these, and they stay so: other.py." in refused(project, task)
    assert (project.state / "kept" / task.name / "other.py").read_text() == rows(2) + "mine\n"
    project.end_sidecar()
    assert "they stay so" in refused(project, task)
    assert merge(project, task, "--yes")[1] == ["M", "app.py", "D", "other.py"]


def test_it_can_be_lost_twice(project, task):
    with a_command_runs(project, task.agent):
        (task.folder / "app.py").unlink()
    task.done()
    shutil.rmtree(task.folder)
    project.run("open", task.name)
    project.end_sidecar()
    shutil.rmtree(task.folder)
    assert merge(project, task, "--yes")[1] == ["M", "app.py"]


@pytest.mark.parametrize("place", ["--detach", "-bside"])
def test_it_comes_back_where_its_head_stood(project, task, place):
    task.done()
    task.git("checkout", "--quiet", place)
    task.git("commit", "--quiet", "--all", "--message=Work")
    commit = task.git("rev-parse", "HEAD")
    shutil.rmtree(task.folder)
    assert f"Switch it back to {task.branch}" in refused(project, task)
    assert task.git("rev-parse", "HEAD") == commit


def test_missing_commits_and_files_hold_up_the_merge(project, task):
    task.agent.call("run_command", command="git commit -qam one; head -c 9000000 /dev/zero > big.bin")
    task.done()
    shutil.rmtree(task.folder)
    project.git("worktree", "prune")
    project.git("branch", "-D", task.branch)
    said = project.prl("finish", task.name, "--merge").stderr
    assert "its commits are missing" in said
    assert "does not hold the changes of big.bin" in said
    assert task.folder.exists()


def test_many_edits_after_a_commit_come_back(project, task):
    task.agent.call("run_command", command="git commit -qam one")
    for number in range(18):
        task.agent.call("run_command", command=f"echo more_{number} = 1 >> app.py")
    task.done()
    latest = task.read("app.py")
    shutil.rmtree(task.folder)
    project.run("finish", task.name, "--merge")
    assert project.read("app.py") == latest


def test_a_repository_in_the_home_folder_does_not_stand_in_for_it(project, task):
    project.git("-C", str(project.home), "init", "--quiet")
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    project.git(
        "-C", str(project.home), *identity, "commit", "--quiet", "--allow-empty", "--message=Dotfiles"
    )
    shutil.rmtree(task.folder)
    task.agent.call("write_file", path="late.txt", content="late")
    project.git("worktree", "prune")
    task.agent.call("run_command", command="true")
    task.done()
    assert merge(project, task, "--yes")[1] == ["M", "app.py", "A", "late.txt"]


def test_a_program_that_keeps_making_the_folder_only_delays_it(project, task):
    task.done()
    shutil.rmtree(task.folder)
    real, bin_folder = shutil.which("git"), project.home / "bin"
    bin_folder.mkdir(exist_ok=True)
    (bin_folder / "git").write_text(
        f"#!/bin/sh\ncase \"$*\" in *'worktree move'*) mkdir -p '{task.folder}';; esac\nexec {real} \"$@\"\n"
    )
    (bin_folder / "git").chmod(0o755)
    path, project.env["PATH"] = project.env["PATH"], f"{bin_folder}:{project.env['PATH']}"
    assert "a program keeps making it again" in refused(project, task)
    (bin_folder / "git").unlink()
    project.env["PATH"] = path
    assert merge(project, task)[1] == ["M", "app.py"]


def test_a_locked_one_comes_back_and_what_was_said_outlasts_a_refusal(project, task):
    task.done()
    project.end_sidecar()
    project.git("worktree", "lock", str(task.folder))
    (task.folder / "mine.txt").write_text("mine\n")
    (task.folder / ".git").unlink()
    project.write("app.py", rows(3, r2=9))
    assert "app.py" in refused(project, task)
    project.git("checkout", "app.py")
    kept = project.state / "kept" / task.name / "folder"
    assert f"What was in its place is in {kept}." in merge(project, task)[0]
    assert (kept / "mine.txt").read_text() == "mine\n"


@pytest.mark.parametrize("is_pruned", [False, True])
def test_an_unfinished_merge_is_asked_about(project, task, is_pruned):
    task.done()
    task.git("commit", "--quiet", "--all", "--message=Work")
    task.git("switch", "--quiet", "--create", "side", "main")
    (task.folder / "app.py").write_text(rows(3, r1=9))
    task.git("commit", "--quiet", "--all", "--message=Side")
    task.git("switch", "--quiet", task.branch)
    with pytest.raises(subprocess.CalledProcessError):
        task.git("merge", "side")
    project.run("diff", task.alias)
    shutil.rmtree(task.folder)
    if is_pruned:
        project.git("worktree", "prune")
    said = refused(project, task)
    assert "These hold conflict markers: app.py." in said
    assert ("in the midst of a merge" in said) != is_pruned


@pytest.mark.parametrize("place", ["--detach", "-bside"])
def test_work_that_was_committed_off_its_branch_is_kept_after_a_prune(project, task, place):
    task.done()
    task.git("checkout", "--quiet", place)
    task.git("commit", "--quiet", "--all", "--message=Work")
    project.run("diff", task.alias)
    shutil.rmtree(task.folder)
    project.git("worktree", "prune")
    assert "The branch has other versions of app.py" in refused(project, task)
    assert (project.state / "kept" / task.name / "app.py").read_text() == rows(3, r1=5)


def test_a_submodules_unpushed_commits_are_kept_and_asked_about(project, task):
    task.done()
    task.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(project.root), "lib")
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    task.git("-C", "lib", *identity, "commit", "--quiet", "--allow-empty", "--message=Unpushed")
    commit = task.git("-C", "lib", "rev-parse", "HEAD").strip()
    task.git("commit", "--quiet", "--all", "--message=Add lib")
    shutil.rmtree(task.folder)
    kept = project.state / "kept" / task.name / "submodules"
    assert f"never pushed. They are in {kept}." in refused(project, task)
    project.git("fetch", "--quiet", "--no-recurse-submodules", str(kept / "lib"), "HEAD")
    assert project.git("rev-parse", "FETCH_HEAD").strip() == commit
