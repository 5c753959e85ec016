"""How commands name an idea, and read their flags."""

import re
from collections.abc import Collection

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.errors import ParallelError

_FLAG = re.compile(r"""--([a-z][a-z-]*)(?:=("[^"]*"|'[^']*'|\S*))?(?:\s+|$)""")
_VALUE = re.compile(r"""("[^"]*"|'[^']*'|[^\s-][^\s,]*(?:,\s*[^\s,]+)*)(?:\s+|$)""")
_LAST_FLAG = re.compile(r"\s(--[a-z][a-z-]*(?:=\S*)?)$")


def idea_names(caller: Caller) -> dict[str, str]:
    return dict.fromkeys(Deck(caller.tree.disk).slugs, "")


def idea_meant(caller: Caller, name: str | None) -> Idea:
    """Without a name, the only one that is open."""
    deck = Deck(caller.tree.disk)
    if name:
        return Idea(deck, deck.slug_named(name))
    ideas = [Idea(deck, slug) for slug in deck.slugs]
    ideas = [idea for idea in ideas if not idea.is_over] or ideas
    if len(ideas) != 1:
        some = ", ".join(idea.slug for idea in ideas[-12:])
        raise ParallelError(
            f"Say which idea: {some}." if ideas else "There is no idea yet. /deliberate starts one."
        )
    return ideas[0]


def split_flags(
    text: str, switches: Collection[str], valued: Collection[str] = ()
) -> tuple[dict[str, str], str]:
    """The flags at either end of a text, and the rest. A leading flag's value may follow a space."""
    flags: dict[str, str] = {}
    known, text = {*switches, *valued}, text.strip()
    while (last := _LAST_FLAG.search(text, max(len(text) - 1000, 0))) and last[1][2:].partition("=")[
        0
    ] in known:
        flags |= split_flags(last[1], switches, valued)[0]
        text = text[: last.start()].rstrip()
    while found := _FLAG.match(text):
        name, value, text = found[1], found[2], text[found.end() :]
        if name not in known:
            listed = ", ".join(f"--{one}" for one in (*switches, *valued)) or "none"
            raise ParallelError(f"There is no flag --{name[:40]} here. There are: {listed}.")
        if name in valued and value is None and (given := _VALUE.match(text)):
            value, text = given[1], text[given.end() :]
        if name in valued and not value:
            raise ParallelError(f"--{name} needs a value, as in --{name}=…")
        flags[name] = value[1:-1] if value and value[0] in "\"'" and value[0] == value[-1] else value or ""
    return flags, text
