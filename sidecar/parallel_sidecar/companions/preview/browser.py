"""Finds the user's Chromium, and runs the driver on it."""

import importlib
import importlib.util
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from parallel_sidecar.companions.preview.addresses import fence
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.shell.run import Shell

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_NO_SANDBOX = "No usable sandbox"


class Browser:
    """Making one checks that all is installed."""

    def __init__(self, settings: Settings, env: Mapping[str, str], reaper: Reaper) -> None:
        """`env` holds no keys."""
        importlib.invalidate_caches()  # It may have been installed since the last complaint.
        if not importlib.util.find_spec("playwright"):
            raise ParallelError(
                "This needs Playwright, which is Parallel's extra `preview`. Install it with: "
                f"{shlex.quote(sys.executable)} -m pip install playwright "
                "(with pipx: pipx inject parallel-sidecar playwright)."
            )
        self._program = _program(settings.preview_browser, env)
        self._flags = fence(settings.preview_hosts.replace(",", " ").split())
        self._env, self._reaper = env, reaper

    def require_display(self) -> None:
        if sys.platform != "darwin" and not (self._env.get("DISPLAY") or self._env.get("WAYLAND_DISPLAY")):
            raise ParallelError(
                "/preview opens a window, and there is no display: neither DISPLAY nor WAYLAND_DISPLAY is "
                "set. Start your editor from a desktop, or connect with ssh -X. /screenshots needs none."
            )

    async def run(self, job: dict[str, Any], seconds: float, hear: Callable[[str, str, Path], None]) -> None:
        """`hear` gets each word that the driver says, the rest of that line, and the driver's folder."""
        shell, faults = Shell(self._env, (), self._reaper), []
        folder = shell.temporary()
        shell.env["TMPDIR"] = str(folder)  # For the profile.

        def listen(output: str) -> None:
            for word, _, rest in (line.partition(" ") for line in output.splitlines()):
                faults.append(rest) if word == "failed" else hear(word, rest, folder)

        try:
            (folder / "job").write_text(json.dumps(job | {"program": self._program, "flags": self._flags}))
            driver = shlex.join([sys.executable, "-PE", "-Xutf8", "-m", f"{__package__}.driver"])
            finished = await shell.run(f"exec {driver}", folder, seconds, listen)
        finally:
            shell.close()
        if faults and _NO_SANDBOX in faults[0]:
            raise ParallelError(
                f"{self._program} cannot start its sandbox here. Install your system's chromium-sandbox "
                "package, or name another browser with /settings previewBrowser <program>."
            )
        if finished.code != 0:
            cause = finished.cause or one_line(finished.output[-300:], 300) or f"exit code {finished.code}"
            raise ParallelError(faults[0] if faults else f"The browser ended: {cause}.")


def _program(chosen: str, env: Mapping[str, str]) -> str:
    chosen = env.get("HOME", "~") + chosen[1:] if chosen.startswith("~/") else chosen
    for name in [chosen] if chosen else _BROWSERS:
        if found := shutil.which(name, path=env.get("PATH", "")):
            return os.path.abspath(found)
    raise ParallelError(
        f'There is no program "{chosen}". Name your browser with /settings previewBrowser <program>.'
        if chosen
        else "Neither Chromium nor Chrome is on PATH. Install one, or name yours with "
        "/settings previewBrowser <program>."
    )
