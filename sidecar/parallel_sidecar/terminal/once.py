"""`prl COMMAND`: runs one line of the table, and prints its view."""

import os
import shlex
import sys
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import next_steps, visible, with_pieces
from parallel_sidecar.terminal import screen, steps
from parallel_sidecar.terminal.client import Client

_MAKE_A_TOUR = ("/tour", "/understand", "/regenerate")
_WAIT = (*_MAKE_A_TOUR, "/review", "/diff", "/finish", "/pr", "/screenshots")


def run_once(words: list[str], *, as_json: bool, yolo: bool) -> int:
    # A script must get an error where a human would get a question.
    client = Client(Path.cwd(), terminal=True, yolo=yolo, steps=os.isatty(0) and os.isatty(2))
    pieces: list[Json] = []
    client.handlers["parallel/document"] = pieces.append
    line = _line(client, words)
    name = "".join(line.lower().split()[:1])
    view = _wait_for(client, line) if name in _WAIT else client.run(line)
    while view["kind"] == "step":
        line = steps.ask(view)
        view = _wait_for(client, line) if name in _WAIT else client.run(line)
    if name in ("/open", "/shell") and not as_json:  # Their output is a path, for scripts.
        for remark in view.get("data", {}).get("remarks", []):
            print(visible(remark), file=sys.stderr, flush=True)
    if name == "/shell" and os.isatty(0) and not as_json:
        os.chdir(view["data"]["worktree"])
        os.execvp(view["data"]["shell"], [view["data"]["shell"]])
    if view["kind"] == "tour" and name in _MAKE_A_TOUR and not as_json:
        view = _whole(client, view)
    if not as_json:
        screen.show(view)
    if "stream" in view:
        _stream(client, pieces, is_shown=not as_json)
        view = with_pieces(view, pieces)
    if "error" in view:
        raise ParallelError(view["error"])
    if as_json:
        screen.show_json(view.get("data", view))
    else:
        screen.offer([(title, _for_a_shell(line) + rest) for title, line, rest in next_steps(view)])
        screen.show_qr(view)  # Last, so that all of it stays on a small screen.
    return 1 if view.get("failed") else 0


def _wait_for(client: Client, line: str) -> Json:
    """The sidecar cancels the errand when its client leaves."""
    status = screen.StatusLine()

    def report(state: Json) -> None:
        for errand in state["errands"][-1:]:
            status.show(f"{errand['title']}: {errand['progress'] or 'starting'} (Ctrl+C cancels)")

    client.handlers["parallel/state"] = report
    try:
        return client.run(line)
    except KeyboardInterrupt:
        status.clear()
        screen.complain("Cancelled.")
        raise
    finally:
        status.clear()
        del client.handlers["parallel/state"]


def _whole(client: Client, card: Json) -> Json:
    markdown = client.run(f"/tour-copy {card['id']}")["clipboard"].rstrip("\n")
    actions = [
        {"title": "Walk it", "command": f"/walk {card['id']}"},
        {"title": "Save", "command": f"/tour-save {card['id']}"},
    ]
    return {"kind": "document", "markdown": markdown, "actions": actions}


def _stream(client: Client, pieces: list[Json], *, is_shown: bool) -> None:
    shown = 0
    try:
        while not (shown and pieces[shown - 1]["done"]):
            while shown == len(pieces):
                client.receive()
            print(visible(pieces[shown]["text"]) * is_shown, end="", flush=True)
            shown += 1
    finally:
        print(end="\n" * is_shown, flush=True)


def _for_a_shell(line: str) -> str:
    """A line can end in a model's words, which the shell must not read."""
    words = line.removeprefix("/").split(" ")
    if all(shlex.quote(word) == word for word in words):
        return " ".join(["prl", *words])
    return shlex.join(["prl", *line.removeprefix("/").split(" ", 2)])


def _line(client: Client, words: list[str]) -> str:
    """A bare word is a command, so that a typo starts no agent. A quoted sentence is a task, unless it begins
    with a command's name."""
    first, *rest = words[0].split() or [""]
    is_line = first.startswith(("/", "@")) or (bool(rest) and not _is_command(client, first))
    # The shell has taken the quotes that tell a check from the prompt after it.
    words = [f"--check={shlex.quote(word[8:])}" if word.startswith("--check=") else word for word in words]
    words = [
        shlex.quote(word) if before == "--check" and " " in word else word
        for before, word in zip(["", *words], words, strict=False)
    ]
    return ("" if is_line else "/") + " ".join(words)


def _is_command(client: Client, word: str) -> bool:
    return any(word.lower() == command["name"] for command in client.request("parallel/commands")["commands"])
