"""What every client is sent as the workspace changes: events, timelines and the team's state."""

import asyncio

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.team_state import team_state
from parallel_sidecar.commands.timeline import entries
from parallel_sidecar.lsp.channel import Channel
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.methods import Ready, TeamState, TimelineUpdate
from parallel_sidecar.protocol.views import Entry

GATHER_SECONDS = 0.02
REST, LONGEST_REST_SECONDS = 4, 0.5
"""An update is followed by a rest of so many times its length, or redrawing would starve a busy sidecar."""
# These hold whole prompts, and say nothing that other events do not.
_CONVERSATION_ONLY = (e.Briefed, e.Told, e.ThreadOpened, e.TourMade, e.ReviewBegun)


class Feed:
    def __init__(self, channel: Channel, caller: Caller) -> None:
        self._channel, self._caller, self._options = channel, caller, caller.options
        self._timer: asyncio.TimerHandle | None = None
        self._rested_at = self._rest = 0.0
        self._entries: list[Entry] = []
        self._team_changed, self._is_held_back = True, False
        self._stop_listening = caller.workspace.journal.listen(self._hear)
        caller.tree.tracker.on_change.append(self._file_changed)
        caller.workspace.errands.on_change.append(self.team_changed)
        caller.workspace.lanes.on_change.append(self.team_changed)
        caller.workspace.companions.on_change.append(self.team_changed)
        caller.workspace.attention.listeners.append(self._say_ready)
        self._hurried_at = 0.0
        self.at_once()

    def close(self) -> None:
        self._stop_listening()
        self._caller.tree.tracker.on_change.remove(self._file_changed)
        self._caller.workspace.errands.on_change.remove(self.team_changed)
        self._caller.workspace.lanes.on_change.remove(self.team_changed)
        self._caller.workspace.companions.on_change.remove(self.team_changed)
        self._caller.workspace.attention.listeners.remove(self._say_ready)
        if self._timer:
            self._timer.cancel()

    def team_changed(self) -> None:
        self._team_changed = True
        self.soon()

    def soon(self) -> None:
        """A burst of events costs one update."""
        self._timer = self._timer or asyncio.get_running_loop().call_later(GATHER_SECONDS, self._when_due)

    def at_once(self) -> None:
        """For what the human is waiting to see. Of a burst, only the first is hurried."""
        loop = asyncio.get_running_loop()
        if loop.time() - self._hurried_at < max(GATHER_SECONDS, self._rest):
            self.soon()
            return
        if self._timer:
            self._timer.cancel()
        self._hurried_at, self._rested_at, self._timer = loop.time(), 0, loop.call_later(0, self._when_due)

    def flush_timeline(self) -> None:
        if self._entries:
            self._channel.notify("parallel/timeline", TimelineUpdate(entries=self._entries).as_json())
            self._entries = []

    def _hear(self, event: e.Event) -> None:
        if self._options.events and not isinstance(event, _CONVERSATION_ONLY):
            self._channel.notify_soon("parallel/event", {"event": event.as_json()})
        if self._options.timeline:
            for entry in entries(self._caller.workspace, event):
                last = self._entries[-1] if self._entries else None
                if last and last.id == entry.id and last.update == entry.update == "append":
                    last.body += entry.body
                else:
                    self._entries.append(entry)
        self._team_changed |= not isinstance(event, e.Streamed)
        self.soon()

    def _say_ready(self, news: Ready) -> None:
        self._caller.outlet.say_ready(news)

    def _file_changed(self, path: str | None) -> None:
        self.team_changed()

    def _when_due(self) -> None:
        """State, marks and diagnostics replace their earlier selves, so a slow client gets the last alone."""
        self._timer, loop = None, asyncio.get_running_loop()
        if (began := loop.time()) < self._rested_at:
            self._timer = loop.call_at(self._rested_at, self._when_due)
            return
        if not self._channel.is_behind:
            self._flush()
            self._rest = min((loop.time() - began) * REST, LONGEST_REST_SECONDS)
            self._rested_at = loop.time() + self._rest
            return
        self.flush_timeline()
        if not self._is_held_back:
            self._is_held_back = True
            self._caller.in_background(self._catch_up())

    async def _catch_up(self) -> None:
        await self._channel.caught_up()
        self._is_held_back = False
        self.soon()

    def _flush(self) -> None:
        self.flush_timeline()
        if self._team_changed:
            self._team_changed = False
            state = team_state(self._caller.workspace)
            state.following, state.focus = self._caller.following, self._caller.focus
            self._send_state(state)

    def _send_state(self, state: TeamState) -> None:
        self._channel.notify("parallel/state", state.as_json())
