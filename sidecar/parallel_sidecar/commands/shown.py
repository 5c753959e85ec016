"""The diffs that one client was shown, so that a place in one can be found after the file has changed."""

import hashlib

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import DiffFile

KEPT_DIFFS, ALWAYS_KEPT, KEPT_LINES = 16, 3, 5000


class ShownDiffs:
    def __init__(self) -> None:
        self._diffs: list[dict[str, DiffFile]] = []
        """The latest first."""

    def add(self, files: list[DiffFile]) -> None:
        """Gives each file the name that it is found by."""
        for file in files:
            facts = file.path, [(hunk.header, hunk.lines) for hunk in file.hunks]
            file.shown = hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]
        latest = {file.shown: _bare(file) for file in files}
        diffs, self._diffs, lines = (
            [latest, *(old for old in self._diffs if old.keys() != latest.keys())],
            [],
            0,
        )
        for diff in diffs[:KEPT_DIFFS]:
            lines += sum(len(hunk.lines) for file in diff.values() for hunk in file.hunks)
            if len(self._diffs) < ALWAYS_KEPT or lines <= KEPT_LINES:
                self._diffs.append(diff)

    def named(self, name: str) -> DiffFile:
        if not (found := next((files[name] for files in self._diffs if name in files), None)):
            raise ParallelError("That diff is too old. Open it again.")
        return found


def _bare(file: DiffFile) -> DiffFile:
    """Actions would be most of its size."""
    hunks = [hunk.model_copy(update={"actions": []}) for hunk in file.hunks]
    return file.model_copy(update={"hunks": hunks, "actions": []})
