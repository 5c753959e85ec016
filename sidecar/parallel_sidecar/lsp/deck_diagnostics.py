"""A deliberation's protocol faults, in its files, and its review findings, on the code."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsprotocol import types

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.lsp.documents import Documents, whole_lines
from parallel_sidecar.protocol.text import clip, visible
from parallel_sidecar.tree.buffers import Buffer

if TYPE_CHECKING:
    from parallel_sidecar.deliberation.survey import Sighting

Severity = types.DiagnosticSeverity
_SEVERITIES = {
    "CRITICAL": Severity.Error,
    "MAJOR": Severity.Warning,
    "MINOR": Severity.Information,
    "NIT": Severity.Information,
}
_NONE_OPEN: dict[str, Buffer] = {}


def deck_diagnostics(caller: Caller, documents: Documents) -> Iterator[tuple[str, types.Diagnostic]]:
    """Each after its URI."""
    if not (deliberations := caller.workspace.decks.loaded):
        return
    survey, hide = deliberations.survey, caller.workspace.journal.keys.hide
    for fault in survey.faults.get(caller.tree.id, ()):
        place, text = whole_lines(fault.line, fault.line + 1), visible(hide(fault.text))
        yield (
            documents.uri_of(fault.path),
            types.Diagnostic(place, text, Severity.Error, code="protocol", source="parallel"),
        )
    for sightings in survey.sightings.values():
        for one in sightings:
            # Once a worktree is open in an editor, its own client shows them.
            if one.tree is caller.tree or (one.deck is caller.tree and not one.tree.buffers.all()):
                yield from _of_finding(caller, documents, one)


def _of_finding(
    caller: Caller, documents: Documents, one: "Sighting"
) -> Iterator[tuple[str, types.Diagnostic]]:
    finding, path, is_here = one.finding, one.remark.path or "", one.tree is caller.tree
    buffers, name = caller.buffers if is_here else _NONE_OPEN, (one.tree.id, finding.path, finding.name)
    if not (lines := caller.workspace.whereabouts.of(one.remark, one.tree, buffers, name)):
        return
    review = types.Location(
        (one.deck.root / finding.path).as_uri(), whole_lines(finding.line, finding.line + 1)
    )
    text = f"{finding.severity}: {finding.title} ({finding.name} in {one.slug})\n{clip(finding.text, 1000)}"
    yield (
        documents.uri_of(path) if is_here else (one.tree.root / path).as_uri(),
        types.Diagnostic(
            whole_lines(*lines),
            visible(caller.workspace.journal.keys.hide(text.strip())),
            _SEVERITIES[finding.severity],
            code="deck-finding",
            source="parallel",
            related_information=[
                types.DiagnosticRelatedInformation(review, f"The review of {finding.agent}")
            ],
        ),
    )
