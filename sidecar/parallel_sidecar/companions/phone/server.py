"""uvicorn, as a guest on the sidecar's event loop."""

import asyncio
import contextlib
import errno
import os
import socket
from collections.abc import Generator

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from parallel_sidecar.companions.phone.site import Site
from parallel_sidecar.errors import ParallelError

MAX_CONNECTIONS = 64
REQUEST_SECONDS = 10


def listen(site: Site) -> socket.socket:
    family = socket.AF_INET6 if ":" in site.host else socket.AF_INET
    try:
        return socket.create_server((site.host, site.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise ParallelError(f"{site.host} is not an address of this machine.") from None
        cause = os.strerror(error.errno) if error.errno else error
        raise ParallelError(f"Cannot listen on {site.address}: {cause}. Name another port.") from None


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            http=_Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            workers=1,
            proxy_headers=False,
            access_log=False,
            log_config=None,
            log_level="error",  # Anyone who can connect could fill the log with warnings.
        )
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """They are the sidecar's."""
        yield

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second."""
        await self.stopping.wait()
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()  # A phone that has stopped reading would hold up the end.


class _Connection(H11Protocol):
    """uvicorn limits neither the connections that send nothing, nor the time that a request takes to come."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._deadline:
            self._deadline.cancel()

    def _expect_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._drop_unless_answering)

    def _drop_unless_answering(self) -> None:
        if not self.cycle or self.cycle.more_body:
            self.transport.abort()
        elif self.cycle.response_complete:
            self.transport.close()
