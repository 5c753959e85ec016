"""Super Productivity's local REST API: the routes that we use, and what can go wrong."""

import asyncio
import contextlib
import functools
import re
import ssl
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import AfterValidator, Field, TypeAdapter

from parallel_sidecar.companions.time_tracking.connection import Connection
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.protocol.text import one_line, visible, well_formed
from parallel_sidecar.protocol.wire import Wire

NAME = "Super Productivity"
READ_SECONDS = 5
WRITE_SECONDS = 20
"""The app gives itself 15, so by then it has answered if it ever will."""
MAX_REPLY_BYTES = 16 << 20
_LITERALLY = {"isIgnoreShortSyntax": True}  # Or the app takes #tags, @dates and 30m out of a title.

T = TypeVar("T")
Id = Annotated[str, Field(pattern=r"^[^./][^/]*$", max_length=300)]
Text = Annotated[str, AfterValidator(well_formed)]


class Trouble(ParallelError):
    """One request failed. Others may not."""

    def __init__(self, text: str, code: str = "") -> None:
        super().__init__(text)
        self.code = code


class Down(Trouble):
    """No request will get through for now."""


class BadToken(Down):
    pass


def may_pass(problem: ParallelError) -> bool:
    """Without the user's doing anything here."""
    return isinstance(problem, Trouble) and not isinstance(problem, BadToken)


class Titled(Wire):
    id: Id
    title: Text

    @property
    def shown(self) -> str:
        return one_line(visible(self.title), 200)


class Project(Titled):
    is_archived: bool | None = None


class Todo(Titled):
    """A task of the app's."""

    is_done: bool = False
    notes: Text | None = None
    project_id: str | None = None
    parent_id: str | None = None
    due_day: str | None = None
    due_with_time: float | None = None


class _Status(Wire):
    task_count: int


class _Timer(Wire):
    purpose: str
    status: str


class _FocusMode(Wire):
    timer: _Timer | None


class _Started(Wire):
    current_task_id: str | None


class App:
    def __init__(self, http: httpx.AsyncClient, address: str, hide_keys: Callable[[str], str]) -> None:
        self._http, self._address, self._hide_keys = http, address, hide_keys

    async def check(self) -> None:
        await self._ask(_Status, "GET", "/status")

    async def projects(self) -> list[Project]:
        return [one for one in await self._ask(list[Project], "GET", "/projects") if not one.is_archived]

    async def todos(self) -> list[Todo]:
        """Done or not, but for the archive."""
        return await self._ask(list[Todo], "GET", "/tasks?includeDone=true")

    async def todo(self, name: str) -> Todo | None:
        """None once it is archived or deleted. Any other 404 may be another program's."""
        try:
            return await self._ask(Todo, "GET", _path(name))
        except Trouble as trouble:
            if trouble.code != "TASK_NOT_FOUND":
                raise
            return None

    async def create(self, title: str, notes: str, place: dict[str, str]) -> Todo:
        return await self._ask(Todo, "POST", "/tasks", {"title": title, "notes": notes} | place | _LITERALLY)

    async def change(self, todo: Todo, **fields: object) -> Todo:
        return await self._ask(
            Todo, "PATCH", _path(todo.id), fields | (_LITERALLY if "title" in fields else {})
        )

    async def tracked(self) -> Todo | None:
        return await self._ask(Todo | None, "GET", "/task-control/current")  # type: ignore[arg-type]

    async def track(self, todo: Todo | None) -> None:
        """None stops the clock."""
        await self._ask(_Started, "POST", "/task-control/current", {"taskId": todo.id if todo else None})

    async def is_on_a_break(self) -> bool:
        try:
            timer = (await self._ask(_FocusMode, "GET", "/focus")).timer
        except Trouble as trouble:
            if trouble.code != "NOT_FOUND":  # Older releases lack the route.
                raise
            return False
        return bool(timer and timer.purpose == "break" and timer.status != "done")

    async def _ask(self, shape: type[T], method: str, path: str, body: object = None) -> T:
        status, content = await self._exchange(method, path, body)
        if status == 401:
            raise BadToken(f"{NAME} refuses the token.")
        if status == 503:
            raise Down(f"{NAME} is not ready, or its local REST API is switched off.")
        with contextlib.suppress(ValueError):
            match read_json(self._hide_keys(content.decode())):
                case {"ok": True, "data": data} if status in (200, 201):
                    found: T = _reader(shape).validate_python(data)  # type: ignore[arg-type]
                    return found
                case {"error": {"code": str(code)}} if re.fullmatch("[A-Z_]{1,40}", code):
                    raise Trouble(f"{NAME} refused a request: {code} (HTTP {status}).", code)
        raise Trouble(f"The answer from {self._address} is not one of {NAME}'s (HTTP {status}).")

    async def _exchange(self, method: str, path: str, body: object) -> tuple[int, bytearray]:
        content, seconds = bytearray(), READ_SECONDS if method == "GET" else WRITE_SECONDS
        try:
            async with asyncio.timeout(seconds), self._http.stream(method, path, json=body) as response:
                async for piece in response.aiter_raw():
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise Trouble(f"The answer from {self._address} passed 16 MiB, which is the limit.")
                return response.status_code, content
        except TimeoutError:
            raise Down(f"{NAME} did not answer within {seconds} s.") from None
        except httpx.HTTPError:  # Its text may quote the request.
            raise Down(f"{NAME} does not answer at {self._address}.") from None


@contextlib.asynccontextmanager
async def reach(connection: Connection, hide_keys: Callable[[str], str]) -> AsyncIterator[App]:
    async with httpx.AsyncClient(
        base_url=connection.address,
        headers={"Authorization": f"Bearer {connection.token}", "Accept-Encoding": "identity"},
        trust_env=False,  # So no proxy.
        follow_redirects=False,
        timeout=None,
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # Unused, and loading certificates is slow.
    ) as http:
        yield App(http, connection.address, hide_keys)


@functools.cache
def _reader(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _path(name: str) -> str:
    """The app does not decode a path, so what may stand in one is left as it is."""
    return f"/tasks/{quote(name, safe=':@+=,')}"
