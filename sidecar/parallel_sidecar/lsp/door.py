"""The workspace's socket: who may come in, and leaving when nobody needs the sidecar."""

import asyncio
import contextlib
import fcntl
import functools
import json
import os
import re
import secrets
from pathlib import Path
from typing import Any

from parallel_sidecar import __version__
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.lsp.channel import Channel
from parallel_sidecar.lsp.loading import lasting
from parallel_sidecar.lsp.session import Client, Session, is_terminal
from parallel_sidecar.lsp.tool_session import ToolSession, is_for_tools
from parallel_sidecar.protocol.events import Event, StateChanged
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.outside_json import PastLimit, read_json
from parallel_sidecar.workspace import Workspace

MAX_GREETING_BYTES = 4 << 20
GREETING_SECONDS = 10


class Door:
    def __init__(self, workspace: Workspace, idle_seconds: float) -> None:
        self._workspace, self._address, self._idle_seconds = workspace, workspace.address, idle_seconds
        self._token = secrets.token_hex(32)
        self._identity = self._address.directory.stat()
        self._clients: set[asyncio.StreamWriter] = set()
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> None:
        address = self._address
        # systemd-tmpfiles does not age out the files of a folder that is locked.
        with contextlib.suppress(OSError):
            fcntl.flock(os.open(address.socket.parent, os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
        address.token.touch(mode=0o600)
        address.token.write_text(self._token)
        self._server = await asyncio.start_unix_server(self._admit, address.socket, limit=MAX_GREETING_BYTES)
        address.socket.chmod(0o600)
        self._workspace.journal.listen(self._hear)
        self._workspace.chores.on_change.append(self._reconsider)
        self._reconsider()

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        self._address.socket.unlink(missing_ok=True)
        self._address.token.unlink(missing_ok=True)
        await asyncio.sleep(0.01)  # Lets the answer to /shutdown go out.

    async def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            try:
                client = await self._greet(await _first_line(reader), writer)
            except ParallelError as error:
                _reply(writer, ok=False, error=str(error))
                return
            _reply(writer, ok=client is not None)
            channel = Channel(reader, writer)
            if client and (first := await channel.receive()):
                await (await _kind_of_session(first))(self._workspace, client, channel).serve(first)
        except (OSError, ValueError, EOFError):
            pass  # The client hung up, or does not speak LSP.
        finally:
            self._clients.discard(writer)
            writer.close()
            self._reconsider()

    async def _greet(self, line: bytes, writer: asyncio.StreamWriter) -> Client | None:
        """None tells the client to try again, since this sidecar is leaving."""
        try:
            hello = read_json(line)
            token, version, folder = (str(hello[name]) for name in ("token", "version", "folder"))
            env = {str(name): str(value) for name, value in hello["env"].items()}
        except PastLimit as error:
            raise ParallelError(f"The greeting {error}.") from None
        except (ValueError, TypeError, LookupError, AttributeError):
            raise ParallelError(
                "The first line must be a greeting with token, version, folder and env."
            ) from None
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            raise ParallelError(f"The token is not the one in {self._address.token}.")
        notice = ""
        if _numbers(version) > _numbers(__version__):
            if self._is_idle():
                self._workspace.closing.set()
            notice = (
                f"Parallel {version} is installed, but this workspace's sidecar is {__version__} and in use. "
                "It is replaced once its agents have finished and its editors are closed."
            )
        directory = self._address.directory
        if not directory.exists() or not os.path.samestat(directory.stat(), self._identity):
            self._workspace.closing.set()  # It was made anew, so the lock and the watcher are dead.
        if self._workspace.closing.is_set():
            return None
        self._clients.add(writer)
        self._reconsider()
        return Client(Path(folder), await self._workspace.tree(Path(folder)), env, notice)

    def _is_idle(self) -> bool:
        return not self._clients and not self._workspace.team.running and not self._workspace.chores.running

    def _hear(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._reconsider()

    def _reconsider(self) -> None:
        if self._is_idle() and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(
                self._idle_seconds, self._workspace.closing.set
            )
        elif self._timer and not self._is_idle():
            self._timer.cancel()
            self._timer = None


async def _first_line(reader: asyncio.StreamReader) -> bytes:
    try:
        async with asyncio.timeout(GREETING_SECONDS):
            return await reader.readline()
    except ValueError:
        raise ParallelError("The greeting passed 4 MiB, which is the limit.") from None


async def _kind_of_session(first: Json) -> type[Session] | type[ToolSession]:
    if is_for_tools(first):
        return ToolSession
    return Session if is_terminal(first) else await asyncio.to_thread(_editor_session)


@functools.cache
def _editor_session() -> type[Session]:
    with lasting():
        from parallel_sidecar.lsp.editor import EditorSession

    return EditorSession


def _reply(writer: asyncio.StreamWriter, **fields: Any) -> None:
    writer.write(json.dumps({"version": __version__, **fields}).encode() + b"\n")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", version)[:3]]
