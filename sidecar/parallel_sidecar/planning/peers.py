"""The tasks of the user's other running workspaces. None is ever started, or kept alive."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.sheet import Change, Question, Reply, Sheet
from parallel_sidecar.protocol.address import Address, runtime_folder
from parallel_sidecar.protocol.text import visible

PATIENCE_SECONDS = 0.5
CHANGE_SECONDS = 5
MAX_SHEET_BYTES = 32 << 20
SILENT, OTHER_VERSION = "is not answering", "runs another version of Parallel"


@dataclass
class Peer:
    key: str
    name: str
    sheet: Sheet | None = None
    """The last that it sent."""
    problem: str = ""
    """Why that may be missing or old."""
    watch: asyncio.Task[None] | None = None
    """Runs from the question until the answer is out of date."""
    is_settled: asyncio.Event = field(default_factory=asyncio.Event)


class Peers:
    def __init__(self, state: Path, own: Address, changed: Callable[[], None]) -> None:
        """`changed` is called once after a `look`, when that is out of date."""
        self._states, self._own, self._changed = state.parent, own.key, changed
        self._home = hashlib.sha256(os.fsencode(state.parent.resolve())).hexdigest()[:8]
        self._is_looked_at = False
        self.known: dict[str, Peer] = {}

    def socket_of(self, key: str) -> Path:
        """The name holds the Parallel home, so that a sidecar of another home is never asked."""
        return runtime_folder() / f"{key}-{self._home}.tasks"

    async def look(self) -> list[Peer]:
        """A slow one is waited for once, and briefly."""
        self.known = {key: self.known.get(key) or Peer(key, name) for key, name in self._running().items()}
        peers = list(self.known.values())
        for peer in peers:
            if not peer.watch:
                peer.is_settled.clear()
                peer.watch = asyncio.create_task(self._watch(peer))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                for peer in peers:
                    await peer.is_settled.wait()
        for peer in peers:
            if not peer.is_settled.is_set():
                peer.problem = SILENT
                peer.is_settled.set()
        self._is_looked_at = True
        if any(peer.sheet and not peer.watch for peer in peers):  # It changed while another was waited for.
            self._outdate()
        return [peer for peer in peers if peer.sheet or peer.problem]

    async def change(self, peer: Peer, change: Change) -> None:
        try:
            async with asyncio.timeout(CHANGE_SECONDS), self._asking(peer.key, change=change) as reader:
                reply = Reply.model_validate_json(await reader.readline())
        except TimeoutError:
            raise ParallelError(f"{peer.name} {SILENT}. It makes the change if it comes back.") from None
        except (OSError, ValueError):
            raise ParallelError(f"{peer.name} has ended, or {OTHER_VERSION}.") from None
        if reply.problem:
            raise ParallelError(f"In {peer.name}: {reply.problem}")
        peer.sheet = reply.sheet
        self._outdate()

    async def announce(self) -> None:
        """An open board has no other way to learn of a new workspace."""
        for key in self._running():
            with contextlib.suppress(OSError):
                async with self._asking(key, has_arrived=True):
                    pass

    def note_arrival(self) -> None:
        self._outdate()

    def _running(self) -> dict[str, str]:
        """Names by key, from this home's state folders. One that was killed is among them."""
        runtime = runtime_folder()
        named = (folder.rpartition("-") for folder in sorted(os.listdir(self._states)))
        return {
            key: visible(name)
            for name, _, key in named
            if key != self._own and os.path.exists(f"{runtime}/{key}.sock")
        }

    async def _watch(self, peer: Peer) -> None:
        try:
            async with self._asking(peer.key) as reader:
                line = await reader.readline()
                self._settle(peer, Reply.model_validate_json(line).sheet if line else None)
                if peer.sheet:
                    with contextlib.suppress(OSError):
                        await reader.read(1)
                    self._outdate()
        except ValueError:
            self._settle(peer, None, OTHER_VERSION)
        except OSError:  # It has ended, or is too old to have a board.
            self._settle(peer, None)
        finally:
            peer.watch = None

    def _settle(self, peer: Peer, sheet: Sheet | None, problem: str = "") -> None:
        is_late = peer.is_settled.is_set()
        peer.sheet, peer.problem = sheet, problem
        peer.is_settled.set()
        if is_late:
            self._outdate()

    def _outdate(self) -> None:
        if self._is_looked_at:
            self._is_looked_at = False
            self._changed()

    @contextlib.asynccontextmanager
    async def _asking(
        self, key: str, *, change: Change | None = None, has_arrived: bool = False
    ) -> AsyncIterator[asyncio.StreamReader]:
        token = (runtime_folder() / f"{key}.token").read_text()
        reader, writer = await asyncio.open_unix_connection(self.socket_of(key), limit=MAX_SHEET_BYTES)
        with contextlib.closing(writer):
            question = Question(token=token, change=change, has_arrived=has_arrived)
            writer.write(question.model_dump_json().encode() + b"\n")
            yield reader
