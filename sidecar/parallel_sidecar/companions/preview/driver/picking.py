"""A window on the user's app, in which they pick elements.

`picker.js` runs in an isolated world: it shares the page's elements and nothing else. Only that world has the
binding that reports a pick, and it calls that only for input that the browser marks as the user's.
"""

import asyncio
import contextlib
import itertools
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Page

from parallel_sidecar.companions.preview.addresses import is_local, without_values
from parallel_sidecar.companions.preview.driver.talk import cause, say, tell_of_refusals
from parallel_sidecar.errors import ParallelError

WORLD, BINDING = "parallel-picker", "reportPick"
LOAD_SECONDS, PICTURE_SECONDS = 60, 10
_numbers = itertools.count(1)


async def let_pick(browser: Browser, url: str) -> None:
    """Returns when the last tab is closed."""
    context, closed = await browser.new_context(no_viewport=True), asyncio.Event()
    tell_of_refusals(context)
    browser.on("disconnected", lambda _: closed.set())

    async def equip(page: Page) -> None:
        page.on("close", lambda _: None if context.pages else closed.set())
        page.on("dialog", lambda _: None)  # Without a listener, Playwright dismisses the app's alerts.
        with contextlib.suppress(Error):  # It was closed at once.
            await _install(page)

    await equip(page := await context.new_page())
    context.on("page", equip)
    try:
        await page.goto(url, wait_until="commit", timeout=LOAD_SECONDS * 1000)
    except Error as error:
        hints = {
            "ERR_CONNECTION_REFUSED": "nothing listens there. Start your app first",
            "ERR_NAME_NOT_RESOLVED": "it leads to a host that is not local. See /settings previewHosts",
        }
        raise ParallelError(
            f"{without_values(url)} did not open: {hints.get(cause(error), cause(error))}."
        ) from None
    say("open")
    await closed.wait()


async def _install(page: Page) -> None:
    session, one_at_a_time = await page.context.new_cdp_session(page), asyncio.Lock()

    async def picked(call: dict[str, Any]) -> None:
        async with one_at_a_time:
            try:
                if is_local(page.url):
                    await _keep(page, json.loads(call["payload"]))
                else:
                    say("outside")
            finally:
                with contextlib.suppress(Error):  # The page has moved on.
                    done = {"expression": "pictureTaken()", "contextId": call["executionContextId"]}
                    await session.send("Runtime.evaluate", done)

    session.on("Runtime.bindingCalled", picked)
    source = files(__package__).joinpath("picker.js").read_text(encoding="utf-8")
    await session.send("Runtime.enable")
    await session.send("Page.enable")
    await session.send("Runtime.addBinding", {"name": BINDING, "executionContextName": WORLD})
    script = {"source": source, "worldName": WORLD, "runImmediately": True}
    await session.send("Page.addScriptToEvaluateOnNewDocument", script)


async def _keep(page: Page, pick: dict[str, Any]) -> None:
    number, url = next(_numbers), page.url
    with contextlib.suppress(Error):  # Its selector and markup are still of use.
        picture = await page.screenshot(clip=pick["box"], scale="css", timeout=PICTURE_SECONDS * 1000)
        if page.url == url:
            Path(f"{number}.png").write_bytes(picture)
    Path(f"{number}.json").write_text(json.dumps(pick | {"url": without_values(url)}))
    say("picked", str(number))
