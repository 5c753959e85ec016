"""A save that the editor does not announce can be seen midway, and then looks like a deletion."""

import pytest

from parallel_sidecar.tree.buffers import editor_lines
from tests.support.project import rows
from tests.support.tree import Writer

TYPED = "typed = 'é'\n"
SPELLINGS = {"plain": str.encode, "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")}


def save(project, tree, buffer, content, cuts, is_seen_whole=False):
    buffer.typed(editor_lines(content))
    for part in [*(content[:cut] for cut in cuts), *[content] * is_seen_whole]:
        project.write("app.py", part)
        tree.tracker.look("app.py")
        tree.editing.reconcile(buffer)
    if not is_seen_whole:
        project.write("app.py", content)
    tree.editing.end_save(buffer)


async def set_row(tree, number, new):
    await (agent := Writer(tree, "a1")).read("app.py")
    await agent.edit("app.py", f"row_{number:03d} = 0\n", new)


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("typed", ["", TYPED])
async def test_a_save_stays_whole_at_whichever_byte_it_was_seen(project, tree, spelled, typed):
    before = "first = 'é'\n" + rows(3)
    for cut in range(len(saved := spelled(before + typed))):
        project.write("app.py", spelled(before))
        buffer = tree.editing.open("app.py", editor_lines(spelled(before)))
        save(project, tree, buffer, saved, [cut])
        assert (project.root / "app.py").read_bytes() == saved, cut
        assert not tree.conflicts.open and not buffer.unsaved() and not buffer.offer()
        tree.editing.close(buffer)


@pytest.mark.parametrize("is_seen_whole", [False, True])
@pytest.mark.parametrize("cuts", [[0], [30], [0, 24, 80]], ids=str)
async def test_agents_keep_their_lines_and_the_edits_still_owed(project, tree, cuts, is_seen_whole):
    project.commit({"app.py": rows(12)})
    await set_row(tree, 4, "row_004 = 1\n")
    buffer = tree.editing.open("app.py", editor_lines(rows(12, r4=1).encode()))
    await set_row(tree, 8, "row_008 = 1\n")
    save(project, tree, buffer, (rows(12, r4=1) + TYPED).encode(), cuts, is_seen_whole)
    assert project.read("app.py") == rows(12, r4=1, r8=1) + TYPED
    authors = {span.start: span.author for span in await tree.hunks("app.py")}
    assert (authors, tree.conflicts.open) == ({4: "a1", 8: "a1", 12: "the human"}, {})


async def test_the_last_lines_stay_deleted_if_an_agent_edited_them_away(project, tree):
    project.commit({"app.py": rows(12)})
    buffer = tree.editing.open("app.py", editor_lines(rows(12).encode()))
    await set_row(tree, 11, "")
    save(project, tree, buffer, rows(12).encode(), [])
    assert project.read("app.py") == rows(11)


@pytest.mark.parametrize(
    ("theirs", "saved", "is_announced", "merged"),
    [
        pytest.param(rows(9), rows(12, r1=5), False, rows(9, r1=5), id="typed above a deletion"),
        pytest.param(rows(9), rows(12), True, rows(9), id="announced"),
        pytest.param(rows(12, r11=""), rows(12), False, rows(12, r11=""), id="shorter last line"),
    ],
)
async def test_a_programs_change_that_cannot_be_half_of_the_save_stays(
    project, tree, theirs, saved, is_announced, merged
):
    project.commit({"app.py": rows(12)})
    buffer = tree.editing.open("app.py", editor_lines(rows(12).encode()))
    project.write("app.py", theirs)
    tree.tracker.look("app.py")
    if is_announced:
        tree.editing.begin_save(buffer)
    save(project, tree, buffer, saved.encode(), [])
    assert project.read("app.py") == merged
