"""What the hub holds, apart from how it looks: the connection, the open pages and the latest message."""

import asyncio
from pathlib import Path

from rich.text import Text

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.terminal import drawing
from parallel_sidecar.terminal.client import checked
from parallel_sidecar.terminal.connection import CLOSED, NO_TEAM, Connection
from parallel_sidecar.terminal.drawing import plain
from parallel_sidecar.terminal.hub.page import Page
from parallel_sidecar.terminal.hub.pages import HomePage, StepPage, TimelinePage, page_for

REFRESH_SECONDS = 0.2
NOTE_LINES = 5
LOST = "The sidecar went away. Changes so far are in the tree. Enter connects again, and Ctrl+C quits."


class Desk:
    def __init__(self, connection: Connection, home: Json, *, yolo: bool) -> None:
        self._yolo = yolo
        self.note = Text()
        self.running = 0
        """How many of the human's commands have not been answered yet."""
        self.changed = asyncio.Event()
        """Set when the screen is out of date."""
        self._stale = asyncio.Event()
        self.ready: list[Json] = []
        """Each `parallel/ready` that has been neither opened nor dismissed."""
        self._has_acted = False
        self._promise = Text()
        """The note that said that an errand is under way."""
        self._settle(connection, home)

    @classmethod
    async def open(cls, folder: Path, *, yolo: bool) -> "Desk":
        connection = await Connection.open(folder, yolo=yolo)
        return cls(connection, checked(await connection.run("/hub")), yolo=yolo)

    @property
    def page(self) -> Page:
        return self.pages[-1]

    async def run(self, line: str, origin: Page | None) -> Json:
        """Shows the answer, and returns it. The page of an action, its `origin`, stays under the new one."""
        self.running += 1
        self.note = Text()
        self.ready = [one for one in self.ready if one["actions"]]
        self.changed.set()
        try:
            view = await self.connection.run(line)
            opened = line, view["kind"] == "tour" and f"/walk {view['id']}", view.get("refresh")
            self.ready = [one for one in self.ready if _first_action(one).get("command", "") not in opened]
            self._show(view, origin)
            if "folder" in view:
                note = self.note  # A refresh in a worktree that is gone would put its error there.
                await self.move_to(Path(view["folder"]))
                self.note = note
        except (ParallelError, OSError) as error:
            view, self.note = {}, plain(str(error) if self.connection.is_open else LOST, "red")
        finally:
            self.running -= 1
        self._has_acted |= view.get("kind") != "diff"
        self._stale.set()
        self.changed.set()
        return view

    async def move_to(self, folder: Path) -> None:
        connection = await Connection.open(folder, yolo=self._yolo)
        home = checked(await connection.run("/hub"))
        self.connection.close()
        self._settle(connection, home)

    async def reconnect(self) -> None:
        focus = self.state.get("focus")
        try:
            await self.move_to(self.connection.folder)
            self.note = Text()
            if focus:  # What was typed for that agent must not start another.
                await self.run(f"/focus {focus}", None)
            self.note = self.note or plain("Connected again.")
        except (ParallelError, OSError) as error:
            self.note = plain(f"{error} Enter tries again.", "red")

    def take_ready(self) -> Json | None:
        """The action of the latest thing that is ready."""
        return _first_action(self.ready.pop()) if self.ready else None

    def add(self, view: Json) -> None:
        """Shows a view that the hub has made itself."""
        self.pages.append(page_for(view, self.connection))

    def back(self) -> None:
        if len(self.pages) > 1:
            self.pages.pop()
            self._has_acted = True
            self._stale.set()

    async def keep_live(self) -> None:
        """Runs the `refresh` of the header and of the page in view, one at a time.

        A diff holds still while it is read: only the human's own action refreshes it."""
        while True:
            await self._stale.wait()
            self._stale.clear()
            has_acted, self._has_acted = self._has_acted, False
            for page in dict.fromkeys([self.pages[0], self.page]):
                is_due = has_acted or page.view["kind"] != "diff"
                if is_due and "refresh" in page.view and page.connection.is_open:
                    try:
                        page.refresh(
                            checked(await page.connection.run(page.view["refresh"], {"refresh": True}))
                        )
                    except ParallelError as error:
                        if page.connection is self.connection and page.connection.is_open:
                            self.note = plain(str(error), "red")
            self.changed.set()
            await asyncio.sleep(REFRESH_SECONDS)

    def _settle(self, connection: Connection, home: Json) -> None:
        self.connection, self.state = connection, NO_TEAM
        self.ready = []
        self.pages: list[Page] = [HomePage(home, connection)]
        connection.listen(self._hear)

    def _show(self, view: Json, origin: Page | None) -> None:
        if isinstance(origin, StepPage):
            if origin not in self.pages and view["kind"] == "step":
                return  # The human cancelled while the answer was on its way.
            self.pages = [page for page in self.pages if page is not origin]
        if view["kind"] == "message":
            for task in _ended_by(view):
                self.pages = [page for page in self.pages if not _is_about(page.view, task)]
            self.ready = [one for one in self.ready if not _is_outdated(one, view)]
            self.note = drawing.message(view, self.connection.folder)
            self._promise = self.note if "errand" in view.get("data", {}) else self._promise
            if len(drawing.wrapped(self.note, drawing.console.width - 4)) <= NOTE_LINES:
                return
            view, self.note = view | {"title": view["level"].capitalize()}, Text()
        elif view.get("refresh") == "/hub":
            del self.pages[1:]
            return
        subjects = [_subject(page.view) for page in self.pages]
        if (subject := _subject(view)) and subject in subjects:  # Escape must not lead through every card.
            del self.pages[subjects.index(subject) :]
        elif not origin:  # Escape leads from a typed command's view to the team, or to the agent in focus.
            self.pages[1:] = filter(self._is_in_focus, self.pages[1:]) if view["kind"] != "timeline" else ()
        self.pages.append(page_for(view, self.connection))

    def _is_in_focus(self, page: Page) -> bool:
        return isinstance(page, TimelinePage) and page.view.get("agent", "") == self.state.get("focus")

    def _hear(self, method: str, params: Json) -> None:
        if method == "parallel/state":
            self.state = params
            self._stale.set()
        elif method == "parallel/ready":
            is_cancelled = params["level"] == "info" and not params["actions"]  # `/cancel` says so itself.
            self.ready += [params] * (not is_cancelled)
            self.note = Text() if self.note is self._promise else self.note
        elif method == "window/showMessage":
            self.note = plain(params["message"], "yellow")
        elif method == CLOSED:
            self.note, self.state = plain(LOST, "red"), self.state | {"errands": []}
            del self.pages[1:]
        for page in self.pages:
            page.hear(method, params)
        self.pages = [page for page in self.pages if not page.is_over]
        self.changed.set()


def _subject(view: Json) -> str | None:
    """A view replaces the open page of the same subject: a tour's, a thread's, or the one diff."""
    if view["kind"] == "tour":
        return str(view["id"])
    return "diff" if view["kind"] == "diff" else view.get("thread", {}).get("id")


def _ended_by(message: Json) -> list[str]:
    """One task, or an arena's."""
    facts = message.get("data", {})
    return [facts["task"]] if facts.get("ending") and facts.get("task") else facts.get("ended", [])


def _is_outdated(ready: Json, message: Json) -> bool:
    """Whether the news is of a task or an arena that the message ends."""
    command, facts = _first_action(ready).get("command", ""), message.get("data", {})
    if "ended" in facts and command == f"/arenas {facts['arena']}":
        return True
    return any(command.split()[1:2] == [task] for task in _ended_by(message))


def _is_about(view: Json, task: str) -> bool:
    """Such a page would go on offering to merge a task that has ended."""
    words: list[str] = view.get("refresh", "").split()
    return str(view.get("data", {}).get("task", "")) == task or words[:2] == ["/diff", task]


def _first_action(ready: Json) -> Json:
    message = {"kind": "message", "title": ready["level"].capitalize(), "text": ready["text"]}
    return dict(ready["actions"][0]) if ready["actions"] else {"view": message}
