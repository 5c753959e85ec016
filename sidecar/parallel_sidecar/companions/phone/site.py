"""Where the page listens, and the names that it answers to."""

import ipaddress
import re
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError

LOOPBACK = "127.0.0.1"
_TUNNEL = re.compile(r"https://([a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)(?::([0-9]{1,5}))?/?")
_ADDRESS = re.compile(r"(?:([0-9.]+)|\[([0-9a-f:]+)\])(?::([0-9]{1,5}))?")


class Site(NamedTuple):
    host: str = LOOPBACK
    port: int = 0
    """Zero until one is chosen."""
    tunnel: str = ""
    """The origin of a proxy that ends TLS and forwards to this port."""

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback

    @property
    def origin(self) -> str:
        """The one in the link."""
        return self.origins[0]

    @property
    def origins(self) -> list[str]:
        """As browsers write them, without a default port."""
        own = [self.address, *[f"localhost:{self.port}"] * self.is_loopback]
        return [self.tunnel] * bool(self.tunnel) + [f"http://{name}".removesuffix(":80") for name in own]

    @property
    def hosts(self) -> list[str]:
        """A tunnel either passes its own name on, or puts the address in its place."""
        return [origin.partition("://")[2] for origin in self.origins]


def site_from(words: list[str], before: Site) -> Site:
    """What the words do not name stays as it was."""
    site = before
    for word in map(str.lower, words):
        if word == "local":
            site = site._replace(host=LOOPBACK, tunnel="")
        elif re.fullmatch(r":?[0-9]{1,5}", word):
            site = site._replace(port=_port(word.removeprefix(":")))
        elif "://" in word:
            site = site._replace(host=site.host if len(words) > 1 else LOOPBACK, tunnel=tunnel_from(word))
        else:
            host, port = _address(word)
            site = Site(host, port or site.port, site.tunnel if len(words) > 1 else "")
    return site


def tunnel_from(word: str) -> str:
    if not (found := _TUNNEL.fullmatch(word)):
        raise ParallelError(
            "A tunnel's address is https:// and a host name, perhaps with a port, and without a path."
        )
    port = _port(found[2] or "443")
    return f"https://{found[1]}" + f":{port}" * (port != 443)


def _address(word: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(word)
    try:
        host = ipaddress.ip_address(found[1] or found[2] if found else word)
    except ValueError:
        raise ParallelError(
            f'/phone does not take "{word[:60]}". It takes pair, devices, revoke, stop, local, a port, '
            "one of this machine's IP addresses, or a tunnel's https:// address."
        ) from None
    if host.is_unspecified:
        raise ParallelError(f"{host} is every network of this machine. Name the one address to listen on.")
    return str(host), _port(found[3]) if found and found[3] else 0


def _port(digits: str) -> int:
    if not 0 < int(digits) < 65536:
        raise ParallelError(f"A port is from 1 to 65535, not {digits}.")
    return int(digits)
