"""Reads the line that starts an agent: its flags, its name and its task."""

import json
import re
from dataclasses import dataclass, field

from parallel_sidecar.commands.command import Caller, split_place
from parallel_sidecar.config.endpoint import AGENT
from parallel_sidecar.config.settings import EFFORTS
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip, well_formed

CONTEXT_CHARS = 20_000
_NAME = re.compile(r"([^\W\d_][\w-]{0,23})(?<!Error)(?<!Exception)(?<!Warning):(?:\s+|$)")
# A file's name may hold spaces, and `prl` gets it without its quotes, so it ends with its extension.
_IMAGE = r"""(?i:"[^"\n]+"|'[^'\n]+'|clipboard|(?:(?! --)[^\n]){1,500}?\.(?:png|jpe?g|gif|webp)|\S+)"""
_FLAG = rf"--(?P<flag>agent|model|effort)[= ](?P<value>\S+)|--image[= ](?P<image>{_IMAGE})|(?P<yes>--yes)"
_FLAG += r"|(?P<worktree>--worktree(?:=\S*)?)"
_LEADING = re.compile(rf"(?:{_FLAG})(?:\s+|$)")
_LAST = re.compile(r"\s(--(?:agent|model|effort|image|worktree)=\S+|--worktree)$")
_LAST_OR_YES = re.compile(r"\s(--(?:agent|model|effort|image|worktree)=\S+|--worktree|--yes)$")
_BARE = re.compile(r"--(agent|model|effort|image)\b")


@dataclass
class Request:
    task: str = ""
    name: str | None = None
    model: str | None = None
    effort: str = ""
    role: str = ""
    images: list[str] = field(default_factory=list)
    """As typed."""
    worktree: str | None = None
    """The task to join, or the name for a new one. Empty for a new one that is named after its text."""
    is_agreed: bool = False
    """`--yes`."""
    context: list[str] = field(default_factory=list)


def read_request(text: str, *, may_ask: bool = False) -> Request:
    """`Name:` and the flags may lead in any order, or come last.

    A last `--yes` is a word of the task, unless there may be something to agree to.
    """
    last = _LAST_OR_YES if may_ask or "--image" in text else _LAST
    request = Request()
    trailing: list[str] = []
    while len(trailing) < 16 and (found := last.search(text, max(len(text) - 1000, 0))):
        trailing.append(found[1])
        text = text[: found.start()].rstrip()
    at = 0
    while True:
        if not request.name and (found := _NAME.match(text, at)):
            request.name = found[1]
        elif found := _LEADING.match(text, at):
            _take(request, found)
        else:
            break
        at = found.end()
    text = text[at:]
    for found in filter(None, map(_LEADING.match, reversed(trailing))):
        _take(request, found)
    if found := _BARE.match(text):
        raise ParallelError(f"{found[0]} needs a value, as in {found[0]}=…")
    request.task = text
    return request


def leading_flags(text: str) -> tuple[str, str]:
    """The leading flags, and the rest."""
    end = 0
    while found := _LEADING.match(text, end):
        end = found.end()
    return text[:end], text[end:]


def _take(request: Request, found: re.Match[str]) -> None:
    if found["flag"] in ("agent", "model"):
        model = f"{AGENT}:{found['value']}" if found["flag"] == "agent" else found["value"]
        if request.model and f"{AGENT}:" in (model[:6], request.model[:6]) and model != request.model:
            raise ParallelError(
                "Give --agent or --model, once. An external agent uses the model that it is set to."
            )
        request.model = model
    elif found["flag"] == "effort":
        request.effort = found["value"].lower()
        if request.effort not in EFFORTS:
            raise ParallelError(f"--effort is one of {', '.join(EFFORTS)}.")
    elif found["worktree"]:
        request.worktree = found["worktree"].partition("=")[2]
    elif found["image"]:
        request.images.append(found["image"])
    else:
        request.is_agreed = True


def read_context(caller: Caller, text: str) -> tuple[str, str]:
    """Takes `--at=path:first-last` and `--problem="…"` off the front, and words them for the model."""
    parts = []
    if text.startswith("--at="):
        (path, lines, *_), text = split_place(caller, text.removeprefix("--at="))
        if not (selected := lines.of(caller.lines(path))):
            raise ParallelError(f"{path} has no line {lines.start + 1}.")
        unsaved = " with unsaved changes" if caller.tree.buffers.unsaved(path) else ""
        quoted = clip("\n".join(selected), CONTEXT_CHARS)
        numbers = f"{lines.start + 1}-{lines.start + len(selected)}"
        parts.append(f"[I am looking at {path}{unsaved}, lines {numbers}:]\n{quoted}")
    if text.startswith("--problem="):
        try:
            problem, end = json.JSONDecoder().raw_decode(text, len("--problem="))
        except (ValueError, RecursionError):
            raise ParallelError('--problem takes a JSON string: --problem="x is not defined"') from None
        parts.append(f"[My editor reports:]\n{clip(well_formed(str(problem)), CONTEXT_CHARS)}")
        text = text[end:].lstrip()
    return "\n".join(parts), text
