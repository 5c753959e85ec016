"""Opening a pull request: its text, the human's yes, the push, and gh."""

import asyncio
from pathlib import Path

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.commands.tasks.places import facts_of
from parallel_sidecar.commands.tasks.pulls_order import Order
from parallel_sidecar.commands.tasks.pulls_view import linked_view, pull_facts
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.branch import Branch
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.isolation.pulls import templates
from parallel_sidecar.isolation.pulls.drafting import Text, from_the_log
from parallel_sidecar.isolation.pulls.gh import Gh, NoDrafts
from parallel_sidecar.isolation.pulls.remotes import Route, route_of
from parallel_sidecar.isolation.snapshot import Snapshot, snapshot
from parallel_sidecar.protocol.events import PullRequestDrafted, PullRequestSeen
from parallel_sidecar.protocol.text import clip, count, visible
from parallel_sidecar.protocol.views import Choice, Input, MessageView, View

_DRAFT = Choice(value="draft", title="Push, and open it as a draft")
_READY = Choice(value="ready", title="Push, and open it ready for review")
_LATER = Choice(value="later", title="Not now", detail="Your text is kept")
_EDIT = Choice(value="edit", title="Edit it again")
_ASK = Choice(value="ask", title="Have its agent draft it")
_LOG = Choice(value="log", title="Start again from the log")
_KEPT = {
    "human": Choice(value="human", title="Go back to your own text"),
    "agent": Choice(value="agent", title="Go back to the agent's draft"),
}


class Opening:
    def __init__(self, caller: Caller, branch: Branch, order: Order, dialog: Dialog) -> None:
        self._caller, self._branch, self._order, self._dialog = caller, branch, order, dialog
        self._workspace, self._worktree, self._name = caller.workspace, branch.worktree, branch.worktree.name
        self._gh = Gh(branch.git.env, Path(branch.worktree.root))
        self._is_asking = dialog.is_drawn and "--yes" not in order.flags

    async def run(self) -> View:
        flags, git, worktree = self._order.flags, self._branch.git, self._worktree
        if not await git.commit_of(worktree.base_ref):
            raise ParallelError(
                f"The branch {worktree.base} is gone. /finish {self._name} --into=<branch> names another."
            )
        if "--ask" in flags:
            return await self._ask_the_agent()
        route = await with_progress(
            self._caller, "Pull request", lambda _: route_of(self._branch, self._gh, flags.get("--base=", ""))
        )
        was_pushed = await git.commit_of(f"refs/remotes/{route.remote}/{worktree.branch}")
        if (was_pushed or not worktree.is_ours) and (url := await self._existing(route)):
            return await linked_view(self._caller, worktree, url)
        work = await snapshot(git, worktree)
        stakes, text = await self._stakes(route, work), await self._first_text(work)
        is_draft = "--ready" not in flags
        if self._is_asking:
            text, answer = await self._edit(text, stakes, work)
            if answer == "ask":
                return await self._ask_the_agent()
            if answer == "later":
                said = f"Nothing was pushed. /pr {self._name} goes on from your text."
                return MessageView(text=said, data=facts_of(worktree))
            is_draft = answer == "draft"
        elif text.problem:
            raise ParallelError(text.problem)
        elif "--yes" not in flags:
            shown = f"{text.title}\n\n{clip(text.body, 2000)}".strip()
            raise ParallelError(visible(f"{shown}\n\n{stakes}\nAdd --yes, before any title, to agree."))
        try:
            return await self._publish(route, text, is_draft=is_draft)
        except ParallelError as error:
            if self._name not in self._workspace.pulls.drafts:
                raise
            raise ParallelError(f"{error}\nYour text is kept for the next /pr {self._name}.") from None

    async def _stakes(self, route: Route, work: Snapshot) -> str:
        """What leaves the machine, and where it goes."""
        git, worktree = self._branch.git, self._worktree
        span = f"{route.known_base or worktree.base_ref}...{work.commit}"
        if not (files := await git.names("diff", "--name-only", "--no-ext-diff", "-z", span, "--")):
            raise ParallelError(f"{self._name} has no change that {route.base} lacks.")
        said = [
            f"This {'commits the uncommitted work, ' * work.is_dirty}pushes {worktree.branch} to "
            f"{route.remote} ({route.source.slug}), and opens a pull request into {route.base} of "
            f"{route.into.slug}. It changes {some(files)}."
        ]
        if not route.known_base:
            said.append(f"Git knows of no {route.base} there: push that first, or use --base=<branch>.")
        elif fork := await git.ask("merge-base", worktree.base_ref, work.commit):
            ahead = int(await git.run("rev-list", "--count", f"{route.known_base}..{fork}"))
            said += [f"It takes along {count(ahead, 'unpushed commit')} of {worktree.base}."] * bool(ahead)
        said += [f"Left out, as likely secrets: {some(work.secrets)}."] * bool(work.secrets)
        if live := self._workspace.isolation.tasks.of_worktree(worktree).live:
            said.append(f"{live[0].label} is still at work, and must finish before the push.")
        return " ".join(said)

    async def _first_text(self, work: Snapshot) -> Text:
        flags, drafts = self._order.flags, self._workspace.pulls.drafts.get(self._name)
        if "--body-file=" in flags:
            body = await asyncio.to_thread(_read_body, self._caller.path(flags["--body-file="]))
            text = Text(drafts[0].title if drafts else (await self._logged(work, "")).title, body)
        elif drafts and "--template=" not in flags:
            text = Text(drafts[0].title, drafts[0].body)
        else:
            text = await self._logged(work, await self._template())
        text = text._replace(title=_as_title(self._order.title) or text.title)
        is_given = self._order.title or "--body-file=" in flags
        return self._keep(text) if is_given and not text.problem else text

    async def _logged(self, work: Snapshot, template: str) -> Text:
        return await from_the_log(self._branch, template, is_dirty=work.is_dirty)

    async def _template(self) -> str:
        git, wanted = self._branch.git, self._order.flags.get("--template=")
        found = await templates.templates_in(git, self._worktree.base_ref)
        if not wanted and self._is_asking and not all(one.is_default for one in found):
            found.sort(key=lambda one: not one.is_default)
            choices = [Choice(value=one.path, title=one.path) for one in found]
            none = Choice(value="none", title="No template")
            wanted = await self._dialog.ask("Which template?", choices=[*choices, none])
        fitting = [one for one in found if (one.is_called(wanted) if wanted else one.is_default)]
        if wanted and not fitting and wanted.lower() != "none":
            known = f"There is: {some([one.path for one in found])}." if found else "It has none."
            raise ParallelError(f'{self._worktree.base} has no template "{wanted[:60]}". {known}')
        return await fitting[0].text(git) if fitting else ""

    async def _edit(self, text: Text, stakes: str, work: Snapshot) -> tuple[Text, str]:
        """Each answer is kept at once, since a client may close without a word."""
        ask, heading = self._dialog.ask, f"Pull request for {self._name}"
        while True:
            field = Input(label="Title", value=text.title)
            title = await ask(
                heading, "Nothing is sent until you confirm.", field=field, problem=text.problem or None
            )
            text = self._edited(text, text._replace(title=_as_title(title) or text.title))
            body = await ask(heading, text.title, field=Input(label="Body", value=text.body, multiline=True))
            if (body := body.replace("\r\n", "\n")) != text.body.strip():
                text = self._edited(text, text._replace(body=body))
            if text.problem:
                continue
            kept = {
                one.by: Text(one.title, one.body) for one in self._workspace.pulls.drafts.get(self._name, [])
            }
            others = {str(by): one for by, one in kept.items() if one != text}
            ways = [_READY, _DRAFT] if "--ready" in self._order.flags else [_DRAFT, _READY]
            choices = [_LATER, *ways, _EDIT, _ASK, *(_KEPT[by] for by in others), *[_LOG] * bool(kept)]
            answer = await ask(f'Open "{text.title}"?', stakes, choices)
            if answer == "log":
                text = await self._logged(work, await self._template())
            elif answer in others:
                text = others[answer]
            elif answer != "edit":
                return text, answer

    def _edited(self, old: Text, new: Text) -> Text:
        return old if new == old else self._keep(new)

    def _keep(self, text: Text) -> Text:
        """It comes back with any key hidden."""
        event = PullRequestDrafted(worktree=self._name, by="human", title=text.title, body=text.body)
        event = self._workspace.journal.record(event)
        return Text(event.title, event.body)

    async def _ask_the_agent(self) -> View:
        drafting = self._workspace.watching.drafting
        member = await drafting.ask_for_one(self._worktree, self._caller.seat, await self._template())
        text = f"{member.label} is drafting it. You are told when /pr {self._name} has the draft to edit."
        return MessageView(text=text, data=facts_of(self._worktree) | {"alias": member.alias})

    async def _publish(self, route: Route, text: Text, *, is_draft: bool) -> View:
        text = Text(*map(self._workspace.journal.keys.hide, text))

        async def send(*, as_draft: bool) -> View:
            work = self._workspace.chores.start(self._send(route, text, is_draft=as_draft))
            try:
                return await with_progress(self._caller, "Pull request", lambda _: _outcome(work))
            except ParallelError:
                if work.done():
                    raise
                raise ParallelError("The push has begun, and goes on.") from None

        try:
            return await send(as_draft=is_draft)
        except NoDrafts as error:
            if not self._is_asking:
                raise ParallelError(f"{error} The branch is pushed. Add --ready to open it.") from None
            choices = [_LATER, Choice(value="ready", title="Open it ready for review")]
            if await self._dialog.ask("Open it ready for review?", str(error), choices) != "ready":
                raise ParallelError("The branch is pushed, and no pull request was opened.") from None
            return await send(as_draft=False)

    async def _send(self, route: Route, text: Text, *, is_draft: bool) -> View:
        worktree, seat = self._worktree, self._caller.seat
        await self._workspace.isolation.push(worktree, seat, text.title)
        if url := await self._existing(route):
            note = f"It was open already, so your text was not sent:\n{text.title}\n\n{text.body}".strip()
            return await linked_view(self._caller, worktree, url, note)
        head = route.head(worktree.branch)
        url = await self._gh.create(route.into, route.base, head, text.title, text.body, is_draft=is_draft)
        seen = PullRequestSeen(
            worktree=self._name,
            number=int(url.rpartition("/")[2]),
            url=url,
            is_draft=is_draft,
            title=text.title,
            head=await self._branch.git.run("rev-parse", worktree.ref),
            base=route.base,
        )
        self._workspace.journal.record(seen)
        self._workspace.watching.of(worktree, seat).expect_change()
        said = (
            f"Opened {'draft ' * is_draft}pull request #{seen.number}: {url}\n"
            f"You are told when its checks settle. /babysit {self._name} sends failures back to its agent."
        )
        return MessageView(text=visible(said), data=pull_facts(self._caller, worktree))

    async def _existing(self, route: Route) -> str | None:
        return await self._gh.open_pull(route.into, route.source.owner, self._worktree.branch)


async def _outcome(work: asyncio.Task[View]) -> View:
    return await asyncio.shield(work)


def _as_title(text: str) -> str:
    return " ".join(visible(text).split())


def _read_body(file: Path) -> str:
    try:
        if not file.is_file():
            raise ParallelError(f"There is no file {file}.")
        if file.stat().st_size > templates.MAX_BYTES:
            raise ParallelError(f"{file} passes 256 KiB, which is the limit.")
        return templates.decoded(file.read_bytes())
    except OSError as error:
        raise ParallelError(f"{file} cannot be read: {error.strerror}.") from None
