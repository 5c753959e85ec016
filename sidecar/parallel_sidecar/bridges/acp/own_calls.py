"""The calls that an ACP agent makes to its own tools: on the timeline, and under watch."""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from acp import schema

from parallel_sidecar.bridges.toolbox import Toolbox
from parallel_sidecar.bridges.watch import Watch
from parallel_sidecar.config.recipe import SERVER
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip, one_line, without_escapes
from parallel_sidecar.tree.disk import FileError, is_secret

WRITING, LOOKING = ("edit", "delete", "move"), ("read", "search")
_HARMLESS = (*LOOKING, "think", "fetch", "switch_mode")
RESULT_CHARS = 20_000
MAX_OPEN = 1000
# ACP has no field that says whose tool a call is, and each agent words the title in its own way.
_OURS = re.compile(
    rf"(?:mcp__{SERVER}__|{SERVER}(?:: |[_/-]))(\w+)|(\w+) \({SERVER} MCP Server\)(?:: .*)?", re.S
)
_OUR_ID = re.compile(rf"mcp_{SERVER}_(\w+?)__.*")
Report = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


@dataclass
class Call:
    step: int = 0
    """0 for a call of our tools, which record themselves."""
    kind: str = "other"
    title: str = ""
    paths: list[str] = field(default_factory=list)
    """As the agent names them."""
    arguments: dict[str, Any] = field(default_factory=dict)
    result: str = ""
    is_held: bool = False
    """It waits for permission."""
    cleared: tuple[str, str] | None = None
    """The command that was allowed, and its folder. One terminal may run that while the call lasts."""

    @property
    def command(self) -> str:
        match self.arguments.get("command"):
            case str(line):
                return line
            case [*words] if words:
                return command_line([str(word) for word in words])
        return ""


def command_line(words: list[str]) -> str:
    """The policy judges a script itself, and would ask about any `bash -c`."""
    match words:
        case [shell, "-c" | "-lc", script] if re.fullmatch(r"(/usr)?(/bin/)?(ba|z)?sh", shell):
            return script
    return shlex.join(words)


class OwnCalls:
    def __init__(self, toolbox: Toolbox, watch: Watch) -> None:
        self._toolbox, self._watch, self._agent = toolbox, watch, toolbox.agent
        self.open: dict[str, Call] = {}
        self._ended: dict[str, None] = {}

    def of_kind(self, kinds: tuple[str, ...]) -> list[Call]:
        return [call for call in self.open.values() if call.step and call.kind in kinds]

    def take(self, report: Report) -> Call:
        """Each report holds only what has changed."""
        if not (call := self.open.get(report.tool_call_id)):
            if len(self.open) >= MAX_OPEN:
                self._finish(self.open.pop(next(iter(self.open))), ok=False)
            call = self.open[report.tool_call_id] = Call()
            if not self._is_ours(report):
                self._toolbox.begin_step(one_line(report.name or report.title or "tool", 60), {})
                call.step, self._watch.reports_calls = self._toolbox.transcript.step, True
        shown = self._title(call)
        call.kind, call.title = report.kind or call.kind, report.title or call.title
        call.arguments |= report.raw_input if isinstance(report.raw_input, dict) else {}
        call.paths = list(dict.fromkeys([*call.paths, *_paths(report)]))
        call.result = _text(report) or call.result
        if call.step and self._title(call) != shown:
            path = next(filter(None, map(self.in_tree, call.paths)), None)
            self._agent.tree.journal.record(e.ToolStarted(**self._facts(call), path=path))
        return call

    async def hear(self, report: Report) -> None:
        if report.tool_call_id in self._ended and not isinstance(report, schema.ToolCallStart):
            return
        call = self.take(report)
        self.watch(call)
        if report.status in ("completed", "failed"):
            self._ended = dict.fromkeys([*self._ended, report.tool_call_id][-100:])
            try:
                await self._watch.end(call.step)
            finally:
                if self.open.get(report.tool_call_id) is call:
                    self._finish(self.open.pop(report.tool_call_id), ok=report.status == "completed")

    def watch(self, call: Call) -> None:
        if call.step and call.kind not in _HARMLESS and not call.is_held:
            self._watch.begin(call.step)

    async def end_all(self) -> None:
        """An agent need not report the end of a call that was cancelled or denied."""
        while self.open:
            call = self.open.pop(next(iter(self.open)))
            await self._watch.end(call.step)
            self._finish(call, ok=False)

    def notice_a_bypass(self, change: e.FileChanged) -> None:
        agent = self._agent
        named = (self.in_tree(path) for call in self.of_kind(WRITING) for path in call.paths)
        if agent.member.level == "guarded" and change.author == "agent" and change.path in named:
            session = agent.member.own_session
            agent.tree.journal.record(e.Connected(agent=agent.alias, level="watched", session=session))
            agent.warn(f"It wrote {change.path} without the guard, so it is watched from now on.")
            self._watch.suspect_from(change.step)

    def in_tree(self, name: str) -> str | None:
        try:
            return self._agent.tree.disk.resolve(name)
        except FileError:
            return None

    def _is_ours(self, report: Report) -> bool:
        """A command or a path can be a title too, and must not pass for a tool that needs no permission."""
        server = report.raw_input.get("server") if isinstance(report.raw_input, dict) else None
        may_be_its_own = report.kind in WRITING or (report.kind == "execute" and server != SERVER)
        launch = self._agent.endpoint.launch
        names = [_OURS.fullmatch(name) for name in (report.name, report.title) if name]
        if launch and launch.recipe.has_only_our_tools:
            names.append(_OUR_ID.fullmatch(report.tool_call_id))
        elif may_be_its_own:
            return False
        return any(found and found[found.lastindex or 0] in self._toolbox.offer.usable for found in names)

    def _title(self, call: Call) -> str:
        if call.kind == "execute":
            return f"run_command {one_line(call.command or call.title, 200)}"
        title = call.title.replace(f"{self._agent.tree.root}/", "")
        return one_line(title if call.kind == "other" or " " in title else f"{call.kind} {title}", 200)

    def _facts(self, call: Call) -> dict[str, Any]:
        name = "run_command" if call.kind == "execute" else call.kind
        return {
            "agent": self._agent.alias,
            "step": call.step,
            "index": 0,
            "name": name,
            "title": self._title(call),
        }

    def _finish(self, call: Call, *, ok: bool) -> None:
        if call.step:
            result = "(a likely secret: not shown)" if any(map(is_secret, call.paths)) else call.result
            self._agent.tree.journal.record(e.ToolFinished(**self._facts(call), ok=ok, result=result))


def _paths(report: Report) -> list[str]:
    diffs = [part.path for part in report.content or () if isinstance(part, schema.FileEditToolCallContent)]
    return [*(place.path for place in report.locations or ()), *diffs]


def _text(report: Report) -> str:
    blocks = (
        part.content for part in report.content or () if isinstance(part, schema.ContentToolCallContent)
    )
    text = "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))
    return without_escapes(clip(text, RESULT_CHARS))
