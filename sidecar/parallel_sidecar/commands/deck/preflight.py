"""`/preflight`: whether the deck's rules are current, and its participants answer."""

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.deck import participants
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.deliberation import freshness
from parallel_sidecar.deliberation.files.deck import ROSTER, RULES, Deck
from parallel_sidecar.deliberation.files.quorum import FLOOR
from parallel_sidecar.deliberation.files.roster import Participant
from parallel_sidecar.deliberation.freshness import Freshness
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, ListView, Location, Row, Tone, View

SHOWN_CHANGES = 200
_TONES: dict[freshness.State, Tone] = {"breaking": "waiting", "unknown": "warning", "advisory": "warning"}


async def preflight(caller: Caller, text: str | None) -> View:
    flags, rest = split_flags(text or "", ("no-ping", "update", "keep"), ("participants",))
    if rest or flags.keys() >= {"update", "keep"}:
        raise ParallelError("Usage: /preflight [--participants a,b] [--no-ping] [--update | --keep]")
    roster = Deck(caller.tree.disk).roster
    chosen = participants.named(caller, roster, participants.names_in(roster, flags.get("participants", "")))
    if flags.keys() & {"update", "keep"}:
        await _decide(caller, updates="update" in flags)
    rules = await freshness.check(caller.tree)
    causes = None if "no-ping" in flags else await participants.unready(caller, chosen)
    obstacles = [
        *["The rules need your decision."] * (rules.state == "breaking"),
        *[f"Not ready: {', '.join(causes or ())}."] * bool(causes),
        *[f"An idea needs two participants: list them in {ROSTER}, or with --participants."]
        * (len(chosen) < FLOOR),
    ]
    rows = [_rules_row(caller, rules), *(_participant_row(one, causes) for one in chosen)]
    return ListView(
        title="Preflight",
        subtitle=" ".join(obstacles) or ("Ready, but nobody was pinged." if causes is None else "Ready."),
        rows=rows,
        actions=rows[0].actions,
        failed=bool(obstacles) or None,
        data={
            "ready": not obstacles,
            "rules": {"state": rules.state, "text": rules.text, "changes": list(rules.changes)},
            "participants": [
                {
                    "id": one.id,
                    "ready": None if causes is None else one.id not in causes,
                    "cause": (causes or {}).get(one.id),
                }
                for one in chosen
            ],
        },
    )


async def _decide(caller: Caller, *, updates: bool) -> None:
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot decide on the rules for the human.")
    if (found := freshness.freshness(Deck(caller.tree.disk))).state != "breaking":
        raise ParallelError(f"There is nothing to decide. {found.text}")
    await (freshness.update if updates else freshness.keep)(caller.tree)


def _rules_row(caller: Caller, rules: Freshness) -> Row:
    actions = [
        Action(title="Update the rules", command="/preflight --update --no-ping"),
        Action(title="Keep these rules", command="/preflight --keep --no-ping"),
    ]
    lines = [*rules.changes[:SHOWN_CHANGES], *["…"] * (len(rules.changes) > SHOWN_CHANGES)]
    return Row(
        id="/rules",
        label=rules.text,
        state=_TONES.get(rules.state, "done"),
        location=None if rules.state == "absent" else Location(file=str(caller.tree.root / RULES)),
        actions=actions * (rules.state == "breaking"),
        children=[Row(id=f"/rules/{n}", label=one_line(visible(line), 300)) for n, line in enumerate(lines)],
    )


def _participant_row(one: Participant, causes: dict[str, str] | None) -> Row:
    if causes is None:
        return Row(id=one.id, label=f"{one.id}: not pinged", detail=visible(one.choice), state="pending")
    if cause := causes.get(one.id):
        return Row(
            id=one.id, label=f"{one.id}: not ready", detail=one_line(visible(cause), 400), state="error"
        )
    return Row(id=one.id, label=f"{one.id}: ready", detail=visible(one.choice), state="done")


COMMANDS = (
    Command(
        "preflight",
        "Check the Deck Before an Idea",
        "Check that the deck's rules are current, and that its participants answer",
        preflight,
        (Argument("flags", "text", "Flags", asked=False),),
        details="Pings the active roster, or `--participants a,b`; `--no-ping` calls nobody. When the rules "
        "have changed, `--update` takes the new ones and `--keep` keeps the deck's.",
    ),
)
