"""Who takes part in an idea: fixed at kickoff, and changed only by the drops in `quota-history/`."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import Document, digest
from parallel_sidecar.deliberation.files.log import now
from parallel_sidecar.deliberation.files.roster import ID
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line

KICKOFF, HISTORY = "quota-kickoff.json", "quota-history"
FLOOR = 2
MAX_PARTICIPANTS = 12


class Quorum(NamedTuple):
    current: list[str]
    known: list[str]
    """With those that were dropped, whose words still count."""
    policy: dict[str, Any] | None = None
    """None for an idea that has no record of its kickoff."""
    revision: int = 0

    @property
    def dropped(self) -> list[str]:
        return [name for name in self.known if name not in self.current]


def read_quorum(deck: Deck, folder: str, prompt: Document) -> Quorum:
    if not (kickoff := deck.json(f"{folder}/{KICKOFF}")):
        return Quorum(listed := _ids(prompt.path, prompt.items("participants")), listed)
    current = known = _ids(f"{folder}/{KICKOFF}", kickoff.get("participants"))
    policy, names = kickoff.get("policy"), [n for n in deck.names(f"{folder}/{HISTORY}") if n[0] != "."]
    for path in (f"{folder}/{HISTORY}/{number:06d}.json" for number in range(1, len(names) + 1)):
        match deck.json(path):
            case {"decision": {"after": after}, "policy": policy}:
                current = _ids(path, after)
                known = list(dict.fromkeys([*known, *current]))
            case _:
                raise ParallelError(f"{path} is missing or damaged, so the quorum is unknown. Restore it.")
    return Quorum(current, known, policy if isinstance(policy, dict) else {}, len(names))


def kickoff_record(slug: str, run: str, participants: Sequence[str], *, drops_automatically: bool) -> str:
    policy = {"enabled": drops_automatically, "scope": "kickoff-and-mid-idea"}
    facts = {"version": 1, "idea": slug, "run_id": run, "revision": 0, "policy": policy}
    return json.dumps(facts | {"participants": participants}, indent=2) + "\n"


def drop_record(slug: str, run: str, quorum: Quorum, causes: Mapping[str, str], usable: int) -> str:
    """`causes` is by participant.

    Its id is a checksum of its compact form, so the order of the keys matters.
    """
    candidates = [{"agent": name, "evidence": _evidence(run, name, causes[name])} for name in sorted(causes)]
    decision = {
        "before": quorum.current,
        "after": [name for name in quorum.current if name not in causes],
        "candidates": candidates,
        "usable_non_facilitators": usable,
        "applied": True,
    }
    batch = {"version": 1, "id": "", "idea": slug, "run_id": run, "prior_revision": quorum.revision}
    batch |= {"policy": quorum.policy, "decision": decision, "recorded_at": now()}
    batch["id"] = f"batch-{digest(json.dumps(batch, separators=(',', ':')))}"
    return json.dumps(batch, indent=2) + "\n"


def _evidence(run: str, name: str, cause: str) -> dict[str, object]:
    return {
        "invocation_id": f"{run}/{name}",
        "adapter": "parallel",
        "rule_id": "parallel-two-failed-attempts",
        "provenance": "supervisor-terminal",
        "eligible": True,
        "reason": "two failed attempts",
        # Other JSON writers escape the rest differently, which would change the checksum.
        "excerpt": re.sub(r"[^ -~]|[<>&]", "?", one_line(cause, 300)) or "failed",
        "observed_at": now(),
    }


def _ids(path: str, names: object) -> list[str]:
    ids = list(dict.fromkeys(str(name).lower() for name in names)) if isinstance(names, list) else []
    if odd := [name for name in ids if not ID.fullmatch(name)]:
        raise ParallelError(f'{path} lists "{one_line(odd[0], 50)}" as a participant, which is no id.')
    if len(ids) > MAX_PARTICIPANTS:
        raise ParallelError(f"{path} lists more than {MAX_PARTICIPANTS} participants, which is the limit.")
    return ids
