"""What is linked to what, and what the app was last told. Saved before a write that may get no answer."""

import secrets
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr
from pydantic_core import PydanticCustomError

from parallel_sidecar.config import files
from parallel_sidecar.protocol.wire import Wire

VERSION = 1


def _known(version: int) -> int:
    if version > VERSION:
        raise PydanticCustomError("version", "A newer Parallel wrote it, so upgrade Parallel")
    return version


class Stored(Wire):
    version: Annotated[int, AfterValidator(_known)] = VERSION
    _file: Path = PrivateAttr()

    @classmethod
    def read(cls, file: Path) -> Self:
        found = files.read(file, cls)
        found._file = file
        return found

    def save(self) -> None:
        files.replace_file(self._file, self.model_dump_json() + "\n")


class Counterpart(Wire):
    """A task in the app."""

    id: str = ""
    """Empty from when it is asked for until the app has answered."""
    mark: str = Field(default_factory=lambda: secrets.token_hex(6))
    """Stands in its notes, and finds it if that answer is lost. Empty for a task that the user made."""
    is_aside: bool | None = False
    """None while it is not known whether a request for that arrived."""
    left_today: bool = False
    """We took it off, so we put it back."""


class Link(Counterpart):
    ours: str
    theirs: str = ""
    """Each side's title when they were last in step. They may differ, as when one side shortens it."""
    group: str = ""
    is_finished: bool = False
    is_gone: bool = False
    """Archived or deleted there."""


class Ledger(Stored):
    """One workspace's."""

    project: str | None = None
    """Its id. None until it is chosen or found by name, and empty for none."""
    project_title: str = ""
    is_grouped: bool = False
    group: Counterpart | None = None
    links: dict[str, Link] = {}
    """By task."""

    @property
    def is_group_aside(self) -> bool | None:
        """As it should be: once all its open tasks are. None without any."""
        name = self.group.id if self.group else None
        own = [
            one for one in self.links.values() if one.group == name and not (one.is_finished or one.is_gone)
        ]
        return all(one.is_aside for one in own) if own else None

    @property
    def is_group_behind(self) -> bool:
        return bool(self.group and self.group.id and self.is_group_aside not in (None, self.group.is_aside))


class Clock(Stored):
    """All workspaces share this, as they share the app's one clock."""

    started: list[str] = []
    """The task that Parallel set it going on, or two until that is answered. Any other is the user's."""
