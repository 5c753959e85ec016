"""The `COOPERATION.md` of a deck that Parallel makes, and its record in `meta/version.json`."""

import json
import re

from parallel_sidecar import __version__
from parallel_sidecar.deliberation.files.document import digest

TRANSPORTS = ("local-dir", "github-pr", "gitlab-mr")
SOURCE = "parallel"
_RULES = """\
# How ideas are decided here

**Transport:** `{transport}`

Several models decide on a hard change, then one builds it and the others review it. The layout follows \
the Parley
Deck protocol. These files are the whole record, and they are in English.

## An idea's files

Each idea has a folder in `ideas/`.

| File | Who writes it | What it is |
|---|---|---|
| `00-prompt.md` | Whoever starts the idea | The problem, the track and the participants |
| `round-01/<id>.md` | Each participant | An analysis, written without the others' |
| `round-02/<id>.md` and later | Each participant | An answer to each of the others |
| `consensus.md` | The drafter, and then each signer | The decisions, with contradictions and blind spots |
| `FINAL.md` | The drafter | The plan. It never changes; a revision is a new idea |
| `IMPLEMENTATION.md` | The implementer | The work so far, and each fix-up cycle |
| `review/round-NN/<id>.md` | Each reviewer | Attempts to break the work, and findings |
| `review/consensus.md` | The implementer, and then each signer | What becomes of each finding |

`agents.toml` lists the participants, `inbox/` holds questions and the user's answers, and `runs/` holds logs.

## Rules

- An idea needs two participants or more. Nobody reviews their own work.
- Write only your own file, and sign only for yourself. Never change a filed round.
- Silence is not acceptance. A BLOCK holds until its author accepts, or the user overrules it.
- A participant that fails a step twice is dropped, if two others remain. Its BLOCK and its findings \
still hold.
- Implementation waits for the user's approval. So does anything that leaves the machine.
- Review and fix-up repeat until no fix is agreed. A spent budget halts an idea, and never completes it.

## A sign-off

Add it after the heading Signoffs. A reservation needs notes, and a BLOCK needs a counter-proposal too.

    ### Signoff: <id> — YYYY-MM-DD
    Status: ✅ ACCEPT, 🟡 ACCEPT-WITH-RESERVATIONS or ❌ BLOCK
    Notes: …
    Counter-proposal: …
"""


def rules_text(transport: str) -> str:
    return _RULES.format(transport=transport)


def rules_checksum(text: str) -> str:
    """Without the transport, which is each deck's own choice, and however an editor has spaced it."""
    return digest(" ".join(re.sub(r"(?im)^\*\*Transport:\*\*.*", "", text).split()))


def version_record() -> str:
    checksum = rules_checksum(_RULES)
    facts = {"protocolRole": "consumer", "schemaVersion": 1, "source": f"{SOURCE}@{__version__}"}
    return (
        json.dumps(facts | {"protocolSha256": checksum, "packagedProtocolSha256": checksum}, indent=2) + "\n"
    )
