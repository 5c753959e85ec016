"""The blocks under one card's heading in a `.tour.md` file, written and read."""

import re
from collections.abc import Collection

from parallel_sidecar.protocol.text import visible, well_formed
from parallel_sidecar.protocol.tours import Card, Comparison, Diagram, Ref
from parallel_sidecar.review import inert

SELF_NAMING = ("notes", "source", "why", "refs")
"""The blocks that nobody would write for another purpose."""
MAX_LINE = 999_999_999
POINTS_MARK = "<!-- points -->"
NOTES_START, NOTES_END = "<details><summary>Notes</summary>", "</details>"

NO_TEST_RAN = "No test was run for this tour. Take nothing here as a result."
_TESTS_RAN = re.compile(r"(?i)\b(tests?|suite|checks?)\b[^.]{0,40}\b(pass(e[sd]|ing)?|ran|were run|green)\b")
_WARNINGS = {"risk": "⚠ ", "uncertainty": "⚠ "}
_STAR = re.compile(r"(?<!\\)()(\\*+)(\*)")
_LABEL = re.compile(r"\*\*(.+)\*\*")
_DIAGRAM = re.compile(r"(?i)(?:`++|~++) *+(text|mermaid)")
_RULE = re.compile(r"\|(?: *+:?-++:? *+\|){2}")
_POINT = re.compile(r"[-*+][ \t]++(.+)")
_SOURCE = re.compile(r'(?i)> Source: [“"](.+)[”"]')
_WHY = re.compile(r"(?i)> \*\*Why this matters:\*\* (.+)")
_REFS = re.compile(r"(?i)Refs: ++(`.*)")
_REF = re.compile(r"(.+?)(?::(?:([1-9][0-9]{0,8})(?:-([0-9]{1,9}))?)?)?")


def tidy(card: Card) -> Card:
    """The normal form, which saving and opening leave as it is."""
    diagram, table = card.diagram, card.comparison
    drawing = _block(diagram.source).strip("\n") if diagram else ""
    return Card(
        title=flat(card.title),
        label=flat(card.label),
        tone=card.tone,
        form=card.form,
        question=flat(card.question),
        questions=flat_list(card.questions),
        diagram=Diagram(kind=diagram.kind, source=drawing) if diagram and drawing else None,
        comparison=Comparison(headers=_pair(table.headers), rows=list(map(_pair, table.rows)))
        if table
        else None,
        body=_block(card.body).strip(),
        points=flat_list(card.points),
        notes=_block(card.notes).strip(),
        source=flat(card.source),
        why=flat(card.why),
        refs=list({ref_text(ref): ref for ref in map(_tidy_ref, card.refs) if is_inside(ref.path)}.values()),
        authors=flat_list(card.authors),
        children=list(map(tidy, card.children)),
    )


def speaks_of_tests(card: Card) -> bool:
    """As if they had run. It knows English alone."""
    return bool(_TESTS_RAN.search(" ".join([card.title, card.body, card.why, card.notes, *card.points])))


def flat(text: str) -> str:
    return " ".join(_block(text).split())


def flat_list(texts: list[str]) -> list[str]:
    return list(filter(None, map(flat, texts)))


def unbroken(name: str) -> str:
    """On one line, with every space kept, as a path needs."""
    return _block(name + ".")[:-1].replace("\n", r"\n")


def is_inside(path: str) -> bool:
    parts = re.split(r"[/\\]", path)
    return bool(parts[0] and path.strip()) and ".." not in parts


def _block(text: str) -> str:
    # To JavaScript, U+FEFF is a space, and U+2028 and U+2029 end a line.
    text = visible(re.sub("[\u2028\u2029]", "\n", well_formed(text).replace("\ufeff", "")))
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _pair(cells: tuple[str, str]) -> tuple[str, str]:
    return flat(cells[0]), flat(cells[1])


def _tidy_ref(ref: Ref) -> Ref:
    line = ref.line if ref.line and 0 < ref.line <= MAX_LINE else None
    end_line = ref.end_line if line and ref.end_line and line < ref.end_line <= MAX_LINE else None
    return Ref(path=unbroken(ref.path), line=line, end_line=end_line, quote=ref.quote)


def blocks_of(card: Card) -> dict[str, str]:
    """Those that a tidy card has, by the names in `fields`, in their order."""
    label = _STAR.sub(inert.add_backslash, inert.escape(card.label))
    blocks = {
        "label": label and f"**{_WARNINGS.get(card.tone, '')}{label}**",
        "diagram": inert.fenced(card.diagram.source, card.diagram.kind) if card.diagram else "",
        "comparison": _table(card.comparison) if card.comparison else "",
        "body": inert.escape(card.body),
        "points": "\n".join(f"- {inert.escape(point)}" for point in card.points),
        "notes": card.notes and f"{NOTES_START}\n\n{inert.escape(card.notes)}\n\n{NOTES_END}",
        "source": card.source and f"> Source: “{inert.escape(card.source)}”",
        "why": card.why and f"> **Why this matters:** {inert.escape(card.why)}",
        "refs": "Refs: " + ", ".join(_as_code(ref_text(ref)) for ref in card.refs) if card.refs else "",
    }
    return {name: block for name, block in blocks.items() if block}


def ref_text(ref: Ref) -> str:
    """A last colon keeps the end of a name such as `log:12` from being read as a line."""
    return ref.text + ":" * (_ref(ref.text).path != ref.path)


def _table(table: Comparison) -> str:
    rows = [table.headers, ("---", "---"), *table.rows]
    return "\n".join(f"| {inert.escape_cell(left)} | {inert.escape_cell(right)} |" for left, right in rows)


def _as_code(text: str) -> str:
    marks, gap = inert.ticks_round(text, 1), " " * (text != text.strip("` "))
    return f"{marks}{gap}{text}{gap}{marks}"


def read_blocks(card: Card, lines: list[str], fields: Collection[str]) -> None:
    """Fills in a card. Whatever is not one of the named blocks is its body, so a hand edit loses nothing."""
    rest = _Rest(lines)
    if "label" in fields and (bold := _LABEL.fullmatch(rest.first())):
        label = bold[1].removeprefix(_WARNINGS.get(card.tone, ""))
        card.label = inert.unescape(_STAR.sub(inert.remove_backslash, label))
        rest.take(0, 1)
    if "diagram" in fields:
        card.diagram = _take_diagram(rest)
    if "comparison" in fields:
        card.comparison = _take_comparison(rest)
    if "notes" in fields:
        card.notes = _take_notes(rest)
    if "refs" in fields and (last := rest.last(_REFS)) and (refs := _refs(last[1][1])):
        card.refs = refs
        rest.take(last[0], last[0] + 1)
    if "why" in fields:
        card.why = _take_line(rest, _WHY)
    if "source" in fields:
        card.source = _take_line(rest, _SOURCE)
    if "points" in fields:
        card.points = _take_points(rest, after_body="body" in fields)
    card.body = inert.unescape("\n".join(rest.lines).strip())


class _Rest:
    """The lines of a card that no block has taken yet."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = list(lines)
        code = {number for fence in inert.fences(lines) for number in fence}
        self.prose = ["" if number in code else line for number, line in enumerate(lines)]

    def first(self) -> str:
        self.take(0, next((number for number, line in enumerate(self.lines) if line), 0))
        return self.lines[0] if self.lines else ""

    def last(self, pattern: re.Pattern[str]) -> tuple[int, re.Match[str]] | None:
        found = ((n, pattern.fullmatch(self.prose[n])) for n in reversed(range(len(self.prose))))
        return next(((number, match) for number, match in found if match), None)

    def take(self, start: int, end: int) -> list[str]:
        taken = self.lines[start:end]
        if 0 < start < end < len(self.lines) and not self.lines[start - 1] and not self.lines[end]:
            end += 1  # One blank line is enough between what is left.
        del self.lines[start:end], self.prose[start:end]
        return taken


def _take_diagram(rest: _Rest) -> Diagram | None:
    opening = _DIAGRAM.fullmatch(rest.first())
    if not opening or 0 not in (fence := next(inert.fences(rest.lines), range(0))):
        return None
    source = "\n".join(rest.take(0, fence.stop)[1:-1])
    return Diagram(kind="text" if opening[1].lower() == "text" else "mermaid", source=source)


def _take_comparison(rest: _Rest) -> Comparison | None:
    rest.first()
    rows = []
    for line in rest.lines:
        cells = re.split(r"(?<!\\)\|", line)
        if len(cells) != 4 or cells[0] or cells[3]:
            break
        rows.append((inert.unescape_cell(cells[1].strip()), inert.unescape_cell(cells[2].strip())))
    if len(rows) < 2 or not _RULE.fullmatch(rest.lines[1]):
        return None
    rest.take(0, len(rows))
    return Comparison(headers=rows[0], rows=rows[2:])


def _take_notes(rest: _Rest) -> str:
    start = rest.prose.index(NOTES_START) if NOTES_START in rest.prose else len(rest.prose)
    if NOTES_END not in rest.prose[start:]:
        return ""
    lines = rest.take(start, rest.prose.index(NOTES_END, start) + 1)
    return inert.unescape("\n".join(lines[1:-1]).strip())


def _take_line(rest: _Rest, pattern: re.Pattern[str]) -> str:
    if not (last := rest.last(pattern)):
        return ""
    rest.take(last[0], last[0] + 1)
    return inert.unescape(last[1][1])


def _take_points(rest: _Rest, *, after_body: bool) -> list[str]:
    """The list after the mark or, in a card that had no body, the first list."""
    if POINTS_MARK in rest.prose:
        start = rest.prose.index(POINTS_MARK)
        rest.take(start, start + 1)
    else:
        start = len(rest.lines) if after_body else 0
    end = start = next((n for n in range(start, len(rest.prose)) if _POINT.fullmatch(rest.prose[n])), -1)
    points: list[list[str]] = []
    while 0 <= end < len(rest.lines) and (line := rest.lines[end]) == rest.prose[end]:
        if point := _POINT.fullmatch(line):
            points.append([point[1]])
        elif line[:1].strip():
            break
        else:
            points[-1].append(line.strip())
        end += 1
    rest.take(start, end)
    return [inert.unescape(" ".join(point).strip()) for point in points]


def _refs(line: str) -> list[Ref]:
    """None at all if the line holds anything else, or a path that leaves the project."""
    refs, between, done = [], "", 0
    for start, end in inert.spans(line):
        code = line[start:end].strip("`")
        refs.append(_ref(code[1:-1] if code[0] == code[-1] == " " else code))
        between += line[done:start]
        done = end
    is_clean = not (between + line[done:]).strip(", ") and all(is_inside(ref.path) for ref in refs)
    return refs if is_clean else []


def _ref(text: str) -> Ref:
    if not (found := _REF.fullmatch(text)):
        return Ref(path=text)
    line, end_line = (int(number) if number else None for number in found.group(2, 3))
    return _tidy_ref(Ref(path=found[1], line=line, end_line=end_line))
