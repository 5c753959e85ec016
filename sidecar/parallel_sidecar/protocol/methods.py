"""The `parallel/*` methods and what they carry. docs/protocol.md describes each."""

from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt

from parallel_sidecar.protocol.events import AnyEvent, State
from parallel_sidecar.protocol.views import Action, Entry, Location, PromptView
from parallel_sidecar.protocol.wire import Wire

REFRESH = {"refresh": True}
"""After the line of `RUN`: a front end keeps a view up to date, and the human has asked for nothing."""
RUN = "parallel.run"


class ClientOptions(Wire):
    """The `initializationOptions`. A client that sends none gets everything through standard LSP."""

    views: bool = False
    """The client draws views and prompts itself."""
    apply: bool = False
    """The client answers `parallel/apply`, sends `parallel/clean`, and draws `parallel/marks`."""
    sweeps: bool = False
    """The editor reloads a file as one edit, which displaces a cursor that lies between two changes."""
    events: bool = True
    """Send `parallel/event`."""
    timeline: bool = False
    """Send `parallel/timeline`."""
    terminal: bool = False
    """A short-lived client: it shares its approval mode with the others of its kind."""
    headless: bool = False
    """No human will answer, and the client's agents stop when it leaves."""
    yolo: bool = False
    """The agents that this client starts run commands without asking."""
    steps: bool = False
    """The client draws `step` views."""
    hub: bool = False
    """The client stays open in a terminal, and is offered the commands that only make sense there."""
    terminals: bool = False
    """The client opens a terminal on `parallel/terminal`."""
    secrets: dict[str, str] | None = None
    """If present, the client answers `parallel/secret`, and these are the keys that it holds, by base URL."""
    name: str = ""
    """For `/doctor`: what the client is, and the release of Parallel that it came from."""
    version: str = ""


class ToolsParams(Wire):
    """Sent in place of `initialize`, it opens a session that can only call tools."""

    ticket: str = ""
    """That of an agent which the sidecar started. Without one, the first call joins the team."""
    yolo: bool = False


class Tools(Wire):
    tools: list[dict[str, Any]]
    """Each has a name, a description and the JSON schema of its `parameters`."""
    instructions: str = ""


class CallParams(Wire):
    name: str
    arguments: dict[str, Any] = {}
    client: str = ""
    """The name to join under."""


class ToolResult(Wire):
    text: str
    ok: bool


class ServerDetails(Wire):
    """`capabilities.experimental.parallel` in the answer to `initialize`."""

    protocol: int
    root: str


class ArgumentInfo(Wire):
    name: str
    kind: Literal["text", "agent", "choice", "place", "number"]
    required: bool
    asked: bool
    """Whether a menu should ask for it. If not, it is for those who type the command."""
    help: str


class CommandInfo(Wire):
    name: str
    aliases: list[str]
    title: str
    summary: str
    usage: str
    arguments: list[ArgumentInfo]
    group: str
    hub_only: bool


class Commands(Wire):
    commands: list[CommandInfo]


class CompleteParams(Wire):
    line: str
    """The command line up to the cursor."""


class Completion(Wire):
    text: str
    """Replaces the line's last word."""
    detail: str = ""


class Completions(Wire):
    items: list[Completion]
    has_key: bool = False
    """The line holds a provider's key, so it belongs in no history."""


class AgentSummary(Wire):
    alias: str
    name: str
    label: str
    role: str | None = None
    """Such as `reviewer`, for an agent that stands apart from the team."""
    state: State
    colour: int
    """From 0 to 5; the client picks the hue."""
    task: str
    detail: str
    """What it is doing or, once it has ended, its result. Both are cut to one line."""
    headline: str
    """Model, steps, context used and cost."""
    verified: bool | None = None
    """Once it has ended, if there was anything to check."""
    started_at: float
    ended_at: float | None = None
    announced: bool = False
    """Its end needs no notice, since `parallel/ready` tells of the review or tour that it worked for."""
    claims: list[str]
    """Absolute paths of files and folders."""


class ErrandSummary(Wire):
    title: str
    progress: str
    cancel: str
    """A command line."""


class TeamState(Wire):
    agents: list[AgentSummary]
    prompts: list[PromptView]
    errands: list[ErrandSummary] = []
    """The tours and answers that are being written."""
    comments: int = 0
    """How many wait to be sent."""
    working: int
    waiting: int
    following: str | None = None
    """The agent that this client follows."""
    focus: str | None = None
    """The agent that this client's plain text goes to."""
    text: str
    """For a status line; empty when there is nothing to say."""
    counts: str = ""
    """The same without the errands, for a client that shows those apart."""


class DocumentPiece(Wire):
    stream: str
    text: str = ""
    done: bool = False
    error: str | None = None


class TimelineUpdate(Wire):
    entries: list[Entry]


class EventParams(Wire):
    event: AnyEvent


class LineEdit(Wire):
    start: int
    end: int
    lines: list[str]


class ApplyParams(Wire):
    uri: str
    sha256: str
    """Of the buffer's lines in UTF-8, joined by LF, without a final line end."""
    edits: list[LineEdit]
    """In order, never adjacent, and all in the lines as they are before the first."""
    force: bool
    """The buffer is clean but has not reloaded by itself, so the client must bring it up to date."""


class ApplyResult(Wire):
    outcome: Literal["applied", "reloading", "refused"]


class DocumentParams(Wire):
    uri: str


class CleanParams(DocumentParams):
    version: int


class Problem(Wire):
    line: NonNegativeInt
    text: str
    """What it marks on that line."""
    message: str
    source: str = ""


class ProblemsParams(DocumentParams):
    problems: list[Problem]


class Accounted(Wire):
    accounted: bool


class Mark(Wire):
    start: int
    end: int
    agent: str
    colour: int
    deleted: bool
    """Lines were deleted before `start`, which is itself unchanged."""


class Marks(DocumentParams):
    version: int
    marks: list[Mark]


class Reveal(Wire):
    agent: str
    location: Location


class Ready(Wire):
    level: Literal["info", "warning", "error"] = "info"
    text: str
    actions: list[Action] = []


class Terminal(Wire):
    title: str
    command: list[str]
    """A program and its arguments, not a line for a shell."""
    folder: str
    focus: bool
    """The user asked for it just now."""


class Secret(Wire):
    base_url: str
    key: str


class Stored(Wire):
    stored: bool


class Method(NamedTuple):
    sender: Literal["client", "server"]
    params: type[Wire] | None
    result: type[Wire] | None


METHODS = {
    "parallel/commands": Method("client", None, Commands),
    "parallel/complete": Method("client", CompleteParams, Completions),
    "parallel/tools": Method("client", ToolsParams, Tools),
    "parallel/call": Method("client", CallParams, ToolResult),
    "parallel/state": Method("server", TeamState, None),
    "parallel/document": Method("server", DocumentPiece, None),
    "parallel/timeline": Method("server", TimelineUpdate, None),
    "parallel/event": Method("server", EventParams, None),
    "parallel/apply": Method("server", ApplyParams, ApplyResult),
    "parallel/clean": Method("client", CleanParams, None),
    "parallel/problems": Method("client", ProblemsParams, None),
    "parallel/accounted": Method("client", DocumentParams, Accounted),
    "parallel/marks": Method("server", Marks, None),
    "parallel/reveal": Method("server", Reveal, None),
    "parallel/ring": Method("server", None, None),
    "parallel/ready": Method("server", Ready, None),
    "parallel/terminal": Method("server", Terminal, None),
    "parallel/secret": Method("server", Secret, Stored),
}
