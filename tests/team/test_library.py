import os

import pytest

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.library import MAX_FILES, Library
from parallel_sidecar.tree.disk import Disk

CLEAN = (
    "---\nname: review\ndescription: How we review\nmodel: far:4.10\n---\n\nRead it twice.\n\n---\nCafé.\n"
)


@pytest.fixture
def library(tmp_path):
    def library(files):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return Library("skill", Disk(tmp_path / "tree", []), {"PARALLEL_HOME": str(tmp_path / "home")})

    return library


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".parallel/skills/x.md", CLEAN.encode("utf-8-sig")),
        (".parallel/skills/x.md", "\r\n" + CLEAN.replace("\n", "\r\n")),
        (
            ".parallel/skills/x.md",
            CLEAN.replace("name: review", "Name:\xa0 Review \t\n").replace("model", "MODEL"),
        ),
        (".parallel/skills/x.md", CLEAN.replace("How we review", ">\n  How we\n  review\ntools: [a, b]")),
        (".Parallel/Skills/REVIEW.MD", CLEAN.replace("name: review\n", "")),
        (".parallel/skills/Review/skill.md", CLEAN.replace("name: review\n", "")),
    ],
    ids=range(6),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(library, path, content):
    entry = library({f"tree/{path}": content}).find("review")
    assert entry[3:] == ("How we review", "far:4.10", "Read it twice.\n\n---\nCafé.", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("latin-1"), "not UTF-8"),
        ("\n---\nname: x\n- a\n---\nx", "not YAML, at line 4"),
        ("---\nname: x\nbody", "lacks the --- line"),
        ("---\n- a\n---\nx", "key: value"),
        ("---\ndescription: [a]\n---\nx", "not plain text"),
        ("---\nname: a/b\n---\nx", "needs a name"),
        ("---\na:\n " + "[" * 3000 + "\n---\nx", "more than 100 levels"),
        ("---\nname: x\n---\n", "no instructions"),
        ("x" * 300_000, "256 KiB"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_reported_and_the_rest_load(library, content, cause):
    found = library({"tree/.parallel/skills/x.md": content, "tree/.parallel/skills/y.md": "Fine."})
    assert [entry.name for entry in found.usable()] == ["y"]
    with pytest.raises(ParallelError, match=f"x.md .*{cause}"):
        found.find("x")


def test_front_matter_as_other_programs_take_it_loads(library):
    head = 'name: "x"\ndescription: Use when: a "PR" waits\nhint: [n] [p]\nglobs: *.ts\nmodel: inherit'
    entry = library({"home/skills/y.md": f"---\n{head}\n---\nDo."}).find("x")
    assert (entry.description, entry.model) == ('Use when: a "PR" waits', "")


def test_the_project_wins_and_a_second_file_of_one_name_is_reported(library):
    files = {
        "home/skills/a.md": "Global.",
        "home/skills/b.md": "Mine.",
        "tree/.parallel/skills/a.md": "Ours.",
    }
    found = library(files | {"tree/.parallel/skills/c.md": "---\nname: A\n---\nAgain."})
    assert [entry.text for entry in found.usable()] == ["Ours.", "Mine."]
    assert [entry.file.name for entry in found.found if "same name" in entry.fault] == ["c.md"]


def test_a_project_cannot_lead_a_skill_to_files_elsewhere(library, tmp_path):
    library(
        {
            "private.md": "Private.",
            "tree/.env": "A=1",
            "tree/docs/real.md": "Real.",
            "tree/.parallel/skills/.keep": "",
        }
    )
    folder = tmp_path / "tree/.parallel/skills"
    for name, target in {
        "a": "private.md",
        "b": "tree/.env",
        "c": "tree/docs/real.md",
        "d": "tree/none",
    }.items():
        (folder / f"{name}.md").symlink_to(tmp_path / target)
    os.mkfifo(folder / "e.md")
    assert [entry.text for entry in library({}).usable()] == ["Real."]


def test_numbers_and_colours_are_text_even_if_a_skill_has_that_name(library):
    found = library(
        {f"home/skills/{name}.md": "x" for name in ("123", "fff", "1a2b3c", "add", "api-v2", "e2e", "db")}
    )
    mentioned = found.mentioned_in("#123 #FFF #1a2b3c (#add) #api-v2. x.md#add #e2e 请用#db来做")
    assert [entry.name for entry in mentioned] == ["add", "api-v2", "e2e", "db"]


def test_too_many_files_are_reported(library):
    found = library({f"home/skills/s{number}.md": "x" for number in range(MAX_FILES + 5)})
    assert len(found.usable()) == MAX_FILES and "more than 500" in found.found[0].fault
