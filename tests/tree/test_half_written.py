"""A save that the editor does not announce can be seen midway, and then looks like a deletion."""

import asyncio

import pytest

from parallel_sidecar.tree import half_written
from parallel_sidecar.tree.buffers import editor_lines
from tests.support.project import rows
from tests.support.tree import Writer

TYPED = "typed = 'é'\n"
SPELLINGS = {
    "plain": str.encode,
    "latin-1": lambda text: text.encode("latin-1"),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(half_written, "WAIT_SECONDS", 600)


@pytest.fixture
def buffer(project, tree):
    project.commit({"app.py": rows(12)})
    return tree.editing.open("app.py", editor_lines(rows(12).encode()))


def is_seen_as(project, tree, content):
    project.write("app.py", content)
    tree.tracker.look("app.py")


async def set_row(tree, number):
    await (agent := Writer(tree, "a1")).read("app.py")
    await agent.edit("app.py", f"row_{number:03d} = 0", f"row_{number:03d} = 1")


async def authors(tree):
    return {span.start: span.author for span in await tree.hunks("app.py")}


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("typed", ["", TYPED])
async def test_a_save_stays_whole_and_its_buffer_is_offered_no_deletion(project, tree, spelled, typed):
    before = "first = 'é'\n" + "fifteen letters\n" * 600
    for cut in (0, 1, 10, 11, 4096, 8192):
        project.write("app.py", spelled(before))
        buffer = tree.editing.open("app.py", before.splitlines())
        buffer.typed((before + typed).splitlines())
        is_seen_as(project, tree, (saved := spelled(before + typed))[:cut])
        assert not tree.editing.reconcile(buffer) and not tree.conflicts.open, cut
        project.write("app.py", saved)
        tree.editing.end_save(buffer)
        assert (project.root / "app.py").read_bytes() == saved, cut
        tree.editing.close(buffer)


@pytest.mark.parametrize("meanwhile", ["the whole is seen", "typing goes on"])
@pytest.mark.parametrize("cut", [0, 30])
async def test_authors_and_the_edits_still_owed_are_kept(project, tree, buffer, cut, meanwhile):
    await set_row(tree, 4)
    buffer.typed(buffer.disk)
    await set_row(tree, 8)
    buffer.typed((saved := rows(12, r1=5, r4=1)).splitlines())
    is_seen_as(project, tree, saved[:cut])
    if meanwhile == "typing goes on":
        buffer.typed(rows(12, r1=55, r4=1).splitlines())
        project.write("app.py", saved)
    else:
        is_seen_as(project, tree, saved)
    tree.editing.end_save(buffer)
    assert project.read("app.py") == rows(12, r1=5, r4=1, r8=1)
    assert (await authors(tree), tree.conflicts.open) == ({1: "the human", 4: "a1", 8: "a1"}, {})


async def test_an_agent_writes_after_the_save(project, tree, buffer):
    await (agent := Writer(tree, "a1")).read("app.py")
    buffer.typed((rows(12) + TYPED).splitlines())
    with open(project.root / "app.py", "wb", buffering=0) as file:
        edit = asyncio.create_task(agent.edit("app.py", "row_001 = 0", "row_001 = 1"))
        while "app.py" not in tree.tracker.half_written and not edit.done():
            await asyncio.sleep(0)
        file.write((rows(12) + TYPED).encode())
    tree.editing.end_save(buffer)
    await edit
    assert project.read("app.py") == rows(12, r1=1) + TYPED


@pytest.mark.parametrize("is_reloaded", [False, True])
@pytest.mark.parametrize("left", ["", "no line end"])
async def test_a_command_that_really_leaves_a_file_so_is_its_author(
    project, tree, buffer, monkeypatch, left, is_reloaded
):
    monkeypatch.setattr(half_written, "WAIT_SECONDS", 0.05)
    tree.tracker.agents_at_work = 1
    async with tree.lookout.command("a1", 1):
        is_seen_as(project, tree, left)
        if is_reloaded:
            buffer.typed([left])
    assert (tree.records["app.py"].last_author, buffer.disk, buffer.unsaved()) == ("a1", [left], [])


async def test_an_editor_that_has_reloaded_such_a_file_is_not_offered_the_old_text(project, tree, buffer):
    is_seen_as(project, tree, "")
    tree.editing.close(buffer)
    tree.editing.unmodified(again := tree.editing.open("app.py", [""]))
    assert (again.disk, tree.editing.reconcile(again)) == ([""], None)


async def test_a_deletion_of_the_last_lines_outlasts_a_save(project, tree, buffer):
    is_seen_as(project, tree, rows(9))
    buffer.typed((rows(12) + TYPED).splitlines())
    project.write("app.py", rows(12) + TYPED)
    tree.editing.end_save(buffer)
    assert project.read("app.py") == rows(9) + TYPED


async def test_a_rewrite_waits_instead_of_using_up_its_tries(project, tree, buffer, monkeypatch):
    monkeypatch.setattr(half_written, "WAIT_SECONDS", 0.05)
    project.write("app.py", "")
    await tree.editing.rewrite("app.py", lambda content: content + b"more\n", author="human")
    assert project.read("app.py") == "more\n"


async def test_a_file_that_is_emptied_and_committed_counts_as_committed(project, tree, buffer, monkeypatch):
    monkeypatch.setattr(half_written, "WAIT_SECONDS", 0.5)
    await set_row(tree, 4)
    await tree.lookout.catch_up()
    project.commit({"app.py": ""})
    await tree.lookout.catch_up()
    assert (tree.tracker.known["app.py"], tree.records["app.py"].settled) == (b"", True)
