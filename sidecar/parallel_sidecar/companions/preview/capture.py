"""Serves one version after the other, and has the browser take its pictures."""

import asyncio
import contextlib
import json
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from parallel_sidecar.companions.preview.albums import Albums, Pair, Pictures
from parallel_sidecar.companions.preview.browser import Browser
from parallel_sidecar.companions.preview.proposal import Proposal
from parallel_sidecar.companions.preview.serving import Server
from parallel_sidecar.companions.preview.versions import Change, versions
from parallel_sidecar.config.endpoint import known_keys
from parallel_sidecar.config.files import replace_file
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.shell.run import Shell
from parallel_sidecar.shell.sandbox import NoSandbox, confine
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Team
from parallel_sidecar.tree.tree import Tree

PAGE_SECONDS = 120


class Capture:
    """For one run of a proposal that the human has approved."""

    def __init__(
        self, team: Team, seat: Seat, browser: Browser, proposal: Proposal, report: Callable[[str], None]
    ) -> None:
        self._team, self._seat, self._settings = team, seat, team.settings(seat)
        self._browser, self._proposal, self._report = browser, proposal, report
        self._refused: dict[str, None] = {}
        self._driver: asyncio.Task[None] | None = None
        self._first_side: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.survivors: list[int] = []
        """The ports on which something listened even after its command's processes were ended."""

    async def take(self, task: Task, change: Change, albums: Albums) -> Pictures:
        holder = self._shell()  # Only for its folder and its environment.
        main = Path(task.worktree.root) if task.worktree else change.tree.root
        try:
            await asyncio.to_thread(albums.note_scratch, task.id, holder.temporary())
            (taken := holder.temporary() / "pictures").mkdir()
            self._report("copying both versions")
            async with versions(change, main, self._settings, holder.env, holder.temporary()) as copies:
                # Never both at once: an app may have a second port, which its command cannot move.
                await self._serve("before", self._proposal.before, copies[0], taken, change.tree)
                await self._serve("after", self._proposal.after, copies[1], taken, change.tree)
            pairs = [Pair.model_validate(one) for one in json.loads((taken / "pairs").read_text())]
            name = secrets.token_hex(3)
            only_pictures = shutil.ignore_patterns("pairs", "before", "after", "*.origin")
            shutil.copytree(taken, albums.folder(task.id) / name, ignore=only_pictures)
            return Pictures(folder=name, stamp=change.stamp, pairs=pairs, refused=list(self._refused))
        except OSError as error:
            raise ParallelError(f"The pictures cannot be kept: {error.strerror or error}.") from None
        finally:
            try:
                if self._driver:
                    self._driver.cancel()
                    await asyncio.gather(self._driver, return_exceptions=True)
            finally:
                holder.close()

    def _shell(self) -> Shell:
        env = {**self._seat.env, **self._settings.env}
        return Shell(env, known_keys(self._settings, self._seat.env), self._team.reaper)

    async def _serve(self, side: str, command: str, copy: Path, taken: Path, tree: Tree) -> None:
        server = Server(side, shell := self._shell())
        try:
            with contextlib.closing(shell):
                if self._settings.sandbox == "workspace":
                    # The copy's dependencies are links into the tree.
                    shell.wrapper = await asyncio.to_thread(
                        confine, copy, shell.temporary(), tree.journal.file.parent, shell.env, [tree.root]
                    )
                self._report(f"{side}: starting the server")
                async with server.running(command, copy, self._settings.preview_seconds) as origin:
                    await self._shoot(side, origin, taken)
        except NoSandbox as error:
            raise ParallelError(f'Not run: "sandbox" is on, and {error.cause}.') from None
        finally:
            self.survivors += [server.port] * await server.has_survived()
        shots = json.loads((taken / side).read_text())
        if side == "after" and not any(shot.get("file") for shot in shots):  # Before, all may be missing.
            raise server.failure(f"gave no page: {shots[0]['problem']}.")

    async def _shoot(self, side: str, origin: str, taken: Path) -> None:
        """One browser takes both sides. It waits for the file that says where each is served."""
        replace_file(taken / f"{side}.origin", origin)
        if self._driver:
            await self._driver
            return
        job = self._proposal.model_dump(include={"pages", "width"}) | {"folder": str(taken)}
        seconds = 2 * PAGE_SECONDS * len(self._proposal.pages) + self._settings.preview_seconds
        self._driver = asyncio.create_task(self._browser.run(job, seconds, self._hear))
        await asyncio.wait([self._driver, self._first_side], return_when=asyncio.FIRST_COMPLETED)
        if not self._first_side.done():
            await self._driver  # It has failed.

    def _hear(self, word: str, rest: str, _: Path) -> None:
        if word == "page":
            self._report(f"{rest} of {len(self._proposal.pages)}")
        elif word == "refused":
            self._refused[rest] = None
        elif word == "halfway":
            self._first_side.set_result(None)
