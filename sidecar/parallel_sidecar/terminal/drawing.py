"""Views as styled lines of a given width, for the hub and for attach.

Text from the sidecar enters through `plain` or `markdown` alone, so no markup or escape in it takes effect.
A new kind of view needs a function in `_VIEWS`. Until it has one, it is drawn as `prl COMMAND` prints it.
"""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Span, Text
from rich.theme import Theme

from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import (
    MARKS,
    MOVED_ON,
    UNCOVERED,
    count,
    line_numbers,
    view_text,
    visible,
    well_formed,
)
from parallel_sidecar.terminal.screen import agent_colour

Lines = list[Text]
BODY_LINES = 12
TONES = {"working": "cyan", "waiting": "yellow", "warning": "yellow", "done": "green", "error": "red"}
CARD_TONES = {"important": "cyan", "risk": "red", "uncertainty": "yellow", "mechanical": "dim"}
_PATCH_STYLES = {"+": "green", "-": "red", "@": "dim"}
# Only the terminal's own colours and no backgrounds, so that any colour scheme works.
_MARKDOWN_STYLES = {"code": "cyan", "code_block": "none", "link": "none", "link_url": "dim"}
_MARKDOWN_STYLES |= {f"h{level}": "bold" for level in range(1, 7)}
console = Console(theme=Theme({f"markdown.{name}": style for name, style in _MARKDOWN_STYLES.items()}))


def plain(text: str, style: str = "") -> Text:
    return Text.assemble((visible(well_formed(text)).expandtabs(4), style))


def wrapped(text: Text, width: int, lead: Text | str = "") -> Lines:
    """`lead` goes before the first line, and as much space before the others."""
    lead = Text.assemble(lead)
    room = max(width - lead.cell_len, 8)
    fits = "\n" not in text.plain and text.cell_len <= room
    lines = [text] if fits else text.wrap(console, room, overflow="fold")
    return [Text.assemble(" " * lead.cell_len if n else lead, line) for n, line in enumerate(lines)]


def cut(text: Text, width: int) -> Text:
    line = Text(" ").join(text.split("\n"))
    line.truncate(max(width, 1), overflow="ellipsis")
    return line


def markdown(text: str, width: int) -> Lines:
    document = Markdown(visible(well_formed(text)), code_theme="ansi_dark", hyperlinks=False)
    for block in document.parsed:
        block.tag = "h2" if block.tag == "h1" else block.tag  # Rich would centre it.
        for token in (block, *(block.children or ())):  # And it would drop what looks like HTML: <name>.
            token.type = {"html_inline": "text", "html_block": "code_block"}.get(token.type, token.type)
    lines = console.render_lines(document, console.options.update_width(max(width, 8)), pad=False)
    # An entity such as &#x202e; has become a character only now.
    texts = [Text.assemble(*((visible(part.text), part.style or "") for part in line)) for line in lines]
    for line in texts:
        line.rstrip()
    return texts[next((n for n, line in enumerate(texts) if line), 0) :]


def mark(state: str) -> Text:
    return Text.assemble((MARKS.get(state, " "), TONES.get(state, "dim")), " ")


def agent_style(alias: str | None) -> str:
    return f"color({agent_colour(alias)})" if alias and re.fullmatch(r"a[0-9]{1,9}", alias) else ""


def place(location: Json, folder: Path) -> str:
    file = Path(location["file"])
    return f"{file.relative_to(folder) if file.is_relative_to(folder) else file}:{location['line'] + 1}"


def message(view: Json, folder: Path) -> Text:
    text = plain(view["text"], TONES.get(view["level"], ""))
    if "location" in view and (where := place(view["location"], folder)) not in view["text"]:
        text.append(plain(f"  {where}", "dim"))
    return text


def ready_parts(ready: Json) -> tuple[Text, Text]:
    """The mark and the text of a `parallel/ready`."""
    level = ready["level"]
    state = level if level != "info" else "done" if ready["actions"] else "stopped"
    return mark(state), plain(ready["text"], TONES.get(level, ""))


def flattened(rows: list[Json], depth: int = 0) -> Iterator[tuple[Json, int]]:
    for one in rows:
        yield one, depth
        yield from flattened(one["children"], depth + 1)


def is_heading(row: Json, depth: int) -> bool:
    return not depth and bool(row["children"]) and not row["actions"] and row["state"] == "plain"


def row_parts(row: Json, depth: int, width: int, label_width: int = 0, gap: str = "") -> tuple[Text, Text]:
    """What leads the row, and the text that wraps beside that. `gap` stands in for a mark."""
    is_agent = "agent" in row and row["label"].endswith((row["agent"], f"({row['agent']})"))
    style = TONES[row["state"]] if row["state"] in ("warning", "error") else "bold" * is_heading(row, depth)
    label = plain(row["label"], agent_style(row["agent"]) if is_agent else style)
    lead = Text.assemble("  " * depth, mark(row["state"]) if row["state"] != "plain" else gap)
    detail = plain(row["detail"], "dim" * (row["state"] == "plain"))
    return columns(lead, label, detail, width, label_width)


def columns(lead: Text, label: Text, detail: Text, width: int, label_width: int) -> tuple[Text, Text]:
    """A lead and a text that keep a detail in a column of its own, if there is room for one."""
    if not detail:
        return lead, label
    label = Text.assemble(label, " " * (max(label_width - label.cell_len, 0) + 2))
    has_room = "\n" not in label.plain and lead.cell_len + label.cell_len <= width // 2
    return (lead + label, detail) if has_room else (lead, label + detail)


def entry(item: Json, width: int, *, named: bool, whole: bool = False) -> Lines:
    """One item of a timeline. Unless it is wanted `whole`, a folded body is hidden and a long one cut."""
    kind, body = item["kind"], item["body"].strip("\n")
    name = plain(f"{item['agent']:<3} ", agent_style(item["agent"])) if named else Text()
    sign = Text.assemble(("› ", "bold")) if kind in ("task", "human") else mark(item["state"])
    room = width - name.cell_len - 2
    style = {"task": "bold", "human": "bold", "result": "bold", "reasoning": "dim", "warning": "yellow"}
    lines = wrapped(plain(item["title"], style.get(kind, "")), room) if item["title"] else []
    if item["folded"] and not whole:
        body = ""
    if body and kind in ("text", "result"):
        lines += markdown(body, room)
    elif body:
        is_output = kind in ("command", "tool", "diff", "reasoning")
        parts = body.split("\n")
        if is_output and not whole and (hidden := len(parts) - BODY_LINES) > 1:
            note = f"… {count(hidden, 'more line')}"
            parts = [note, *parts[hidden:]] if kind == "command" else [*parts[:BODY_LINES], note]
        for part in parts:
            look = _PATCH_STYLES.get(part[:1], "dim") if kind == "diff" else "dim" * is_output
            text = plain(part, look)
            lines += [cut(text, room)] if is_output and not whole else wrapped(text, room)
    lead = Text.assemble(name, sign)
    lines = [Text.assemble(" " * lead.cell_len if n else lead, line) for n, line in enumerate(lines)]
    return [Text(), *lines] if lines and kind in ("task", "human", "text", "result") else lines


def _list(view: Json, width: int) -> Lines:
    lines = wrapped(plain(view["subtitle"], "dim"), width) if view.get("subtitle") else []
    for row, depth in flattened(view["rows"]):
        lead, text = row_parts(row, depth, width)
        lines += wrapped(text, width, lead)
    return lines if view["rows"] else [*lines, *wrapped(plain(view["empty"], "dim"), width)]


def warnings(view: Json, width: int) -> Lines:
    texts = (plain(text, "yellow") for text in view["warnings"])
    return [line for text in texts for line in wrapped(text, width, mark("warning"))]


def file_heading(file: Json, width: int) -> Lines:
    status = f"renamed from {file['oldPath']}" if "oldPath" in file else file["status"]
    facts = ", ".join(filter(None, [status, file["note"], file.get("coverage")]))
    return wrapped(Text.assemble(plain(file["path"], "bold"), plain(f"  {facts}", "dim")), width)


def hunk_parts(file: Json, hunk: Json, width: int) -> list[Lines]:
    """Its header, and then each of its lines."""
    authors = plain(f" {', '.join(hunk['authors'])}{' · kept' * hunk['kept']}", "cyan")
    parts = [wrapped(Text.assemble(plain(hunk["header"], "dim"), authors), width)]
    numbers, uncovered = line_numbers(file, hunk), set(hunk["uncovered"])
    digits = max(len(str(numbers[-1])), 3)
    for n, (number, line) in enumerate(zip(numbers, hunk["lines"], strict=False)):
        has_number = line[:1] != "-" or file["status"] == "deleted"
        gutter = f"{number if has_number else '':>{digits}} "
        parts.append(_code(line, width, gutter, f"  {UNCOVERED}" * (n in uncovered)))
    return parts


def _code(line: str, width: int, gutter: str, remark: str = "") -> Lines:
    """A line after its space, `+` or `-`."""
    style = _PATCH_STYLES.get(line[:1], "")
    start, whole = len(gutter), gutter + line
    if not remark and len(whole) <= width and line.isascii() and line.isprintable():  # A diff can be huge.
        return [Text(whole, spans=[Span(0, start, "dim"), Span(start, len(whole), style)])]
    text = plain(line[1:], style).append(remark, "yellow")
    return wrapped(text, width, Text.assemble((gutter, "dim"), (visible(line[:1]), style)))


def _diff(view: Json, width: int) -> Lines:
    lines = warnings(view, width)
    for file in view["files"]:
        lines += [Text()] * bool(lines) + file_heading(file, width)
        lines += [line for hunk in file["hunks"] for part in hunk_parts(file, hunk, width) for line in part]
    return lines if view["files"] else [*lines, *wrapped(plain(view["empty"], "dim"), width)]


def _document(view: Json, width: int) -> Lines:
    if "thread" not in view:
        return _qr_code(view, width) + markdown(view["markdown"], width) + _ending(view, width)
    lines = wrapped(plain(view["thread"]["about"], "dim"), width)
    for post in view["thread"]["posts"]:
        if post["by"] == "human":
            lines += [Text(), *wrapped(plain(post["markdown"], "bold"), width, plain("› ", "bold")), Text()]
        else:
            lines += markdown(post["markdown"], width)
    return lines + _ending(view, width)


def _qr_code(view: Json, width: int) -> Lines:
    """A camera needs dark on light, and these two colours are the same in every scheme."""
    lines = [plain(line, "color(16) on color(231)") for line in view.get("qr", ())]
    if lines and lines[0].cell_len > width:
        lines = wrapped(plain("Widen the terminal to see the QR code.", "dim"), width)
    return lines + [Text()] * bool(lines)


def _ending(view: Json, width: int) -> Lines:
    """Of a view that is, or was, streamed."""
    if "error" in view:
        return wrapped(plain(view["error"], "red"), width)
    return [plain("…", "dim")] * ("stream" in view)


def strip(view: Json, width: int) -> Text:
    """Where a card lies in its tour. A plus marks the cards that have answers."""
    stops = view["outline"]
    current = next(int(stop["number"].split(".")[0]) for stop in stops if stop["current"])
    asked = {stop["number"].split(".")[0] for stop in stops if stop["depth"]}
    cells = [
        plain(
            f" {stop['number']}{'+' * (stop['number'] in asked)} ",
            f"{CARD_TONES.get(stop['tone'], '')} {'reverse' * (stop['number'] == str(current))}".strip(),
        )
        for stop in stops
        if not stop["depth"]
    ]
    fitting = max((width - len(view["progress"]) - 2) // (cells[-1].cell_len + 2), 1)
    first = max(min(current - 1 - fitting // 2, len(cells) - fitting), 0)
    line = Text.assemble(*(part for cell in cells[first:][:fitting] for part in (("─", "dim"), cell)))
    return cut(line[1:] + plain(f"  {view['progress']}", "dim"), width)


def card(view: Json, width: int, *, whole: bool) -> Lines:
    """Unless it is wanted `whole`, its notes are folded and long runs of code are cut."""
    tone = plain(view["tone"] * (view["tone"] != "neutral"), CARD_TONES.get(view["tone"], ""))
    authors = (plain(one, agent_style(one.rpartition("(")[2].rstrip(")"))) for one in view["authors"])
    facts = plain(" · ", "dim").join(filter(None, [plain(view["label"], "dim"), tone, *authors]))
    heading = wrapped(plain(view["heading"], "bold"), width) + (wrapped(facts, width) if facts else [])
    blocks = [heading, warnings(view, width), markdown(view["markdown"], width) + _ending(view, width)]
    if view["notes"] and whole:
        blocks.append([plain("▾ Notes", "dim"), *markdown(view["notes"], width)])
    elif view["notes"]:
        blocks.append([plain("▸ Notes (Ctrl+O)", "dim")])
    for highlight in view["highlights"]:
        code = highlight["captured"]
        remark = "" if "location" in highlight else MOVED_ON if code else " (not there now)"
        lines = wrapped(plain(highlight["label"], "cyan") + plain(remark, "yellow"), width)
        hidden = 0 if whole or len(code) <= BODY_LINES + 1 else len(code) - BODY_LINES
        lines += [part for line in code[: len(code) - hidden] for part in _code(line, width, "│ ")]
        blocks.append(lines + [plain(f"│ … {count(hidden, 'more line')} (Ctrl+O)", "dim")] * bool(hidden))
    return [line for block in blocks if block for line in (Text(), *block)][1:]


def _tour(view: Json, width: int) -> Lines:
    title = wrapped(plain(view["title"], "bold"), width)
    return [*title, strip(view, width), Text(), *card(view, width, whole=True)]


def _prompt(view: Json, width: int) -> Lines:
    """The body is never read as Markdown, which could hide a part of it."""
    lines = wrapped(plain(view["title"], "bold"), width, mark("waiting"))
    lines += [Text.assemble(("│ ", "yellow"), line) for line in wrapped(plain(view["body"]), width - 2)]
    if "recommended" in view:
        clock = time.strftime("%H:%M:%S", time.localtime(view.get("deadline", 0)))
        taken = f" (taken at {clock} if you do not answer)" * ("deadline" in view)
        lines += wrapped(plain(f"Recommended: {view['recommended']}{taken}", "dim"), width, "  ")
    return lines


def _timeline(view: Json, width: int) -> Lines:
    return [line for item in view["entries"] for line in entry(item, width, named="agent" not in view)]


_VIEWS: dict[str, Callable[[Json, int], Lines]] = {
    "list": _list,
    "diff": _diff,
    "prompt": _prompt,
    "timeline": _timeline,
    "document": _document,
    "tour": _tour,
}


def view_lines(view: Json, width: int) -> Lines:
    draw = _VIEWS.get(view["kind"])
    return draw(view, width) if draw else wrapped(plain(view_text(view)), width)
