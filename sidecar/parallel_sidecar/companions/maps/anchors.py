"""Finds a linked line again after its file has changed."""

from parallel_sidecar.companions.maps.document import Chart, Record, Source
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.review.quotes import place_of, quote_of
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import text_lines
from parallel_sidecar.tree.tree import Tree

KEPT_CHARS = 120
"""Of each line."""


def drop(chart: Chart, record: Record, tree: Tree) -> None:
    """For those of its sources that have no anchor yet."""
    for source in record.sources:
        if source.path and source.line and not is_secret(source.path):
            try:
                hold(chart, record, source, text_lines(tree.disk.read(source.path)))
            except ParallelError:  # A folder, or too large: the link keeps its number.
                continue


def hold(chart: Chart, record: Record, source: Source, lines: list[str]) -> None:
    if source.line and source.line <= len(lines) and source.label not in chart.anchors.get(record.id, {}):
        quote = quote_of(_cut(lines), Lines(source.line - 1, source.line))
        chart.anchors.setdefault(record.id, {})[source.label] = quote


def line_now(chart: Chart, record: Record, source: Source, lines: list[str]) -> int | None:
    """From zero. None if the line itself has changed."""
    if not (quote := chart.anchors.get(record.id, {}).get(source.label)):
        return (source.line or 1) - 1
    place = place_of(quote, _cut(lines))
    return place.start if place else None


def _cut(lines: list[str]) -> list[str]:
    return [line[:KEPT_CHARS] for line in lines]
