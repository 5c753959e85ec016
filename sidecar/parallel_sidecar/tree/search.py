"""Searching a tree's files with `git grep`, in bounded memory."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.tree.disk import is_within

MAX_SEARCH_BYTES = 1 << 20
MAX_SEARCHED_FILE_BYTES = 64 << 20
_LINE_START_BYTES = 2000


class Found(NamedTuple):
    matches: list[tuple[str, int, str]]
    """Path, line number, and the start of the line."""
    is_complete: bool
    too_large: list[str]
    """The files that were not searched."""


class Search:
    def __init__(
        self, root: Path, execute: Callable[..., bytes], files: Callable[[str], Awaitable[list[str]]]
    ) -> None:
        self._root, self._execute, self._files = root, execute, files
        self._huge: frozenset[str] = frozenset()

    async def find(self, pattern: str, path: str) -> Found:
        """For a Perl-style expression.

        Git loads each file whole and cannot pass over large ones. Sizing all files would take as long as the
        search, so git is made to fail at one, and only then are they looked for.
        """
        try:
            return await asyncio.to_thread(self._search, pattern, path, MAX_SEARCHED_FILE_BYTES + 1)
        except ParallelError as error:
            if "over limit" not in str(error):
                raise
        self._huge |= await self._huge_below(path)
        return await asyncio.to_thread(self._search, pattern, path, 4 * MAX_SEARCHED_FILE_BYTES)

    def _search(self, pattern: str, path: str, allocation: int) -> Found:
        flags = ("--no-index", "--exclude-standard", "--no-color", "--no-column", "--no-textconv", "-InzP")
        huge = sorted(name for name in self._huge if is_within(name, path) and _is_huge(self._root / name))
        places = [f":(literal){path}", *(f":(literal,exclude){name}" for name in huge)]
        env = {"GIT_ALLOC_LIMIT": str(allocation)}
        arguments = ("grep", *flags, "-e", pattern, "--", *places)
        output = self._execute(arguments, b"", MAX_SEARCH_BYTES, env, _read_line_starts)
        rows = (line.split("\0", 2) for line in output.decode(errors="replace").split("\n"))
        found = [(row[0], int(row[1]), row[2].rstrip("\r")) for row in rows if len(row) == 3]
        return Found(found, len(output) < MAX_SEARCH_BYTES, huge)

    async def _huge_below(self, path: str) -> set[str]:
        def look(names: list[str]) -> tuple[set[str], list[str]]:
            inner = [name.rstrip("/") for name in names if os.path.lexists(self._root / name / ".git")]
            return {name for name in names if _is_huge(self._root / name)}, inner

        names = await self._files(path) if (self._root / path).is_dir() else [path]
        huge, repositories = await asyncio.to_thread(look, names)
        for repository in repositories:
            is_new = repository != path and not (self._root / repository).is_symlink()
            huge |= await self._huge_below(repository) if is_new else set()
        return huge


def _read_line_starts(stream: IO[bytes], limit: int) -> bytes:
    """One line of a minified file must not take the room of all other matches."""
    output = bytearray()
    while len(output) < limit and (line := stream.readline(_LINE_START_BYTES)):
        output += line.removesuffix(b"\n") + b"\n"
        while line and not line.endswith(b"\n"):
            line = stream.readline(1 << 20)
    return bytes(output[:limit])


def _is_huge(file: Path) -> bool:
    try:
        return file.lstat().st_size > MAX_SEARCHED_FILE_BYTES
    except OSError:
        return False
