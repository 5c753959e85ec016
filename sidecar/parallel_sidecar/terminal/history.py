"""The lines that were typed into the hub and into attach, kept between runs."""

import contextlib
import json
import os
import re
import tempfile
from pathlib import Path

from parallel_sidecar.protocol.address import parallel_home
from parallel_sidecar.terminal.connection import Connection

KEPT_LINES = 500
MAX_LINE_CHARS = 20_000
# A setting may be the value of an environment variable, and a token in the wrong place is not known yet.
_UNKEPT = re.compile(r"\s*/(settings|time-tracking\s.*[a-z0-9]{32})", re.IGNORECASE | re.DOTALL)


class History:
    def __init__(self) -> None:
        self._file = parallel_home(os.environ) / "history.json"
        self.lines = self._stored()
        """Oldest first."""

    async def add(self, line: str, connection: Connection) -> None:
        if _UNKEPT.match(line) or await connection.may_hold_a_key(line):
            return
        self.lines = _with(self.lines, line)
        if len(line) <= MAX_LINE_CHARS:
            # It is read again for the sake of other terminals. A full disk is no reason to lose a task.
            with contextlib.suppress(OSError):
                write_privately(self._file, json.dumps(_with(self._stored(), line), indent=0))

    def _stored(self) -> list[str]:
        try:
            return [line for line in json.loads(self._file.read_bytes()) if isinstance(line, str)]
        except (OSError, ValueError, TypeError):
            return []


def _with(lines: list[str], line: str) -> list[str]:
    return [*(other for other in lines if other != line), line][-KEPT_LINES:]


def write_privately(file: Path, text: str) -> None:
    """Owner-only, and whole or not at all."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=f".{file.name}.", delete=False) as draft:
        draft.write(text)
    os.replace(draft.name, file)
