"""What a repository has to say to agents: `AGENTS.md` files and the team's memory."""

import os
from pathlib import PurePosixPath

from parallel_sidecar.protocol.text import clip
from parallel_sidecar.tree.disk import FILE_LIMIT, Disk, FileError, TooLarge, is_secret
from parallel_sidecar.tree.text import as_text, is_binary

MEMORY = ".parallel/memory.md"
MEMORY_LINES = 50
MAX_CHARS = 32_000


class Instructions:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._given = {"."}

    def for_the_prompt(self) -> str:
        remembered = [line for line in self._text(MEMORY).split("\n") if line.strip()][-MEMORY_LINES:]
        memory = clip("\n".join(remembered), MAX_CHARS)
        return self._in_folder(".") + (f"\n\n# Team memory ({MEMORY})\n{memory}" if memory else "")

    def newly_above(self, path: str) -> str:
        """The nested instructions that govern a file, each only the first time."""
        folders = [
            str(folder) for folder in reversed(PurePosixPath(path).parents) if str(folder) not in self._given
        ]
        self._given.update(folders)
        return "".join(map(self._in_folder, folders))

    def _in_folder(self, folder: str) -> str:
        try:
            names = sorted(
                name for name in os.listdir(self._disk.root / folder) if name.lower() == "agents.md"
            )
        except OSError:
            return ""
        path = str(PurePosixPath(folder, *names[:1]))
        text = self._text(path).strip() if names else ""
        return f"\n\n# Project instructions ({path})\n{clip(text, MAX_CHARS)}" if text else ""

    def _text(self, name: str) -> str:
        """Empty for a link that leads outside the tree or to a secret."""
        try:
            path = self._disk.resolve(name)
            content = None if is_secret(path) else self._disk.read(path)
        except TooLarge:
            return f"({name} is past the limit of {FILE_LIMIT}, so it was left out. Tell the human.)"
        except FileError:
            return ""
        if is_binary(content):
            return f"({name} is not UTF-8, so it was left out. Tell the human.)"
        return as_text(content)
