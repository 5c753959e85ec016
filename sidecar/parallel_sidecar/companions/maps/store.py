"""Each map is a file beside the journal, so pruning spares it, and one not in use takes no memory."""

import json
from collections.abc import Sequence
from typing import get_args

from parallel_sidecar.companions.maps import anchors, updates
from parallel_sidecar.companions.maps.document import Chart, Kind
from parallel_sidecar.companions.maps.reading import read_chart
from parallel_sidecar.config.files import replace_file
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import MapChanged
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.tree.tree import Tree


class MapFile:
    """The mind map or, with a member, that agent's reasoning graph. Nothing here awaits, so it is atomic."""

    def __init__(self, journal: Journal, board: Board, member: Member | None = None) -> None:
        self._journal, self._board, self.member = journal, board, member
        self.file = journal.file.parent / "maps" / f"{member.alias if member else 'ideas'}.json"
        self._owner = member.started_at if member else 0
        self.kinds: Sequence[Kind] = get_args(Kind)[1:] if member else ("idea",)
        self._earlier: Chart | None = None
        """What the file holds, if that is the graph of an earlier agent with this alias."""

    def read(self) -> Chart:
        chart = read_chart(self.file)
        self._earlier = chart if chart and self.member and chart.owner != self._owner else None
        return chart if chart and not self._earlier else Chart(owner=self._owner)

    def update(
        self,
        chart: Chart,
        expected: int,
        operations: Sequence[updates.Operation],
        tree: Tree,
        *,
        by_human: bool,
    ) -> Chart:
        """`chart` has just been read, and paths are those of `tree`."""
        for operation in operations:
            for source in operation.sources or ():
                source.path = source.path and tree.disk.resolve(source.path)
        chart = updates.updated(chart, expected, operations, by_human=by_human, kinds=self.kinds)
        for record in filter(None, (chart.record(one.id) for one in operations if one.sources)):
            anchors.drop(chart, record, tree)
        self.write(chart)
        return chart

    def write(self, chart: Chart) -> None:
        if not self.file.exists():
            self._forget_the_pruned()
        elif self._earlier and self._earlier.has_human_work:
            aside = self.file.with_stem(f"{self.file.stem}-{self._earlier.owner:.0f}")
            replace_file(aside, json.dumps(self._earlier.as_json()))
        replace_file(self.file, self._journal.keys.hide(json.dumps(chart.as_json())))
        self._journal.announce(MapChanged(alias=self.member.alias if self.member else ""))

    def _forget_the_pruned(self) -> None:
        """A reasoning graph goes with its agent's history, unless the human has put something into it."""
        for file in self.file.parent.glob("a*.json"):
            if (member := self._board.members.get(file.stem)) and member.pruned:
                try:
                    if (chart := read_chart(file)) and not chart.has_human_work:
                        file.unlink()
                except (ParallelError, OSError):
                    continue
