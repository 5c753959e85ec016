"""A private page for each task: a Markdown file beside the journal, where agents' file tools do not reach."""

import os
import re
import time
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.tree.text import as_bytes, as_text, is_binary, with_lf

MAX_BYTES = 100_000


class Notepad:
    def __init__(self, file: Path) -> None:
        self.file = file

    @classmethod
    def of(cls, state: Path, task: Task) -> "Notepad":
        """Its name has the task's start in it, since a later task can have the same id."""
        began = task.worktree.added_at if task.worktree else task.members[0].started_at
        return cls(state / "notes" / f"{task.id}.{time.strftime('%Y%m%d-%H%M%S', time.gmtime(began))}.md")

    @classmethod
    def written(cls, state: Path) -> list["Notepad"]:
        """The latest first."""
        found = {file: file.stat() for file in state.glob("notes/*.md") if file.is_file()}
        return [cls(f) for f in sorted(found, key=lambda f: -found[f].st_mtime) if found[f].st_size]

    def read(self) -> str:
        return as_text(self._content())

    def add(self, text: str) -> None:
        """As a paragraph. Without a text, this only makes the file."""
        content = self._content() if text else b""
        before = as_text(content)
        gap = "\n" * (2 - len(before) + len(before.rstrip("\n"))) * bool(before)
        added = (f"{gap}{with_lf(text)}\n" * bool(text)).encode()
        added = added.replace(b"\n", [b"\n", *re.findall(rb"\r\n?|\n", content)][-1])
        _require_readable(content + added)
        self._write(added, self.file, os.O_APPEND)

    def replace(self, before: str, text: str) -> bool:
        """False if the page no longer holds `before`. The text is then added to what it has."""
        if as_text(content := self._content()) != before:
            self.add(text)
            return False
        if text and before.lstrip().partition("\n")[0] == text.partition("\n")[0]:
            text = before.removesuffix(before.lstrip()) + text  # An answer comes without its indent.
        _require_readable(content := as_bytes(f"{text}\n", content) if text else b"")
        self._write(content, staged := self.file.with_suffix(".new"), os.O_TRUNC)
        staged.replace(self.file)
        return True

    def _content(self) -> bytes:
        try:
            with self.file.open("rb") as stream:
                content = stream.read(MAX_BYTES + 1)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise ParallelError(f"{self.file} cannot be read: {error.strerror}.") from None
        if len(content) > MAX_BYTES:
            raise ParallelError(f"{self.file} is larger than the limit of {MAX_BYTES // 1000} kB.")
        if is_binary(content):
            raise ParallelError(f"{self.file} is binary or UTF-16. Save it as UTF-8.")
        return content

    def _write(self, content: bytes, file: Path, flag: int) -> None:
        try:
            file.parent.mkdir(mode=0o700, exist_ok=True)
            with open(os.open(file, os.O_WRONLY | os.O_CREAT | flag, 0o600), "wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise ParallelError(f"{file} cannot be written: {error.strerror}.") from None


def _require_readable(content: bytes) -> None:
    """Nothing is written that would shut the human out of their page."""
    if len(content) > MAX_BYTES:
        raise ParallelError(f"Nothing was saved: the notepad would pass the limit of {MAX_BYTES // 1000} kB.")
    if is_binary(content):
        raise ParallelError("Nothing was saved: the text holds a NUL character.")
