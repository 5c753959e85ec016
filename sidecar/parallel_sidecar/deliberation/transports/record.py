"""An idea's files as commits, each in the name of its writer."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from parallel_sidecar.deliberation.files.deck import ROSTER, RULES, VERSION
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import TOOL
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.disk import is_scratch, is_secret
from parallel_sidecar.tree.text import is_binary

SHARED = (RULES, ROSTER, VERSION, f"{FOLDER}/meta/protocol-changelog.md")
"""Of the whole deck. They go along only if the base branch lacks them."""
_NAMING_THE_WRITER = ("agent", "drafted-by", "author", "implementer", "from")
MAX_FILES, MAX_BYTES = 2000, 32 << 20


class File(NamedTuple):
    content: bytes | None
    """None for one that the protocol has removed."""
    writer: str


def files_of(idea: Idea) -> dict[str, File]:
    """In the order in which they were filed. It awaits nothing, so that they are of one moment."""
    disk, seals = idea.deck.disk, [entry.text("path") for entry in idea.log.of_type("file.sealed")]
    found = [
        os.path.relpath(os.path.join(folder, name), disk.root)
        for folder, _, names in os.walk(disk.root / idea.folder)
        for name in names
    ]
    if len(found) > MAX_FILES:
        raise ParallelError(f"{idea.folder} has over {MAX_FILES:,} files, which is the limit for publishing.")
    found += [path for path, seal in idea.log.seals.items() if not seal and idea.may_hold(path)]
    place = {path: number for number, path in reversed(list(enumerate(seals)))}
    paths = sorted(set(found), key=lambda path: (place.get(path, len(seals)), path))
    paths += [note.path for note in idea.notes]
    paths += [f"{run}/{name}" for run in idea.log.folders for name in ("run.json", "events.jsonl")]
    files, size = {}, 0
    for path in filter(lambda path: _is_public(idea, path), (*paths, *SHARED)):
        content = disk.read(path)
        if (size := size + len(content or b"")) > MAX_BYTES:
            raise ParallelError(f"{idea.slug} has over 32 MiB of files, which is the limit for publishing.")
        if content is not None or path not in SHARED:
            files[path] = File(content, TOOL if is_binary(content) else _writer(idea, path))
    return files


def commits_of(slug: str, files: Mapping[str, File]) -> list[tuple[str, list[str]]]:
    """Subjects with their paths. What no participant wrote goes last, in one."""
    commits = [
        (f"[{file.writer}] {slug}: {path.removeprefix(f'{FOLDER}/').removeprefix(f'ideas/{slug}/')}", [path])
        for path, file in files.items()
        if file.writer != TOOL
    ]
    rest = [path for path, file in files.items() if file.writer == TOOL]
    return commits + [(f"[{TOOL}] {slug}: update the records", rest)] * bool(rest)


def _is_public(idea: Idea, path: str) -> bool:
    if not path.isprintable() or "/." in path or is_secret(path) or is_scratch(path):
        return False
    # Until all have filed, a participant that tries again could read the others' analyses on the branch.
    is_blind = (
        path.startswith(f"{idea.folder}/round-01/")
        and idea.status == "round-01"
        and not set(idea.participants) <= idea.filed(idea.design, 1).keys()
    )
    return not is_blind and idea.deck.disk.is_real(path)


def _writer(idea: Idea, path: str) -> str:
    if not (path.endswith(".md") and path not in SHARED and (document := idea.deck.document(path))):
        return TOOL
    keys = ("author",) if path == idea.prompt.path else _NAMING_THE_WRITER
    names = (document.field(key).lower() for key in keys)
    return next((name for name in names if re.fullmatch(r"[\w.-]{1,64}", name)), TOOL)
