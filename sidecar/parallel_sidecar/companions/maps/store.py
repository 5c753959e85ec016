"""Each map is a file beside the journal, so pruning spares it, and one not in use takes no memory."""

import json
from collections.abc import Sequence
from typing import get_args

from parallel_sidecar.companions.maps import anchors, updates
from parallel_sidecar.companions.maps.document import VERSION, Chart, Kind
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

    def read(self) -> Chart:
        try:
            stored = json.loads(self.file.read_bytes())
            if stored["version"] > VERSION:
                raise ParallelError(f"{self.file} was written by a newer Parallel. Upgrade Parallel.")
            chart = Chart.model_validate(stored)
            if len({one.id for one in chart.records}) != len(chart.records):
                raise ValueError
            ids = {record.id for record, _ in chart.outline()}
            if len(ids) < len(chart.records) or any({r.source, r.target} - ids for r in chart.relations):
                raise ValueError
        except FileNotFoundError:
            return Chart(owner=self._owner)
        except OSError as error:
            raise ParallelError(f"{self.file} cannot be read: {error.strerror}.") from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ParallelError(
                f"{self.file} is damaged. Repair it, or move it away to start anew."
            ) from None
        return chart if chart.owner == self._owner else Chart(owner=self._owner)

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
        replace_file(self.file, self._journal.keys.hide(json.dumps(chart.as_json())))
        self._journal.announce(MapChanged(alias=self.member.alias if self.member else ""))

    def _forget_the_pruned(self) -> None:
        """A reasoning graph goes with its agent's history, unless the human has put something into it."""
        for file in self.file.parent.glob("a*.json"):
            if (member := self._board.members.get(file.stem)) and member.pruned:
                try:
                    chart = MapFile(self._journal, self._board, member).read()
                    if not (chart.user_relations or any(one.user_edited for one in chart.records)):
                        file.unlink()
                except (ParallelError, OSError):
                    continue
