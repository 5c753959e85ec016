"""The shapes that a command answers with. Each front end draws each shape once."""

from typing import Annotated, Any, Literal

from pydantic import Field

from parallel_sidecar.protocol.events import Topic
from parallel_sidecar.protocol.tours import CardTone
from parallel_sidecar.protocol.wire import Wire

Tone = Literal["plain", "working", "waiting", "paused", "done", "error", "stopped", "pending", "warning"]


class Location(Wire):
    file: str
    """An absolute path."""
    line: int = 0
    """Zero-based."""


class Action(Wire):
    title: str
    command: str
    """A command line for `parallel.run`."""
    input: str | None = None
    """If present, ask for a text with this label, and add it to the command line after a space."""


class Shape(Wire):
    data: dict[str, Any] | None = None
    """The facts behind the view, as `prl COMMAND --json` prints them."""


class MessageView(Shape):
    kind: Literal["message"] = "message"
    level: Literal["info", "warning", "error"] = "info"
    text: str
    location: Location | None = None
    """Where the user asked to go."""
    clipboard: str | None = None
    """What the user asked to copy."""
    folder: str | None = None
    """The folder that the user asked to work in: the hub moves there, and an editor opens it."""
    quit: bool | None = None
    """The hub should close."""


class Row(Wire):
    id: str
    """Unique in its view, and stable across refreshes."""
    label: str
    detail: str = ""
    state: Tone = "plain"
    agent: str | None = None
    location: Location | None = None
    actions: list[Action] = []
    children: list["Row"] = []


class Node(Wire):
    id: str
    """Its row's."""
    kind: str
    """Such as idea, goal or decision."""
    caption: str = ""


class Edge(Wire):
    """A relation between two nodes, beside that of parent and child."""

    source: str
    target: str
    kind: Literal["supports", "challenges", "fits"]


class Graph(Wire):
    """Makes a list a graph, or an outline that folds. A row that is no node is a note about its parent."""

    nodes: list[Node]
    edges: list[Edge]
    keys: dict[str, str]
    """For each key, the title of an action: the row's, its node's or the view's."""


class ListView(Shape):
    kind: Literal["list"] = "list"
    title: str
    subtitle: str | None = None
    rows: list[Row]
    empty: str = ""
    """What to show in place of no rows."""
    refresh: str | None = None
    """The command line to run again after `parallel/state`, to keep the list live."""
    failed: bool | None = None
    """The rows report a fault, so `prl` exits with 1."""
    actions: list[Action] = []
    """For the list as a whole."""
    graph: Graph | None = None


class Post(Wire):
    by: Literal["human", "model"]
    markdown: str


class Thread(Wire):
    """A conversation about some lines, to be drawn beside them."""

    id: str
    """A later view with the same id replaces this one."""
    location: Location
    end: int
    """The line after the last."""
    about: str
    """Who wrote the lines, and for what."""
    posts: list[Post]
    """A stream adds to the last."""
    reply: str
    """Add a space and a follow-up question, and run it."""


class DocumentView(Shape):
    kind: Literal["document"] = "document"
    title: str
    markdown: str
    stream: str | None = None
    """If present, the rest arrives in `parallel/document` notifications with this id."""
    thread: Thread | None = None
    """The same text, in parts, for a client that can draw it at its lines."""
    file: str | None = None
    """The Markdown file that this shows. An editor opens its own live view of that instead."""
    refresh: str | None = None
    """The command line to run again after `parallel/state`, for a client that has no such view."""
    qr: list[str] | None = None
    """A QR code to draw above the text, black on white: lines of spaces, half blocks and full blocks."""
    actions: list[Action] = []


class DiffHunk(Wire):
    header: str
    line: int
    """The first changed line in today's file, zero-based."""
    authors: list[str]
    lines: list[str]
    """Each starts with a space, `+` or `-`."""
    kept: bool = False
    uncovered: list[int] = []
    """The added lines that no test ran, as indexes of `lines`."""
    actions: list[Action] = []


class DiffFile(Wire):
    path: str
    file: str
    status: Literal["added", "changed", "deleted", "renamed"]
    old_path: str | None = None
    shown: str = ""
    """`file:first-last@shown` is a place in this diff, on the new side or, for a deleted file, the old."""
    coverage: str | None = None
    """Such as "82% covered"."""
    hunks: list[DiffHunk]
    note: str = ""
    """Why hunks are missing: the file is binary, secret or too large."""
    actions: list[Action] = []
    """For a client with a diff editor of its own."""


class Sides(Wire):
    """Two whole texts of one file, for an editor's own diff."""

    file: str
    line: int
    left: str
    left_title: str
    right: str | None = None
    """If absent, the file itself."""
    right_title: str


class DiffView(Shape):
    kind: Literal["diff"] = "diff"
    title: str
    files: list[DiffFile]
    warnings: list[str] = []
    sides: Sides | None = None
    empty: str = "No uncommitted changes."
    """What to show in place of no files."""
    actions: list[Action] = []
    refresh: str | None = None
    """The command line to run again after an action."""


class PromptView(Shape):
    kind: Literal["prompt"] = "prompt"
    id: int
    agent: str
    topic: Topic
    title: str
    body: str
    """The whole command, plan or question."""
    actions: list[Action]
    recommended: str | None = None
    deadline: float | None = None
    """When the recommended option is taken, in seconds since the Unix epoch."""


class Choice(Wire):
    value: str
    title: str
    detail: str = ""


class Input(Wire):
    label: str
    value: str = ""
    """What the field starts with."""
    multiline: bool = False
    """The text is a page, such as a description. Its line ends are sent as they are."""
    secret: bool = False
    """Hide the text as it is typed, and keep it out of every history and log."""


class StepView(Shape):
    """One question of a dialog that this client began. Nobody else sees it, and it is not stored."""

    kind: Literal["step"] = "step"
    title: str
    body: str = ""
    problem: str | None = None
    """What was wrong with the last answer."""
    choices: list[Choice] = []
    """The first is the default."""
    input: Input | None = None
    """Alone, a text field. Beside choices, the way to answer with something that is not listed."""
    command: str
    """Add a space and the choice's value or the text, which may be empty, and run it."""


class Entry(Wire):
    """One item of a timeline. A later entry with the same id replaces it in place."""

    id: str
    at: float
    agent: str
    kind: Literal[
        "task", "human", "text", "reasoning", "tool", "command", "note", "checklist", "diff",
        "warning", "prompt", "result", "raw",
    ]  # fmt: skip
    title: str = ""
    body: str = ""
    state: Tone = "plain"
    folded: bool = False
    """Whether the body starts out hidden."""
    location: Location | None = None
    update: Literal["replace", "append", "remove"] = "replace"
    """`append` adds `body` to the entry's body, and creates the entry if it is new."""


class TimelineView(Shape):
    kind: Literal["timeline"] = "timeline"
    title: str
    agent: str | None = None
    """Absent for the whole team."""
    raw: bool = False
    entries: list[Entry]


class Stop(Wire):
    """A line of a tour's outline."""

    number: str
    """Such as 3, or 3.1 for an answer."""
    title: str
    tone: CardTone
    depth: int
    current: bool
    command: str


class Highlight(Wire):
    label: str
    """`path:first-last`."""
    location: Location | None = None
    """Where the lines are now. Absent if the code has moved on."""
    end: int = 0
    """The line after the last. It equals the location's line if a whole file is meant."""
    captured: list[str] = []
    """The lines when the tour was made, each after a space, `+` or `-`. Show them if there is no location."""


class TourView(Shape):
    """One card of a tour. Every move is a command that answers with the next such view."""

    kind: Literal["tour"] = "tour"
    id: str
    title: str
    progress: str
    """Such as "2 of 6"."""
    outline: list[Stop]
    heading: str
    label: str
    tone: CardTone
    authors: list[str]
    markdown: str
    notes: str
    """Markdown that starts out folded."""
    stream: str | None = None
    """If present, the rest of `markdown` arrives in `parallel/document` notifications with this id."""
    highlights: list[Highlight]
    """The editor goes to the first."""
    moves: dict[str, str]
    """Command lines for those of next, previous, first, last, up and down that lead somewhere."""
    actions: list[Action]
    warnings: list[str]


View = Annotated[
    MessageView | ListView | DocumentView | DiffView | PromptView | StepView | TimelineView | TourView,
    Field(discriminator="kind"),
]
