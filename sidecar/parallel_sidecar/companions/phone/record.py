"""`phone.json`, in the workspace's state folder: the paired devices, and where they find the page."""

import hashlib
from pathlib import Path
from typing import Annotated

from pydantic import Field

from parallel_sidecar.config import files
from parallel_sidecar.protocol.wire import Wire

VERSION = 1


class Device(Wire):
    id: str
    name: str
    sha256: str
    """Of its secret, which is random and too long to guess, so it needs no slow hash."""
    paired_at: Annotated[float, Field(ge=0, le=1e11)]


class Record(Wire):
    version: int = VERSION
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    """A browser keeps its secret for one origin, so the page comes back where it was."""
    tunnel: str = ""
    ever_paired: int = 0
    """No id is used twice."""
    devices: list[Device] = []


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def load(file: Path) -> Record:
    record = files.read(file, Record)
    if record.version > VERSION:
        raise files.ConfigError(f"{file} was written by a newer Parallel. Upgrade, or remove it.")
    return record


def save(file: Path, record: Record) -> None:
    files.replace_file(file, record.model_dump_json(indent=2) + "\n")
