"""Gets the human's attention when something waits: a sound, or without an editor, a desktop notification."""

import asyncio
import contextlib
import html
import shutil
from collections.abc import Callable, Mapping, Sequence

from parallel_sidecar.config.files import ConfigError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import Event, PromptOpened
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.team.team import Team

_PLAYERS = (
    ("afplay", "/System/Library/Sounds/Glass.aiff"),
    ("canberra-gtk-play", "--id=message"),
    ("paplay", "/usr/share/sounds/freedesktop/stereo/message.oga"),
)
# The texts are arguments of the script, never part of it.
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Attention:
    def __init__(self, journal: Journal, team: Team) -> None:
        self._team = team
        self._editors: list[Callable[[], None]] = []
        self.listeners: list[Callable[[Ready], None]] = []
        """One for each client."""
        self._announced: set[int] = set()
        self._tasks: set[asyncio.Task[object]] = set()
        journal.listen(self._hear)

    def attach(self, ring: Callable[[], None]) -> None:
        """An editor is open. `ring` is its own bell, for a machine that cannot play a sound."""
        self._editors.append(ring)

    def detach(self, ring: Callable[[], None]) -> None:
        self._editors.remove(ring)
        self._announce()

    def ring(self, env: Mapping[str, str]) -> None:
        async def play() -> None:
            if not await _run_first(_PLAYERS, env):
                for ring in self._editors:
                    ring()

        self._keep(asyncio.create_task(play()))

    def notify(self, news: Ready, env: Mapping[str, str]) -> None:
        """For news that no client is waiting for. All get it, and the desktop does if no editor is open."""
        news = news.model_copy(update={"text": visible(news.text)})
        for listener in self.listeners:
            listener(news)
        self.call_for(news.text, env)

    def call_for(self, text: str, env: Mapping[str, str]) -> None:
        """For what an open editor shows by itself."""
        if not self._editors:
            self._on_the_desktop("Parallel", one_line(text, 200), env)

    def _hear(self, event: Event) -> None:
        if isinstance(event, PromptOpened) and (run := self._team.running.get(event.agent)):
            with contextlib.suppress(ConfigError):
                if self._team.settings(run.agent.seat).sound_enabled:
                    self.ring(run.agent.seat.env)
            self._announce()

    def _announce(self) -> None:
        prompts = self._team.board.prompts
        self._announced &= prompts.keys()
        for number, prompt in () if self._editors else prompts.items():
            if number not in self._announced and (run := self._team.running.get(prompt.agent)):
                self._announced.add(number)
                body = f"In {run.agent.tree.root.name}: {one_line(prompt.body, 200)}"
                self._on_the_desktop(f"Parallel: {prompt.title}", body, run.agent.shell.env)

    def _on_the_desktop(self, title: str, body: str, env: Mapping[str, str]) -> None:
        title, body = visible(title), visible(body)
        notifiers = (
            ("notify-send", title, html.escape(body, quote=False)),
            ("osascript", "-e", _APPLESCRIPT, title, body),
        )
        self._keep(asyncio.create_task(_run_first(notifiers, env)))

    def _keep(self, task: asyncio.Task[object]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _run_first(commands: Sequence[Sequence[str]], env: Mapping[str, str]) -> bool:
    """Whether one of them is installed and succeeded."""
    for name, *arguments in commands:
        if not (program := shutil.which(name, path=env.get("PATH", ""))):
            continue
        quiet = asyncio.subprocess.DEVNULL
        with contextlib.suppress(OSError):
            process = await asyncio.create_subprocess_exec(
                program, *arguments, env=env, stdout=quiet, stderr=quiet
            )
            try:
                async with asyncio.timeout(10):
                    if await process.wait() == 0:
                        return True
            except TimeoutError:
                process.kill()
    return False
