"""Has glibc give freed memory back. It would keep as much as the largest burst needed, for each thread.

With another C library, this does nothing.
"""

import asyncio
import ctypes

TRIM_SECONDS = 3
_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")


def share_among_threads() -> None:
    """Before any thread starts. They take turns at the interpreter's lock, so one heap slows none down."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


class Trimmer:
    """Trims a little after something has happened, so that an idle sidecar never wakes."""

    def __init__(self) -> None:
        self._is_due = False

    def stir(self, _: object) -> None:
        if _IS_GLIBC and not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_later(TRIM_SECONDS, self._trim)

    def _trim(self) -> None:
        self._is_due = False
        _libc.malloc_trim(ctypes.c_size_t(0))
