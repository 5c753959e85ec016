"""Tools that change the tree."""

import asyncio
import os

from pydantic import Field

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.symbols.reading import error_line, is_source
from parallel_sidecar.team.instructions import MEMORY
from parallel_sidecar.team.tools.tool import Desk, Tool
from parallel_sidecar.tree.guard import Written

PARSED_AT_ONCE = 8000
"""Up to this many bytes, handing a file to a thread takes longer than parsing it."""


class OnFile(Tool):
    effect = "changes"
    path: str

    def subject(self) -> str:
        return self.path

    def real_path(self, desk: Desk) -> str:
        return desk.agent.tree.disk.resolve(self.path)

    def own_path(self, desk: Desk) -> str:
        """For moving and deleting, where following a link would hit the wrong file."""
        path = self.real_path(desk)
        if os.path.islink(desk.agent.tree.root / self.path):
            raise ParallelError(f"{self.path} is a link to {path}. Move or remove a link with run_command.")
        return path


class WriteFile(OnFile):
    """Create a file, or replace one that you have read in full."""

    tool = "write_file"
    content: str

    async def run(self, desk: Desk) -> str:
        path = self.real_path(desk)
        return await report(desk, "Wrote", path, await desk.agent.guard.write(path, self.content))


class EditFile(OnFile):
    """Replace text in a file that you have read. old_string must match once, unless replace_all."""

    tool = "edit_file"
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False

    async def run(self, desk: Desk) -> str:
        path = self.real_path(desk)
        written = await desk.agent.guard.edit(
            path, self.old_string, self.new_string, everywhere=self.replace_all
        )
        return await report(desk, "Edited", path, written)


class MoveFile(OnFile):
    """Move or rename a file that you have read."""

    tool = "move_file"
    to: str

    def subject(self) -> str:
        return f"{self.path} → {self.to}"

    async def run(self, desk: Desk) -> str:
        path, to = self.own_path(desk), desk.agent.tree.disk.resolve(self.to)
        await desk.agent.guard.move(path, to)
        return f"Moved {path} to {to}."


class DeleteFile(OnFile):
    """Delete a file that you have read in full."""

    tool = "delete_file"

    async def run(self, desk: Desk) -> str:
        path = self.own_path(desk)
        await desk.agent.guard.delete(path)
        return f"Deleted {path}."


class Remember(Tool):
    """Save a lasting fact about this project for future agents."""

    tool, effect = "remember", "changes"
    fact: str = Field(min_length=1, max_length=500)

    def subject(self) -> str:
        return self.fact

    async def run(self, desk: Desk) -> str:
        if desk.agent.tree.disk.resolve(MEMORY) != MEMORY:
            raise ParallelError(f"{MEMORY} is behind a link, so nothing was saved.")
        await desk.agent.guard.append_line(MEMORY, f"- {one_line(self.fact, 500)}")
        return f"Saved in {MEMORY}."


async def report(desk: Desk, verb: str, path: str, written: Written) -> str:
    agent = desk.agent
    if written.hunks:
        first, last = written.hunks[0].new_start + 1, written.hunks[-1].new_end
        text = f"{verb} {path}, " + (f"lines {first}-{last}." if last > first else f"line {first}.")
    else:
        text = f"{path} already was like that."
    if written.merged_with:
        agent.awareness.was_shown(path)
        text += f" Merged with changes made since your read, which were kept. {written.merged_with}"
    claimants = [
        member for member in agent.board.claimants(agent.tree.id, path) if member is not agent.member
    ]
    if claimants:
        names = " and ".join(member.label for member in claimants)
        text += f"\nClaimed by {names}: tell them if it affects them."
    return text + (await _broken_syntax(desk, path) if written.hunks and is_source(path) else "")


async def _broken_syntax(desk: Desk, path: str) -> str:
    """Only if the file is new or parsed before, since a grammar may lack some of its language."""
    tree = desk.agent.tree
    previous, content = tree.records[path].previous, tree.tracker.known.get(path)
    if (line := await _error_line(path, content or b"")) is None:
        return ""
    before = tree.journal.content(previous.content) if previous else b""
    if before is None or await _error_line(path, before) is not None:
        return ""
    return f"\nWarning: {path} cannot be parsed now. Look for a syntax error near line {line + 1}."


async def _error_line(path: str, content: bytes) -> int | None:
    if len(content) <= PARSED_AT_ONCE:
        return error_line(path, content)
    return await asyncio.to_thread(error_line, path, content)
