"""`/deliberate`: opens an idea, and drives it to its first question."""

import functools

from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.deck import participants
from parallel_sidecar.commands.deck.driving import started
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.deliberation import freshness, kickoff
from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import Value
from parallel_sidecar.deliberation.files.quorum import FLOOR
from parallel_sidecar.deliberation.files.roster import Participant
from parallel_sidecar.deliberation.files.tracks import DELIBERATION, FAST, STANDARD, TRACKS, Track, risk_in
from parallel_sidecar.deliberation.rules import TRANSPORTS
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.sitting import endpoint_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import View

_SWITCHED = {
    "strict": ("strict_gate", True),
    "no-drop": ("quota_auto_exclude", False),
    "no-ste": ("ste_output", False),
}
_SWITCHES = ("yes", "wait", *_SWITCHED)
_VALUED = ("participants", "track", "name", "implementer", "check")


async def deliberate(caller: Caller, line: str) -> View:
    flags, text = split_flags(line, _SWITCHES, _VALUED)
    if not text:
        raise ParallelError("Say what to decide: /deliberate [--participants a,b] [--track …] <idea>")
    return await caller.dialogs.begin(functools.partial(_open, caller, flags, text))


async def _open(caller: Caller, flags: dict[str, str], text: str, dialog: Dialog) -> View:
    async def agree(title: str, body: str, yes: str) -> None:
        if "yes" not in flags:
            await dialog.confirm(title, body, yes, "--yes")

    tree, team = caller.tree, caller.workspace.team
    options: dict[str, Value] = dict(_SWITCHED[flag] for flag in flags if flag in _SWITCHED)
    options |= {"checks": flags["check"]} if "check" in flags else {}
    track, risk = _track(flags, text)
    if risk and track is not DELIBERATION:
        await agree(
            f"Take the {track.name} track?", f"The idea calls for the deliberation track: {risk}.", "Take it"
        )
        options["track_lowered"] = f"by the user, although {risk}"
    chosen = await participants.choose(caller, dialog, Deck(tree.disk).roster, flags.get("participants", ""))
    if not (tree.git.checkout and (await tree.git.head()).commit):
        body = "It can be decided here, but building it needs a git repository with a commit."
        await agree("Go on without a commit to build on?", body, "Go on")
    excluded: dict[str, str] = {}
    rules = None if track is FAST else freshness.freshness(Deck(tree.disk))
    if rules and rules.state == "breaking":
        await agree("Go on with the deck's rules?", f"{rules.text} /preflight shows the change.", "Go on")
    if rules:
        excluded = await participants.unready(caller, chosen)
        chosen = [one for one in chosen if one.id not in excluded]
    causes = " ".join(f"{name} is not ready: {cause}" for name, cause in excluded.items())
    if len(chosen) < FLOOR:
        raise ParallelError(f"{causes} That leaves fewer than two participants, so nothing was started.")
    if excluded:
        await agree(f"Go on without {', '.join(excluded)}?", causes, "Leave them out of this idea")
    labels = {endpoint_of(team, caller.seat, one).model for one in chosen}
    if len(labels) == 1:
        body = f"All participants are {labels.pop()}, and one model playing a committee is still one opinion."
        await agree("Deliberate with one model?", body, "Go on anyway")
    options |= _implementer(flags, chosen)
    rules = rules and await freshness.check(tree)
    await kickoff.make_deck(tree, TRANSPORTS[0])
    scribe = Scribe(tree, slug := kickoff.free_slug(Deck(tree.disk), flags.get("name") or text))
    await kickoff.open_idea(scribe, kickoff.Opening(text, chosen, track.name, options, excluded))
    drive = caller.workspace.decks.deliberations.drive(tree, slug, caller.seat)
    why = f", since {risk}" * (bool(risk) and "track" not in flags)
    said = f"Opened {slug} with {', '.join(one.id for one in chosen)}, on the {track.name} track{why}."
    said += f" {rules.text}" if rules and rules.state in ("synced", "advisory") else ""
    if (wished := Deck(tree.disk).roster.implementer) and wished not in (one.id for one in chosen):
        said += f' The default implementer, "{one_line(visible(wished), 40)}", is no participant.'
    return await started(caller, drive, said, waits="wait" in flags)


def _track(flags: dict[str, str], text: str) -> tuple[Track, str]:
    """With the reason for the strictest, if there is one."""
    word = risk_in(text)
    risk = "its gate is strict" if "strict" in flags else f'it speaks of "{word}"' * bool(word)
    if (name := flags.get("track", "").lower()) and name not in TRACKS:
        raise ParallelError(f"--track is one of {', '.join(TRACKS)}.")
    return TRACKS.get(name, DELIBERATION if risk else STANDARD), risk


def _implementer(flags: dict[str, str], chosen: list[Participant]) -> dict[str, Value]:
    if not (wanted := flags.get("implementer", "").lower()):
        return {}
    if not (
        found := next((one for one in chosen if wanted in (one.id, one.choice.lower(), one.adapter)), None)
    ):
        raise ParallelError(f"--implementer is one of {', '.join(one.id for one in chosen)}.")
    return {"implementer": found.id}


COMMANDS = (
    Command(
        "deliberate",
        "Deliberate on a Hard Change",
        "Have several models agree on a change, then build and review it",
        deliberate,
        (Argument("idea", "text", "What should they decide?", required=True),),
        details="Before the idea: `--participants a,b` (models, external agents or ids of the roster), "
        '`--track fast|standard|deliberation`, `--name`, `--implementer id`, `--check="command"`, `--strict` '
        "(close only on a review without findings), `--no-drop` (ask before dropping a participant), "
        "`--no-ste` (no "
        "plain-English rules), `--yes`, and `--wait` (return at the first question).",
    ),
)
