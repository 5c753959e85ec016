"""A map as Markdown, Mermaid or JSON."""

import json
import re
from collections.abc import Callable

from parallel_sidecar.companions.maps.document import Chart, Record, Source
from parallel_sidecar.review.inert import escape, ticks_round

_SHAPES = {"goal": ("([", "])"), "question": ("{{", "}}"), "decision": ("[[", "]]")}
_ARROWS = {"supports": "==>", "challenges": "--x", "fits": "-.->"}


def as_markdown(chart: Chart, title: str) -> str:
    return f"# {escape(title)}\n\n{outline(chart)}".rstrip() + "\n"


def outline(chart: Chart, top: Record | None = None) -> str:
    """A nested list, of the whole map or of one branch."""
    titles, lines = {record.id: record.title for record in chart.records}, []
    for record, depth in chart.outline(top):
        notes = escape(record.detail).split("\n") if record.detail else []
        for one in chart.relations:
            if one.source == record.id:
                why = f": {one.rationale}" * bool(one.rationale)
                notes.append(escape(f"*{one.kind.capitalize()}* “{titles[one.target]}”{why}"))
        notes += [f"See {', '.join(map(_link, record.sources))}"] * bool(record.sources)
        facts = f" ({', '.join(record.facts)})" * bool(record.facts)
        lines.append(f"{'  ' * depth}- {_no_list(escape(record.title))}{facts}")
        if notes:  # Two spaces keep a line's end.
            lines.append("  \n".join(f"{'  ' * depth}  > {note}" for note in notes))
    return "\n".join(lines)


def as_mermaid(chart: Chart, title: str) -> str:
    """A flowchart, since Mermaid's own mind map has one root and no relations."""
    records = [record for record, _ in chart.outline()]
    names = {record.id: f"n{number}" for number, record in enumerate(records, 1)}  # An id may be a keyword.
    lines = ["flowchart LR", f"accTitle: {_entities(title)}"]
    for record in records:
        opening, closing = _SHAPES.get(record.kind, ("[", "]"))
        label = "<br>".join(map(_entities, filter(None, [record.title, ", ".join(record.facts)])))
        lines.append(f'{names[record.id]}{opening}"{label}"{closing}')
    lines += [f"{names[one.parent]} --- {names[one.id]}" for one in records if one.parent]
    lines += [
        f"{names[one.source]} {_ARROWS[one.kind]}|{one.kind}| {names[one.target]}" for one in chart.relations
    ]
    return "\n  ".join(lines) + "\n"


def as_json(chart: Chart, title: str) -> str:
    return json.dumps(chart.document(), indent=2, ensure_ascii=False) + "\n"


FORMATS: dict[str, Callable[[Chart, str], str]] = {
    "markdown": as_markdown,
    "mermaid": as_mermaid,
    "json": as_json,
}
SUFFIXES = {".md": "markdown", ".mmd": "mermaid", ".json": "json"}


def _link(source: Source) -> str:
    ticks = ticks_round(source.label, 1)
    gap = " " * (len(ticks) > 1)
    is_plain_url = source.url and not re.search(r"[<>]", source.url)
    return f"<{source.url}>" if is_plain_url else f"{ticks}{gap}{source.label}{gap}{ticks}"


def _no_list(title: str) -> str:
    """A title such as "1. Measure" would begin a list of its own."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+*_]+(?: |$)|>))", r"\1\\", title)


def _entities(text: str) -> str:
    """Even in quotes, Mermaid reads HTML, Markdown, formulas, icons and directives."""
    # It finds these even in entities, so an invisible character splits them.
    text = re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)", "\u2060", text)
    return re.sub(r"""[]["#$%&*:;<>\\_`{|}~]""", lambda found: f"#{ord(found[0])};", text)
