import asyncio
import subprocess
import sys
import time

import pytest

from parallel_sidecar.companions.phone import access, server
from parallel_sidecar.companions.phone.site import Site, site_from
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import Keys

BEFORE = Site("192.0.2.7", 4000, "https://old.example.test")


@pytest.mark.parametrize(
    ("words", "origins"),
    [
        ("local", ["http://127.0.0.1:4000", "http://localhost:4000"]),
        ("192.0.2.8", ["http://192.0.2.8:4000"]),
        ("192.0.2.8:80", ["http://192.0.2.8"]),
        ("[2001:DB8:0::1]:81", ["http://[2001:db8::1]:81"]),
        ("::1", ["http://[::1]:4000", "http://localhost:4000"]),
        ("https://a.test:8443", ["https://a.test:8443", "http://127.0.0.1:4000", "http://localhost:4000"]),
        ("https://a.test 192.0.2.8:81", ["https://a.test", "http://192.0.2.8:81"]),
    ],
)
def test_words_name_a_site(words, origins):
    assert site_from(words.split(), BEFORE).origins == origins


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("0.0.0.0", "every network"),
        ("[::]:80", "every network"),
        ("70000", "from 1 to 65535"),
        ("http://a.test", "https://"),
        ("https://a.test/path", "without a path"),
        ("https://user@a.test", "host name"),
        ("laptop", 'does not take "laptop"'),
    ],
)
def test_a_bad_site_is_refused_with_the_cause(word, cause):
    with pytest.raises(ParallelError, match=cause):
        site_from([word], BEFORE)


def test_a_pin_expires(tmp_path, monkeypatch):
    gate = access.Access(tmp_path / "phone.json", Keys(), print)
    pin, later = gate.new_pin(), time.time() + access.PIN_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(access.Refused, match="No PIN"):
        gate.pair(pin, "Late")


@pytest.mark.parametrize(("text", "cause"), [('{"version": 2}', "newer Parallel"), ("{", "not valid JSON")])
def test_a_record_that_cannot_be_used_is_named_and_left_alone(tmp_path, text, cause):
    (file := tmp_path / "phone.json").write_text(text)
    with pytest.raises(ParallelError, match=f"phone.json.*{cause}"):
        access.Access(file, Keys(), print)
    assert file.read_text() == text


async def test_a_request_that_never_ends_loses_its_connection(monkeypatch):
    async def app(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    monkeypatch.setattr(server, "REQUEST_SECONDS", 0.05)
    listener, web = server.listen(Site()), server.Server(app)
    serving = asyncio.create_task(web.serve([listener]))
    for start in (b"", b"GET / HT", b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(start)
        assert await reader.read() == b""
        writer.close()
    web.stopping.set()
    await serving


def test_the_table_of_commands_loads_nothing_of_the_page():
    code = "import sys; from parallel_sidecar.commands.table import all_info; all_info(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "parallel_sidecar.commands.companions.phone" in loaded
    assert not loaded & {"parallel_sidecar.companions.phone", "starlette", "uvicorn", "segno"}
