import json

import pytest

from parallel_sidecar.terminal.demo.puppets import Response, completion
from tests.support.project import Project, eventually, rows, set_row

RATE_IS_SEVEN = "grep -q 'row_003 = 7' app.py"


@pytest.fixture
def human(project, arrive):
    project.commit({"app.py": rows(20), "web/page.js": "1\n"})
    project.configure(approvalMode="yolo")
    return arrive()


def writer(human, task, row, value, old=0):
    agent = human.project.model.puppet(task)
    human.text(task)
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(row, value, old=old))
    return agent


def test_an_agent_that_breaks_a_teammates_feature_cannot_finish_verified_until_it_is_repaired(project, human):
    first = writer(human, "First", 3, 7)
    first.call("publish_contract", name="the rate", text="Row 3 is seven.", check=RATE_IS_SEVEN)
    first.finish()
    assert project.ended("a1")["verified"] is True

    second = writer(human, "Second", 3, 8, old=7)
    assert "Contract the-rate, last set by a1:\n> Row 3 is seven." in second.requests[0].news
    assert "That check is by a1" in second.call(
        "publish_contract", name="The rate", text="Eight.", check="true"
    )
    project.write("notes.txt", "Mine.\n")
    sent_back = second.call("task_complete", summary="Done.")
    assert all(
        text in sent_back for text in ("passed before", "Exit code 1", "- you: app.py", "notes.txt", "Try 1")
    )
    second.respond(completion("I am done all the same."))
    assert "Try 2" in second.waiting().body["messages"][-1]["content"]
    second.finish()
    prompt = project.prompt()
    assert "failed the checks 3 times" in prompt["title"] and RATE_IS_SEVEN in prompt["body"]
    human.text(f"/answer {prompt['id']} Let it try again")
    second.call("edit_file", **set_row(3, "7  # Again", old=8))
    second.finish()
    assert project.ended("a2")["verified"] is True
    assert "Verified: 1 check passed" in human.text("/agents a2")


def test_a_failure_that_the_human_accepts_is_unverified_and_not_held_against_the_next(project, human):
    human.text("/settings verifyCommand grep -q 'row_003 = 0' app.py")
    breaker = writer(human, "Break", 3, 1)
    assert "passes without your changes" in breaker.call("task_complete", summary="Done.")
    breaker.call("task_complete", summary="Done.")
    breaker.finish()
    human.text(f"/answer {project.prompt()['id']} Finish unverified")
    assert project.ended("a1")["verified"] is False
    writer(human, "Next", 9, 1).finish()
    assert project.ended("a2")["verified"] is False
    assert "does so without its changes too" in human.text("/agents a2")


@pytest.mark.parametrize("git", [True, False])
def test_a_teammates_half_finished_work_is_not_held_against_an_agent(tmp_path, git):
    project = Project(tmp_path, git=git)
    try:
        project.commit({"app.py": rows(20)}) if git else project.write("app.py", rows(20))
        project.configure(approvalMode="yolo")
        check = (
            "grep -q 'row_009 = 1' app.py && grep -q 'row_003 = 0' app.py && test ! -e half.py -a -e mine.txt"
        )
        project.run("settings", "verifyCommand", check)
        project.write("mine.txt", "The human's.\n")
        halfway, finisher = project.agent("Halfway"), project.agent("Finish")
        for agent, row in ((halfway, 3), (finisher, 9)):
            agent.call("read_file", path="app.py")
            agent.call("edit_file", **set_row(row, 1))
        halfway.call("write_file", path="half.py", content="def\n")
        finisher.finish()
        assert project.ended("a2")["verified"] is True
        assert project.read("app.py") == rows(20, r3=1, r9=1) and project.read("half.py") == "def\n"
        assert "passes without the work of a1" in halfway.interrupted().news
        assert "fails with them" in halfway.call("task_complete", summary="Done.")
    finally:
        project.close()


def test_a_stopped_teammates_half_finished_work_is_not_held_against_an_agent(project, human):
    human.text("/settings verifyCommand grep -q 'row_003 = 0' app.py")
    writer(human, "Halfway", 3, 1)
    human.text("/stop a1")
    writer(human, "Finish", 9, 1).finish()
    assert project.ended("a2")["verified"] is True
    assert "only without the unfinished work of a1" in human.text("/agents a2")


def test_a_check_that_passes_in_any_copy_clears_nobody(project, human):
    human.text("/settings verifyCommand test ! -e .git || grep -q 'row_009 = 0' app.py")
    writer(human, "Innocent", 3, 1)
    writer(human, "Break", 9, 1).finish()
    assert project.ended("a2")["verified"] is False
    assert "passes in a scratch copy that has every change" in human.text("/agents a2")


def test_a_copy_has_files_that_became_folders_and_folders_that_became_files(project, human):
    check = "test -f web -a -f app.py/part.py -a ! -e half.py"
    human.text(f"/settings verifyCommand {check}")
    project.agent("Halfway").call("write_file", path="half.py", content="def\n")
    agent = project.agent("Swap")
    agent.call("run_command", command="rm -r web app.py; mkdir app.py; echo 1 | tee web > app.py/part.py")
    agent.finish()
    assert project.ended("a2")["verified"] is True


def test_a_change_made_while_two_commands_ran_is_checked_too(project, human):
    human.text("/settings checks.app.py false")
    waiter, changer = project.agent("Wait"), project.agent("Change")
    waiter.begin("run_command", command="touch ~/began; until test -e ~/go; do sleep 0.02; done")
    eventually((project.home / "began").exists)
    changer.call("run_command", command="echo x >> app.py")
    (project.home / "go").touch()
    changer.finish()
    assert project.ended("a2")["verified"] is False


def test_a_continued_agent_is_checked_again_and_a_message_reaches_one_that_waits_its_turn(project, human):
    human.text(
        "/settings verifyCommand touch ~/began; while test -e ~/hold; do sleep 0.02; done; test ! -e bad"
    )
    first = writer(human, "First", 3, 1)
    first.finish("Set it.")
    assert project.ended("a1")["verified"] is True
    (project.home / "began").unlink()
    (project.home / "hold").touch()
    second = writer(human, "Second", 9, 1)
    second.finish()
    eventually((project.home / "began").exists)
    human.text("@a1 Are you sure?")
    first.finish()
    eventually(lambda: "waiting for its turn" in human.text("/agents a1"))
    human.text("@a1 One more thing")
    assert "One more thing" in first.waiting().news
    (project.home / "hold").unlink()
    project.ended("a2")
    project.write("bad", "")
    assert "passed before" in first.call("task_complete", summary="Sure.")


def test_an_agent_that_leaves_drift_in_a_finished_teammates_line_is_not_verified(project, human):
    project.commit({"api.py": "def quote(items):\n    return 1\n"})
    caller = project.agent("Call")
    caller.call("write_file", path="shop.py", content="from api import quote\n\nquote([])\n")
    caller.finish()
    project.ended("a1")
    changer = project.agent("Change")
    changer.call("read_file", path="api.py")
    changer.call("edit_file", path="api.py", old_string="(items)", new_string="(items, rate)")
    changer.finish()
    assert project.ended("a2")["verified"] is False
    assert "it leaves drift at shop.py:3" in human.text("/agents a2")


def test_only_affected_checks_run_and_each_under_the_approval_mode(project, human):
    human.text("/settings checks.web touch ~/web-ran")
    human.text("/settings checks.app.py touch ~/app-ran")
    agent = writer(human, "Work", 3, 7)
    agent.call("publish_contract", name="page", text="x", check="cd web && touch ~/page-ran")
    agent.call("publish_contract", name="rate", text="x", check="touch ~/rate-ran")
    human.text("/approvals auto-safe")
    agent.finish()
    prompt = project.prompt()
    assert prompt["body"] == "touch ~/rate-ran"
    human.text(f"/answer {prompt['id']} deny")
    assert project.ended("a1")["verified"] is False
    assert [file.name for file in project.home.glob("*-ran")] == ["app-ran"]
    assert "the contract rate did not run (Denied by the human)" in human.text("/agents")


def test_a_headless_agent_stops_after_three_tries(project, human):
    human.text("/settings verifyCommand test ! -e new.py")
    agent, run = project.model.puppet("Work"), project.spawn("prl", "--headless", "--json", "Work")
    agent.call("write_file", path="new.py", content="x = 1\n")
    for _ in range(3):
        agent.finish()
    (report,) = json.loads(run.communicate()[0])["agents"]
    assert (run.returncode, report["state"], report["verified"]) == (1, "stopped", False)


def test_contracts_outlast_compaction_and_a_restart_and_the_human_can_edit_them(project, human, arrive):
    agent = writer(human, "Work", 3, 7)
    agent.call("publish_contract", name="quote", text="def quote(items):\n    Cents.")
    assert human.run("/contracts edit quote 2")["input"]["value"] == "Cents."
    human.reply("Euros.")
    assert "last set by the human:\n> def quote(items):\n>     Euros." in agent.call(
        "update_status", status="x"
    )
    assert "only they can" in agent.call("publish_contract", name="quote", text="Cents!")
    agent.respond(Response(["The prompt is too long."], 400))
    project.model.without_tools.respond(completion("Notes."))
    assert "Euros." in agent.waiting().body["messages"][1]["content"]
    for line, cause in {
        "set quote": "Usage",
        "remove none": "no contract",
        "set big " + "x" * 4001: "4,000",
    }.items():
        assert cause in human.failure(f"/contracts {line}")
    project.end_sidecar()
    human = arrive()
    human.text("/contracts check quote false")
    human.text("/contracts paths quote web")
    assert "false  the contract quote · web · not run yet" in human.text("/contracts")
    human.text("/contracts remove quote")
    assert human.data("/contracts")["contracts"] == []
