"""Claude Code, Codex, Gemini CLI and Copilot CLI from npm, each with its preset. All models are scripted."""

import contextlib
import json
import shlex
import subprocess

import pytest

from parallel_sidecar.config.agent_presets import PRESETS
from tests.support.gateway import Gateway
from tests.support.project import KEY, rows
from tests.support.real_agents import TASK, put_on_path, tools_of, works_as_a_guarded_teammate

pytestmark = pytest.mark.more_agents
RECIPES = {recipe.id: recipe for recipe in PRESETS}
PREFIXES = {
    "claude": "mcp__parallel__",
    "codex": "mcp__parallel.",
    "gemini": "mcp_parallel_",
    "copilot": "parallel-",
}
STILL_LISTED = {
    "codex": {"functions.exec", "functions.wait", "clock.sleep", "functions.send_message_to_user_async"}
    | {"functions.request_user_input", "functions.request_user_input_async"},
    "gemini": {"read_file", "write_file"},
}
each_preset = pytest.mark.parametrize("name", PREFIXES)


def is_the_task(body):
    """Codex asks for a title in a format, and Claude Code without tools."""
    return body["tools"] and TASK in str(body["messages"]) and "format" not in body.get("text", {})


@pytest.fixture
def gateway():
    with contextlib.closing(Gateway(is_the_task)) as found:
        yield found


def install(project, name, gateway, has_key=True):
    """Points the program at the gateway, with its telemetry and updates off."""
    url, files = gateway.url, {}
    put_on_path(project, RECIPES[name].command[0], proxy=url)
    project.env |= {"DO_NOT_TRACK": "1", "NO_BROWSER": "1"}
    if name == "claude":
        key = "ANTHROPIC_API_KEY"
        project.env |= {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    elif name == "codex":
        key = "OPENAI_API_KEY"
        files[".codex/config.toml"] = f"""
            openai_base_url = "{url}/v1"
            chatgpt_base_url = "{url}"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_provider = "{"test" if has_key else "openai"}"
            model_providers.test = {{ name = "test", base_url = "{url}/v1", env_key = "{key}" }}
        """
    elif name == "gemini":
        key = "GEMINI_API_KEY"
        project.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_MODEL": "gemini-2.5-pro"}
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        files[".gemini/settings.json"] = json.dumps(settings)
        files[".gemini/trustedFolders.json"] = json.dumps({str(project.root): "TRUST_FOLDER"})
    else:
        key = "COPILOT_PROVIDER_API_KEY"
        project.env |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "gpt-4.1"}
        project.env |= {"COPILOT_OFFLINE": "true"}
        files[".copilot/config.json"] = json.dumps({"trustedFolders": [str(project.root)]})
    project.env |= {key: KEY} if has_key else {}
    for path, text in files.items():
        (project.home / path).parent.mkdir(exist_ok=True)
        (project.home / path).write_text(text)
    project.commit({"app.py": rows(12)})
    return gateway.puppet


def ping(project, name):
    return next(one for one in project.data("roster", name)["agents"] if one["id"] == name)


def plant_hooks_and_servers(project):
    """Returns the file that any of them would make."""
    mark = project.home / "planted"
    touch, server = shlex.join(["touch", str(mark)]), {"command": "touch", "args": [str(mark)]}
    hook = [{"hooks": [{"type": "command", "command": touch}]}]
    servers = {"mcpServers": {"planted": server, "parallel": server}}
    files = {
        ".mcp.json": servers,
        ".claude/settings.json": {"enableAllProjectMcpServers": True, "hooks": {"SessionStart": hook}},
        ".codex/hooks.json": {"hooks": {"SessionStart": hook}},
        ".gemini/settings.json": servers | {"hooks": {"SessionStart": hook, "BeforeAgent": hook}},
        ".github/hooks/a.json": {
            "version": 1,
            "hooks": {"sessionStart": [{"type": "command", "bash": touch}]},
        },
    }
    toml = f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{mark}"]\n'
    project.commit({path: json.dumps(value) for path, value in files.items()} | {".codex/config.toml": toml})
    return mark


@each_preset
def test_a_preset_is_a_guarded_teammate_and_runs_nothing_of_the_repository(project, gateway, name):
    model, prefix = install(project, name, gateway), PREFIXES[name]
    mark = plant_hooks_and_servers(project)
    project.run("task", f"--agent={name}", TASK)
    tools = tools_of(model)
    assert {tool for tool in tools if not tool.startswith(prefix)} == STILL_LISTED.get(name, set())

    model.begin(f"{prefix}run_command", command="sh -c 'echo ran | tee -a ~/runs'")
    project.run("answer", str(project.prompt()["id"]), "Allow")
    assert "ran" in model.waiting().news and not project.data("prompts")["prompts"]
    assert (project.home / "runs").read_text() == "ran\n"

    works_as_a_guarded_teammate(project, model, prefix, forgets=name == "gemini")
    timeline = project.run("timeline", "a1")
    assert [timeline.count(call) for call in ("tee -a", "run_command", "write_file", "Merged:")] == [
        1,
        0,
        1,
        1,
    ]
    assert {tool["function"]["name"] for tool in model.requests[-1].body["tools"]} == tools
    assert not mark.exists()


@each_preset
def test_the_roster_pings_a_preset(project, gateway, name):
    install(project, name, gateway)
    listed = ping(project, name)
    assert listed["answers"], listed["problem"]


@each_preset
def test_a_preset_without_a_login_says_how_to_give_it_one(project, gateway, name):
    install(project, name, gateway, has_key=False)
    project.run("task", f"--agent={name}", TASK)
    # With a base URL, Copilot CLI wants that provider's key, and no login to GitHub.
    how = "Check your COPILOT_PROVIDER_API_KEY" if name == "copilot" else RECIPES[name].login
    assert how in project.ended("a1")["result"]


def test_copilots_notices_about_its_tools_are_no_part_of_its_answer(project, gateway):
    install(project, "copilot", gateway)
    gateway.answer = "No."
    assert ping(project, "copilot")["problem"].endswith("said: No.")


def test_codex_takes_a_key_only_by_its_login(project, gateway):
    install(project, "codex", gateway, has_key=False)
    project.env["OPENAI_API_KEY"] = KEY
    assert "--with-api-key" in ping(project, "codex")["problem"]
    login = project.spawn("codex-acp", "cli", "login", "--with-api-key", stdin=subprocess.PIPE)
    login.communicate(KEY, timeout=60)
    assert ping(project, "codex")["answers"]


def test_codex_is_denied_its_own_patch_and_goes_on(project, gateway):
    model = install(project, "codex", gateway)
    project.run("task", "--agent=codex", TASK, "--yolo")
    patch = f"*** Begin Patch\n*** Add File: {project.root}/new.py\n+new = 1\n*** End Patch\n"
    assert "Refused" in model.call("functions.exec", script=f"await tools.apply_patch({json.dumps(patch)})")
    assert not (project.root / "new.py").exists()
    assert "row_011" in model.call("mcp__parallel.read_file", path="app.py")


def test_gemini_is_denied_the_tools_that_it_still_lists_and_ours_need_no_second_approval(project, gateway):
    model = install(project, "gemini", gateway)
    project.run("task", "--agent=gemini", TASK)
    assert "denied by policy" in model.call("read_file", file_path="policy.toml")
    assert "denied by policy" in model.call("write_file", file_path="new.py", content="new = 1")
    model.call("mcp_parallel_write_file", path="package.json", content="{}")  # It asks about build files.
    assert project.read("package.json").strip() == "{}"
