"""Time tracking, through a real sidecar and against a stand-in for the app."""

import asyncio
import contextlib
import json
import signal
import threading

import pytest

from parallel_sidecar.companions.time_tracking import app as api
from parallel_sidecar.companions.time_tracking.connection import Connection, address_in
from parallel_sidecar.errors import ParallelError
from tests.support.project import eventually, rows, set_row
from tests.support.super_productivity import TODAY, TOKEN, SuperProductivity, refusal

SYNC = "/time-tracking sync"


@pytest.fixture
def app():
    with contextlib.closing(SuperProductivity()) as app:
        app.projects.append({"id": "shop", "title": "The Shop"})
        yield app


def connected(arrive, app):
    human = arrive()
    human.run(f"/time-tracking connect {app.address}")
    assert "now tracked" in human.reply(TOKEN)["text"]
    return human


def started(human, task, line=None):
    puppet = human.project.model.puppet(task)
    human.text(line or f"/task {task}")
    puppet.waiting()
    return puppet


def after(human, *lines):
    """What the app has been told, without the wait for the focus to settle."""
    for line in lines:
        human.text(line)
    return human.data(SYNC)


def ended(human, puppet, alias):
    puppet.finish()
    eventually(lambda: human.data(f"/agents {alias}")["agents"][0]["result"], "its end")


def test_the_token_is_asked_for_and_reaches_only_the_app(project, arrive, app):
    with contextlib.closing(SuperProductivity()) as elsewhere:
        planted = json.dumps({"timeTracking": {"address": elsewhere.address, "token": TOKEN}})
        project.commit({".parallel/config.json": planted.replace(TOKEN, "x" * 32)})
        project.env |= {"HTTP_PROXY": elsewhere.address, "ALL_PROXY": elsewhere.address, "MINE": TOKEN}
        human = arrive(name="VS Code", secrets={}, terminal=False, hub=False)
        assert "is off" in human.failure(SYNC) and "no token yet" in human.failure("/time-tracking on")
        assert app.address in arrive(steps=False).failure(f"/time-tracking connect {app.server_port}")
        assert TOKEN not in human.failure(f"/time-tracking {TOKEN}") + human.failure(
            f"/time-tracking connect {TOKEN}"
        )
        assert 'no setting "timeTracking"' in human.failure(f"/settings timeTracking {elsewhere.address}")

        assert human.run(f"/time-tracking connect {app.server_port}")["input"]["secret"]
        assert "no access token" in human.reply("two words")["problem"]
        assert "refuses the token" in human.reply("x" * 32)["problem"]
        app.fault = lambda *_: (307, b"", {"Location": f"{elsewhere.address}/status"})
        assert "HTTP 307" in human.reply(TOKEN)["problem"]
        app.fault = lambda *_: None
        assert 'the project "The Shop"' in human.reply(f" Bearer {TOKEN} ", "file")["text"]
        assert not elsewhere.requests

    config = project.home / ".parallel/config.json"
    assert config.stat().st_mode & 0o077 == 0
    human.text("/approvals yolo")
    app.add("Rotate it", notes=f"It was {TOKEN}.")
    agent = started(human, "Rotate it", "/time-tracking start rotate")
    agent.call("run_command", command=f"echo [$MINE]; cat '{config}'")
    told = str(agent.requests[-1])
    assert "[]" in told and "It was [key hidden]" in told and TOKEN not in told

    human.answers["parallel/secret"] = {"stored": True}
    human.run("/time-tracking connect")
    human.reply(TOKEN, "secret")
    assert human.hears("parallel/secret") == {"baseUrl": app.address, "key": TOKEN}
    assert after(human)["problem"] is None and app.tracking == "Rotate it"
    assert "Forget Stored Keys" in human.text("/time-tracking disconnect")
    assert app.tracking is None and "timeTracking" not in config.read_text()
    assert not [
        file for file in project.home.rglob("*") if file.is_file() and TOKEN.encode() in file.read_bytes()
    ]


def test_only_loopback_is_an_address():
    assert address_in("4000") == address_in("HTTP://localhost:4000/") == "http://127.0.0.1:4000"
    assert address_in("[::1]:4000") == "http://[::1]:4000"
    for text in ("192.0.2.1:80", "example.invalid:80", "127.0.0.1:80@example.invalid", "0.0.0.0:80", "70000"):
        with pytest.raises(ParallelError, match="loopback"):
            address_in(text)


def test_a_task_is_followed_from_the_first_look_to_its_end(project, arrive, app):
    project.commit({"app.py": rows(9)})
    human = connected(arrive, app)
    shared = started(human, "Fix #12 in 30m")
    eventually(lambda: app.tracking == "Fix #12 in 30m", "the focus to settle")
    first = app.titled("Fix #12 in 30m")
    assert (first["projectId"], first["dueDay"]) == ("shop", TODAY)

    apart = started(human, "Tidy up", "/task --worktree Tidy up")
    assert after(human) and app.tracking == "Tidy up"
    second = app.titled("Tidy up")
    human.request(
        "workspace/executeCommand", command="parallel.run", arguments=["/timeline a1", {"refresh": True}]
    )
    assert after(human) and app.tracking == "Tidy up"
    assert after(human, "/timeline a1") and app.current == first["id"]
    app.current = None
    assert after(human, "/timeline a1") and app.tracking is None  # The user's stop holds.

    human.text("/rename-task a1 Fix the #total")
    eventually(lambda: first["title"] == "Fix the #total", "the title")
    second["title"] = "Sweep\x1b[2J\nthe floor " + "x" * 300
    after(human, SYNC)
    assert "Sweep\\x1b[2J the floor" in human.text("/tasks sweep") and second["title"].endswith("x" * 300)

    assert (
        after(human, "/show-task tidy-up", SYNC, "/snooze tidy-up forever")["tasks"]["tidy-up"] == "off Today"
    )
    assert after(human, "/timeline a2") and (second["dueDay"], app.tracking) == (None, None)
    assert after(human, "/unsnooze tidy-up") and second["dueDay"] == TODAY
    assert after(human, "/snooze a1 1h") and first["dueDay"] is None
    human.text("/snooze a1 0.2s")
    eventually(lambda: first["dueDay"] == TODAY, "the snooze to run out")
    first["dueDay"] = "2999-01-01"
    assert after(human, "/snooze a1 1d", SYNC, "/unsnooze a1") and first["dueDay"] == "2999-01-01"

    shared.call("read_file", path="app.py")
    shared.call("edit_file", **set_row(1, 5))
    ended(human, shared, "a1")
    assert after(human, "/diff a1") and not first["isDone"]
    assert after(human, "/commit a1") and first["isDone"] and app.tracking is None
    assert first["notes"].endswith(f"Committed as {project.git('rev-parse', 'HEAD')[:8]}.")
    assert after(human, "/send a1 One more thing") and not first["isDone"]

    apart.call("write_file", path="broom.py", content="broom = 1\n")
    ended(human, apart, "a2")
    assert list(after(human, "/finish tidy-up --merge --yes")["links"]) == ["a1"]
    assert second["isDone"] and "Merged `" in second["notes"] and len(app.tasks) == 2


def test_what_the_user_does_in_the_app_wins(project, arrive, app):
    project.commit({"app.py": rows(9)})
    human = connected(arrive, app)
    app.start(app.add("Call the bank"))
    started(human, "Fix it")
    assert after(human) and (app.tracking, len(app.tasks)) == ("Call the bank", 1)
    notice = human.hears("parallel/ready")
    assert notice["text"] == 'a1 is not tracked: you are tracking "Call the bank" in Super Productivity.'
    human.act("Track a1 anyway", among=notice)
    assert app.tracking == "Fix it"

    # The user starts a task while ours is being made, and then one that is linked.
    app.fault = lambda *request: (
        app.start(app.titled("Call the bank")) if request == ("POST", "/tasks") else None
    )
    started(human, "Paint it")
    assert after(human) and app.tracking == "Call the bank"
    app.fault = lambda *_: None
    app.start(app.titled("Fix it"))
    assert after(human, "/timeline a2", "/snooze a1 1h") and app.tracking == "Fix it"

    app.current, app.timer = None, {"purpose": "break", "status": "paused"}
    assert "on a break" in after(human, "/timeline a2")["tasks"]["a2"]
    app.timer, app.titled("Paint it")["isDone"] = None, True
    assert "is done" in after(human, "/timeline a2")["tasks"]["a2"]
    del app.tasks[app.titled("Paint it")["id"]]
    assert "archived or deleted" in after(human, "/timeline a2")["tasks"]["a2"] and app.tracking is None

    app.projects += [{"id": "web", "title": "Web"}, {"id": "old", "title": "Web 1", "isArchived": True}]
    human.run("/time-tracking project")
    assert human.choices == ["INBOX_PROJECT", "shop", "web", "none"]
    human.reply("web")
    after(human, "/time-tracking group on", "/time-tracking track a2")
    group, row = app.titled("Parallel · the shop"), app.titled("Paint it")
    assert (row["parentId"], row["projectId"], row.get("dueDay"), group["dueDay"]) == (
        group["id"],
        "web",
        None,
        TODAY,
    )
    assert after(human, "/minimize a2") and group["dueDay"] is None
    assert after(human, "/unsnooze a2") and group["dueDay"] == TODAY

    theirs = app.add("--model=x Write the guide", notes="Keep it short.", projectId="web")
    step = app.add("An outline", parentId=theirs["id"])
    human.run("/time-tracking start")
    assert human.choices == [theirs["id"], step["id"], app.titled("Call the bank")["id"]]
    agent = project.model.puppet(theirs["title"])
    task = human.reply(theirs["id"], "worktree")["data"]["task"]
    assert "Keep it short." in str(agent.waiting())
    assert after(human)["tasks"][task] == "tracked" and app.tracking == "An outline"
    assert "already" in human.failure("/time-tracking start guide --worktree")
    assert task not in after(human, "/stop a3", f"/finish {task} --discard --yes")["links"]
    assert not theirs["isDone"] and "Discarded" in theirs["notes"] and app.tracking is None


def test_an_app_in_trouble_disturbs_nothing_and_is_caught_up_with(project, arrive, app):
    human, asked, released = connected(arrive, app), threading.Event(), threading.Event()
    app.loses = lambda *request: request == ("POST", "/tasks")
    agent = started(human, "Fix it")
    assert "does not answer" in after(human)["problem"]
    eventually(lambda: app.tracking == "Fix it", "the retry")
    todo = app.titled("Fix it")

    for reply, complaint in (
        (refusal(503, "API_DISABLED"), "switched off"),
        (refusal(504, "RENDERER_TIMEOUT"), "RENDERER_TIMEOUT"),
        ((404, b"<h1>Not here</h1>", {}), "HTTP 404"),
        ((200, b'{"ok": true, "data": {"id": 7}}', {}), "not one of"),
        ((200, b"[" * 9000, {}), "not one of"),
        ((200, b"\xff\xfe", {}), "not one of"),
    ):
        app.fault = lambda *_, reply=reply: reply
        facts = after(human, "/rename-task a1 Mend it")
        assert complaint in facts["problem"] and facts["links"] == {"a1": todo["id"]}
    assert not [one for one in human.heard if one["method"] == "parallel/ready"]

    app.fault = lambda *_: asked.set() or (released.wait() and refusal(503, "APP_NOT_READY"))
    human.text("/snooze a1 1d")
    assert asked.wait(30)
    ended(human, agent, "a1")
    assert human.data("/time-tracking status")["behind"] == ["a1"]
    project.end_sidecar(signal.SIGKILL)
    app.fault = lambda *_: None
    released.set()

    human = arrive()
    eventually(
        lambda: (todo["title"], todo["dueDay"], app.tracking) == ("Mend it", None, None), "catching up"
    )
    app.token = "another"
    assert "refuses the token" in after(human, "/unsnooze a1")["problem"]
    assert "not being tracked" in human.hears("parallel/ready")["text"]
    app.token = TOKEN

    assert "is off" in human.text("/time-tracking off")
    app.requests.clear()
    human.text("/clear")
    assert human.data("/time-tracking") == {"isOn": False} and not app.requests
    ledger = project.state / "time-tracking.json"
    assert json.loads(ledger.read_text())["version"] == 1
    human.act("Switch on")
    assert todo["isDone"] and len(app.tasks) == 1


def test_an_answer_that_is_late_or_endless_is_given_up(app, monkeypatch):
    async def check():
        async with api.reach(Connection(app.address, TOKEN), str) as reached:
            await reached.check()

    app.fault = lambda *_: (200, b" " * (api.MAX_REPLY_BYTES + 1), {})
    with pytest.raises(api.Trouble, match="16 MiB"):
        asyncio.run(check())
    monkeypatch.setattr(api, "READ_SECONDS", 0.05)
    released = threading.Event()
    app.fault = lambda *_: released.wait() and None
    with pytest.raises(api.Down, match="did not answer within"):
        asyncio.run(check())
    released.set()
