"""Every command waits until a large change is sorted out, and on a busy sidecar each trip to git is slow."""

import asyncio
from unittest.mock import Mock

import pytest

from parallel_sidecar.commands import table
from parallel_sidecar.commands.command import Caller
from parallel_sidecar.protocol.address import Address
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.workspace import Workspace
from tests.support.tree import open_tree

NAMES = [f"lib/file {number}.js" for number in range(200)]


async def test_an_install_and_a_switch_of_branch_take_few_trips_to_git(project, monkeypatch):
    project.commit({name: f"old {name}\n" for name in NAMES})
    project.git("switch", "--quiet", "--create", "other")
    project.commit({name: f"new {name}\n" for name in NAMES})
    async with open_tree(project.root, project.home) as tree:
        tree.tracker.agents_at_work = 1
        monkeypatch.setattr(asyncio, "to_thread", trips := Mock(wraps=asyncio.to_thread))
        async with tree.lookout.command("a1", 1):
            project.git("switch", "--quiet", "main")
            project.write(NAMES[0], "edited\n")
        async with tree.lookout.command("a1", 2):
            for name in NAMES:
                project.write(f"node_modules/{name}", "installed\n")
        assert trips.call_count < len(NAMES) / 2
        recorded = {event.path: tree.journal.content(event.after) for event in tree.journal.history("a1")}
        assert recorded == {NAMES[0]: b"edited\n"} | {
            f"node_modules/{name}": b"installed\n" for name in NAMES
        }
        project.commit({})
        await tree.lookout.catch_up()
        assert all(record.settled for record in tree.records.values())
        assert trips.call_count < len(NAMES) / 2


async def test_the_first_files_of_a_slow_switch_are_not_put_down_to_a_running_command(project, monkeypatch):
    monkeypatch.setattr("parallel_sidecar.tree.lookout.CHECKOUT_PAUSE_SECONDS", 30)
    project.commit({"early.py": "main\n", "late.py": "main\n", ".gitattributes": "late.py filter=slow\n"})
    project.git("switch", "--quiet", "--create", "other")
    project.commit({"early.py": "other\n", "late.py": "other\n"})
    async with open_tree(project.root, project.home) as tree:
        tree.tracker.agents_at_work = 1
        async with tree.lookout.command("a1", 1):
            switch = project.spawn("git", "-c", "filter.slow.smudge=sleep 0.5; cat", "switch", "-q", "main")
            assert await asyncio.to_thread(switch.wait) == 0
        assert not tree.records


async def test_a_forgotten_lock_keeps_no_change_from_being_recorded(project, tree):
    tree.tracker.agents_at_work = 1
    async with tree.lookout.command("a1", 1):
        project.write(".git/index.lock", "")
        project.write("app.py", "new\n")
    assert [event.path for event in tree.journal.history("a1")] == ["app.py"]


@pytest.mark.parametrize(("line", "field"), [("/changes", "rows"), ("/diff", "files")])
async def test_listing_many_new_files_takes_few_trips_to_git(project, tmp_path, monkeypatch, line, field):
    project.commit({"app.py": "old\n"})
    workspace = Workspace(Address(project.root), tmp_path)
    tree = await workspace.tree(project.root)
    await tree.lookout.catch_up()
    for name in NAMES:
        tree.tracker.look(name := f"node_modules/{name}")
        tree.tracker.write(name, b"installed\n", author="agent", agent="a1")
    monkeypatch.setattr(asyncio, "to_thread", trips := Mock(wraps=asyncio.to_thread))
    view = await table.run_line(Caller(workspace, tree, project.root, Seat(project.env), None), line)
    await workspace.close()
    assert len(view.as_json()[field]) == len(NAMES)
    assert trips.call_count < len(NAMES) / 2
