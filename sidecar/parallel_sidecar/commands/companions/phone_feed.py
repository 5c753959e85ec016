"""Keeps one view on a phone up to date, with the team's state beside it."""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable

from parallel_sidecar.commands.team_state import team_state
from parallel_sidecar.commands.timeline import entries
from parallel_sidecar.companions.phone.web import Emit, Json
from parallel_sidecar.protocol.events import Event, Streamed
from parallel_sidecar.protocol.views import DiffView, Entry, ListView, TimelineView, View
from parallel_sidecar.tree.disk import names_a_secret
from parallel_sidecar.workspace import Workspace

SHOWN_ENTRIES = 300
SHOWN_DIFF_LINES = 5000
MAX_BACKLOG = 2000
"""A phone that is more events behind than this gets the whole view again."""
GATHER_SECONDS, HEARTBEAT_SECONDS = 0.15, 20
REST = 8
"""Making a view again is followed by a rest of so many times its length, for the agents' sake."""
_SOURCES = re.compile(r"^== .*|^[^:\n]+(?=:\d+:)", re.MULTILINE)
"""Where a tool's result names the file that it quotes: above a reading, and before a match."""


class PhoneFeed:
    def __init__(self, workspace: Workspace, look: Callable[[], Awaitable[View]]) -> None:
        self._workspace, self._look = workspace, look
        self._events: list[Event] = []
        self._stirred = asyncio.Event()
        self._team_changed = True
        self._sent: Json = {}
        self._rest = GATHER_SECONDS
        self._veiled: set[str] = set()

    async def run(self, emit: Emit) -> None:
        """Until it is cancelled."""
        stop_listening = self._workspace.journal.listen(self._hear)
        self._workspace.lanes.on_change.append(self._stir)
        try:
            view = await self._fresh_view()
            news: Json = {"view": view.as_json()}
            while True:
                await emit(self._unsent(news | self._state()))
                await self._wait()
                view, news = await self._changes(view)
        finally:
            stop_listening()
            self._workspace.lanes.on_change.remove(self._stir)

    def _hear(self, event: Event) -> None:
        if len(self._events) <= MAX_BACKLOG:
            self._events.append(event)
        self._team_changed |= not isinstance(event, Streamed)
        self._stirred.set()

    def _stir(self) -> None:
        self._team_changed = True
        self._stirred.set()

    async def _wait(self) -> None:
        """Even an empty message keeps a proxy from closing the stream, and tells the page that it lives."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                await self._stirred.wait()
        await asyncio.sleep(self._rest)
        self._stirred.clear()

    async def _changes(self, view: View) -> tuple[View, Json]:
        """A diff stays as it is while it is being read."""
        events, self._events = self._events, []
        if isinstance(view, TimelineView) and len(events) <= MAX_BACKLOG:
            own = [event for event in events if event.agent and view.agent in (None, event.agent)]
            added = [self._veil(one).as_json() for event in own for one in entries(self._workspace, event)]
            return view, {"entries": added} if added else {}
        if isinstance(view, TimelineView) or (isinstance(view, ListView) and self._team_changed):
            began = time.monotonic()
            view = await self._fresh_view()
            self._rest = max(GATHER_SECONDS, REST * (time.monotonic() - began))
            return view, {"view": view.as_json()}
        return view, {}

    async def _fresh_view(self) -> View:
        view = await self._look()
        view.data = None
        if isinstance(view, TimelineView):
            self._events = []  # It is whole as of now.
            self._sent.pop("view", None)
            if len(view.entries) > SHOWN_ENTRIES:
                view.title += f" · the last {SHOWN_ENTRIES} entries"
            view.entries = list(map(self._veil, view.entries[-SHOWN_ENTRIES:]))
        elif isinstance(view, DiffView):
            _cut(view)
        return view

    def _veil(self, entry: Entry) -> Entry:
        """The human let an agent read a secret file, and not whoever has the link."""
        if entry.kind not in ("tool", "command"):
            return entry
        if any(map(names_a_secret, {entry.title, *_SOURCES.findall(entry.body)})):
            self._veiled.add(entry.id)  # Its later pieces have no title.
        if entry.id in self._veiled and entry.body:
            entry.body = "" if entry.update == "append" else "(not shown on a phone: a likely secret)"
        return entry

    def _state(self) -> Json:
        # What happened while the view was being made is still to be shown.
        has_changed, self._team_changed = self._team_changed, self._team_changed and self._stirred.is_set()
        if not has_changed:
            return {}
        state = team_state(self._workspace)
        return {"state": {"counts": state.counts, "prompts": [one.as_json() for one in state.prompts]}}

    def _unsent(self, news: Json) -> Json:
        fresh = {
            name: part for name, part in news.items() if name == "entries" or part != self._sent.get(name)
        }
        self._sent |= fresh
        return fresh


def _cut(view: DiffView) -> None:
    room = SHOWN_DIFF_LINES
    for file in view.files:
        if (size := sum(len(hunk.lines) for hunk in file.hunks)) <= room:
            room -= size
        else:
            file.hunks, file.note = [], f"not shown: a phone gets {SHOWN_DIFF_LINES:,} lines of a diff"
