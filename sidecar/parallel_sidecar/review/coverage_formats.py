"""Coverage reports, read: LCOV, Cobertura, Istanbul's two kinds of JSON, and coverage.py's."""

import codecs
import io
import json
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.parsers import expat

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.outside_json import MAX_DEPTH, TOO_DEEP, PastLimit, measure
from parallel_sidecar.protocol.text import one_line, visible

MAX_SOURCES = 100
MAX_FILES = 200_000
MAX_JSON_VALUES = 5_000_000


class BrokenReport(ParallelError):
    """Its text is the cause alone."""


class Measured(NamedTuple):
    """One file."""

    total: int
    """The lines that can run."""
    ran: int
    missed: frozenset[int] | None
    """From one. A summary does not have them."""


class Parsed(NamedTuple):
    files: dict[str, Measured]
    """By their names in the report."""
    sources: list[str]
    """The folders that those names start from, if the report says."""


def parse(content: bytes) -> Parsed:
    """The content tells the format, since a configured report can have any name."""
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    parsed = {b"<": _cobertura, b"{": _json}.get(content[:1], _lcov)(content)
    if not parsed.files:
        raise BrokenReport("it names no files in the form of LCOV, Cobertura, Istanbul or coverage.py")
    return parsed


def _measured(hits: Iterable[tuple[int, float]]) -> Measured:
    """A line may come more than once, from several runs, classes or statements. Once run is enough."""
    ran: set[int] = set()
    missed: set[int] = set()
    for line, count in hits:
        (ran if count > 0 else missed).add(line)
    return Measured(len(ran | missed), len(ran), frozenset(missed - ran))


class _Hits:
    """Of all files. Arrays take a tenth of the memory of a list of pairs."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[array[int], bytearray]] = {}

    def name(self, file: str) -> None:
        self._files.setdefault(file, (array("q"), bytearray()))
        if len(self._files) > MAX_FILES:
            raise BrokenReport(f"it names more than {MAX_FILES:,} files, which is the limit")

    def add(self, file: str, line: str, count: str) -> None:
        lines, ran = self._files[file]
        lines.append(int(line))
        ran.append(float(count) > 0)

    def measured(self) -> dict[str, Measured]:
        return {name: _measured(zip(*hits, strict=True)) for name, hits in self._files.items()}


def _lcov(content: bytes) -> Parsed:
    hits, file = _Hits(), None
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace"), 1):
        key, _, value = line.strip().partition(":")
        if key == "SF":
            hits.name(file := value.strip())
        elif key == "end_of_record":
            file = None
        elif key == "DA" and file is not None:
            try:
                at, count, *_ = value.split(",", 2)
                hits.add(file, at, count)
            except (ValueError, OverflowError):
                raise BrokenReport(f'line {number} is not "DA:line,count"') from None
    if file is not None:
        raise BrokenReport('it stops before its last "end_of_record"')
    return Parsed(hits.measured(), [])


def _cobertura(content: bytes) -> Parsed:
    hits = _Hits()
    sources: list[list[str]] = []
    inside: list[tuple[str, dict[str, str]]] = [("", {})] * 2

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(inside) > MAX_DEPTH + 1:
            raise BrokenReport(f"it {TOO_DEEP}")
        if tag == "source":
            if len(sources) == MAX_SOURCES:
                raise BrokenReport(f"it has more than {MAX_SOURCES} source folders")
            sources.append([])
        elif tag == "class" and "filename" in attributes:
            hits.name(attributes["filename"])
        elif tag == "line" and inside[-2][0] == "class":  # Those of a method repeat them, or are not lines.
            hits.add(inside[-2][1]["filename"], attributes["number"], attributes["hits"])
        inside.append((tag, attributes))

    def text(piece: str) -> None:
        if inside[-1][0] == "source":
            sources[-1].append(piece)

    def refuse(*_: object) -> None:
        raise BrokenReport("it declares XML entities, which no coverage report needs")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: inside.pop()
    parser.CharacterDataHandler, parser.EntityDeclHandler = text, refuse
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise BrokenReport(f"it is not well-formed XML ({error})") from None
    except (LookupError, ValueError, OverflowError):
        raise BrokenReport(f"line {parser.CurrentLineNumber} is not Cobertura's XML") from None
    folders = ["".join(pieces).strip() for pieces in sources]
    return Parsed(hits.measured(), folders)


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _PythonFile(_Part):
    executed_lines: list[int]
    missing_lines: list[int]
    excluded_lines: list[int] = []


class _Point(_Part):
    line: int


class _Statement(_Part):
    start: _Point


class _IstanbulFile(_Part):
    statements: dict[str, _Statement] = Field(alias="statementMap")
    hits: dict[str, float | None] = Field(alias="s")


class _Totals(_Part):
    total: int = Field(ge=0)
    covered: int = Field(ge=0)


class _SummaryFile(_Part):
    lines: _Totals


def _json(content: bytes) -> Parsed:
    try:
        measure(text := content.decode(), MAX_JSON_VALUES)
        report = json.loads(text, object_hook=_without_detail)
    except PastLimit as error:
        raise BrokenReport(f"it {error}") from None
    except ValueError as error:
        raise BrokenReport(f"it is not JSON ({error})") from None
    if "meta" in report and isinstance(report.get("files"), dict):
        report, read = report["files"], _python_file
    else:
        read = _summary_file if report.pop("total", None) else _istanbul_file
    files = {}
    for name, facts in report.items():
        try:
            files[name] = read(facts)
        except ValidationError as error:
            problem = error.errors()[0]
            place = visible(one_line(" ".join(map(str, [name, *problem["loc"]]))))
            cause = "should be an object" if problem["type"] == "model_type" else problem["msg"].lower()
            raise BrokenReport(f"it is not Istanbul's or coverage.py's JSON ({place}: {cause})") from None
    return Parsed(files, [])


def _without_detail(facts: dict[str, Any]) -> dict[str, Any]:
    """What is never read takes most of the memory, so it goes as soon as its file has been parsed."""
    if "statementMap" in facts or "executed_lines" in facts:
        for name in ("fnMap", "branchMap", "f", "b", "inputSourceMap", "functions", "classes", "contexts"):
            facts.pop(name, None)
    elif len(facts) == 2 and "start" in facts:
        facts.pop("end", None)
    return facts


def _python_file(facts: Any) -> Measured:
    file = _PythonFile.model_validate(facts)
    ran = set(file.executed_lines).difference(file.excluded_lines)
    return _measured([*((line, 1) for line in ran), *((line, 0) for line in file.missing_lines)])


def _istanbul_file(facts: Any) -> Measured:
    file = _IstanbulFile.model_validate(facts)
    return _measured((one.start.line, file.hits.get(key) or 0) for key, one in file.statements.items())


def _summary_file(facts: Any) -> Measured:
    lines = _SummaryFile.model_validate(facts).lines
    return Measured(lines.total, min(lines.covered, lines.total), None)
