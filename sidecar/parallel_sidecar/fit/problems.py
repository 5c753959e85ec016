"""Errors from an editor's other language servers. A new one on an agent's lines goes to that agent."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from parallel_sidecar.protocol.events import Event, FileChanged, Span, StateChanged, Warned
from parallel_sidecar.protocol.methods import Problem
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.symbols.reading import error_line
from parallel_sidecar.team.team import Team
from parallel_sidecar.tree.authorship import HUMAN
from parallel_sidecar.tree.buffers import Buffer
from parallel_sidecar.tree.disk import FileError, is_secret
from parallel_sidecar.tree.hunks import diff
from parallel_sidecar.tree.text import text_lines
from parallel_sidecar.tree.tree import Tree

QUIET_SECONDS = 0.75
"""A file's errors count once they have stood this long, with no typing and no write."""
WARM_UP_SECONDS = 10
"""A file that was just opened may have no errors only because its server has not spoken yet."""
MAX_PROBLEMS, TOLD_AT_ONCE, KEPT_FILES = 500, 8, 2000


@dataclass
class _File:
    problems: Sequence[Problem] = ()
    known_since: int | None = None
    """The journal's `seq` from which on we would have heard of an error."""
    old: Counter[str] = field(default_factory=Counter)
    """How often each message has stood on lines that no agent wrote."""
    last_before: Counter[str] = field(default_factory=Counter)
    """The last report before an agent wrote here. Errors of half-typed text count as old only if in this."""
    timer: asyncio.TimerHandle | None = None
    warm_up: asyncio.TimerHandle | None = None


class Problems:
    """One editor's. `told` is the workspace's, so that two editors do not both tell of one error."""

    def __init__(
        self, team: Team, tree: Tree, buffers: Mapping[str, Buffer], told: dict[str, set[object]]
    ) -> None:
        self._team, self._tree, self._buffers, self._told = team, tree, buffers, told
        self._files: dict[str, _File] = {}
        self._held: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._turn = asyncio.Lock()
        self._stop_listening: Callable[[], None] = tree.journal.listen(self._hear)

    def close(self) -> None:
        self._stop_listening()
        for task in self._tasks:
            task.cancel()
        for file in self._files.values():
            for timer in filter(None, (file.timer, file.warm_up)):
                timer.cancel()

    def report(self, path: str, problems: Sequence[Problem]) -> None:
        """All of a file's errors."""
        if is_secret(path) or (path not in self._files and len(self._files) >= KEPT_FILES):
            return
        file = self._files.setdefault(path, _File())
        file.problems = problems[:MAX_PROBLEMS]
        if problems:
            self._know(path)
        elif file.known_since is None and not file.warm_up:
            file.warm_up = asyncio.get_running_loop().call_later(WARM_UP_SECONDS, self._know, path)
        record = self._tree.records.get(path)
        if not record or not any(span.agent for span in record.spans):
            file.last_before = Counter(map(_key, file.problems))
            if file.problems and not self._is_half_typed(path):
                file.old = (file.old if len(file.old) < 4 * MAX_PROBLEMS else Counter()) | file.last_before
        else:
            self._postpone(path)

    def typed(self, path: str) -> None:
        """The human has changed, saved or closed a file."""
        for waiting in sorted({path, *self._held} & self._files.keys()):
            self._postpone(waiting)

    def _know(self, path: str) -> None:
        file = self._files[path]
        if file.warm_up:
            file.warm_up.cancel()
        file.warm_up = None
        if file.known_since is None and (file.problems or path in self._buffers):
            file.known_since = self._tree.journal.seq

    def _hear(self, event: Event) -> None:
        if isinstance(event, FileChanged) and (file := self._files.get(event.path)):
            if not file.problems and event.path not in self._buffers:
                file.known_since = None  # It is closed, and most servers say nothing of such a file.
            self._postpone(event.path)
        elif isinstance(event, StateChanged) and event.state == "working":
            for path in sorted(self._team.board.members[event.agent].touched.keys() & self._files.keys()):
                self._postpone(path)

    def _postpone(self, path: str) -> None:
        def look() -> None:
            self._tasks.add(task := asyncio.create_task(self._look_in_turn(path)))
            task.add_done_callback(self._tasks.discard)

        file = self._files[path]
        if file.timer:
            file.timer.cancel()
        file.timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, look) if file.problems else None

    async def _look_in_turn(self, path: str) -> None:
        """Agents hear of files in the order in which they fell quiet, however long git takes for each."""
        async with self._turn:
            await self._look(path)

    async def _look(self, path: str) -> None:
        self._held.discard(path)
        if await self._is_half_saved(path) or self._is_half_typed(path):
            self._held.add(path)
            return
        with contextlib.suppress(FileError):
            start, buffer = text_lines(await self._tree.starting_point(path)), self._buffers.get(path)
            spans = [span for span in await self._tree.hunks(path, buffer) if span.agent]
            self._sort(
                path, spans, start, buffer.lines if buffer else text_lines(self._tree.tracker.look(path))
            )

    def _is_half_typed(self, path: str) -> bool:
        """Unsaved text can break other files of its language too."""
        return any(buffer.unsaved() for buffer in self._of_its_language(path))

    async def _is_half_saved(self, path: str) -> bool:
        """An editor that saves by itself puts half-typed text on disk."""
        for other in {buffer.path for buffer in self._of_its_language(path)}:
            record, content = self._tree.records.get(other), self._tree.tracker.known.get(other)
            is_the_humans = record and not record.settled and record.last_author == HUMAN
            if is_the_humans and content and await asyncio.to_thread(error_line, other, content) is not None:
                return True
        return False

    def _of_its_language(self, path: str) -> list[Buffer]:
        language = PurePosixPath(path).suffix.rstrip("x")
        buffers = self._tree.buffers.all()
        return [one for one in buffers if PurePosixPath(one.path).suffix.rstrip("x") == language]

    def _sort(self, path: str, spans: list[Span], start: list[str], lines: list[str]) -> None:
        file, hunks = self._files[path], diff(start, lines)
        current = [one for one in file.problems if one.line < len(lines) and one.text in lines[one.line]]
        owners = [
            next((span for span in spans if span.start <= one.line < span.end), None) for one in current
        ]
        file.old |= Counter(_key(one) for one, owner in zip(current, owners, strict=True) if not owner)
        now, old = Counter(map(_key, current)), file.old | file.last_before
        inherited: Counter[str] = Counter()
        news: dict[str, list[str]] = {}
        for problem, owner in zip(current, owners, strict=True):
            if not owner or now[_key(problem)] <= old[_key(problem)]:
                continue
            replaced = (
                line
                for one in hunks
                if one.new_start <= problem.line < one.new_end
                for line in start[one.start : one.end]
            )
            was_known = file.known_since is not None and file.known_since < owner.change
            if not was_known and any(problem.text in line for line in replaced):
                inherited[_key(problem)] += 1  # It must stay old when the agent changes the line again.
                continue
            if owner.author not in self._team.running:
                continue
            told, mark = (
                self._told.setdefault(owner.author, set()),
                (path, _key(problem), lines[problem.line]),
            )
            if mark not in told:
                told.add(mark)
                news.setdefault(owner.author, []).append(f"{path}:{problem.line + 1}: {_key(problem)}")
        file.old |= inherited
        for alias, errors in news.items():
            self._tell(alias, errors)

    def _tell(self, alias: str, errors: list[str]) -> None:
        more = [f"and {len(errors) - TOLD_AT_ONCE} more"] * (len(errors) > TOLD_AT_ONCE)
        listing = "\n".join(f"> {line}" for line in (*errors[:TOLD_AT_ONCE], *more))
        self._team.running[alias].agent.awareness.tell(
            f"The human's editor reports new errors on your lines:\n{listing}"
        )
        self._tree.journal.record(Warned(agent=alias, text=f"Told of an error: {one_line(errors[0], 200)}"))


def _key(problem: Problem) -> str:
    return one_line(problem.message, 300) + f" ({one_line(problem.source, 40)})" * bool(problem.source)
