"""JSON and server-sent events over HTTP, with limits of size. The same for every wire format."""

import asyncio
import contextlib
import time
import zlib
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx
from httpx_sse import EventSource
from pydantic_core import to_json

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.models.chat import Json, ModelError, Transient, Unreachable
from parallel_sidecar.models.failures import Complaint, complaint_within
from parallel_sidecar.protocol.outside_json import PastLimit, read_json

MAX_REPLY_BYTES = 64 << 20
MAX_ERROR_BYTES = 64 << 10
MAX_IDLE_SECONDS = 1800
"""Of a stream that only keeps its connection alive."""
_INFLATED_BYTES = 1 << 16
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError)
"""What reading JSON of an unexpected shape raises."""


@dataclass(frozen=True)
class Transport:
    endpoint: Endpoint
    http: httpx.AsyncClient
    headers: Mapping[str, str] = field(repr=False)

    async def get(self, path: str, query: Mapping[str, str]) -> Any:
        async with self._open("GET", path, {}, params=query or None) as response:
            return await _whole(response)

    async def post(self, path: str, body: Json, take: Callable[[Json], bool]) -> bool:
        """Gives `take` each event until it answers that this was the last. False if the stream just stops."""
        async with self._open(
            "POST", path, {"content-type": "application/json"}, content=to_json(body)
        ) as response:
            if response.headers.get("content-type", "").startswith("application/json"):
                take(_checked(await _whole(response)))
                return True
            # The copy gives httpx-sse the size limit, and the content type that some servers leave out.
            kind = {"content-type": "text/event-stream"}
            heard_at = time.monotonic()

            async def pieces() -> AsyncIterator[bytes]:
                async for piece in _capped(response):
                    yield piece
                    if time.monotonic() - heard_at > MAX_IDLE_SECONDS:
                        raise ModelError("The server sent only keep-alives for 30 minutes, the limit.")

            source = EventSource(httpx.Response(200, headers=kind, content=pieces()))
            async with contextlib.aclosing(source.aiter_sse()) as events:
                async for event in events:
                    if event.event == "error":
                        raise _complaint_in(event.data)
                    if not (data := event.data.strip()) or event.event == "ping":
                        continue
                    heard_at = time.monotonic()
                    if data == "[DONE]" or take(_checked(read_json(data))):
                        with contextlib.suppress(TimeoutError, httpx.HTTPError):
                            async with asyncio.timeout(0.1):  # Reading to the end keeps the connection alive.
                                await anext(events, None)
                        return True
        return False

    @contextlib.asynccontextmanager
    async def _open(
        self, method: str, path: str, headers: Mapping[str, str], **sent: Any
    ) -> AsyncIterator[httpx.Response]:
        url, server = self.endpoint.base_url + path, self.endpoint.server
        headers = {**self.headers, **headers, "Accept-Encoding": "gzip"}
        try:
            async with self.http.stream(method, url, headers=headers, **sent) as response:
                if response.status_code != 200 or "html" in response.headers.get("content-type", ""):
                    text = await _start_of(response)
                    raise Complaint(response.status_code, text, response.headers.get("retry-after"))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unreachable(
                f"Cannot connect to {server} ({str(error) or 'timed out'}). "
                "Check that the server is running, and the base URL."
            ) from error
        except PastLimit as error:
            raise Transient(f"The reply {error}.") from error
        except httpx.InvalidURL as error:
            raise ModelError(f"The base URL cannot be used: {error}") from error
        except (httpx.HTTPError, zlib.error) as error:
            cause = str(error) or type(error).__name__
            raise Transient(f"The connection to {server} broke ({cause}).") from error


def _checked(event: Any) -> Any:
    if complaint := complaint_within(event):
        raise complaint
    return event


def _complaint_in(data: str) -> Complaint:
    with contextlib.suppress(*MALFORMED):
        if complaint := complaint_within(read_json(data)):
            return complaint
    return Complaint(500, data)


async def _whole(response: httpx.Response) -> Any:
    return read_json(b"".join([piece async for piece in _capped(response)]))


async def _capped(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for piece in _inflated(response):
        if (size := size + len(piece)) > MAX_REPLY_BYTES:
            raise ModelError("The reply passed 64 MiB, which is the limit.")
        yield piece
    yield b"\n\n"  # Completes a last event that lacks its blank line.


async def _inflated(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx inflates all that has arrived at once, which can be a thousand times as much."""
    is_packed = "gzip" in response.headers.get("content-encoding", "").lower()
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    async for piece in response.aiter_raw():
        if not is_packed:
            yield piece
            continue
        while inflated := inflater.decompress(piece, _INFLATED_BYTES):
            yield inflated
            piece = inflater.unconsumed_tail
            await asyncio.sleep(0)
        if inflater.unused_data:
            return


async def _start_of(response: httpx.Response) -> str:
    body = b""
    async for piece in _inflated(response):
        if len(body := body + piece) > MAX_ERROR_BYTES:
            break
    return body[:MAX_ERROR_BYTES].decode(errors="replace")
