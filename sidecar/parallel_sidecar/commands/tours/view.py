"""One card of a tour, with its outline, its lines as they lie now, and all that can be done from it."""

import contextlib
import re
from typing import Any

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.tours.subjects import fingerprint_now
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.tours import Card, Ref, Tour, numbered
from parallel_sidecar.protocol.views import Action, Highlight, Location, Stop, TourView
from parallel_sidecar.review.change_tour import as_reply
from parallel_sidecar.review.inert import fenced
from parallel_sidecar.review.quotes import place_of
from parallel_sidecar.review.shelf import card_at
from parallel_sidecar.review.tour_card import NO_TEST_RAN, speaks_of_tests
from parallel_sidecar.tree.disk import FileError
from parallel_sidecar.tree.hunks import Lines

Position = tuple[int, ...]
_COMMIT = re.compile("[0-9a-f]{12}")


def address(number: int, position: Position) -> str:
    return ".".join([f"t{number}", *map(str, position)])


def moves(tour: Tour, at: Position) -> dict[str, Position]:
    """Next and previous stay on one level, but lead on from the ends of a list of answers."""
    *above, own = at
    last = len(card_at(tour, tuple(above)).children)
    onward = (*above, own + 1) if own < last else moves(tour, tuple(above)).get("next") if above else None
    found = {
        "next": onward,
        "previous": (*above, own - 1) if own > 1 else tuple(above),
        "first": (1,),
        "last": (len(tour.cards),),
        "up": tuple(above),
        "down": (*at, 1) if card_at(tour, at).children else None,
    }
    return {name: to for name, to in found.items() if to and to != at}


async def tour_view(caller: Caller, number: int, *, is_opening: bool = False) -> TourView:
    """A diff is costly to capture, so a change tour is compared with its source only when it is opened."""
    workspace = caller.workspace
    tour, at = workspace.shelf.tour(workspace.journal, number), workspace.shelf.tours[number].position
    card, name = card_at(tour, at), address(number, at)
    caller.in_hand.update(any=name, tour=name)
    refs = refs_of(tour, at)
    highlights = [highlight(caller, ref) for ref in refs]
    has_changed = False
    if tour.fingerprint and (is_opening or tour.kind != "change"):
        has_changed = await fingerprint_now(caller, tour) not in ("", tour.fingerprint)
    # A commit stays what it is, and the lines of a deleted file were gone from the start.
    if not (tour.kind == "change" and _COMMIT.fullmatch(tour.command)):
        has_changed |= any(
            not now.location and ref.quote and any(line[:1] != "-" for line in ref.quote.marked)
            for ref, now in zip(refs, highlights, strict=True)
        )
    warnings = ["What it explains has changed since the tour was made."] * has_changed
    warnings += [
        f"Left out: {line}" if not line.startswith("Dropped") else line for line in tour.omitted if at == (1,)
    ]
    warnings += [NO_TEST_RAN] * speaks_of_tests(card)
    return TourView(
        id=f"t{number}",
        title=tour.subject,
        progress=f"{at[0]} of {len(tour.cards)}" + f", answer {'.'.join(map(str, at[1:]))}" * (len(at) > 1),
        outline=[
            Stop(
                number=".".join(map(str, path)),
                title=one.title,
                tone=one.tone,
                depth=len(path) - 1,
                current=path == at,
                command=f"/walk {address(number, path)}",
            )
            for path, one in numbered(tour.cards)
        ],
        heading=card.title,
        label=card.label,
        tone=card.tone,
        authors=card.authors,
        markdown=card_markdown(card) or "(No answer yet.)" * bool(card.question),
        notes=card.notes,
        highlights=highlights,
        moves={move: f"/walk {address(number, to)}" for move, to in moves(tour, at).items()},
        actions=_actions(card, name)
        + [Action(title="Regenerate", command=f"/regenerate {name}")] * has_changed,
        warnings=list(map(visible, warnings)),
        data=tour_data(number, tour),
    )


def refs_of(tour: Tour, at: Position) -> list[Ref]:
    """An answer is about the lines of the card above it."""
    return next((refs for size in range(len(at), 0, -1) if (refs := card_at(tour, at[:size]).refs)), [])


def highlight(caller: Caller, ref: Ref) -> Highlight:
    found = Highlight(
        label=visible(ref.text), captured=list(map(visible, ref.quote.marked)) if ref.quote else []
    )
    with contextlib.suppress(FileError):
        path = caller.tree.disk.resolve(ref.path)
        if (caller.tree.root / path).is_file() and (lines := _lines(ref, caller.lines(path))):
            found.location, found.end = (
                Location(file=str(caller.tree.root / path), line=lines.start),
                lines.end,
            )
            found.label = Ref(path=path, line=ref.line and lines.start + 1, end_line=lines.end).text
    return found


def _lines(ref: Ref, now: list[str]) -> Lines | None:
    if ref.quote:
        return place_of(ref.quote, now)
    if not ref.line:
        return Lines(0, 0)
    return (
        Lines(ref.line - 1, min(max(ref.end_line or 0, ref.line), len(now)))
        if 0 < ref.line <= len(now)
        else None
    )


def card_markdown(card: Card) -> str:
    parts = []
    if card.diagram:
        parts.append(fenced(card.diagram.source, card.diagram.kind))
    if card.comparison:
        rows = [card.comparison.headers, ("---", "---"), *card.comparison.rows]
        parts.append(
            "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
        )
    parts += [card.body, "\n".join(f"- {point}" for point in card.points)]
    parts += [card.source and f"> “{card.source}”", card.why and f"**Why this matters:** {card.why}"]
    return "\n\n".join(filter(None, parts))


def _actions(card: Card, name: str) -> list[Action]:
    return [
        Action(title="Ask…", command=f"/followup {name}", input="Your question"),
        Action(title="Go deeper", command=f"/deeper {name}"),
        *(Action(title=question, command=f"/followup {name} {question}") for question in card.questions),
        Action(title="Rework…", command=f"/rework {name}", input="What should change?"),
        Action(title="Quote to an agent…", command=f"/quote {name}"),
        Action(title="Copy as Markdown", command=f"/tour-copy {name}"),
        Action(title="Save", command=f"/tour-save {name}"),
    ]


def tour_data(number: int, tour: Tour) -> dict[str, Any]:
    facts = {"id": f"t{number}", "kind": tour.kind, "subject": tour.subject, "omitted": tour.omitted}
    facts["warnings"] = [NO_TEST_RAN] * any(speaks_of_tests(card) for _, card in numbered(tour.cards))
    return facts | (
        as_reply(tour.cards) if tour.kind == "change" else {"cards": list(map(_card_data, tour.cards))}
    )


def _card_data(card: Card) -> dict[str, Any]:
    own = card.model_dump(
        mode="json", exclude_none=True, exclude={"children": True, "refs": {"__all__": {"quote"}}}
    )
    return own | {"children": list(map(_card_data, card.children))}
