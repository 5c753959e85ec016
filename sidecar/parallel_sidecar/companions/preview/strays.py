"""Finds and ends a command's processes by a mark in their environment, whichever group they are in by now.

As a program, it does so once its input closes: that is when the sidecar has ended, however it did.
"""

import contextlib
import os
import signal
import sys


def marked_groups(mark: str) -> set[int]:
    """Without /proc, as on macOS, there are none."""
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb") as environment:
            if mark.encode() in environment.read():
                found.add(os.getpgid(int(name)))
    return found - {os.getpgrp()}


def end_marked(mark: str) -> None:
    for group in marked_groups(mark):
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
