"""One prompt for several contenders, from the start to the results that are kept."""

import signal
import sqlite3
from pathlib import Path

from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import eventually, rows, set_row


def contenders(project, *names):
    """A scripted model for each agent's name, since all have the same task."""
    puppets = {name: project.model.puppet(name) for name in names}
    project.model.route = lambda body: next(
        puppet for name, puppet in puppets.items() if f"You are {name} (" in str(body["messages"][1])
    )
    return puppets.values()


def edit(agent, number, value):
    agent.call("read_file", path="app.py")
    return agent.call("edit_file", **set_row(number, value))


def changed_lines(diff):
    return [
        line for file in diff["files"] for hunk in file["hunks"] for line in hunk["lines"] if line[0] != " "
    ]


def worktree_count(project):
    return len(project.git("worktree", "list").splitlines())


def test_contenders_are_compared_and_one_is_merged_and_the_results_outlast_everything(project, arrive):
    project.commit({"app.py": rows(20)})
    script = "echo broken > broken.txt; echo Done"
    project.configure(
        approvalMode="yolo",
        externalAgents={"tool": {"command": ["sh", "-c", script, "{prompt}"]}},
        providers=[
            {"name": "shop", "baseUrl": project.model.url, "prices": {"big": {"input": 2, "output": 0}}}
        ],
    )
    big, small = contenders(project, "arena1-shop-big", "arena1-shop-small")
    human = arrive()
    human.text("/settings verifyCommand test ! -e broken.txt")
    human.text("/arena --model=shop:big,shop:small Fix the total --agent=tool")

    big.call("claim_files", paths=["app.py"])
    big.call("post_note", to="all", content="My secret plan")
    edit(big, 1, 5)
    big.respond(completion(calls=[("task_complete", {"summary": "Set five."})], tokens_in=500_000))
    project.ended("a1")
    edit(small, 1, 7)
    told = str(small.waiting().body["messages"])
    assert [word for word in ("secret", "row_001 = 5", "(a1)") if word in told] == []
    assert "work apart" in small.call("wait_for_agent", name="a1")
    assert "work apart" in small.call("post_note", to="a1", content="What did you do?")
    assert not project.git("for-each-ref", "refs/parallel")
    assert "is still at work" in human.failure("/arenas merge a2 --yes")
    small.finish()
    human.text(f"/answer {project.prompt()['id']} Finish unverified")
    assert "All contenders of arena 1 have ended" in human.hears("parallel/ready")["text"]

    first, second, third = human.data("/arenas 1")["contenders"]
    assert [one["verified"] for one in (first, second, third)] == [True, True, False]
    assert (first["files"], first["added"], first["removed"], third["added"]) == (1, 1, 1, 1)
    assert first["seconds"] > 0
    assert "$1.00" in human.view["rows"][0]["children"][0]["label"]
    assert changed_lines(human.run("/arenas diff a1 a2")) == ["-row_001 = 7", "+row_001 = 5"]
    Path(second["worktree"], "mine.txt").write_text("by hand\n")
    assert "verified, but changed since" in human.text("/arenas 1")
    assert "from 1 to 5" in human.failure("/arenas rate a1 6")
    human.run("/arenas rate a1")
    human.reply("4")

    project.write("app.py", rows(20, r9=1))
    assert "Nothing was merged" in human.failure("/arenas merge a1 --yes")
    project.commit({"app.py": rows(20, r1=9)})
    assert "app.py" in human.failure("/arenas merge a1 --yes")
    assert "Add --yes" in project.prl("arenas", "merge", "a1").stderr
    assert worktree_count(project) == 4
    project.commit({"app.py": rows(20, r15=1)})
    assert "arena1-shop-small, arena1-tool" in human.run("/arenas squash a1 Fix the total at last")["body"]
    assert human.reply("yes")["level"] == "info"
    assert (project.read("app.py"), worktree_count(project)) == (rows(20, r1=5, r15=1), 1)
    assert project.git("log", "-1", "--format=%s") == "Fix the total at last\n"

    before = project.data("arenas", "1")
    project.end_sidecar()
    with sqlite3.connect(project.state / "journal.sqlite") as journal:  # The most that pruning can do.
        journal.execute("DELETE FROM events WHERE seq < (SELECT max(seq) FROM events)")
    journal.close()
    project.git("update-ref", "-d", "refs/parallel/kept/arena1-shop-small")
    project.git("gc", "--quiet", "--prune=now")
    human = arrive()
    assert human.data("/arenas 1") == before
    assert changed_lines(human.run("/arenas diff a1")) == ["-row_001 = 0", "+row_001 = 5"]
    assert changed_lines(human.run("/arenas diff a2")) == ["-row_001 = 0", "+row_001 = 7", "+by hand"]
    assert "merged shop:big" in human.text("/arenas")
    assert [
        (one["model"], one["merged"], one["rating"]) for one in human.data("/arenas tally")["models"]
    ] == [
        ("shop:big", 1, 4),
        ("shop:small", 0, None),
        ("agent:tool", 0, None),
    ]


def test_a_dialog_picks_contenders_and_plain_finish_and_a_crash_lose_no_result(project, arrive):
    project.commit({"app.py": rows(20)})
    human = arrive()
    for line, cause in {
        "/arena --model=a --agent=nobody Fix it": "agent:nobody cannot contend",
        "/arena --model=a,b,c,d,e Fix it": "2 to 4 contenders",
        "/arena --worktree Fix it": "not a flag",
        "/arenas 7": "There is no arena 7",
        "/arenas merge": "Usage",
        "/arenas discard": "No arena has a worktree left",
    }.items():
        assert cause in human.failure(line)
    assert "2 to 4 contenders" in project.prl("arena", "--model=a", "Fix it").stderr
    assert worktree_count(project) == 1

    one, two, three = contenders(project, "arena1-scripted", "arena1-scripted-2", "arena1-other")
    human.run("/arena")
    assert "cannot contend" in human.reply("scripted", "scripted", "agent:nobody")["problem"]
    assert len(human.reply("other", "--enough", "", "Fix it")["data"]["contenders"]) == 3
    for agent, number in ((one, 1), (two, 2), (three, 3)):
        edit(agent, number, 8)
    one.finish()
    project.ended("a1")
    human.text("/finish arena1-scripted --merge")
    human.text("/finish arena1-other --discard --yes")
    eventually(lambda: project.git("for-each-ref", "refs/parallel/arena/arena1-other"), "its work to be kept")
    assert "1 left to discard" in human.text("/arenas")
    seconds = human.data("/arenas 1")["contenders"][1]["seconds"]

    project.end_sidecar(signal.SIGKILL)
    human = arrive()
    human.run("/arenas discard")
    results = human.reply("yes")["data"]["contenders"]
    assert [(one["ending"], one["added"]) for one in results] == [("merged", 1), *[("discarded", 1)] * 2]
    assert results[1]["seconds"] <= seconds
    assert changed_lines(human.run("/arenas diff arena1-scripted-2")) == ["-row_002 = 0", "+row_002 = 8"]
    assert worktree_count(project) == 1
