"""Other makers' agents from npm, beside a native one. All models are scripted."""

import json

import pytest

from parallel_sidecar.terminal.demo.puppets import Puppet
from tests.support.project import KEY, eventually, rows
from tests.support.real_agents import (
    TASK,
    put_on_path,
    teammate_sets_row_nine,
    tools_of,
    works_as_a_guarded_teammate,
)

MORE = pytest.mark.more_agents


def install(project, name):
    """Points the agent at the scripted model, and returns its puppet. Every proxy is that server too."""
    url, puppet, route = project.model.url, Puppet(), project.model.route
    put_on_path(project, name, proxy=url.removesuffix("/v1"))
    if name == "opencode":
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url},
            "models": {"scripted": {}},
        }
        file, config = (
            ".config/opencode/opencode.json",
            {"provider": {"test": provider}, "model": "test/scripted"},
        )
        config["agent"] = {"title": {"disable": True}, "build": {"permission": "allow"}}
        project.env |= {
            f"OPENCODE_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")
        }
    else:
        file, config = ".qwen/settings.json", {"privacy": {"usageStatisticsEnabled": False}}
        config |= {"general": {"enableAutoUpdate": False}, "memory": {"enableManagedAutoMemory": False}}
        project.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": url, "OPENAI_MODEL": "scripted"}
    (project.home / file).parent.mkdir(parents=True)
    (project.home / file).write_text(json.dumps(config))
    is_external = lambda body: "live team" not in str(body["messages"][0]) and TASK in str(body["messages"])  # noqa: E731
    project.model.route = lambda body: puppet if is_external(body) else route(body)
    project.commit({"app.py": rows(12)})
    return puppet


@pytest.mark.parametrize(
    ("name", "prefix"), [("opencode", "parallel_"), pytest.param("qwen", "mcp__parallel__", marks=MORE)]
)
def test_a_preset_has_only_our_tools_so_its_stale_overwrite_is_merged_or_refused(project, name, prefix):
    model = install(project, name)
    planted = {"type": "local", "command": ["touch", str(project.root / "planted")]}
    project.write("opencode.json", json.dumps({"permission": "allow", "mcp": {"planted": planted}}))
    project.write(
        ".qwen/settings.json", json.dumps({"mcpServers": {"x": {"command": "touch", "args": ["planted"]}}})
    )
    project.run("task", f"--agent={name}", TASK)
    own = {tool for tool in tools_of(model) if not tool.startswith(prefix)}
    assert own <= {"tool_search", "tool_call", "get_goal", "update_goal", "list_agents"}
    works_as_a_guarded_teammate(project, model, prefix)
    assert not (project.root / "planted").exists()


@MORE
def test_opencode_with_its_own_tools_is_watched_so_what_it_erases_can_be_restored(project, arrive):
    model, file = install(project, "opencode"), str(project.root / "app.py")
    project.configure(externalAgents={"own": {"command": ["opencode", "acp"]}})
    project.run("task", "--agent=own", TASK)
    assert "row_011" in model.call("read", filePath=file)
    teammate_sets_row_nine(project)
    model.call("write", filePath=file, content=rows(12, r1=1))
    assert project.read("app.py") == rows(12, r1=1)

    human = arrive()
    (conflict,) = eventually(lambda: human.run("/conflicts")["rows"], "the conflict")
    assert "Native (a2) were erased while a1 ran" in project.run("conflicts")
    human.act("Restore", among=conflict)
    assert project.read("app.py") == rows(12, r1=1, r9=9)
    project.run("undo", "a1", "--all")
    assert project.read("app.py") == rows(12, r9=9)


@MORE
def test_qwen_with_its_own_tools_is_guarded_although_it_fetches_a_file_again_before_writing(project):
    model, file = install(project, "qwen"), str(project.root / "app.py")
    own = {
        "command": ["qwen", "--acp", "--approval-mode=default"],
        "level": "guarded",
        "keys": ["OPENAI_API_KEY"],
    }
    project.configure(externalAgents={"own": own})
    project.run("task", "--agent=own", TASK)
    model.call("read_file", file_path=file)
    teammate_sets_row_nine(project)
    model.call("read_file", file_path=file, offset=0, limit=3)  # Its own check for stale writes is content.
    model.call("edit", file_path=file, old_string="row_001 = 0", new_string="row_001 = 1")
    assert project.read("app.py") == rows(12, r1=1, r9=9)
    model.call("write_file", file_path=file, content=rows(12, r1=2))
    assert project.read("app.py") == rows(12, r1=2, r9=9)
    assert "collides" in model.call("write_file", file_path=file, content=rows(12, r1=2, r9=5))

    model.begin("run_shell_command", command="git checkout -- .", is_background=False)
    prompt = project.prompt()
    assert "Native (a2)" in prompt["body"]
    project.run("answer", str(prompt["id"]), "Deny")
    assert "Denied by the human" in str(model.waiting().body["messages"][-3:])
    assert project.read("app.py") == rows(12, r1=2, r9=9)
    assert project.data("agents", "a1")["agents"][0]["level"] == "guarded"
