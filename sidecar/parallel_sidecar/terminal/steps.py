"""A dialog's steps as plain questions on standard error."""

import os
import signal
import sys

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import indented, view_text, visible
from parallel_sidecar.terminal.editing import edited

LISTED_CHOICES = 40


class Cancelled(ParallelError):
    """The human has left a dialog."""


def ask(step: Json) -> str:
    """The command line that answers the step. Raises if the human cancels."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's would not end the read.
    try:
        _say(f"\n{view_text(step)}")
        return f"{step['command']} {_choose(step) if step['choices'] else _fill_in(step['input'])}"
    except (KeyboardInterrupt, EOFError):
        _say("")
        raise Cancelled("Cancelled.") from None
    finally:
        signal.signal(signal.SIGINT, before)


def fitting(step: Json, typed: str) -> list[Json]:
    """The choices that hold every typed word, best first, and last the text itself if the step takes one."""
    typed, field = typed.strip(), step.get("input")
    if field and field["secret"] and typed:
        return [{"value": typed, "title": "Use what you typed", "detail": ""}]
    words = typed.lower().split()

    def holds(*texts: str) -> bool:
        return all(word in " ".join(texts).lower() for word in words)

    def is_exact(choice: Json) -> bool:
        return bool(typed) and typed.lower() in (choice["value"].lower(), choice["title"].lower())

    found = [one for one in step["choices"] if holds(one["title"], one["value"], one["detail"])]
    found.sort(key=lambda one: (not is_exact(one), not holds(one["title"])))
    if field and typed and not any(map(is_exact, found)):
        found.append({"value": typed, "title": f"Use “{typed}”", "detail": ""})
    return found


def _choose(step: Json) -> str:
    field = step.get("input")
    label = f"A number, or type {field['label'][:1].lower()}{field['label'][1:]}" if field else None
    choices = step["choices"]
    while True:
        listed = choices if len(choices) <= LISTED_CHOICES else [*choices[: LISTED_CHOICES - 1], choices[-1]]
        for number, choice in enumerate(listed, 1):
            _say(f"{number:>4}  {choice['title']}  {choice['detail']}".rstrip())
        if len(choices) > len(listed):
            _say(f"      {len(choices) - len(listed)} more: type a part of a name to find it.")
        typed = _read(f"{label or 'A number or a name'} [1]", secret=bool(field and field["secret"])) or "1"
        if typed in map(str, range(1, len(listed) + 1)):
            return str(listed[int(typed) - 1]["value"])
        found = fitting(step, typed)
        if len(found) == 1 or (
            found and typed.lower() in (found[0]["value"].lower(), found[0]["title"].lower())
        ):
            return str(found[0]["value"])
        if not found:
            _say(f'Nothing fits "{typed}".')
        choices = found or step["choices"]


def _fill_in(field: Json) -> str:
    if field["multiline"]:
        return _write_page(field["label"], field["value"])
    default = f" [{field['value']}]" if field["value"] and not field["secret"] else ""
    return _read(field["label"] + default, secret=field["secret"]) or field["value"]


def _write_page(label: str, text: str) -> str:
    while True:
        _say(f"{label}:\n{indented(text or '(empty)')}")
        typed = _read("Enter goes on with this, e edits it, and Ctrl+C cancels", secret=False)
        if not typed:
            return text
        if typed.lower() in ("e", "edit"):
            try:
                text = edited(text, os.environ)
            except ParallelError as error:
                _say(str(error))


def _read(label: str, *, secret: bool) -> str:
    if secret:
        import getpass

        return getpass.getpass(visible(f"{label} (hidden): "), sys.stderr).strip()
    _say(f"{label}: ", end="")
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return line.decode(errors="replace").strip()


def _say(text: str, end: str = "\n") -> None:
    print(visible(text), end=end, file=sys.stderr, flush=True)
