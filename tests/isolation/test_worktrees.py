"""Making a worktree, what comes into it, and working there."""

import json
import os
import re
from pathlib import Path

from tests.support.project import eventually, is_running, program, rows
from tests.support.worktrees import WorktreeTask


def test_a_worktree_needs_a_commit_and_a_branch(project, arrive):
    human = arrive()
    assert "Commit first" in human.failure("/task --worktree Fix it")
    project.commit({"app.py": rows(3)})
    project.git("switch", "--quiet", "--detach")
    assert "HEAD is detached" in human.failure("/task Fix it --worktree")
    assert "No task has a worktree" in human.failure("/finish")
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_more_agents_join_a_worktree_and_its_diff_takes_comments_from_the_main_tree(project, arrive):
    project.commit({"app.py": rows(30)})
    first = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    first.git("commit", "--quiet", "--all", "--message=First")
    second = WorktreeTask(project, "Fix the tax", f"--worktree={first.name}").set_row(20, 6).done()
    assert second.folder == first.folder
    human = arrive(terminals=True)
    (file,) = human.run(f"/diff {first.name}")["files"]
    assert len(file["hunks"]) == 2
    assert human.act("Comment", "Why six?", among=file["hunks"][1])["data"]["to"] == ["a2"]
    assert "Why six?" in human.text("/comments")
    human.text("/comments send")
    assert "row_020 = 6" in second.agent.waiting().news

    assert human.run("/open a2")["folder"] == str(first.folder)
    human.text("/shell")
    assert human.hears("parallel/terminal")["folder"] == str(first.folder)
    assert project.run("open", first.name) == f"{first.folder}\n"
    assert human.completions("/task --worktree=fi") == [f"--worktree={first.name}"]


def test_headless_gives_each_task_its_own_worktree(project):
    project.commit({"app.py": rows(3)})
    agents = [project.model.puppet(text) for text in ("Chore one", "Chore two")]
    run = project.spawn("prl", "--headless", "--worktree", "--json", "Chore one", "Chore two")
    for agent in agents:
        assert "Wrote" in agent.call("write_file", path="same.txt", content="x")
        agent.finish()
    assert [one["worktree"] for one in json.loads(run.communicate()[0])["agents"]] == [
        "chore-one",
        "chore-two",
    ]
    assert not project.git("status", "--porcelain")


def test_ignored_files_come_in_as_chosen_once_and_removal_follows_no_link(project, arrive):
    project.commit({"app.py": rows(3), ".gitignore": "node_modules/\n.env\nbuild/\n"})
    for path in ("node_modules/left/index.js", ".env", "build/out"):
        project.write(path, "main's")
    human, agent = arrive(), project.model.puppet("One")
    assert ".env" in human.run("/task --worktree One")["title"]
    folder = Path(human.reply("copy", "symlink")["data"]["worktree"])
    assert (folder / "node_modules").readlink() == project.root / "node_modules"
    assert ((folder / ".env").is_symlink(), (folder / ".env").read_text()) == (False, "main's")
    assert not (folder / "build").exists()
    agent.call("write_file", path="new.txt", content="x")
    agent.finish()
    project.ended("a1")

    assert human.run("/task --worktree Two")["kind"] == "message"
    human.text("/finish one --merge")
    assert project.git("ls-files").split() == [".gitignore", "app.py", "new.txt"]
    assert project.read("node_modules/left/index.js") == project.read(".env") == "main's"


def test_setup_holds_nobody_up_and_stops_at_its_first_failure(project, arrive):
    project.commit({"app.py": rows(3)})
    gate, said = project.home / "gate", project.home / "said"
    script = [
        'given="$PARALLEL_CODE_ROOT_PATH|$PARALLEL_CODE_WORKTREE|$PARALLEL_CODE_BRANCH|$PARALLEL_API_KEY"',
        f'echo "$given" > {said}',
        f"until test -e {gate}; do sleep 0.02; done",
        "echo no such package; false",
        "touch went-on",
    ]
    human = arrive()
    human.text("/settings worktreeSetup " + "\r\n".join(script))
    task = WorktreeTask(project, "Fix the total").set_row(1, 5)
    gate.touch()
    while "setup script" not in (news := human.hears("parallel/ready")["text"]):
        pass
    assert "exit code 1. no such package" in news
    assert said.read_text() == f"{project.root}|{task.folder}|{task.branch}|\n"
    assert not (task.folder / "went-on").exists()
    assert "no such package" in human.text("/timeline a1")
    assert "worktreeSetup" not in project.git("grep", "--untracked", "-e", "")


def test_teardown_runs_after_the_tasks_processes_and_its_failure_does_not_stop_removal(project):
    project.commit({"app.py": rows(3)})
    pid, seen = project.home / "pid", project.home / "seen"
    project.run("settings", "worktreeSetup", f"sleep 600 >/dev/null 2>&1 & echo $! > {pid}")
    project.run(
        "settings", "worktreeTeardown", f"ps -o stat= -p $(cat {pid}) > {seen} || :; echo busy; exit 3"
    )
    task = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    eventually(lambda: "has finished" in project.run("timeline", "a1"))
    assert is_running(pid.read_text())
    assert "teardown script failed with exit code 3. busy" in project.run("finish", task.name, "--merge")
    assert seen.read_text().strip()[:1] in ("", "Z")
    assert not task.folder.exists()


def test_an_imported_worktree_is_merged_but_never_torn_down_or_removed(project, arrive):
    project.commit({"app.py": rows(3)})
    folder, human = project.home / "my spike", arrive()
    project.git("worktree", "add", "--quiet", "-b", "me/spike", str(folder))
    (folder / "app.py").write_text(rows(3, r1=1))
    human.text(f"/settings worktreeTeardown touch {project.home}/torn")
    assert "no other worktree" in human.failure("/import nowhere")
    pointer = (folder / ".git").read_text()
    (folder / ".git").write_text(pointer.replace("the shop", "its former name"))
    assert "git worktree repair" in human.failure("/import me/spike")
    (folder / ".git").write_text(pointer)
    assert human.act("Import", among=human.run("/import")["rows"][0])["data"]["task"] == "spike"
    assert "already" in human.failure(f"/import {folder}")
    human.text("/finish spike --merge")
    assert project.read("app.py") == (folder / "app.py").read_text() == rows(3, r1=1)
    assert not (project.home / "torn").exists()


def test_an_orchestrators_child_lands_itself_only_if_allowed_and_verified(project, arrive):
    project.commit({"app.py": rows(3)})
    human = arrive()
    for setting in ("orchestration true", "verifyCommand true"):
        human.text(f"/settings {setting}")
    parent = project.agent("Organise", "--yolo")

    def child_writes(task, path):
        child = project.model.puppet(task)
        said = parent.call("create_task", task=task, worktree=True)
        alias = re.search(r"Started (a\d)", said)[1]
        parent.begin("wait_for_agent", name=alias)
        child.call("write_file", path=path, content="x")
        child.finish()
        project.ended(alias)
        assert "Note from" in parent.waiting().news
        return (project.root / path).exists()

    assert not child_writes("Not allowed", "first.txt")
    human.text("/settings selfLanding true")
    assert child_writes("Allowed", "second.txt")
    eventually(lambda: "allowed\n" not in project.git("branch", "--list", "parallel/allowed"))
    human.text("/settings verifyCommand --unset")
    assert not child_writes("Unchecked", "third.txt")


def test_a_leads_task_waits_until_the_worktree_that_it_depends_on_is_merged(project, arrive):
    project.commit({"app.py": rows(3)})
    human, lead = arrive(), project.agent("Ship it", mode="team")
    first, second = project.model.puppet("Write the base"), project.model.puppet("Build on it")
    base = {"name": "Base", "task": "Write the base"}
    top = {"name": "Top", "task": "Build on it", "depends_on": ["Base"], "worktree": True}
    assert "only on other worktrees" in lead.call("propose_tasks", tasks=[base, top])
    lead.begin("propose_tasks", tasks=[base | {"worktree": True}, top])
    human.text(f"/answer {project.prompt()['id']} Approve")
    first.call("write_file", path="base.txt", content="the base")
    first.finish()
    assert "Top: waits for Base" in lead.waiting().news
    human.text("/finish base --merge")
    assert "the base" in second.call("read_file", path="base.txt")


def test_in_the_sandbox_an_agent_can_commit_in_its_worktree_but_not_redirect_git(project):
    project.env["PATH"] += os.pathsep + os.path.dirname(program("bwrap", "bubblewrap"))
    project.commit({"app.py": rows(3)})
    project.configure(sandbox="workspace")
    task = WorktreeTask(project, "Fix the total", "--yolo")
    said = task.agent.call("run_command", command="touch new; git add new; git commit -qm New; echo >> .git")
    assert ".git: Read-only file system" in said
    assert task.git("log", "-1", "--format=%s") == "New\n"
