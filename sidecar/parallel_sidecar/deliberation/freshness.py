"""Whether a deck's `COOPERATION.md` is the current one, by `meta/version.json`."""

import difflib
import json
from typing import Literal, NamedTuple

from parallel_sidecar import __version__
from parallel_sidecar.deliberation.files.deck import RULES, VERSION, Deck
from parallel_sidecar.deliberation.files.document import Document, quoted
from parallel_sidecar.deliberation.files.log import today
from parallel_sidecar.deliberation.rules import SOURCE, rules_checksum, rules_text, version_record
from parallel_sidecar.deliberation.scribe import write
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.tree import Tree

CHANGELOG = f"{FOLDER}/meta/protocol-changelog.md"
_RECORDED, _PACKAGED = "protocolSha256", "packagedProtocolSha256"
State = Literal["absent", "current", "own", "unknown", "advisory", "additive", "synced", "breaking"]


class Freshness(NamedTuple):
    state: State
    text: str
    changes: tuple[str, ...] = ()
    """What an update would do, as lines that begin with `-` or `+`."""


async def check(tree: Tree) -> Freshness:
    """Writes only over a text of Parallel's own that nobody has edited, and then only adds to it."""
    found = freshness(Deck(tree.disk))
    if found.state != "additive":
        return found
    await update(tree)
    return found._replace(state="synced", text=f"{RULES} has gained the rules that were added since.")


def freshness(deck: Deck) -> Freshness:
    if (live := deck.text(RULES)) is None:
        return Freshness("absent", f"There is no {RULES} yet. The first idea writes it.")
    ours, facts = rules_text(deck.transport), deck.json(VERSION) or {}
    if rules_checksum(live) == rules_checksum(ours):
        return Freshness("current", f"{RULES} is current.")
    role, source, recorded, packaged = (
        str(facts.get(key) or "").lower() for key in ("protocolRole", "source", _RECORDED, _PACKAGED)
    )
    if role not in ("source", "consumer") or not (recorded and packaged):
        return Freshness("unknown", f"{VERSION} does not say whether {RULES} is current. It is left alone.")
    if not source.startswith(f"{SOURCE}@"):
        if recorded == packaged:
            return Freshness("current", f"{RULES} is current, says the tool that wrote it.")
        return Freshness("advisory", f"{RULES} differs from that of the tool that wrote it. Update it there.")
    if packaged == rules_checksum(ours):
        return Freshness("own", f"{RULES} is your own version, and Parallel has no newer one.")
    changes = _changes(live, ours)
    if role == "source":
        return Freshness(
            "advisory", f"{RULES} differs from Parallel's, and this deck is its source.", changes
        )
    if not rules_checksum(live) == recorded == packaged:
        return Freshness("breaking", f"Parallel's rules have changed, and {RULES} was edited.", changes)
    if any(line.startswith("-") for line in changes):
        return Freshness("breaking", f"Parallel's rules now change or remove some in {RULES}.", changes)
    return Freshness("additive", f"Parallel's rules now add to those in {RULES}.", changes)


async def update(tree: Tree) -> None:
    """The transport stays, and the changelog gets each line that goes, before it goes."""
    deck = Deck(tree.disk)
    ours = rules_text(deck.transport)
    changes = "\n".join(_changes(deck.text(RULES) or "", ours))
    entry = f"## {today()}: the rules of Parallel {__version__}\n\n{quoted(changes)}"
    await write(tree, CHANGELOG, lambda old: (old or Document("", "# Changes to the rules")).with_end(entry))
    await write(tree, RULES, lambda _: ours)
    await keep(tree)


async def keep(tree: Tree) -> None:
    """Records the deck's text as the one that was chosen over today's."""
    deck = Deck(tree.disk)
    facts = (deck.json(VERSION) or {}) | json.loads(version_record())
    facts[_RECORDED] = rules_checksum(deck.text(RULES) or "")
    await write(tree, VERSION, lambda _: json.dumps(facts, indent=2) + "\n")


def _changes(old: str, new: str) -> tuple[str, ...]:
    before, after = (
        [line for line in text.split("\n") if line.strip() and not line.lower().startswith("**transport:")]
        for text in (old, new)
    )
    return tuple(line for line in [*difflib.unified_diff(before, after, n=0)][2:] if line[0] != "@")
