"""Claims, conflicts, drift, findings and comments as diagnostics."""

from collections.abc import Iterator
from itertools import groupby

from lsprotocol import types

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.comments import comment_text, placed_comments
from parallel_sidecar.commands.conflicts import conflict_lines, conflict_text, contested_lines
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.fit.drift_search import Drift
from parallel_sidecar.lsp.deck_diagnostics import deck_diagnostics
from parallel_sidecar.lsp.documents import Documents, whole_lines
from parallel_sidecar.protocol.events import ConflictOpened
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.review.ratings import source
from parallel_sidecar.review.whereabouts import Placed
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.hunks import Lines, diff, moved, survivors

SHOWN_LINES = 6
Severity = types.DiagnosticSeverity


def diagnostics(caller: Caller, documents: Documents) -> dict[str, list[types.Diagnostic]]:
    """By URI. A claim on a folder shows on those of its files that are open."""
    tree = caller.tree
    claims = {path for member in caller.board.live() if member.tree == tree.id for path in member.claims}
    conflicts = [found for found in tree.conflicts.open.values() if found.tree == tree.id]
    paths = {path for path in claims if not (tree.root / path).is_dir()}
    paths |= {*caller.buffers, *(conflict.path for conflict in conflicts)}
    found = {documents.uri_of(path): list(_of_claims(caller, documents, path)) for path in paths}
    for conflict in conflicts:
        found[documents.uri_of(conflict.path)].append(_of_conflict(caller, documents, conflict))
    for path, drifts in groupby(caller.workspace.drift.found(tree.id), lambda drift: drift.path):
        found.setdefault(documents.uri_of(path), []).extend(_of_drift(caller, documents, list(drifts)))
    for placed in caller.workspace.whereabouts.of_open_findings(tree, caller.buffers):
        found.setdefault(documents.uri_of(placed.path), []).append(_of_finding(caller, placed))
    for comment, lines in placed_comments(caller):
        said = types.Diagnostic(
            whole_lines(*lines),
            comment_text(caller, comment),
            Severity.Information,
            code="comment",
            source="parallel",
        )
        found[documents.uri_of(comment.path)].append(said)
    for uri, said in deck_diagnostics(caller, documents):
        found.setdefault(uri, []).append(said)
    return {uri: items for uri, items in found.items() if items}


def _of_claims(caller: Caller, documents: Documents, path: str) -> Iterator[types.Diagnostic]:
    claimants, top = caller.board.claimants(caller.tree.id, path), whole_lines(0, 1)
    said = [f"{member.label} claims this file: {one_line(member.task, 80)}" for member in claimants]
    for text in said:
        yield types.Diagnostic(top, text, Severity.Information, code="claim", source="parallel")
    if len(claimants) > 1:
        place = types.Location(documents.uri_of(path), top)
        yield types.Diagnostic(
            top,
            f"{' and '.join(member.label for member in claimants)} claim the same file.",
            Severity.Warning,
            code="claim-overlap",
            source="parallel",
            related_information=[types.DiagnosticRelatedInformation(place, text) for text in said],
        )


def _of_drift(caller: Caller, documents: Documents, drifts: list[Drift]) -> Iterator[types.Diagnostic]:
    """In one file. A line that the human has retyped shows none until it is saved."""
    buffer = caller.buffers.get(drifts[0].path)
    typed = diff(drifts[0].lines, buffer.lines) if buffer else []
    for drift in drifts:
        for lines in survivors(Lines(drift.line, drift.line + 1), typed):
            yield types.Diagnostic(
                whole_lines(*lines),
                caller.workspace.journal.keys.hide(drift.text(caller.board.label)),
                Severity.Warning,
                code="drift",
                source="parallel",
                related_information=list(_definition_of(caller, documents, drift)),
            )


def _definition_of(
    caller: Caller, documents: Documents, drift: Drift
) -> Iterator[types.DiagnosticRelatedInformation]:
    path, line = drift.definition_at
    if buffer := caller.buffers.get(path):
        line = moved(Lines(line, line + 1), diff(buffer.disk, buffer.lines)).start
    if (caller.tree.root / path).is_file():
        place = types.Location(documents.uri_of(path), whole_lines(line, line + 1))
        said = f"Changed by {caller.board.label(drift.changer)}. It was `{drift.misfit.old.signature}`."
        yield types.DiagnosticRelatedInformation(place, visible(said))


def _of_finding(caller: Caller, placed: Placed) -> types.Diagnostic:
    finding = placed.finding
    return types.Diagnostic(
        whole_lines(*placed.lines),
        f"{finding.kind.capitalize()}: {finding.text} ({source(placed.rating, caller.board)})",
        Severity.Warning if placed.rating.origin == "reviewer" else Severity.Information,
        code="finding",
        source="parallel",
        data={"finding": finding.name},
    )


def _of_conflict(caller: Caller, documents: Documents, conflict: ConflictOpened) -> types.Diagnostic:
    lines, document = conflict_lines(caller, conflict), documents.at(conflict.path)
    place = document.line_range(*lines) if document else whole_lines(*lines)
    location = types.Location(documents.uri_of(conflict.path), place)
    related = (f"Changed here by {caller.board.label(author)}" for author in conflict.others)
    return types.Diagnostic(
        place,
        conflict_text(caller.board, conflict) + _both_sides(caller, conflict),
        Severity.Error,
        code="conflict",
        source="parallel",
        related_information=[types.DiagnosticRelatedInformation(location, text) for text in related],
        data={"conflict": conflict.seq},
    )


def _both_sides(caller: Caller, conflict: ConflictOpened) -> str:
    def shown(lines: list[str]) -> str:
        cut = [f"  {line[:200]}" for line in lines[:SHOWN_LINES]] or ["  (no lines)"]
        return "\n".join(cut + [f"  … {len(lines) - SHOWN_LINES} more"] * (len(lines) > SHOWN_LINES))

    try:
        ours, theirs = contested_lines(caller.tree, conflict)
    except ParallelError:
        return ""
    other = "Erased" if conflict.cause == "wiped" else "Refused"
    text = f"\nCurrent:\n{shown(ours)}\n{other}:\n{shown(theirs)}"
    return "" if is_secret(conflict.path) else visible(caller.workspace.journal.keys.hide(text))
