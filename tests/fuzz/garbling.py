"""Seeded damage to valid input. PARALLEL_TEST_RUNS sets the number of cases."""

import copy
import os
import random

RUNS = int(os.environ.get("PARALLEL_TEST_RUNS", "300"))
PIECES = [
    *" \t\n\r\\'\"`(){}[]<>|&;:,#!*@=-/.0\0\x1bé\u2028\ufeff",
    *(
        "\ud800",
        "\\ud800",
        "\\u0000",
        "-1",
        "9" * 30,
        "9" * 5000,
        "1e999",
        "NaN",
        "null",
        "²",
        "[" * 300,
        "---",
    ),
]
VALUES = [
    None,
    True,
    0,
    -1,
    10**30,
    1.5,
    float("nan"),
    float("inf"),
    "",
    "x",
    "\ud800",
    "\0",
    [],
    {},
    [[]],
    [None],
]
VALUES += [{"type": "x"}, [{}], ["x"], {"x": {}}]


def chances(runs=RUNS):
    """A failure's output ends with the seed."""
    for seed in range(runs):
        print(seed, end=" ")
        yield random.Random(seed)


def garbled(chance, text):
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randint(0, len(text)), chance.randint(0, len(text))
        piece = chance.choice(["", chance.choice(PIECES), chance.choice(PIECES), text[other : other + 40]])
        text = text[:at] + piece + text[at + chance.choice([0, 0, 1, 1, 5, 40]) :]
    return text


def garbled_bytes(chance, text):
    return garbled(chance, text).encode(errors="surrogatepass")


def misshapen(chance, value):
    """JSON in which some parts are missing, repeated or of another type."""
    value = copy.deepcopy(value)
    for _ in range(chance.randint(1, 3)):
        if not (places := list(_places(value))):
            break
        holder, key = chance.choice(places)
        if chance.random() < 0.25:
            del holder[key]
        else:
            other, name = chance.choice(places)
            holder[key] = copy.deepcopy(chance.choice([other[name], *chance.sample(VALUES, 3)]))
    return value


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
