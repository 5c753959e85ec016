"""The roles and tools that the layers above add.

What an agent has of them is recorded when it starts, so that its tool list never changes.
"""

import functools
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, NamedTuple

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.protocol.events import Mode
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.tools.table import TOOLS, offered
from parallel_sidecar.team.tools.tool import Tool


@functools.cache
def _schema(tool: type[Tool]) -> dict[str, Any]:
    return tool.schema_for_model()


class Role(NamedTuple):
    """For an agent that stands apart from the team. Each part replaces the usual one."""

    system: str
    briefing: Callable[[Agent], str]
    tools: Sequence[type[Tool]]

    @property
    def report(self) -> type[Tool] | None:
        """The tool that it ends with. Without one, its last reply is its result."""
        return self.tools[-1] if self.tools[-1].effect != "reads" else None


class OptionalTool(NamedTuple):
    """For agents that change files."""

    tool: type[Tool]
    is_on: Callable[[Settings, str], bool]
    """Takes the agent's tree too."""


class LateTools(NamedTuple):
    """For agents of every mode. Their code is loaded for the first agent that has them."""

    names: tuple[str, ...]
    is_on: Callable[[Settings], bool]
    load: Callable[[], Sequence[type[Tool]]]


class Extras(NamedTuple):
    roles: dict[str, Role]
    optional: list[OptionalTool]
    objection: Callable[[Agent], Awaitable[str]]
    """Why an agent that wants to finish must go on, if it must."""
    late: Sequence[LateTools] = ()

    def switched_on(self, settings: Settings, mode: Mode, tree: str) -> list[str]:
        names = [tool.tool for tool, is_on in self.optional if mode != "ask" and is_on(settings, tree)]
        return names + [name for tools in self.late if tools.is_on(settings) for name in tools.names]

    def role_of(self, member: Member) -> Role | None:
        return self.roles[member.role] if member.role else None

    def tools_of(self, member: Member) -> tuple[dict[str, type[Tool]], list[dict[str, Any]]]:
        """The tools that it can name, and the list that its model is given."""
        if role := self.role_of(member):
            return {tool.tool: tool for tool in role.tools}, list(map(_schema, role.tools))
        return self.tools_for(member.mode, member.extra_tools)

    def tools_for(
        self, mode: Mode, extra_tools: Collection[str]
    ) -> tuple[dict[str, type[Tool]], list[dict[str, Any]]]:
        known = [tool for tool, _ in self.optional]
        known += [tool for tools in self.late if tools.names[0] in extra_tools for tool in tools.load()]
        added = {tool.tool: tool for tool in known if tool.tool in extra_tools}
        return TOOLS | added, offered(mode) + [tool.schema_for_model() for tool in added.values()]
