"""An agent's life: its conversation, its tools, and what it asks of the human."""

from typing import Any, Literal

from parallel_sidecar.protocol.events.base import Event
from parallel_sidecar.protocol.wire import Wire

Mode = Literal["task", "ask", "plan"]
State = Literal["working", "waiting", "paused", "done", "error", "stopped"]
FINAL_STATES: frozenset[State] = frozenset({"done", "error", "stopped"})
Level = Literal["guarded", "watched"]
"""Whether an external agent's writes are checked before they happen, or recorded afterwards."""
Topic = Literal["approval", "question", "plan", "branch", "conflict", "restore", "checks", "deck"]


class Attachment(Wire):
    name: str
    media_type: str
    content: str
    """Its SHA-256."""
    server: str
    """The one that the human agreed to send it to. No other gets it."""


class AgentStarted(Event):
    kind: Literal["agent-started"] = "agent-started"
    name: str
    tree: str
    mode: Mode
    task: str
    context: str = ""
    """What goes along with the task: a selection, a problem, an issue, skills, a specialist's role."""
    model: str
    pinned: bool = False
    """Whether the human chose the model for this agent. If not, it follows the settings when continued."""
    effort: str = ""
    images: list[Attachment] = []
    role: str = ""
    """Such as `reviewer`. An agent with a role stands apart: its only news is contracts and notes to it."""
    extra_tools: list[str] = []
    """The optional tools that were on when it started."""
    level: Level | None = None
    """Only an external agent has one."""
    parent: str = ""
    """The agent that started it with `create_task`."""


class Connected(Event):
    """An external agent's program is ready, or has turned out to be less guarded than was thought."""

    kind: Literal["connected"] = "connected"
    level: Level
    session: str = ""
    """The program's own name for the conversation, with which it can be continued."""


class StateChanged(Event):
    kind: Literal["state-changed"] = "state-changed"
    state: State
    detail: str = ""
    """What it waits for or, in a final state, its result."""
    loose_ends: list[str] = []
    interrupted: bool = False
    """The sidecar ended under it, and the human has not yet said whether to restore it."""


class PlanApproved(Event):
    kind: Literal["plan-approved"] = "plan-approved"


class Steered(Event):
    """The human sent the agent a message."""

    kind: Literal["steered"] = "steered"
    text: str
    by: str = ""
    """Set if not the human sent it, but the agent that started this one."""
    images: list[Attachment] = []


class Briefed(Event):
    """The start of a conversation."""

    kind: Literal["briefed"] = "briefed"
    system: str
    text: str
    steering: int = 0
    """How many of the human's messages the text passes on."""


class Told(Event):
    """Text was added to a conversation, as a user message or at the end of the last tool result."""

    kind: Literal["told"] = "told"
    place: Literal["message", "result"]
    text: str
    steering: int = 0


class ToolCall(Wire):
    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] = {}


class Usage(Wire):
    tokens_in: int = 0
    """All of the prompt, cached or not."""
    tokens_cached: int = 0
    tokens_written: int = 0
    """The part of the prompt that was written to the provider's cache, where that has its own price."""
    tokens_out: int = 0
    cost: float | None = None


class Replied(Event):
    kind: Literal["replied"] = "replied"
    step: int
    model: str
    text: str
    reasoning: str
    calls: list[ToolCall]
    opaque: dict[str, Any]
    origin: str
    """The server that the opaque fields came from, and the only one that gets them back."""
    usage: Usage
    is_midway: bool = False
    """A step of an external agent, whose usage comes with the end of its turn."""


class Spent(Event):
    """A model call that was no agent's step."""

    kind: Literal["spent"] = "spent"
    purpose: str
    model: str
    usage: Usage


class ToolStarted(Event):
    kind: Literal["tool-started"] = "tool-started"
    step: int
    index: int
    name: str
    title: str
    path: str | None = None
    """The file that it reads, from `line` on."""
    line: int = 0


class ToolFinished(Event):
    kind: Literal["tool-finished"] = "tool-finished"
    step: int
    index: int
    name: str
    title: str
    ok: bool
    result: str


class Compacted(Event):
    """`text` replaces the conversation, but for its last exchange, whose results are cut to `clip`."""

    kind: Literal["compacted"] = "compacted"
    text: str
    clip: int
    usage: Usage


class Warned(Event):
    kind: Literal["warned"] = "warned"
    text: str


class StatusSet(Event):
    kind: Literal["status-set"] = "status-set"
    status: str


class Step(Wire):
    text: str
    status: Literal["pending", "active", "done"]


class StepsSet(Event):
    kind: Literal["steps-set"] = "steps-set"
    steps: list[Step]


class Claimed(Event):
    kind: Literal["claimed"] = "claimed"
    tree: str
    paths: list[str]


class NotePosted(Event):
    kind: Literal["note-posted"] = "note-posted"
    to: str
    """An alias, `all` or `user`."""
    text: str


class PromptOpened(Event):
    """Something needs the human. The event's `seq` is the prompt's number."""

    kind: Literal["prompt-opened"] = "prompt-opened"
    topic: Topic
    title: str
    body: str
    options: list[str]
    recommended: str | None = None
    deadline: float | None = None


class PromptClosed(Event):
    kind: Literal["prompt-closed"] = "prompt-closed"
    prompt: int
    answer: str | None = None


class Streamed(Event):
    """A piece of a reply or of a command's output. It is announced, not stored."""

    kind: Literal["streamed"] = "streamed"
    step: int
    channel: Literal["text", "reasoning", "output", "reset"]
    """`reset` withdraws the text and reasoning of a reply that was abandoned."""
    index: int = 0
    text: str = ""
