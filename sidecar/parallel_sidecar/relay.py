"""`parallel-sidecar`: what an editor launches. It relays standard input and output to the sidecar."""

import contextlib
import os
import re
import socket
import sys
import threading
from io import BufferedReader
from pathlib import Path
from urllib.parse import unquote, urlsplit

from parallel_sidecar import __version__
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import link

USAGE = """\
usage: parallel-sidecar [--stdio]    speak LSP on standard input and output
       parallel-sidecar --running    exit with 0 if a sidecar serves this folder, and start none
       parallel-sidecar --version

Editors launch this. In a terminal, use prl."""
_INTERNAL_ERROR = -32603


def main() -> None:
    flags = {
        argument for argument in sys.argv[1:] if not argument.startswith(("--stdio", "--clientProcessId"))
    }
    try:
        if flags == {"--version"}:
            print(__version__)
        elif flags == {"--running"}:
            sys.exit(0 if link.is_served(link.locate(Path.cwd())) else 1)
        elif flags or sys.stdin.isatty():
            print(USAGE)
            sys.exit(0 if flags <= {"-h", "--help"} else 2)
        else:
            _relay(open(0, "rb", closefd=False))  # noqa: SIM115
    except (ParallelError, OSError) as error:
        sys.exit(f"parallel-sidecar: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _relay(editor: BufferedReader) -> None:
    try:
        first = link.read_clients_message(editor)
    except link.BadMessage as error:
        raise ParallelError(f"{error} This program reads LSP; in a terminal, use prl.") from None
    if first is None:
        return
    try:
        sidecar = link.connect(_root(first))
        token = link.locate(_root(first).resolve()).token
        own_token = _content(token)
    except ParallelError as error:
        _write(link.frame({"id": first.get("id"), "error": {"code": _INTERNAL_ERROR, "message": str(error)}}))
        raise
    sidecar.sendall(link.frame(first))
    has_left = threading.Event()
    threading.Thread(target=_forward, args=(editor, sidecar, has_left), daemon=True).start()
    with contextlib.suppress(OSError):
        while data := sidecar.recv(1 << 16):
            _write(data)
    # A sidecar removes its token before it hangs up, unless it has crashed.
    has_crashed = bool(own_token) and _content(token) == own_token and not has_left.is_set()
    os._exit(has_crashed)  # The other thread may be in a read, which would trip the interpreter's shutdown.


def _root(initialize: link.Json) -> Path:
    """The editor's root if it names one: many start their servers in some other folder."""
    try:
        params = initialize.get("params") or {}
        folders = params.get("workspaceFolders") or [{}]
        uri = urlsplit(params.get("rootUri") or folders[0].get("uri") or "")
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ParallelError("The rootUri or workspaceFolders of initialize cannot be read.") from None
    return Path(unquote(uri.path, errors="surrogateescape")) if uri.scheme == "file" else Path.cwd()


def _content(file: Path) -> bytes:
    with contextlib.suppress(OSError):
        return file.read_bytes()
    return b""


def _forward(editor: BufferedReader, sidecar: socket.socket, has_left: threading.Event) -> None:
    with contextlib.suppress(OSError):
        while data := editor.read1(1 << 16):
            # Inside a JSON string the quotes would be escaped, so this is the editor's own `exit`.
            if re.search(rb'"method":\s*"exit"', data):
                has_left.set()
            sidecar.sendall(data)
        has_left.set()
        sidecar.shutdown(socket.SHUT_WR)


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
