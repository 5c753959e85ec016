import shutil

import pytest

from parallel_sidecar.review.quotes import place_of, quote_of
from parallel_sidecar.tree.git import MAX_OUTPUT_BYTES
from parallel_sidecar.tree.hunks import Lines
from tests.support.project import eventually, rows, set_row
from tests.support.review import say, stop, two_authors


def authors(view):
    return {
        file["path"]: [(hunk["line"], *hunk["authors"]) for hunk in file["hunks"]] for file in view["files"]
    }


def test_comments_wait_and_then_reach_the_agent_that_wrote_each_line(project, arrive):
    api, web = two_authors(project)
    human = arrive()
    (file,) = human.run("/diff")["files"]
    project.write("app.py", "import os\n" * 20 + project.read("app.py"))  # Api's line is now where Web's was.
    assert "Api (a1)" in human.act("Comment", "Why seven?", file["hunks"][0])["text"]
    assert "Web (a2)" in human.text(f"/comment app.py:31@{file['shown']} Round it.")
    assert "Web (a2)" in human.text("/comment app.py:51 And label it.")
    human.text("/comment app.py:1 Unused.")
    human.text(f"/comments drop {human.data('/comment app.py:2 Never mind.')['comment']}")
    assert [(one["line"], one["to"]) for one in human.data("/comments")["comments"]] == [
        (31, ["a1"]),
        (51, ["a2"]),
        (51, ["a2"]),
        (1, []),
    ]

    fresh = project.model.puppet("Address my review")
    human.run("/diff")
    assert (
        human.act("Send 4 comments")["text"]
        == "Sent 1 comment to Api (a1); 2 comments to Web (a2); 1 comment to a new agent, a3."
    )
    requests = api.waiting(), web.interrupted(), fresh.waiting()
    told = [request.body["messages"][-1]["content"].partition("\n\n[")[0] for request in requests]
    remarks = ("Why seven?", "Round it.", "And label it.", "Unused.", "Never mind.")
    assert [[remark for remark in remarks if remark in news] for news in told] == [
        ["Why seven?"],
        ["Round it.", "And label it."],
        ["Unused."],
    ]
    assert "app.py:31\n> -row_010 = 0\n> +row_010 = 7" in told[0]
    assert "No such comment" in human.failure("/comments send")


def test_a_comment_that_cannot_be_sent_is_kept_across_a_restart(project, arrive):
    two_authors(project)
    arrive().text("/comment app.py:11 Why seven?")
    project.end_sidecar()
    del project.env["PARALLEL_BASE_URL"]
    assert "No model" in project.prl("comments", "send").stderr
    assert [one["text"] for one in project.data("comments")["comments"]] == ["Why seven?"]


def test_a_second_round_shows_only_what_is_new(project, arrive):
    _, web = two_authors(project)
    human = arrive()
    first, second = human.run("/diff")["files"][0]["hunks"]
    human.act("Keep", among=first)
    web.call("edit_file", **set_row(30, 8, old=7))
    assert "have changed" in human.failure(second["actions"][-1]["command"])
    assert authors(human.run("/diff")) == {"app.py": [(30, "Web (a2)")]}
    assert len(human.act("Show 1 kept")["files"][0]["hunks"]) == 2
    assert "Nothing new" in human.text("/diff api")


def test_a_branch_is_shown_whole_or_commit_by_commit_with_its_authors(project, arrive):
    api, _ = two_authors(project)
    human = arrive()
    assert "no base" in human.failure("/diff branch")
    project.git("switch", "--quiet", "--create", "rates")
    project.run("commit", "api")
    project.write("notes.md", "Mine.\n")
    project.git("add", "notes.md")
    project.git("commit", "--quiet", "--message=Add notes")
    assert authors(human.run("/diff branch")) == {
        "app.py": [(10, "Api (a1)"), (30, "Web (a2)")],
        "notes.md": [(0, "Tester")],
    }
    assert human.view["title"] == "rates against main"
    assert [hunk["actions"][-1]["title"] for hunk in human.view["files"][0]["hunks"]] == ["Ask", "Keep"]
    assert [(one["subject"], one["authors"]) for one in human.data("/commits")["commits"]] == [
        ("Raise the rate", ["Api (a1)"]),
        ("Add notes", ["Tester"]),
    ]
    assert list(authors(human.run("/diff commit"))) == ["notes.md"]
    assert authors(human.act("Previous commit")) == {"app.py": [(10, "Api (a1)")]}
    assert authors(human.run("/diff main"))["app.py"] == [(0, "Tester")]
    human.text("/comment app.py:11 Committed, and still yours.")
    human.text("/comments send")
    assert "still yours" in api.waiting().news
    for word in ("nobody", "--output=x", "main..rates"):
        assert "Nor is that a commit" in human.failure(f"/diff {word}")
    human.text("/settings baseBranch gone")
    assert "no branch gone" in human.failure("/diff branch")


def test_a_moved_file_is_one_rename(project, arrive):
    project.commit({"old.py": rows(30), "same.py": "x = 1\n", "gone.py": "y = 2\n"})
    agent = project.agent("Move")
    agent.call("read_many", paths=["old.py", "same.py"])
    agent.call("move_file", path="old.py", to="new.py")
    agent.call("edit_file", **set_row(20, 1, "new.py"))
    agent.call("move_file", path="same.py", to="lib/same.py")
    (project.root / "gone.py").unlink()
    files = arrive().run("/diff")["files"]
    assert [(file["path"], file["status"], file.get("oldPath"), len(file["hunks"])) for file in files] == [
        ("gone.py", "deleted", None, 1),
        ("lib/same.py", "renamed", "same.py", 0),
        ("new.py", "renamed", "old.py", 1),
    ]


def test_lines_of_one_hunk_each_go_to_their_own_author(project, arrive):
    project.commit({"app.py": "\ufeff" + rows(40)})
    api, web = project.agent("Raise the rate", name="Api"), project.agent("Show the rate", name="Web")
    api.call("read_file", path="app.py")
    api.call("edit_file", **set_row(10, 7))
    api.call("edit_file", **set_row(0, 7))
    web.call("read_file", path="app.py")
    web.call("edit_file", path="app.py", old_string="row_009 = 0\n", new_string="")
    web.call("edit_file", **set_row(12, 7))
    project.write("app.py", project.read("app.py").replace("row_014 = 0", "row_014 = 'mine'"))
    human = arrive()
    shown = human.run("/diff")["files"][0]["shown"]
    assert "Kept" in human.act("Keep", among=human.view["files"][0]["hunks"][0])["text"]

    def recipients(suffix):
        return [human.data(f"/comment app.py:{line}{suffix} Why?")["to"] for line in (12, 14, 1)]

    assert human.data("/comment app.py:10 Why?")["to"] == ["a1"]
    assert recipients(f"@{shown}") == [["a2"], [], ["a1"]]

    stops = [stop("A part", line) for line in (10, 12, 14, 11)]
    human.text("/tour")
    say(project, {"stops": stops})
    human.act("Open", among=human.hears("parallel/ready"))
    *own, unchanged = [one["authors"] for one in human.view["data"]["stops"]]
    assert own == [["Web (a2)", "Api (a1)"], ["Web (a2)"], ["another program"]] and len(unchanged) == 3
    human.text("/tour-save")
    api.call("write_file", path="api.tour.md", content="# By an agent\n")
    assert list(authors(human.run("/diff"))) == ["api.tour.md", "app.py"]

    reviewer = project.model.puppet("Review")
    human.text("/review web")
    findings = [{"kind": "risk", "text": "Odd", "file": "app.py", "line": line} for line in (12, 14)]
    scores = [{"label": "Fit", "score": 70, "why": "I read it."}]
    reviewer.begin("submit_review", verdict="REVISE", summary="Odd.", scores=scores, findings=findings)
    human.hears("parallel/ready")
    assert [one["authors"] for one in human.data("/findings")["findings"]] == [["a2"], []]

    project.write("app.py", "")
    assert recipients(f"@{shown}") == [["a2"], [], ["a1"]]


def test_agents_that_share_a_commit_keep_their_own_lines(project, arrive):
    _, web = two_authors(project)
    web.finish()
    project.ended("a2")
    project.git("switch", "--quiet", "--create", "rates")
    project.run("commit", "all")
    human = arrive()
    for word in ("branch", "commit"):
        assert authors(human.run(f"/diff {word}")) == {"app.py": [(10, "Api (a1)"), (30, "Web (a2)")]}
    assert [human.data(f"/comment app.py:{line} Why?")["to"] for line in (11, 31)] == [["a1"], ["a2"]]


def test_a_slow_diff_shows_as_an_errand_and_can_be_cancelled(project, arrive):
    project.commit({"app.py": rows(3)})
    hold = project.home / "hold"
    git = f'case "$*" in *--no-textconv*) while [ -e "{hold}" ]; do sleep 0.1; done; esac\n'
    git += f'exec {shutil.which("git")} "$@"'
    project.env["PATH"] = f"{project.programs(git=git)}:{project.env['PATH']}"
    human = arrive()
    hold.touch()
    try:
        diff = project.spawn("prl", "diff")
        eventually(lambda: "Diff" in human.text("/hub"), "the errand")
        assert human.text("/cancel") == "Cancelled: Diff."
        assert "Cancelled." in diff.communicate(timeout=30)[1]
    finally:
        hold.unlink()
    assert "No uncommitted changes" in human.text("/diff")


def test_a_file_that_is_too_large_is_named_and_hides_no_other(project, arrive):
    large = [f"a{n}.txt" for n in range(5)]
    project.commit({**dict.fromkeys(large, ""), "touched.py": "x = 1\n", "z.py": "x = 1\n"})
    for path in large:
        project.write(path, b"y" * (MAX_OUTPUT_BYTES // 5))
    project.write("b.txt", b"y" * (5 << 20))
    for path, text in {"c.py": "x = 1\n", "touched.py": "x = 1\n", "z.py": "x = 2\n"}.items():
        project.write(path, text)
    files = arrive().run("/diff")["files"]
    assert [(file["path"], file["note"][:9]) for file in files] == [
        *((path, "too large") for path in large),
        ("b.txt", "too large"),
        ("c.py", ""),
        ("z.py", "too large"),
    ]


@pytest.mark.parametrize(
    ("now", "line"),
    [
        ("new a b c TWIN d e f g h i TWIN j", 4),
        ("a b c new TWIN new d e f g h i j", 4),
        ("a b c rewritten d e f g h i TWIN j", None),
        ("a b c d e f g h i TWIN j", None),
    ],
)
def test_a_line_that_has_changed_is_not_taken_for_its_twin(now, line):
    def lines(text):
        return [word.replace("TWIN", "raise ValueError(name)") for word in text.split()]

    found = place_of(quote_of(lines("a b c TWIN d e f g h i TWIN j"), Lines(3, 4)), lines(now))
    assert (found and found.start) == line


def test_each_of_thousands_of_hunks_has_its_author_and_the_live_list_stays_short(project, arrive):
    project.commit({"app.py": rows(30_000)})
    project.agent("Work", "--yolo").call("run_command", command="perl -pi -e 's/0 = 0/0 = 1/' app.py")
    human = arrive()
    view = human.run("/diff")
    assert authors(view) == {"app.py": [(line, "a1") for line in range(0, 30_000, 10)]}
    assert all(hunk["actions"][-1]["title"] == "Keep" for hunk in view["files"][0]["hunks"])
    *listed, rest = human.run("/changes")["rows"][0]["children"]
    assert (len(listed), rest["label"], rest["location"]["line"]) == (200, "2,800 more hunks", 2000)
