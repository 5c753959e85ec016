"""Making a task's counterpart in the app: once, and in the right place."""

from parallel_sidecar.companions.time_tracking.app import App, Project, Todo
from parallel_sidecar.companions.time_tracking.ledger import Counterpart, Ledger, Link


class Filing:
    def __init__(self, app: App, ledger: Ledger, workspace: str) -> None:
        self._app, self._ledger, self._workspace = app, ledger, workspace

    async def create(self, task: str, title: str) -> Todo:
        """The caller has looked for an earlier attempt, with `recover`."""
        project = await self.project()
        place = {"projectId": project.id} if project else {}
        group = (await self._group(place)).id if self._ledger.is_grouped else ""
        link = self._ledger.links[task] = Link(ours=title, group=group)
        notes = f"The task `{task}` of {self._workspace}, in Parallel ({link.mark})."
        self._ledger.save()
        todo = await self._app.create(title, notes, {"parentId": group} if group else place)
        link.id, link.theirs = todo.id, todo.title
        self._ledger.save()
        return todo

    async def recover(self, asked_for: Counterpart) -> Todo | None:
        """What a request made whose answer was lost, if it made anything."""
        todo = next((one for one in await self._app.todos() if asked_for.mark in (one.notes or "")), None)
        if todo:
            asked_for.id = todo.id
            self._ledger.save()
        return todo

    async def project(self) -> Project | None:
        """The app would file a task under a deleted project too, where nobody sees it."""
        ledger, projects = self._ledger, await self._app.projects()
        if ledger.project is None:
            found = [one for one in projects if one.title.strip().casefold() == self._workspace.casefold()]
        else:
            found = [one for one in projects if one.id == ledger.project]
        project = found[0] if len(found) == 1 else None
        if project:
            ledger.project = project.id
        ledger.project_title = project.shown if project else ""
        ledger.save()
        return project

    async def _group(self, place: dict[str, str]) -> Todo:
        if group := self._ledger.group:
            todo = await self._app.todo(group.id) if group.id else await self.recover(group)
            is_usable = todo and not (todo.is_done or todo.parent_id)
            if todo and is_usable and place.get("projectId") in (None, todo.project_id):
                return todo
        group = self._ledger.group = Counterpart()
        self._ledger.save()
        notes = f"Holds the tasks of {self._workspace}, in Parallel ({group.mark})."
        todo = await self._app.create(f"Parallel · {self._workspace}", notes, place)
        group.id = todo.id
        return todo
