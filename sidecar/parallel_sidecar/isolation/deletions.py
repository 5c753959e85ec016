"""Which of a worktree's deleted files were meant to go, and which went with their folder."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from parallel_sidecar.isolation.merging import some
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import FileChanged
from parallel_sidecar.tree.authorship import FileRecord
from parallel_sidecar.tree.writing_git import WritingGit

DELETING_SECONDS = 60
"""How long before a folder is seen to be gone its deletion may have begun."""
MOMENT_SECONDS = 2
"""What went so shortly before it, while no command ran, is taken to have gone with it."""


class Guess(NamedTuple):
    """The deleted files of a lost folder, less those that were surely meant to go."""

    with_the_folder: set[str]
    likely_with_it: set[str]
    likely_meant: set[str]


def guess(records: Mapping[str, FileRecord], journal: Journal, lost_at: float | None, tracked: int) -> Guess:
    found, meant = Guess(set(), set(), set()), _meant(records, journal)
    unsure = {path: event for path, event in _deleted(records, journal).items() if path not in meant}
    for path, event in unsure.items():
        lead = lost_at - event.at if event and lost_at is not None else float("inf")
        is_commands = bool(event and event.during)
        if lead <= (0 if is_commands else MOMENT_SECONDS):
            found.with_the_folder.add(path)
        elif not is_commands or lead < DELETING_SECONDS or _is_most(unsure, tracked):
            found.likely_with_it.add(path)
        else:
            found.likely_meant.add(path)
    return found


async def doubt_of_emptying(git: WritingGit, records: Mapping[str, FileRecord], journal: Journal) -> str:
    """What to say if a folder looks half deleted, as after `rm -rf *`. What `git rm` deleted is meant."""
    gone = set(await git.names("ls-files", "-z", "--deleted"))
    gone -= _meant(records, journal) if gone else set()
    if not gone or not _is_most(gone, len(await git.names("ls-files", "-z"))):
        return ""
    return (
        f"Most of its files are gone: {some(gone)}. "
        "If that was not meant, move its folder away, and it is brought back with them."
    )


def _is_most(paths: Collection[str], tracked: int) -> bool:
    return len(paths) * 2 > tracked


def _deleted(records: Mapping[str, FileRecord], journal: Journal) -> dict[str, FileChanged | None]:
    """Each with its deletion, if the journal still has that."""
    return {
        path: _change(journal, max((span.change for span in record.spans), default=0))
        for path, record in records.items()
        if record.content is None and not record.settled
    }


def _meant(records: Mapping[str, FileRecord], journal: Journal) -> set[str]:
    """Parallel deleted them itself, for an agent's tool or the human's undo, or they were renamed."""
    spans = [
        *(one.spans for one in records.values()),
        *(one.previous.spans for one in records.values() if one.previous),
    ]
    # A file's arrival leaves an empty span at its top.
    arrivals = (
        _change(journal, seq) for seq in sorted({s.change for own in spans for s in own if s.end == 0})
    )
    renamed = {event.moved_from: event.seq for event in arrivals if event}
    return {
        path
        for path, event in _deleted(records, journal).items()
        if event and (event.is_guarded or event.author == "human" or event.seq < renamed.get(path, 0))
    }


def _change(journal: Journal, seq: int) -> FileChanged | None:
    return event if isinstance(event := journal.event(seq), FileChanged) else None
