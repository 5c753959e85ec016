"""The hub's screen and its keys.

One loop takes every key in order, and only a key of the human's moves them between the input and the page.
No letter has a meaning of its own, so text that is typed or pasted can only ever land in the input.
"""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Coroutine
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.containers import Horizontal
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.terminal import drawing, updates
from parallel_sidecar.terminal.connection import last_word
from parallel_sidecar.terminal.drawing import Lines, cut, plain, wrapped
from parallel_sidecar.terminal.editing import edited
from parallel_sidecar.terminal.hub import keyboard
from parallel_sidecar.terminal.hub.desk import Desk
from parallel_sidecar.terminal.hub.field import Field
from parallel_sidecar.terminal.hub.notices import notices
from parallel_sidecar.terminal.hub.page import Page
from parallel_sidecar.terminal.hub.pages import PromptPage, StepPage, TimelinePage
from parallel_sidecar.terminal.hub.tour_page import TourPage
from parallel_sidecar.terminal.screen import StatusLine

FRAME_SECONDS = 0.02
_PAGE_KEYS = ("pageup", "pagedown", "ctrl+o")
_BROWSING_KEYS = ("up", "down", "left", "right", "home", "end", "enter")
_BROWSING_KEYS_HELD = tuple(f"{held}+{key}" for held in ("shift", "ctrl", "alt") for key in ("up", "down"))


def run_hub(folder: Path, *, yolo: bool, look_for_updates: bool) -> int:
    async def main() -> None:
        status = StatusLine()
        status.show("Opening the hub…")  # With thousands of changed files, the first page takes seconds.
        try:
            desk = await Desk.open(folder, yolo=yolo)
        finally:
            status.clear()
        hub = Hub(desk)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, hub.exit)  # It restores the terminal.
        if look_for_updates:
            updates.look_in_background(hub.offer)
        if fault := await hub.run_async(mouse=False):  # The terminal's own selection keeps working.
            raise ParallelError(f"The hub failed ({fault}). The agents work on; see prl agents.")
        live = sum("endedAt" not in agent for agent in desk.state["agents"])
        if live and desk.connection.is_open:
            print(f"{count(live, 'agent')} still at work. Run prl to come back.")
        if hub.upgrade:
            drawing.console.print(hub.upgrade, soft_wrap=True)  # Unbroken, so that it can be copied.

    keyboard.repair()
    asyncio.run(main())
    return 0


class Sheet(Widget):
    """Lines that are laid out already."""

    lines: Lines = []

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else Text()
        segments = Text.assemble(line).render(drawing.console)
        return Strip(segments).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def show(self, lines: Lines) -> None:
        if lines != self.lines:
            self.lines = lines
            self.refresh(Region(0, 0, *self.size))


class Hub(App[str]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #above { height: 1fr; }
    Horizontal { height: auto; }
    #label { width: 2; height: 1; }
    #below { height: 2; }
    Field { height: auto; max-height: 8; padding: 0; scrollbar-size: 0 0; }
    Field.-page { max-height: 60vh; }
    Field .text-area--placeholder { color: ansi_default; text-style: dim; }
    Field:ansi .text-area--cursor { color: ansi_default; background: ansi_default; text-style: none; }
    Field.-typing:ansi .text-area--cursor { text-style: reverse; }
    """

    def __init__(self, desk: Desk) -> None:
        super().__init__(ansi_color=True)  # Without it, NO_COLOR would draw black on black.
        self.theme = "ansi-dark"  # It has only the terminal's own colours, so it suits a light one too.
        self.desk, self.field = desk, Field()
        self.upgrade = Text()
        self._above, self._label, self._below = (Sheet(id=name) for name in ("above", "label", "below"))
        self._page: Page = desk.page
        self._is_browsing = False
        """The arrow keys and Enter go to the page, not to the input."""
        self._set_aside = ""
        """What the input held before a dialog took it over."""
        self._began_the_dialog = ""
        """The line that the input gets back if the dialog is cancelled."""
        self._asking: tuple[Json, Page] | None = None
        """The action that the input's text is for, and its page."""
        self._keys_pressed = 0
        self._keys_at_command: int | None = None
        """A page takes the keys as it opens only if none was pressed since the command that opens it."""

    def compose(self) -> ComposeResult:
        yield self._above
        yield Horizontal(self._label, self.field)
        yield self._below

    def on_mount(self) -> None:
        self._start(self.desk.keep_live)
        self._start(self._keep_painting)
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self.desk.changed.set())

    def offer(self, text: str) -> None:
        self.upgrade = plain(text, "dim")
        self.desk.changed.set()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        self._keys_pressed += 1
        before = self.field.text
        if isinstance(self._page, StepPage):
            await self._press_in_a_step(self._page, event)
        elif isinstance(event, events.Paste):
            self._is_browsing = False
            self.field.put(event.text)
            self.field.suggest([])
        else:
            await self._press(event)
            if self.field.text != before and event.key not in ("up", "down"):
                self._suggest()
        self._turn()
        self.desk.changed.set()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints every local variable, and one of them may be a key."""
        self.exit(one_line(repr(getattr(error, "error", error)), 200))

    async def _press(self, event: events.Key) -> None:
        key, field, desk = event.key, self.field, self.desk
        if key == "ctrl+c" and field.text:
            field.fill("")
        elif key == "ctrl+c" and self._asking:
            self._escape()
        elif key in ("ctrl+c", "ctrl+q") or (key == "ctrl+d" and not field.text):
            self.exit()
        elif key == "enter" and not desk.connection.is_open:
            await (self.action_quit() if field.text.strip() == "/quit" else desk.reconnect())
        elif key == "escape":
            self._escape()
        elif key == "ctrl+r":
            await self._act(desk.take_ready(), holds_keys=True)
        elif key == "ctrl+n":
            await self._run("/waiting", self._page if not isinstance(self._page, PromptPage) else None)
        elif key == "shift+tab" or (key == "tab" and (self._is_browsing or not field.text)):
            self._browse(not self._is_browsing)
        elif key in _PAGE_KEYS or (self._is_browsing and key in _BROWSING_KEYS + _BROWSING_KEYS_HELD):
            await self._act(self._page.press(key), holds_keys=isinstance(self._page, TourPage))
        else:
            self._is_browsing = False
            await self._press_in_the_input(event)

    async def _press_in_the_input(self, event: events.Key) -> None:
        key, field = event.key, self.field
        if key == "enter" and field.suggested is None:
            if line := field.text.strip():
                field.fill("")
                await self._send(line)
        elif key in ("tab", "enter"):
            if field.suggested is None:  # Those on the screen may be a keystroke behind.
                field.suggest(await self.desk.connection.complete(field.before_cursor))
            items = field.suggestions
            if len(items) == 1 or field.suggested is not None or any(item["detail"] for item in items):
                field.accept()
        elif key == "down" and not field.text:
            self._browse(True)
        elif key in ("up", "down"):
            field.go(1 if key == "down" else -1)
        else:
            before = field.text
            await field.take(event)
            field.suggest(field.suggestions if field.text != before else [])

    async def _press_in_a_step(self, page: StepPage, event: events.Key | events.Paste) -> None:
        key = event.key if isinstance(event, events.Key) else ""
        if key in ("escape", "ctrl+c", "ctrl+q") or (key == "ctrl+d" and not self.field.text):
            self.desk.back()
            self.desk.note = plain("" if page.is_answered else "Cancelled.")
            self._set_aside = self._set_aside or self._began_the_dialog * (not page.is_answered)
        elif page.is_answered:
            pass  # It was typed for a step that is not on the screen yet, and may be a key.
        elif page.field["multiline"] and key == "ctrl+g":
            self._edit(page)
        elif page.field["multiline"] and key in ("up", "down"):
            await self.field.run_action(f"cursor_{key}")
        elif key in ("up", "down", "enter", *_PAGE_KEYS):
            if action := page.press(key):
                page.is_answered = True
                await self._run(action["command"], page)
        else:
            if isinstance(event, events.Paste):
                self.field.put(event.text)
            else:
                await self.field.take(event)
            page.narrow(self.field.text)

    def _edit(self, page: StepPage) -> None:
        with contextlib.suppress(SuspendNotSupported), self.suspend():
            try:
                self.field.fill(edited(self.field.text, os.environ))
            except ParallelError as error:
                self.desk.note = plain(str(error), "red")
        page.narrow(self.field.text)

    def _escape(self) -> None:
        if self.field.suggestions:
            self.field.suggest([])
            return
        if self._asking:
            self.field.fill("")  # Left there, it would become a task.
            self._browse(True)
            return
        if self._page.escape():
            return
        if self.desk.connection.is_open:
            self.desk.note = Text()
        if len(self.desk.pages) == 1:
            self._is_browsing = False
            self.desk.ready.clear()
        self.desk.back()

    def _browse(self, is_browsing: bool) -> None:
        self._is_browsing = is_browsing
        if is_browsing:
            self._asking = self._asking if self.field.text else None
            self.field.suggest([])
            self._page.select_the_first()

    async def _act(self, action: Json | None, *, holds_keys: bool) -> None:
        """Besides the sidecar's actions, the hub's own open a `view`, or say how a line `begins`."""
        if not action:
            return
        draft = "" if self.field.text.startswith(("/", "@")) else self.field.text
        if "view" in action:
            self.desk.add(action["view"])
            self._keys_at_command = self._keys_pressed
        elif "begins" in action:
            self.field.fill(action["begins"] + draft)
            self.desk.note, self._asking, self._is_browsing = plain(action["usage"], "dim"), None, False
        elif "input" in action:
            self.field.fill(draft)
            self.desk.note, self._asking, self._is_browsing = Text(), (action, self._page), False
        else:
            await self._run(action["command"], self._page, holds_keys=holds_keys)

    async def _send(self, text: str) -> None:
        asking, self._asking = self._asking, None
        line = f"{asking[0]['command']} {text}" if asking else text
        await self.field.typed.add(line, self.desk.connection)
        if asking:
            self._browse(True)
        origin = asking[1] if asking else None
        await self._run(line, origin, holds_keys=isinstance(origin, TourPage))

    async def _run(self, line: str, origin: Page | None, *, holds_keys: bool = False) -> None:
        """Keys that are held wait for the answer, because they mean the card that it brings."""

        async def run() -> None:
            view = await self.desk.run(line, origin)
            if view.get("kind") == "step" and not isinstance(origin, StepPage):
                has_words = " " in line or not line.startswith("/")
                self._began_the_dialog = line * (has_words and not origin)
            if "clipboard" in view:
                self.copy_to_clipboard(view["clipboard"])
            if view.get("quit"):
                self.exit()

        self._keys_at_command = None if line.lower().startswith("/focus") else self._keys_pressed
        if holds_keys:
            await run()
        else:
            self._start(run)

    def _suggest(self) -> None:
        async def suggest() -> None:
            items = await self.desk.connection.complete(line)
            if self.field.before_cursor == line and self._keys_pressed == pressed:
                # A file's name has no detail, and any word might begin one: those wait for Tab.
                self.field.suggest([item for item in items if item["detail"]])
                self.desk.changed.set()

        line, pressed = self.field.before_cursor, self._keys_pressed
        if (line.startswith(("/", "@")) and not self._asking) or last_word(line).startswith("#"):
            self._start(suggest)
        else:
            self.field.suggest([])

    def _start(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        """Takes a function, since Python warns of a coroutine that the hub closes on before it has begun."""
        self.run_worker(work)  # type: ignore[arg-type]

    async def _keep_painting(self) -> None:
        while await self.desk.changed.wait():
            self.desk.changed.clear()
            self._turn()
            self._paint()
            await asyncio.sleep(FRAME_SECONDS)

    def _turn(self) -> None:
        """Gives the input and the keys to the page that is now on top."""
        if (page := self.desk.page) is self._page:
            return
        if isinstance(page, StepPage):
            self._set_aside = self._set_aside if isinstance(self._page, StepPage) else self.field.text
            self.field.fill("" if page.view["choices"] else page.field["value"], secret=page.field["secret"])
            page.narrow(self.field.text)
        elif isinstance(self._page, StepPage):
            self.field.fill(self._set_aside)
        self._page = page
        if page is self.desk.pages[0]:
            self._is_browsing &= page.selected is not None
        elif self._keys_pressed == self._keys_at_command:
            self._browse(True)

    def _paint(self) -> None:
        page, width, focus = self._page, self.size.width, self.desk.state.get("focus")
        step = page if isinstance(page, StepPage) else None
        has_keys = self._is_browsing or step is not None
        rule = plain("─" * width, "dim")
        top = [self._header(width), rule, *([Text()] if page.title else [])]
        bottom = [*self._notices(width), *self.field.suggestion_lines(width), rule]
        height = max(self._above.size.height - len(top) - len(bottom) - bool(page.title), 1)
        body = page.window(width - 1, height, has_keys=has_keys)
        if position := page.position():
            bottom[-1] = plain(f" {position} ──".rjust(width, "─"), "dim")
        top[2:2] = [cut(plain(f"  {page.title}", "bold"), width)] if page.title else []
        lines = [*top, *body, *[Text()] * (height - len(body)), *bottom]
        self._above.show(lines[-self._above.size.height :])

        label = plain(f"{focus} " if focus and not step else "", drawing.agent_style(focus))
        if asked := self._asking[0] if self._asking and not step else None:
            label = cut(plain(asked["title"].removesuffix("…"), "cyan"), width // 3) + Text(" ")
        label.append("› ", "dim" if self._is_browsing and not step else "bold")
        self._label.styles.width = label.cell_len
        self._label.show([label])
        usual = f"Steer {focus}; /focus off ends that" if focus else "Describe a task, or type / for commands"
        wanted = step.field["label"] if step else asked["input"] if asked else usual
        self.field.placeholder = Content(plain(wanted).plain)
        self.field.set_class(step is not None or not self._is_browsing, "-typing")
        self.field.set_class(step is not None and step.field["multiline"], "-page")
        self._below.show([rule, cut(plain(f"  {_fitted(self._hints(), width - 2)}", "dim"), width)])

    def _header(self, width: int) -> Text:
        view = self.desk.pages[0].view
        right = cut(plain(view.get("subtitle", "")), width - 18)
        left = cut(plain(f"  {view['title']}", "bold"), width - right.cell_len - 4)
        return Text.assemble(left, " " * (width - left.cell_len - right.cell_len - 2), right)

    def _notices(self, width: int) -> Lines:
        """Between the page and the input."""
        desk, page = self.desk, self._page
        lines = wrapped(self.upgrade, width - 2, "  ") if self.upgrade and page is desk.pages[0] else []
        lines += notices(desk, width)
        if isinstance(page, StepPage) and self.field.text and not desk.running:  # It hides the placeholder.
            lines += wrapped(plain(page.field["label"], "dim"), width - 2, "  ")
        elif self._asking and self.field.text:
            lines += wrapped(plain(self._asking[0]["input"], "dim"), width - 2, "  ")
        lines += page.bar(width) if self._is_browsing else []
        return [Text(), *lines] if lines else []

    def _hints(self) -> str:
        page, is_home = self._page, len(self.desk.pages) == 1
        if isinstance(page, StepPage):
            return f"{page.hints()} · Esc cancel"
        if self.field.suggestions:
            return "Tab complete · ↑↓ select · Esc close"
        if self._is_browsing:
            return f"{page.hints()} · Tab input · Esc back"
        if self._asking:
            return "Enter send · Ctrl+J new line · Esc cancel"
        if self.field.text:
            return "Enter send · Ctrl+J new line · Tab complete · Ctrl+C clear"
        if not is_home:
            unfold = " · Ctrl+O unfold" * isinstance(page, TimelinePage)
            return f"Tab view · PgUp PgDn scroll{unfold} · Esc back"
        answer = "Ctrl+N answer · " * bool(self.desk.state["prompts"])
        return f"{answer}↓ rows · ↑ history · /help · Ctrl+C quit"


def _fitted(hints: str, width: int) -> str:
    """Leaves out later hints, but never the last, which is the way out."""
    parts = hints.split(" · ")
    while len(parts) > 2 and len(" · ".join(parts)) > width:
        del parts[-2]
    return " · ".join(parts)
