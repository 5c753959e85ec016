"""`fs/read_text_file` and `fs/write_text_file`, through the guard."""

from acp import RequestError

from parallel_sidecar.bridges.acp.own_calls import LOOKING, WRITING, OwnCalls
from parallel_sidecar.bridges.toolbox import Toolbox
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.team.tools.changing import WriteFile, report
from parallel_sidecar.team.tools.tool import Desk
from parallel_sidecar.tree.beliefs import Reading
from parallel_sidecar.tree.hunks import Lines, diff, touches
from parallel_sidecar.tree.text import as_bytes, as_text, byte_lines, is_binary, text_lines

KEPT_READINGS = 32


class _WriteCopy(WriteFile):
    async def run(self, desk: Desk) -> str:
        agent, path = desk.agent, self.real_path(desk)
        written = await agent.guard.write_copy(path, self.content)
        # Nothing but a failure goes back to the model, so it hears the rest as news.
        outcome = await report(desk, "Wrote", path, written)
        if written.merged_with or "\n" in outcome:
            agent.awareness.tell(outcome)
        return outcome


class Files:
    """Tools fetch a file again just before they write it. Their model never sees that copy, so a read counts
    only if a tool for reading made it.
    """

    def __init__(self, toolbox: Toolbox, calls: OwnCalls) -> None:
        self._toolbox, self._calls, self._agent = toolbox, calls, toolbox.agent
        self._unexplained: dict[str, Reading] = {}

    async def read(self, name: str, line: int | None, limit: int | None) -> str:
        agent, desk = self._agent, self._toolbox.desk
        await agent.hold()
        path = agent.tree.disk.resolve(name)
        await desk.clear_reading(path)
        content = await agent.tree.lookout.current(path)
        if is_binary(content):
            raise ParallelError(f"{path} is binary or UTF-16.")
        lines, start = byte_lines(content), max((line or 1) - 1, 0)
        shown = Lines(min(start, len(lines)), min(start + limit if limit else len(lines), len(lines)))
        self._note(Reading(path, content, shown))
        if content is None:
            raise RequestError.resource_not_found(name)
        return agent.tree.journal.keys.hide(as_text(b"".join(shown.of(lines))))

    async def write(self, name: str, text: str) -> None:
        beliefs, path = self._agent.guard.beliefs, self._calls.in_tree(name)
        reading, is_blind = self._unexplained.pop(path or "", None), False
        if reading and not self._calls.of_kind(WRITING):  # It reports no calls, so its reads are all we know.
            if self._needs_a_read(reading.path):
                beliefs.show(reading)
        elif reading and reading.path not in beliefs.paths() and await self._spares_new_lines(reading, text):
            beliefs.show(reading)
            is_blind = True
        arguments = {"path": path or name, "content": text}
        finished = await self._toolbox.run(WriteFile.tool, arguments, _WriteCopy(**arguments))
        if is_blind:
            beliefs.files.pop(path or "", None)
        if not finished.ok:
            raise ParallelError(finished.result)

    def _note(self, reading: Reading) -> None:
        path, readers = reading.path, self._calls.of_kind(LOOKING)
        is_for_the_model = any(
            not call.paths or path in map(self._calls.in_tree, call.paths) for call in readers
        )
        if is_for_the_model:
            self._agent.guard.beliefs.show(reading)
        elif path not in self._unexplained or self._calls.of_kind(WRITING):
            self._unexplained = dict([*self._unexplained.items(), (path, reading)][-KEPT_READINGS:])

    def _needs_a_read(self, path: str) -> bool:
        belief = self._agent.guard.beliefs.files.get(path)
        return not belief or belief.contested or 0 in belief.seen

    async def _spares_new_lines(self, reading: Reading, text: str) -> bool:
        """A model may edit a file that it knows from a search. That is safe for committed lines."""
        now = text_lines(reading.content)
        new = [
            Lines(*hunk[2:])
            for hunk in diff(text_lines(await self._agent.tree.starting_point(reading.path)), now)
        ]
        changed = [Lines(*hunk[:2]) for hunk in diff(now, text_lines(as_bytes(text, reading.content)))]
        return not any(touches(one, other) for one in changed for other in new)
