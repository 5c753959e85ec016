"""The journal on disk: events in order, file contents by hash, and checkpoints of the folds."""

import contextlib
import hashlib
import json
import logging
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import ValidationError

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import Keys
from parallel_sidecar.protocol.events import AnyEvent, Event
from parallel_sidecar.protocol.wire import Wire

FORMAT_VERSION = 1
CHECKPOINT_EVERY = 2000

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX events_by_agent ON events (agent, seq);
CREATE TABLE contents (hash TEXT PRIMARY KEY, zlib BLOB NOT NULL);
CREATE TABLE checkpoints (fold TEXT PRIMARY KEY, seq INTEGER NOT NULL, body TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
log = logging.getLogger(__name__)


class JournalError(ParallelError):
    """The journal cannot be opened or written."""


class Fold(Wire):
    """State that is a function of the events so far."""

    def apply(self, event: Event) -> None:
        raise NotImplementedError


E = TypeVar("E", bound=Event)
F = TypeVar("F", bound=Fold)
Listener = Callable[[Event], None]


class Journal:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.keys = Keys()
        self._folds: dict[str, Fold] = {}
        self._listeners: dict[str | None, list[Listener]] = {None: []}
        self._unannounced: list[Event] = []
        file.touch(mode=0o600)
        self._db = sqlite3.connect(file, isolation_level=None)
        (version,) = self._sql("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise JournalError(
                f"{file} was written by a newer Parallel (format {version}). Upgrade Parallel."
            )
        self._sql("PRAGMA auto_vacuum = INCREMENTAL")
        self._sql("PRAGMA journal_mode = WAL")
        self._sql("PRAGMA synchronous = NORMAL")
        if version == 0:
            with self._explained():
                self._db.executescript(_SCHEMA)
        self.seq: int = self._sql("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]

    def record(self, event: E, effect: Callable[[], None] | None = None) -> E:
        """Stores an event, and returns it numbered and with keys hidden.

        `effect` is what the event describes. It runs once the event is stored, so that a crash leaves no
        change without an author; if it raises, the event is taken back.
        """
        event.seq, event.at = self.seq + 1, time.time()
        body = event.model_dump_json()
        if (hidden := self.keys.hide(body)) != body:
            body, event = hidden, event.model_validate_json(hidden)
        self._sql(
            "INSERT INTO events VALUES (?, ?, ?, ?)", event.seq, event.agent, kind_of(type(event)), body
        )
        self.seq = event.seq
        try:
            if effect:
                effect()
        except BaseException:
            self._sql("DELETE FROM events WHERE seq = ?", event.seq)
            raise
        for fold in self._folds.values():
            fold.apply(event)
        if event.seq % CHECKPOINT_EVERY == 0:
            with contextlib.suppress(
                JournalError
            ):  # The event stands, and the next write says what is wrong.
                self._checkpoint()
        self.announce(event)
        return event

    def announce(self, event: Event) -> None:
        """Tells the listeners. Each hears events in order, even if one of them records another."""
        event.at = event.at or time.time()
        self._unannounced.append(event)
        if len(self._unannounced) > 1:
            return
        for waiting in self._unannounced:
            for listener in (*self._listeners[None], *self._listeners.get(waiting.agent, ())):
                try:
                    listener(waiting)
                except Exception:
                    log.exception("A listener failed")
        self._unannounced.clear()

    def listen(self, listener: Listener, agent: str | None = None) -> Callable[[], None]:
        """To all events, or to one agent's. Returns the function that stops listening."""
        self._listeners.setdefault(agent, []).append(listener)
        return lambda: self._listeners[agent].remove(listener)

    def fold(self, name: str, shape: type[F]) -> F:
        """Builds a fold from its checkpoint and the events since, and keeps it up to date."""
        seq, body = self._sql("SELECT seq, body FROM checkpoints WHERE fold = ?", name).fetchone() or (
            0,
            "{}",
        )
        try:
            state = shape.model_validate_json(body)
        except ValidationError:
            seq, state = 0, shape()  # It is rebuilt from the events that are left.
        for event in self._events("seq > ? ORDER BY seq", seq):
            state.apply(event)
        self._folds[name] = state
        return state

    def history(self, agent: str) -> Iterator[Event]:
        return self._events("agent = ? ORDER BY seq", agent)

    def of_kind(self, agent: str, shape: type[E]) -> list[E]:
        found = self._events("agent = ? AND kind = ? ORDER BY seq", agent, kind_of(shape))
        return [event for event in found if isinstance(event, shape)]

    def last_of_kind(self, agent: str, shape: type[E], limit: int, name: str | None = None) -> list[E]:
        """Oldest first. With `name`, only the calls of that tool."""
        where = "agent = ? AND kind = ? AND (? IS NULL OR json_extract(body, '$.name') = ?)"
        found = self._events(f"{where} ORDER BY seq DESC LIMIT ?", agent, kind_of(shape), name, name, limit)
        return [event for event in found if isinstance(event, shape)][::-1]

    def since(self, seq: int, shape: type[E], limit: int) -> list[E]:
        """Anyone's, oldest first."""
        found = self._events("seq > ? AND kind = ? ORDER BY seq LIMIT ?", seq, kind_of(shape), limit)
        return [event for event in found if isinstance(event, shape)]

    def last_before(self, event: Event, shape: type[E]) -> E | None:
        """The same agent's latest earlier event of a kind."""
        where = "agent = ? AND seq < ? AND kind = ? ORDER BY seq DESC LIMIT 1"
        found = next(self._events(where, event.agent, event.seq, kind_of(shape)), None)
        return found if isinstance(found, shape) else None

    def latest(self, limit: int, agents: Sequence[str]) -> list[Event]:
        """The last events of some agents, oldest first."""
        marks = ", ".join("?" * len(agents))
        return list(self._events(f"agent IN ({marks}) ORDER BY seq DESC LIMIT ?", *agents, limit))[::-1]

    def event(self, seq: int) -> Event | None:
        return next(self._events("seq = ?", seq), None)

    def keep(self, content: bytes | None) -> str | None:
        """Stores a content and returns its hash. One that holds a provider's key gets a hash alone."""
        if content is None:
            return None
        name = hashlib.sha256(content).hexdigest()
        if not self.has(name) and not self.keys.occur_in(content):
            self._sql("INSERT INTO contents VALUES (?, ?)", name, zlib.compress(content, 1))
        return name

    def has(self, name: str) -> bool:
        return bool(self._sql("SELECT 1 FROM contents WHERE hash = ?", name).fetchone())

    def content(self, name: str | None) -> bytes | None:
        row = self._sql("SELECT zlib FROM contents WHERE hash = ?", name).fetchone()
        with self._explained():
            return zlib.decompress(row[0]) if row else None

    def size(self) -> int:
        return int(
            self._sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
        )

    def forget(
        self, agents: Collection[str], before: float, events: Collection[int], contents: Collection[str]
    ) -> None:
        """Deletes some agents' events, nobody's events from before a time, and the contents that only they
        named.

        `events` and `contents` are kept in any case. From here on the checkpoints are more than a cache.
        """
        self._checkpoint()
        listed = "(SELECT value FROM json_each(?))"
        self._sql(
            f"DELETE FROM events WHERE (agent IN {listed} OR (agent = '' AND json_extract(body, '$.at') < "
            f"?)) "
            f"AND seq < ? AND seq NOT IN {listed}",
            *(json.dumps(list(agents)), before, self.seq, json.dumps(list(events))),
        )
        named = " UNION ".join(
            f"SELECT coalesce(json_extract(body, '$.{field}'), '') FROM events WHERE kind = '{kind}'"
            for kind, fields in (("file-changed", "before after"), ("conflict-opened", "base refused"))
            for field in fields.split()
        )
        named += (
            " UNION SELECT json_extract(image.value, '$.content') FROM events, json_each(body, '$.images') "
            "AS image WHERE kind IN ('agent-started', 'steered')"
        )
        self._sql(
            f"DELETE FROM contents WHERE hash NOT IN ({named}) AND hash NOT IN {listed}",
            json.dumps(list(contents)),
        )
        with self._explained():
            self._db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        self._checkpoint()
        self._db.close()

    def _checkpoint(self) -> None:
        for name, fold in self._folds.items():
            self._sql("REPLACE INTO checkpoints VALUES (?, ?, ?)", name, self.seq, fold.model_dump_json())

    def _events(self, where: str, *values: object) -> Iterator[Event]:
        with self._explained():
            for kind, body in self._db.execute(f"SELECT kind, body FROM events WHERE {where}", values):
                if kind not in _SHAPES:
                    raise sqlite3.DataError("an event is of an unknown kind")
                yield _SHAPES[kind].model_validate_json(body)

    def _sql(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._explained():
            return self._db.execute(statement, values)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error, ValidationError) as error:
            cause = "an event is damaged" if isinstance(error, ValidationError) else error
            raise JournalError(
                f"The journal {self.file} cannot be used: {cause}. Free some disk space or, if the file "
                "is damaged, move it away. Your working tree does not depend on it."
            ) from error


def kind_of(shape: type[Event]) -> str:
    return str(shape.model_fields["kind"].default)


# One validator for all of them would cost 1.5 MiB at each start. This way, each is built when it is needed.
_SHAPES: dict[str, type[Event]] = {kind_of(shape): shape for shape in get_args(get_args(AnyEvent)[0])}
