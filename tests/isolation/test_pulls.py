"""Pull requests, with real git and a scripted gh."""

import json

import pytest

from parallel_sidecar.protocol.link import is_served, locate
from tests.support.gh import GitHub, check, hears, status
from tests.support.project import KEY, eventually, rows
from tests.support.worktrees import WorktreeTask

TEMPLATE = "## Why\n\n- [ ] Tested"


@pytest.fixture
def github(project):
    template = "\ufeff" + TEMPLATE.replace("\n", "\r\n")
    project.commit({"app.py": rows(30), ".github/Pull_Request_Template.md": template})
    project.configure(pullRequestSeconds=0.05)
    return GitHub(project)


@pytest.fixture
def task(project, github):
    return WorktreeTask(project, "Fix the total").set_row(1, 5).done()


def test_nothing_is_pushed_before_the_yes_and_edited_text_outlives_a_failure(project, github, task, arrive):
    human = arrive()
    assert human.run("/pr")["input"]["value"] == "Fix the total"
    assert human.reply("--web: a total")["input"]["value"] == f"Done.\n\n{TEMPLATE}"
    body = f"Größe\n\n    $(kept) {KEY}"
    assert "app.py" in human.reply(body)["body"]
    assert "Nothing was pushed" in human.reply("")["text"]
    assert github.state["calls"] == ["repo view"]
    assert task.branch not in github.git("branch")

    github.fail("pr create", "HTTP 502: Bad Gateway")
    human.run("/pr")
    human.reply("", body, "draft")
    assert "HTTP 502" in human.view["text"] and "text is kept" in human.view["text"]
    github.fail("pr create")
    github.set(has_drafts=False)
    assert human.run("/pr")["input"]["value"] == "--web: a total"
    kept = human.reply("")["input"]["value"]
    assert "does not allow drafts" in human.reply(kept, "draft")["body"]
    assert "Opened pull request #1" in human.reply("ready")["text"]
    assert (github.pull["title"], github.pull["baseRefName"]) == ("--web: a total", "main")
    assert github.pull["body"].startswith("Größe\n\n    $(kept) ") and KEY not in github.pull["body"]
    assert github.git("show", f"{task.branch}:app.py") == rows(30, r1=5).strip()

    github.report(check("test", "FAILURE"), status("deploy", "PENDING"))
    assert human.data("/pr")["pullRequest"]["checks"] == "pending"
    github.report(check("test", "FAILURE"), status("deploy", "SUCCESS"))
    assert "checks failed (CI / test)" in hears(human, "checks")["text"]
    (task.folder / "more.py").write_text("more\n")
    assert "not pushed" in human.text("/pr")
    assert not human.act("Push")["data"]["hasUnpushedWork"]
    github.report(check("test", "SUCCESS"))
    assert "checks passed" in hears(human, "checks")["text"]
    assert "Ready to merge" in human.text("/pr")

    commit = github.merge(squash=True)
    project.write("notes.txt", "mine\n")
    human.act("Close the task", among=hears(human, "was merged"))
    assert human.view["data"]["ending"] == "squashed"
    assert project.git("rev-parse", "main").strip() == commit
    assert (project.read("app.py"), project.read("notes.txt")) == (rows(30, r1=5), "mine\n")
    assert not task.folder.exists() and not project.git("for-each-ref", "refs/parallel")
    assert human.data("/comment app.py:2 why")["to"] == ["a1"]


def test_work_after_a_squash_on_github_is_kept_and_merged_alone(project, github, task, arrive):
    human = arrive()
    assert human.data("/pr --yes")["pullRequest"]["isDraft"]
    assert "is not merged" in human.failure("/pr --close")
    github.merge(squash=True)
    hears(human, "was merged")
    (task.folder / "app.py").write_text(rows(30, r1=6))
    assert "--close first" in human.failure("/pr --new")
    project.commit({"mine.py": "mine\n"})
    assert "Pull main into it" in human.failure("/pr --close")
    project.git("pull", "--quiet", "--rebase")
    assert "has work that #1 lacked" in human.text("/pr --close")
    assert project.read("app.py") == rows(30, r1=5)

    assert "Opened draft pull request #2" in human.text("/pr fix-the-total --new --yes A --ready six")
    assert github.pull["title"] == "A --ready six"
    assert not human.data("/pr")["pullRequest"]["hasConflicts"]
    github.change(state="CLOSED")
    hears(human, "closed without a merge")
    human.text("/finish fix-the-total --merge")
    assert project.read("app.py") == rows(30, r1=6)


def test_a_script_opens_one_from_a_fork_and_the_watch_outlives_it_and_a_restart(project, arrive):
    project.commit({"app.py": rows(30), "docs/PULL_REQUEST_TEMPLATE/Bug.md": "A bug"})
    project.configure(pullRequestSeconds=0.05)
    project.env["PARALLEL_IDLE_SECONDS"] = "1"
    github = GitHub(project, remote="upstream")
    github.add_remote("origin", "tester/shop")
    project.git("config", "remote.pushDefault", "origin")
    project.commit({"unpushed.py": ""})
    task = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    task.git("commit", "--quiet", "--all", "--message=Round it\n\nCents were lost.")
    refusal = project.prl("pr").stderr
    assert "origin (tester/shop)" in refusal and "1 unpushed commit of main" in refusal and "--yes" in refusal
    assert project.data("pr", "--yes", "--template=bug")["pullRequest"]["number"] == 1
    assert (github.pull["title"], github.pull["body"]) == ("Round it", "Cents were lost.\n\nA bug")
    assert github.pull["source"] == "tester/shop" and task.branch not in github.git("branch")

    github.report(check("test"))
    github.looked(15)  # That takes longer than the sidecar stays for nothing.
    assert is_served(locate(project.root))
    project.end_sidecar()
    github.fail("*", "To get started with GitHub CLI, please run:  gh auth login", 4)
    human = arrive()
    assert "not logged in" in hears(human, "cannot be watched")["text"]
    assert "out of date" in human.text("/pr") and human.view["failed"]
    github.report(check("test", "SUCCESS"))
    github.fail("*")
    hears(human, "checks passed")
    human.run("/pr")
    assert human.act("Mark ready")["data"]["pullRequest"]["isMergeable"]
    commit = github.merge()
    assert human.run("/finish")["actions"][0]["title"] == "Close the task"
    assert human.data("/finish --squash")["ending"] == "merged"
    assert project.git("rev-parse", "main").strip() == commit
    human.close()
    eventually(lambda: not is_served(locate(project.root)), "the sidecar to leave")


def test_an_agent_drafts_it_and_an_existing_one_is_linked(project, github, task, arrive):
    human, shared = arrive(), project.agent("Work here")
    assert "pr_draft_publish" not in json.dumps(shared.waiting().body["tools"])
    assert "is drafting" in human.text("/pr --ask")
    assert "> - [ ] Tested" in task.agent.waiting().news
    assert "Nothing was published" in task.agent.call("pr_draft_publish", title="Sum\nup", body="Why")
    task.done()
    assert human.act("Edit it", among=hears(human, "has drafted"))["input"]["value"] == "Sum up"
    assert "limit is 256" in human.reply("x" * 300, "Why")["problem"]
    human.reply("Mine", "Why")
    assert human.reply("agent")["input"]["value"] == "Sum up"
    assert task.branch not in github.git("branch")

    (project.root / "my body.md").write_bytes("Ça\r\nva".encode("utf-16"))
    for line, words in {
        "/pr --web": 'does not take "--web"',
        "/pr --push": "needs a pull request",
        "/pr --template=bug": "Pull_Request_Template.md",
        "/pr --body-file=nowhere": "There is no file",
        "/pr --link=https://other.invalid/a/b/pull/1": "not a pull request of",
        "/pr --link=9": "Could not resolve",
        "/babysit": "no open pull request",
    }.items():
        assert words in human.failure(line)
    human.run('/pr --body-file="my body.md"')
    assert human.reply("")["input"]["value"] == "Ça\nva"

    human.text("/finish fix-the-total --push")
    number = github.open_by_hand(task.branch, author={"login": "someone"})
    github.open_by_hand(task.branch, source="stranger/shop")
    assert "is for the branch main" in human.failure(f"/pr --link={github.open_by_hand('main')}")
    assert f"Linked #{number}" in human.text("/pr")
    assert "pr create" not in github.state["calls"]
    assert "only for your own" in human.failure("/babysit")


def test_issues_are_listed_to_start_from_and_the_doctor_names_the_repository(project, github, arrive):
    human = arrive()
    assert "no open issue" in human.text("/issues")
    github.add_issue("Wrong\x1b[2J total", "It breaks", labels=["bug"])
    github.add_issue("Old", state="CLOSED")
    github.add_issue("Slow --web")
    assert [one["number"] for one in human.data("/issues --web")["issues"]] == [3]
    newest, oldest = human.run("/issues")["rows"]
    assert (newest["label"], oldest["label"]) == ("#3 Slow --web", "#1 Wrong\\x1b[2J total")
    agent = project.model.puppet("Resolve issue #1")
    assert human.act("Start in a worktree", among=oldest)["data"]["task"] == "issue-1"
    assert "It breaks" in agent.waiting().news
    agent.call("write_file", path="fix.py", content="fixed\n")
    human.run("/pr")
    assert human.reply("")["input"]["value"].startswith("Closes #1\n")
    human.with_test_call("/doctor")
    assert "acme/shop" in next(row["detail"] for row in human.view["rows"] if row["id"] == "gh")
