"""One sidecar for each workspace, and who may reach it."""

import json
import shutil
import signal
import socket
import subprocess

import pytest

from parallel_sidecar.protocol.link import frame, is_served, locate, read_message
from tests.support.project import Project, eventually

pytestmark = pytest.mark.cold_start


def greet(project, **changes):
    address = locate(project.root)
    link = socket.socket(socket.AF_UNIX)
    link.connect(str(address.socket))
    hello = {"token": address.token.read_text(), "version": "0.0.1", "folder": str(project.root), "env": {}}
    link.sendall(json.dumps(hello | changes).encode() + b"\n")
    stream = link.makefile("rb")
    return json.loads(stream.readline()), link, stream


def test_subfolders_links_and_worktrees_started_at_once_share_one_sidecar(project):
    project.commit({"src/a.py": "", "json.py": "raise SystemExit('shadowed')"})
    project.git("worktree", "add", "--quiet", str(project.home / "other"))
    (project.home / "link").symlink_to(project.root)
    folders = [project.root, project.root / "src", project.home / "link", project.home / "other"]
    clients = [project.spawn("prl", "status", "--json", cwd=folder) for folder in folders]
    statuses = [json.loads(client.communicate()[0]) for client in clients]
    assert len({status["pid"] for status in statuses}) == 1
    assert [status["root"] for status in statuses] == [str(project.root)] * 3 + [str(project.home / "other")]

    agent = project.model.puppet("Work")
    project.run("task", "Work", cwd=project.home / "other")
    agent.call("write_file", path="new.py", content="x")
    assert (project.home / "other/new.py").exists() and project.git("status", "--porcelain") == ""


def test_without_git_a_subfolder_joins_the_served_folder_above_it(tmp_path):
    project = Project(tmp_path, git=False)
    project.write("src/a.py", "")
    try:
        assert project.spawn("parallel-sidecar", "--running").wait() == 1
        assert project.data("status")["pid"] == project.data("status", cwd=project.root / "src")["pid"]
        assert project.spawn("parallel-sidecar", "--running", cwd=project.root / "src").wait() == 0
        assert [file.name for file in project.root.iterdir()] == ["src"]
    finally:
        project.close()


def test_the_token_is_needed_and_all_state_is_owner_only(project):
    project.run("status")
    assert "token" in greet(project, token="guess")[0]["error"]
    address = locate(project.root)
    private = [address.token, address.socket, address.socket.parent, project.state, *project.state.iterdir()]
    assert [file for file in private if file.stat().st_mode & 0o077] == []


def test_it_leaves_when_idle_but_not_while_an_agent_works(project):
    project.env["PARALLEL_IDLE_SECONDS"] = "1"
    agent = project.agent("Work", "--yolo")
    assert "Exit code 0" in agent.call("run_command", command="sleep 1.5")
    agent.finish("Done it.")
    eventually(lambda: not is_served(locate(project.root)))
    assert project.ended("a1")["result"] == "Done it."


def test_only_an_idle_sidecar_gives_way_and_only_to_a_newer_client(project):
    project.agent("Work")
    reply, link, stream = greet(project, version="99.0.0")
    link.sendall(frame({"id": 1, "method": "initialize", "params": {"capabilities": {}}}))
    link.sendall(frame({"method": "initialized", "params": {}}))
    assert reply["ok"] and "result" in read_message(stream)
    assert "99.0.0 is installed" in read_message(stream)["params"]["message"]
    link.shutdown(socket.SHUT_RDWR)
    pid = project.data("status")["pid"]
    project.run("stop")
    assert greet(project)[0]["ok"]
    eventually(lambda: not greet(project, version="99.0.0")[0]["ok"])
    assert project.data("status")["pid"] != pid


def test_rubbish_and_oversized_messages_hurt_only_their_sender(project):
    pid = project.data("status")["pid"]
    _, link, stream = greet(project)
    link.sendall(b"Content-Length: 3\r\n\r\n[1]Content-Length: 99999999999\r\n\r\n")
    assert "not a JSON object" in read_message(stream)["error"]["message"]
    assert "64 MiB" in read_message(stream)["error"]["message"]
    link.shutdown(socket.SHUT_WR)
    assert read_message(stream) is None and project.data("status")["pid"] == pid


def test_a_sidecar_that_cannot_start_says_why(project):
    project.state.mkdir(parents=True)
    (project.state / "journal.sqlite").write_bytes(b"rubbish" * 200)
    done = project.prl("status")
    assert done.returncode == 1 and "move it away" in done.stderr and "Traceback" not in done.stderr


def test_git_init_keeps_the_sidecar_and_a_new_clone_in_its_place_does_not(tmp_path):
    project = Project(tmp_path, git=False)
    try:
        project.agent("Work")
        project.git("init", "--quiet")
        assert "Stopped a1" in project.run("stop")
        pid = project.data("status")["pid"]
        shutil.rmtree(project.root)
        project.root.mkdir()
        assert project.data("status")["pid"] != pid
    finally:
        project.close()


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, 1), (signal.SIGTERM, 0)])
def test_the_relays_exit_code_tells_a_crash_from_a_shutdown(project, how, code):
    relay = project.spawn("parallel-sidecar", stdin=subprocess.PIPE, text=False)
    relay.stdin.write(frame({"id": 1, "method": "initialize", "params": {"capabilities": {}}}))
    relay.stdin.flush()
    assert "result" in read_message(relay.stdout)
    project.end_sidecar(how)
    assert relay.wait() == code
