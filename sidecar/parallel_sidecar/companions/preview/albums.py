"""Each task's proposal and pictures, in a folder of the workspace's state."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from parallel_sidecar.companions.preview.proposal import Proposal
from parallel_sidecar.config.files import replace_file
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.protocol.wire import Wire

VERSION = 1
KEPT_TASKS = 20


class Shot(Wire):
    file: str = ""
    """Its name. Empty if the page did not load."""
    status: int = 0
    problem: str = ""
    is_cut: bool = False


class Pair(Wire):
    page: str
    before: Shot
    after: Shot
    both: str = ""
    """The name of the picture that has them side by side."""
    changed: float = 0
    """The share of the pixels that differ."""
    box: tuple[int, int, int, int] | None = None
    """Around those: left, top, right and bottom."""


class Pictures(Wire):
    folder: str
    """A new one each time, since viewers cache a picture by its path."""
    stamp: str
    pairs: list[Pair]
    refused: list[str] = []


class _Versioned(Wire):
    version: int = VERSION


class Album(_Versioned):
    proposal: Proposal | None = None
    proposed_for: list[str] = []
    """The files that the task had changed by then."""
    failure: str = ""
    """Why the proposal's last run gave no pictures."""
    pictures: Pictures | None = None


class Albums:
    def __init__(self, around: Surroundings) -> None:
        self._root = around.journal.file.parent / "screenshots"
        self._scratch = around.journal.file.parent / "screenshots-scratch"
        self._busy: set[str] = set()

    def folder(self, task: str) -> Path:
        return self._root / re.sub(r"[^\w-]", "_", task)

    def read(self, task: str) -> Album:
        """A damaged one counts as none: its pictures can be taken again."""
        with contextlib.suppress(OSError, ValidationError):
            stored = (self.folder(task) / "album.json").read_bytes()
            if _Versioned.model_validate_json(stored).version > VERSION:
                raise ParallelError(f"A newer Parallel took the screenshots of {task}. Upgrade this one.")
            album = Album.model_validate_json(stored)
            if album.pictures and not (self.folder(task) / album.pictures.folder).is_dir():
                album.pictures = None
            return album
        return Album()

    def write(self, task: str, album: Album) -> None:
        replace_file(self.folder(task) / "album.json", album.model_dump_json())
        kept = album.pictures.folder if album.pictures else ""
        tasks = sorted(self._root.iterdir(), key=lambda folder: -folder.stat().st_mtime)
        for old in [*(one for one in self.folder(task).glob("*/") if one.name != kept), *tasks[KEPT_TASKS:]]:
            shutil.rmtree(old, ignore_errors=True)

    def require_idle(self, task: str) -> None:
        if task in self._busy:
            raise ParallelError(f"The screenshots of {task} are under way. /cancel stops them.")

    @contextlib.contextmanager
    def working_on(self, task: str) -> Iterator[None]:
        self.require_idle(task)
        self._busy.add(task)
        try:
            yield
        finally:
            self._busy.remove(task)

    def note_scratch(self, task: str, folder: Path) -> None:
        """So that the copies of a sidecar that was killed are removed next time."""
        self._scratch.mkdir(exist_ok=True)
        in_use = {self.folder(other).name for other in self._busy - {task}}
        for link in [
            link for link in self._scratch.iterdir() if link.name not in in_use and link.is_symlink()
        ]:
            shutil.rmtree(link.readlink(), ignore_errors=True)
            link.unlink(missing_ok=True)
        (self._scratch / self.folder(task).name).symlink_to(folder)

    async def close(self) -> None:
        """A capture is an errand, and those have been cancelled."""
