"""A worktree whose folder went to the trash, and was put back."""

import shutil

import pytest

from tests.support.project import rows
from tests.support.worktrees import WorktreeTask

DOUBT = "may be an earlier copy"


@pytest.fixture
def task(project):
    """In the trash, with an agent's edit and with what the journal cannot bring back."""
    project.commit({"app.py": rows(3), "other.py": rows(2)})
    task = WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5).done()
    (task.folder / "link").symlink_to("app.py")
    shutil.copytree(task.folder, project.home / "trash", symlinks=True)
    shutil.rmtree(task.folder)
    return task


def put_back(project, task):
    shutil.rmtree(task.folder, ignore_errors=True)
    (project.home / "trash").rename(task.folder)


def forget(project, task, how):
    if how == "pruned":
        project.git("worktree", "prune")
    else:
        project.run("open", task.name)


def assert_merges(project, task, *flags):
    project.run("finish", task.name, "--merge", *flags)
    assert (project.read("app.py"), project.read("other.py")) == (rows(3, r1=5), rows(2))
    assert (project.root / "link").is_symlink()
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list(task.folder.parent.iterdir())


def test_one_that_git_still_knows_needs_no_question(project, task):
    project.prl("diff", task.alias)
    put_back(project, task)
    assert project.data("comment", "app.py:2", "why", cwd=task.folder)["to"] == [task.alias]
    assert_merges(project, task)


@pytest.mark.parametrize("is_watched", [True, False])
@pytest.mark.parametrize("how", ["pruned", "restored"])
def test_one_that_git_forgot_is_linked_again_with_its_files_and_authors(project, task, how, is_watched):
    forget(project, task, how)
    if not is_watched:
        project.end_sidecar()
    put_back(project, task)
    assert f"/finish {task.name}" in project.prl("diff", task.alias).stderr
    assert DOUBT in project.prl("finish", task.name, "--merge").stderr
    assert project.read("app.py") == rows(3)
    assert task.git("status", "--short", "--branch") == f"## {task.branch}\n M app.py\n?? link\n"
    assert project.data("comment", "app.py:2", "why", cwd=task.folder)["to"] == [task.alias]
    assert_merges(project, task, "--yes")


def test_an_earlier_copy_does_not_undo_later_commits_unasked(project, task):
    project.run("open", task.name)
    (task.folder / "other.py").write_text("later\n")
    task.git("commit", "--quiet", "--all", "--message=Later")
    tip = task.git("rev-parse", "HEAD")
    put_back(project, task)
    for way in ("--merge", "--squash", "--push"):
        assert DOUBT in project.prl("finish", task.name, way).stderr
        project.end_sidecar()
    assert task.git("rev-parse", "HEAD") == tip
    task.git("checkout", "other.py")
    project.run("finish", task.name, "--merge", "--yes")
    assert project.read("other.py") == "later\n"


def test_no_other_worktree_is_rewritten(project, task):
    project.git("worktree", "prune")
    other = project.home / "other"
    project.git("worktree", "add", "--quiet", "-b", "other", str(other))
    (other / ".git").write_text("gitdir: /elsewhere\n")
    put_back(project, task)
    project.run("open", task.name)
    assert task.git("branch", "--show-current") == f"{task.branch}\n"
    assert (other / ".git").read_text() == "gitdir: /elsewhere\n"


@pytest.mark.parametrize("text", ["", "gitdir: /elsewhere/.git/worktrees/other\n"])
def test_a_folder_that_is_not_known_to_be_a_copy_is_set_aside(project, task, text):
    (project.home / "trash/.git").write_text(text)
    put_back(project, task)
    kept = project.state / "kept" / task.name / "folder"
    assert f"What was in its place is in {kept}." in project.run("finish", task.name)
    assert (kept / "link").is_symlink()
    assert task.read("app.py") == rows(3, r1=5)
