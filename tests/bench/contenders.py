"""The agents that are compared: how each is set up and started, and what it calls its tools."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import httpx

PEERS = Path(__file__).parents[2] / ".tools/peers/node_modules"
KEY = "sk-bench-0123456789abcdef"
WINDOW = 1_000_000
"""Tokens: enough that nobody compacts."""


def _store(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content))


class Parallel:
    name = "Parallel"

    def __init__(self, stage, **settings):
        self.stage = stage
        provider = {"name": "bench", "baseUrl": stage.endpoint.url, "apiKey": KEY, "defaultModel": "scripted"}
        settings = {"providers": [provider], "defaultProvider": "bench", "approvalMode": "yolo"} | settings
        _store(stage.home / ".parallel/config.json", {"maxStepsPerAgent": 100_000} | settings)
        stage.env["PARALLEL_SKIP_LOCAL_SERVERS"] = "1"

    async def start(self, tasks):
        await self.stage.spawn("prl", "--headless", "--yolo", *tasks)

    def read(self, path):
        return "read_file", {"path": path}

    def edit(self, path, old, new):
        return "edit_file", {"path": path, "old_string": old, "new_string": new}

    def shell(self, command):
        return "run_command", {"command": command}


class Pi:
    name, package = "pi", "@mariozechner/pi-coding-agent"

    def __init__(self, stage):
        self.stage = stage
        provider = {"baseUrl": stage.endpoint.url, "api": "openai-completions", "apiKey": KEY}
        provider["models"] = [{"id": "scripted", "contextWindow": WINDOW}]
        _store(stage.home / ".pi/agent/models.json", {"providers": {"bench": provider}})
        stage.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    async def start(self, tasks):
        for task in tasks:
            await self.stage.spawn(
                PEERS / ".bin/pi", "--provider", "bench", "--model", "scripted", "-p", task
            )

    def read(self, path):
        return "read", {"path": path}

    def edit(self, path, old, new):
        return "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}

    def shell(self, command):
        return "bash", {"command": command}


class OpenCode:
    name, package = "opencode", "opencode-ai"
    _OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")

    def __init__(self, stage):
        self.stage = stage
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": stage.endpoint.url, "apiKey": KEY},
            "models": {"scripted": {"limit": {"context": WINDOW, "output": 32_000}}},
        }
        config = {"provider": {"bench": provider}, "model": "bench/scripted", "share": "disabled"}
        _store(stage.home / ".config/opencode/opencode.json", config | {"permission": "allow"})
        stage.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in self._OFF}

    async def start(self, tasks):
        """Several agents share one server, which is its leanest way."""
        program = PEERS / ".bin/opencode"
        if len(tasks) == 1:
            await self.stage.spawn(program, "run", tasks[0])
            return
        server = await self.stage.spawn(program, "serve", "--port=0", stdout=subprocess.PIPE)
        async with asyncio.timeout(60):
            while not (
                url := re.search(r"http://127\.0\.0\.1:\d+", (await server.stdout.readline()).decode())
            ):
                assert not server.stdout.at_eof(), "opencode serve has ended."
        async with httpx.AsyncClient(base_url=url[0], trust_env=False, timeout=60) as http:
            for task in tasks:
                session = (await http.post("/session", json={})).json()["id"]
                prompt = {"parts": [{"type": "text", "text": task}]}
                (await http.post(f"/session/{session}/prompt_async", json=prompt)).raise_for_status()

    def read(self, path):
        return "read", {"filePath": str(self.stage.root / path)}

    def edit(self, path, old, new):
        return "edit", {"filePath": str(self.stage.root / path), "oldString": old, "newString": new}

    def shell(self, command):
        return "bash", {"command": command, "description": "A step"}


def version_of(peer):
    return json.loads((PEERS / peer.package / "package.json").read_text())["version"]


async def team(contender, size):
    """Starts agents, and returns their models once each has its first request."""
    actors = [contender.stage.endpoint.actor() for _ in range(size)]
    await contender.start([actor.task for actor in actors])
    await asyncio.gather(*(actor.next() for actor in actors))
    return actors
