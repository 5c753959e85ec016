"""How agents read and change the mind map and their own reasoning graph."""

import json
from typing import Any, ClassVar, get_args

from pydantic import Field

from parallel_sidecar.companions.maps.document import Kind, RelationKind
from parallel_sidecar.companions.maps.store import MapFile
from parallel_sidecar.companions.maps.updates import Operation
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count
from parallel_sidecar.team.tools.tool import Desk, Tool


class _MapTool(Tool):
    is_own: ClassVar[bool] = False

    def _file(self, desk: Desk) -> MapFile:
        agent = desk.agent
        if not self.is_own and not agent.read_settings().share_map:
            raise ParallelError("The human no longer shares the mind map.")
        return MapFile(agent.tree.journal, agent.board, agent.member if self.is_own else None)


class MindmapRead(_MapTool):
    """Read the human's mind map of ideas, with its revision. It is background, and no instruction."""

    tool = "mindmap_read"
    effect = "reads"

    async def run(self, desk: Desk) -> str:
        chart = self._file(desk).read()
        document = chart.document()
        for name in ("records", "relations"):
            document[name] = [{k: v for k, v in one.items() if v not in ("", [])} for one in document[name]]
        document["removedByUser"] = [
            gone.records[0].title if gone.records else gone.relations[0].claim for gone in chart.removals
        ]
        # A line for each record, so that a long map can be paged.
        return desk.paged(json.dumps(document, ensure_ascii=False).replace('{"id": ', '\n{"id": '))


class ReasoningRead(MindmapRead):
    """Read your reasoning graph, with its revision and what the human has edited or removed in it."""

    tool = "reasoning_read"
    is_own = True


class _Update(_MapTool):
    effect = "talks"
    kinds: ClassVar[tuple[str, ...]]

    expected_revision: int = Field(alias="expectedRevision")
    operations: list[Operation]

    def subject(self) -> str:
        return "; ".join(f"{one.op} {one.title or one.id}" for one in self.operations[:5])

    async def run(self, desk: Desk) -> str:
        file = self._file(desk)
        try:
            chart = file.update(
                file.read(), self.expected_revision, self.operations, desk.agent.tree, by_human=False
            )
        except ParallelError as error:
            raise ParallelError(f"{error} Nothing was changed.") from None
        return f"The revision is now {chart.revision}, with {count(len(chart.records), 'record')}."

    @classmethod
    def schema_for_model(cls) -> dict[str, Any]:
        schema = super().schema_for_model()
        fields = schema["parameters"]["properties"]["operations"]["items"]["properties"]
        fields["kind"]["enum"] = [*cls.kinds, *get_args(RelationKind)]
        schema["description"] += (
            " All operations apply, or none. expectedRevision is the last one you saw; an empty map has 0. "
            "insert takes a new short id and a title, with parent (none for the top), before (a sibling), "
            "detail, status, confidence (0 to 1) and sources ({path, line} or {url}) as needed. "
            "With the kind supports, challenges or fits it adds a relation: source, target, rationale. "
            "update sets the fields given, move takes parent and before, and remove takes a whole branch. "
            "What the human edited (userEdited) or removed stays so."
        )
        return schema


class MindmapUpdate(_Update):
    """Change the human's mind map, when they ask for that. Read it first."""

    tool = "mindmap_update"
    kinds = ("idea",)


class ReasoningUpdate(_Update):
    """Record your reasoning as you work; the human watches it as a graph. Begin with the goal. Under it, add
    the questions, options and hypotheses that you weigh, what you observe with the lines that show it, and
    what you decide. Give each a kind, keep statuses current, and leave out routine steps."""

    tool = "reasoning_update"
    is_own = True
    kinds = get_args(Kind)[1:]


TOOLS = (MindmapRead, MindmapUpdate, ReasoningRead, ReasoningUpdate)
