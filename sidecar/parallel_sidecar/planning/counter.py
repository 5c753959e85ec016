"""Where other sidecars ask for this one's tasks.

It is a socket of its own, since whoever comes through the workspace's door is a client, and keeps the sidecar
alive. A connection that got the sheet is closed when that is out of date, so nobody polls.
"""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Callable

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.planning.peers import Peers
from parallel_sidecar.planning.sheet import Change, Question, Reply, Sheet
from parallel_sidecar.protocol.address import Address
from parallel_sidecar.protocol.events import Event, Streamed

GATHER_SECONDS = 0.3
QUESTION_SECONDS = 10
log = logging.getLogger(__name__)


class Counter:
    def __init__(
        self,
        journal: Journal,
        address: Address,
        peers: Peers,
        sheet: Callable[[], Sheet],
        change: Callable[[Change], None],
    ) -> None:
        self._address, self._peers, self._sheet, self._change = address, peers, sheet, change
        self._socket = peers.socket_of(address.key)
        self._served: dict[asyncio.StreamWriter, Sheet] = {}
        self._timer: asyncio.TimerHandle | None = None
        journal.listen(self._hear)
        with contextlib.suppress(RuntimeError):  # Without a loop, nobody is served.
            self._opening = asyncio.get_running_loop().create_task(self._open())

    def stir(self) -> None:
        if self._served and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._hang_up_on_the_outdated)

    def close(self) -> None:
        self._socket.unlink(missing_ok=True)

    async def _open(self) -> None:
        try:
            self._server = await asyncio.start_unix_server(self._serve, self._socket)
            self._socket.chmod(0o600)
        except OSError as error:
            log.warning("Other workspaces' boards will lack this one's tasks: %s", error)
        await self._peers.announce()

    def _hear(self, event: Event) -> None:
        if not isinstance(event, Streamed):
            self.stir()

    def _hang_up_on_the_outdated(self) -> None:
        self._timer, now = None, self._sheet()
        for writer, sheet in self._served.items():
            if sheet != now:
                writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(QUESTION_SECONDS):
                question = Question.model_validate_json(await reader.readline())
            if not secrets.compare_digest(question.token.encode(), self._address.token.read_bytes()):
                return
            if question.has_arrived:
                self._peers.note_arrival()
            else:
                reply = self._reply(question.change)
                writer.write(reply.model_dump_json().encode() + b"\n")
                if reply.sheet:
                    self._served[writer] = reply.sheet
                    await reader.read(1)
        except (OSError, ValueError):
            pass  # It hung up, or is no sidecar.
        finally:
            self._served.pop(writer, None)
            writer.close()

    def _reply(self, change: Change | None) -> Reply:
        try:
            if change:
                self._change(change)
            return Reply(sheet=self._sheet())
        except ParallelError as error:
            return Reply(problem=str(error))
