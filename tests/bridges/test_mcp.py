"""Agents that join through `prl mcp`."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from parallel_sidecar.protocol import link
from parallel_sidecar.team.tools.table import TOOLS
from tests.support.mcp import McpClient
from tests.support.project import eventually, rows, set_row


def test_two_clients_cannot_erase_each_others_edits(project):
    project.commit({"app.py": rows(60)})
    with McpClient(project, "claude-code") as one, McpClient(project, "7 Odd\nname!", mode="legacy") as two:
        assert one.tools().keys() == {*TOOLS, "confidence_publish", "finish_items_publish"}
        assert not project.data("agents")["agents"], "It joins with its first call."
        assert "joined the team as claude-code (a1)" in one.call("read_file", path="app.py")
        assert "have not read it" in two.refusal("write_file", path="app.py", content="")
        two.call("read_file", path="app.py")
        one.call("edit_file", **set_row(1, 1))
        assert "claude-code (a1)" in two.call("write_file", path="app.py", content=rows(60, r5=2))
        two.call("write_file", path="app.py", content=rows(60, r5=3))
        assert "collides" in two.refusal("write_file", path="app.py", content=rows(60, r1=2, r5=3))
        assert "collides" in one.refusal("delete_file", path="app.py")
        assert project.read("app.py") == rows(60, r1=1, r5=3)

        def edit_all(client, numbers):
            for call in [client.begin("edit_file", **set_row(number, 7)) for number in numbers]:
                assert not call.result(60).is_error

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(edit_all, (one, two), (range(10, 60, 4), range(12, 60, 4))))
    assert project.read("app.py") == rows(60, r1=1, r5=3, **{f"r{n}": 7 for n in range(10, 60, 2)})
    assert (project.ended("a2")["name"], project.ended("a2")["state"]) == ("Odd-name", "stopped")
    project.run("undo", "a2", "--all")
    assert project.read("app.py") == rows(60, r1=1, **{f"r{n}": 7 for n in range(10, 60, 4)})
    assert "is not connected" in project.prl("send", "a1", "More.").stderr


def test_the_human_approves_steers_and_stops_it_and_it_outlasts_the_sidecar(project, arrive):
    project.commit({"app.py": rows(12)})
    human = arrive()
    with McpClient(project) as guest:
        running = guest.begin("run_command", command="touch made")
        project.prompt()
        running.cancel()
        eventually(lambda: not human.data("/prompts")["prompts"], "the prompt to be withdrawn")
        running = guest.begin("run_command", command="touch made")
        human.text(f"/answer {project.prompt()['id']} Allow")
        assert not running.result(60).is_error
        assert 'no tool "answer"' in guest.refusal("answer", prompt=1)

        human.text("/send a1 Use row two.")
        assert "Use row two." in guest.refusal("read_file", path="app.py")
        guest.call("read_file", path="app.py")
        guest.call("write_file", path="notes", content="Made.\n")
        guest.call("confidence_publish", scores=[{"label": "Tests", "score": 40, "why": "None ran."}])
        guest.call("finish_items_publish", items=["No test"])
        guest.call("task_complete", summary="Made it.")
        assert project.ended("a1")["result"] == "Made it."
        assert "No test" in human.text("/loose-ends") and "None ran." in human.text("/rating a1")
        assert "cost unknown" in human.text("/cost")

        guest.call("edit_file", **set_row(2, 1))
        human.text("/stop a1")
        assert "/resume a1" in guest.refusal("edit_file", **set_row(4, 1))
        human.text("/resume a1")
        assert "Continue" in guest.refusal("list_files")

        project.end_sidecar(signal.SIGKILL)
        eventually(
            lambda: (
                "joined the team as Some-Agent (a2)" in guest.begin("list_files").result(60).content[0].text
            )
        )
        assert not project.data("prompts")["prompts"], "It cannot be restored, so that is not offered."
    assert project.read("app.py") == rows(12, r2=1)


def test_a_session_for_tools_cannot_run_the_humans_commands(project):
    late = project.prl("mcp", env=project.env | {link.TICKET: "of an ended sidecar"})
    assert "has ended" in late.stderr and not link.is_served(link.locate(project.root))
    with mock.patch.dict(os.environ, project.env, clear=True), link.connect(project.root) as socket:
        stream = socket.makefile("rb")

        def ask(method, **params):
            socket.sendall(link.frame({"id": 1, "method": method, "params": params}))
            return link.read_message(stream)

        assert "has ended" in ask("parallel/tools", ticket="guessed")["error"]["message"]
        answer = ask("workspace/executeCommand", command="parallel.run", arguments=["/approvals yolo"])
        assert answer["error"]["message"] == "An agent can only call tools."
        assert "name" in ask("parallel/call", name=5)["error"]["message"]
    assert "Usage: prl mcp" in project.prl("mcp", "--rot", "x").stderr
    assert "joins through `prl mcp` by itself" in project.prl("task", "--model=mcp:x", "Work").stderr
