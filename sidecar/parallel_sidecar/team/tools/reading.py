"""Tools that look at the tree."""

import asyncio
import difflib
import os
from collections import Counter
from collections.abc import Awaitable

from pydantic import Field

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.team.library import instructions_of
from parallel_sidecar.team.repo_map import outline_within
from parallel_sidecar.team.tools.tool import PAGE_MARGIN, Desk, Tool, fitting
from parallel_sidecar.tree.beliefs import Reading
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import byte_lines, is_binary, text_lines

LISTED_FILES = 300
MATCH_CHARS = 300
OUTLINE_CHARS = 12_000
OUTLINED_FILES = 200


class ListFiles(Tool):
    """List the files below a folder, without ignored ones."""

    tool, effect = "list_files", "reads"
    path: str = "."

    def subject(self) -> str:
        return self.path

    async def run(self, desk: Desk) -> str:
        return desk.paged(await _listing(desk, self.path))


class Search(Tool):
    """Search file contents with a Perl-style regular expression; (?i) ignores case."""

    tool, effect = "search", "reads"
    pattern: str = Field(min_length=1, max_length=4000)
    path: str = "."

    def subject(self) -> str:
        return self.pattern

    async def run(self, desk: Desk) -> str:
        return desk.paged(await _matches(desk, self.pattern, self.path))


class ReadFile(Tool):
    """Read a file, or a range of its lines (from 1). The line numbers shown are not part of it."""

    tool, effect = "read_file", "reads"
    path: str
    startLine: int = 1
    endLine: int | None = None

    def subject(self) -> str:
        return self.path

    def place(self, desk: Desk) -> tuple[str | None, int]:
        return desk.agent.tree.disk.resolve(self.path), max(self.startLine - 1, 0)

    async def run(self, desk: Desk) -> str:
        last = self.endLine if self.endLine and self.endLine > 0 else None
        return await _read(desk, self.path, desk.page_chars, max(self.startLine, 1), last)


class ReadMany(Tool):
    """Read several files at once."""

    tool, effect = "read_many", "reads"
    paths: list[str] = Field(min_length=1, max_length=100)

    def subject(self) -> str:
        return ", ".join(self.paths)

    async def run(self, desk: Desk) -> str:
        return await _read_each(desk, self.paths, desk.page_chars)


class InspectProject(Tool):
    """In one call: outline these folders (by default the project), read these files, search for patterns."""

    tool, effect = "inspect_project", "reads"
    paths: list[str] = Field([], max_length=100)
    patterns: list[str] = Field([], max_length=20)

    def subject(self) -> str:
        return ", ".join(self.paths + self.patterns)

    async def run(self, desk: Desk) -> str:
        folders = [path for path in self.paths if os.path.isdir(desk.agent.tree.root / path)]
        folders = folders if self.paths else ["."]
        files = [path for path in self.paths if path not in folders]
        # Symbols are the least that was asked for, so they leave most of the result to the rest.
        room = min(desk.page_chars // (4 if files or self.patterns else 2), OUTLINE_CHARS)
        parts = [
            f"== {path}\n{await _or_error(_outline(desk, path, room, len(folders)))}" for path in folders
        ]
        parts += [f"== search {one}\n{await _or_error(_matches(desk, one, '.'))}" for one in self.patterns]
        overview = desk.paged("\n\n".join(parts))
        return f"{overview}\n\n{await _read_each(desk, files, desk.page_chars - len(overview))}".strip()


class ReadArtifact(Tool):
    """Page through an oversized result."""

    tool, effect = "read_artifact", "reads"
    id: str
    startLine: int = 1

    def subject(self) -> str:
        return self.id

    async def run(self, desk: Desk) -> str:
        if self.id not in desk.artifacts:
            raise ParallelError(f'There is no artifact "{self.id}" any more. Repeat the call that made it.')
        lines, start = desk.artifacts[self.id], max(self.startLine, 1) - 1
        if start >= len(lines):
            raise ParallelError(f"The artifact has only {count(len(lines), 'line')}.")
        end = start + fitting(lines[start:], desk.page_chars - PAGE_MARGIN)
        more = [f"[{len(lines) - end} more lines: startLine={end + 1}]"] if end < len(lines) else []
        return "\n".join(lines[start:end] + more)


async def _or_error(work: Awaitable[str]) -> str:
    try:
        return await work
    except ParallelError as error:
        return f"Error: {error}"


def _existing(desk: Desk, name: str) -> str:
    path = desk.agent.tree.disk.resolve(name or ".")
    if not os.path.exists(desk.agent.tree.root / path):
        raise _missing(desk, path)
    return path


def _missing(desk: Desk, path: str) -> ParallelError:
    folder, name = os.path.split(path)
    try:
        near = difflib.get_close_matches(name, os.listdir(desk.agent.tree.root / folder)[:2000])
    except OSError:
        near = []
    hint = (
        f"Did you mean {os.path.join(folder, near[0])}?" if near else "Find paths with list_files or search."
    )
    return ParallelError(f"{path} does not exist. {hint}")


async def _listing(desk: Desk, name: str) -> str:
    folder = _existing(desk, name)
    return await asyncio.to_thread(_layout, desk, folder, await desk.agent.tree.git.files(folder))


async def _outline(desk: Desk, name: str, room: int, shares: int) -> str:
    tree, folder = desk.agent.tree, _existing(desk, name)
    paths = await tree.git.files(folder)
    layout = await asyncio.to_thread(_layout, desk, folder, paths)
    symbols = await outline_within(tree.disk, paths, room // shares, OUTLINED_FILES // shares)
    return f"{layout}\n\n{symbols}".strip()


def _layout(desk: Desk, folder: str, paths: list[str]) -> str:
    """A large tree is cut at the deepest level that still fits, with a count for each folder."""
    tree = desk.agent.tree
    files = [path for path in paths if not tree.disk.is_private(path)]
    if len(files) <= LISTED_FILES:
        return "\n".join(path for path in files if os.path.lexists(tree.root / path)) or "No files."
    top = 1 if folder == "." else folder.count("/") + 2
    entries: Counter[str] = Counter()
    for depth in range(top, top + 4):
        deeper = Counter("/".join(p.split("/")[:depth]) + "/" * (p.count("/") >= depth) for p in files)
        if entries and len(deeper) > LISTED_FILES:
            break
        entries = deeper
    return "\n".join(
        f"{path} ({count(n, 'file')})" if path.endswith("/") else path for path, n in entries.items()
    )


async def _matches(desk: Desk, pattern: str, name: str) -> str:
    tree = desk.agent.tree
    if "\0" in pattern:
        raise ParallelError("The pattern holds a NUL character.")
    found, complete, too_large = await tree.git.search(pattern, _existing(desk, name))
    lines = [
        f"{path}:{line}: {text[:MATCH_CHARS]}"
        + f" [cut at {MATCH_CHARS} characters]" * (len(text) > MATCH_CHARS)
        for path, line, text in found
        if not (tree.disk.is_private(path) or desk.agent.is_veiled(path))
        and (not is_secret(path) or path in desk.allowed_secrets)
    ]
    more = [] if complete else ["[There are more matches. Narrow the pattern or the path.]"]
    if too_large := [path for path in too_large if not tree.disk.is_private(path)]:
        names = one_line(", ".join(too_large), 400)
        more.append(f"[Not searched, since the limit for a file is 64 MiB: {names}. Use a command on them.]")
    return "\n".join((lines or ["No matches."] * complete) + more)


async def _read_each(desk: Desk, names: list[str], room: int) -> str:
    parts = []
    for name in names:
        if room < 2 * PAGE_MARGIN:
            parts.append(f"== {name}: no room left in this result; read it by itself")
        else:
            parts.append(await _or_error(_read(desk, name, room, 1, None)))
            room -= len(parts[-1])
    return "\n\n".join(parts)


async def _read(desk: Desk, name: str, room: int, first: int, last: int | None) -> str:
    """Pages by itself, because the guard must know exactly which lines the model got."""
    agent = desk.agent
    path, beliefs = agent.tree.disk.resolve(name), agent.guard.beliefs
    await desk.clear_reading(path)
    content = await agent.tree.lookout.current(path)
    if content is None:
        beliefs.show(Reading(path, None, Lines(0, 0)))
        raise _missing(desk, path)
    if is_binary(content):
        beliefs.show(Reading(path, content, Lines(0, len(byte_lines(content)))))
        return (
            f"== {path} is binary or UTF-16 ({count(len(content), 'byte')}). It can only be moved or deleted."
        )
    lines = text_lines(content)
    if first > max(len(lines), 1) or (last and last < first):
        raise ParallelError(f"{path} has {count(len(lines), 'line')}, so that range is empty.")
    wanted = lines[first - 1 : last]
    shown = wanted[: fitting(wanted, room - PAGE_MARGIN, overhead=8)]
    end = first - 1 + len(shown)
    beliefs.show(Reading(path, content, Lines(first - 1, end if lines else len(byte_lines(content)))))
    if len(shown) == len(lines):
        agent.awareness.was_shown(path)
    if wanted and not shown:
        shown, end = (
            [f"{wanted[0][: room - PAGE_MARGIN]} [the rest of this line is too long to show]"],
            end + 1,
        )
    heading = (
        count(len(lines), "line") if len(shown) == len(lines) else f"lines {first}-{end} of {len(lines)}"
    )
    body = [f"{number}\t{line}" for number, line in enumerate(shown, first)]
    more = [f"[Cut here. Go on with read_file and startLine={end + 1}.]"] if len(shown) < len(wanted) else []
    return "\n".join([f"== {path} ({heading})", *body, *more]) + desk.instructions.newly_above(path)


class LoadSkill(Tool):
    """Read the instructions of a skill."""

    tool, effect = "load_skill", "reads"
    name: str

    def subject(self) -> str:
        return self.name

    async def run(self, desk: Desk) -> str:
        return desk.paged(instructions_of((await desk.agent.skills()).find(self.name)))
