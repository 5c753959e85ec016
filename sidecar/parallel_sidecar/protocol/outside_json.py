"""JSON from outside, measured before it is read.

Python reads nesting that pydantic cannot store, and takes 25 times the memory of a text like `[[],[],…]`.
"""

import json
from itertools import accumulate
from typing import Any

from parallel_sidecar.errors import ParallelError

MAX_DEPTH = 100
MAX_VALUES = 500_000
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STEPS = bytes.maketrans(b"[]{}", b"\x01\xff\x01\xff")


class PastLimit(ParallelError, ValueError):
    """Its text follows a subject, such as "The reply"."""


def read_json(text: str | bytes, max_values: int = MAX_VALUES) -> Any:
    """Raises a `ValueError`, which is a `PastLimit` if the text may well be JSON."""
    text = text if isinstance(text, str) else text.decode(json.detect_encoding(text), "surrogatepass")
    if len(text) > max_values or text.count("[") + text.count("{") > MAX_DEPTH:
        _measure(text, max_values)
    return json.loads(text)


def _measure(text: str, max_values: int) -> None:
    marks = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    # Two quotes side by side change nothing about which brackets are in strings.
    marks = marks.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    pieces = marks.split(b'"', 2 * max_values)
    marks = b"".join(pieces[: 2 * max_values : 2])
    steps = marks.translate(_STEPS, b",")[: 2 * max_values]
    if max(accumulate(memoryview(steps).cast("b")), default=0) > MAX_DEPTH:
        raise PastLimit(f"is nested more than {MAX_DEPTH} levels deep, which is the limit")
    if len(pieces) > 2 * max_values or sum(map(marks.count, b",[{")) > max_values:
        raise PastLimit(f"holds more than {max_values:,} values, which is the limit")
