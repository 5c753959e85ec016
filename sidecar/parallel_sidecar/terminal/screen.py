"""Writing to the terminal. Text from the sidecar is made harmless before any colour is added."""

import json
import os
import sys
from typing import Any, TextIO

from parallel_sidecar.protocol.text import body_text, one_line, visible

_DIFF_COLOURS = (("+++", 1), ("---", 1), ("+", 32), ("-", 31), ("@@", 36), ("!", 33))
_BLACK_ON_WHITE = "38;5;16;48;5;231"
TITLE_COLUMN = 28
_AGENT_COLOURS = (4, 5, 6, 3, 2, 1)


def show(view: dict[str, Any]) -> None:
    lines = body_text(view).split("\n")
    if view["kind"] == "diff":
        colours = (
            next((code for start, code in _DIFF_COLOURS if line.startswith(start)), 0) for line in lines
        )
        lines = [_painted(line, colour, sys.stdout) for line, colour in zip(lines, colours, strict=True)]
    print("\n".join(lines), end="" if view.get("stream") else "\n", flush=True)


def show_qr(view: dict[str, Any]) -> None:
    for line in view.get("qr", ()) if sys.stdout.isatty() else ():
        print(_painted(visible(line), _BLACK_ON_WHITE, sys.stdout))


def offer(steps: list[tuple[str, str]]) -> None:
    """Command lines and what each does. They go to standard error, so that a view can be piped."""
    titles = [one_line(visible(title), TITLE_COLUMN) for title, _ in steps]
    column = max(map(len, titles), default=0)
    print(end="\n" * bool(steps), file=sys.stderr)
    for title, (_, line) in zip(titles, steps, strict=True):
        print(_painted(title.ljust(column), 2, sys.stderr), visible(line), sep="  ", file=sys.stderr)


class StatusLine:
    """One line on standard error that is written over, if that is a terminal."""

    def __init__(self) -> None:
        self._text = ""

    def show(self, text: str) -> None:
        if os.isatty(2) and text != self._text:
            self._text = text
            line = one_line(visible(text), (os.get_terminal_size(2).columns or 80) - 1)
            # Wide characters must not wrap, or a part of the line would stay.
            sys.stderr.write(f"{line}\n" if is_dumb() else f"\r\x1b[K\x1b[?7l{line}\x1b[?7h")
            sys.stderr.flush()

    def clear(self) -> None:
        if self._text and not is_dumb():
            print(end="\r\x1b[K", file=sys.stderr, flush=True)
        self._text = ""


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def progress(alias: str, text: str) -> None:
    """`text` starts with the alias."""
    name = _painted(alias, 30 + agent_colour(alias), sys.stderr)
    print(name + visible(text).removeprefix(alias), file=sys.stderr, flush=True)


def agent_colour(alias: str) -> int:
    """One of the terminal's own eight."""
    return _AGENT_COLOURS[(int(alias[1:]) - 1) % len(_AGENT_COLOURS)]


def complain(text: str) -> None:
    print(f"prl: {visible(text)}", file=sys.stderr)


def is_dumb() -> bool:
    """The terminal takes no escape sequences."""
    return os.environ.get("TERM", "").lower() in ("dumb", "unknown")


def _painted(text: str, colour: int | str, stream: TextIO) -> str:
    return (
        f"\x1b[{colour}m{text}\x1b[0m"
        if colour and stream.isatty() and not os.environ.get("NO_COLOR") and not is_dumb()
        else text
    )
