"""The mind map and the reasoning graphs. Only this file is loaded until one of them is used."""

from collections.abc import Sequence

from parallel_sidecar.team.extras import LateTools
from parallel_sidecar.team.tools.tool import Tool


def _load() -> Sequence[type[Tool]]:
    from parallel_sidecar.companions.maps.tools import TOOLS

    return TOOLS


MAP_TOOLS = (
    LateTools(("mindmap_read", "mindmap_update"), lambda settings: settings.share_map, _load),
    LateTools(("reasoning_read", "reasoning_update"), lambda settings: settings.record_reasoning, _load),
)
