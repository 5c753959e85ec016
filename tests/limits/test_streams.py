"""Commands and models that never stop, or nest without end."""

import gzip
import itertools
import json

import pytest

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.models import client, tally, transport
from parallel_sidecar.models.chat import ModelError
from parallel_sidecar.protocol.events import Streamed
from parallel_sidecar.review.change_tour import Answer
from parallel_sidecar.review.replies import Unusable, parsed
from parallel_sidecar.team.streams import Streams
from parallel_sidecar.terminal.demo.puppets import Response, completion, event
from tests.models.scripted import Scripted, message, response, said, stream, text, thinking, use

PIECE = "x" * 2000
DEEP = "[" * 100_000 + "]" * 100_000
GZIP = {"Content-Type": "text/event-stream", "Content-Encoding": "gzip"}


class Packed(bytes):
    """The scripted model encodes its pieces."""

    def encode(self):
        return self


def call(arguments):
    return event({"tool_calls": [{"index": 0, "function": {"name": "read_file", "arguments": arguments}}]})


def test_endless_output_is_killed(sidecar):
    sidecar.project.write("../unit", "y\n" * 200_000 + "\x1b[31m" * 300_000)
    agent = sidecar.agent()
    with sidecar.growing_at_most(60):
        result = agent.call("run_command", command="while cat ../unit; do :; done")
    assert "Killed: its output passed 256 MiB" in result and len(result) < 50_000


def test_a_commit_hook_that_never_stops_writing_is_killed(sidecar):
    sidecar.project.write(".git/hooks/pre-commit", "#!/bin/sh\nyes | head -c 40000000; sleep 100\n")
    (sidecar.project.root / ".git/hooks/pre-commit").chmod(0o755)
    sidecar.agent().call("write_file", path="new.py", content="x = 1\n")
    with sidecar.growing_at_most(40):
        assert "passed 32 MiB, which is the limit" in sidecar.human.failure(f"/commit {sidecar.name} Add")


@pytest.mark.parametrize(
    ("piece", "limit", "mebibytes"),
    [
        pytest.param(event({"content": PIECE}), "4,000,000 characters", 40, id="text"),
        pytest.param(event({"reasoning": PIECE}), "4,000,000 characters", 40, id="reasoning"),
        pytest.param(call(PIECE), "4,000,000 characters", 40, id="arguments"),
        pytest.param(call("x" * 10_000_000), "4,000,000 characters", 100, id="one long argument"),
        pytest.param(event({"reasoning_details": [{}] * 99}), "10,000 parts", 40, id="parts"),
        pytest.param(f": {PIECE}\n\n" * 30, "64 MiB", 40, id="comments"),
        pytest.param(PIECE * 30, "64 MiB", 120, id="no line end"),
    ],
)
def test_an_endless_reply_ends_the_agent(sidecar, piece, limit, mebibytes):
    agent = sidecar.agent()
    with sidecar.growing_at_most(mebibytes):
        agent.respond(Response(itertools.repeat(piece)))
        assert f"{limit}, which is the limit" in sidecar.result()


def test_a_gzip_reply_is_read_and_a_bomb_is_not(sidecar):
    agent = sidecar.agent()
    fair = "".join(completion(PIECE * 40, [("list_files", {})]).pieces)
    agent.respond(Response([Packed(gzip.compress(fair.encode()))], headers=GZIP))
    assert "app.py" in agent.waiting().news
    bomb = gzip.compress(f": {PIECE}\n".encode() * 34_000, 1)
    with sidecar.growing_at_most(20):
        agent.respond(Response([Packed(bomb)], headers=GZIP))
        assert "64 MiB, which is the limit" in sidecar.result()


@pytest.mark.parametrize(
    ("data", "limit"),
    [
        pytest.param(DEEP, "100 levels deep", id="deep"),
        pytest.param(
            event({"content": "x", "extra_content": json.loads("[" * 300 + "]" * 300)}, "stop")[6:],
            "100 levels deep",
            id="too deep for the journal only",
        ),
        pytest.param(f"[{'[],' * 3_000_000}1]", "500,000 values", id="wide"),
    ],
)
def test_a_reply_of_too_much_json_is_asked_for_again(sidecar, data, limit):
    agent = sidecar.agent()
    with sidecar.growing_at_most(120):
        agent.respond(Response([f"data: {data}\n\n"]))
        agent.waiting()
    assert f"{limit}, which is the limit. Trying again" in sidecar.human.text(f"/timeline {sidecar.name}")


def test_deep_arguments_are_refused(sidecar):
    agent = sidecar.agent()
    with sidecar.growing_at_most(30):
        agent.respond(Response([call(f'{{"path": {DEEP}}}'), event(finish="tool_calls")]))
        assert "100 levels deep, which is the limit. Nothing was run." in agent.waiting().news


@pytest.mark.parametrize("depth", [300, 50_000])
def test_a_tour_reply_that_is_nested_too_deeply_is_refused(depth):
    with pytest.raises(Unusable, match="100 levels deep, which is the limit"):
        parsed(f'{{"stops": {"[" * depth}{"]" * depth}}}', Answer, "stops")


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)
    with Scripted() as server:
        yield server
        await server.servers.close()
        server.shutdown()


@pytest.mark.parametrize(
    ("wire", "answer", "limit"),
    [
        ("anthropic", message(text(PIECE)), "characters"),
        ("anthropic", message(thinking(PIECE, "signed")), "characters"),
        ("anthropic", message(use("a", path=PIECE)), "characters"),
        ("anthropic", message(*[text("")] * 11), "parts"),
        ("responses", response(said(PIECE)), "characters"),
        (
            "responses",
            stream({"type": "response.function_call_arguments.delta", "delta": PIECE}),
            "characters",
        ),
        ("responses", stream(*[{"type": "response.output_item.done", "item": {}}] * 11), "parts"),
    ],
)
async def test_the_other_formats_have_the_same_limits(server, monkeypatch, wire, answer, limit):
    monkeypatch.setattr(tally, "MAX_CHARS", 1000)
    monkeypatch.setattr(tally, "MAX_PARTS", 10)
    with pytest.raises(ModelError, match=f"{limit}, which is the limit"):
        await server.reply(wire, answer)


async def test_keep_alives_alone_keep_no_agent_waiting_for_ever(server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_IDLE_SECONDS", 0)
    with pytest.raises(ModelError, match="only keep-alives for 30 minutes"):
        await server.reply("chat", Response([": still here\n\n", "event: ping\ndata: {}\n\n"]))


def test_the_pieces_of_a_stream_are_kept_as_one(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite")
    streams = Streams(journal)
    for channel in ("reasoning", "text") * 500:
        journal.announce(Streamed(agent="a1", step=1, channel=channel, text=f"{channel[0]}\r\n"))
    journal.close()
    assert [piece.text for piece in streams.so_far(["a1"])] == ["r\r\n" * 500, "t\r\n" * 500]
