"""An idea's `events.jsonl`: attempts, spending, and the checksum of each file as it was filed."""

import contextlib
import datetime
import functools
from collections import Counter
from typing import Any, NamedTuple

from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import digest
from parallel_sidecar.protocol.outside_json import read_json

TOOL = "parallel"
ACCEPTED = "budget.accepted"


class Entry(NamedTuple):
    type: str
    time: str
    data: dict[str, Any]

    def number(self, key: str) -> float:
        return value if isinstance(value := self.data.get(key), int | float) and 0 < value < 1e15 else 0

    def text(self, key: str) -> str:
        return value if isinstance(value := self.data.get(key), str) else ""


class Spent(NamedTuple):
    steps: int = 0
    milliseconds: float = 0
    dollars: float = 0
    calls: int = 0
    unpriced: int = 0


class Log:
    """Of the runs that Parallel made. A line that a crash has torn is passed over."""

    def __init__(self, deck: Deck, slug: str) -> None:
        self._deck, runs = deck, deck.runs.get(slug, {})
        self.folders = [folder for folder, facts in runs.items() if facts.get("tool") == TOOL]
        self.foreign = [folder for folder in runs if folder not in self.folders]
        self.entries = [entry for folder in self.folders for entry in entries_in(deck, folder)]

    def of_type(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.type == name]

    def failures(self, agent: str, step: str) -> list[Entry]:
        failed = self.of_type("agent.failed")
        return [entry for entry in failed if (entry.text("agent"), entry.text("step")) == (agent, step)]

    @property
    def seals(self) -> dict[str, str]:
        """By path. Empty for a file that must not exist."""
        return {entry.text("path"): entry.text("sha256") for entry in self.of_type("file.sealed")}

    @property
    def last_write(self) -> Entry | None:
        """A seal is logged before its write, so only if it is the last entry can the write be missing."""
        last = next((entry for entry in reversed(self.entries) if entry.type != ACCEPTED), None)
        return last if last and last.type == "file.sealed" else None

    @property
    def spent(self) -> Spent:
        def total(kind: str, key: str) -> float:
            return sum(entry.number(key) for entry in self.of_type(kind))

        return Spent(
            len(self.of_type("step.started")),
            total("step.ended", "ms"),
            total("agent.spent", "cost_usd"),
            int(total("agent.spent", "calls")),
            int(total("agent.spent", "unpriced")),
        )

    @property
    def unaccounted(self) -> list[str]:
        """Whose spending is unknown, and not accepted: other tools' runs, and turns that a crash cut off.

        A run's name ends with a checksum of its log, so one that has gone on since is unknown again.
        """
        started, ended = (
            Counter(e.text("turn") for e in self.of_type(t)) for t in ("agent.started", "agent.spent")
        )
        lists = (entry.data.get("runs") for entry in self.of_type(ACCEPTED))
        accepted = [name for names in lists if isinstance(names, list) for name in names]
        runs = (f"{run}@{digest(self._deck.text(f'{run}/events.jsonl') or '')[:8]}" for run in self.foreign)
        turns = (f"turn {name}" for name in started - ended)
        return [name for name in (*runs, *turns) if name not in accepted]


def entries_in(deck: Deck, folder: str) -> list[Entry]:
    return list(filter(None, map(_entry, (deck.text(f"{folder}/events.jsonl") or "").split("\n"))))


@functools.lru_cache(maxsize=4096)
def _entry(line: str) -> Entry | None:
    """Cached, since the whole log is read again for each step and each write."""
    with contextlib.suppress(ValueError):
        match read_json(line):
            case {"type": str(kind), "data": dict(data), **rest}:
                return Entry(kind, str(rest.get("time", "")), data)
    return None


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def today() -> str:
    return now()[:10]
