"""One conversation with the app, which brings it in step with the board. Each part can be repeated."""

import datetime
from typing import NamedTuple

from parallel_sidecar.companions.time_tracking.app import NAME, App, Todo
from parallel_sidecar.companions.time_tracking.filing import Filing
from parallel_sidecar.companions.time_tracking.ledger import Clock, Counterpart, Ledger, Link
from parallel_sidecar.companions.time_tracking.wishes import Ending, Wish, Wishes
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.planning.lanes import Lanes
from parallel_sidecar.protocol.events import TaskRenamed


class Outcome(NamedTuple):
    """Of wanting to track a task."""

    hindrance: str = ""
    tracked: Todo | None = None


class Visit:
    def __init__(self, app: App, ledger: Ledger, around: Surroundings, lanes: Lanes) -> None:
        self.app, self._ledger, self._around, self._lanes = app, ledger, around, lanes
        self.filing = Filing(app, ledger, lanes.sheet().name)
        self._clock_file = around.journal.file.parents[2] / "time-tracking-clock.json"

    async def follow(self, task: str) -> Todo | None:
        """Brings one link in step, and returns its task in the app if that is there."""
        link = self._ledger.links[task]
        todo = await self.app.todo(link.id) if link.id else await self.filing.recover(link)
        wish, before = self._wish(task), link.model_copy()
        link.is_gone = not todo
        if todo:
            todo = await self._match_titles(task, link, wish, todo)
            if link.is_finished != bool(wish.ending):
                todo = await (self._finish(link, wish.ending, todo) if wish.ending else self._reopen(todo))
                link.is_finished = bool(wish.ending)
            if wish.title is not None and link.is_aside != wish.is_aside:
                await (self._put_aside(link, todo) if wish.is_aside else self._bring_back(link, todo))
        if wish.is_over or not link.id:
            del self._ledger.links[task]
        if link != before or task not in self._ledger.links:
            self._ledger.save()
        return todo

    async def follow_group(self) -> None:
        if (group := self._ledger.group) and self._ledger.is_group_behind:
            if not (todo := await self.app.todo(group.id)):
                self._ledger.group = None
            elif self._ledger.is_group_aside:
                await self._put_aside(group, todo)
            else:
                await self._bring_back(group, todo)
            self._ledger.save()

    async def track(self, task: str) -> Outcome:
        """Unless that would undo something that the user did in the app."""
        todo = await self.follow(task) if task in self._ledger.links else None
        if task in self._ledger.links and (not todo or todo.is_done):
            state = "is done" if todo else "is archived or deleted"
            return Outcome(f"its task in {NAME} {state}", await self.tracked())
        if await self.app.is_on_a_break():
            return Outcome(f"you are on a break in {NAME}", await self.tracked())
        if outcome := await self._what_runs(todo):
            return outcome
        todo = await self._made_ready(task, todo)
        # That may have taken seconds, in which the user may have started something.
        return await self._what_runs(todo) or await self._start(todo)

    async def insist_on(self, task: str) -> Outcome:
        """The user asked for just this."""
        todo = await self.follow(task) if task in self._ledger.links else None
        return await self._start(await self._made_ready(task, todo))

    async def tracked(self) -> Todo | None:
        before, tracked = self._started(), await self.app.tracked()
        if self._started() == before:  # Or another workspace has set the clock meanwhile.
            # If a task that has stopped runs again, the user has started it.
            self._note_started([name for name in before if tracked and tracked.id == name])
        return tracked

    async def stop(self, name: str) -> None:
        """If Parallel has the clock going on that task."""
        if self._started() and _is_on(await self.tracked(), name) and self._started():
            await self.app.track(None)
            self._note_started([])

    async def _what_runs(self, own: Todo | None) -> Outcome | None:
        """None if the clock is ours to set."""
        tracked = await self.tracked()
        if own and _is_on(tracked, own.id):
            return Outcome(tracked=tracked)
        if tracked and tracked.id not in self._started():
            return Outcome(f'you are tracking "{tracked.shown}" in {NAME}', tracked)
        return None

    async def _made_ready(self, task: str, todo: Todo | None) -> Todo:
        todo = todo or await self.filing.create(task, self._wish(task).title or task)
        # The app lists a tracked subtask in Today as a row of its own, unless its parent is there.
        if todo.parent_id and todo.parent_id == self._ledger.links[task].group:
            group = await self.app.todo(todo.parent_id)
            if group and not (group.is_done or group.due_with_time or group.due_day == _today()):
                await self.app.change(group, dueDay=_today())
        return todo

    async def _start(self, todo: Todo) -> Outcome:
        self._note_started([*self._started(), todo.id])
        await self.app.track(todo)
        tracked = await self.app.tracked()  # The app starts the first open subtask, if there are any.
        self._note_started([tracked.id] if tracked and _is_on(tracked, todo.id) else [])
        return Outcome(tracked=tracked)

    async def _match_titles(self, task: str, link: Link, wish: Wish, todo: Todo) -> Todo:
        """If both have changed, ours wins."""
        if wish.title is None:
            return todo
        if wish.title != link.ours:
            todo = await self.app.change(todo, title=wish.title)
            link.ours = wish.title
        elif todo.title != (link.theirs or link.ours) and todo.shown:
            self._around.journal.record(TaskRenamed(task=task, title=todo.shown))
            link.ours = self._wish(task).title or ""
        link.theirs = todo.title
        return todo

    async def _finish(self, link: Link, ending: Ending, todo: Todo) -> Todo:
        """A task of the user's own stays open if ours came to nothing."""
        await self.stop(todo.id)  # First, or the app may go on to the next task by itself.
        notes = todo.notes or ""
        fields: dict[str, object] = {}
        if ending.note not in notes:
            fields["notes"] = f"{notes}\n\n{ending.note}" if notes else ending.note
        if (link.mark or ending.is_success) and not todo.is_done:
            fields["isDone"] = True
        return await self.app.change(todo, **fields) if fields else todo

    async def _reopen(self, todo: Todo) -> Todo:
        return await self.app.change(todo, isDone=False)

    async def _put_aside(self, counterpart: Counterpart, todo: Todo) -> None:
        """A later day, or a time of day, was chosen by the user, and stays."""
        await self.stop(todo.id)
        if todo.due_day and todo.due_day <= _today() and not (todo.due_with_time or todo.is_done):
            counterpart.is_aside, counterpart.left_today = None, True
            self._ledger.save()
            await self.app.change(todo, dueDay=None)
        counterpart.is_aside = True

    async def _bring_back(self, counterpart: Counterpart, todo: Todo) -> None:
        if counterpart.left_today and not (todo.due_day or todo.due_with_time or todo.is_done):
            await self.app.change(todo, dueDay=_today())
        counterpart.is_aside = counterpart.left_today = False

    def _wish(self, task: str) -> Wish:
        return Wishes(self._around, self._lanes).of(task)

    def _started(self) -> list[str]:
        return Clock.read(self._clock_file).started

    def _note_started(self, names: list[str]) -> None:
        if (clock := Clock.read(self._clock_file)).started != names:
            clock.started = names
            clock.save()


def _is_on(tracked: Todo | None, name: str) -> bool:
    return bool(tracked and name in (tracked.id, tracked.parent_id))


def _today() -> str:
    return datetime.date.today().isoformat()
