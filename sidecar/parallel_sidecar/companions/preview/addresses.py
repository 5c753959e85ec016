"""Which addresses the browser may reach, and what a model may see of one."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from parallel_sidecar.errors import ParallelError

MAX_URL_CHARS = 2000
_LOCAL = ("localhost", "*.localhost", "127.0.0.1", "::1")
# Stricter than a URL, so that Python and the browser cannot disagree about its host.
_LOCAL_URL = re.compile(
    r"https?://(?:(?:[a-z0-9-]+\.)*localhost|127\.0\.0\.1|\[::1\])(?::([0-9]{1,5}))?(?:[/?#].*)?",
    re.IGNORECASE | re.ASCII,
)


def is_local(url: str) -> bool:
    found = _LOCAL_URL.fullmatch(url)
    return bool(found and 0 < int(found[1] or 80) < 1 << 16)


def local_url(typed: str) -> str:
    """From an address, a host with its port, or a port alone."""
    url = re.sub(r"^:?(?=[0-9]+(?:/|$))", "localhost:", typed.strip("\"'<>"))
    url = url if re.match(r"[A-Za-z]+://", url) else f"http://{url}"
    url = re.sub(r"^(\w+://)0\.0\.0\.0(?=[:/]|$)", r"\g<1>127.0.0.1", url)  # As many servers print it.
    if len(url) > MAX_URL_CHARS or not url.isprintable() or not is_local(url):
        raise ParallelError(
            f'"{typed[:80]}" is not a local address. Only http and https on localhost, *.localhost, '
            "127.0.0.1 and [::1] are opened, as in /preview localhost:3000."
        )
    return url


def without_values(url: str) -> str:
    """A query or a fragment may hold a token."""
    parts = urlsplit(url)
    query, fragment = (re.sub(r"=[^&]*", "=…", part) for part in (parts.query, parts.fragment))
    return parts._replace(query=query, fragment=fragment).geturl()


def fence(hosts: Sequence[str]) -> list[str]:
    """Chromium's flags that leave it this machine and those hosts. They hold for redirects too."""
    spared = "".join(f", EXCLUDE {host}" for host in (*_LOCAL, *hosts))
    return [f"--host-resolver-rules=MAP * ~NOTFOUND{spared}", "--no-proxy-server"]
