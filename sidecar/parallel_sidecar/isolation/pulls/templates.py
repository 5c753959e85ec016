"""A repository's pull request templates. They are read from a commit, so no link leads out of it."""

import asyncio
import json
import re
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.tree.writing_git import WritingGit

MAX_BYTES = 256 << 10
_NAME = re.compile(r"pull[_-]request[_-]template(\.\w+)?", re.IGNORECASE)


class Template(NamedTuple):
    path: str
    blob: str
    size: int
    is_default: bool
    """If not, it is one of a folder's, to choose from."""

    def is_called(self, name: str) -> bool:
        path = self.path.lower()
        file = path.rpartition("/")[2]
        return name.lower() in (path, file, file.rpartition(".")[0])

    async def text(self, git: WritingGit) -> str:
        if self.size > MAX_BYTES:
            raise ParallelError(f"{self.path} passes 256 KiB, which is the limit. Use --template=none.")
        content = await asyncio.to_thread(git.call, "cat-file", "blob", self.blob)
        return decoded(content)


class _Entry(NamedTuple):
    mode: str
    id: str
    size: str
    name: str


def decoded(content: bytes) -> str:
    """A page of Markdown, however it was saved."""
    text = content.decode(json.detect_encoding(content), "replace")
    return visible(re.sub(r"\r\n?", "\n", text)).strip()


async def templates_in(git: WritingGit, commit: str) -> list[Template]:
    """In GitHub's order: `.github`, the root, `docs`."""
    root, found = await _entries(git, commit), []
    for place in (".github", "", "docs"):
        folder = next((one for one in root if one.name.lower() == place and one.mode == "040000"), None)
        if place and not folder:
            continue
        prefix, entries = (f"{folder.name}/", await _entries(git, folder.id)) if folder else ("", root)
        for entry in (one for one in entries if _NAME.fullmatch(one.name)):
            if entry.mode == "040000":
                found += [
                    Template(f"{prefix}{entry.name}/{one.name}", one.id, int(one.size), is_default=False)
                    for one in await _entries(git, entry.id)
                    if one.mode.startswith("100") and not one.name.startswith(".")
                ]
            elif entry.mode.startswith("100"):
                found.append(Template(prefix + entry.name, entry.id, int(entry.size), is_default=True))
    return found


async def _entries(git: WritingGit, tree: str) -> list[_Entry]:
    found = []
    for row in await git.names("ls-tree", "-z", "--long", "--full-tree", tree):
        facts, _, name = row.partition("\t")
        mode, _, object_id, size = facts.split()
        found += [_Entry(mode, object_id, size, name)] * name.isprintable()
    return found
