"""What every request must pass, and what every response says to the browser."""

import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parallel_sidecar.companions.phone.access import Refused
from parallel_sidecar.companions.phone.site import Site

BURST, PER_SECOND = 60, 3
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With no-referrer, a browser may send "Origin: null" to us.
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`Host` keeps out a name that was pointed at this address, and `Origin` other sites' scripts."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._hosts, self._origins = app, site.hosts, site.origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        if headers.get("host", "").lower() not in self._hosts:
            text = "The page does not answer to this name. Give a tunnel's address to /phone."
            return PlainTextResponse(text, 421)
        origin = headers.get("origin")
        if origin not in self._origins and (origin is not None or scope["method"] not in ("GET", "HEAD")):
            return PlainTextResponse("Only the page itself may ask for this.", 403)
        return None


class Pace:
    """A token bucket for each holder. Behind a tunnel all share one IP address, which tells nothing."""

    def __init__(self) -> None:
        self._buckets: dict[str | None, tuple[float, float]] = {}

    def spend(self, who: str | None) -> None:
        now = time.monotonic()
        left, then = self._buckets.get(who, (BURST, now))
        left = min(left + (now - then) * PER_SECOND, BURST)
        if left < 1:
            raise Refused(429, "Too many requests. Wait a moment.")
        self._buckets[who] = left - 1, now
