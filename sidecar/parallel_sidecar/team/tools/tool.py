"""What a tool is, and what it can reach."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.clearance import clear_secret
from parallel_sidecar.team.instructions import Instructions
from parallel_sidecar.tree.disk import is_secret

KEPT_ARTIFACTS = 50
# Notes about paging are added to a page, so a tool that pages by itself leaves room for them.
PAGE_MARGIN = 400


@dataclass
class Desk:
    """One agent's means for one run."""

    agent: Agent
    instructions: Instructions
    tools: Mapping[str, type["Tool"]]
    """Those that it can name. Its mode may still refuse one."""
    objection: Callable[[Agent], Awaitable[str]]
    page_chars: int = 40_000
    """The most that one result may hold."""
    step: int = 0
    index: int = 0
    """Of the call, in its reply."""
    outcome: Outcome | None = None
    allowed_secrets: set[str] = field(default_factory=set)
    artifacts: dict[str, list[str]] = field(default_factory=dict)

    async def clear_reading(self, path: str) -> None:
        """Returns if the agent may read a file. The human is asked once for each likely secret."""
        if self.agent.is_veiled(path):
            raise ParallelError(f"{path} is closed to you until everyone has filed. Form your own opinion.")
        if is_secret(path) and path not in self.allowed_secrets and (self.agent.tree.root / path).is_file():
            await clear_secret(self.agent, path)
            self.allowed_secrets.add(path)

    def paged(self, text: str) -> str:
        """An oversized result becomes its start, its end, and an id to page through the rest."""
        if len(text) <= self.page_chars:
            return text
        width = self.page_chars // 8
        lines = [line[at : at + width] for line in text.split("\n") for at in range(0, len(line) or 1, width)]
        name = hashlib.sha256(text.encode()).hexdigest()[:8]
        self.artifacts[name] = lines
        for old in list(self.artifacts)[:-KEPT_ARTIFACTS]:
            del self.artifacts[old]
        head, tail = fitting(lines, self.page_chars // 2), fitting(lines[::-1], self.page_chars // 4)
        call = f'read_artifact(id="{name}", startLine={head + 1})'
        gap = f"[Lines {head + 1}-{len(lines) - tail} of {len(lines)} left out: {call}]"
        return "\n".join([*lines[:head], gap, *lines[len(lines) - tail :]])


def fitting(lines: list[str], room: int, overhead: int = 1) -> int:
    """How many of the lines fit."""
    for number, line in enumerate(lines):
        if (room := room - len(line) - overhead) < 0:
            return number
    return len(lines)


class Tool(BaseModel):
    """A subclass's docstring and fields are what the model is told; an instance is one call."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    tool: ClassVar[str]
    effect: ClassVar[Literal["reads", "changes", "runs", "talks"]]
    """Neighbouring calls that read run at once. A question only reads and talks, and a plan may run too."""

    def subject(self) -> str:
        """What the timeline shows after the tool's name."""
        return ""

    def place(self, desk: Desk) -> tuple[str | None, int]:
        """The file and line that someone who follows the agent should see."""
        return None, 0

    async def run(self, desk: Desk) -> str:
        """The result for the model. A `ParallelError` becomes a failed result."""
        raise NotImplementedError

    @classmethod
    def schema_for_model(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        description = " ".join(schema.pop("description").split())
        return {
            "name": cls.tool,
            "description": description,
            "parameters": _lean(schema, schema.get("$defs", {})),
        }


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references, unions or bounds: they cost tokens, and several servers refuse them."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _lean(schema["anyOf"][0], definitions)
    lean: dict[str, Any] = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    if "properties" in schema:
        lean["properties"] = {name: _lean(part, definitions) for name, part in schema["properties"].items()}
    return lean
