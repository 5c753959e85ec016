"""Opens and closes the page."""

import asyncio
import contextlib
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.companions.phone.access import Access
from parallel_sidecar.companions.phone.server import Server, listen
from parallel_sidecar.companions.phone.site import Site, site_from, tunnel_from
from parallel_sidecar.companions.phone.web import Desk, application
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings


class _Open(NamedTuple):
    site: Site
    server: Server
    serving: asyncio.Task[None]


class Phone:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._access: Access | None = None
        self._open: _Open | None = None
        self._changing = asyncio.Lock()

    @property
    def site(self) -> Site | None:
        """None while the page is closed."""
        return self._open.site if self._open else None

    def access(self, state: Path, env: Mapping[str, str]) -> Access:
        self._access = self._access or Access(
            state / "phone.json",
            self._around.journal.keys,
            lambda news: self._around.attention.notify(news, env),
        )
        return self._access

    async def open(self, words: list[str], access: Access, desk: Desk) -> Site:
        """Moves a page that is open elsewhere. The port and the tunnel are remembered, but no address."""
        async with self._changing:
            last = access.record
            before = self.site or Site(port=last.port, tunnel=last.tunnel and tunnel_from(last.tunnel))
            site = site_from(words, before)
            if site == self.site:
                return site
            if self.site and self.site.address == site.address:
                await self._stop()
            # A tunnel points at its port, so only a port that nobody relies on may give way.
            is_free_to_move = not site.tunnel and not site_from(words, Site()).port
            with contextlib.ExitStack() as on_failure:
                listener = on_failure.enter_context(_listen(site, may_move=is_free_to_move))
                site = site._replace(port=listener.getsockname()[1])
                access.store(port=site.port, tunnel=site.tunnel)
                await self._stop()
                server = Server(application(site, access, desk, self._around.journal.keys))
                on_failure.pop_all()
            # As a chore, it keeps the sidecar when the editor is closed.
            self._open = _Open(site, server, self._around.chores.start(server.serve([listener])))
            return site

    async def close(self) -> None:
        async with self._changing:
            await self._stop()

    async def _stop(self) -> None:
        if self._open and self._access:
            opened, self._open = self._open, None
            self._access.shut()
            opened.server.stopping.set()
            await asyncio.wait([opened.serving])


def _listen(site: Site, *, may_move: bool) -> socket.socket:
    try:
        return listen(site)
    except ParallelError:
        if not may_move:
            raise
        return listen(site._replace(port=0))
