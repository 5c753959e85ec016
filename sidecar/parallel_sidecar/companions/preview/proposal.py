"""How both versions are served, and which pages are pictured: what an agent is asked, and what it answers."""

import hashlib
import re
import secrets
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from parallel_sidecar.protocol.wire import Wire
from parallel_sidecar.review.replies import parsed

MAX_PAGES, MAX_COMMAND_CHARS = 12, 1000

_ASKED = f"""\
A human wants a picture of each web page that a task touched, before and after it. Read the project to \
find how its app is served and which pages show the change. You run nothing: the human approves your \
commands first.

Each command runs in bash at the root of a scratch copy: one without the task's change, one with it. The \
copy has the files that git does not ignore, and links to node_modules, .venv, venv and vendor. It has no \
build output, and may have no .env.
- Serve HTTP on 127.0.0.1 at the port in $PORT, and stay in the foreground. Build first if that is needed.
- Serve the copy's own code, by relative paths. Install nothing, and change nothing outside the copy.
- The browser has a fresh profile, so it is not logged in.

Answer with one JSON object, and nothing else:
{{"before": "command", "after": "command", "pages": ["/path"], "width": 1280}}
A command is one line. pages has 1 to {MAX_PAGES} paths. width is the window's, in pixels: make it \
narrow only for a change to a phone's layout. If no page shows the change, say why instead."""


def _command(text: str) -> str:
    """What the human approves must be all that runs."""
    if not (text := text.strip()) or len(text) > MAX_COMMAND_CHARS or not text.isprintable():
        raise PydanticCustomError("command", "Give one line of up to 1,000 printable characters")
    return text


def _page(text: str) -> str:
    if not re.fullmatch(r"/(?![/\\])[^\\]{0,300}", text := text.strip()) or not text.isprintable():
        raise PydanticCustomError("page", "Give a path that starts with one /, without a host")
    return text


class Proposal(Wire):
    before: Annotated[str, AfterValidator(_command)]
    after: Annotated[str, AfterValidator(_command)]
    pages: Annotated[
        list[Annotated[str, AfterValidator(_page)]],
        Field(min_length=1, max_length=MAX_PAGES),
        AfterValidator(lambda pages: list(dict.fromkeys(pages))),
    ]
    width: int = Field(1280, ge=240, le=2560)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]


def read_proposal(text: str) -> Proposal:
    """Raises `Unusable`."""
    return parsed(text, Proposal, "pages")


def briefing(material: dict[str, str]) -> str:
    mark = secrets.token_hex(6)  # No text can close a section whose mark it cannot know.
    parts = (
        f"[{title}: material up to END-{mark}]\n{body}\nEND-{mark}"
        for title, body in material.items()
        if body
    )
    return "\n\n".join([_ASKED, *parts])
