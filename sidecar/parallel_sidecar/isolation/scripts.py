"""The human's setup and teardown scripts."""

import asyncio
from collections.abc import Callable
from typing import Literal

from parallel_sidecar.config.endpoint import known_keys
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Tasks
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import ScriptRan
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.review.errands import Errand, Errands
from parallel_sidecar.shell.run import Shell
from parallel_sidecar.team.attention import Attention
from parallel_sidecar.team.chores import Chores
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.team.team import Team

SETUP_SECONDS, TEARDOWN_SECONDS = 3600, 120
OUTPUT_CHARS = 8000
STILL_RUNNING = (
    "[The human's setup script is still running in this worktree. If a dependency is missing, do other "
    "work first; you are told when it has ended.]"
)


class Scripts:
    def __init__(
        self,
        journal: Journal,
        team: Team,
        tasks: Tasks,
        errands: Errands,
        chores: Chores,
        attention: Attention,
    ) -> None:
        self._journal, self._team, self._tasks = journal, team, tasks
        self._errands, self._chores, self._attention = errands, chores, attention
        self._setups: dict[str, Errand] = {}
        self._shells: dict[str, Shell] = {}
        """Each holds what a setup script left running, such as a database."""

    def is_setting_up(self, worktree: Worktree) -> bool:
        return worktree.name in self._setups

    def set_up(self, worktree: Worktree, seat: Seat) -> None:
        """Returns at once."""
        settings = self._team.settings(seat)
        if not settings.worktree_setup.strip():
            return
        shell = self._shells[worktree.name] = self._shell(worktree, seat, settings)

        async def work(errand: Errand) -> None:
            def report(output: str) -> None:
                errand.report(one_line(self._journal.keys.hide(output).strip().rpartition("\n")[2], 80))

            try:
                problem, output = await _run(shell, settings.worktree_setup, worktree, SETUP_SECONDS, report)
            except asyncio.CancelledError:
                self._record(worktree, "setup", "was cancelled", "")
                raise
            finally:
                del self._setups[worktree.name]
            self._tell_of_setup(worktree, self._record(worktree, "setup", problem, output), shell)

        errand = self._setups[worktree.name] = self._errands.begin(f"Setup of {worktree.name}", work)
        self._chores.start(asyncio.wait([errand.task]))

    async def stop(self, worktree: Worktree) -> None:
        if errand := self._setups.get(worktree.name):
            await self._errands.cancel([errand])
        if shell := self._shells.pop(worktree.name, None):
            shell.close()

    async def tear_down(self, worktree: Worktree, seat: Seat) -> list[str]:
        """Returns what went wrong."""
        settings = self._team.settings(seat)
        if not settings.worktree_teardown.strip() or "teardown" in worktree.script_problems:
            return []
        if worktree.is_restored:
            return ["The teardown script did not run, since the worktree that was set up had been deleted."]
        shell = self._shell(worktree, seat, settings)
        try:
            ended = await _run(shell, settings.worktree_teardown, worktree, TEARDOWN_SECONDS, lambda _: None)
        finally:
            shell.close()
        ran = self._record(worktree, "teardown", *ended)
        return [f"The teardown script {ran.problem}. {_last_line(ran)}".rstrip()] if ran.problem else []

    def _shell(self, worktree: Worktree, seat: Seat, settings: Settings) -> Shell:
        places = {
            "PARALLEL_CODE_ROOT_PATH": worktree.root,
            "PARALLEL_CODE_WORKTREE": worktree.tree,
            "PARALLEL_CODE_BRANCH": worktree.branch,
        }
        return Shell(
            {**seat.env, **settings.env, **places}, known_keys(settings, seat.env), self._team.reaper
        )

    def _record(
        self, worktree: Worktree, script: Literal["setup", "teardown"], problem: str, output: str
    ) -> ScriptRan:
        first = [member.alias for member in self._tasks.of_worktree(worktree).members[:1]]
        output = clip(self._journal.keys.hide(output).rstrip(), OUTPUT_CHARS)
        return self._journal.record(
            ScriptRan(
                agent="".join(first), worktree=worktree.name, script=script, problem=problem, output=output
            )
        )

    def _tell_of_setup(self, worktree: Worktree, ran: ScriptRan, shell: Shell) -> None:
        quoted = "".join(f"\n> {line}" for line in ran.output[-1000:].splitlines()) * bool(ran.problem)
        for member in self._tasks.of_worktree(worktree).live:
            if run := self._team.running.get(member.alias):
                run.agent.awareness.tell(f"The setup script {ran.problem or 'has finished'}.{quoted}")
        if ran.problem:
            actions = [Action(title="Output", command=f"/timeline {ran.agent}")] * bool(ran.agent)
            actions.append(Action(title="Open a terminal", command=f"/shell {worktree.name}"))
            text = f"The setup script of {worktree.name} {ran.problem}. {_last_line(ran)}".rstrip()
            self._attention.notify(Ready(level="warning", text=text, actions=actions), shell.env)


async def _run(
    shell: Shell, script: str, worktree: Worktree, seconds: float, on_output: Callable[[str], None]
) -> tuple[str, str]:
    """What went wrong, and the output."""
    lines = script.removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        ended = await shell.run(f"set -e; {lines}", worktree.folder, seconds, on_output)
    except ParallelError as error:
        return "could not start", str(error)
    if ended.code is None:
        return f"was killed: {ended.cause}", ended.output
    return f"failed with exit code {ended.code}" * bool(ended.code), ended.output


def _last_line(ran: ScriptRan) -> str:
    return one_line(ran.output.rpartition("\n")[2], 200)
