"""What the driver tells the sidecar."""

import re
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Request

from parallel_sidecar.protocol.text import one_line, visible

MAX_REFUSED = 20


def say(word: str, rest: str = "") -> None:
    print(word, one_line(visible(rest), 400), flush=True)


def cause(error: Error) -> str:
    """Without Playwright's call and log."""
    if waited := re.search(r"Timeout (\d+)000ms exceeded", error.message):
        return f"no answer in {waited[1]} s"
    code = re.search(r"net::(ERR_\w+)", error.message)
    return code[1] if code else re.sub(r"^\w+\.\w+: ", "", error.message.partition("\n")[0]).rstrip(".")


def tell_of_refusals(context: BrowserContext) -> None:
    """Names each host that a page wanted and the fence kept from it."""
    told: set[str] = set()

    def failed(request: Request) -> None:
        host = urlsplit(request.url).hostname or ""
        is_new = host not in told and len(told) < MAX_REFUSED and re.fullmatch(r"[a-z0-9.-]{1,100}", host)
        if is_new and request.failure == "net::ERR_NAME_NOT_RESOLVED":
            told.add(host)
            say("refused", host)

    context.on("requestfailed", failed)
