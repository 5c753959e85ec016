"""Dialogs in the hub and in one-shot `prl`, from an empty home to a finished task."""

import json
import re

import pytest

from parallel_sidecar.terminal.demo.puppets import Response
from tests.support.project import KEY
from tests.support.terminal import DOWN, ESCAPE, Terminal, ctrl, pasted

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture
def newcomer(project):
    """A project without a model, whose server lists several hundred."""
    models = [{"id": f"maker/model-{number}"} for number in range(400)]

    class Listing(project.model.RequestHandlerClass):
        def do_GET(self):
            self._send(Response([json.dumps({"data": models})], headers={"Content-Type": "application/json"}))

    project.model.RequestHandlerClass = Listing
    for name in ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY"):
        del project.env[name]
    project.env["PARALLEL_SKIP_LOCAL_SERVERS"] = "1"
    return project


def pass_the_test_call(project):
    project.model.puppet("This is a connection test").begin("report_ready", word="ready")


def do_the_task(agent):
    request = agent.waiting()
    assert (request.body["model"], request.headers["Authorization"]) == ("maker/model-317", f"Bearer {KEY}")
    agent.call("write_file", path="hello.py", content="print('hello')\n")
    agent.finish("Said hello.")


def test_in_the_hub_the_wizard_leads_to_a_finished_task(newcomer):
    newcomer.model.puppet("This is a connection test")
    agent = newcomer.model.puppet("Say hello")
    hub = Terminal(newcomer, "prl", size=(80, 24))
    hub.sees("no model")
    hub.type("Say hello\r")
    hub.sees("Set up Parallel: language")
    hub.type(ESCAPE)
    hub.sees("Cancelled.", "No agents yet", "› Say hello")

    hub.type("\r")
    hub.sees("Set up Parallel: language", re.compile("▌ English"))
    hub.type("\r")
    hub.sees("Who serves the model?")
    hub.type("custom")
    hub.sees(re.compile("▌ Custom endpoint"), "› custom")
    hub.type("\r")
    hub.sees("Set up Parallel: endpoint")
    hub.type(newcomer.model.url, "\r")
    hub.sees("Set up Parallel: key")
    hub.type(pasted(KEY))
    hub.sees("› " + "•" * len(KEY))
    hub.type("\r")
    hub.sees("maker/model-0", "more ──")
    hub.type("MODEL-31", DOWN * 8)
    hub.sees("▌ maker/model-317", "Use “MODEL-31”", without=["model-0"])
    hub.type("\r")
    pass_the_test_call(newcomer)
    hub.sees("answered and called a tool")
    hub.type("\r")
    do_the_task(agent)
    hub.sees("✓ a1  Said hello.", "hello.py", re.compile("maker/model-317 · approvals"))
    hub.type(ctrl("z"), ctrl("z"), "undone")
    hub.sees("› undone")
    assert KEY not in hub.written
    hub.type(ctrl("c"), f"/status {KEY}\r", f"/time-tracking connect {'t0' * 16}\r", ctrl("d"))
    assert hub.ended() == 0
    assert json.loads((newcomer.home / ".parallel/history.json").read_text()) == ["Say hello"]


def test_in_one_shot_prl_the_wizard_leads_to_a_finished_task(newcomer):
    in_a_script = newcomer.prl("task", "Say hello")
    assert in_a_script.returncode == 1 and "prl wizard" in in_a_script.stderr
    for key in "cd":
        prl = Terminal(newcomer, "prl", "wizard")
        prl.sees("1  English", "[1]:")
        prl.type(ctrl(key))
        assert prl.ended() == 1 and prl.text().strip().endswith("\nprl: Cancelled.")

    newcomer.model.puppet("This is a connection test")
    agent = newcomer.model.puppet("Say hello")
    prl = Terminal(newcomer, "prl", "task", "Say", "hello", size=(120, 60))
    for question, answer in (
        ("1  English", "Klingon"),
        ('Nothing fits "Klingon"', ""),
        ("Who serves the model?", "custom"),
        ("Base URL:", newcomer.model.url),
        ("API key (hidden):", KEY),
        ("more: type a part of a name", "model-31"),
        ("9  maker/model-317", "9"),
    ):
        prl.sees(question)
        prl.type(answer, "\r")
    pass_the_test_call(newcomer)
    prl.sees("answered and called a tool")
    prl.type("\r")
    assert prl.ended() == 0 and "Started a1" in prl.text() and KEY not in prl.written
    do_the_task(agent)
    assert newcomer.ended("a1")["result"] == "Said hello." and newcomer.read("hello.py")


def test_an_image_needs_a_yes_which_a_headless_run_gives_as_a_flag(project):
    project.write("a shot.png", PNG)
    flags = "--effort=high", "--image=a shot.png"
    refused = project.prl("--headless", *flags, "Look")
    assert refused.returncode == 1 and "--yes" in refused.stderr

    agent = project.model.puppet("Look")
    run = project.spawn("prl", "--headless", "/ask Look", *flags, "--yes")
    body = agent.waiting().body
    assert body["reasoning_effort"] == "high" and "data:image/png" in json.dumps(body["messages"])
    agent.finish()
    assert run.wait() == 0


def test_a_list_that_reports_a_fault_is_printed_and_exits_with_1(newcomer):
    plain, as_json = newcomer.prl("doctor"), newcomer.prl("doctor", "--json")
    assert (plain.returncode, as_json.returncode) == (1, 1)
    assert "✗" in plain.stdout and json.loads(as_json.stdout)
