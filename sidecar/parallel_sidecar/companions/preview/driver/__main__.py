"""Does the job in the working folder. It prints a line for each piece of news, and puts the rest in files."""

import asyncio
import json
import os
import re
import signal
import sys
from pathlib import Path

from playwright.async_api import Error, async_playwright

from parallel_sidecar.companions.preview.driver.picking import let_pick
from parallel_sidecar.companions.preview.driver.shooting import shoot
from parallel_sidecar.companions.preview.driver.talk import cause, say
from parallel_sidecar.errors import ParallelError


async def main() -> int:
    job, own = json.loads(Path("job").read_text()), asyncio.current_task()
    assert own
    # Playwright gets the signal too, and closes the browser. If both are killed, it ends as its pipe closes.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, own.cancel)
    is_picking = "url" in job
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=job["program"],
                args=job["flags"],
                headless=not is_picking,
                chromium_sandbox=os.geteuid() != 0,  # Chromium refuses to sandbox for root.
            )
        except Error as error:
            reason = re.search(r"No usable sandbox|Missing X server", error.message)
            unsandboxed = "No usable sandbox" * ("sandboxing failed" in error.message)
            say(
                "failed",
                f"{job['program']} did not start: {reason[0] if reason else unsandboxed or cause(error)}.",
            )
            return 1
        try:
            await (let_pick(browser, job["url"]) if is_picking else shoot(browser, job))
        except (Error, ParallelError) as error:
            say("failed", f"The browser failed: {cause(error)}." if isinstance(error, Error) else str(error))
            return 1
        finally:
            await browser.close()
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
