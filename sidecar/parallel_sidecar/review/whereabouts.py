"""Where the lines of findings are now."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from parallel_sidecar.protocol.events import Finding, Rated, Remark
from parallel_sidecar.review.quotes import place_of
from parallel_sidecar.review.ratings import Ratings
from parallel_sidecar.tree.buffers import Buffer
from parallel_sidecar.tree.disk import FileError
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import text_lines
from parallel_sidecar.tree.tree import Tree

KEPT_SEARCHES = 2000
TOP = Lines(0, 1)


class Placed(NamedTuple):
    rating: Rated
    finding: Finding
    path: str
    lines: Lines


class Whereabouts:
    """Diagnostics ask after every event, so a file is searched only when it has changed."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        self._found: dict[object, tuple[object, Lines | None]] = {}

    def of_open_findings(self, tree: Tree, buffers: Mapping[str, Buffer]) -> Iterator[Placed]:
        """Those that name a file of this tree, and whose lines are still there."""
        for rating, finding in self._ratings.open_findings():
            if rating.subject.tree != tree.id or not finding.path:
                continue
            if lines := self.of(finding, tree, buffers, finding.name):
                yield Placed(rating, finding, finding.path, lines)

    def of(self, remark: Remark, tree: Tree, buffers: Mapping[str, Buffer], name: Hashable) -> Lines | None:
        """`name` is the remark's own."""
        if not remark.path:
            return None
        buffer, key = buffers.get(remark.path), (name, id(buffers))
        # A buffer gets a new list with each change, and lists of the very same strings compare fast.
        version = remark.quote, buffer.lines if buffer else tree.disk.mtime(remark.path)
        if key not in self._found or self._found[key][0] != version:
            if len(self._found) > KEPT_SEARCHES:
                self._found.clear()
            self._found[key] = version, lines_now(remark, tree, buffer)
        return self._found[key][1]


def lines_now(remark: Remark, tree: Tree, buffer: Buffer | None) -> Lines | None:
    """The top of the file for a remark on all of it. None if the line or the file is gone."""
    if not remark.path:
        return None
    if not remark.quote:
        return TOP if buffer or tree.disk.mtime(remark.path) else None
    try:
        return place_of(remark.quote, buffer.lines if buffer else text_lines(tree.disk.read(remark.path)))
    except FileError:
        return None
