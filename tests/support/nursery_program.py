"""Both ends of the nursery: the stand-in for Python, and the process that forks."""

import importlib
import marshal
import os
import select
import socket
import sys
import time

DAEMON = ["-PE", "-Xutf8", "-m", "parallel_sidecar.daemon"]
# Of our own modules, only those that every start loads: the others must still load when first needed.
LOADED = [
    "parallel_sidecar.daemon",
    "parallel_sidecar.lsp.door",
    "parallel_sidecar.workspace",
    "anyio._backends._asyncio",
    "httpcore",
    "pygls.lsp.server",
]


def hand_over(address, *arguments):
    if list(arguments[: len(DAEMON)]) != DAEMON:
        os.execv(sys.executable, [sys.executable, *arguments])
    directory, lock = arguments[len(DAEMON) :]
    with socket.socket(socket.AF_UNIX) as nursery:
        nursery.connect(address)
        socket.send_fds(nursery, [marshal.dumps((directory, dict(os.environ)))], [0, 1, 2, int(lock)])


def serve(descriptor):
    sys.modules["httpx._main"] = None  # As the sidecar does.
    daemon, *_ = map(importlib.import_module, LOADED)
    with socket.socket(fileno=int(descriptor)) as listener:
        request, (*streams, lock) = next_start(listener)
    directory, env = marshal.loads(request)
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv[1:] = directory, str(lock)
    daemon.main()


def next_start(listener):
    """Returns in a new process, once for each request. The nursery itself ends with its standard input."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            request, descriptors, *_ = socket.recv_fds(client, 1 << 16, 4)
        if not descriptors:  # A test has killed the client.
            continue
        if not (child := os.fork()):
            return request, descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        os.waitpid(child, 0)
    sys.exit()


if __name__ == "__main__":
    {"hand-over": hand_over, "serve": serve}[sys.argv[1]](*sys.argv[2:])
