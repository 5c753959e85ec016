"""The record of a drop in `quota-history/`, in the form that Parley Deck accepts.

That tool refuses unknown keys, and checks a record's id against its own encoding of the record. So the order
of the keys matters.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from parallel_sidecar.deliberation.files.document import compose, digest
from parallel_sidecar.deliberation.files.log import TOOL, Entry, now, today
from parallel_sidecar.deliberation.files.quorum import Quorum, policy_fields
from parallel_sidecar.protocol.text import one_line

RECEIPTS = "quota-applied"
"""A record without a file here, named after its id and holding it, counts there as unfinished."""


def drop_record(
    slug: str, run: str, quorum: Quorum, attempts: Mapping[str, Sequence[Entry]], usable: int
) -> tuple[str, str]:
    """Its id and its text. `attempts` has the last two failures of each participant that goes."""
    policy, after = quorum.policy or {}, [name for name in quorum.current if name not in attempts]
    decision: dict[str, object] = {"before": quorum.current, "after": after}
    batch: dict[str, object] = {}
    if policy.get("enabled") is False:  # Then only the human can have decided it.
        batch["owner"] = {"manual_prompt": _confirmation(slug, policy, after, attempts)}
        decision |= {"usable_non_facilitators": 0, "applied": False}
    else:
        decision["candidates"] = [
            {"agent": name, "evidence": _evidence(slug, run, policy, attempts[name])}
            for name in sorted(attempts)
        ]
        decision |= {"usable_non_facilitators": usable, "applied": True}
    batch |= {"version": 1, "id": "", "idea": slug, "run_id": run, "prior_revision": quorum.revision}
    batch |= {"policy": policy, "decision": decision, "recorded_at": now()}
    batch["id"] = name = f"batch-{digest(json.dumps(batch, separators=(',', ':'), ensure_ascii=False))}"
    return name, json.dumps(batch, indent=2, ensure_ascii=False) + "\n"


def _confirmation(
    slug: str, policy: Mapping[str, Any], after: list[str], attempts: Mapping[str, Sequence[Entry]]
) -> str:
    """The front matter that a person would have written to confirm it."""
    opening = compose({"idea": slug, "participants": after, **policy_fields(policy)}, "").rpartition("---")[0]
    lines = (
        f"excluded: {n} — {_excerpt(tried[-1])} — confirmed {today()}\n" for n, tried in attempts.items()
    )
    return f"{opening}{''.join(lines)}---\n"


def _evidence(slug: str, run: str, policy: Mapping[str, Any], attempts: Sequence[Entry]) -> dict[str, object]:
    first, last = attempts[0], attempts[-1]
    needs_proof = bool(policy.get("trigger"))
    evidence: dict[str, object] = {
        "invocation_id": _invocation(run, last),
        "adapter": TOOL,
        "rule_id": "participant-failure.v1" if needs_proof else "parallel-two-failed-attempts",
        "provenance": "supervisor-terminal",
        "eligible": True,
        "reason": "two failed attempts",
        "excerpt": _excerpt(last),
        "observed_at": last.time,
    }
    if needs_proof:
        tried = [_attempt(run, first, {}), _attempt(run, last, {"retry_of": _invocation(run, first)})]
        facts = {"idea": slug, "agent": last.text("agent"), "step": last.text("step")}
        evidence["failure"] = {**facts, "attempts": tried}
    return evidence


def _attempt(run: str, failure: Entry, link: Mapping[str, str]) -> dict[str, object]:
    return {
        "invocation_id": _invocation(run, failure),
        **link,
        "status": "failed",
        "exit_code": None,
        "validator_reason": "no valid file",
        "observed_at": failure.time,
        "excerpt": _excerpt(failure),
    }


def _invocation(run: str, failure: Entry) -> str:
    return f"{run}/{failure.text('agent')}/{failure.text('turn')}"


def _excerpt(failure: Entry) -> str:
    """Without the characters that JSON writers escape differently."""
    return re.sub(r"[^ -~]|[<>&]", "?", one_line(failure.text("error"), 300)) or "failed"
