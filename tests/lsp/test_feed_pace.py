"""What one client's feed may take of a busy sidecar."""

import asyncio
import socket
import time
from unittest.mock import Mock

import pytest

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.lsp.channel import Channel
from parallel_sidecar.lsp.feed import REST, Feed
from parallel_sidecar.protocol.address import Address
from parallel_sidecar.protocol.events import AutocommitSet
from parallel_sidecar.protocol.methods import ClientOptions
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.workspace import Workspace

REDRAW_SECONDS = 0.03


@pytest.fixture
async def caller(project, tmp_path):
    workspace = Workspace(Address(project.root), tmp_path)
    tree = await workspace.tree(project.root)
    yield Caller(workspace, tree, project.root, Seat({}), None, ClientOptions(events=True))
    await workspace.close()


@pytest.fixture
async def ends():
    """The sidecar's streams, and the client's channel."""
    near, far = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
    yield near, Channel(*far)
    for _, writer in (near, far):
        writer.close()


async def test_a_costly_redraw_is_followed_by_a_rest(caller, ends):
    redraws = asyncio.Queue()

    class Costly(Feed):
        def _send_state(self, state):
            redraws.put_nowait(time.monotonic())
            time.sleep(REDRAW_SECONDS)

    feed = Costly(Channel(*ends[0]), caller)
    first = await redraws.get()
    feed.team_changed()
    assert await redraws.get() - first >= REDRAW_SECONDS * REST  # A slow machine only widens the gap.
    feed.close()


async def test_a_burst_of_events_is_one_write_and_keeps_its_place(caller, ends):
    (reader, writer), client = ends
    writer.write = Mock(wraps=writer.write)
    feed = Feed(channel := Channel(reader, writer), caller)
    numbers = [caller.workspace.journal.record(AutocommitSet(enabled=False)).seq for _ in range(50)]
    channel.notify("after", {})
    assert writer.write.call_count == 1
    heard = [(await client.receive())["params"] for _ in range(51)]
    assert [params["event"]["seq"] for params in heard[:-1]] == numbers
    feed.close()
