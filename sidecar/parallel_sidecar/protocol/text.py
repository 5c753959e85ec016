"""Views as plain text, for the terminal and for editors without a plugin."""

import itertools
import re
import time
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()*+][ -~]|[=>78M])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
MARKS = {"working": "●", "waiting": "?", "paused": "‖", "done": "✓", "error": "✗", "stopped": "■"}
MARKS |= {"pending": "○", "warning": "!"}
MOVED_ON = " (as it was; the code has moved on)"
UNCOVERED = "◂ no test ran this"


def visible(text: str) -> str:
    """Spells out control characters, so that nothing can hide in a text or drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_escapes(output: str) -> str:
    """A program's output without its colours and cursor moves."""
    return _CONTROL.sub("", _ESCAPE.sub("", output).replace("\r\n", "\n").replace("\r", "\n"))


def well_formed(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, which JSON can carry and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def clip(text: str, size: int) -> str:
    """Keeps both ends."""
    if len(text) <= size:
        return text
    half = max(size // 2, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[-half:]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(at: float) -> str:
    return time.strftime("%H:%M on %d %b", time.localtime(at))


def with_pieces(view: Json, pieces: list[Json]) -> Json:
    """A streamed view as it stands. Once it is whole it has no `stream`, and an `error` if it failed."""
    text = "".join(piece["text"] for piece in pieces)
    now = view | {"markdown": view["markdown"] + text}
    if "thread" in view:
        *earlier, last = view["thread"]["posts"]
        now["thread"] = view["thread"] | {"posts": [*earlier, last | {"markdown": last["markdown"] + text}]}
    if pieces and pieces[-1]["done"]:
        del now["stream"]
        now |= {"error": pieces[-1]["error"]} if "error" in pieces[-1] else {}
    return now


def line_numbers(file: Json, hunk: Json) -> list[int]:
    """As a place counts them: a removed line has the next line's number, unless the file is gone."""
    old, _, new, size = map(int, re.findall(r"\d+", hunk["header"])[:4])
    is_deleted = file["status"] == "deleted"
    steps = (is_deleted or line[0] != "-" for line in hunk["lines"][:-1])
    return list(itertools.accumulate(steps, initial=old if is_deleted else new + (not size)))


def next_steps(view: Json) -> list[tuple[str, str, str]]:
    """What can be done from a view: a title, a command line, and what the human must add to that."""
    if view["kind"] == "prompt":
        return []  # Its answers are a part of it.
    steps = [(move.capitalize(), line, "") for move, line in view.get("moves", {}).items()]
    if view["kind"] == "diff" and any(hunk["actions"] for file in view["files"] for hunk in file["hunks"]):
        steps += [("Comment", "/comment", " PATH:LINE TEXT"), ("Ask", "/explain", " PATH:LINE")]
    for action in view.get("actions", ()):
        steps.append((action["title"].removesuffix("…"), action["command"], " TEXT" * ("input" in action)))
    return steps


def view_text(view: Json) -> str:
    """With the command lines that lead on from a card or a thread."""
    steps = next_steps(view) if view["kind"] == "tour" or "thread" in view else []
    lines = [visible(f"{title}: {line}{rest}") for title, line, rest in steps]
    return "\n".join([body_text(view), *[""] * bool(lines), *lines])


def body_text(view: Json) -> str:
    match view["kind"]:
        case "message":
            lines = [view.get("clipboard") or view["text"]]
        case "document":
            lines = [view["markdown"]]
        case "list":
            lines = [view["subtitle"]] if view.get("subtitle") else []
            lines += list(_rows(view["rows"], "")) or [view["empty"]]
        case "diff":
            lines = list(_diff(view))
        case "prompt":
            lines = [view["title"], indented(view["body"]), *map(_choice, view["actions"])]
        case "step":
            lines = [part for part in (view["title"], view["body"], view.get("problem")) if part]
        case "timeline":
            lines = [entry_text(entry) for entry in view["entries"]] or ["Nothing has happened yet."]
        case "tour":
            lines = list(_tour(view))
        case other:
            lines = [f"This client cannot show a {other}. Upgrade it."]
    return visible("\n".join(lines))


def entry_text(entry: Json) -> str:
    mark = MARKS.get(entry["state"], " ")
    body = "" if entry["folded"] else entry["body"].strip("\n")
    title, body = (entry["title"], body) if entry["title"] else body.partition("\n")[::2]
    return f"{entry['agent']:<3} {mark} {title}" + (f"\n{indented(body, 6)}" if body else "")


def indented(text: str, width: int = 4) -> str:
    return "\n".join(" " * width + line for line in text.split("\n"))


def _choice(action: Json) -> str:
    return f"{action['title']}: {action['command']}{' TEXT' if 'input' in action else ''}"


def _rows(rows: list[Json], indent: str) -> Iterator[str]:
    for row in rows:
        mark = MARKS.get(row["state"])
        yield f"{indent}{f'{mark} ' if mark else ''}{row['label']}  {row['detail']}".rstrip()
        yield from _rows(row["children"], indent + "    ")


def _diff(view: Json) -> Iterator[str]:
    yield from (f"! {warning}" for warning in view["warnings"])
    if not view["files"]:
        yield view["empty"]
    for file in view["files"]:
        yield "--- " + (
            "/dev/null" if file["status"] == "added" else f"a/{file.get('oldPath', file['path'])}"
        )
        yield "+++ " + ("/dev/null" if file["status"] == "deleted" else f"b/{file['path']}")
        yield from (f"({remark})" for remark in (file["note"], file.get("coverage")) if remark)
        for hunk in file["hunks"]:
            yield f"{hunk['header']} {', '.join(hunk['authors'])}".rstrip()
            uncovered = set(hunk["uncovered"])
            yield from (line + f"    {UNCOVERED}" * (n in uncovered) for n, line in enumerate(hunk["lines"]))


def _tour(view: Json) -> Iterator[str]:
    yield f"{view['title']} · {view['progress']}"
    yield from (f"! {warning}" for warning in view["warnings"])
    yield from ("", f"## {view['heading']}")
    yield from filter(None, [" · ".join(card_facts(view))])
    for highlight in view["highlights"]:
        has_moved = bool(highlight["captured"]) and "location" not in highlight
        yield highlight["label"] + MOVED_ON * has_moved
        yield from map(indented, highlight["captured"])
    yield from ("", view["markdown"], *(["", "Notes:", view["notes"]] if view["notes"] else []))


def card_facts(view: Json) -> list[str]:
    return list(filter(None, [view["label"], view["tone"] * (view["tone"] != "neutral"), *view["authors"]]))
