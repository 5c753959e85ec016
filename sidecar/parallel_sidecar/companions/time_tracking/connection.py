"""Where the app is, and its token. Both come from the user's own settings, and from no other layer."""

import contextlib
import ipaddress
import re
from dataclasses import dataclass, field

from parallel_sidecar.config.layers import Layers
from parallel_sidecar.config.settings import TimeTracking
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import SHORTEST_KEY
from parallel_sidecar.team.seat import Seat

USUAL_ADDRESS = "http://127.0.0.1:3876"
SETTING = "timeTracking"
_ADDRESS = re.compile(r"(?:(?:http://)?(localhost|[0-9.]+|\[::1\]):)?([0-9]{1,5})/?")


@dataclass(frozen=True)
class Connection:
    address: str
    token: str = field(repr=False)


def saved(layers: Layers, seat: Seat) -> TimeTracking | None:
    found: TimeTracking | None = layers.own("user", seat.env).get("time_tracking")
    return found


def connection_of(layers: Layers, seat: Seat) -> Connection:
    if not (setting := saved(layers, seat)):
        raise ParallelError(
            "There is no token. /time-tracking connect asks for it, and /time-tracking off ends this."
        )
    address = address_in(setting.address)
    if not (token := setting.token or seat.secrets.get(address)):
        raise ParallelError(
            "The token is not here. Open the editor that keeps it, or run /time-tracking connect."
        )
    return Connection(address, token_in(token))


def has_token(layers: Layers, seat: Seat) -> bool:
    setting = saved(layers, seat)
    return bool(setting and (setting.token or seat.secrets.get(setting.address)))


def address_in(text: str) -> str:
    """A port is enough. No complaint quotes the text, which may be a token in the wrong place."""
    found = _ADDRESS.fullmatch(text.lower() or USUAL_ADDRESS)
    if found and 0 < int(found[2]) < 65536:
        host = "127.0.0.1" if found[1] in (None, "localhost") else found[1]
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host.strip("[]")).is_loopback:
                return f"http://{host}:{int(found[2])}"
    raise ParallelError(
        f"The app's address must be a port on this machine's loopback, such as {USUAL_ADDRESS}."
    )


def token_in(text: str) -> str:
    """A shorter one could not be hidden like a key."""
    token = re.sub(r"(?i)^bearer +", "", text.strip())
    if not re.fullmatch(rf"[A-Za-z0-9._~+/=-]{{{SHORTEST_KEY},256}}", token):
        raise ParallelError("That is no access token: the app's has 32 letters and digits.")
    return token
