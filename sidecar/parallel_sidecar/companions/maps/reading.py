"""Reads a map's file, which someone may have edited by hand. What would be lost or misread is refused."""

import json
from collections import Counter
from pathlib import Path

from pydantic import ValidationError

from parallel_sidecar.companions.maps.document import VERSION, Chart, Record, Removal
from parallel_sidecar.companions.maps.updates import ID, MAX_DEPTH, MAX_RECORDS, MAX_RELATIONS
from parallel_sidecar.config.files import complaint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.outside_json import PastLimit, read_json
from parallel_sidecar.protocol.text import one_line, visible, well_formed


def read_chart(file: Path) -> Chart | None:
    try:
        stored = read_json(file.read_bytes())
        if isinstance(stored, dict) and isinstance(found := stored.get("version"), int) and found > VERSION:
            raise ParallelError(f"{file} was written by a newer Parallel. Upgrade Parallel.")
        _check(chart := Chart.model_validate(stored))
        return chart
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ParallelError(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        cause = one_line(visible(well_formed(_cause(error))), 240)
        raise ParallelError(
            f"{file} is damaged: {cause}. Repair it, or move it away to start anew."
        ) from None


def _cause(error: ValueError) -> str:
    match error:
        case json.JSONDecodeError():
            return f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg})"
        case ValidationError():
            return f"{'.'.join(map(str, error.errors()[0]['loc'])) or 'the top level'}: {complaint(error)}"
        case UnicodeDecodeError():
            return "it is not UTF-8"
        case PastLimit():
            return f"it {error}"
    return str(error)


def _check(chart: Chart) -> None:
    parts: list[Chart | Removal] = [chart, *chart.removals]
    for part in parts:
        if len(part.records) > MAX_RECORDS or len(part.relations) > MAX_RELATIONS:
            raise ValueError(f"a map holds {MAX_RECORDS} records and {MAX_RELATIONS} relations at most")
        ids = Counter([*(one.id for one in part.records), *(one.id for one in part.relations)])
        for name, times in ids.items():
            if times > 1 or not ID.fullmatch(name):
                fault = "is used twice" if times > 1 else "is not up to 64 letters, digits and _.-"
                raise ValueError(f'the id "{name[:70]}" {fault}')
    _check_tree(chart.records)
    for relation in chart.relations:
        if not (chart.record(relation.source) and chart.record(relation.target)):
            raise ValueError(f"an end of the relation {relation.id} is no record")
    for gone in chart.removals:
        if not (gone.records or gone.relations):
            raise ValueError("one of its removals is empty")
        tops = [top.model_copy(update={"parent": None}) for top in gone.records[:1]]
        _check_tree([*tops, *gone.records[1:]])


def _check_tree(records: list[Record]) -> None:
    parents = {record.id: record.parent for record in records}
    for record in records:
        name = record.id
        for _ in range(MAX_DEPTH):
            if (parent := parents[name]) is None:
                break
            if parent not in parents:
                raise ValueError(f"the parent of {name} is no record")
            name = parent
        else:
            raise ValueError(f"{record.id} is below itself, or more than {MAX_DEPTH} levels deep")
