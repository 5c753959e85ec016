"""`prl completion`: the shells' scripts, and the answers to what they ask."""

import contextlib
import json
import re
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import link
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.terminal.client import Client

# Each passes the line up to the cursor, and gets a value, a tab and a description on each line.
SCRIPTS = {
    "bash": r"""_prl() {
  local line=${COMP_LINE:0:COMP_POINT} value rest quoted
  local word=${line##*[[:space:]]}
  local kept=$((${#word} - ${#2}))  # bash replaces only what follows the last : or =
  COMPREPLY=()
  ((kept >= 0)) || return
  while IFS=$'\t' read -r value rest; do
    printf -v quoted %q "${value:kept}"
    [[ $value == *[/=] ]] || quoted+=' '
    COMPREPLY+=("$quoted")
  done < <(prl completion for -- "$line" 2>/dev/null)
}
complete -o nospace -F _prl prl""",
    "zsh": r"""_prl() {
  local value detail
  local -a whole partial
  prl completion for -- "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null | while IFS=$'\t' read -r value detail; do
    if [[ $value == *[/=] ]]; then
      partial+=("$value")
    else
      whole+=("${${value//\\/\\\\}//:/\\:}${detail:+:$detail}")
    fi
  done
  compadd -S '' -a partial
  _describe prl whole
}
compdef _prl prl""",
    "fish": """complete --command prl --no-files --keep-order \\
  --arguments '(prl completion for -- (commandline --current-process --cut-at-cursor)[-1] 2>/dev/null)'""",
}
_OWN_COMMANDS = {
    "completion": "Print a script that completes prl",
    "mcp": "Let an agent join the team, as its MCP server",
    "demo": "Watch three agents on a sample project",
}


def run(words: list[str], flags: set[str]) -> int:
    match words:
        case [shell] if shell in SCRIPTS:
            print(SCRIPTS[shell])
        case ["for", line]:
            for value, detail in _values(line, flags).items():
                if value.isprintable():
                    print(f"{value}\t{visible(one_line(detail, 80))}")
        case _:
            raise ParallelError(f"Usage: prl completion {'|'.join(SCRIPTS)}")
    return 0


def _values(line: str, flags: set[str]) -> dict[str, str]:
    *before, last = re.split(r"\s+", line.lstrip())
    before = [word for word in before[1:] if word not in flags]
    if before == ["completion"]:
        own = dict.fromkeys(SCRIPTS, "")
    else:
        own = dict.fromkeys(sorted(flags), "") if last.startswith("-") else {} if before else _OWN_COMMANDS
    served = _ask_the_sidecar(" ".join([*before, last]))
    if served is None and not before:
        own = json.loads(Path(__file__).with_name("commands.json").read_bytes()) | own
    return (served or {}) | {value: detail for value, detail in own.items() if value.startswith(last)}


def _ask_the_sidecar(line: str) -> dict[str, str] | None:
    """None if there is none. Pressing Tab starts nothing."""
    with contextlib.suppress(ParallelError):
        if socket := link.join(Path.cwd().resolve()):
            items = Client(socket, terminal=True).request("parallel/complete", line=line)["items"]
            return {item["text"]: item["detail"] for item in items}
    return None
