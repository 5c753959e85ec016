"""Plain commands as agents, and external agents in a model's place."""

import hashlib
import json
import re
import sys
from pathlib import Path

import pytest

from tests.support.mcp import McpClient
from tests.support.project import KEY, eventually, is_running, rows, set_row

# It logs each prompt, with any file that this names, and then runs the next script that the test has queued.
_PROGRAM = """\
import json, os, re, sys
from pathlib import Path
home, prompt = Path(os.environ["HOME"]), sys.argv[1].removeprefix("--message=")
file = (re.findall(r"in the file (.*)", prompt) or [None])[0]
facts = {"prompt": prompt, "cwd": os.getcwd(), "env": dict(os.environ)}
facts |= {"file": Path(file).read_text(), "mode": os.stat(file).st_mode & 0o777} if file else {}
with open(home / "prompts", "a") as log:
    print(json.dumps(facts), file=log)
os.execvp("sh", ["sh", home / f"turn{len((home / 'prompts').read_text().splitlines())}"])
"""


class Tool:
    def __init__(self, project):
        self._home, self._turns = project.home, 0
        (project.home / "tool.py").write_text(_PROGRAM)
        self.entry = {"command": [sys.executable, "-SI", str(project.home / "tool.py"), "--message={prompt}"]}

    def will(self, *scripts):
        for script in scripts:
            self._turns += 1
            (self._home / f"turn{self._turns}").write_text(script)

    @property
    def last(self):
        return json.loads((self._home / "prompts").read_text().splitlines()[-1])


@pytest.fixture
def tool(project):
    project.commit({"app.py": rows(12)})
    found = Tool(project)
    project.configure(
        externalAgents={"Tool": found.entry | {"level": "guarded", "env": {"OWN_KEY": "own-0123456789"}}}
    )
    return found


def test_a_plain_command_is_watched_and_told_what_came_before(project, tool, arrive):
    native, human = project.agent("Set row nine", name="Native"), arrive()
    native.call("read_file", path="app.py")
    native.call("edit_file", **set_row(9, 9))
    tool.will(
        "git show HEAD:app.py | sed 's/001 = 0/001 = 1/' > app.py; echo Noise >&2; echo \"Set with "
        '$OWN_KEY"\n'
        "until [ -e ~/go ]; do sleep 0.02; done",
        "printf 'All \\033[1mdone.'",
    )
    assert "(tool, watched)" in human.text("/task --agent=TOOL $(touch made) `touch made`")
    (conflict,) = eventually(lambda: human.run("/conflicts")["rows"], "the conflict, while it still runs")
    human.act("Restore", among=conflict)
    assert "$(touch made)" in tool.last["prompt"] and KEY not in tool.last["env"].values()
    human.text("/send a2 Mind the others.")
    (project.home / "go").touch()

    report = project.ended("a2")
    assert (report["result"], report["changedFiles"], report["cost"]) == ("All done.", ["app.py"], None)
    assert all(
        part in tool.last["prompt"] for part in ("You said: Set with", "Mind the others.", "overwritten")
    )
    assert "own-0123456789" not in tool.last["prompt"] + human.text("/timeline a2 raw")
    human.text("/undo a2 --all")
    assert project.read("app.py") == rows(12, r9=9) and not (project.root / "made").exists()


def test_a_prompt_of_120_kib_goes_by_a_private_file_with_its_checksum(project, tool, arrive):
    human = arrive()
    tool.will("echo Short", "echo Long")
    human.text("/task --agent=tool " + "é" * 59_000)
    assert project.ended("a1")["result"] == "Short" and "file" not in tool.last
    human.text("/task --agent=tool " + "é" * 61_440)
    assert project.ended("a2")["result"] == "Long"
    prompt, content = tool.last["prompt"], tool.last["file"]
    assert "é" * 61_440 in content and hashlib.sha256(content.encode()).hexdigest() in prompt
    assert tool.last["mode"] == 0o600 and not Path(re.search("in the file (.*)", prompt)[1]).exists()


def test_it_fails_with_its_last_output_and_leaves_no_process(project, tool, arrive):
    human = arrive()
    tool.will("echo 'No credit left' >&2; exit 2", "yes", "sleep 600 & echo $! > ~/pid; wait")
    human.text("/task --agent=tool Work")
    assert re.search(r"exit code 2\.\nIts last output:\n +No credit left", project.ended("a1")["result"])
    human.text("/task --agent=tool Work")
    assert "more than 16 MiB" in project.ended("a2")["result"]
    human.text("/task --agent=tool Work")
    pid = eventually(
        lambda: (project.home / "pid").exists() and (project.home / "pid").read_text(), "its child"
    )
    human.text("/stop a3")
    eventually(lambda: not is_running(pid), "its child to end")
    for command in ("/plan", "/team"):
        assert "no tool to propose a plan" in human.failure(f"{command} --agent=tool Work")
    human.text("/settings sandbox workspace")
    assert "The sandbox is on" in human.failure("/task --agent=tool Work")
    human.text("/settings reviewModel agent:tool")
    project.write("app.py", rows(12, r1=1))
    assert "The sandbox is on" in human.failure("/explain app.py:2 Why?")
    human.text("/send a3 Go on.")
    assert "The sandbox is on" in project.ended("a3")["result"]


def test_without_any_model_it_takes_tasks_and_writes_answers_tours_and_reviews(project, tool, arrive):
    for name in ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY"):
        del project.env[name]
    human = arrive()
    tool.will("echo Log in first", "echo Pong!")
    human.run("/wizard")
    assert "Log in first" in human.reply("en", "agent:tool")["problem"]
    assert human.reply("agent:tool")["text"] == "tool takes new tasks."
    card = {"title": "Row one", "explanation": "It is set.", "locations": [{"file": "app.py", "line": 2}]}
    review = {
        "verdict": "revise",
        "summary": "No test.",
        "scores": [{"label": "Tests", "score": 9, "why": "None."}],
    }
    tool.will("sed -i 's/001 = 0/001 = 1/' app.py; echo Set.", "echo Because.")
    assert project.data("--headless", "Set row one")["agents"][0]["result"] == "Set."
    assert "Because." in project.run("explain", "app.py:2", "Why?")
    assert "Set row one" in tool.last["prompt"] and not tool.last["cwd"].startswith(str(project.root))
    tool.will(f"echo '{json.dumps({'stops': [card]})}'")
    assert "Row one" in project.run("tour")
    tool.will("echo It is fine.", f"echo 'Here: {json.dumps(review)}'")
    assert "REVISE" in project.run("review") and "cannot be read" in tool.last["prompt"]
    tool.will("echo pong")
    assert "tool answers" in project.prl("doctor").stdout


def test_an_acp_agent_in_a_models_place_is_allowed_nothing_and_as_a_reviewer_only_reads(
    project, programs, human
):
    project.write("app.py", rows(12, r1=1))
    human.text("/settings reviewModel agent:guarded")
    human.run("/explain app.py:2 Why?")
    agent = programs.next().open()
    assert (
        not agent.session["mcpServers"] and not agent.client.get("terminal") and "row_001 = 1" in agent.told
    )
    assert agent.asks(agent.tool("execute", command="ls"))() == "reject_once"
    assert agent.call("fs/read_text_file", path=str(project.root / "app.py"))["code"] == -32601
    agent.end("Because.")
    assert human.streamed() == ("Because.", None)

    reviewing = project.spawn("prl", "review")
    agent = programs.next().open()
    with McpClient.of(project, *agent.session["mcpServers"]) as tools:
        assert "submit_review" in tools.tools() and "edit_file" not in tools.tools()
        agent.read(project.root / "app.py")
        assert "cannot write" in agent.write(project.root / "app.py", "")
        tools.call(
            "submit_review", verdict="BLOCK", summary="No.", scores=[{"label": "A", "score": 1, "why": "B"}]
        )
        agent.end()
    assert "BLOCK" in reviewing.communicate(timeout=60)[0]
