"""What git knows of commits."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError

_FORMAT = ("--no-show-signature", "-z", "--format=%H%x1f%P%x1f%an%x1f%s")
_BLAMED = re.compile(
    r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(?:author (.*)\n)?((?:(?!filename ).*\n)*)", re.MULTILINE
)


class Commit(NamedTuple):
    id: str
    parent: str | None
    """The first."""
    author: str
    subject: str


class Blamed(NamedTuple):
    start: int
    end: int
    commit: str
    author: str


class Past:
    def __init__(self, run: Callable[..., Awaitable[bytes]]) -> None:
        self._run = run

    async def commit(self, name: str) -> Commit | None:
        with contextlib.suppress(ParallelError):
            if name.isprintable() and ".." not in name and not name.startswith(("-", "^")):
                return next(iter(await self.commits([f"{name}^{{commit}}"], 1)), None)
        return None

    async def commits(self, revisions: Sequence[str], limit: int) -> list[Commit]:
        """Newest first."""
        output = await self._run("log", *_FORMAT, f"--max-count={limit}", *revisions, "--")
        rows = (entry.split("\x1f", 3) for entry in output.decode(errors="replace").split("\0")[:-1])
        return [Commit(name, parents.partition(" ")[0] or None, *rest) for name, parents, *rest in rows]

    async def fork(self, branch: str, *merging: str) -> tuple[int, str] | None:
        """How many commits ago HEAD left a branch, and at which. `merging` counts as merged into HEAD."""
        with contextlib.suppress(ParallelError):
            if base := (await self._run("merge-base", branch, "HEAD", *merging)).decode().strip():
                return int(await self._run("rev-list", "--count", f"{base}..HEAD")), base
        return None

    async def blame(self, path: str, *revisions: str) -> list[Blamed]:
        """The committed lines of a file. Without a revision, as they lie in the working tree."""
        flags = ("--incremental", "--root", "--no-textconv", "--ignore-revs-file=")
        try:
            output = await self._run("blame", *flags, *revisions, "--", path)
        except ParallelError:
            return []
        found = _BLAMED.findall(output.decode(errors="replace"))
        # Git describes a commit only where it first names it. A boundary lies before the revisions.
        authors = {
            commit: name for commit, _, _, name, facts in found if name and "\nboundary\n" not in facts
        }
        return [
            Blamed(int(line) - 1, int(line) - 1 + int(size), commit, authors[commit])
            for commit, line, size, _, _ in found
            if commit in authors and commit.strip("0")
        ]
