"""Writes a deck's files: whole, through the tree's journal, and with a checksum in the idea's log."""

import datetime
import json
import os
from collections.abc import Callable

from parallel_sidecar.deliberation.files.deck import RUNS, Deck
from parallel_sidecar.deliberation.files.document import Document, digest
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import TOOL, Log, now
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.tree.text import as_bytes, as_text
from parallel_sidecar.tree.tree import Tree

Change = Callable[[Document | None], Document | str | None]
"""Takes the file as it is, and gives its new text. None deletes it."""


async def write(
    tree: Tree, path: str, change: Change, alias: str = "", seal: Callable[[str, str], None] | None = None
) -> None:
    """`alias` is the agent whose words these are.

    `seal` gets the checksums after and before, ahead of the write.
    """
    if not tree.disk.is_real(path):
        raise ParallelError(f"{path} is behind a link, so it was not written.")
    await tree.editing.turn_to_write(path)
    current = await tree.lookout.current(path)
    before = None if current is None else Document(path, as_text(current))
    after = change(before)
    text = (
        None
        if after is None
        else tree.journal.keys.hide(well_formed(after if isinstance(after, str) else after.text))
    )
    content = None if text is None else as_bytes(text, current)
    if seal:
        seal("" if content is None else digest(as_text(content)), digest(before.text) if before else "")
    if content != current:
        author = {"author": "agent", "agent": alias} if alias else {"author": "program"}
        tree.tracker.write(path, content, **author)


class Scribe:
    """For one idea."""

    def __init__(self, tree: Tree, slug: str) -> None:
        self.tree, self.slug = tree, slug
        self.written: set[str] = set()
        self._run = ""

    def read(self) -> Idea:
        return Idea(Deck(self.tree.disk), self.slug)

    @property
    def run(self) -> str:
        """The folder of the idea's run. It is made when it is first needed."""
        if not (self._run and (self.tree.root / self._run).is_dir()):
            stamp = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%S.%f000Z")
            folders = Log(Deck(self.tree.disk), self.slug).folders
            self._run = folders[-1] if folders else f"{RUNS}/{stamp}"
            if not folders:
                self._describe_run({"created_at": now(), "status": "running"})
        return self._run

    def set_run_status(self, status: str) -> None:
        self._describe_run((Deck(self.tree.disk).json(f"{self.run}/run.json") or {}) | {"status": status})

    def log(self, kind: str, **data: object) -> None:
        line = json.dumps(
            {"time": now(), "type": kind, "data": {"idea": self.slug, **data}}, separators=(",", ":")
        )
        if not self.tree.disk.is_real(path := f"{self.run}/events.jsonl"):
            raise ParallelError(f"{path} is behind a link, so it was not written.")
        try:
            with (self.tree.root / path).open("a+b") as stream:
                size = stream.tell()
                is_torn = size and os.pread(stream.fileno(), 1, size - 1) != b"\n"
                stream.write(b"\n" * bool(is_torn) + self.tree.journal.keys.hide(line).encode() + b"\n")
        except OSError as error:
            raise ParallelError(f"{path} cannot be written: {error.strerror}.") from error

    async def file(self, path: str, change: Change, alias: str = "") -> None:
        """A later change to it, by anyone else, halts the idea."""

        def seal(after: str, before: str) -> None:
            expected = Log(Deck(self.tree.disk), self.slug).seals.get(path, before)
            if expected not in (before, after):
                raise Tampered(f"{path} was changed by someone else.")
            self.log("file.sealed", path=path, sha256=after, was=before)

        await write(self.tree, path, change, alias, seal)
        self.log("file.written", path=path)
        self.written.add(path)

    async def amend(self, path: str, change: Callable[[Document], Document], alias: str = "") -> None:
        def changed(current: Document | None) -> Document:
            if not current:
                raise ParallelError(f"{path} is gone.")
            return change(current)

        await self.file(path, changed, alias)

    async def write_loosely(self, path: str, change: Change) -> None:
        """For a note, which the human may answer in the file."""
        await write(self.tree, path, change)
        self.written.add(path)

    def _describe_run(self, facts: dict[str, object]) -> None:
        own = {
            "schema_version": 1,
            "run_id": self._run.rpartition("/")[2],
            "idea_slug": self.slug,
            "tool": TOOL,
        }
        path, disk = f"{self._run}/run.json", self.tree.disk
        if not disk.is_real(path):
            raise ParallelError(f"{path} is behind a link, so it was not written.")
        content = json.dumps(own | facts | {"updated_at": now()}, indent=2).encode() + b"\n"
        with disk.staged(path, disk.read(path), content) as put:
            put()


class Tampered(ParallelError):
    """Writing over it would bless the other's change."""
