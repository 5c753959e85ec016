"""A worktree whose folder went to the trash, and was put back."""

import shutil

import pytest

from tests.support.project import rows
from tests.support.worktrees import WorktreeTask

DOUBT = "may be an earlier copy"


@pytest.fixture
def task(project):
    """With an agent's edit, and a link, which the journal cannot bring back."""
    project.commit({"app.py": rows(3), "other.py": rows(2)})
    task = WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5).done()
    (task.folder / "link").symlink_to("app.py")
    return task


def trash(project, folder):
    shutil.copytree(folder, project.home / "trash", symlinks=True)
    shutil.rmtree(folder)


def put_back(project, folder):
    shutil.rmtree(folder, ignore_errors=True)
    (project.home / "trash").rename(folder)


def kept(project, task):
    return project.state / "kept" / task.name / "folder"


def assert_merges(project, task, *flags):
    project.run("finish", task.name, "--merge", *flags)
    assert project.read("app.py") == rows(3, r1=5)
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list(task.folder.parent.iterdir())


def test_one_that_git_still_knows_needs_no_question(project, task):
    trash(project, task.folder)
    project.prl("diff", task.alias)
    put_back(project, task.folder)
    assert project.data("comment", "app.py:2", "why", cwd=task.folder)["to"] == [task.alias]
    assert_merges(project, task)
    assert (project.root / "link").is_symlink()


@pytest.mark.parametrize("is_watched", [True, False])
@pytest.mark.parametrize("how", ["pruned", "restored"])
def test_one_that_git_forgot_is_kept_whole_and_asked_about(project, task, how, is_watched):
    trash(project, task.folder)
    project.git("worktree", "prune") if how == "pruned" else project.run("open", task.name)
    if not is_watched:
        project.end_sidecar()
    put_back(project, task.folder)
    assert f"lost its link to git. /finish {task.name}" in project.prl("diff", task.alias).stderr
    assert "Git no longer knows" in project.prl("agents", cwd=task.folder).stderr
    said = project.prl("finish", task.name, "--merge").stderr
    assert DOUBT in said and str(kept(project, task).parent) in said
    assert project.read("app.py") == rows(3)
    assert project.data("comment", "app.py:2", "why", cwd=task.folder)["to"] == [task.alias]
    assert_merges(project, task, "--yes")
    assert (kept(project, task) / "link").is_symlink()


@pytest.mark.parametrize("losses", [0, 1, 2])
def test_an_earlier_copy_undoes_no_later_work(project, task, losses):
    """Git gives a dropped entry's name out again, which must not make an old copy valid."""
    shutil.rmtree(task.folder)
    project.run("open", task.name)
    trash(project, task.folder)
    for _ in range(losses):
        project.run("open", task.name)
        shutil.rmtree(task.folder)
    project.git("worktree", "prune")
    project.run("open", task.name)
    (task.folder / "other.py").write_text("committed\n")
    task.git("commit", "--quiet", "other.py", "--message=Later")
    agent = project.model.puppet("Add a file")
    alias = project.data("task", "--yolo", "Add a file", cwd=task.folder)["alias"]
    agent.call("write_file", path="new.py", content="uncommitted\n")
    agent.finish()
    project.ended(alias)
    put_back(project, task.folder)
    assert DOUBT in project.prl("finish", task.name, "--merge").stderr
    assert_merges(project, task, "--yes")
    assert (project.read("other.py"), project.read("new.py")) == ("committed\n", "uncommitted\n")


@pytest.mark.parametrize("place", ["fix", "deep/down/fix"])
def test_a_copy_that_was_moved_into_the_restored_folder_is_not_merged_unasked(project, task, place):
    trash(project, task.folder)
    project.run("open", task.name)
    (task.folder / place).parent.mkdir(parents=True, exist_ok=True)
    (project.home / "trash").rename(task.folder / place)
    assert f"would be committed too: {place}." in project.prl("finish", task.name, "--merge").stderr
    shutil.rmtree(task.folder / place)
    assert_merges(project, task)


def test_an_agent_that_reads_the_earlier_copy_undoes_nothing(project):
    project.commit({"app.py": rows(3)})
    task = WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5)
    trash(project, task.folder)
    project.run("open", task.name)
    task.set_row(2, 7)
    put_back(project, task.folder)
    assert "has lost its link to git" in task.agent.call("read_file", path="app.py")
    task.done()
    project.run("finish", task.name, "--merge", "--yes")
    assert project.read("app.py") == rows(3, r1=5, r2=7)


@pytest.mark.parametrize("command", ["open", "shell"])
def test_the_human_hears_where_the_copy_went_and_can_copy_all_of_it_back(project, task, command):
    trash(project, task.folder)
    project.git("worktree", "prune")
    put_back(project, task.folder)
    done = project.prl(command, task.name)
    assert done.stdout == f"{task.folder}\n"
    assert str(kept(project, task)) in done.stderr
    shutil.copytree(kept(project, task), task.folder, symlinks=True, dirs_exist_ok=True)
    assert_merges(project, task, "--yes")
    assert (project.root / "link").is_symlink()


def test_discarding_keeps_the_copy_and_leaves_no_worktree(project, task):
    task.git("commit", "--quiet", "--all", "--message=Work")
    project.run("diff", task.alias)
    trash(project, task.folder)
    project.run("open", task.name)
    put_back(project, task.folder)
    assert str(kept(project, task)) in project.run("finish", task.name, "--discard", "--yes")
    assert (kept(project, task) / "link").is_symlink()
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_a_branch_that_is_checked_out_elsewhere_only_delays_it(project, task):
    trash(project, task.folder)
    project.git("worktree", "prune")
    project.git("switch", "--quiet", task.branch)
    put_back(project, task.folder)
    assert "Switch that to another branch" in project.prl("finish", task.name).stderr
    project.git("switch", "--quiet", "main")
    assert_merges(project, task, "--yes")


def test_an_imported_one_does_not_pass_for_the_worktree_that_took_its_entry(project):
    project.commit({"app.py": rows(3)})
    one, two = project.home / "one/shop", project.home / "two/shop"
    project.git("worktree", "add", "--quiet", "-b", "one", str(one))
    project.run("import", str(one))
    trash(project, one)
    project.git("worktree", "prune")
    project.git("worktree", "add", "--quiet", "-b", "two", str(two))
    put_back(project, one)
    assert f"{one} is not a worktree any more." in project.prl("finish", "one", "--merge").stderr
    assert (one / "app.py").read_text() == rows(3)
