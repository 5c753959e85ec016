"""A tree's `parley-deck/` folder."""

import contextlib
import difflib
import functools
import os
import re
from typing import Any

from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.deliberation.files.roster import Roster, read_roster
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.disk import Disk
from parallel_sidecar.tree.text import as_text, is_binary

IDEAS, INBOX, RUNS = (f"{FOLDER}/{name}" for name in ("ideas", "inbox", "runs"))
RULES, ROSTER, VERSION = (
    f"{FOLDER}/{name}" for name in ("COOPERATION.md", "agents.toml", "meta/version.json")
)
PROMPT = "00-prompt.md"
MAX_DOCUMENT_CHARS = 1 << 20


class Deck:
    """A look at the files, each of which is read once. Make another to see later changes."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self._documents: dict[str, Document | None] = {}

    @property
    def exists(self) -> bool:
        return (self.disk.root / FOLDER).is_dir()

    def names(self, folder: str) -> list[str]:
        with contextlib.suppress(OSError):
            if self.disk.is_real(folder):
                return sorted(filter(str.isprintable, os.listdir(self.disk.root / folder)))
        return []

    def text(self, path: str) -> str | None:
        if not os.path.lexists(self.disk.root / path):
            return None
        if not self.disk.is_real(path):
            raise ParallelError(f"{path} is behind a link, and a deck's files must be its own.")
        if is_binary(content := self.disk.read(path)):
            raise ParallelError(f"{path} is binary or UTF-16. Save it as UTF-8.")
        return None if content is None else as_text(content)

    def document(self, path: str) -> Document | None:
        if path not in self._documents:
            if len((text := self.text(path)) or "") > MAX_DOCUMENT_CHARS:
                raise ParallelError(f"{path} has over a million characters, which is the limit.")
            self._documents[path] = None if text is None else Document(path, text)
        return self._documents[path]

    def json(self, path: str) -> dict[str, Any] | None:
        if (text := self.text(path)) is None:
            return None
        with contextlib.suppress(ValueError):
            if isinstance(found := read_json(text), dict):
                return found
        raise ParallelError(f"{path} is not a whole JSON object. Restore it with git.")

    @functools.cached_property
    def slugs(self) -> list[str]:
        return [name for name in self.names(IDEAS) if (self.disk.root / IDEAS / name / PROMPT).is_file()]

    def slug_named(self, name: str) -> str:
        name = name.rstrip("/").removeprefix(f"{IDEAS}/")
        by_lower = {slug.lower(): slug for slug in self.slugs}
        if found := name if name in self.slugs else by_lower.get(name.lower()):
            return found
        near = difflib.get_close_matches(name[:80], self.slugs, 1)
        hint = f"Did you mean {near[0]}?" if near else "/deck status lists them, and /deliberate starts one."
        raise ParallelError(f'There is no idea "{name[:80]}" in {FOLDER}/. {hint}')

    @functools.cached_property
    def roster(self) -> Roster:
        return read_roster(ROSTER, self.text(ROSTER) or "")

    @functools.cached_property
    def transport(self) -> str:
        found = re.search(r"(?im)^\**Transport\**:[^\w\n]*([\w-]+)", self.text(RULES) or "")
        return found[1].lower() if found else "local-dir"

    @functools.cached_property
    def notes(self) -> dict[str, list[Document]]:
        """The inbox, by idea."""
        found: dict[str, list[Document]] = {}
        by_lower = {slug.lower(): slug for slug in self.slugs}
        for name in self.names(INBOX):
            if name.lower().endswith(".md") and (note := self.document(f"{INBOX}/{name}")):
                slug = by_lower.get(note.field("idea").lower(), note.field("idea"))
                found.setdefault(slug, []).append(note)
        return found

    @functools.cached_property
    def runs(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By idea and folder, oldest first. A run that does not say whose it is belongs to the idea ""."""
        found: dict[str, dict[str, dict[str, Any]]] = {}
        for folder in (f"{RUNS}/{name}" for name in self.names(RUNS)):
            facts: dict[str, Any] = {}
            with contextlib.suppress(ParallelError):
                facts = self.json(f"{folder}/run.json") or self._first_said(folder)
            if (self.disk.root / folder).is_dir():
                found.setdefault(str(facts.get("idea_slug", "")), {})[folder] = facts
        return found

    def _first_said(self, run: str) -> dict[str, Any]:
        """Another tool's run may have only a log."""
        found = re.search(r'"idea"\s*:\s*"([^"\n]+)"', self.text(f"{run}/events.jsonl") or "")
        return {"idea_slug": found[1]} if found else {}
