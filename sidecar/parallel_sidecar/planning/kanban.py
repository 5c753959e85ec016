"""Reads KANBAN.md: its columns and cards, each with the lines that it lies on."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.tree.text import BOM, byte_lines, is_binary, text_lines

FILE = "KANBAN.md"
MAX_BYTES = 1 << 20

ITEM = re.compile(r"( {0,3})([-*+]|[0-9]{1,9}[.)])(?:(\s+)(?:\[(.)\](?:\s+|$))?|$)")
BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
BLOCK_ID = re.compile(r"[ \t]\^([a-zA-Z0-9-]+)[ \t]*$")
ISSUE = re.compile(r"https?://[^\s<>]+|#[0-9]{1,9}")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|$)")
_RULE = re.compile(r" {0,3}([-*_])[ \t]*+(?:\1[ \t]*+){2,}+$")
_FENCE = re.compile(r"(`{3,}+)[^`]*$|(~{3,})")
_BLOCK = re.compile(r" {0,3}(?:>|```|~~~|<!--|%%)")
_CHECK = re.compile(r"[-*+]\s+\[(.)\]\s+(.+)")
_KEY = re.compile(r"(?:[-*+]\s+)?(depends|issue|branch)(?:\son)?\s*::?\s*(.+)", re.IGNORECASE)
_LIMIT = re.compile(r"\(([0-9]{1,9})\)$")


class Stage(IntEnum):
    PLANNED = 0
    DOING = 1
    REVIEW = 2
    DONE = 3
    ARCHIVE = 4


_STAGES = {
    "in progress": Stage.DOING,
    "doing": Stage.DOING,
    "review": Stage.REVIEW,
    "in review": Stage.REVIEW,
    "qa": Stage.REVIEW,
    "done": Stage.DONE,
    "archive": Stage.ARCHIVE,
}


class Part(NamedTuple):
    """A line of a card, or what stands between two `<br>` of its first."""

    line: int
    kind: str
    """`text`, `comment`, `check`, `depends`, `issue` or `branch`."""
    text: str
    is_ticked: bool = False


@dataclass(eq=False)
class Column:
    title: str
    line: int
    limit: int
    stage: Stage
    tail: int
    """Where its next card goes."""
    completes: bool = False
    """Obsidian's `**Complete**`: a card that arrives is ticked."""
    cards: list["Card"] = field(default_factory=list)


@dataclass(eq=False)
class Card:
    title: str
    column: Column
    start: int
    end: int
    is_ticked: bool
    block_id: str
    parts: list[Part]
    is_left_open: bool
    """It ends within a fence or a comment."""

    def of_kind(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]

    def value(self, kind: str) -> str:
        return next((part.text for part in self.of_kind(kind)), "")

    @property
    def description(self) -> str:
        return "\n".join(part.text for part in self.of_kind("text")).strip("\n")

    @property
    def is_done(self) -> bool:
        return self.is_ticked or self.column.stage >= Stage.DONE


class Plan:
    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise ParallelError(f"{FILE} has {len(content):,} bytes; the limit is 1 MiB. Move old cards out.")
        if is_binary(content):
            raise ParallelError(f"{FILE} is UTF-16, or no text at all. Save it as UTF-8.")
        self.content, self.lines = content, text_lines(content)
        self.raw = byte_lines(content.removeprefix(BOM))
        self.columns: list[Column] = []
        self.strays: list[int] = []
        """The lines of list items that are no cards, for want of a box or a column."""
        self.settings_at = len(self.lines)
        """The line of Obsidian's settings block, or the end."""
        self._read()
        self.cards = [card for column in self.columns for card in column.cards]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.lines))

    def column_for(self, stage: Stage) -> Column | None:
        fitting = [column for column in self.columns if column.stage == stage]
        fitting += [column for column in self.columns if column.completes and stage == Stage.DONE]
        return next(iter(fitting), None)

    def _read(self) -> None:
        lines, column, veil, previous = self.lines, None, Veil(), ""
        at = _after_front_matter(lines)
        is_obsidians = any(line.startswith("kanban-plugin:") for line in lines[:at])
        while at < len(lines):
            line, end = lines[at], at + 1
            if veil.closing or (_width(line) < 4 and _BLOCK.match(line)):
                if not veil.closing and line.startswith("%% kanban:settings"):
                    self.settings_at = at
                veil.over(line)
            elif heading := _HEADING.match(line):
                if len(heading[1]) <= 2:
                    column = self._column(at, heading.end()) if len(heading[1]) == 2 else None
                    if column and is_obsidians and previous == "***":  # Whatever its language calls it.
                        column.stage = column.stage or Stage.ARCHIVE
            elif _RULE.match(line):
                pass
            elif item := ITEM.match(line):
                end = _end_of_item(lines, at, item)
                if column and item[4]:
                    column.cards.append(_card(column, lines, at, end, item))
                    column.tail = end
                elif column or item[4]:
                    self.strays.append(at)
            elif column and line.strip() and not column.cards:
                column.completes |= line.strip().casefold() == "**complete**"
                column.tail = end
            at, previous = end, line.strip() or previous

    def _column(self, at: int, start: int) -> Column:
        title = BREAK.sub(" ", self.lines[at][start:]).strip()
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("#").strip()
        if limit := _LIMIT.search(title):
            title = title[: limit.start()].strip()
        following = self.lines[at + 1 : at + 3]
        has_room = bool(following) and not "".join(following).strip()
        stage = _STAGES.get(words_of(title), Stage.PLANNED)
        self.columns.append(Column(title, at, int(limit[1]) if limit else 0, stage, at + 1 + has_room))
        return self.columns[-1]


class Veil:
    """Follows fences and comments from line to line."""

    def __init__(self) -> None:
        self.closing = ""

    def over(self, line: str) -> str:
        """`fence` or `comment` for a line that is part of one."""
        text, closing = line.strip(), self.closing
        if closing[:1] in ("`", "~"):
            self.closing = "" if text.startswith(closing) and not text.strip(closing[0]) else closing
            return "fence"
        if closing:
            self.closing = "" if closing in text else closing
        elif fence := _FENCE.match(text):
            self.closing = fence[1] or fence[2]
            return "fence"
        elif text.startswith("<!--"):
            self.closing = "-->" * ("-->" not in text)
        elif text.startswith("%%"):
            self.closing = "%%" * (text.count("%%") % 2)
        else:
            return ""
        return "comment"


def folded(title: str) -> str:
    """What two spellings of a title share."""
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def words_of(title: str) -> str:
    """Without emoji and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", folded(title)))


def _after_front_matter(lines: list[str]) -> int:
    if not lines or lines[0].rstrip() != "---":
        return 0
    return next((at + 1 for at in range(1, len(lines)) if lines[at].rstrip() in ("---", "...")), 0)


def _width(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _end_of_item(lines: list[str], start: int, item: re.Match[str]) -> int:
    """As in CommonMark: it has what is indented, and a line that goes on with its last paragraph."""
    depth, end, veil, is_paragraph = item.end(2) + 1, start + 1, Veil(), True
    for at in range(start + 1, len(lines)):
        if not (line := lines[at]).strip():
            is_paragraph = False
        elif _width(line) >= depth:
            end, is_paragraph = at + 1, not veil.over(line) and not _HEADING.match(line.lstrip())
        elif is_paragraph and not any(block.match(line) for block in (ITEM, _HEADING, _RULE, _BLOCK)):
            end = at + 1
        else:
            break
    return end


def _card(column: Column, lines: list[str], start: int, end: int, item: re.Match[str]) -> Card:
    first, veil = lines[start][item.end() :], Veil()
    block_id = BLOCK_ID.search(first)
    title, *folded_in = BREAK.split(first[: block_id.start()] if block_id else first)
    body = [*((start, text) for text in folded_in), *enumerate(_dedented(lines[start + 1 : end]), start + 1)]
    parts = [_part(at, text, veil.over(text)) for at, text in body]
    name = block_id[1] if block_id else ""
    return Card(title.strip(), column, start, end, item[4] in "xX", name, parts, bool(veil.closing))


def _dedented(lines: list[str]) -> Iterator[str]:
    depth = min((width for line in lines if line.strip() and (width := _width(line))), default=0)
    return (" " * (_width(line) - depth) + line.strip() if line.strip() else "" for line in lines)


def _part(line: int, text: str, veil: str) -> Part:
    if veil:
        return Part(line, "text" if veil == "fence" else veil, text)
    if check := _CHECK.match(text.strip()):
        return Part(line, "check", check[2], check[1] in "xX")
    if key := _KEY.match(text.strip()):
        kind, value = key[1].lower(), key[2]
        # "Issue: it crashes" and "Branch: not decided" are prose.
        if kind == "depends":
            return Part(line, kind, value)
        if kind == "branch" and (name := re.fullmatch(r"`([^`\s]+)`", value)):
            return Part(line, kind, name[1])
        if kind == "issue" and ISSUE.fullmatch(url := value.rpartition("](")[2].strip("<>)")):
            return Part(line, kind, url)
    return Part(line, "text", text)
