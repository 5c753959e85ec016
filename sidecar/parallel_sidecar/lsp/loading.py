"""Imports of many modules, whose objects last as long as the process."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def lasting() -> Iterator[None]:
    """The collector skips what the block made: going through it slows the import, and each later pause."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
