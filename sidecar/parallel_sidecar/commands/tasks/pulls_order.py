"""Reads the line of `/pr`."""

import re
from dataclasses import dataclass

from parallel_sidecar.commands.tasks.naming import refuse_late_flag
from parallel_sidecar.errors import ParallelError

FLAGS = {
    "--ready": "Ready for review, not a draft",
    "--ask": "Have its agent draft the text",
    "--yes": "Open it without a question",
    "--base=": "The branch on GitHub to merge into",
    "--template=": "Which template, or none",
    "--body-file=": "Take the body from a file",
    "--link=": "Link a pull request by its number",
    "--push": "Push later work to it",
    "--close": "Close the task, once it is merged on GitHub",
    "--new": "Open another, after one was merged or closed",
}
USAGE = f"Usage: /pr [task] [{'] ['.join(flag + '…' * flag.endswith('=') for flag in FLAGS)}] [title]"
_ALONE = {"--link=", "--close"}
_WORD = re.compile(r"""(?:(--[\w-]+=)(?:"([^"]+)"|'([^']+)'|(\S+))|(\S+))\s*""")


@dataclass
class Order:
    name: str
    flags: dict[str, str]
    title: str


def read_order(text: str) -> Order:
    """The title comes last, so that none of its words is a flag."""
    name, flags, at = "", {}, 0
    while found := _WORD.match(text, at):
        word = found[1] or found[5]
        if not word.startswith("-"):
            if name:
                break
            name = word
        elif word.lower() in FLAGS and bool(found[1]) == word.endswith("="):
            flags[word.lower()] = found[2] or found[3] or found[4] or ""
        else:
            raise ParallelError(f'/pr does not take "{word[:60]}". {USAGE}')
        at = found.end()
    if (alone := _ALONE & flags.keys()) and (len(flags.keys() - {"--yes"}) > 1 or text[at:]):
        raise ParallelError(f"{min(alone).rstrip('=')} goes with nothing else. {USAGE}")
    refuse_late_flag(text[at:], FLAGS, "title")
    return Order(name, flags, text[at:])
