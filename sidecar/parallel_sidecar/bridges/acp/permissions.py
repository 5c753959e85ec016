"""An ACP agent's requests for permission, decided by the rules that hold for a native one."""

import json

from parallel_sidecar.bridges.acp.own_calls import LOOKING, WRITING, Call
from parallel_sidecar.config.recipe import SERVER
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip
from parallel_sidecar.team.clearance import clear, clear_tool
from parallel_sidecar.team.tools.calls import permit
from parallel_sidecar.team.tools.tool import Desk

_FOLDER_ARGUMENTS = ("cwd", "workdir", "directory", "dir_path")


async def grant(desk: Desk, call: Call) -> None:
    """Returns if a call of one of the agent's own tools may go ahead."""
    agent, disk = desk.agent, desk.agent.tree.disk
    launch = agent.endpoint.launch
    if (
        launch
        and (launch.recipe.works_apart or launch.recipe.has_only_our_tools)
        and call.kind in (*WRITING, "execute")
    ):
        raise ParallelError(f"Refused: use the tools of the MCP server `{SERVER}` for that.")
    if call.kind in LOOKING and call.paths:
        for path in map(disk.resolve, call.paths):
            await desk.clear_reading(path)
    elif call.kind in WRITING and call.paths:
        await permit(agent, "changes")
        for path in map(disk.resolve, call.paths):
            # The guard would look at the lines. Without it, only the whole file can be kept safe.
            if agent.member.level == "watched" and agent.tree.buffers.unsaved(path):
                raise ParallelError(
                    f"Refused: the human has unsaved changes in {path}. Work on something else."
                )
    elif call.kind == "execute" and call.command:
        await permit(agent, "runs")
        if agent.member.role:
            raise ParallelError("Refused: your role only reads.")
        folder = next(filter(None, map(call.arguments.get, _FOLDER_ARGUMENTS)), ".")
        command, place = call.command, disk.resolve(str(folder))
        await clear(agent, command, disk, place)
        await agent.confirm_position()
        call.cleared = command, place
    elif call.kind != "think":
        if call.kind not in (*LOOKING, "fetch"):
            await permit(agent, "changes")
        arguments = json.dumps(call.arguments, indent=2, ensure_ascii=False) if call.arguments else ""
        await clear_tool(agent, clip(f"{call.title}\n{arguments}".strip(), 100_000))
