"""Pull requests, through the user's `gh`."""

from collections.abc import Sequence
from typing import Literal

from parallel_sidecar.deliberation.transports.host import Request, Review, State
from parallel_sidecar.isolation.pulls import remotes
from parallel_sidecar.isolation.pulls.answers import Account, Answer, Repository
from parallel_sidecar.isolation.pulls.gh import Gh, NoDrafts
from parallel_sidecar.tree.writing_git import WritingGit

_STATES: dict[str, State] = {"OPEN": "open", "MERGED": "merged", "CLOSED": "closed"}
_OWN = "GitHub lets nobody approve their own pull request or request changes on it, so {} a comment."


class _Label(Answer):
    name: str


class _Listed(Answer):
    number: int
    url: str
    title: str
    state: Literal["OPEN", "MERGED", "CLOSED"]
    is_draft: bool
    head_ref_oid: str
    head_repository_owner: Account | None
    labels: list[_Label]


class _Posted(Answer):
    author: Account | None
    body: str


class _Reviewed(Answer):
    author: Account | None
    reviews: list[_Posted]


class GitHub:
    def __init__(self, gh: Gh, repository: Repository, login: str) -> None:
        self._gh, self._repository, self._login = gh, repository, login

    @classmethod
    async def behind(cls, git: WritingGit, remote: str) -> "GitHub":
        gh = Gh(git.env, git.folder)
        repository = await remotes.pushed_to(git, remote, gh, await gh.repository())
        return cls(gh, repository, await gh.login(repository.host))

    async def latest(self, branch: str) -> Request | None:
        flags = (f"--repo={self._repository.address}", f"--head={branch}", "--state=all", "--limit=100")
        ours = [
            one
            for one in await self._gh.many(_Listed, "pr", "list", *flags)
            if _is(one.head_repository_owner, self._repository.owner)
        ]
        if not (pull := max(ours, key=lambda one: (one.state == "OPEN", one.number), default=None)):
            return None
        state, labels = _STATES[pull.state], [label.name for label in pull.labels]
        return Request(pull.number, pull.url, pull.title, state, pull.is_draft, pull.head_ref_oid, labels)

    async def open(self, branch: str, base: str, title: str, body: str) -> None:
        try:
            await self._gh.create(self._repository, base, branch, title, body, is_draft=True)
        except NoDrafts:
            await self._gh.create(self._repository, base, branch, title, body, is_draft=False)

    async def mirror(self, request: Request, reviews: Sequence[Review]) -> str:
        pull = await self._gh.one(_Reviewed, "pr", "view", request.url)
        is_own = _is(pull.author, self._login)
        posted = [one.body for one in pull.reviews if _is(one.author, self._login)]
        for review in reviews:
            if any(review.mark in body for body in posted):
                continue
            if is_own and review.verdict != "comment":
                await self._gh.review(request.url, "comment", review.body(_OWN.format("this is")))
            else:
                await self._gh.review(request.url, review.verdict, review.body())
        return _OWN.format("the sign-offs are") * (is_own and reviews[-1].verdict != "comment")

    async def relabel(self, request: Request, add: Sequence[str], remove: Sequence[str]) -> None:
        await self._gh.relabel(self._repository, request.url, add, remove)

    async def mark_ready(self, request: Request) -> None:
        await self._gh.mark_ready(request.url)

    async def merge(self, request: Request, head: str, subject: str) -> None:
        await self._gh.merge(request.url, head, subject)


def _is(account: Account | None, login: str) -> bool:
    return account is not None and account.login.lower() == login.lower()
