"""A file of a gigabyte, and a line of ten megabytes."""

import json
import os

import pytest

from parallel_sidecar.protocol.link import frame
from tests.support.human import Human

GIGABYTE = 1 << 30
TEXT = b"needle\n" * 2000
"""Enough for git to take the file for text."""


@pytest.fixture
def put(sidecar):
    """Makes files for one test. What lies past the content is a hole, and takes no disk."""
    made = []

    def put(path, content=TEXT, size=GIGABYTE):
        sidecar.project.write(path, content)
        made.append(sidecar.project.root / path)
        os.truncate(made[-1], size or len(content))

    yield put
    for file in made:
        file.unlink(missing_ok=True)


def test_tools_refuse_a_huge_file_and_list_it(sidecar, put):
    put("huge.py")
    agent = sidecar.agent()
    with sidecar.growing_at_most(30):
        for tool, rest in {
            "read_file": {},
            "write_file": {"content": "x"},
            "edit_file": {"old_string": "a", "new_string": "b"},
            "move_file": {"to": "other.py"},
            "delete_file": {},
        }.items():
            assert "1,073,741,824 bytes; the limit is 8 MiB" in agent.call(tool, path="huge.py", **rest)
        assert "huge.py" in agent.call("list_files") and "huge.py" in agent.call("inspect_project")


def test_a_search_passes_over_huge_files_until_they_shrink(sidecar, put):
    sidecar.project.git("init", "--quiet", "inner")
    for path in ("huge.txt", "inner/huge.txt"):
        put(path)
    put("small.txt", b"needle\n", None)
    agent = sidecar.agent()
    with sidecar.growing_at_most(30):
        found = agent.call("search", pattern="needle")
        assert "small.txt:1: needle" in found and "64 MiB: huge.txt, inner/huge.txt." in found
        assert "No matches.\n[Not searched" in agent.call("search", pattern="needle", path="huge.txt")
        put("huge.txt", b"needle\n", None)
        assert "huge.txt:1: needle" in agent.call("search", pattern="needle")


@pytest.mark.parametrize(
    ("path", "line", "words"),
    [
        ("huge.py", "/repo-map", "`huge.py`"),
        ("huge.py", "/explain huge.py:1", "the limit is 8 MiB"),
        ("huge.png", "/image huge.png What is this?", "larger than 5 MiB"),
        ("lcov.info", "/coverage", "the limit is 64 MiB"),
        ("huge.tour.md", "/walk huge.tour.md", "limit of 512 KB"),
        (".parallel/skills/huge.md", "/skill huge", "larger than 256 KiB"),
        (".parallel/specialists/huge.md", "/specialist huge Go", "larger than 256 KiB"),
        ("../home/.parallel/config.json", "/settings", "larger than 1 MiB"),
    ],
)
def test_a_command_reads_no_huge_file(sidecar, put, path, line, words):
    put(path, b"\x89PNG\r\n\x1a\n" if path.endswith(".png") else TEXT)
    with sidecar.growing_at_most(30):
        view = sidecar.human.run(line)
        put(path, b"{}", None)
    assert words in (view.get("text") or view["markdown"])


def test_an_agent_is_told_that_huge_instructions_were_left_out(sidecar, put):
    put("AGENTS.md")
    with sidecar.growing_at_most(30):
        assert (
            "AGENTS.md is past the limit of 8 MiB" in sidecar.agent().waiting().body["messages"][0]["content"]
        )


def test_a_huge_file_that_a_command_made_is_neither_committed_nor_undone(sidecar):
    agent = sidecar.agent()
    with sidecar.growing_at_most(30):
        assert "Exit code 0" in agent.call("run_command", command="dd of=made.bin bs=1 seek=1G count=0")
        agent.finish()
        sidecar.result()
        assert "made.bin (too large" in sidecar.human.run(f"/commit {sidecar.name} Add")["text"]
        assert "made.bin was too large" in sidecar.human.failure(f"/undo {sidecar.name}")
    (sidecar.project.root / "made.bin").unlink()


def test_a_tracked_file_that_grew_huge_is_named_in_diffs_and_tours(sidecar):
    agent = sidecar.agent()
    with sidecar.growing_at_most(30):
        agent.call("run_command", command="seq 5000 > grown.py; truncate -s 500M grown.py")
        for line in ("/diff", f"/diff {sidecar.name}", "/tour", f"/timeline {sidecar.name}"):
            assert "8 MiB or a million lines" in json.dumps(sidecar.human.run(line)), line
        assert "No drift" in sidecar.human.text("/drift")
    sidecar.project.write("grown.py", "def f(): pass\n")


def test_deleting_a_committed_file_past_the_limit_is_named_in_the_diff_and_the_commit(sidecar):
    sidecar.project.write("committed.txt", b"x" * (9 << 20))
    sidecar.project.git("add", "committed.txt")
    sidecar.project.git("commit", "--quiet", "--message=Large")
    agent = sidecar.agent()
    agent.call("run_command", command="rm committed.txt")
    assert "committed.txt\n(too large" in sidecar.human.text("/diff")
    assert "committed.txt (too large" in sidecar.human.failure(f"/commit {sidecar.name} Remove")


def test_a_file_that_grew_past_the_limit_and_was_deleted_is_not_undone_to_its_earlier_text(sidecar):
    for content in (b"small\n", b"x" * (9 << 20)):
        sidecar.project.write("outgrown.txt", content)
        sidecar.human.text("/diff")
    sidecar.agent().call("run_command", command="rm outgrown.txt")
    assert "too large to keep" in sidecar.human.failure(f"/undo {sidecar.name}")
    assert not (sidecar.project.root / "outgrown.txt").exists()


def test_millions_of_short_lines_are_neither_split_nor_made(sidecar):
    agent = sidecar.agent()
    with sidecar.growing_at_most(100):
        agent.call("read_file", path="short.txt")
        everywhere = {"path": "short.txt", "old_string": "x", "replace_all": True}
        assert "the limit is 8 MiB" in agent.call("edit_file", **everywhere, new_string="z" * 20_000)
        agent.call("run_command", command="yes xy | head -c 8000000 > short.txt")
        assert "a million lines, which is the limit" in agent.call("read_file", path="short.txt")
        assert "500,000 lines" in sidecar.human.text("/diff")
    sidecar.project.write("short.txt", "xy\n" * 1000)


@pytest.mark.parametrize(
    ("start", "unit", "limit"),
    [(b"", b"<a>", "100 levels deep"), (b'{"a": [', b'",",', "5,000,000 values")],
    ids=["deep", "wide"],
)
def test_a_coverage_report_of_too_many_parts_is_refused(sidecar, put, start, unit, limit):
    put("lcov.info", start + unit * 5_100_000, None)
    with sidecar.growing_at_most(150):
        assert f"{limit}, which is the limit" in sidecar.human.failure("/coverage")


def test_a_long_line_is_cut_and_hides_nothing_else(sidecar, put):
    put("above.js", b"needle " + b"x" * 10_000_000 + b"\n", None)
    put("below.js", b"needle " + b"x" * 7_000_000 + b"\n", None)
    put("small.js", b"needle\n", None)
    agent = sidecar.agent()
    with sidecar.growing_at_most(100):
        assert "the limit is 8 MiB" in agent.call("read_file", path="above.js")
        assert "too long to show" in agent.call("read_file", path="below.js")
        found = agent.call("search", pattern="needle")
        assert found.count("[cut at 300 characters]") == 2 and "small.js:1: needle" in found
        assert "Edited" in agent.call("edit_file", path="below.js", old_string="needle", new_string="pin")
        assert "left out" in agent.call("run_command", command="cat above.js")


def test_an_editor_may_open_a_huge_file_and_paste_a_long_line(sidecar, put):
    put("huge.txt")
    editor = Human(sidecar.project, terminal=False, hub=False)

    def notify(method, path, text_document, **rest):
        document = {"uri": (sidecar.project.root / path).as_uri(), **text_document}
        editor._socket.sendall(frame({"method": method, "params": {"textDocument": document, **rest}}))

    with sidecar.growing_at_most(150):
        opened = {"languageId": "text", "version": 1}
        notify("textDocument/didOpen", "huge.txt", opened | {"text": "xy\n" * 4_000_000})
        notify("textDocument/didOpen", "app.py", opened | {"text": sidecar.project.read("app.py")})
        start = {"line": 0, "character": 0}
        change = {"range": {"start": start, "end": start}, "text": "x" * 10_000_000}
        notify("textDocument/didChange", "app.py", {"version": 2}, contentChanges=[change])
        editor.text("/status")
        agent = sidecar.agent()
        agent.call("read_file", path="app.py")
        refusal = agent.call("edit_file", path="app.py", old_string="row_000 = 0", new_string="row_000 = 1")
        assert "unsaved" in refusal and len(refusal) < 20_000
        change["text"] = "\n" * 5_000_000
        notify("textDocument/didChange", "app.py", {"version": 3}, contentChanges=[change])
        assert "a million lines, which is the limit" in editor.hears("window/showMessage")["message"]
    editor.close()
