"""Makes the remote and the host show an idea as its files have it. It can be repeated after a crash."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.document import digest
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.transports import header
from parallel_sidecar.deliberation.transports.github import GitHub
from parallel_sidecar.deliberation.transports.gitlab import GitLab
from parallel_sidecar.deliberation.transports.host import Host, Request
from parallel_sidecar.deliberation.transports.parts import PHASE, Name, Part, parts_of
from parallel_sidecar.deliberation.transports.record import files_of
from parallel_sidecar.deliberation.transports.remote import Remote
from parallel_sidecar.deliberation.workshop import branch_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.protocol.text import count
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.writing_git import WritingGit


class Published(NamedTuple):
    part: Part
    request: Request | None
    remark: str = ""


class Publication:
    """For one operation. The files are read once, when it is made."""

    remote: Remote
    _host: Host

    def __init__(self, tree: Tree, slug: str, env: Mapping[str, str]) -> None:
        self._tree, self._git = tree, WritingGit(tree.root, env)
        self.idea = idea = Idea(Deck(tree.disk), slug)
        self.transport = header.transport_for(idea)
        if not tree.git.checkout:
            raise ParallelError("Publishing needs a git repository.")
        if not re.fullmatch(r"\w+([.-]\w+)*", slug, re.ASCII) or slug.endswith(".lock"):
            raise ParallelError(f'"{slug[:80]}" cannot be part of the name of a branch.')
        if changed := idea.changed_files:
            raise ParallelError(f"{some(changed)} changed after filing. /deck continue {slug} settles that.")
        self.parts, self._files = parts_of(idea), files_of(idea)
        self._base = idea.implementation.field("base-branch") if idea.implementation else ""
        self._heads: dict[Name, str] = {}

    async def locate(self) -> None:
        self.remote = await Remote.of(self._git, self.idea.slug, (await self._tree.git.head()).branch)

    async def approved(self) -> list[Name]:
        """An approval is in the clone's git configuration, which no repository can bring along."""
        return [p.name for p in self.parts if await self._git.ask("config", self._key(p)) == self._terms]

    async def approve(self, part: Part) -> None:
        await self._git.run("config", "--local", self._key(part), self._terms)

    async def proposal(self, part: Part) -> str:
        """What the human is asked to approve."""
        site, kind = ("GitHub", "pull") if self.transport == header.GITHUB else ("GitLab", "merge")
        what = "the idea's files, its inbox notes, its run log and the deck's rules and roster"
        if part.name == "implementation":
            what = f"the code on {branch_of(self.idea)}"
            if base := await self._git.commit_of(f"refs/heads/{self._base}"):
                unpushed = await self._git.run(
                    "rev-list", "--count", base, "--not", f"--remotes={self.remote.name}"
                )
                more = (
                    f", with up to {count(int(unpushed), 'commit')} of {self._base} that you have not pushed,"
                )
                what += more * (unpushed != "0")
        return (
            f"Pushes {what} to {part.branch} on {self.remote.name} ({self.remote.address}). Opens a {kind} "
            f"request on {site}, labels it and posts the sign-offs under your account, now and after each "
            "later step. Nothing is merged."
        )

    async def run(self, names: Collection[Name], *, overwrites: bool = False) -> list[Published]:
        """The host is asked first, so that nothing is pushed if its program is missing."""
        kind = GitHub if self.transport == header.GITHUB else GitLab
        self._host = await kind.behind(self._git, self.remote.name)
        parts = [part for part in self.parts if part.name in names]
        await self.remote.fetch([*(part.branch for part in parts), *filter(None, [self._base])])
        return [await self._publish(part, overwrites) for part in parts]

    async def merge(self, published: Published) -> Published:
        part, request, slug = published.part, published.request, self.idea.slug
        assert request and part.is_done
        text = "FINAL.md + close idea" if part.name == "design" else "implementation — complete"
        text = "the record" if request.title.endswith("] record") else text
        await self._host.merge(request, self._heads[part.name], f"[{part.owner}] {slug}: {text}")
        return published._replace(request=await self._host.latest(part.branch))

    async def _publish(self, part: Part, overwrites: bool) -> Published:
        host, remote, slug, is_design = self._host, self.remote, self.idea.slug, part.name == "design"
        request, title = await host.latest(part.branch), f"[{slug}] {part.name}"
        if request and request.state == "closed":
            return Published(part, request, "It was closed, so nothing more is sent. Reopen it to go on.")
        if request and request.state == "merged" and not is_design:
            return Published(part, request)
        base = remote.default if is_design else self._base or remote.default
        if base not in remote.tips:
            raise ParallelError(f"{remote.name} has no branch {base} to merge into. Push it first.")
        head = self._heads[part.name] = await (self._record(part, overwrites) if is_design else self._code())
        if await self._git.holds(remote.tips[base], head):
            return Published(part, request, "" if request else f"{base} on {remote.name} has all of it.")
        tip = remote.tips.get(part.branch, head)
        if tip != head and await self._git.holds(tip, head):
            remark = (
                f"{part.branch} on {remote.name} has commits that were not reviewed, so it is left as it is."
            )
            return Published(part._replace(is_done=False), request, remark)
        await remote.push(head, part.branch)
        if request and request.state == "merged":
            if not self.idea.is_over or request.head == head:
                return Published(part, request)
            request, title = None, f"[{slug}] record"
        if not request:
            await host.open(part.branch, base, title, self._tree.journal.keys.hide(part.body))
            if not (request := await host.latest(part.branch)) or request.state != "open":
                raise ParallelError(f"The request for {part.branch} was opened, but is not listed yet.")
        return await self._dress(part, request._replace(head=head))

    async def _dress(self, part: Part, request: Request) -> Published:
        """A verdict comes before the end of the draft, so that a request is never ready without it."""
        host, hide, remark = self._host, self._tree.journal.keys.hide, ""
        if part.reviews and not request.title.endswith("] record"):
            remark = await host.mirror(request, [one._replace(text=hide(one.text)) for one in part.reviews])
        if part.is_done and request.is_draft:
            await host.mark_ready(request)
        add = [label for label in part.labels if label not in request.labels]
        remove = [
            label
            for label in request.labels
            if re.fullmatch(rf"{PHASE}[\w-]+", label) and label not in part.labels
        ]
        if add or remove:
            await host.relabel(request, add, remove)
        return Published(part, request._replace(is_draft=request.is_draft and not part.is_done), remark)

    async def _record(self, part: Part, overwrites: bool) -> str:
        ignored = await self._tree.git.ignored(self._files)
        if self.idea.prompt.path in ignored:
            raise ParallelError(f"Git ignores {self.idea.prompt.path}. Take {FOLDER}/ out of .gitignore.")
        files = {path: file for path, file in self._files.items() if path not in ignored}
        if leaking := [
            p for p, file in files.items() if self._tree.journal.keys.occur_in(file.content or b"")
        ]:
            raise ParallelError(f"A provider key is in {some(leaking)}. Take it out first.")
        return await self.remote.commit(self.idea.slug, part.branch, files, overwrites=overwrites)

    async def _code(self) -> str:
        """The commit that the files speak of. Later work on the branch waits for its review."""
        assert self.idea.implementation
        named, git = self.idea.implementation.field("head-commit"), self._git
        head = await git.commit_of(named) if re.fullmatch(r"[0-9a-f]{7,64}", named) else None
        for name in filter(None, (branch_of(self.idea), self._base, self.remote.default)):
            if head and (tip := await git.commit_of(f"refs/heads/{name}")) and await git.holds(tip, head):
                return head
        raise ParallelError(
            f"The head-commit in {self.idea.implementation_path} is not on {branch_of(self.idea)} here. "
            "Fetch that branch."
        )

    def _key(self, part: Part) -> str:
        return f"parallel-deck.{self.idea.slug}.{part.name}"

    @property
    def _terms(self) -> str:
        """Another address, or another idea of the same name, needs another approval."""
        return f"{self.transport} {self.remote.address} {digest(self.idea.prompt.body('Problem'))[:12]}"
