"""The outline of the tree's files and symbols."""

import json
import re

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, visible
from parallel_sidecar.protocol.views import DocumentView, View
from parallel_sidecar.review.inert import fenced, ticks_round
from parallel_sidecar.team.repo_map import RepoMap, repo_map

DEFAULT_FILES = 200
MAX_FILES = 10_000
_USAGE = "Usage: /repo-map [--format markdown|json] [--max-files N]"
_FLAGS = {
    "--format": "markdown or json",
    "--max-files": f"{DEFAULT_FILES} unless given",
    "markdown": "",
    "json": "",
}


async def show(caller: Caller, text: str | None) -> View:
    form, max_files = _options(text or "")
    found = await repo_map(caller.tree, max_files)
    data = found.as_json()
    if form == "markdown":
        return DocumentView(title="Repo map", markdown=_markdown(found), data=data)
    # A terminal prints the text as it is, so that it can be piped. An editor renders it.
    text = json.dumps(data, indent=2)
    return DocumentView(
        title="Repo map", markdown=text if caller.options.terminal else fenced(text, "json"), data=data
    )


def _options(text: str) -> tuple[str, int]:
    given = {"--format": "markdown", "--max-files": str(DEFAULT_FILES)}
    words = iter(text.split())
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag not in given:
            raise ParallelError(f'/repo-map does not take "{word[:60]}". {_USAGE}')
        given[flag] = value if has_value else next(words, "")
    form, number = given.values()
    if form not in ("markdown", "json"):
        raise ParallelError(f'--format is markdown or json, not "{form[:60]}". {_USAGE}')
    if not re.fullmatch(r"[0-9]{1,9}", number) or not 1 <= int(number) <= MAX_FILES:
        raise ParallelError(f'--max-files is a number from 1 to {MAX_FILES:,}, not "{number[:60]}". {_USAGE}')
    return form, int(number)


def _markdown(found: RepoMap) -> str:
    parts = ["# Repo map", f"{count(len(found.files), 'file')}."]
    if found.files_left_out:
        parts[-1] += f" {found.files_left_out:,} left out; `--max-files` shows more."
    for file in found.files:
        parts += [f"## {_code(file.path)}", fenced("\n".join(file.lines()), "text")] if file.symbols else []
    if others := [f"- {_code(file.path)}" for file in found.files if not file.symbols]:
        parts += ["## Other files", "\n".join(others)]
    return visible("\n\n".join(parts))


def _code(text: str) -> str:
    ticks = ticks_round(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


COMMANDS = (
    Command(
        "repo-map",
        "Show Repo Map",
        "Outline the project's files and what they define",
        show,
        (Argument("options", "text", "Format and size", choices=lambda _: _FLAGS, asked=False),),
        details=f"`--format markdown|json` picks the form, and `--max-files N` the size ({DEFAULT_FILES}).",
    ),
)
