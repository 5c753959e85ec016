"""JSON from outside, measured before it is read.

Python reads nesting that pydantic cannot store, and takes 25 times the memory of a text like `[[],[],…]`.
"""

import json
from itertools import accumulate
from typing import Any

from parallel_sidecar.errors import ParallelError

MAX_DEPTH = 100
MAX_VALUES = 500_000
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit"
_SLICE = 1 << 16
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STEPS = bytes.maketrans(b"[]{}", b"\x01\xff\x01\xff")


class PastLimit(ParallelError, ValueError):
    """Its text follows a subject, such as "The reply"."""


def read_json(text: str | bytes) -> Any:
    """Raises a `ValueError`, which is a `PastLimit` if the text may well be JSON."""
    text = text if isinstance(text, str) else text.decode(json.detect_encoding(text), "surrogatepass")
    measure(text)
    return json.loads(text)


def measure(text: str, max_values: int = MAX_VALUES) -> None:
    if len(text) <= max_values and text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    marks = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    # Two quotes side by side change nothing about which brackets are in strings.
    marks = marks.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    depth = values = is_in_string = 0
    for at in range(0, len(marks), _SLICE):
        pieces = marks[at : at + _SLICE].split(b'"')
        outside = b"".join(pieces[is_in_string::2])
        is_in_string ^= (len(pieces) - 1) % 2
        depths = list(accumulate(memoryview(outside.translate(_STEPS, b",")).cast("b"), initial=depth))
        depth, values = depths[-1], values + sum(map(outside.count, b",[{"))
        if max(depths) > MAX_DEPTH:
            raise PastLimit(TOO_DEEP)
        if values > max_values:
            raise PastLimit(f"holds more than {max_values:,} values, which is the limit")
        if depth < 0:
            return  # It is not JSON, and reading it will stop here.
