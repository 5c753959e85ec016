"""A worktree task's end, with real git."""

import contextlib
import copy
import shutil
import signal

import pytest

from tests.support.human import Human
from tests.support.project import eventually, is_running, rows, set_row
from tests.support.worktrees import WorktreeTask, add_remote


@pytest.fixture
def task(project):
    project.commit({"app.py": rows(30), "other.py": rows(3), ".gitignore": ".env\n"})
    return WorktreeTask(project, "Fix the total").set_row(1, 5).done()


def everything(git):
    return [
        git(*words.split()) for words in ("rev-parse HEAD", "status --porcelain", "diff", "diff --cached")
    ]


def test_a_merge_takes_uncommitted_work_keeps_its_author_and_removes_the_worktree(project, task, arrive):
    assert project.read("app.py") == rows(30)
    assert not task.folder.is_relative_to(project.root)
    (task.folder / "by hand.txt").write_text("mine\n")
    human = arrive()
    shown = human.text("/finish fix-the-total")
    assert "Merges cleanly into main" in shown
    assert human.view["data"]["changedFiles"] == ["app.py", "by hand.txt"]
    assert project.git("rev-parse", task.branch) == project.git("rev-parse", "main")

    assert "Merged fix-the-total into main" in human.act("Merge")["text"]
    assert (project.read("app.py"), project.read("by hand.txt")) == (rows(30, r1=5), "mine\n")
    assert not project.git("status", "--porcelain")
    assert not task.folder.exists()
    assert project.git("branch", "--format=%(refname:short)") == "main\n"
    assert human.data("/comment app.py:2 why")["to"] == ["a1"]
    assert "was merged" in human.failure("/send a1 more")
    assert "it was merged" in human.failure("/finish fix-the-total")


def test_a_squash_is_one_commit_with_the_given_message_and_spares_a_dirty_main_tree(project, task):
    task.git("commit", "--quiet", "--all", "--message=First")
    (task.folder / "new.py").write_text("new\n")
    project.commit({"app.py": rows(30, r20=7)})
    project.write("other.py", rows(3, r0=1))
    project.git("add", "other.py")
    project.write("other.py", rows(3, r0=2))
    project.write("untracked.txt", "mine")
    before = everything(project.git)
    project.run("finish", task.name, "--squash", "Total", "and", "more")
    assert project.git("log", "-1", "--format=%s %P") == f"Total and more {before[0]}"
    assert (project.read("app.py"), project.read("new.py")) == (rows(30, r1=5, r20=7), "new\n")
    assert everything(project.git)[1:] == before[1:]


@pytest.mark.parametrize("path", ["app.py", "new.py", ".env"])
def test_a_merge_that_would_touch_uncommitted_work_in_the_main_tree_changes_nothing(project, task, path):
    if path != "app.py":
        (task.folder / path).write_text("theirs\n")
        task.git("add", "--force", path)
    project.write(path, mine := rows(30, r25=9))
    before = everything(project.git)
    refused = project.prl("finish", task.name, "--merge")
    assert refused.returncode == 1
    assert path in refused.stderr
    assert path in project.data("finish", task.name)["obstacle"]
    assert (everything(project.git), project.read(path), task.read("app.py")) == (
        before,
        mine,
        rows(30, r1=5),
    )


def test_work_staged_after_a_merge_that_git_refused_is_not_taken_for_gits_own(project, task):
    (task.folder / "other.py").write_text(rows(4))
    (hook := project.root / ".git/hooks/reference-transaction").write_text("#!/bin/sh\n! grep -q ORIG_HEAD\n")
    task.git("commit", "--quiet", "--all", "--message=Work")
    hook.chmod(0o755)
    assert "git merge failed" in project.prl("finish", task.name, "--merge").stderr
    hook.unlink()
    project.write("other.py", "staged\n")
    project.git("add", "other.py")
    project.write("other.py", rows(3))
    assert "uncommitted work in other.py" in project.prl("finish", task.name, "--merge").stderr
    assert project.git("show", ":other.py") == "staged\n"


def test_commit_is_advised_only_while_an_agents_lines_are_in_the_way(project, task, arrive):
    agent, human = project.agent("Raise it"), arrive()
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(20, 1))
    agent.finish()
    project.ended("a2")
    project.write("app.py", rows(30, r20=1, r28=2))
    assert "/commit takes" in human.text(f"/finish {task.name}")
    human.text("/commit a2")
    assert "Commit that first." in human.text(f"/finish {task.name}")


def test_removal_keeps_the_work_that_git_does_not_see(project):
    project.commit({"app.py": rows(3), "site.ini": "a\n", ".gitignore": "local/\n*.log\n"})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    project.git("commit", "--quiet", "--message=Module")
    task = WorktreeTask(project, "Fix the total").set_row(1, 5)
    task.agent.call("write_file", path="local/tool.py", content="mine")
    task.done().git("update-index", "--skip-worktree", "site.ini")
    for name in ("clean", "dirty"):
        task.git("clone", "--quiet", ".", f"local/{name}")
    for path in ("local/.env", "site.ini", "module/new.c", "build.log", "local/dirty/app.py"):
        (task.folder / path).write_text("mine")
    task.git("-C", "local/dirty", "config", "core.fsmonitor", f"touch '{project.home}/ran'; :")
    (task.folder / "local/link").symlink_to(project.root)
    assert "not merged: build.log, local" in project.run("finish", task.name)
    assert ": local/dirty is a repository" in project.prl("finish", task.name, "--merge").stderr
    shutil.rmtree(task.folder / "local/dirty")
    project.run("finish", task.name)
    kept = project.state / "kept" / task.name
    files = {str(file.relative_to(kept)): file.read_text() for file in kept.rglob("*") if file.is_file()}
    assert files == dict.fromkeys(["local/.env", "local/tool.py", "module/new.c", "site.ini"], "mine")
    assert not task.folder.exists()
    assert not (project.home / "ran").exists()
    assert project.read("app.py") == rows(3, r1=5)


def test_looking_and_discarding_run_no_program_that_the_task_has_written(project, task, arrive):
    project.git("config", "core.hooksPath", "hooks")
    program, inner = f"touch '{project.home}/ran'; cat", task.folder / "inner"
    task.git("clone", "--quiet", ".", "inner")
    task.git("add", "--no-warn-embedded-repo", "inner")
    task.git("-C", "inner", "config", "filter.own.clean", program)
    (inner / ".git/info/attributes").write_text("* filter=own\n")
    (inner / "app.py").write_text(rows(30, r1=1))
    (task.folder / "hooks").mkdir()
    for name in ("post-index-change", "reference-transaction"):
        (task.folder / "hooks" / name).write_text(f"#!/bin/sh\n{program}\n")
        (task.folder / "hooks" / name).chmod(0o755)
    human = arrive()
    assert "a submodule: inner." in human.text("/finish")
    assert "inner is a repository" in human.failure("/finish --discard --yes")
    assert "160000 commit" in project.git("ls-tree", f"refs/parallel/kept/{task.name}", "inner")
    assert not (project.home / "ran").exists()


def test_the_given_message_gets_uncommitted_work_past_a_hook_that_checks_messages(project, task, arrive):
    project.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q ^fix: "$1"\n')
    (project.root / ".git/hooks/commit-msg").chmod(0o755)
    remote, human = add_remote(project), arrive()
    assert "Nothing was committed" in human.failure(f"/finish {task.name} --push")
    assert "Put --into=x before" in human.failure(f"/finish {task.name} --merge fix: it --into=x")
    assert "Put --ready before" in human.failure(f"/pr {task.name} --yes fix: it --ready")
    human.text(f"/finish {task.name} --push fix: first")
    assert remote("log", "-1", "--format=%s", task.branch) == "fix: first\n"
    (task.folder / "new.py").write_text("new\n")
    human.text(f"/finish {task.name} --squash fix: add --verbose")
    assert project.git("log", "-1", "--format=%s") == "fix: add --verbose\n"


def test_looking_tells_of_a_rewritten_base_a_renamed_branch_and_a_folder_in_the_way(project, arrive):
    project.commit({"app.py": rows(3)})
    project.commit({"dropped.txt": "dropped\n"})
    task, human = WorktreeTask(project, "Fix the total").done(), arrive()
    project.git("reset", "--quiet", "--hard", "HEAD~")
    (task.folder / "notes").write_text("a file\n")
    project.write("notes/mine.txt", "mine")
    assert "uncommitted work in notes/mine.txt" in (shown := human.text("/finish"))
    assert "brings along 1 commit " in shown
    task.git("branch", "-m", "nicer")
    assert f"git branch -m {task.branch}" in human.text("/finish")


def test_a_conflict_leaves_both_sides_untouched_and_can_be_handed_to_the_agent(project, task, arrive):
    project.commit({"app.py": rows(30, r1=6), "other.py": rows(3, r1=1)})
    before = everything(project.git), everything(task.git)
    assert project.data("finish", task.name)["conflicts"] == ["app.py"]
    assert "--resolve" in project.prl("finish", task.name, "--merge").stderr
    human = arrive()
    assert "app.py" in human.run(f"/finish {task.name} --merge")["body"]
    assert (everything(project.git), everything(task.git)) == before

    assert "a1 is resolving" in human.reply("agent")["text"]
    assert "- app.py" in task.agent.waiting().news
    assert "<<<<<<<" in task.agent.call("read_file", path="app.py")
    task.agent.call("write_file", path="app.py", content=rows(30, r1=11))
    task.done()
    assert project.data("finish", task.name)["changedFiles"] == ["app.py"]
    project.run("finish", task.name, "--merge")
    assert (project.read("app.py"), project.read("other.py")) == (rows(30, r1=11), rows(3, r1=1))


def test_a_push_commits_the_work_and_keeps_the_task(project, task):
    assert "no remote" in project.prl("finish", task.name, "--push").stderr
    remote = add_remote(project)
    project.run("finish", task.name, "--push")
    assert remote("show", f"{task.branch}:app.py") == task.read("app.py") == rows(30, r1=5)
    assert remote("show", "main:app.py") == project.read("app.py") == rows(30)


def test_discarding_asks_first_and_still_keeps_the_work_and_a_changed_secret(project, task, arrive):
    (task.folder / ".env").write_text("KEY=1\n")
    assert "Add --yes" in project.prl("finish", task.name, "--discard").stderr
    human = arrive()
    assert "app.py" in human.run(f"/finish {task.name} --discard")["body"]
    human.reply("no")
    assert task.folder.exists()
    human.run(f"/finish {task.name} --discard")
    assert f"refs/parallel/kept/{task.name}" in human.reply("yes")["text"]
    assert not task.folder.exists()
    assert project.git("show", f"refs/parallel/kept/{task.name}:app.py") == rows(30, r1=5)
    assert (project.state / "kept" / task.name / ".env").read_text() == "KEY=1\n"


def test_a_crash_while_git_writes_the_merge_loses_nothing_and_finishing_goes_on(project, task):
    (task.folder / "slow.txt").write_text("slow\n")
    project.write("other.py", rows(3, r0=1))
    project.write(".git/info/attributes", "slow.txt filter=slow\n")
    mark = project.home / "git.pid"
    stall = f"test -e '{mark}' || {{ echo $PPID > '{mark}'; kill -9 $PPID; }}; cat"
    project.git("config", "filter.slow.smudge", stall)
    assert project.prl("finish", task.name, "--merge").returncode == 1
    assert project.read("app.py") == rows(30, r1=5)
    project.end_sidecar(signal.SIGKILL)

    assert "index.lock" in project.prl("finish", task.name, "--merge").stderr
    (project.root / ".git/index.lock").unlink()
    project.run("finish", task.name, "--merge")
    assert (project.read("app.py"), project.read("slow.txt")) == (rows(30, r1=5), "slow\n")
    assert project.git("status", "--porcelain") == " M other.py\n"


@pytest.mark.parametrize("way", ["--merge", "--squash"])
def test_a_sidecar_that_dies_once_the_base_has_moved_does_not_merge_twice(project, task, way):
    pid = project.data("status")["pid"]
    project.write(".git/hooks/post-merge", f"#!/bin/sh\nrm .git/hooks/post-merge; kill -9 {pid}\n")
    (project.root / ".git/hooks/post-merge").chmod(0o755)
    assert project.prl("finish", task.name, way).returncode == 1
    eventually(lambda: not is_running(str(pid)))
    landed = project.git("rev-parse", "main")
    assert "was being closed" in project.run("finish", task.name)
    project.run("finish", task.name, way)
    assert (project.git("rev-parse", "main"), project.read("app.py")) == (landed, rows(30, r1=5))
    assert not task.folder.exists()


def test_a_base_that_is_not_checked_out_moves_without_touching_the_tree_and_can_be_changed(project, task):
    project.git("switch", "--quiet", "--create", "release")
    project.git("switch", "--quiet", "--create", "elsewhere")
    assert "local branch" in project.prl("finish", task.name, "--into=nowhere").stderr
    project.run("finish", "--into=release", "--merge", task.name)
    assert project.git("show", "release:app.py") == rows(30, r1=5)
    assert project.git("show", "main:app.py") == project.read("app.py") == rows(30)


def test_a_refusing_hook_or_an_agent_at_work_stops_the_merge(project, task, arrive):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho no lint; exit 1\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    human = arrive()
    assert "no lint" in human.failure(f"/finish {task.name} --merge")
    human.text("/send a1 More")
    assert "Still at work" in human.failure(f"/finish {task.name} --merge")
    assert "does not take" in human.failure(f"/finish {task.name} --merge --discard")
    assert (project.read("app.py"), task.read("app.py")) == (rows(30), rows(30, r1=5))


def test_a_task_can_be_finished_from_inside_its_own_worktree(project, task):
    inside = copy.copy(project)
    inside.root = task.folder
    with contextlib.closing(Human(inside)) as human:
        assert human.run("/finish --merge")["folder"] == str(project.root)
        assert "its worktree is gone" in human.failure("/diff")
    assert project.read("app.py") == rows(30, r1=5)


@pytest.mark.parametrize("is_named", [False, True])
def test_a_merge_reaches_the_files_of_a_tree_whose_git_directory_is_elsewhere(project, is_named):
    """A submodule's git directory is elsewhere too, and names its tree."""
    project.commit({"app.py": rows(3)})
    project.git("init", "--quiet", "--separate-git-dir", str(project.home / "elsewhere"))
    if is_named:
        project.git("config", "core.worktree", str(project.root))
    task = WorktreeTask(project, "Fix the total", "--yolo").set_row(1, 5).done()
    project.run("finish", task.name, "--merge", cwd=task.folder if is_named else project.root)
    assert (project.read("app.py"), project.git("status", "--short")) == (rows(3, r1=5), "")
