"""Making a deck, and opening an idea in it."""

import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from parallel_sidecar.deliberation.files import quorum
from parallel_sidecar.deliberation.files.deck import IDEAS, PROMPT, ROSTER, RULES, VERSION, Deck
from parallel_sidecar.deliberation.files.document import Document, Value, compose
from parallel_sidecar.deliberation.files.log import today
from parallel_sidecar.deliberation.files.roster import Participant, read_roster
from parallel_sidecar.deliberation.rules import rules_text, version_record
from parallel_sidecar.deliberation.scribe import Scribe, write
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.tree import Tree

_ROSTER = """\
# Who can take part. /deliberate --participants adds entries such as:
#   [roster.gpt-1]       adapter = "parallel"   model = "openai:gpt-5"
#   [roster.claude-1]    adapter = "claude"

[defaults.loop]  # For each idea. 0 is no limit.
max_driver_steps = 200
max_wall_clock_ms = 7200000
max_cost_usd = 0
"""


class Opening(NamedTuple):
    text: str
    participants: Sequence[Participant]
    track: str
    options: Mapping[str, Value]
    """Further front matter."""
    excluded: Mapping[str, str]
    """Those that did not answer, each with the cause."""


async def make_deck(tree: Tree, transport: str) -> list[str]:
    """Adds the files that are missing, and returns them."""
    deck = Deck(tree.disk)
    files = {RULES: rules_text(transport), ROSTER: _ROSTER}
    if deck.text(RULES) is None:
        files |= {
            VERSION: version_record(),
            f"{FOLDER}/meta/protocol-changelog.md": "# Changes to the rules\n",
        }
    missing = {path: text for path, text in files.items() if deck.text(path) is None}
    for path, text in missing.items():
        await _add(tree, path, text)
    return list(missing)


async def _add(tree: Tree, path: str, text: str) -> None:
    await write(tree, path, lambda current: current or text)


async def enrol(tree: Tree, participants: Sequence[Participant]) -> None:
    def extended(current: Document | None) -> str:
        text = current.text if current else ""
        known = read_roster(ROSTER, text).participants
        tables = [one.as_toml() for one in participants if one.id not in known]
        text = "\n\n".join([text.rstrip(), *tables]).lstrip() + "\n" if tables else text
        read_roster(ROSTER, text)
        return text

    await write(tree, ROSTER, extended)


def free_slug(deck: Deck, text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:400]).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain)[:5])[:48].rstrip("-") or "idea"
    taken = {*map(str.lower, deck.names(IDEAS)), *deck.notes, *deck.runs}
    return next(s for s in (stem if n == 1 else f"{stem}-v{n}" for n in itertools.count(1)) if s not in taken)


async def open_idea(scribe: Scribe, opening: Opening) -> None:
    """The prompt is written last, so that a crash leaves no idea without its quorum."""
    slug, names = scribe.slug, [one.id for one in opening.participants]
    if len(names) < quorum.FLOOR:
        raise ParallelError("A deliberation needs two participants or more: one opinion is no consensus.")
    run = scribe.run.rpartition("/")[2]
    scribe.log("run.created", participants=names)
    await enrol(scribe.tree, opening.participants)
    drops = bool(opening.options.get(quorum.ENABLED, Deck(scribe.tree.disk).roster.drops_automatically))
    record = quorum.kickoff_record(slug, run, names, drops_automatically=drops)
    await scribe.file(f"{IDEAS}/{slug}/{quorum.KICKOFF}", lambda _: record)
    fields: dict[str, Value] = {"idea": slug, "author": "user", "created": today(), "track": opening.track}
    fields |= {"participants": names, "status": "round-01", **opening.options}
    fields |= quorum.policy_fields({"enabled": drops})
    if opening.excluded:
        causes = {
            name: one_line(re.sub(r"[,\[\]\"]", " ", why), 120) for name, why in opening.excluded.items()
        }
        fields["excluded"] = [f"{name} — {why} — confirmed {today()}" for name, why in causes.items()]
    prompt = Document("", f"## Problem / idea\n\n{opening.text}")
    for title in ("Constraints", "Non-goals"):
        prompt = prompt if prompt.section(title) else prompt.with_section(title, "None given.")
    await scribe.file(f"{IDEAS}/{slug}/{PROMPT}", lambda _: compose(fields, prompt.text))
