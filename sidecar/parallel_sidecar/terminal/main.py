"""`prl`: reads the arguments, and picks the client. Each is imported late, so that the others start fast."""

import io
import os
import signal
import sys
from pathlib import Path

from parallel_sidecar import __version__
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.terminal import completion, screen
from parallel_sidecar.terminal.headless import run_headless
from parallel_sidecar.terminal.once import run_once

USAGE = """\
usage: prl [--yolo] [--no-update]                    open the hub
       prl attach AGENT [--root DIR]                 follow and steer one agent
       prl COMMAND [ARGUMENT...] [--json] [--yolo]   run a command; prl help lists them
       prl --headless TASK... [--json] [--yolo]      run one agent a task, and wait for all
       prl mcp [--root DIR] [--yolo]                 let an agent join the team, as its MCP server
       prl completion bash|zsh|fish                  print a script that completes prl
       prl demo                                      watch three agents on a sample project
       prl --version

  --json        print the data behind the view
  --yolo        the agents that this call starts run commands without asking
  --no-update   do not look for a newer release
  --agent=ID --model=M --effort=E --image=FILE --worktree[=TASK] --yes
                with --headless: given to every task
  --            ends the flags"""
_FLAGS = {"--headless", "--json", "--yolo", "--no-update", "--version", "--help", "-h"}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # On the way out, the terminal is restored.
    try:
        code = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except (ParallelError, OSError) as error:
        screen.complain(str(error))
        code = 1
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)


def _dispatch(arguments: list[str]) -> int:
    flags, words, literal = _sort(arguments)
    is_headless, as_json, yolo = (flag in flags for flag in ("--headless", "--json", "--yolo"))
    options = list(filter(_is_task_option, words)) if is_headless else []
    words = [word for word in words if word not in options]
    if unknown := list(filter(_looks_like_a_flag, words if is_headless else words[:1])):
        screen.complain(f"There is no flag {unknown[0]}. See prl --help.")
        return 2
    if flags & {"--version", "--help", "-h"}:
        print(__version__ if "--version" in flags else USAGE)
        return 0
    if is_headless:
        return run_headless(words + literal, options, as_json=as_json, yolo=yolo)
    match words + literal:
        case [] if _is_interactive() and not as_json:
            return _open_hub(yolo=yolo, look_for_updates="--no-update" not in flags)
        case []:
            return run_once(["hub"], as_json=as_json, yolo=yolo)
        case ["attach", *rest] if rest and " ".join(rest).lower() not in ("on", "off"):
            return _attach(rest, yolo=yolo)
        case ["completion", *rest]:
            return completion.run(rest, _FLAGS)
        case ["mcp", *rest]:
            return _serve_mcp(rest, yolo=yolo)
        case ["demo"]:
            from parallel_sidecar.terminal.demo.run import run_demo

            return run_demo(yolo=yolo)
        case line:
            return run_once(line, as_json=as_json, yolo=yolo)


def _sort(arguments: list[str]) -> tuple[set[str], list[str], list[str]]:
    """Flags, words, and what follows `--`. In the midst of an unquoted sentence, a flag is just a word."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    given = arguments[:end]
    others = [index for index, word in enumerate(given) if word not in _FLAGS]
    plain = [index for index in others if not _is_task_option(given[index])]
    is_headless = "--headless" in given[: plain[0] if plain else end] or given[-1:] == ["--headless"]
    is_sentence = len(plain) > 1 and not is_headless and given[plain[0]] not in ("attach", "mcp")
    text = range(plain[1], others[-1]) if is_sentence else range(0)
    flags = {word for index, word in enumerate(given) if word in _FLAGS and index not in text}
    words = [word for index, word in enumerate(given) if word not in _FLAGS or index in text]
    return flags, words, arguments[end + 1 :]


def _is_task_option(word: str) -> bool:
    if word.startswith(("--agent=", "--model=", "--effort=", "--worktree=")):
        return " " not in word
    return word in ("--yes", "--worktree") or word.startswith("--image=")


def _looks_like_a_flag(word: str) -> bool:
    return word.startswith("-") and " " not in word


def _is_interactive() -> bool:
    return all(map(os.isatty, (0, 1, 2)))


def _open_hub(*, yolo: bool, look_for_updates: bool) -> int:
    if os.environ.get("PARALLEL_NO_ALT_SCREEN", "0") not in ("", "0") or screen.is_dumb():
        from parallel_sidecar.terminal.attach import run_team

        return run_team(Path.cwd(), yolo=yolo, look_for_updates=look_for_updates)
    from parallel_sidecar.terminal.hub.app import run_hub

    return run_hub(Path.cwd(), yolo=yolo, look_for_updates=look_for_updates)


def _with_root_apart(words: list[str]) -> list[str]:
    return [part for word in words for part in (word.split("=", 1) if word.startswith("--root=") else [word])]


def _serve_mcp(words: list[str], *, yolo: bool) -> int:
    match _with_root_apart(words):
        case []:
            root = "."
        case ["--root", root]:
            pass
        case _:
            screen.complain("Usage: prl mcp [--root DIR] [--yolo]")
            return 2
    if os.isatty(0):
        screen.complain("prl mcp is for another agent to start. Add it to that agent's MCP servers.")
        return 2
    from parallel_sidecar.terminal.mcp import run_mcp

    return run_mcp(Path(root), yolo=yolo)


def _attach(words: list[str], *, yolo: bool) -> int:
    match _with_root_apart(words):
        case [agent] if not agent.startswith("-"):
            root = "."
        case [agent, "--root", root] | ["--root", root, agent]:
            pass
        case _:
            screen.complain("Usage: prl attach AGENT [--root DIR], or prl attach on|off")
            return 2
    if _is_interactive():
        from parallel_sidecar.terminal.attach import run_attach

        return run_attach(Path(root), agent, yolo=yolo)
    from parallel_sidecar.terminal.transcript import print_until_the_end

    return print_until_the_end(Path(root), agent)
