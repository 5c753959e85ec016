"""What is streaming right now, so that a client that comes late misses no beginning."""

import io
from collections.abc import Collection

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import Event, Replied, StateChanged, Streamed, ToolFinished


class Streams:
    def __init__(self, journal: Journal) -> None:
        self._pieces: dict[str, dict[object, tuple[Streamed, io.StringIO]]] = {}
        """For each agent and channel, the first piece and all of the text."""
        journal.listen(self._hear)

    def so_far(self, agents: Collection[str]) -> list[Streamed]:
        return [
            first.model_copy(update={"text": text.getvalue()})
            for agent in agents
            for first, text in self._pieces.get(agent, {}).values()
        ]

    def _hear(self, event: Event) -> None:
        if isinstance(event, Streamed) and event.channel != "reset":
            own, key = self._pieces.setdefault(event.agent, {}), (event.step, event.index, event.channel)
            if key not in own:
                own[key] = event, io.StringIO()
            own[key][1].write(event.text)
        elif isinstance(event, Streamed | Replied | ToolFinished) or _has_ended(event):
            self._pieces.pop(event.agent, None)


def _has_ended(event: Event) -> bool:
    return isinstance(event, StateChanged) and event.state in ("stopped", "error")
