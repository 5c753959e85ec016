"""The page's files and its three calls. A secret comes in a header, never in a cookie or an address."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from parallel_sidecar.companions.phone.access import LINK, Access, Refused
from parallel_sidecar.companions.phone.guard import Guard, Pace
from parallel_sidecar.companions.phone.site import Site
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import Keys
from parallel_sidecar.protocol.wire import Wire

MAX_BODY_BYTES = 64 << 10
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# The last asks nginx not to hold the stream back.
_STREAM_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]

Json = dict[str, Any]
Emit = Callable[[Json], Awaitable[None]]
W = TypeVar("W", bound=Wire)


class Desk(Protocol):
    """The commands that a phone may run. Each method raises `Refused` for any other."""

    async def act(self, line: str) -> Json:
        """For a paired device."""

    def watch(self, line: str, *, is_paired: bool) -> Callable[[Emit], Awaitable[None]]:
        """What it returns emits a view, and then its changes, until it is cancelled."""


class _Line(Wire):
    line: str


class _Pairing(Wire):
    pin: str
    name: str = ""


def application(site: Site, access: Access, desk: Desk, keys: Keys) -> ASGIApp:
    calls = _Calls(access, desk, keys)
    routes = [_file_route(file) for file in _PAGE.iterdir() if file.suffix in _TYPES]
    routes += [
        Route(f"/api/{call.__name__}", call, methods=["POST"])
        for call in (calls.watch, calls.act, calls.pair)
    ]
    handlers = {ParallelError: _refusal, ClientDisconnect: _refusal}
    app = Starlette(routes=routes, exception_handlers=handlers, max_body_size=MAX_BODY_BYTES)
    app.router.redirect_slashes = False
    return Guard(app, site)


def _file_route(file: Path) -> Route:
    content = file.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, media_type=_TYPES[file.suffix])

    return Route("/" + file.name.removesuffix("index.html"), serve)


async def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), error.status if isinstance(error, Refused) else 400)


class _Calls:
    def __init__(self, access: Access, desk: Desk, keys: Keys) -> None:
        self._access, self._desk, self._keys, self._pace = access, desk, keys, Pace()

    async def watch(self, request: Request) -> ASGIApp:
        who, asked = await self._admit(request, _Line)
        follow = self._desk.watch(asked.line, is_paired=who != LINK)

        async def respond(_: Scope, receive: Receive, send: Send) -> None:
            async def emit(news: Json) -> None:
                body = f"data: {self._encoded(news)}\n\n".encode()
                await send({"type": "http.response.body", "body": body, "more_body": True})

            with self._access.stream(who) as ended:
                await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
                # The body has been read, so all that can still be received is the disconnection.
                await _first_of(follow(emit), ended.wait(), receive())
            await send({"type": "http.response.body"})

        return respond

    async def act(self, request: Request) -> Response:
        who, asked = await self._admit(request, _Line)
        if who == LINK:
            raise Refused(403, "The link only lets you read. Pair this device to act.")
        return Response(self._encoded(await self._desk.act(asked.line)), media_type="application/json")

    async def pair(self, request: Request) -> Response:
        _, asked = await self._admit(request, _Pairing)
        secret = self._access.pair(asked.pin, asked.name)
        return Response(json.dumps({"secret": secret}), media_type="application/json")

    async def _admit(self, request: Request, shape: type[W]) -> tuple[str, W]:
        body = await request.body()  # First, so that a slow body cannot outlast a revocation.
        who = self._access.holder(request.headers.get("authorization", "").removeprefix("Bearer "))
        self._pace.spend(who)
        if not who:
            raise Refused(401, "This link is wrong or no longer valid. Run /phone and scan its code.")
        try:
            return who, shape.model_validate_json(body)
        except ValidationError:
            raise Refused(400, f"The body must be JSON with: {', '.join(shape.model_fields)}.") from None

    def _encoded(self, news: Json) -> str:
        return self._keys.hide(json.dumps(news))


async def _first_of(*work: Awaitable[object]) -> None:
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    done.pop().result()
