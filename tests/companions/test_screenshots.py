import json
import os
import re
import signal
from pathlib import Path

import pytest

from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import KEY, eventually, program
from tests.support.web_app import FILES, SERVE, nothing_is_left, processes, proposal, with_chromium
from tests.support.worktrees import WorktreeTask

# A helper that leaves the command's process group, as some development servers' do.
DETACHED = "setsid sleep 600 & "
STUCK = """\
import http.server, pathlib, subprocess, sys, time

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        subprocess.Popen(["sleep", "600"], start_new_session=True)
        pathlib.Path(sys.argv[2]).touch()
        time.sleep(600)

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


@pytest.fixture(autouse=True)
def shop(project):
    project.commit(FILES)
    with with_chromium(project):
        yield


def paint_the_button(agent):
    agent.call("read_file", path="style.css")
    agent.call("edit_file", path="style.css", old_string="background: blue", new_string="background: red")


def painted(project, human):
    agent = project.model.puppet("Paint")
    human.text("Paint the button")
    paint_the_button(agent)
    agent.call("write_file", path="sale.html", content="<h1>Sale</h1>")
    agent.finish()
    eventually(lambda: human.data("/agents a1")["agents"][0]["result"])


def propose(project, human, *answers, line="/screenshots a1"):
    """Returns the model's first request, and the news that follows its answers."""
    model = project.model.puppet("Propose screenshots")
    assert "under way" in human.text(line)
    request = model.waiting()
    for answer in answers:
        model.respond(completion(answer))
    return request, human.hears("parallel/ready")


def approve(human, news):
    human.act("Review", among=news)
    human.reply("run")


def test_a_task_in_the_shared_tree_is_pictured_without_and_with_its_own_change(project, arrive):
    human, report = arrive(), project.home / "seen"
    project.write("node_modules/left-pad/index.js", "")
    project.write("node_modules/.vite/cache", "the user's")
    painted(project, human)
    project.write("about.html", FILES["about.html"] + "<p>The human's work is in both versions.</p>")
    status = project.git("status", "--porcelain")
    command = f"{DETACHED}mkdir node_modules/.vite && ls node_modules/*/ >>{report} && env >>{report} && "
    command += f"touch built && {SERVE}"

    pages = ["/", "/about.html", "/sale.html"]
    request, news = propose(project, human, proposal(pages=["http://127.0.0.2/"]), proposal(command, pages))
    assert "background: red" in request.news
    assert "run_command" not in json.dumps(request.body["tools"])
    assert command in human.act("Review", among=news)["body"]
    assert not report.exists()
    human.reply("run")
    news = human.hears("parallel/ready")
    assert news["text"] == "Screenshots of a1: 2 of 3 pages changed."
    nothing_is_left(project)

    view = human.act("Open", among=news)
    home, about, sale = view["data"]["pages"]
    assert home["box"] == [100, 200, 220, 240]  # The button, and nothing else.
    assert Path(home["before"]["file"]).read_bytes() != Path(home["after"]["file"]).read_bytes()
    assert Path(about["before"]["file"]).read_bytes() == Path(about["after"]["file"]).read_bytes()
    assert (sale["before"]["status"], sale["after"]["status"]) == (404, 200)
    assert [row["detail"] for row in view["rows"]] == ["0.5% of it changed", "looks the same", "a new page"]
    assert Path(view["rows"][0]["location"]["file"]).read_bytes().startswith(b"\x89PNG")
    assert "index.js" in report.read_text() and KEY not in report.read_text()
    assert project.git("status", "--porcelain") == status
    assert [agent["alias"] for agent in human.data("/agents")["agents"]] == ["a1"]

    project.end_sidecar()
    assert home["both"] in project.run("screenshots", "a1")
    project.write("style.css", project.read("style.css") + "\n")
    assert "have changed since" in project.run("screenshots", "a1", "--show")
    assert "To agree" in project.prl("screenshots", "a1").stderr


def test_a_worktree_task_is_compared_with_where_it_began_and_a_script_approves_what_it_was_shown(project):
    project.env["PATH"] += os.pathsep + os.path.dirname(program("bwrap", "bubblewrap"))
    project.configure(sandbox="workspace")
    task = WorktreeTask(project, "Paint the button")
    (task.folder / "node_modules").mkdir()
    (task.folder / "node_modules/own.js").touch()
    serve = "cat node_modules/own.js && ! touch node_modules/own.js && " + SERVE.replace("python", "python3")
    paint_the_button(task.agent)
    task.done().git("commit", "--quiet", "--all", "--message=Paint")
    project.commit({"index.html": "The base has moved on."})

    asking = project.spawn("prl", "screenshots", task.name, "--yolo")
    project.model.puppet("Propose screenshots").respond(
        completion(f"```json\n{proposal(serve, width=400)}\n```")
    )
    refusal = asking.communicate()[1]
    assert serve in refusal and "in the sandbox" in refusal
    assert "not the commands on offer" in project.prl("screenshots", task.name, "--approve=0").stderr
    (page,) = project.data("screenshots", task.name, re.search(r"--approve=\w+", refusal)[0])["pages"]
    assert page["box"] == [100, 200, 220, 240]
    assert int.from_bytes(Path(page["after"]["file"]).read_bytes()[16:20]) == 400
    assert task.git("status", "--porcelain") == ""
    nothing_is_left(project)


def assert_refused_before_a_model_is_asked(project, human):
    human.text("Think")
    assert "changed no file" in human.failure("/screenshots a2")
    assert "no screenshots yet" in human.failure("/screenshots a2 --show")
    assert "has no flag --yes" in human.failure("/screenshots a2 --yes")
    human.text("/settings previewBrowser ~/nothing")
    assert "/settings previewBrowser" in human.failure("/screenshots a1")
    human.text("/settings previewBrowser chromium")
    (album := project.state / "screenshots/a2/album.json").parent.mkdir(parents=True)
    album.write_text('{"version": 2, "pictures": 7}')
    assert "A newer Parallel" in human.failure("/screenshots a2")


def test_no_server_outlives_a_failure_a_timeout_a_cancel_or_a_killed_sidecar(project, arrive):
    human = arrive()
    assert 'no task "a1"' in human.failure("/screenshots a1")
    painted(project, human)
    assert_refused_before_a_model_is_asked(project, human)

    def run(command):
        human.run("/screenshots a1")
        assert human.reply("edit", "{}")["problem"]
        human.reply(proposal(command), "run")

    assert "It is a library" in propose(project, human, "It is a library.")[1]["text"]
    approve(human, propose(project, human, proposal(f"{DETACHED}echo No such module; exit 3"))[1])
    assert "Exit code 3. It said:\nNo such module" in human.hears("parallel/ready")["text"]
    nothing_is_left(project)
    request, _ = propose(project, human, proposal(), line="/screenshots a1 --propose")
    assert "No such module\nEND" in request.news

    human.text("/settings previewSeconds 1")
    run(f"{DETACHED}trap '' TERM; sleep 600")
    assert "did not listen on $PORT in 1 s" in human.hears("parallel/ready")["text"]
    nothing_is_left(project)

    human.text("/settings previewSeconds 600")
    run(f"{DETACHED}sleep 600")
    eventually(lambda: len(processes(project)) >= 2)
    assert "under way" in human.failure("/screenshots a1")
    human.text("/cancel")
    assert human.hears("parallel/ready")["text"].endswith("Cancelled.")
    nothing_is_left(project)

    asked = project.home / "asked"
    project.write("stuck.py", STUCK)
    run(f"{DETACHED}python stuck.py $PORT {asked}")
    eventually(asked.exists, "the browser's request")
    assert len(processes(project)) > 4
    project.end_sidecar(signal.SIGKILL)
    nothing_is_left(project)
