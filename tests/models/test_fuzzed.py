"""What a model's server sends becomes a reply that can be stored and sent back, or a `ModelError`."""

import itertools
import json
from collections import Counter

import httpx
import pytest

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.anthropic import Messages
from parallel_sidecar.models.assembly import Assembly
from parallel_sidecar.models.chat import Message, ModelError
from parallel_sidecar.models.completions import ChatCompletions
from parallel_sidecar.models.exchange import Prompt, Quirks
from parallel_sidecar.models.responses import Responses
from parallel_sidecar.protocol.events import Replied, Streamed
from parallel_sidecar.review import change_tour, understanding
from parallel_sidecar.review.replies import parsed
from parallel_sidecar.terminal.demo.puppets import Response, event
from tests.fuzz.garbling import RUNS, chances, garbled, misshapen
from tests.models import scripted
from tests.models.scripted import function_call, reasoning, said, text, thinking, use

ENDPOINT = Endpoint(base_url="http://127.0.0.1", model="m")
DETAIL = {"type": "reasoning.text", "index": 0, "text": "hm", "signature": "s"}
USAGE = {
    "prompt_tokens": 9,
    "completion_tokens": 3,
    "prompt_tokens_details": {"cached_tokens": 1},
    "cost": 0.1,
}


def call(arguments, **rest):
    return {"tool_calls": [{"index": 0, "function": {"name": "read", "arguments": arguments}, **rest}]}


STREAMS = {
    "chat": [
        *[event({"reasoning_content": "hm", "reasoning_details": [DETAIL]})] * 2,
        event({"content": "Hello"}),
        event(call('{"a":', id="c1", extra_content={"a": 1})),
        event(call("1}")),
        event(finish="tool_calls", usage=USAGE),
    ],
    "anthropic": scripted.message(
        thinking("hm hm", "s"), text("Hello"), use("c1", a=1), stop="tool_use"
    ).pieces,
    "responses": scripted.response(
        reasoning("hm", "e"),
        said("Hello"),
        function_call("c1"),
        usage={"input_tokens": 9, "output_tokens": 3},
    ).pieces,
}
WIRES = {"chat": ChatCompletions, "anthropic": Messages, "responses": Responses}


def damaged(chance, pieces):
    if chance.random() < 0.2:
        return [garbled(chance, "".join(pieces)).encode(errors="replace").decode()]
    events = [json.loads(piece.partition("data: ")[2]) for piece in pieces]
    return [f"data: {json.dumps(one)}\n\n" for one in misshapen(chance, events)]


@pytest.mark.parametrize("wire", WIRES)
async def test_fuzzed_streams_give_a_reply_that_can_be_kept_or_an_error(server, wire):
    outcomes = Counter()
    for chance in chances(RUNS // 3):
        try:
            reply = await server.reply(wire, Response(damaged(chance, STREAMS[wire])), attempts=1)
        except ModelError as error:
            outcomes["refused"] += bool(str(error).encode())
            continue
        finally:
            while server.heard:
                Streamed(agent="a1", step=1, channel="text", text=server.heard.pop()[1]).model_dump_json()
        facts = {name: getattr(reply, name) for name in ("text", "reasoning", "calls", "opaque", "usage")}
        stored = Replied(agent="a1", step=1, model="m", origin="", **facts).model_dump_json()
        kept = Replied.model_validate_json(stored)
        messages = [*scripted.START, Message("assistant", kept.text, kept.calls, opaque=kept.opaque)]
        httpx.Request(
            "POST", server.url, json=WIRES[wire](Prompt(ENDPOINT, messages, [], Quirks()), print).body
        )
        outcomes["read"] += 1
    assert outcomes["read"] and outcomes["refused"]


def test_fuzzed_cuts_in_a_calls_arguments_change_nothing():
    for chance in chances():
        values = ["".join(chance.choices('{}"\\a', k=chance.randint(0, 6))) for _ in range(2)]
        calls = [json.dumps({"n": number, "a": {"b": value}}) for number, value in enumerate(values)]
        assembly = Assembly(ENDPOINT, print)
        for whole in calls:  # As from a server that numbers no call, and repeats the name.
            cuts = [0, *sorted(chance.sample(range(1, len(whole)), chance.randint(0, 8))), len(whole)]
            for start, end in itertools.pairwise(cuts):
                assembly.add({"choices": [{"delta": call(whole[start:end])}]})
        assert [one.arguments for one in assembly.reply().calls] == calls


@pytest.mark.parametrize(("shape", "key"), [(change_tour.Answer, "stops"), (understanding.Answer, "cards")])
def test_fuzzed_tour_replies_are_read_or_refused(shape, key):
    places = ["a.py:1-2", {"filePath": "a.py", "line": "3"}]
    card = {
        "title": "T",
        "explanation": "E",
        "body": "B",
        "tone": "risk",
        "locations": places,
        "refs": places,
    }
    card |= {"questions": ["Q"], "diagram": {"kind": "text", "source": "a"}}
    outcomes = Counter()
    for chance in chances():
        reply = f"Here:\n```json\n{json.dumps(misshapen(chance, {'summary': card, key: [card]}))}\n```"
        try:
            parsed(chance.choice([reply, garbled(chance, reply)]), shape, key).model_dump_json()
            outcomes["read"] += 1
        except ParallelError:
            outcomes["refused"] += 1
    assert outcomes["read"] and outcomes["refused"]
