"""Small parsers, each against a plain and slow way to get the same answer."""

import io
import json
from collections import Counter

from parallel_sidecar.protocol.link import BadMessage, frame, read_clients_message
from parallel_sidecar.protocol.outside_json import MAX_DEPTH, PastLimit, measure
from parallel_sidecar.protocol.text import visible, without_escapes
from parallel_sidecar.tree.hunks import Lines, overlaps, touches
from parallel_sidecar.tree.ranges import ranges
from tests.fuzz.garbling import RUNS, chances, garbled, garbled_bytes


def test_fuzzed_json_is_refused_by_its_depth_whatever_its_strings_hold():
    for chance in chances(RUNS // 3):
        depth = chance.randint(MAX_DEPTH - 2, MAX_DEPTH + 2)
        value = "[," * chance.choice([1, 40_000])
        for _ in range(depth):
            noise = "".join(chance.choices('[]{}"\\,é', k=chance.randint(0, 4)))
            value = chance.choice([[noise, value], [value, noise], {noise: value}])
        try:
            measure(json.dumps(["," * chance.choice([0, 70_000]), value], ensure_ascii=False))
        except PastLimit:
            assert depth + 1 > MAX_DEPTH
        else:
            assert depth + 1 <= MAX_DEPTH


def test_fuzzed_frames_are_read_or_refused():
    outcomes = Counter()
    for chance in chances():
        stream = io.BytesIO(garbled_bytes(chance, frame({"id": 1, "method": "a"}).decode() * 2))
        try:
            outcomes[type(read_clients_message(stream))] += 1
        except BadMessage:
            outcomes[BadMessage] += 1
    assert outcomes.keys() == {dict, type(None), BadMessage}


def test_fuzzed_output_keeps_nothing_that_drives_a_terminal():
    for chance in chances():
        shown = without_escapes(
            garbled(chance, "\x1b[31ma\x1b]8;;b\x07\x1b\x1b[0m[2J\x9b1m\x1bPq\x1b\\\u202e")
        )
        assert visible(shown) == shown


def test_fuzzed_ranges_are_found_as_a_look_at_each_would_find_them():
    for chance in chances():
        wanted, *places = (
            Lines(*sorted(chance.choices(range(12), k=2))) for _ in range(chance.randint(1, 9))
        )
        assert ranges(places).touching(wanted) == [one for one in places if touches(one, wanted)]
        assert ranges(places).overlapping(wanted) == [one for one in places if overlaps(one, wanted)]
