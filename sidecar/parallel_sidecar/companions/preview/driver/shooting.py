"""Pictures of each version's pages, and of both side by side."""

import asyncio
import base64
import contextlib
import itertools
import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Page

from parallel_sidecar.companions.preview.driver.talk import cause, say, tell_of_refusals

HEIGHT, MAX_HEIGHT = 800, 8000
TABS = 3
LOAD_SECONDS, QUIET_SECONDS = 60, 5
LOOK_SECONDS = 0.05
Json = dict[str, Any]


async def shoot(browser: Browser, job: Json) -> None:
    folder = Path(job["folder"])
    stems = [f"{number}-{_slug(page)}" for number, page in enumerate(job["pages"], 1)]
    earlier = await _side(browser, job, "before", stems)
    say("halfway")
    later = await _side(browser, job, "after", stems)
    easel = await browser.new_page()
    pairs = [
        await _compared(easel, {"page": path, "before": before, "after": after}, folder / f"{stem}.png")
        for path, stem, before, after in zip(job["pages"], stems, earlier, later, strict=True)
    ]
    (folder / "pairs").write_text(json.dumps(pairs))


async def _side(browser: Browser, job: Json, side: str, stems: list[str]) -> list[Json]:
    """Each has a context of its own, so that one version's cookies and cache do not reach the other."""
    folder = Path(job["folder"])
    while not (address := folder / f"{side}.origin").exists():
        await asyncio.sleep(LOOK_SECONDS)
    origin = address.read_text()
    context = await browser.new_context(
        viewport={"width": job["width"], "height": HEIGHT}, reduced_motion="reduce", accept_downloads=False
    )
    tell_of_refusals(context)
    tabs, numbers = asyncio.Semaphore(TABS), itertools.count(1)

    async def take(path: str, stem: str) -> Json:
        async with tabs, await context.new_page() as page:
            say("page", f"{side}: page {next(numbers)}")
            try:
                return await _shot(page, origin + path, folder / f"{stem}-{side}.png")
            except Error as error:
                return {"problem": cause(error)[:200]}

    async with context:
        shots = await asyncio.gather(*map(take, job["pages"], stems))
    (folder / side).write_text(json.dumps(shots))
    return shots


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower())[:40].strip("-") or "home"


async def _shot(page: Page, url: str, file: Path) -> Json:
    try:
        response = await page.goto(url, timeout=LOAD_SECONDS * 1000)
    except Error as error:
        if cause(error) != "ERR_HTTP_RESPONSE_CODE_FAILURE":
            raise
        return {"problem": "the server answered with an error and no page"}
    with contextlib.suppress(Error):  # An app that polls is never quiet.
        await page.wait_for_load_state("networkidle", timeout=QUIET_SECONDS * 1000)
    assert page.viewport_size
    picture = await page.screenshot(
        path=file,
        full_page=True,
        clip={"x": 0, "y": 0, "width": page.viewport_size["width"], "height": MAX_HEIGHT},
        animations="disabled",
    )
    is_cut = int.from_bytes(picture[20:24]) >= MAX_HEIGHT  # The height, in a PNG's header.
    return {"file": file.name, "status": response.status if response else 0, "is_cut": is_cut}


async def _compared(easel: Page, pair: Json, file: Path) -> Json:
    names = [pair[side].get("file") for side in ("before", "after")]
    if not all(names):
        return pair
    pictures = [base64.b64encode(file.with_name(name).read_bytes()).decode() for name in names]
    script = files(__package__).joinpath("compare.js").read_text(encoding="utf-8")
    found = await easel.evaluate(script, [pair["page"], *pictures])
    file.write_bytes(base64.b64decode(found["picture"]))
    return pair | {"both": file.name, "changed": found["changed"], "box": found["box"]}
