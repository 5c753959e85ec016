"""A scripted ACP agent as a teammate."""

import contextlib
import signal

from tests.support.mcp import McpClient
from tests.support.project import KEY, eventually, is_running, rows, set_row


def native_sets(project, number, value=9):
    native = project.agent(f"Set row {number}", name="Native")
    native.call("read_file", path="app.py")
    native.call("edit_file", **set_row(number, value))
    return native


def prompt_of(human):
    return eventually(lambda: human.data("/prompts")["prompts"], "a prompt")[0]


def test_what_it_says_and_does_is_on_its_timeline_with_its_level_and_cost(project, human, start):
    agent = start(line="/task Helper: /init the shop")
    assert agent.told.index("live team") < agent.told.index("/init the shop"), "It would run its own /init."
    assert KEY not in agent.process["env"].values() and agent.process["cwd"] == str(project.root)
    agent.print("A warning of its runtime\n")
    agent.say("Hm.", "agent_thought_chunk")
    agent.say("I will \ud83d look.")
    agent.update("of_a_later_version", new=1)
    agent.update("plan", entries=[{"content": "Look", "priority": "high", "status": "in_progress"}])
    eventually(lambda: "look." in human.text("/timeline a1"), "the streamed text")
    agent.done(agent.tool("execute", command="make \x1b[31mtest"), "3 \x1b[32mpassed")
    agent.done(agent.tool("other", "parallel_post_note"))
    agent.update("usage_update", used=1, size=9, cost={"amount": 0.25, "currency": "USD"})
    agent.end(
        "All is well.",
        usage={"inputTokens": 10, "cachedReadTokens": 90, "outputTokens": 5, "totalTokens": 105},
    )

    report = project.ended("a1")
    assert (report["result"], report["level"], report["model"]) == (
        "All is well.",
        "guarded",
        "agent:guarded",
    )
    assert (report["tokensIn"], report["cost"]) == (100, 0.25)
    timeline = human.text("/timeline a1")
    assert all(part in timeline for part in ("Reasoning", "[>] Look", "$ make", "3 passed"))
    assert "\x1b" not in timeline and "post_note" not in timeline
    assert "Guarded: guarded" in human.text("/agents")
    eventually(lambda: not is_running(str(agent.process["pid"])), "its process to end")


def test_a_copy_that_its_tool_fetched_does_not_count_as_seen_by_its_model(project, human, start):
    agent, file = start(), project.root / "app.py"
    assert agent.read(file) == rows(12)
    native_sets(project, 9)
    assert not agent.write(file, lambda now: now.replace("row_001 = 0", "row_001 = 1"))
    assert not agent.write(file, rows(12, r1=2))
    assert project.read("app.py") == rows(12, r1=2, r9=9)
    assert "collides with newer work" in agent.write(file, rows(12, r1=2, r9=5))
    assert "Native (a2)" in human.text("/conflicts")
    agent.read(file)
    assert not agent.write(file, rows(12, r1=2, r9=5))
    human.text("/undo a1 --all")
    assert project.read("app.py") == rows(12, r9=9)


def test_its_files_follow_the_rules_of_the_guard(project, human, start):
    project.commit({"crlf.txt": "\ufeffone\r\ntwo\r\n", "long.py": rows(12), "clean.py": rows(12)})
    project.write("mine.txt", "uncommitted\n")
    project.write(".env", "TOKEN=hush\n")
    agent, root = start(), project.root
    assert agent.read(root / "new.txt")["code"] == -32002
    assert not agent.write(root / "new.txt", "new\n")
    assert not agent.write(root / "crlf.txt", agent.read(root / "crlf.txt").replace("two", "2"))
    assert project.read("crlf.txt") == "\ufeffone\r\n2\r\n"
    assert agent.read(root / "long.py", line=2, limit=1) == "row_001 = 0\n"
    assert "have not seen line 6" in agent.write(root / "long.py", rows(12, r5=1))
    assert not agent.write(root / "long.py", rows(12, r1=1))
    assert not agent.write(root / "clean.py", rows(12, r1=1)), "Only committed lines are at stake."
    assert "have not read it" in agent.write(root / "mine.txt", "blind\n")
    assert "outside the workspace" in agent.read(project.home / ".parallel/config.json")["message"]
    assert "off limits" in agent.write(root / ".git/config", "")
    reading = agent.begin("fs/read_text_file", path=str(root / ".env"))
    human.text(f"/answer {prompt_of(human)['id']} Deny")
    assert "Denied" in reading()["message"]


def test_an_agent_that_reports_no_calls_keeps_its_first_read_until_it_is_refused(project, start):
    agent, place = start(), {"path": str(project.root / "app.py")}
    agent.call("fs/read_text_file", **place)
    native_sets(project, 9)
    agent.call("fs/read_text_file", **place)
    assert agent.call("fs/write_text_file", **place, content=rows(12, r1=1)) == {}
    assert project.read("app.py") == rows(12, r1=1, r9=9)
    assert "collides" in agent.call("fs/write_text_file", **place, content=rows(12, r1=1, r9=5))["message"]
    agent.call("fs/read_text_file", **place)
    assert agent.call("fs/write_text_file", **place, content=rows(12, r1=1, r9=5)) == {}


def test_permissions_go_through_our_approvals_and_a_denial_does_not_end_the_task(project, human, start):
    agent = start()
    assert agent.asks(agent.tool("other", "post_note (parallel MCP Server): {}"))() == "allow_once"
    assert agent.asks(agent.tool("edit", path=project.root / "app.py"))() == "allow_once"
    assert agent.asks(agent.tool("edit", path=project.home / ".bashrc"))() == "reject_once"
    for call, shown in (
        (agent.tool("execute", "parallel/post_note", command=["bash", "-lc", "rm -r x"]), "rm -r x"),
        (agent.tool("fetch", "Fetch a page", url="a page"), "a page"),
    ):
        decision, prompt = agent.asks(call), prompt_of(human)
        assert shown in prompt["body"]
        human.text(f"/answer {prompt['id']} Deny")
        assert decision() == "reject_once"
    agent.end()
    assert "(Fetch a page) was not run. Denied by the human." in agent.prompt()

    native_sets(project, 9)
    human.text("/approvals yolo")
    assert agent.asks(agent.tool("execute", command="make"))() == "allow_once"
    decision = agent.asks(agent.tool("execute", command="git checkout -- ."))
    assert "Native (a2)" in prompt_of(human)["body"]
    human.text("/send a1 Not that.")
    assert decision() == "cancelled"


def test_a_question_can_neither_write_nor_run(project, start):
    agent = start(line="/ask What is this?")
    assert agent.asks(agent.tool("execute", command="ls"))() == "reject_once"
    agent.read(project.root / "app.py")
    assert "cannot write" in agent.write(project.root / "app.py", "")
    terminal = agent.call("terminal/create", command="touch", args=["made"])
    assert agent.call("terminal/wait_for_exit", **terminal) == {"exitCode": 126}
    assert not project.git("status", "--short")


def test_its_terminals_are_our_shell(project, human, start):
    agent = start()
    decision = agent.asks(agent.tool("execute", command="echo é$PARALLEL_API_KEY > 'a b'; cat 'a b'; exit 4"))
    human.text(f"/answer {(prompt := prompt_of(human))['id']} Allow")
    assert decision() == "allow_once"
    terminal = agent.call(
        "terminal/create", command="/bin/sh", args=["-c", prompt["body"]], outputByteLimit=14
    )
    assert agent.call("terminal/wait_for_exit", **terminal) == {"exitCode": 4}, "It is asked about only once."
    assert agent.call("terminal/output", **terminal) == {
        "output": "\nExit code 4.",
        "truncated": True,
        "exitStatus": {"exitCode": 4},
    }
    assert project.read("a b") == "é\n" and "a b" in human.data("/agents")["agents"][0]["changedFiles"]

    project.write("sub/kept", "")
    decision = agent.asks(call := agent.tool("execute", command="rm -f kept"))
    human.text(f"/answer {prompt_of(human)['id']} Allow")
    assert decision() == "allow_once"
    for folder in ("sub", "."):  # It holds neither elsewhere, nor after its call.
        terminal = agent.call("terminal/create", command="rm -f kept", cwd=str(project.root / folder))
        human.text(f"/answer {prompt_of(human)['id']} Deny")
        assert agent.call("terminal/wait_for_exit", **terminal) == {"exitCode": 126}
        agent.done(call, "Removed.")
        eventually(lambda: "Removed." in human.text("/timeline a1"), "the call to end")

    terminal = agent.call(
        "terminal/create", command="echo $$ $NAME; sleep 600", env=[{"name": "NAME", "value": "a;b"}]
    )
    human.text(f"/answer {prompt_of(human)['id']} Allow")
    pid, value = eventually(lambda: agent.call("terminal/output", **terminal)["output"], "its output").split()
    assert value == "a;b"
    agent.call("terminal/kill", **terminal)
    assert not is_running(pid) and pid in agent.call("terminal/output", **terminal)["output"]
    agent.call("terminal/release", **terminal)
    assert "no terminal" in agent.call("terminal/output", **terminal)["message"]


def test_a_watched_agents_overwrite_is_its_own_and_can_be_restored(project, human, start):
    agent = start("watched")
    native = native_sets(project, 9)
    project.write("app.py", rows(12, r1=1))
    (conflict,) = eventually(lambda: human.run("/conflicts")["rows"], "the conflict")
    human.act("Restore", among=conflict)
    assert project.read("app.py") == rows(12, r1=1, r9=9)
    human.text("/approvals yolo")
    native.call("run_command", command="touch made")
    assert [one["changedFiles"] for one in human.data("/agents")["agents"]] == [
        ["app.py"],
        ["app.py", "made"],
    ]
    native.begin("run_command", command="touch ~/on; until [ -e ~/off ]; do sleep 0.02; done")
    eventually((project.home / "on").exists)
    project.write("app.py", rows(12, r1=1))
    (conflict,) = eventually(lambda: human.run("/conflicts")["rows"], "a conflict during the other's command")
    (project.home / "off").touch()
    human.act("Restore", among=conflict)
    assert project.read("app.py") == rows(12, r1=1, r9=9)
    human.text("/send a1 Careful.")
    agent.expect("session/cancel")
    agent.end(reason="cancelled")
    assert "lines by Native (a2) in app.py:10 were overwritten" in agent.prompt()


def test_a_guarded_agent_that_writes_by_itself_is_shown_as_watched(project, human, start):
    agent = start()
    call = agent.tool("edit", path=project.root / "app.py")
    assert agent.asks(call)() == "allow_once"
    project.write("app.py", rows(12, r1=1))
    agent.done(call)
    agent.end("Done.")
    assert (project.ended("a1")["level"], project.ended("a1")["changedFiles"]) == ("watched", ["app.py"])
    assert "wrote app.py without the guard" in human.text("/timeline a1")


def test_our_mcp_server_acts_as_the_same_agent_and_a_cancelled_read_does_not_count(project, human, start):
    agent = start()
    with McpClient.of(project, *agent.session["mcpServers"]) as tools:
        native = native_sets(project, 9)
        assert "Set row 9" in tools.call("read_file", path="app.py")
        human.text("/send a1 Wait.")
        agent.expect("session/cancel")
        agent.end(reason="cancelled")
        assert "# A new message\nWait." in agent.prompt() and "Set row 9" in agent.told
        assert "have not read it" in tools.refusal("write_file", path="app.py", content=rows(12))

        native.call("post_note", to="a1", content="Mind row nine.")
        agent.end("Nothing to do.")
        assert "Mind row nine." in agent.prompt()
        tools.call("task_complete", summary="Minded.")
        agent.end("Bye.")
        assert project.ended("a1")["result"] == "Minded."
        assert "has ended" in tools.refusal("list_files")
    assert len(human.data("/agents")["agents"]) == 2


def test_it_cannot_finish_while_a_check_that_passed_fails(project, human, start):
    human.text("/settings verifyCommand ! grep -q broken app.py")
    human.text("/approvals yolo")
    agent, file = start(), project.root / "app.py"
    agent.write(file, agent.read(file) + "broken = 1\n")
    agent.end("Done.")
    assert "grep -q broken" in agent.prompt()
    agent.write(file, rows(12, r1=1))
    agent.end("Mended.")
    assert project.ended("a1")["verified"] is True


def test_after_a_crash_of_the_sidecar_it_is_ended_and_then_restored_with_its_conversation(project, programs):
    project.run("task", "--agent=guarded", "Count the rows")
    first = programs.next().open(loadSession=True)
    first.say("Twelve so far.")
    first.read(project.root / "app.py")
    project.end_sidecar(signal.SIGKILL)
    eventually(lambda: not is_running(str(first.process["pid"])), "its process to end")

    project.run("restore", "a1")
    second = programs.next().greet(loadSession=True)
    assert second.expect("session/load")["sessionId"] == "s1"
    second.say("Twelve so far.")
    second.answer()
    assert "Continue." in second.prompt() and "Count the rows" not in second.told
    second.update("usage_update", used=1, size=9, cost={"amount": 2, "currency": "USD"})
    second.read(project.root / "app.py")
    project.run("stop", "a1")
    assert project.run("timeline", "a1").count("Twelve so far.") == 1
    assert project.ended("a1")["cost"] == 2, "A turn that was stopped has its cost too."

    project.configure(externalAgents=programs.agents, maxCostPerAgent=1)
    project.run("send", "a1", "Go on.")
    third = programs.next().greet(loadSession=True)
    third.expect("session/load")
    third.answer()
    third.prompt()
    third.update("usage_update", used=1, size=9, cost={"amount": 3.5, "currency": "USD"})
    third.tool("think")
    report = project.ended("a1")
    assert "spending limit" in report["result"] and report["cost"] == 3.5

    project.run("send", "a1", "And now?")
    last = programs.next().open()
    assert all(part in last.told for part in ("Count the rows", "You said: Twelve so far.", "And now?"))


def test_one_that_crashes_stalls_or_prints_rubbish_fails_alone_with_its_last_output(project, programs, human):
    native = project.agent("Stay")

    def failure(act):
        alias = human.data("/task --agent=watched Work")["alias"]
        with contextlib.suppress(ConnectionError):
            act(programs.next())
        report = project.ended(alias)
        assert report["state"] == "error"
        return report["result"]

    def crash(agent):
        agent.open().print(f"panic: \x1b[31mbad key {KEY}")
        agent.crash()

    def needs_login(agent):
        agent.greet().expect("session/new")
        agent.send(id=agent.asked, error={"code": -32000, "message": "Authentication required"})

    def wrong_shape(agent):
        agent.open().answer(stopReason=[])

    said = failure(crash)
    assert "ended with exit code 3" in said and "panic: bad key" in said and KEY not in said
    assert "needs a login (Authentication required). Run `scripted login`" in failure(needs_login)
    assert "not ACP" in failure(wrong_shape)
    said = failure(lambda agent: agent.print(("rubbish " * 100 + "\n") * 1400))
    assert "more than 1 MiB that is not ACP" in said and "rubbish" in said and len(said) < 3000
    assert "is nested" in failure(lambda agent: agent.print("[" * 100_000 + "\n"))
    human.text("/settings agentSilenceSeconds 1")
    said = failure(lambda agent: agent.print("Thinking\n"))
    assert "no sign of life for 1 s" in said
    assert "row_000" in native.call("read_file", path="app.py")
