"""A small web app, and the user's Chromium as the preview finds it."""

import contextlib
import functools
import json
import os
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.project import eventually, program

SERVE = "python -m http.server --bind 127.0.0.1 $PORT"
STYLE = """\
body { margin: 0; font: 16px sans-serif }
h1 { margin: 20px }
#buy { position: absolute; left: 100px; top: 200px; width: 120px; height: 40px; border: 0; color: white }
#buy { background: blue }
"""
_HEAD = '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/style.css">\n'
FILES = {
    ".gitignore": "node_modules/\n.env\n",
    "style.css": STYLE,
    "index.html": f'{_HEAD}<h1>The shop</h1>\n<button id="buy">Buy</button>\n',
    "about.html": f"{_HEAD}<h1>About us</h1>\n",
}


@contextlib.contextmanager
def with_chromium(project, *flags):
    """The real one, on PATH, which never opens a window."""
    script = f'unset DISPLAY; exec {program("chromium")} --headless --no-sandbox {" ".join(flags)} "$@"'
    project.env["PATH"] = f"{project.programs(chromium=script)}{os.pathsep}{project.env['PATH']}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # It holds Chromium's socket.
        project.env["TMPDIR"] = short
        yield
        project.end_sidecar()


def proposal(command=SERVE, pages=("/",), **more):
    return json.dumps({"before": command, "after": command, "pages": pages} | more)


def processes(project):
    """The servers, the driver and the browser all work in scratch folders, which are in the project's own."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [folder.name] * os.readlink(folder / "cwd").startswith(project.env["TMPDIR"])
    return found


def nothing_is_left(project):
    eventually(lambda: not processes(project), "the servers and the browser to end")


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.asked.append(self.path)


@contextlib.contextmanager
def served(folder, host="127.0.0.1"):
    with ThreadingHTTPServer((host, 0), functools.partial(_Handler, directory=folder)) as server:
        server.asked, server.url = [], f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
