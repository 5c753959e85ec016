"""From a task to its pictures: an agent's proposal, the human's approval, and the capture."""

import asyncio
import functools
import json

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.companions.preview import browser_for
from parallel_sidecar.commands.companions.screenshots_view import headline, pictures_view
from parallel_sidecar.commands.dialog import Cancelled, Dialog
from parallel_sidecar.commands.diffs import capture
from parallel_sidecar.commands.errands import Done, in_background, with_progress
from parallel_sidecar.companions.preview.albums import Albums
from parallel_sidecar.companions.preview.capture import Capture
from parallel_sidecar.companions.preview.proposal import Proposal, briefing, read_proposal
from parallel_sidecar.companions.preview.versions import Change, change_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import clip, count, one_line
from parallel_sidecar.protocol.views import Action, Choice, Input, View
from parallel_sidecar.review.changes import Report
from parallel_sidecar.review.errands import Errand
from parallel_sidecar.review.excerpts import excerpt
from parallel_sidecar.review.replies import Unusable
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.team import Assignment

APPROVE = "--approve="
DIFF_CHARS, LISTED_FILES = 20_000, 200


class Sitting:
    """One run of the command."""

    def __init__(self, caller: Caller, task: Task) -> None:
        self._caller, self._workspace, self._task = caller, caller.workspace, task
        self._albums = caller.workspace.companions.get(Albums)
        self._line = f"/screenshots {task.id}"

    async def begin(self, flag: str) -> View:
        if flag not in ("", "--show", "--again", "--propose") and not flag.startswith(APPROVE):
            raise ParallelError(
                f"/screenshots has no flag {flag[:40]}. It takes --show, --again or --propose."
            )
        album, worktree = self._albums.read(self._task.id), self._task.worktree
        if album.pictures and flag in ("", "--show"):
            is_over = bool(worktree and (worktree.closed or not worktree.is_there))
            is_stale = not is_over and (await self._change()).stamp != album.pictures.stamp
            if flag or not is_stale:
                return pictures_view(self._caller, self._task, album.pictures, is_stale=is_stale)
        if flag == "--show":
            raise ParallelError(f"{self._task.id} has no screenshots yet. {self._line} takes them.")
        self._albums.require_idle(self._task.id)
        browser_for(self._caller)  # What is not installed is reported before a model is paid.
        if not (change := await self._change()).paths:
            raise ParallelError(f"{self._task.id} has changed no file, so there is nothing to compare.")
        if flag.startswith(APPROVE):
            if not album.proposal or album.proposal.fingerprint != flag.removeprefix(APPROVE):
                raise ParallelError(f"Those are not the commands on offer. {self._line} --again shows them.")
            return await self._take(album.proposal)
        return await self._caller.dialogs.begin(
            functools.partial(self._converse, change, None if flag == "--propose" else album.proposal)
        )

    async def _change(self) -> Change:
        task = self._task
        if worktree := task.worktree:
            if worktree.closed:
                raise ParallelError(f"The task {task.id} is over: it was {worktree.closed.ending}.")
            await self._workspace.isolation.ensure(worktree, self._caller.seat)
            return await change_of(task, await self._workspace.tree(worktree.folder))
        return await change_of(task, await self._workspace.tree_of(task.members[0]))

    async def _converse(self, change: Change, proposal: Proposal | None, dialog: Dialog) -> View:
        caller, title = self._caller, f"The proposal for {self._task.id}'s screenshots"

        async def propose(errand: Errand) -> Done:
            pages = count(len((await self._propose(change, errand.report)).pages), "page")
            review = Action(title="Review", command=f"{self._line} --again")
            text = f"The commands for {self._task.id}'s screenshots ({pages}) wait for your approval."
            return Done(Ready(text=text, actions=[review]), None)

        while True:
            if not proposal:
                caller.review_model()  # Raises if none is set up.
                if not caller.is_one_shot:
                    return await in_background(caller, title, propose)
                proposal = await with_progress(caller, title, functools.partial(self._propose, change))
            match await self._ask(dialog, proposal, change):
                case "run":
                    return await self._take(proposal)
                case "edit":
                    proposal = await self._edited(dialog, proposal, change)
                case "propose":
                    proposal = None
                case _:
                    raise Cancelled

    async def _ask(self, dialog: Dialog, proposal: Proposal, change: Change) -> str:
        """In every approval mode."""
        album, is_same = self._albums.read(self._task.id), proposal.before == proposal.after
        where = "in the sandbox" if self._caller.settings().sandbox == "workspace" else "with your rights"
        lines = [f"They run on this machine {where}, in scratch copies, until the pictures are taken."]
        lines += [f"Before and after: {proposal.after}"] * is_same
        lines += [f"Before: {proposal.before}", f"After: {proposal.after}"] * (not is_same)
        lines += [f"Pages, {proposal.width} px wide: {', '.join(proposal.pages)}"]
        if newer := set(change.paths) - set(album.proposed_for):
            lines += [f"Since this proposal, the task has changed {count(len(newer), 'more file')}."]
        lines += [f"Last time: {one_line(album.failure, 200)}"] * bool(album.failure)
        lines += ["The task is still at work."] * bool(self._task.live)
        if not dialog.is_drawn:
            raise ParallelError(
                "\n".join([*lines, f"To agree, run: {self._line} {APPROVE}{proposal.fingerprint}"])
            )
        choices = [
            Choice(value="no", title="Cancel"),
            Choice(value="run", title="Run them and take the pictures"),
            Choice(value="edit", title="Edit the commands or pages"),
            Choice(value="propose", title="Have an agent propose anew"),
        ]
        return await dialog.ask(f"Serve {self._task.id} with these commands?", "\n".join(lines), choices)

    async def _edited(self, dialog: Dialog, proposal: Proposal, change: Change) -> Proposal:
        text, problem = json.dumps(proposal.as_json(), indent=2, ensure_ascii=False), None
        while True:
            field = Input(label="The commands and pages, as JSON", value=text, multiline=True)
            text = await dialog.ask("Edit the proposal", "Serve on 127.0.0.1 at $PORT.", (), field, problem)
            try:
                return self._keep(read_proposal(text), change)
            except Unusable as error:
                problem = str(error)

    def _keep(self, proposal: Proposal, change: Change) -> Proposal:
        album = self._albums.read(self._task.id)
        if self._workspace.journal.keys.hide(text := proposal.model_dump_json()) != text:
            raise Unusable("It holds a provider's key, which no command may get.")
        album.proposal, album.proposed_for, album.failure = proposal, change.paths, ""
        self._albums.write(self._task.id, album)
        return proposal

    async def _propose(self, change: Change, report: Report) -> Proposal:
        caller, team, task = self._caller, self._workspace.team, self._task
        with self._albums.working_on(task.id):
            report("reading the change")
            context, model = await self._briefing(change), caller.settings().review_model or None
            asked = Assignment("ask", f"Propose screenshots of {task.id}", "Screenshots", model, context)
            member = await team.start(caller.seat, change.tree, asked)
            report(f"{member.label} is reading the project")
            try:
                with self._workspace.errands.speaking_for(member.alias):
                    proposal = await self._answer_of(member, change)
            finally:
                await team.stop([member.alias], "Cancelled.")
        team.clear([member])
        return proposal

    async def _answer_of(self, member: Member, change: Change, *, may_retry: bool = True) -> Proposal:
        team = self._workspace.team
        await asyncio.wait([team.running[member.alias].task])
        if member.state != "done":
            raise ParallelError(f"{member.label} proposed nothing. {member.detail}")
        try:
            return self._keep(read_proposal(member.detail), change)
        except Unusable as error:
            if "{" not in member.detail:
                raise ParallelError(f"{member.label} proposed no page: {clip(member.detail, 1000)}") from None
            if not may_retry:
                raise ParallelError(f"The proposal of {member.label} cannot be used. {error}") from None
            again = (
                f"[From Parallel, not the human]\nThat cannot be used: {error} Answer with the JSON again."
            )
        await team.send(member, self._caller.seat, change.tree, again, member.model)
        return await self._answer_of(member, change, may_retry=False)

    async def _briefing(self, change: Change) -> str:
        task, album = self._task, self._albums.read(self._task.id)
        words = [task.id] if task.worktree else [one.alias for one in task.members if one.has_changes]
        files = [file for word in words for file in (await capture(self._caller, word)).files]
        return briefing(
            {
                "The task": clip(task.title, 2000),
                "The files that it changed": "\n".join(change.paths[:LISTED_FILES]),
                "Its diff": excerpt(files, DIFF_CHARS)[0],
                "The last proposal": album.proposal.model_dump_json() if album.proposal else "",
                "Why that failed": album.failure,
            }
        )

    async def _take(self, proposal: Proposal) -> View:
        caller, task, albums = self._caller, self._task, self._albums

        async def work(errand: Errand) -> Done:
            run = Capture(self._workspace.team, caller.seat, browser_for(caller), proposal, errand.report)
            with albums.working_on(task.id):
                album = albums.read(task.id)
                try:
                    album.pictures, album.failure = await run.take(task, await self._change(), albums), ""
                except ParallelError as error:
                    album.failure = self._workspace.journal.keys.hide(str(error))
                    remedy = f"{self._line} --again lets you edit the commands, or ask for others."
                    raise ParallelError("\n".join([album.failure, *_survivors(run), remedy])) from None
                except asyncio.CancelledError:
                    if run.survivors:
                        raise ParallelError(" ".join(["Cancelled.", *_survivors(run)])) from None
                    raise
                finally:
                    albums.write(task.id, album)
            news = Ready(
                level="warning" if run.survivors else "info",
                text=" ".join([f"Screenshots of {task.id}: {headline(album.pictures)}.", *_survivors(run)]),
                actions=[Action(title="Open", command=f"{self._line} --show")],
            )
            return Done(news, pictures_view(caller, task, album.pictures, warnings=_survivors(run)))

        return await in_background(caller, f"The capture of {task.id}", work)


def _survivors(run: Capture) -> list[str]:
    return [
        f"Port {port} is still served by something that is not the command's own process, such as a "
        "container. Stop that yourself."
        for port in run.survivors
    ]
