"""Writing the journal's uncommitted work into a fresh checkout of a lost worktree."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.isolation import deletions
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.removing import free_place
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.tree.authorship import FileRecord
from parallel_sidecar.tree.disk import Disk, FileError


def write_back(
    folder: Path,
    journal: Journal,
    records: Mapping[str, FileRecord],
    guess: deletions.Guess,
    kept: Path,
    *,
    is_head_known: bool,
) -> tuple[int, list[str]]:
    """How many files it wrote, and what it is unsure of."""
    disk, written, aside, missing = Disk(folder, []), 0, [], []
    marked = []
    wiped = guess.with_the_folder | guess.likely_with_it

    def keep(path: str, content: bytes | None) -> None:
        if content is not None:
            free_place(kept / path).write_bytes(content)

    for path, record in records.items():
        earlier = record.previous.content if record.previous else None
        name = earlier if path in wiped else record.content
        content = journal.content(name)
        if record.settled and (is_head_known or content is None):
            continue
        if name and content is None:
            missing.append(path)
            continue
        if path in guess.likely_meant:
            keep(path, journal.content(earlier))
        try:
            committed = disk.read(path)
            if content == committed:
                continue
            # A commit that the branch lacks was made on another, or on a detached HEAD.
            if record.settled or not disk.is_real(path) or not _descends_from(record, committed):
                raise FileError(path)
            with disk.staged(path, committed, content) as write:
                write()
            written += 1
            marked += [path] * (_has_markers(content) and not _has_markers(committed))
        except FileError:
            keep(path, content)
            aside += [path] * (content is not None)
    doubts = {
        "These had been deleted, maybe with the folder, and are back: {}.": guess.likely_with_it,
        "A command had deleted these, and they stay so: {}. Their last text is in {}.": guess.likely_meant,
        "The branch has other versions of {}; the journal's are in {}.": aside,
        "These hold conflict markers: {}.": marked,
        "The journal does not hold the changes of {}.": missing,
    }
    return written, [text.format(some(paths), kept) for text, paths in doubts.items() if paths]


def _descends_from(record: FileRecord, committed: bytes | None) -> bool:
    """If not, the file was committed while no sidecar was watching, and the journal may be behind."""
    known = {record.origin, *record.earlier, *(shelf.content for shelf in record.shelves)}
    digest = None if committed is None else hashlib.sha256(committed).hexdigest()
    return digest in known or (digest is not None and digest == record.committed)


def _has_markers(content: bytes | None) -> bool:
    return bool(re.search(rb"(?m)^<{7} ", content or b""))
