"""The flags of the deck's commands, which may stand before or after a text."""

import re
from collections.abc import Collection

from parallel_sidecar.errors import ParallelError

_PART = r"""(?:"[^"]*"|'[^']*')"""
_QUOTED = f"{_PART}+"
_SPACED = rf"{_QUOTED}|[^\s-][^\s,]*+(?:,\s*[^\s,]++)*"
_FLAG = re.compile(rf"--([a-z][a-z-]*)(?:=({_QUOTED}|\S*))?(?:\s+|$)")
_VALUE = re.compile(rf"({_SPACED})(?:\s+|$)")
_LAST_FLAG = re.compile(rf"\s--([a-z][a-z-]*)(?:=({_QUOTED}|\S*)|\s+({_SPACED}))?$")
_FREE = ("name", "check")
"""Any word could be their value, as in "Add a --check flag"."""


def split_flags(
    text: str, switches: Collection[str], valued: Collection[str] = ()
) -> tuple[dict[str, str], str]:
    """The flags at either end of a text, and the rest."""
    flags: dict[str, str] = {}
    known, text = {*switches, *valued}, text.strip()

    def take(name: str, value: str | None) -> None:
        if name in valued and not value:
            raise ParallelError(f"--{name} needs a value, as in --{name}=…")
        if name in switches and value is not None:
            raise ParallelError(f"--{name} takes no value. Give it or leave it out.")
        if flags.setdefault(name, said := _unquoted(value or "")) != said:
            raise ParallelError(f"Give --{name} once." + " Join commands with &&." * (name == "check"))

    while (last := _LAST_FLAG.search(text, max(len(text) - 1000, 0))) and last[1] in known:
        if last[3] and (last[1] in switches or (last[1] in _FREE and last[3][0] not in "\"'")):
            break
        take(last[1], last[3] or last[2])
        text = text[: last.start()].rstrip()
    while found := _FLAG.match(text):
        name, value, text = found[1], found[2], text[found.end() :]
        if name not in known:
            listed = ", ".join(f"--{one}" for one in (*switches, *valued)) or "none"
            raise ParallelError(f"There is no flag --{name[:40]} here. There are: {listed}.")
        if name in valued and value is None and (given := _VALUE.match(text)):
            value, text = given[1], text[given.end() :]
        take(name, value)
    return flags, text


def _unquoted(value: str) -> str:
    """A shell writes a quote within quotes as several quoted parts."""
    parts = re.findall(_PART, value)
    return "".join(part[1:-1] for part in parts) if "".join(parts) == value else value
