import contextlib
import json
import socket
from urllib.parse import urlsplit

import httpx
import pytest

from parallel_sidecar.companions.phone import access, guard, server
from tests.support.project import KEY, eventually, rows, set_row

TUNNEL = "https://laptop.example.test"


def commands_in(part):
    if isinstance(part, dict):
        return {part["command"]} if "command" in part else commands_in(list(part.values()))
    return set().union(*map(commands_in, part)) if isinstance(part, list) else set()


def test_a_request_needs_the_token_our_host_and_our_origin_and_stays_within_limits(human, visit):
    reader = visit()
    assert reader.link.startswith("http://127.0.0.1:")
    page = reader.http.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert "the shop" not in page.text
    for path in ("/tsconfig.json", "/..%2fweb.py", "/api/watch/"):
        assert reader.http.get(path).status_code == 404
    assert reader.http.get("/", headers={"Host": "other.example.test"}).status_code == 421
    for headers, status in (
        ({"Authorization": None}, 401),
        ({"Authorization": f"Bearer {reader.secret[:-1]}"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Origin": None}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "other.example.test", "X-Forwarded-Host": urlsplit(reader.origin).netloc}, 421),
    ):
        for call in ("watch", "act", "pair"):
            assert reader.post(call, headers, line="/tasks", pin="1").status_code == status, (call, headers)

    for body in (b"", b"[]", b'{"line": 1}', b"\xff", b"[" * 50_000, b'{"line": "\\ud800"}'):
        assert reader.send("watch", body).status_code == 400
    assert reader.post("watch", line="x" * 70_000).status_code == 413
    assert reader.send("watch", iter([b"x" * 40_000] * 2)).status_code == 413

    wrong = {"Authorization": "Bearer wrong"}
    assert any(reader.post("watch", wrong, line="/tasks").status_code == 429 for _ in range(20 * guard.BURST))
    assert reader.first("/tasks")["view"]["title"] == "Tasks", "Strangers do not use up a reader's requests"

    eventually(lambda: not human.data("/phone devices")["readers"], "closed streams to be forgotten")
    streams = [reader.watch("/tasks") for _ in range(access.MAX_STREAMS_EACH)]
    assert all(map(next, streams))
    assert reader.post("watch", line="/tasks").status_code == 429
    with contextlib.ExitStack() as idle:
        address = "127.0.0.1", urlsplit(reader.origin).port
        for _ in range(server.MAX_CONNECTIONS):
            last = idle.enter_context(socket.create_connection(address, server.REQUEST_SECONDS / 2))
        assert last.recv(1) == b""
        assert "closed" in human.text("/phone stop")
    with pytest.raises(httpx.ConnectError):
        httpx.get(reader.origin, trust_env=False, verify=False)


def test_each_kind_of_visitor_has_its_own_commands_and_no_secret_is_kept(project, human, visit):
    project.commit({"app.py": rows(3), ".env": "A=1\n"})
    project.write(".env", "A=hunter2\n")
    project.write("notes.txt", f"{KEY}\n")
    project.write("long.txt", rows(5001))
    agent = project.agent("Raise a row")
    agent.call("read_file", path="app.py")
    human.text("/approvals yolo")
    reader, device = visit(), visit()
    pin = human.data("/phone pair")["pin"]
    device.secret = device.post("pair", pin=f"{pin[:3]} {pin[3:]}").json()["secret"]

    timeline = reader.watch("/timeline a1")
    assert next(news for news in timeline if "view" in news)["view"]["entries"][0]["body"] == "Raise a row"
    agent.call("edit_file", **set_row(1, 7))
    assert any("+row_001 = 7" in json.dumps(news.get("entries")) for news in timeline)
    diff = json.dumps(reader.first("/diff"))
    assert "+row_001 = 7" in diff and "hunter2" not in diff and KEY not in diff
    assert "a phone gets 5,000 lines" in diff and "row_5000" not in diff
    assert "/board" in commands_in(reader.first("/agents"))

    agent.finish()
    project.ended("a1")
    assert commands_in(reader.first("/tasks")) == {"/tasks", "/diff a1", "/timeline a1"}
    assert {"/send a1", "/seen a1"} < commands_in(device.first("/tasks"))
    reader.first("/diff a1")
    assert human.data("/tasks --here")["tasks"][0]["isUnseen"], "A look from a phone changes nothing"

    assert reader.post("act", line="/send a1 Hello").status_code == 403
    for line in (
        *("/settings", "/approvals yolo", "/shell", "/phone pair", "/task x", "Do it", "@a1 x", "/undo a1"),
        *("/shutdown", "/show-task a1", "/reply 1", " /tasks", "/TASKS", "/timeline a1 raw", "/timeline RAW"),
        "/seen a1@elsewhere",
    ):
        assert device.post("act", line=line).status_code == 403, line
        assert device.post("watch", line=line).status_code == 403, line
    assert device.post("watch", line="/send a1 Hello").status_code == 403

    assert "Continuing" in device.act(f"/send a1 Go on.\nThe link is {reader.link}")["text"]
    assert "Go on.\nThe link is" in agent.waiting().news
    agent.begin("run_command", command="env; touch ../outside")
    number = project.prompt()["id"]  # The editor's yolo did not come along.
    assert not commands_in(reader.first("/prompts")["state"])
    assert commands_in(device.first("/prompts")["state"]) == {
        f"/answer {number} {x}" for x in ("Allow", "Deny")
    }
    assert device.post("act", line=f"/answer {number}  ALWAYS\tallow ").status_code == 403
    assert device.act(f"/answer {number} Allow")["text"] == "Answered: Allow"
    assert "PATH=" in agent.waiting().news

    project.end_sidecar()
    kept = b"".join(file.read_bytes() for file in project.home.rglob("*") if file.is_file())
    kept += json.dumps([request.body for request in agent.requests]).encode()
    for secret in (reader.secret, device.secret, f'"{pin}"', f"{pin[:3]} {pin[3:]}"):
        assert secret.encode() not in kept
    assert (project.state / "phone.json").stat().st_mode & 0o777 == 0o600


def test_the_link_reads_no_stash_no_lost_commit_and_no_secret_that_an_agent_read(project, human, visit):
    project.commit({"app.py": "password = 'hunter2'\n", ".gitignore": "local.ini\n"})
    lost = project.git("rev-parse", "HEAD").strip()
    project.write("app.py", rows(1))
    project.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    project.write("local.ini", "hunter2\n")
    project.git("stash", "--quiet", "--all")
    reader = visit()
    for word in (lost, "stash^3", "--kept stash^3"):
        assert "current branch" in reader.first(f"/diff {word}")["view"]["text"]
    assert "+row_000" in json.dumps(reader.first("/diff commit"))

    project.write(".env", "A=hunter2\n")
    agent, live = project.model.puppet("Look around"), reader.watch("/timeline")
    human.text("/approvals yolo")
    human.text("/task Look around")
    agent.waiting()
    next(news for news in live if "view" in news)
    for tool, arguments in (
        ("read_file", {"path": ".env"}),
        ("search", {"pattern": "A=h"}),
        ("run_command", {"command": "cat .env"}),
    ):
        assert "hunter2" in agent.call(tool, **arguments)
    agent.call("read_file", path="app.py")
    seen = json.dumps(reader.first("/timeline a1"))
    assert seen.count("not shown on a phone") == 3 and "row_000" in seen
    while "row_000" not in (news := json.dumps(next(live))):
        seen += news
    assert "hunter2" not in seen + news


def test_a_pin_pairs_once_and_revoking_ends_the_stream(human, visit):
    assert "not open" in human.failure("/phone pair")
    reader = visit()
    assert "No PIN" in reader.post("pair", pin="").text
    pin = human.data("/phone pair")["pin"]
    statuses = [reader.post("pair", pin="é").status_code for _ in range(access.PIN_TRIES)]
    assert statuses == [403] * (access.PIN_TRIES - 1) + [429]
    assert "PIN is void" in human.hears("parallel/ready")["text"]
    assert reader.post("pair", pin=pin).status_code == 403

    one, other = visit().pair("One\x1b[2J\nphone"), visit().pair("Other")
    assert reader.post("pair", pin=human.view["data"]["pin"]).status_code == 403
    assert human.hears("parallel/ready")["actions"][0]["command"] == "/phone revoke d1"
    streams = {visitor: visitor.watch("/tasks") for visitor in (reader, one, other)}
    assert [next(stream)["about"]["paired"] for stream in streams.values()] == [False, True, True]
    assert "One\\x1b[2J phone (d1)" in human.text("/phone devices")

    assert "d1, d2, link, all" in human.failure("/phone revoke d9")
    human.text("/phone revoke d1")
    for visitor in (one, reader):  # The device had the link too.
        list(streams[visitor])
        assert visitor.post("watch", line="/tasks").status_code == 401
    assert [(one["id"], one["pages"]) for one in human.data("/phone devices")["devices"]] == [("d2", 1)]
    reader = visit()
    for name, visitor in (("link", reader), ("all", other)):
        assert visitor.first("/tasks")
        human.text(f"/phone revoke {name}")
        assert visitor.post("watch", line="/tasks").status_code == 401


def test_devices_port_and_tunnel_outlast_the_sidecar_and_the_link_does_not(project, human, visit, arrive):
    reader, device = visit(f"/phone {TUNNEL.upper()}:443/"), visit().pair()
    assert reader.link.startswith(f"{TUNNEL}/#")
    for host in ("laptop.example.test", urlsplit(reader.origin).netloc):
        assert device.post("act", {"Host": host, "Origin": TUNNEL}, line="/seen all").status_code == 200
    assert device.post("act", {"Origin": "http://laptop.example.test"}, line="/seen all").status_code == 403
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Name another port" in human.failure(f"/phone {taken.getsockname()[1]}")
    assert reader.first("/tasks"), "A move that fails leaves the page where it was"

    project.end_sidecar()
    again, plain = arrive(), arrive(views=False)
    assert not again.data("/phone devices")["open"]
    assert again.data("/phone")["link"].startswith(TUNNEL)
    assert device.first("/tasks")
    assert reader.post("watch", line="/tasks").status_code == 401
    assert again.data("/phone local")["link"].startswith(reader.origin)
    assert plain.run("/phone pair")["kind"] == "message", "A document would be written to a file"
    assert "headless" in arrive(headless=True).failure("/phone")
