from unittest.mock import Mock

import pytest

from parallel_sidecar.commands.conflicts import contested_lines
from parallel_sidecar.tree import resolving
from parallel_sidecar.tree.guard import Refused
from tests.support.project import rows
from tests.support.tree import Writer, open_tree


async def test_a_redraw_compares_a_conflicts_sides_only_if_its_file_has_changed(project, monkeypatch):
    project.commit({"app.py": rows(9)})
    monkeypatch.setattr(resolving, "sides", compare := Mock(wraps=resolving.sides))
    async with open_tree(project.root, project.home) as tree:
        agent = Writer(tree, "a1")
        await agent.read("app.py")
        project.write("app.py", rows(9, r3="theirs"))
        with pytest.raises(Refused):
            await agent.write("app.py", rows(9, r3="mine"))
        (conflict,) = tree.conflicts.open.values()
        for value in ("theirs", "theirs", "newer", "newer"):
            project.write("app.py", rows(9, r3=value))
            assert contested_lines(tree, conflict) == ([f"row_003 = {value}"], ["row_003 = mine"])
    assert compare.call_count == 2
