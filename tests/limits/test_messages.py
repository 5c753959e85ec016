"""What a client may send: the greeting, a header and a message, on the socket and through the relay."""

import contextlib
import json
import socket
import subprocess

import pytest

from parallel_sidecar import __version__
from parallel_sidecar.protocol.link import frame, locate, read_message

DEEP = b"[" * 100_000 + b"]" * 100_000
MEBIBYTE = b"x" * (1 << 20)
PING = frame({"id": 7, "method": "shutdown"})
MANY_CHANGES = frame({"params": {"contentChanges": [0] * 500_001}, "method": "textDocument/didChange"})


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def huge(method):
    """Of 65 MiB, in pieces. The method comes last, as it may from Neovim."""
    start, end = b'{"params": {"text": "', b'"}, "method": "%s"}' % method.encode()
    return [b"Content-Length: %d\r\n\r\n" % (len(start + end) + (65 << 20)), start, *[MEBIBYTE] * 65, end]


def initialize(project):
    options = {"views": True, "terminal": True}
    params = {"rootUri": project.root.as_uri(), "capabilities": {}, "initializationOptions": options}
    return frame({"id": 1, "method": "initialize", "params": params})


@pytest.fixture
def send(sidecar):
    """Sends pieces on a new socket, and returns the stream of answers."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as answers:
        link.connect(str(locate(sidecar.project.root).socket))

        def send(*pieces):
            with contextlib.suppress(ConnectionError):
                for piece in pieces:
                    link.sendall(piece)
            return answers

        yield send


@pytest.fixture
def greeted(sidecar, send):
    root = sidecar.project.root
    hello = {"token": locate(root).token.read_text(), "version": __version__, "folder": str(root), "env": {}}
    assert json.loads(send(json.dumps(hello).encode() + b"\n").readline())["ok"]
    assert "result" in read_message(send(initialize(sidecar.project)))
    return send


def error(answers):
    return read_message(answers)["error"]["message"]


def has_ended(answers):
    with contextlib.suppress(ConnectionError):
        return read_message(answers) is None
    return True


@pytest.mark.parametrize(
    ("pieces", "limit"),
    [([DEEP, b"\n"], "100 levels deep"), ([MEBIBYTE] * 100, "4 MiB")],
    ids=["deep", "long"],
)
def test_a_greeting_past_a_limit_is_refused(sidecar, send, pieces, limit):
    with sidecar.growing_at_most(40):
        assert f"{limit}, which is the limit" in json.loads(send(*pieces).readline())["error"]


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        pytest.param([MEBIBYTE] * 100, "8 KiB, which is the limit", id="one line"),
        pytest.param([b"Name: value\r\n" * 10_000], "8 KiB, which is the limit", id="many lines"),
        pytest.param([b"Content-Length: -1\r\n\r\n"], "not a number of bytes", id="negative"),
        pytest.param([*huge("textDocument/didChange"), PING], "64 MiB, which is the limit", id="a change"),
        pytest.param([MANY_CHANGES, PING], "500,000 values", id="many changes"),
    ],
)
def test_a_session_that_cannot_go_on_ends_with_the_reason(sidecar, greeted, pieces, words):
    with sidecar.growing_at_most(40):
        answers = greeted(*pieces)
        assert words in error(answers) and has_ended(answers)


@pytest.mark.parametrize(
    ("pieces", "limit"),
    [
        pytest.param([framed(DEEP)], "100 levels deep", id="deep"),
        pytest.param([framed(b"[%s1]" % (b"[]," * 3_000_000))], "500,000 values", id="wide"),
        pytest.param(huge("textDocument/didOpen"), "64 MiB", id="a huge file is opened"),
    ],
)
def test_a_session_outlives_a_message_that_it_can_do_without(sidecar, greeted, pieces, limit):
    with sidecar.growing_at_most(80):
        answers = greeted(*pieces, PING)
        assert f"{limit}, which is the limit" in error(answers)
        assert read_message(answers)["id"] == 7


@pytest.fixture
def relay(sidecar):
    # It may take far less than the messages that pass through it.
    command = ("sh", "-c", "ulimit -d 50000; exec parallel-sidecar")
    return sidecar.project.spawn(*command, stdin=subprocess.PIPE, text=False)


@pytest.mark.parametrize(
    ("first", "limit"),
    [
        (b"Content-Length: 99999999999\r\n\r\n", "64 MiB"),
        (MEBIBYTE, "8 KiB"),
        (framed(DEEP), "100 levels deep"),
    ],
    ids=["body", "header", "deep"],
)
def test_the_relay_refuses_a_first_message_past_a_limit(relay, first, limit):
    said = relay.communicate(first)[1].decode()
    assert relay.returncode == 1 and f"{limit}, which is the limit" in said and "Traceback" not in said


def test_the_relay_passes_a_huge_message_on_and_the_refusal_back(sidecar, relay):
    with sidecar.growing_at_most(40):
        relay.stdin.writelines([initialize(sidecar.project), *huge("textDocument/didOpen"), PING])
        relay.stdin.flush()
        answers = {answer["id"]: answer for answer in (read_message(relay.stdout) for _ in range(3))}
    assert answers.keys() == {1, None, 7} and "64 MiB" in answers[None]["error"]["message"]
