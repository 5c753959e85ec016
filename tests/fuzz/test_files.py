"""Each parser of files either reads a damaged one or refuses it with a `ParallelError`, and does both."""

import json
from collections import Counter

import pytest

from parallel_sidecar.config import files
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.tours import Card, Comparison, Diagram, Quote, Ref, Tour
from parallel_sidecar.review import coverage_formats, tour_file
from parallel_sidecar.review.imports import direct_imports
from parallel_sidecar.symbols.fitting import misfits
from parallel_sidecar.symbols.reading import error_line, outline_of
from parallel_sidecar.team.library import Library
from parallel_sidecar.tree.disk import Disk
from tests.fuzz.garbling import RUNS, chances, garbled, garbled_bytes, misshapen
from tests.symbols.conftest import InMemory

CARD = Card(
    **dict.fromkeys(["title", "label", "body", "notes", "source", "why", "question"], "Some `text`"),
    points=["One", "Two"],
    diagram=Diagram(kind="text", source="a -> b"),
    comparison=Comparison(headers=("Old", "New"), rows=[("a", "b")]),
    refs=[Ref(path="a.py", line=1, end_line=2, quote=Quote(start=0, marked=["+a"]))],
)
TOUR = Tour(
    kind="change", subject="S", omitted=["a", "b"], cards=[CARD.model_copy(update={"children": [CARD]})]
)
SETTINGS = {
    "maxCostPerAgent": 1.5,
    "staleWrites": "merge",
    "providers": {"own": {"baseUrl": "http://127.0.0.1/v1", "apiKey": "k", "models": ["m"]}},
}
REPORTS = [
    "TN:\nSF:a.py\nDA:1,1\nDA:2,0,sum\nend_of_record\n",
    '<?xml version="1.0" encoding="utf-8"?><coverage><source>/a</source><class filename="a.py"><lines>'
    '<line number="1" hits="1"/></lines></class></coverage>',
    {"meta": {}, "files": {"a.py": {"executed_lines": [1], "missing_lines": [2], "excluded_lines": [3]}}},
    {"a.js": {"statementMap": {"0": {"start": {"line": 1}, "end": {"line": 1}}}, "s": {"0": 1}}},
    {"total": {"lines": {"total": 2, "covered": 1}}, "a.js": {"lines": {"total": 2, "covered": 1}}},
]
SKILL = "---\nname: a\ndescription: Use when: &a x\nmodel: 'm'\ntags: [a, {b: \"c\\x41\"}]\n---\nDo it.\n"
SOURCES = {
    "a.py": "from . import b as c\nfrom .a import f, K\n@d\nclass K(B):\n    x: int = 1\n"
    "    def m(self, a, /, *b, c=1, **d):\n"
    "        return [f(y, k=2) for y in self.x]\ndef f(a, k: str = ''): K().m(1)\n",
    "a.ts": "import d, { f as g } from './a'\nconst h = require('./b')\nexport class K<T> extends B "
    "{ m(a?: T, ...b) { this.m(1) } }\nexport const f = ({ a }, b = 1) => g(new K().m())\n"
    "export * from './c'\n",
    "a.go": 'package a\nimport b "x.org/m/b"\ntype K struct{ X int }\nfunc (k *K) M(a, c int, d ...int) { '
    "k.M(1, 2); b.F() }\nfunc F[T any](t T) { k := K{X: 1}; F(k) }\n",
    "a.rs": "use crate::a::{f as g, K};\nmod b;\npub struct K { x: u8 }\nimpl<T> K { pub fn m(&self, a: T) { "
    "self.m(1); K::m(2) } }\npub enum E { A(u8) }\npub fn f(k: &K) { let E::A(x) = g(k); }\n",
    "K.java": "package a;\nimport static a.K.f;\npublic class K<T> extends B { K(int a) {} static int "
    "f(int a, T... b) { K k = new K(1); return k.f(x -> f(2)); } record R(int a) {} enum E { A } }\n",
}


def damaged(chance, sample):
    if isinstance(sample, str):
        return garbled_bytes(chance, sample)
    if chance.random() < 0.5:
        return garbled_bytes(chance, json.dumps(sample, indent=1))
    return json.dumps(misshapen(chance, sample)).encode()


def read_or_refused(samples, read):
    outcomes = Counter()
    for chance in chances(RUNS // 2):
        try:
            read(damaged(chance, chance.choice(samples)))
            outcomes["read"] += 1
        except ParallelError:
            outcomes["refused"] += 1
    assert outcomes["read"] and outcomes["refused"]


def test_fuzzed_tours_that_open_can_be_saved_and_opened_again():
    def read(content):
        tour = tour_file.read(content)
        tour.model_dump_json()
        assert tour_file.read(tour_file.write(tour).encode()) == tour

    read_or_refused([tour_file.write(TOUR)], read)


def test_fuzzed_coverage_reports_count_no_more_lines_than_they_have():
    def read(content):
        assert all(0 <= file.ran <= file.total for file in coverage_formats.parse(content).files.values())

    read_or_refused(REPORTS, read)


def test_fuzzed_settings_are_read_or_refused(tmp_path):
    def read(content):
        (tmp_path / "config.json").write_bytes(content)
        files.read(tmp_path / "config.json", Settings)

    read_or_refused([SETTINGS], read)


def test_fuzzed_skills_can_be_sent_to_a_model_or_are_refused(tmp_path):
    def read(content):
        (tmp_path / "skills/a.md").write_bytes(content)
        library = Library("skill", Disk(tmp_path / "tree", []), {"PARALLEL_HOME": str(tmp_path)})
        entry = library.find(library.found[0].name)
        assert entry.name.encode() and (entry.text + entry.description + entry.model).encode()

    (tmp_path / "skills").mkdir()
    read_or_refused([SKILL], read)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("path", SOURCES)
def test_fuzzed_source_has_an_outline_within_its_lines(tmp_path, path):
    earlier = {path: outline_of(path, SOURCES[path].encode()).definitions}
    for chance in chances(RUNS // 3):
        tree, text = InMemory({}), garbled(chance, SOURCES[path])
        content = tree.contents[path] = text.encode(errors="surrogatepass")
        outline = outline_of(path, content)
        lines = [one.line for one in (*outline.definitions, *outline.uses)] + [error_line(path, content) or 0]
        assert all(0 <= line <= len(content.splitlines()) + 1 for line in lines)
        misfits(path, tree, earlier)
        assert direct_imports(tmp_path, path, content.decode(errors="replace")) == []
