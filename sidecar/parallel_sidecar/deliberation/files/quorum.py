"""Who takes part in an idea: fixed at kickoff, and changed only by the drops in `quota-history/`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import Document, Value
from parallel_sidecar.deliberation.files.roster import ID
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line

KICKOFF, HISTORY = "quota-kickoff.json", "quota-history"
ENABLED, SCOPE = "quota_auto_exclude", "quota_auto_exclude_scope"
_THROUGHOUT = "kickoff-and-mid-idea"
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
    names = [name for name in deck.names(f"{folder}/{HISTORY}") if name[0] != "."]
    if not (kickoff := deck.json(f"{folder}/{KICKOFF}")):
        if names:
            raise ParallelError(f"{folder}/{KICKOFF} is missing, so the quorum is unknown. Restore it.")
        return Quorum(listed := _ids(prompt.path, prompt.items("participants")), listed)
    current = known = _ids(f"{folder}/{KICKOFF}", kickoff.get("participants"))
    policy = kickoff.get("policy")
    for path in (f"{folder}/{HISTORY}/{number:06d}.json" for number in range(1, len(names) + 1)):
        match deck.json(path):
            case {"decision": {"after": after}, "policy": policy}:
                current = _ids(path, after)
                known = list(dict.fromkeys([*known, *current]))
            case _:
                raise ParallelError(f"{path} is missing or damaged, so the quorum is unknown. Restore it.")
    return Quorum(current, known, policy if isinstance(policy, dict) else {}, len(names))


def kickoff_record(slug: str, run: str, participants: Sequence[str], *, drops_automatically: bool) -> str:
    policy = {"enabled": drops_automatically, "scope": _THROUGHOUT}
    facts = {"version": 1, "idea": slug, "run_id": run, "revision": 0, "policy": policy}
    return json.dumps(facts | {"participants": participants}, indent=2) + "\n"


def policy_fields(policy: Mapping[str, Any]) -> dict[str, Value]:
    """For the prompt. Parley Deck refuses an idea whose prompt does not repeat the recorded policy."""
    return {ENABLED: policy.get("enabled") is not False, SCOPE: str(policy.get("scope", _THROUGHOUT))}


def _ids(path: str, names: object) -> list[str]:
    ids = list(dict.fromkeys(str(name).lower() for name in names)) if isinstance(names, list) else []
    if odd := [name for name in ids if not ID.fullmatch(name)]:
        raise ParallelError(f'{path} lists "{one_line(odd[0], 50)}" as a participant, which is no id.')
    if len(ids) > MAX_PARTICIPANTS:
        raise ParallelError(f"{path} lists more than {MAX_PARTICIPANTS} participants, which is the limit.")
    return ids
