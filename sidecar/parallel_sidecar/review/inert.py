"""Markdown that keeps its emphasis, lists and code, and can hold no HTML, link or heading.

Backslashes do nothing in code, so code is left as it is. That is safe only where every viewer agrees that
it is code: a closed fence near the margin, or a span within one line. Any other backtick is escaped.
"""

import re
from collections.abc import Callable, Iterator

Change = Callable[[re.Match[str]], str]

# With a pipe in it, the first line of a fence can be taken for the head of a table.
_FENCE = re.compile(r"( {0,3})(`{3,}+|~{3,}+)[^`|]*+")
_TICKS = re.compile("`+")
_TABLE_RULE = re.compile(r"(?m)^[ \t>|:]*+-[ \t|:-]*+$")
_CELL_BORDER = re.compile(r"(?<!\\)\||\\\\\|")

# Each of these has three groups: what comes before, the backslashes, and the mark that they belong to.
# An address or a formula is escaped because some viewers let it swallow the backslash or backtick after it.
_INLINE = re.compile(r"(?<!\\)()(\\*+)([<\[`$]|&(?=#?\w++;)|:(?=//))")
_ADDRESS = re.compile(r"(?i)(www)(\\*+)(\.)")
_BLOCK = re.compile(r"^([ \t>*+\-0-9.)]*+)(\\*+)(#|~~~)")
_UNDERLINE = re.compile(r"^([ \t>]*+)(\\*+)(=++|-++)$")


def escape(markdown: str) -> str:
    return _in_blocks(markdown, add_backslash, in_table=bool(_TABLE_RULE.search(markdown)))


def unescape(markdown: str) -> str:
    return _in_blocks(markdown, remove_backslash, in_table=False)


def escape_cell(text: str) -> str:
    return _in_line(text.replace("|", r"\|"), add_backslash, in_table=True)


def unescape_cell(text: str) -> str:
    return unescape(text).replace(r"\|", "|")


def add_backslash(found: re.Match[str]) -> str:
    """Those that were there are doubled, so that they cannot cancel it."""
    return f"{found[1]}{found[2] * 2}\\{found[3]}"


def remove_backslash(found: re.Match[str]) -> str:
    pairs, is_escaped = divmod(len(found[2]), 2)
    return found[1] + "\\" * pairs + found[3] if is_escaped else found[0]


def ticks_round(code: str, least: int) -> str:
    """More backticks than the code has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in _TICKS.findall(code))])


def fenced(code: str, language: str) -> str:
    ticks = ticks_round(code, 3)
    return f"{ticks}{language}\n{code}\n{ticks}"


def fences(lines: list[str]) -> Iterator[range]:
    """Each closed block of code, with its first and last line."""
    start, indent, marks = 0, "", ""
    for number, line in enumerate(lines):
        if marks and line and not line.startswith(indent):
            marks = ""  # If the fence was in a list, both have ended.
        if not marks:
            if opening := _FENCE.fullmatch(line):
                start, indent, marks = number, opening[1], opening[2]
        elif (bare := line.strip()).startswith(marks) and not bare.strip(marks[0]):
            marks = ""
            if _FENCE.fullmatch(line):  # Viewers disagree on one that is indented further.
                yield range(start, number + 1)


def spans(line: str) -> Iterator[tuple[int, int]]:
    """Where each code span starts and ends, with its backticks."""
    runs = [run.span() for run in _TICKS.finditer(line)]
    next_of_size: dict[int, int] = {}
    ends = {}
    for start, end in reversed(runs):
        ends[start] = next_of_size.get(end - start)
        next_of_size[end - start] = end
    done = 0
    for start, _ in runs:
        if start >= done and line[start - 1 : start] != "\\" and (closed := ends[start]):
            yield start, closed
            done = closed


def _in_blocks(markdown: str, change: Change, *, in_table: bool) -> str:
    lines = markdown.split("\n")
    code = {number for fence in fences(lines) for number in fence}
    for number, line in enumerate(lines):
        if line and number not in code:
            line = _UNDERLINE.sub(change, line) if number and lines[number - 1] else line
            lines[number] = _in_line(_BLOCK.sub(change, line), change, in_table=in_table)
    return "\n".join(lines)


def _in_line(line: str, change: Change, *, in_table: bool) -> str:
    parts: list[str] = []
    done = 0
    for start, end in (*spans(line), (len(line), len(line))):
        # A table is cut into cells before its spans are looked for.
        if not (in_table and _CELL_BORDER.search(line, start, end)):
            parts += _ADDRESS.sub(change, _INLINE.sub(change, line[done:start])), line[start:end]
            done = end
    return "".join(parts)
