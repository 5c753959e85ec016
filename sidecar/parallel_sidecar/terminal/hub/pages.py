"""The pages of the views that take keys or stay live. `page_for` picks one by the view's kind."""

from rich.text import Text

from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import count
from parallel_sidecar.terminal import drawing, steps, transcript
from parallel_sidecar.terminal.connection import Connection
from parallel_sidecar.terminal.drawing import Lines, plain, wrapped
from parallel_sidecar.terminal.hub.diff_page import DiffPage
from parallel_sidecar.terminal.hub.page import Page
from parallel_sidecar.terminal.hub.tour_page import TourPage

SHOWN_ENTRIES = 1000
LABEL_COLUMN = 32
PREVIEW_LINES = 3


def page_for(view: Json, connection: Connection) -> Page:
    if view["kind"] == "document" and "commands" in view.get("data", {}):
        view = _help_as_a_list(view)
    return (OutlinePage if "graph" in view else _PAGES.get(view["kind"], Page))(view, connection)


class ListPage(Page):
    def __init__(self, view: Json, connection: Connection) -> None:
        super().__init__(view, connection)
        self._rows: dict[str, Json] = {}

    def hints(self) -> str:
        return "↑↓ select · ←→ action · Enter run"

    def draw(self, width: int) -> Lines:
        lines = self._heading(width)
        self._rows = {}
        self._add(self.view["rows"], 0, width, lines)
        return lines if self.view["rows"] else [*lines, *wrapped(plain(self.view["empty"], "dim"), width)]

    def own_actions(self) -> list[Json]:
        """A row shows only a part of a prompt, so it leads to the prompt's page and never answers."""
        actions: list[Json] = self._rows[self.selected or ""]["actions"]
        if not (answers := list(filter(_is_answer, actions))):
            return actions
        read = {"title": "Read and answer", "command": f"/prompts {answers[0]['command'].split()[1]}"}
        return [read, *(one for one in actions if not _is_answer(one) and one["command"] != read["command"])]

    def place(self) -> str:
        row = self._rows[self.selected or ""]
        return drawing.place(row["location"], self.folder) if "location" in row else ""

    def _heading(self, width: int) -> Lines:
        subtitle = self.view.get("subtitle")
        return [*wrapped(plain(subtitle, "dim"), width), Text()] if subtitle else []

    def _add(self, rows: list[Json], depth: int, width: int, lines: Lines) -> None:
        labels = [len(row["label"]) for row in rows if row["detail"] and len(row["label"]) <= LABEL_COLUMN]
        has_marks = any(row["state"] != "plain" for row in rows)
        for row in rows:
            is_heading = drawing.is_heading(row, depth)
            lines += [Text()] * (is_heading and bool(lines) and bool(lines[-1]))
            start = len(lines)
            gap = "  " * (has_marks and not is_heading)
            lines += self._row(row, *drawing.row_parts(row, depth, width, max(labels, default=0), gap), width)
            if self._is_selectable(row, depth):
                self.spans[row["id"]], self._rows[row["id"]] = range(start, len(lines)), row
            self._add(row["children"], depth + 1, width, lines)

    def _row(self, row: Json, lead: Text, text: Text, width: int) -> Lines:
        return wrapped(text, width, lead)

    def _is_selectable(self, row: Json, depth: int) -> bool:
        return not drawing.is_heading(row, depth)


class OutlinePage(ListPage):
    """A graph's rows, whose branches fold."""

    def __init__(self, view: Json, connection: Connection) -> None:
        super().__init__(view, connection)
        self._folded: set[str] = set()

    def hints(self) -> str:
        return super().hints() + " · Ctrl+O fold"

    def press(self, key: str) -> Json | None:
        """With nothing selected, the key folds or unfolds the whole map."""
        if key == "ctrl+o":
            tops = set() if self._folded else {row["id"] for row in self.view["rows"]}
            self._folded = self._folded ^ {self.selected} if self.selected else tops
            self.changed()
        return super().press(key)

    def _add(self, rows: list[Json], depth: int, width: int, lines: Lines) -> None:
        nodes = {node["id"] for node in self.view["graph"]["nodes"]}
        pending = [(row, 0) for row in reversed(rows)]
        while pending:
            row, depth = pending.pop()
            is_open, start = row["id"] not in self._folded, len(lines)
            sign = ("▾ " if is_open else "▸ ") if row["children"] else "• " if row["id"] in nodes else ""
            lead = plain("  " * depth + sign, "dim") + (
                drawing.mark(row["state"]) if row["state"] != "plain" else ""
            )
            label = plain(row["label"], "bold" * (row["id"] in nodes))
            lines += wrapped(label + plain(f"  {row['detail']}".rstrip(), "dim"), width, lead)
            if row["actions"]:
                self.spans[row["id"]], self._rows[row["id"]] = range(start, len(lines)), row
            pending += [(child, depth + 1) for child in reversed(row["children"]) if is_open]


class HomePage(ListPage):
    """The /hub list. Its title and subtitle are the hub's header."""

    @property
    def title(self) -> str:
        return ""

    def _heading(self, width: int) -> Lines:
        return []

    def _add(self, rows: list[Json], depth: int, width: int, lines: Lines) -> None:
        super()._add(list(map(_compact, rows)) if depth == 1 else rows, depth, width, lines)

    def _row(self, row: Json, lead: Text, text: Text, width: int) -> Lines:
        is_a_warning = row["state"] == "warning" and not row["detail"]  # And not an agent that has one.
        return wrapped(text, width, lead) if is_a_warning else [drawing.cut(lead + text, width)]

    def _is_selectable(self, row: Json, depth: int) -> bool:
        return bool(row["actions"])


class PromptPage(Page):
    """The answers follow the body, and none starts out selected: the way to them leads through all of it."""

    @property
    def title(self) -> str:
        return f"Prompt {self.view['id']}"

    def hints(self) -> str:
        return "↓ to the answers · Enter answer"

    def bar(self, width: int) -> Lines:
        return []

    def draw(self, width: int) -> Lines:
        lines = [*super().draw(width), Text()]
        for number, action in enumerate(self.view["actions"]):
            lines += [Text()] * (not _is_answer(action))
            start = len(lines)
            remark = plain("  the prompt stays open" * (not _is_answer(action)), "dim")
            lines += wrapped(plain(action["title"]) + remark, width)
            self.spans[str(number)] = range(start, len(lines))
        return lines

    def select_the_first(self) -> None:
        pass

    def chosen(self) -> Json | None:
        return dict(self.view["actions"][int(self.selected)]) if self.selected else None

    def hear(self, method: str, params: Json) -> None:
        if method == "parallel/state":
            self.is_over = all(prompt["id"] != self.view["id"] for prompt in params["prompts"])


class StepPage(Page):
    """The input is its text field, and narrows its choices."""

    def __init__(self, view: Json, connection: Connection) -> None:
        super().__init__(view, connection)
        self.field: Json = view.get(
            "input", {"label": "Type to narrow the list", "value": "", "secret": False, "multiline": False}
        )
        self.is_answered = False
        self.typed = ""
        self._choices: list[Json] = view["choices"]
        self.selected = "0"

    def hints(self) -> str:
        if self.field["multiline"]:
            return "Enter go on · Ctrl+G your editor · Ctrl+J new line"
        return "↑↓ select · Enter go on" if self.view["choices"] else "Enter go on"

    def narrow(self, typed: str) -> None:
        if typed != self.typed:
            self.typed, self.selected = typed, "0"
            self._choices = steps.fitting(self.view, typed) if self.view["choices"] else []
            self._top = 0
            self.changed()

    def draw(self, width: int) -> Lines:
        lines: Lines = []
        for text, style in ((self.view["body"], ""), (self.view.get("problem"), "red")):
            lines += [*wrapped(plain(text, style), width), Text()] if text else []
        titles = [len(one["title"]) for one in self._choices if one["detail"]]
        column = min(max(titles, default=0), width // 2 - 2)
        for number, choice in enumerate(self._choices):
            title, detail = plain(choice["title"]), plain(choice["detail"], "dim")
            lead, text = drawing.columns(Text(), title, detail, width, column)
            start = len(lines)
            lines += wrapped(text, width, lead)
            self.spans[str(number)] = range(start, len(lines))
        return lines if self._choices or not self.view["choices"] else [*lines, plain("Nothing fits.", "dim")]

    def press(self, key: str) -> Json | None:
        if key == "enter" and not self.view["choices"]:
            return self._answer(self.typed.strip())
        return super().press(key)

    def chosen(self) -> Json | None:
        return self._answer(self._choices[int(self.selected)]["value"]) if self.selected else None

    def _answer(self, text: str) -> Json:
        return {"command": f"{self.view['command']} {text}"}


class DocumentPage(Page):
    def __init__(self, view: Json, connection: Connection) -> None:
        super().__init__(view, connection)
        # A first answer is read from its start, and a later one lies at the end.
        self.follows_the_end = "thread" in view and len(view["thread"]["posts"]) > 2


class TimelinePage(Page):
    follows_the_end = True

    def __init__(self, view: Json, connection: Connection) -> None:
        super().__init__(view, connection)
        self._entries: dict[str, Json] = {entry["id"]: entry for entry in view["entries"]}
        self._drawn: dict[str, tuple[Json, int, Lines]] = {}
        self._is_unfolded = False

    @property
    def title(self) -> str:
        return super().title + " · raw" * bool(self.view["raw"])

    def hints(self) -> str:
        return "↑↓ scroll · Ctrl+O unfold"

    def draw(self, width: int) -> Lines:
        entries = list(self._entries.values())
        lines: Lines = []
        if (earlier := len(entries) - SHOWN_ENTRIES) > 0:
            lines.append(plain(f"… {count(earlier, 'earlier item')}; prl timeline prints them", "dim"))
        before, self._drawn = self._drawn, {}
        for entry in entries[-SHOWN_ENTRIES:]:
            drawn = before.get(entry["id"])
            if not drawn or drawn[0] is not entry or drawn[1] != width:
                named = "agent" not in self.view
                drawn = entry, width, drawing.entry(entry, width, named=named, whole=self._is_unfolded)
            self._drawn[entry["id"]] = drawn
            lines += drawn[2]
        return lines[not lines[0] :] if lines else [plain("Nothing has happened yet.", "dim")]

    def press(self, key: str) -> Json | None:
        if key == "ctrl+o":
            self._is_unfolded, self._drawn = not self._is_unfolded, {}
            self.changed()
        return super().press(key)

    def hear(self, method: str, params: Json) -> None:
        for entry in transcript.news(method, params, agent=self.view.get("agent"), raw=self.view["raw"]):
            transcript.apply(self._entries, entry)
            self.changed()


def _is_answer(action: Json) -> bool:
    return bool(action.get("command", "").startswith("/answer "))


def _compact(row: Json) -> Json:
    """Leaves a prompt's later lines, and a file's hunks, to the pages that the row leads to."""
    children = row["children"]
    if row["id"].startswith("prompt/"):
        shown, hidden = children[:PREVIEW_LINES], children[PREVIEW_LINES:]
        shown += [hidden[0] | {"label": f"… {count(len(hidden), 'more line')}"}] if hidden else []
        return row | {"detail": "", "children": shown}
    if "agent" not in row and any(child["actions"] for child in children):
        return row | {"children": [], "actions": [*row["actions"], {"title": "Hunks", "command": "/changes"}]}
    return row


def _help_as_a_list(view: Json) -> Json:
    groups: dict[str, list[Json]] = {}
    commands = {command["name"]: command for command in view["data"]["commands"]}
    core = [commands[name] | {"group": "The core loop"} for name in view["data"].get("coreLoop", ())]
    for command in [*core, *commands.values()]:
        name = command["name"]
        actions = [
            {"title": "Explain", "command": f"/help {name}"},
            {"title": "Use", "begins": f"/{name} ", "usage": command["usage"]},
        ]
        row = {
            "id": f"{command['group']}/{name}",
            "label": f"/{name}",
            "detail": command["summary"],
            "actions": actions,
        }
        groups.setdefault(command["group"], []).append(row | {"state": "plain", "children": []})
    heading = {"detail": "", "state": "plain", "actions": []}
    rows = [{"id": group, "label": group, "children": rows, **heading} for group, rows in groups.items()]
    keys = "Plain text is a task. Ctrl+J adds a line, ↑ recalls one, and Ctrl+N opens what waits for you."
    return {"kind": "list", "title": view["title"], "subtitle": keys, "rows": rows, "empty": ""}


_PAGES: dict[str, type[Page]] = {
    "list": ListPage,
    "prompt": PromptPage,
    "step": StepPage,
    "document": DocumentPage,
    "timeline": TimelinePage,
    "diff": DiffPage,
    "tour": TourPage,
}
