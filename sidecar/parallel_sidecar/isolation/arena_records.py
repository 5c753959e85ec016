"""Every arena that the workspace has held: a fold over the journal, which outlasts worktrees and pruning."""

import time

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.wire import Wire


class Contender(Wire):
    task: str
    arena: int
    model: str
    agents: list[str] = []
    """Those that worked in its worktree, and their children. Reviewers do not count."""
    worked: float = 0
    """Seconds, without the spell that is under way."""
    at_work: list[str] = []
    """Its agents that neither wait for the human nor have ended."""
    heard_at: float = 0
    work: e.ContenderMeasured | None = None
    checked: str | None = None
    """The content that its checks saw. Empty from the checks until it is next measured."""
    stars: int | None = None

    @property
    def seconds(self) -> float:
        return self.worked + (time.time() - self.heard_at if self.at_work else 0)

    def hear(self, event: e.Event) -> None:
        """An event of one of its agents."""
        # A crash is recorded at the next start, which may be days later.
        if self.at_work and not (isinstance(event, e.StateChanged) and event.interrupted):
            self.worked += max(event.at - self.heard_at, 0)
        self.heard_at = event.at
        if isinstance(event, e.AgentStarted | e.StateChanged):
            is_working = isinstance(event, e.AgentStarted) or event.state == "working"
            self.at_work = [one for one in self.at_work if one != event.agent] + [event.agent] * is_working
        elif isinstance(event, e.Verified):
            self.checked = ""


class Arena(Wire):
    number: int
    prompt: str
    begun_at: float
    tasks: list[str]


class ArenaRecords(Fold):
    arenas: dict[int, Arena] = {}
    contenders: dict[str, Contender] = {}
    """By task."""
    task_in: dict[str, str] = {}
    """By tree."""
    task_of: dict[str, str] = {}
    """By agent."""

    def apply(self, event: e.Event) -> None:
        match event:
            case e.ArenaBegun():
                tasks = [one.task for one in event.entrants]
                self.arenas[event.arena] = Arena(
                    number=event.arena, prompt=event.prompt, begun_at=event.at, tasks=tasks
                )
                for one in event.entrants:
                    self.contenders[one.task] = Contender(task=one.task, arena=event.arena, model=one.model)
                    self.task_in[one.tree] = one.task
            case e.AgentStarted() if not event.role:
                if task := self.task_in.get(event.tree) or self.task_of.get(event.parent):
                    self.task_of[event.agent] = task
                    self.contenders[task].agents.append(event.agent)
            case e.WorktreeClosed():
                self.task_in.pop(event.tree, None)
            case e.ContenderMeasured() if contender := self.contenders.get(event.task):
                contender.work = event
                if contender.checked == "":
                    contender.checked = event.content
            case e.ContenderRated() if contender := self.contenders.get(event.task):
                contender.stars = event.stars
        if event.agent in self.task_of:
            self.contenders[self.task_of[event.agent]].hear(event)

    def contenders_of(self, arena: Arena) -> list[Contender]:
        return [self.contenders[task] for task in arena.tasks]
