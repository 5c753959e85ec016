import json
import re

import pytest

from parallel_sidecar import __version__
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.protocol.link import locate
from parallel_sidecar.terminal.demo.puppets import Response, ScriptedModel, completion, event
from tests.support.project import CHECKOUT, KEY, SCRIPTS


def started(human, line):
    """The first request of the agent that the line starts. Its task is the line's last word."""
    agent = human.project.model.puppet(line.split()[-1])
    human.text(line)
    return agent


def test_the_narrowest_setting_wins_and_reaches_new_agents(project, arrive):
    project.configure(theme="dark")
    human = arrive()
    human.text("/settings LANGUAGE Es")
    human.text("/settings verifyCommand make check && echo ok")
    human.text("/settings baseBranch=develop")
    human.text("/settings env.FLAVOUR mint leaf")
    human.text("/settings-session approvalMode yolo")
    human.text("/settings-session language fr")
    assert "This session overrides it" in human.text("/settings language zh")
    assert json.loads((project.home / ".parallel/config.json").read_text()) == {
        "theme": "dark",
        "language": "zh",
    }
    listing = human.text("/settings")
    assert "language: fr (this session)" in listing and "env.FLAVOUR: (hidden)" in listing
    assert project.git("status", "--porcelain") == ""

    agent = started(human, "Work")
    system = agent.waiting().body["messages"][0]["content"]
    assert all(text in system for text in ("French", "make check && echo ok", "base branch is develop"))
    assert "[mint leaf]" in agent.call("run_command", command='echo "[$FLAVOUR]"')
    human.text("/session new --force")
    assert human.data("/settings")["language"] == "zh"
    human.text("/settings env.FLAVOUR --unset")
    assert "env.FLAVOUR" not in human.data("/settings")


def test_a_bad_setting_changes_nothing(project, arrive):
    human = arrive()
    for line, cause in {
        "/settings colour red": "no setting",
        "/settings language de": "'en', 'zh', 'es' or 'fr'",
        "/settings maxStepsPerAgent 0": "greater than 0",
        "/settings maxCostPerAgent nan": "finite",
        "/settings env.1X y": "name of a variable",
        "/settings env y": "env.NAME",
        "/settings baseBranch --all": "name of a branch",
        "/settings reasoningEffort.m lots": "one of none",
        "/settings defaultProvider nobody": "No provider",
        "/settings providers []": "no setting",
        "/task --effort=lots Work": "one of none",
    }.items():
        assert cause in human.failure(line), line
    assert not list(project.home.rglob("*.json"))


def test_every_setting_is_in_the_manual():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    assert [field.alias for field in Settings.model_fields.values() if f"`{field.alias}`" not in manual] == []


def test_model_and_effort_can_be_chosen_for_a_session_a_model_or_a_task(project, arrive):
    other = ScriptedModel()
    project.configure(providers=[{"name": "My Lab", "baseUrl": other.url, "models": ["lab:7b"]}])
    human = arrive()
    human.text("/settings reasoningEffort.big.1 High")
    assert human.run("/model") and human.choices == ["scripted", "my-lab:lab:7b", "default"]
    assert "with high effort" in human.reply("big.1")["text"]
    bodies = [
        started(human, line).waiting().body for line in ("One", "--effort=low Two", "--model=small Three")
    ]
    assert [(body["model"], body.get("reasoning_effort")) for body in bodies] == [
        ("big.1", "high"),
        ("big.1", "low"),
        ("small", None),
    ]

    agent = other.puppet("Four")
    human.text("/model my-lab:lab:7b")
    human.text("Four")
    assert (agent.waiting().body["model"], agent.waiting().headers.get("Authorization")) == ("lab:7b", None)
    assert "in use · my-lab:lab:7b" in human.text("/providers") and len(human.view["data"]["presets"]) == 29
    assert human.view["refresh"] == "/providers"
    human.text("/stop a3")
    human.text("@a3 Stay where you are")
    assert project.model.puppet("Three").interrupted().body["model"] == "small"
    assert human.data("/model default")["model"] == "scripted"
    other.shutdown()


def priced(cached):
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": cached},
    }
    call = {
        "index": 0,
        "id": "c",
        "function": {"name": "update_status", "arguments": f'{{"status": "{cached}"}}'},
    }
    return Response([event({"tool_calls": [call]}, "tool_calls", usage=usage)])


def test_cost_is_told_by_agent_and_model_and_an_unknown_price_is_not_zero(project, arrive):
    prices = {"scripted": {"input": 10, "output": 100, "cacheHit": 1}}
    project.configure(
        providers=[{"name": "p", "baseUrl": project.model.url, "prices": prices}], maxCostPerAgent=0.03
    )
    human = arrive()
    assert "No model has been called" in human.text("/cost")
    known, unknown = started(human, "Known"), started(human, "--model=new Unknown")
    known.respond(priced(0))
    known.respond(priced(800))
    assert "spending limit of $0.03" in project.ended("a1")["result"]
    unknown.respond(priced(0))
    unknown.finish()
    assert project.ended("a2")["cost"] is None
    assert "spending limit cannot stop" in human.text("/timeline a2")
    human.text("/clear")

    text, data = human.text("/cost"), human.view["data"]
    assert "a1  $0.0328 · 2,000 in, 800 cached (40%), 200 out · 2 calls" in text
    assert "new  cost unknown" in text and "Total  $0.0328 plus an unknown cost" in text
    assert [(one["model"], one["cost"]) for one in data["models"]] == [
        ("p:scripted", pytest.approx(0.0328)),
        ("p:new", None),
    ]
    assert (data["total"]["cost"], data["total"]["unpricedCalls"]) == (None, 2)
    human.text("/session new")
    assert (human.data("/cost")["total"]["calls"], human.data("/cost all")["total"]["calls"]) == (0, 4)


def outcomes(human):
    checks = human.view["data"]["checks"]
    assert KEY not in json.dumps(human.view)
    assert human.view["failed"] == any(one["outcome"] == "failed" for one in checks)
    return {one["check"]: one["text"] for one in checks if one["outcome"] == "failed"}


def test_the_doctor_finds_each_fault_and_gives_its_remedy(project, arrive):
    project.env["PATH"] = str(project.programs(git=None))
    human = arrive(name="Editor", version=__version__)
    human.with_test_call("/doctor")
    assert outcomes(human) == {} and len(human.view["rows"]) == 12
    for response, check, remedy in (
        (Response([f"Bad key {KEY}"], 401), "key", "/wizard"),
        (Response(["Busy"], 503), "tool calling", "Try again"),
        (completion("Hello."), "tool calling", "Pick a model"),
    ):
        human.with_test_call("/doctor", response)
        assert list(outcomes(human)) == [check] and remedy in outcomes(human)[check]

    project.model.listing = {"id": "another"}
    project.configure(sandbox="workspace")
    (project.home / ".parallel/config.json").chmod(0o644)
    arrive(name="Old editor", version="0.0.1")
    locate(project.root).token.unlink()
    human.with_test_call("/doctor", Response(["No such model."], 404))
    remedies = {
        "model": "/model",
        "socket": "/shutdown",
        "file permissions": "chmod go-rwx",
        "sandbox": "bubblewrap",
        "versions": "Old editor has 0.0.1",
    }
    assert {check: remedies[check] in text for check, text in outcomes(human).items()} == dict.fromkeys(
        remedies, True
    )


def test_prl_doctor_fails_on_a_broken_config_and_leaves_it(project):
    project.env["PATH"] = f"{SCRIPTS}:{project.programs(git=None)}"
    project.configure()
    broken = f'{{\n  "providers": [\n    {{"apiKey": "{KEY}",\n     "models": 3}}]}}'
    (project.home / ".parallel/config.json").write_text(broken)
    done = project.prl("doctor")
    assert done.returncode == 1 and KEY not in done.stdout
    assert re.search(r"✗ config: .*config.json, line 4, providers.0.models", done.stdout)
    assert "line 4" in project.prl("settings", "language", "fr").stderr
    assert (project.home / ".parallel/config.json").read_text() == broken


def test_attach_opens_a_terminal_where_there_is_one(project, arrive):
    editor, bare = arrive(terminals=True), arrive()
    started(editor, "One")
    editor.text("/attach on")
    started(editor, "Two")
    terminal = editor.hears("parallel/terminal")
    assert terminal["command"][-4:] == ["attach", "a2", "--root", str(project.root)] and not terminal["focus"]
    editor.text("/attach a1")
    assert editor.hears("parallel/terminal")["focus"]
    assert "prl attach a1 --root '" in bare.failure("/attach a1")


def test_focus_sends_plain_text_to_one_agent_in_the_hub_alone(project, arrive):
    hub = arrive(hub=True, terminal=True)
    agent = started(hub, "Work")
    agent.waiting()
    assert hub.run("/focus a1")["kind"] == "timeline"
    hub.text("go left")
    assert "go left" in agent.interrupted().news
    assert hub.run("/raw")["raw"] and hub.run("/focus off")["subtitle"].startswith(
        "scripted · approvals: ask"
    )
    assert "--force" in hub.failure("/folder ~")
    assert hub.run("/folder ~ --force")["folder"] == str(project.home)
    assert hub.run("/project --force") and hub.choices == [str(project.home)]
    editor = arrive(hub=False)
    assert "terminal hub" in editor.failure("/quit") and "/quit" not in editor.completions("/")
