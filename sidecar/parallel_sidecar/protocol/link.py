"""The client's end of the socket: finding or starting the sidecar, the greeting, and LSP framing."""

import fcntl
import json
import os
import socket
import sys
import time
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from parallel_sidecar import __version__
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.address import Address, find_checkout, parallel_home, require_known_to_git
from parallel_sidecar.protocol.outside_json import PastLimit, read_json

Json = dict[str, Any]

START_SECONDS = 30
TICKET = "PARALLEL_AGENT_TICKET"
"""The variable by which `prl mcp` knows that the sidecar started its agent."""
MAX_MESSAGE_BYTES = 64 << 20
MAX_HEADER_BYTES = 8 << 10
TOO_LARGE = "A message passed 64 MiB, which is the limit."
HEADER_TOO_LARGE = "A message's header passed 8 KiB, which is the limit."
# The sidecar outlives its first client, so it keeps none of that client's keys. Agents get their own.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "PARALLEL_IDLE_SECONDS")


class BadMessage(ParallelError):
    """It is not LSP, or is past a limit."""


def locate(folder: Path) -> Address:
    if checkout := find_checkout(folder):
        return Address(checkout.common_dir)
    return next((found for found in map(Address, folder.parents) if is_served(found)), Address(folder))


def is_served(address: Address) -> bool:
    link = _dial(address)
    if link:
        link.close()
    return link is not None


def connect(folder: Path) -> socket.socket:
    """Returns a socket that is ready for LSP, starting the sidecar if there is none."""
    if not folder.is_dir():
        raise ParallelError(f"{folder} is not a folder.")
    folder = folder.resolve()
    require_known_to_git(folder)
    address = locate(folder)
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        if link := _dial(address):
            if _greet(link, address, folder):
                return link
            link.close()
        elif _start(address):
            continue
        time.sleep(0.02)  # Another process holds the workspace, and is starting or leaving.
    raise ParallelError(
        f"A sidecar holds {address.directory} but has not answered in {START_SECONDS} s. "
        f"Its process id is in {address.state_folder(os.environ) / 'sidecar.log'}; end it and try again."
    )


def join(folder: Path) -> socket.socket | None:
    """As `connect`, but only to a sidecar that is running."""
    address = locate(folder)
    link = _dial(address)
    return link if link and _greet(link, address, folder) else None


def _dial(address: Address) -> socket.socket | None:
    link = socket.socket(socket.AF_UNIX)
    if link.connect_ex(str(address.socket)) == 0:
        return link
    link.close()
    return None


def _greet(link: socket.socket, address: Address, folder: Path) -> bool:
    """False if this sidecar is on its way out."""
    try:
        token = address.token.read_text()
        hello = {"token": token, "version": __version__, "folder": str(folder), "env": dict(os.environ)}
        link.settimeout(START_SECONDS)
        link.sendall(json.dumps(hello).encode() + b"\n")
        with link.makefile("rb", buffering=0) as replies:
            line = replies.readline()
        link.settimeout(None)
    except OSError:
        return False
    reply = json.loads(line) if line else {}
    if reply.get("error"):
        raise ParallelError(reply["error"])
    return bool(reply.get("ok"))


def _start(address: Address) -> bool:
    """Takes the workspace's lock and hands it to a new sidecar. False if someone else has it."""
    import subprocess

    lock = os.open(address.directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env["PARALLEL_HOME"] = str(parallel_home(os.environ).absolute())
        # -P and -E keep the user's repository off sys.path; -I would also hide `pip install --user`.
        command = [sys.executable, "-PE", "-Xutf8", "-m", "parallel_sidecar.daemon", str(address.directory)]
        started = subprocess.run(
            [*command, str(lock)],
            cwd="/",
            env=env,
            pass_fds=[lock],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    finally:
        os.close(lock)
    said = started.stdout.decode(errors="replace").strip().rpartition("\n")[2]
    if said != "ready":
        raise ParallelError(f"The sidecar could not start: {said or 'it ended without a word'}")
    return True


def frame(message: Json) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def read_message(stream: BufferedIOBase) -> Json | None:
    """The sidecar's next message, or None at the end of the stream."""
    size = _announced_size(stream)
    return None if size is None or len(body := stream.read(size)) < size else dict(json.loads(body))


def read_clients_message(stream: BufferedIOBase) -> Json | None:
    """As `read_message`, within the limits that hold for what a client sends."""
    if (size := _announced_size(stream)) is None:
        return None
    if size > MAX_MESSAGE_BYTES:
        raise BadMessage(TOO_LARGE)
    return message_in(body) if len(body := stream.read(size)) == size else None


def message_in(body: bytes) -> Json:
    try:
        message = read_json(body)
    except PastLimit as error:
        raise BadMessage(f"A message {error}.") from None
    except ValueError:
        message = None
    if not isinstance(message, dict):
        raise BadMessage("A message is not a JSON object.")
    return message


def _announced_size(stream: BufferedIOBase) -> int | None:
    header = Header()
    while line := stream.readline(MAX_HEADER_BYTES + 1):
        if header.ends_with(line):
            return header.size
    return None


class Header:
    """Takes the lines of one message's header."""

    def __init__(self) -> None:
        self.size = self._bytes = 0
        self._has_fields = False

    def ends_with(self, line: bytes) -> bool:
        self._bytes += len(line)
        if self._bytes > MAX_HEADER_BYTES:
            raise BadMessage(HEADER_TOO_LARGE)
        name, _, value = line.strip().partition(b":")
        if name.lower() == b"content-length":
            if not value.strip().isdigit() or len(value) > 20:
                raise BadMessage("A message's Content-Length is not a number of bytes.")
            self.size = int(value)
        self._has_fields |= bool(name)
        return self._has_fields and not line.strip()
