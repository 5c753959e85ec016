import json
import os

import pytest

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.review.coverage import MAX_BYTES, coverage_of
from tests.support.editor import Editor
from tests.support.project import rows, set_row

HITS = {1: 2, 3: 1, 4: 0, 8: 1, 12: 0, 13: 1}


def lcov(*names, hits=HITS):
    lines = "".join(f"DA:{line},{count}\n" for line, count in hits.items())
    return "".join(f"TN:\nSF:{name}\nFN:1,total\n{lines}BRDA:3,0,0,-\nend_of_record\n" for name in names)


def cobertura(name, *sources):
    lines = "".join(f'<line number="{line}" hits="{count}"/>' for line, count in HITS.items())
    return f"""<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources>{"".join(f"<source>{source}</source>" for source in sources)}</sources>
<packages><package><classes><class filename="{name}">
<methods><method><lines><line number="2" hits="0"/></lines></method></methods><lines>{lines}</lines>
</class></classes></package></packages></coverage>"""


def istanbul(name):
    statements = [*HITS.items(), (8, 0)]
    places = {n: {"start": {"line": line}, "end": {"line": 20}} for n, (line, _) in enumerate(statements)}
    return json.dumps(
        {name: {"statementMap": places, "s": {n: hit for n, (_, hit) in enumerate(statements)}}}
    )


def summary(name):
    totals = {"lines": {"total": 4, "covered": 3, "pct": 75}}
    return json.dumps({"total": totals, name: totals})


def python_json(name):
    file = {"executed_lines": [1, 3, 8, 13, 20], "missing_lines": [4, 12], "excluded_lines": [20]}
    return json.dumps({"meta": {"format": 3}, "files": {name: file}})


def put(root, path, text, age=0):
    """Written some seconds before a fixed time."""
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(text.encode())
    os.utime(root / path, (1_700_000_000 - age,) * 2)


@pytest.fixture
def root(tmp_path):
    for path in ("src/cart.py", "src/tax.py", "cart.py"):
        put(tmp_path, path, "", age=1000)
    return tmp_path


async def said(root, path="src/cart.py", configured=""):
    file = (await coverage_of(root, configured, [path])).files[path]
    return file.text, file.missed


@pytest.mark.parametrize(
    ("place", "report"),
    [
        ("coverage/lcov.info", lcov("src/cart.py")),
        ("coverage.lcov", "\ufeff" + lcov(r".\src\cart.py").replace("\n", " \r\n")),
        ("lcov.info", lcov("ROOT/src/cart.py") + lcov("ROOT/src/cart.py", hits={1: 0})),
        ("lcov.info", lcov("/builds/shop/src/cart.py")),
        ("lcov.info", lcov(r"D:\a\shop\src\cart.py", r"D:\a\shop\src\tax.py", r"C:\lib\cart.py")),
        ("lcov.info", lcov("src/cart.py", "/usr/lib/other/cart.py", "../cart.py")),
        ("coverage.xml", cobertura("cart.py", "ROOT/lib", "ROOT/src")),
        ("coverage.xml", cobertura("cart.py", "/builds/shop/src")),
        ("coverage.xml", cobertura("cart.py", "src")),
        ("coverage/cobertura-coverage.xml", cobertura("src/cart.py", "")),
        ("coverage/coverage-final.json", istanbul("ROOT/src/cart.py")),
        ("coverage.json", python_json(r"src\cart.py")),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
async def test_each_format_and_spelling_of_a_path_gives_the_same_lines(root, place, report):
    put(root, place, report.replace("ROOT", str(root)))
    assert await said(root) == ("66% covered", {4, 12})
    assert await said(root, "cart.py") == ("not in the coverage report", None)


async def test_a_name_that_fits_two_files_is_given_to_neither(root):
    put(root, "coverage.xml", cobertura("cart.py", root, root / "src"))
    assert await said(root) == await said(root, "cart.py") == ("not in the coverage report", None)


async def test_a_configured_report_of_a_subproject_names_files_from_there(root):
    put(root, "src/out/report", lcov("cart.py"), age=5)
    put(root, "lcov.info", lcov("src/cart.py", hits={1: 1}))
    assert await said(root, configured="src/out/report") == ("66% covered", {4, 12})
    with pytest.raises(ParallelError, match="There is no file src/out"):
        await said(root, configured="src/out")


async def test_the_newest_report_wins_and_a_summary_takes_lines_from_the_same_run(root):
    put(root, "coverage.xml", cobertura("src/cart.py"), age=900)
    put(root, "coverage/lcov.info", lcov("src/cart.py", hits={1: 1, 2: 0}), age=500)
    assert await said(root) == ("50% covered", {2})
    put(root, "coverage/coverage-summary.json", summary("src/cart.py"))
    assert await said(root) == ("75% covered", None)
    put(root, "coverage/lcov.info", lcov("src/cart.py"), age=1)
    assert await said(root) == ("66% covered", {4, 12})


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("", "it names no files"),
        ("SF:cart.py\nDA:one,1\n", "line 2 is not"),
        ("SF:cart.py\nDA:1,1\n", "it stops before"),
        ("<coverage>\n<class>", "not well-formed XML .*line 2"),
        ('<class filename="a"><lines>\n<line hits="1"/></lines></class>', "line 2 is not Cobertura's"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><coverage>&b;</coverage>', "XML entities"),
        ('{"meta": ', "not JSON"),
        pytest.param('{"a":' * 100_000, "100 levels deep", id="nested"),
        ('{"name": "shop"}', "name: should be an object"),
        ('{"meta": {}, "files": {"a.py": {"executed_lines": ["x"]}}}', "a.py executed_lines 0"),
    ],
)
async def test_a_broken_report_is_named_with_its_fault(root, report, cause):
    put(root, "coverage.json", report)
    with pytest.raises(ParallelError, match=f"coverage.json cannot be used: .*{cause}"):
        await said(root)


async def test_a_report_beyond_the_limit_is_refused(root):
    put(root, "lcov.info", "")
    os.truncate(root / "lcov.info", MAX_BYTES + 1)
    with pytest.raises(ParallelError, match="the limit is 64 MiB"):
        await said(root)


def test_the_views_mark_changed_lines_that_no_test_ran_while_the_report_is_current(project, arrive):
    project.commit({"app.py": rows(40), "gone.py": "gone = 1\n", ".gitignore": "lcov.info\n"})
    agent, human = project.agent("Change rows"), arrive()
    agent.call("read_file", path="app.py")
    for row in (10, 11, 30):
        agent.call("edit_file", **set_row(row, 7))
    (project.root / "gone.py").unlink()
    project.write("new.py", "new = 2\n")
    project.write("README.md", "Words\n")
    assert "There is no coverage report at coverage/lcov.info" in human.failure("/coverage")

    def in_diff(line="/diff"):
        return {
            file["path"]: [file["coverage"], *(h["lines"][n] for h in file["hunks"] for n in h["uncovered"])]
            for file in human.run(line)["files"]
            if "coverage" in file
        }

    project.write("lcov.info", lcov("app.py", "gone.py", hits={10: 0, 11: 0, 12: 0, 31: 1}))
    assert human.text("/coverage").split("\n")[1:] == [
        "README.md  not in the coverage report",
        "! app.py  25% covered · no test ran 2 changed lines",
        "    11-12: row_010 = 7",
        "! new.py  not in the coverage report",
    ]
    assert human.view["rows"][1]["children"][0]["location"] == {"file": f"{project.root}/app.py", "line": 10}
    assert human.data("/coverage a1")["files"] == [
        {"path": "app.py", "measured": True, "percent": 25, "stale": False, "uncovered": [11, 12]}
    ]
    assert in_diff() == {
        "app.py": ["25% covered", "+row_010 = 7", "+row_011 = 7"],
        "new.py": ["not in the coverage report"],
    }
    assert in_diff("/diff commit") == {}
    assert "not a commit" in human.failure("/coverage commit")
    assert "25% covered" in human.text("/changes")

    def marked_hunks():
        return [
            row["label"] for row in human.run("/changes")["rows"][0]["children"] if row["state"] == "warning"
        ]

    assert marked_hunks()[0] == "11: row_010 = 7" and "31: row_030 = 7" not in marked_hunks()

    os.utime(project.root / "lcov.info", (1, 1))
    assert in_diff()["app.py"] == ["25% covered, but the report is older than the code"]
    assert human.data("/coverage a1")["files"][0]["uncovered"] is None
    assert not marked_hunks()

    project.write("lcov.info", "SF:app.py\nDA:")
    assert "lcov.info cannot be used: line 2" in human.failure("/coverage")
    assert in_diff() == {} and "row_010" in human.text("/changes")


async def test_the_marks_of_hunks_follow_unsaved_typing(project):
    project.commit({"app.py": rows(40)})
    editor = Editor(project)
    await editor.start()
    try:
        agent = await editor.agent("Change rows")
        await agent.call("read_file", path="app.py")
        for row in (10, 30):
            await agent.call("edit_file", **set_row(row, 7))
        project.write("lcov.info", lcov("app.py", hits={11: 1, 31: 0}))
        editor.open()
        editor.type(0, 0, "import os\n" * 20)
        (file,) = (await editor.run("/changes"))["rows"]
    finally:
        await editor.quit()
    assert [(row["label"], row["detail"]) for row in file["children"]] == [
        ("31: row_010 = 7", "a1"),
        ("51: row_030 = 7", "a1 · no test ran 1 line"),
    ]
