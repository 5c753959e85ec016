"""`/canvas`: a Markdown file as an agent writes it. `/passage` sends that agent a part of it."""

import contextlib
import json
import os
import re

from parallel_sidecar.commands.authors import agents_at, reachable, tell
from parallel_sidecar.commands.command import Argument, Caller, Command, Place
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.companions.rendered import source_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import clip, one_line, visible, well_formed
from parallel_sidecar.protocol.views import Action, DocumentView, Input, ListView, MessageView, Row, View
from parallel_sidecar.review import inert
from parallel_sidecar.team.board import Member
from parallel_sidecar.tree.disk import is_secret

SUFFIXES = (".md", ".markdown")
MAX_SHOWN_CHARS, MAX_PASSAGE_CHARS, MAX_SECTIONS = 200_000, 20_000, 30
_SHOWN = "--shown="
_HEADING, _UNDERLINE = re.compile(r" {0,3}#{1,6}(?:\s|$)"), re.compile(r" {0,3}(?:=+|--+)\s*")


async def canvas(caller: Caller, name: str | None) -> View:
    if not name:
        written = _written(caller)
        return await canvas(caller, next(iter(written))) if len(written) == 1 else _listing(caller, written)
    file = caller.path(name)
    if not file.is_file():  # The name may be that of a worktree's file.
        there = {one: member for one, member in _written(caller).items() if one.endswith(f"/{name}")}
        if len(there) > 1:
            return _listing(caller, there)
        file = caller.path(next(iter(there), name))
    caller = await caller.toward(str(file))
    path = caller.tree.disk.resolve(str(file))
    if not path.lower().endswith(SUFFIXES):
        raise ParallelError(
            f"{visible(path)} is no Markdown file. /follow shows an agent's work in any file."
        )
    if not (file := caller.tree.root / path).is_file():
        raise ParallelError(
            f"{visible(path)} does not exist yet. /canvas alone lists what agents have written."
        )
    lines, writer = caller.lines(path), _writer(caller, path)
    text = caller.workspace.journal.keys.hide(clip("\n".join(lines), MAX_SHOWN_CHARS))
    return DocumentView(
        title=visible(path + (f" by {writer.label}" if writer else "")),
        markdown=visible(text),
        file=str(file),
        refresh=f"/canvas {file}",
        actions=[
            Action(
                title=f"Ask about “{title}”…",
                command=f"/passage {file}:{first}-{last}",
                input="Your question",
            )
            for title, first, last in _sections(lines)[:MAX_SECTIONS] * bool(writer)
        ],
        data={"file": str(file), "agent": writer.alias if writer else None},
    )


async def passage(caller: Caller, place: Place, question: str | None) -> View:
    path, shown, is_placed = place.path, None, True
    if is_secret(path):
        raise ParallelError(f"{path} is likely a secret, so it is not sent to a model.")
    if path not in caller.buffers and not (caller.tree.root / path).is_file():
        raise ParallelError(f"There is no {visible(path)} here. A worktree's file takes its whole path.")
    if question and question.startswith(_SHOWN):
        shown, question = _split_shown(question)
        found = source_of(shown, caller.lines(path), place.lines.start)
        place, is_placed = place._replace(lines=found or place.lines), bool(found)
    source = place.lines.of(caller.lines(path))
    if not "".join(lines := source if shown is None else shown.splitlines()).strip():
        raise ParallelError(f"{visible(path)} has no text there. Select a passage.")
    if len(text := "\n".join(f"> {line}" for line in lines)) > MAX_PASSAGE_CHARS:
        raise ParallelError(f"The passage has over {MAX_PASSAGE_CHARS:,} characters, which is the limit.")
    aliases = reachable(caller, await agents_at(caller, place)) if is_placed else []
    authors = [caller.board.members[alias] for alias in aliases]
    if not (writer := max(authors, key=lambda one: one.is_live, default=None) or _writer(caller, path)):
        raise ParallelError(f"No agent is writing {visible(path)}. /explain asks about any lines.")
    numbers = f":{place.lines.start + 1}" + f"-{place.lines.start + len(source)}" * (len(source) > 1)
    where = path + numbers * is_placed

    async def send(dialog: Dialog) -> View:
        asked, field = question, Input(label=f"Your question for {writer.label}")
        if not asked and dialog.is_drawn:
            asked = await dialog.ask(f"About {where}", one_line(" ".join(lines), 200), field=field)
        if not asked:
            raise ParallelError("Nothing was sent: add your question. Usage: /passage <place> <question>")
        whom = await tell(caller, writer.alias, f"{asked}\n\nThis is about {where}:\n{text}")
        return MessageView(
            text=f"Sent to {whom}. The answer comes in its timeline.", data={"agent": writer.alias}
        )

    return await caller.dialogs.begin(send)


def _split_shown(text: str) -> tuple[str, str]:
    if text.startswith(f'{_SHOWN}"'):
        with contextlib.suppress(ValueError):
            shown, end = json.JSONDecoder().raw_decode(text, len(_SHOWN))
            return well_formed(shown), text[end:].strip()
    raise ParallelError(f"{_SHOWN} takes a JSON string.")


def _writer(caller: Caller, path: str) -> Member | None:
    """One that is at work goes first, and then the latest."""
    members = [*caller.board.claimants(caller.tree.id, path)]
    members += [m for m in caller.board.members.values() if m.tree == caller.tree.id and path in m.touched]
    able = [member for member in members if reachable(caller, [member.alias])]
    return max(able, key=lambda one: (one.is_live, path in one.touched, one.started_at), default=None)


def _written(caller: Caller) -> dict[str, Member]:
    """By absolute path."""
    found = {
        f"{member.tree}/{path}": member
        for member in caller.board.listed()
        for path, (_, after) in member.touched.items()
        if after and path.lower().endswith(SUFFIXES) and path.isprintable()
    }
    return {file: member for file, member in found.items() if caller.path(file).is_file()}


def _listing(caller: Caller, written: dict[str, Member]) -> View:
    """Another tree's file is named with that tree's folder, which `/canvas` takes too."""
    rows = [
        Row(
            id=file,
            label=os.path.relpath(file, member.tree + "/.." * (member.tree != caller.tree.id)),
            detail=member.label,
            agent=member.alias,
            actions=[Action(title="Open", command=f"/canvas {file}")],
        )
        for file, member in written.items()
    ]
    empty = "No agent has written a Markdown file yet."
    return ListView(title="Canvas", rows=rows, empty=empty, data={"files": list(written)})


def _sections(lines: list[str]) -> list[tuple[str, int, int]]:
    """For a client in which nothing can be selected. Lines count from one."""
    code = {number for fence in inert.fences(lines) for number in fence}
    headings = {
        n
        for n, (above, line, below) in enumerate(zip(["", *lines], lines, [*lines[1:], ""], strict=False))
        if _HEADING.match(line) or (line.strip() and not above.strip() and _UNDERLINE.fullmatch(below))
    }
    starts = sorted({0, *(headings - code)})
    return [
        (visible(one_line(title.lstrip("# "), 30)), start + 1, end)
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
        if (title := next(filter(str.strip, lines[start:end]), ""))
    ]


COMMANDS = (
    Command(
        "canvas",
        "Open a Canvas",
        "Watch a Markdown file as an agent writes it, in the editor's own view",
        canvas,
        (Argument("file", "text", "Which Markdown file", asked=False),),
        details="Alone, it opens the one that agents have written, or lists them.",
    ),
    Command(
        "passage",
        "Ask the Writer about This Passage",
        "Send some lines, with a question, to the agent that writes them",
        passage,
        (
            Argument("path:first-last", "place", "Which lines", required=True),
            Argument("question", "text", "Your question", asked=False),
        ),
        details="The agent itself answers, and may rewrite them. `/explain` asks without disturbing it. "
        'A preview gives its selection as `--shown="…"`, before the question.',
    ),
)
