"""Which tools a mode offers, and turning a model's call into one of them."""

import functools
import json
from collections.abc import Mapping
from typing import Any, get_origin

from pydantic import ValidationError

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Mode, ToolCall
from parallel_sidecar.protocol.outside_json import PastLimit, read_json
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.team.tools import changing, reading, running, talking
from parallel_sidecar.team.tools.tool import Tool

_ALL: tuple[type[Tool], ...] = (
    reading.ListFiles,
    reading.Search,
    reading.ReadFile,
    reading.ReadMany,
    reading.InspectProject,
    changing.WriteFile,
    changing.EditFile,
    changing.MoveFile,
    changing.DeleteFile,
    running.RunCommand,
    reading.ReadArtifact,
    talking.ClaimFiles,
    talking.PostNote,
    talking.WaitForAgent,
    talking.UpdateStatus,
    talking.UpdateSteps,
    talking.AskUser,
    talking.ProposePlan,
    talking.PublishContract,
    reading.LoadSkill,
    changing.Remember,
    talking.TaskComplete,
)
TOOLS = {tool.tool: tool for tool in _ALL}
READING = tuple(tool for tool in _ALL if tool.effect == "reads" and tool is not reading.LoadSkill)
"""For a role that looks at the tree and changes nothing."""


@functools.cache
def offered(mode: Mode) -> list[dict[str, Any]]:
    """A plan's list is a task's, since it must stay the same when the plan is approved."""
    usable = (
        tool
        for tool in _ALL
        if mode != "ask"
        or (tool.effect in ("reads", "talks") and tool not in (talking.ProposePlan, talking.PublishContract))
    )
    return [tool.schema_for_model() for tool in usable]


def parse(call: ToolCall, tools: Mapping[str, type[Tool]]) -> Tool:
    if call.name not in tools:
        raise ParallelError(f'There is no tool "{call.name}". The tools are: {", ".join(tools)}.')
    tool = tools[call.name]
    try:
        arguments = json.loads(well_formed(json.dumps(read_json(call.arguments), ensure_ascii=False)))
    except PastLimit as error:
        raise ParallelError(f"The JSON of the arguments {error}. Nothing was run.") from None
    except ValueError as error:
        raise ParallelError(f"The arguments are not valid JSON ({error}). Nothing was run.") from None
    if not isinstance(arguments, dict):
        raise ParallelError("The arguments must be a JSON object. Nothing was run.")
    # Models often send null for "not given", and a lone string for a list of one.
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, field in tool.model_fields.items():
        if get_origin(field.annotation) is list and isinstance(given.get(name), str):
            given[name] = [given[name]] if given[name] else []
    try:
        return tool.model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5])
        raise ParallelError(
            f"Bad arguments ({faults}). {call.name} takes: {', '.join(tool.model_fields)}."
        ) from None
