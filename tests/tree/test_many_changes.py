"""Where exact work would cost too much, a cheaper way takes over. It must lose nothing either."""

import pytest

from parallel_sidecar.tree import resolving
from parallel_sidecar.tree.buffers import editor_lines
from parallel_sidecar.tree.text import as_bytes, as_text
from tests.support.tree import Writer


@pytest.mark.parametrize(("old", "new"), [("= 0", "= 11"), ("caf", "th")])
def test_an_edit_all_over_a_long_line_keeps_the_bytes_that_are_not_utf8(old, new):
    content = b"caf\xe9 = 0; se\xf1or = 0; caf\xe8 = 0; " * 10_000
    expected = content.replace(old.encode(), new.encode())
    assert as_bytes(as_text(content).replace(old, new), content) == expected


@pytest.mark.parametrize(("clashes", "conflicts"), [(3, 3), (40, 10)])
async def test_every_clash_that_a_save_overwrites_can_be_taken_back(project, tree, clashes, conflicts):
    text = "".join(f"line {n}\nsame = 0\n" for n in range(clashes))
    project.commit({"a.txt": text})
    await tree.lookout.catch_up()
    buffer, agent = tree.editing.open("a.txt", editor_lines(text.encode())), Writer(tree, "a1")
    await agent.read("a.txt")
    await agent.edit("a.txt", "= 0", "= 1", everywhere=True)
    buffer.typed(editor_lines(text.replace("= 0", "= 2").encode()))
    tree.editing.begin_save(buffer)
    project.write("a.txt", text.replace("= 0", "= 2"))
    tree.editing.end_save(buffer)
    assert len(tree.conflicts.open) == conflicts
    for conflict in list(tree.conflicts.open.values()):
        await resolving.take(tree, conflict)
    assert project.read("a.txt") == text.replace("= 0", "= 1")
