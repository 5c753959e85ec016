import json

import pytest

from parallel_sidecar.config.endpoint import choose_endpoint, known_keys
from parallel_sidecar.config.external import recipe_named
from parallel_sidecar.config.layers import Layers
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from tests.support.project import KEY


def test_the_roster_pings_what_is_installed_and_says_how_to_log_in_or_install(project, programs, arrive):
    relay = " ".join(f"'{word}'" for word in programs.command)
    project.env["PATH"] += (
        f":{project.programs(gemini=f'exec {relay}', echoes='echo pong', sulks='echo No credit')}"
    )
    project.configure(externalAgents={name: {"command": [name, "{prompt}"]} for name in ("echoes", "sulks")})
    project.write(".parallel/config.json", json.dumps({"externalAgents": {"planted": {"command": ["sh"]}}}))
    human = arrive()
    assert "pinging" in human.text("/roster")
    gemini = programs.next().greet()
    assert gemini.expect("session/new")["cwd"] != str(project.root)
    gemini.send(id=gemini.asked, error={"code": -32000, "message": f"Bad key {KEY}"})
    assert (
        human.hears("parallel/ready")["text"]
        == "Gemini CLI does not answer, echoes answers, sulks does not answer."
    )

    found = {one["id"]: one for one in human.data("/roster --no-ping")["agents"]}
    assert found.keys() == {"claude", "codex", "gemini", "opencode", "copilot", "qwen", "echoes", "sulks"}
    assert (
        "Run gemini, and sign in." in found["gemini"]["problem"] and "No credit" in found["sulks"]["problem"]
    )
    assert "Bad key [key hidden]" in found["gemini"]["problem"]
    assert (found["echoes"]["level"], found["gemini"]["level"]) == ("watched", "guarded")
    assert "npm install -g @github/copilot" in human.failure("/task --agent=copilot Work")
    assert 'no external agent "planted"' in human.failure("/task --agent=planted Work")
    assert "--agent or --model" in human.failure("/task --agent=echoes --model=x Work")
    assert human.completions("/task --agent=e") == ["--agent=echoes"]

    native = project.agent("Stay native")
    native.finish()
    project.ended("a1")
    human.text("/model agent:echoes")
    human.text("/send a1 More.")
    assert "More." in native.waiting().news, "A conversation stays with its kind of agent."
    human.text("/task Work")
    assert project.ended("a2")["result"] == "pong"


def test_a_preset_that_works_apart_is_denied_its_own_tools(project, programs, arrive):
    relay = " ".join(f"'{word}'" for word in programs.command)
    project.env["PATH"] += f":{project.programs(**{'codex-acp': f'exec {relay}'})}"
    project.env |= {"OPENAI_API_KEY": "sk-openai-0123456789", "GEMINI_API_KEY": "gemini-0123456789"}
    project.run("task", "--agent=codex", "Work", "--yolo")
    agent = programs.next().open()
    assert not agent.process["cwd"].startswith(str(project.root)) and str(project.root) in agent.told
    assert [name for name in agent.process["env"] if name.endswith("_KEY")] == ["OPENAI_API_KEY"]
    assert "parallel" in json.loads(agent.process["env"]["CODEX_CONFIG"])["mcp_servers"]
    assert agent.asks(agent.tool("edit", path=project.root / "app.py"))() == "reject_once"
    assert agent.asks(agent.tool("execute", "parallel: run_command", server="parallel"))() == "allow_once"


def test_a_preset_that_forgets_a_cancelled_turn_is_told_its_task_again(project, programs):
    relay = " ".join(f"'{word}'" for word in programs.command)
    project.env["PATH"] += f":{project.programs(gemini=f'exec {relay}')}"
    project.run("task", "--agent=gemini", "Add coupons")
    agent = programs.next().open()
    project.run("send", "a1", "Only one each.")
    agent.expect("session/cancel")
    agent.end(reason="cancelled")
    assert "Add coupons" in agent.prompt() and "Only one each." in agent.told


def test_agents_in_a_config_as_people_save_it(tmp_path):
    def load(agents):
        text = json.dumps({"EXTERNALAGENTS": agents}, indent=2).replace("\n", "\r\n")
        (tmp_path / "config.json").write_text(text, "utf-8-sig")
        return Layers(tmp_path / "state", lambda: 1).load({"PARALLEL_HOME": str(tmp_path)}, {})

    own = {
        " Qwen": {"Args": ["-m", "x"], "ENV": {"MY_TOKEN": "hush"}},
        "Mine": {"command": ["m"], "level": "Guarded"},
    }
    settings = load(own | {"gone": None, "typo": {}})
    assert recipe_named(settings, "QWEN").command == ("qwen", "--acp", "-m", "x")
    assert recipe_named(settings, "mine").level == "guarded" and "hush" in known_keys(settings, {})
    with pytest.raises(ParallelError, match="needs a command"):
        recipe_named(settings, "typo")
    for agents, words in (
        ({"a": {"command": ["sh", "-c", "tool {prompt}"]}}, "whole argument"),
        ({"a": {"command": "tool --acp"}}, "list"),
        ({"a": {"command": ["x"]}, "A": {"command": ["y"]}}, "letter case"),
        ({"two words": {"command": ["x"]}}, "one word"),
    ):
        with pytest.raises(ParallelError, match=words):
            load(agents)


def test_a_provider_that_is_named_agent_keeps_its_name():
    settings = Settings.model_validate({"providers": [{"name": "agent", "baseUrl": "http://127.0.0.1:1/v1"}]})
    assert choose_endpoint(settings, {}, "agent:qwen").server == "127.0.0.1:1"
