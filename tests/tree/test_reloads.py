"""An editor that reloads two changes as one edit moves the cursor between them, so writes take turns."""

import asyncio

import pytest

from parallel_sidecar.tree import editing
from parallel_sidecar.tree.buffers import editor_lines
from tests.support.project import rows
from tests.support.tree import Writer

SAVED = rows(20, r10="0!")


@pytest.fixture
async def scene(project, tree, monkeypatch):
    """Two writes, on either side of the typing, have queued up behind a save. The first has gone through."""
    monkeypatch.setattr(editing, "TYPING_SECONDS", 600)
    monkeypatch.setattr(editing, "POLL_SECONDS", 0)
    project.write("app.py", rows(20))
    agents = {2: Writer(tree, "a1"), 18: Writer(tree, "a2")}
    for agent in agents.values():
        await agent.read("app.py")
    buffer = tree.editing.open("app.py", editor_lines(rows(20).encode()))

    async def save(*, is_in_use=True):
        buffer.typed(editor_lines(SAVED.encode()))
        if is_in_use:
            tree.editing.typed_in(buffer)
        tree.editing.begin_save(buffer)
        writes = [
            asyncio.create_task(agent.edit("app.py", f"row_{row:03d} = 0", f"row_{row:03d} = 1"))
            for row, agent in agents.items()
        ]
        await asyncio.sleep(0)
        project.write("app.py", SAVED)
        tree.editing.end_save(buffer)
        await writes[0]
        await asyncio.sleep(0.02)
        return writes[1]

    return buffer, save


@pytest.mark.parametrize("ending", ["reload", "key", "close"])
async def test_a_second_write_waits_for_the_editor(project, tree, scene, monkeypatch, ending):
    monkeypatch.setattr(editing, "CATCH_UP_SECONDS", 600)
    buffer, save = scene
    second = await save()
    assert project.read("app.py") == rows(20, r2=1, r10="0!")
    if ending == "close":
        tree.editing.close(buffer)
    else:
        buffer.typed(buffer.disk if ending == "reload" else editor_lines(rows(20, r10="0!?").encode()))
    async with asyncio.timeout(30):
        await second
    assert project.read("app.py") == rows(20, r2=1, r10="0!", r18=1)


async def test_a_write_does_not_wait_for_ever(project, scene, monkeypatch):
    monkeypatch.setattr(editing, "CATCH_UP_SECONDS", 0.05)
    second = await scene[1]()
    async with asyncio.timeout(30):
        await second
    assert project.read("app.py") == rows(20, r2=1, r10="0!", r18=1)


async def test_a_buffer_that_is_not_in_use_holds_nobody_up(scene):
    assert (await scene[1](is_in_use=False)).done()
