"""Drives ideas from step to step, and puts their questions to the human."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.deliberation import role
from parallel_sidecar.deliberation.clerk import Clerk
from parallel_sidecar.deliberation.files.document import words_of
from parallel_sidecar.deliberation.files.idea import DIRECTION, Idea, direction_in
from parallel_sidecar.deliberation.plan import next_step
from parallel_sidecar.deliberation.plan_building import IMPLEMENT
from parallel_sidecar.deliberation.questions import Questions
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.sitting import Sitting
from parallel_sidecar.deliberation.steps import Chore, Question, Rest, Step, Work
from parallel_sidecar.deliberation.survey import Survey
from parallel_sidecar.deliberation.turns import Turns
from parallel_sidecar.deliberation.workshop import worktree_of
from parallel_sidecar.errors import ParallelError, own_fault
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.models.chat import Model
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.review.errands import Errand, Errands
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.team.deck import PARTICIPANT
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.text import as_text
from parallel_sidecar.tree.tree import Tree

MAX_AT_ONCE = 8
Narrowing = Callable[[Work], Work | None]
"""Which of a step's turns a drive takes, or None to stop before it."""
log = logging.getLogger(__name__)


class Drive(NamedTuple):
    sitting: Sitting
    errand: Errand


class Deliberations:
    def __init__(
        self,
        around: Surroundings,
        errands: Errands,
        shelf: Shelf,
        model: Callable[[Endpoint], Model],
        announce: Callable[[], None],
    ) -> None:
        self._around, self._errands, self._shelf, self._model = around, errands, shelf, model
        self.questions = Questions(around, self._go_on)
        self.survey = Survey(around, announce)
        self.drives: dict[tuple[str, str], Drive] = {}
        """By tree and idea."""
        self.problems: dict[tuple[str, str], str] = {}
        """Why the last drive broke off, if it did."""
        self.after_step: list[Callable[[Sitting], Awaitable[None]]] = []
        around.extras.roles[PARTICIPANT] = role.ROLE
        around.trees.on_open.append(self.questions.reopen)
        for tree in around.trees.opened.values():
            self.questions.reopen(tree)

    def drive(self, tree: Tree, slug: str, seat: Seat, narrowed: Narrowing = lambda work: work) -> Drive:
        """Returns at once. It goes on until a question, a fault or the end, even if the client leaves."""
        sitting, key = self.sitting(tree, slug, seat), (tree.id, slug)
        if len(self.drives) >= MAX_AT_ONCE:
            raise ParallelError(f"{MAX_AT_ONCE} ideas are under way, which is the limit.")
        self.problems.pop(key, None)
        errand = self._errands.begin(slug, lambda errand: self._drive(sitting, errand, narrowed))
        self.drives[key] = Drive(sitting, errand)
        self._around.chores.start(asyncio.wait([errand.task]))
        self.survey.stir(tree)
        return self.drives[key]

    def sitting(self, tree: Tree, slug: str, seat: Seat) -> Sitting:
        """For changing an idea, which only one may do at a time."""
        if (tree.id, slug) in self.drives:
            raise ParallelError(
                f"{slug} is under way. /deck status shows it, and /deck stop {slug} stops it."
            )
        return Sitting(self._around, self._errands, self._shelf, self._model, Scribe(tree, slug), seat)

    async def stop_all(self) -> list[str]:
        """Also those that are between two turns. Returns their names."""
        drives = self.drives.copy()
        await self._errands.cancel([drive.errand for drive in drives.values()])
        return [slug for _, slug in drives]

    def _go_on(self, tree: Tree, slug: str, seat: Seat) -> None:
        if (tree.id, slug) not in self.drives:
            self.drive(tree, slug, seat)

    async def _drive(self, sitting: Sitting, errand: Errand, narrowed: Narrowing) -> None:
        scribe, key = sitting.scribe, (sitting.tree.id, sitting.scribe.slug)
        status, step = "stopped", None
        try:
            self.questions.withdraw(*key)
            _repair(scribe)
            step = await self._advance(sitting, errand, narrowed)
            if isinstance(step, Question):
                await self.questions.put(scribe, step)
                status = "waiting"
            elif isinstance(step, Rest) and not step.is_fault:
                status = "abandoned" if scribe.read().is_abandoned else "completed"
        except ParallelError as error:
            step = Rest(str(error), is_fault=True)
            self.problems[key] = step.title
        except Exception as error:
            log.exception("A deliberation failed")
            step = Rest(own_fault(error), is_fault=True)
            self.problems[key] = step.title
        finally:
            del self.drives[key]
            with contextlib.suppress(ParallelError):
                scribe.set_run_status(status)
            self.survey.stir(sitting.tree)
        self._tell(sitting, step)

    async def _advance(self, sitting: Sitting, errand: Errand, narrowed: Narrowing) -> Step:
        scribe, last_chore = sitting.scribe, ""
        while True:
            idea = scribe.read()
            match step := next_step(idea):
                case Chore() if step.title == last_chore:
                    raise ParallelError(f'"{step.title}" had no effect. Look at the files in {idea.folder}.')
                case Chore():
                    errand.report(last_chore := step.title)
                    await step.do(Clerk(scribe, idea, sitting.workshop))
                case Work() if step.turns[0].stage.is_review and await self._ask_again(sitting, idea):
                    pass
                case Work() if work := narrowed(step):
                    errand.report(work.title)
                    await self._work(sitting, idea, work)
                    last_chore = ""
                case _:
                    return step
            self.survey.stir(sitting.tree)  # Nothing else tells of a deck that git ignores.
            for listener in self.after_step:
                await listener(sitting)

    async def _ask_again(self, sitting: Sitting, idea: Idea) -> bool:
        """An approval to build that came with the repository is not this user's. Returns if it was one."""
        note = idea.note(IMPLEMENT)
        if not note or not direction_in(note) or worktree_of(self._around.isolation, idea):
            return False
        if as_text(await sitting.tree.git.committed(note.path) or b"") != note.text:
            return False
        answers = {s.line for s in note.sections if words_of(s.title).startswith(words_of(DIRECTION))}
        lines = ["## Answered elsewhere" if n in answers else line for n, line in enumerate(note.lines)]
        await sitting.scribe.write_loosely(note.path, lambda _: "\n".join(lines))
        return True

    async def _work(self, sitting: Sitting, idea: Idea, work: Work) -> None:
        worktree, began = worktree_of(self._around.isolation, idea), time.monotonic()
        if worktree and (live := self._around.isolation.tasks.of_worktree(worktree).live):
            raise ParallelError(
                f"{live[0].label} is still at work in {worktree.name}. Wait for it, or stop it."
            )
        sitting.scribe.set_run_status("running")
        sitting.scribe.log("step.started", title=work.title)
        try:
            await Turns(sitting, idea).run(work.turns)
        finally:
            sitting.scribe.log("step.ended", ms=math.ceil((time.monotonic() - began) * 1000))

    def _tell(self, sitting: Sitting, step: Step) -> None:
        """A question speaks for itself, except to someone without an editor."""
        slug, env = sitting.scribe.slug, sitting.seat.env
        if isinstance(step, Question):
            return self._around.attention.call_for(f"{slug}: {step.title}", env)
        actions = [Action(title="Status", command=f"/deck status {slug}")]
        with contextlib.suppress(ParallelError):
            idea = sitting.scribe.read()
            if idea.is_over and (worktree := worktree_of(self._around.isolation, idea)):
                actions.insert(0, Action(title="Finish", command=f"/finish {worktree.name}"))
        text = step.title if isinstance(step, Rest) else f"Next: {step.title}."
        is_fault = isinstance(step, Rest) and step.is_fault
        news = Ready(level="warning" if is_fault else "info", text=f"{slug}: {text}", actions=actions)
        return self._around.attention.notify(news, env)


def _repair(scribe: Scribe) -> None:
    """A write that a crash cut off is noted as such. The log only ever grows."""
    idea = scribe.read()
    if not (last := idea.log.last_write) or not idea.may_hold(path := last.text("path")):
        return
    if last.text("sha256") != (found := idea.seal_of(path)) == last.text("was"):
        scribe.log("file.sealed", path=path, sha256=found, was=found, repaired=True)
