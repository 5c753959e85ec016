"""A map's file after someone has edited it."""

import json

import pytest

from parallel_sidecar.companions.maps.reading import read_chart
from parallel_sidecar.errors import ParallelError


def idea(name, parent=None, **fields):
    return {"id": name, "parent": parent, "title": name, "kind": "idea"} | fields


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (b'{\n"records": [],\n}', "line [23], column .* is not valid JSON"),
        (b'{"records": [{"title": "caf\xe9"}]}', "not UTF-8"),
        (b"[" * 5000, "nested more than"),
        ([], "the top level"),
        ({"Records": [idea("a")]}, "Records: Extra inputs"),
        ({"records": [idea("a", details="Mine")]}, "records.0.details: Extra inputs"),
        ({"records": [idea("a", status="Done")]}, "records.0.status: Input should be 'open'"),
        ({"records": [idea("a"), idea("a")]}, '"a" is used twice'),
        ({"records": [idea("a b")]}, '"a b" is not up to 64 letters'),
        ({"records": [idea("a", "b")]}, "the parent of a is no record"),
        ({"records": [idea(f"n{n}", f"n{n - 1}" if n else None) for n in range(13)]}, "n12 .* levels deep"),
        ({"records": [idea(f"n{n}") for n in range(501)]}, "500 records"),
        ({"relations": [{"id": "r", "source": "a", "target": "b", "kind": "fits"}]}, "the relation r"),
        ({"removals": [{}]}, "removals is empty"),
        ({"removals": [{"records": [idea("a", "gone"), idea("b", "b")]}]}, "b is below itself"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(tmp_path, stored, cause):
    (file := tmp_path / "map").write_bytes(
        stored if isinstance(stored, bytes) else json.dumps(stored).encode()
    )
    with pytest.raises(ParallelError, match=f"is damaged: .*{cause}"):
        read_chart(file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_its_text_stays_text(tmp_path, encoding):
    stored = {"records": [idea("a", title="One\n\x1b[2Jline\ud800", detail="Two\r\nlines")]}
    (file := tmp_path / "map").write_text(json.dumps(stored, indent=2), encoding, newline="\r\n")
    (record,) = read_chart(file).records
    assert (record.title, record.detail) == ("One \\x1b[2Jline\ufffd", "Two\nlines")
