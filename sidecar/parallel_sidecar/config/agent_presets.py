"""Other makers' agents, each in the set-up that guards most: its own tools off, and ours in their place."""

import json
from typing import Any

from parallel_sidecar.config.recipe import SERVER, Handover, Recipe, Wiring

DAY_SECONDS = 86_400
"""For a call of our tools, which may wait for the human."""
_COMMON_KEYS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENROUTER_API_KEY",
)
_CODEX_FEATURES = (
    "shell_tool unified_exec view_image multi_agent multi_agent_v2 hooks apps plugins browser_use "
    "computer_use image_generation skill_mcp_dependency_install shell_snapshot goals tool_suggest memories "
    "request_permissions_tool"
)
_QWEN_TOOLS = (
    "read_file edit write_file notebook_edit glob grep_search list_directory zoom_image lsp exec "
    "run_shell_command monitor agent skill workflow create_sub_session team_create cron_create loop_wakeup "
    "enter_worktree exit_worktree enter_plan_mode exit_plan_mode ask_user_question"
)


def _servers(handover: Handover, **options: object) -> dict[str, Any]:
    return {SERVER: handover.server | options} if handover.server else {}


def _claude(handover: Handover) -> Wiring:
    options = {
        "tools": [],
        "settingSources": ["user"],
        "strictMcpConfig": True,
        "allowedTools": [f"mcp__{SERVER}"],
        "allowDangerouslySkipPermissions": False,
        "settings": {"disableAllHooks": True, "disableSkillShellExecution": True},
    }
    env = {
        "MCP_TOOL_TIMEOUT": str(DAY_SECONDS * 1000),
        "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
        "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # It would read any file that a prompt names after an @.
        "ENABLE_TOOL_SEARCH": "false",
        "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    }
    return Wiring(env=env, session_meta={"claudeCode": {"options": options}}, session_mode="default")


def _codex(handover: Handover) -> Wiring:
    """Its `apply_patch` cannot be switched off. In read-only mode it asks first, and is denied."""
    listed = {"code_mode": {"direct_only_tool_namespaces": [f"mcp__{SERVER}"]}}
    config = {
        "features": dict.fromkeys(_CODEX_FEATURES.split(), False) | listed,
        "agents": {"enabled": False},
        "web_search": "disabled",
        "mcp_servers": _servers(
            handover, required=True, tool_timeout_sec=DAY_SECONDS, default_tools_approval_mode="approve"
        ),
    }
    return Wiring(
        env={"INITIAL_AGENT_MODE": "read-only", "CODEX_CONFIG": json.dumps(config)}, names_the_server=True
    )


def _gemini(handover: Handover) -> Wiring:
    rules = ['toolName = "*"\ndecision = "deny"\npriority = 900']
    if ours := [f"mcp_{SERVER}_{name}" for name in handover.tools]:
        rules.append(f'toolName = {json.dumps(ours)}\ndecision = "allow"\npriority = 999')
        # Hiding its tools would hide ours of the same names. This rule matches no call, and lists them.
        rules.append(
            'toolName = ["read_file", "write_file"]\nargsPattern = "^never$"\n'
            'decision = "ask_user"\npriority = 950'
        )
    policy = f"--admin-policy={handover.folder / 'policy.toml'}"
    return Wiring(
        ("--skip-trust", policy, f"--allowed-mcp-server-names={SERVER}", "--extensions=none"),
        files={"policy.toml": "".join(f"[[rule]]\n{rule}\n" for rule in rules)},
    )


def _opencode(handover: Handover) -> Wiring:
    tools = {"*": "deny", f"{SERVER}_*": "allow"}
    config = {
        # An agent of its own, since the user's permissions for `build` would outrank global ones.
        "agent": {SERVER: {"mode": "primary", "permission": tools}},
        "default_agent": SERVER,
        "snapshot": False,
        "experimental": {"mcp_timeout": DAY_SECONDS * 1000},
    }
    return Wiring(env={"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_CONFIG_CONTENT": json.dumps(config)})


def _copilot(handover: Handover) -> Wiring:
    """It drops a stdio server that comes in `session/new`."""
    servers = _servers(handover, type="local", tools=["*"], timeout=DAY_SECONDS * 1000)
    args = (
        *("--no-auto-update", f"--available-tools={SERVER}", f"--allow-tool={SERVER}"),
        *("--deny-tool=shell", "--deny-tool=write", "--disable-builtin-mcps"),
        f"--additional-mcp-config=@{handover.folder / 'mcp.json'}",
    )
    return Wiring(args, files={"mcp.json": json.dumps({"mcpServers": servers})}, names_the_server=True)


def _qwen(handover: Handover) -> Wiring:
    servers = _servers(handover, trust=True, timeout=DAY_SECONDS * 1000, alwaysLoadTools=True)
    args = (
        *("--approval-mode=default", f"--allowed-mcp-server-names={SERVER}", "--extensions=none"),
        f"--exclude-tools={','.join(_QWEN_TOOLS.split())}",
        f"--mcp-config={handover.folder / 'mcp.json'}",
    )
    env = {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"}  # Or its first model call would lack our tools.
    return Wiring(args, env, files={"mcp.json": json.dumps({"mcpServers": servers})}, names_the_server=True)


PRESETS = (
    Recipe(
        "claude",
        "Claude Code",
        ("claude-agent-acp",),
        "guarded",
        has_only_our_tools=True,
        wire=_claude,
        keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        install="npm install -g @agentclientprotocol/claude-agent-acp",
        login="Run: claude-agent-acp --cli auth login",
    ),
    Recipe(
        "codex",
        "Codex",
        ("codex-acp",),
        "guarded",
        works_apart=True,
        wire=_codex,
        keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
        install="npm install -g @agentclientprotocol/codex-acp",
        login="Run: codex-acp cli login (or pipe a key into it, with --with-api-key)",
    ),
    Recipe(
        "gemini",
        "Gemini CLI",
        ("gemini", "--acp"),
        "guarded",
        has_only_our_tools=True,
        works_apart=True,
        forgets_a_cancelled_turn=True,
        wire=_gemini,
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        install="npm install -g @google/gemini-cli",
        login="Run gemini, and sign in.",
    ),
    Recipe(
        "opencode",
        "OpenCode",
        ("opencode", "acp"),
        "guarded",
        has_only_our_tools=True,
        wire=_opencode,
        keys=(*_COMMON_KEYS, "GOOGLE_GENERATIVE_AI_API_KEY", "OPENCODE_API_KEY"),
        install="npm install -g opencode-ai",
        login="Run: opencode auth login",
    ),
    Recipe(
        "copilot",
        "Copilot CLI",
        ("copilot", "--acp"),
        "guarded",
        has_only_our_tools=True,
        works_apart=True,
        notices=("Info: Disabled tools: ", "Info: Unknown tool name in the tool allowlist: "),
        wire=_copilot,
        keys=("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"),
        install="npm install -g @github/copilot",
        login="Run: copilot login",
    ),
    Recipe(
        "qwen",
        "Qwen Code",
        ("qwen", "--acp"),
        "guarded",
        has_only_our_tools=True,
        works_apart=True,
        wire=_qwen,
        keys=(
            *_COMMON_KEYS,
            *("DASHSCOPE_API_KEY", "REQUESTY_API_KEY"),
            *("BAILIAN_CODING_PLAN_API_KEY", "BAILIAN_TOKEN_PLAN_API_KEY"),
        ),
        install="npm install -g @qwen-code/qwen-code",
        login="Run qwen, and in it /auth.",
    ),
)
