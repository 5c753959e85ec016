"""What publishing needs of GitHub or GitLab."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

State = Literal["open", "merged", "closed"]
Verdict = Literal["approve", "request-changes", "comment"]


class Request(NamedTuple):
    """A pull request or a merge request."""

    number: int
    url: str
    title: str
    state: State
    is_draft: bool
    head: str
    labels: list[str]


class Review(NamedTuple):
    """The sign-offs of one consensus."""

    verdict: Verdict
    text: str
    mark: str
    """By this, a review that was posted is known again."""

    def body(self, remark: str = "") -> str:
        return "\n\n".join(filter(None, [self.text, remark, self.mark]))


class Host(Protocol):
    async def latest(self, branch: str) -> Request | None:
        """The branch's open request or, without one, its last."""

    async def open(self, branch: str, base: str, title: str, body: str) -> None:
        """As a draft."""

    async def mirror(self, request: Request, reviews: Sequence[Review]) -> str:
        """Posts those that are missing. Returns a remark if the host cannot show the last one's verdict."""

    async def relabel(self, request: Request, add: Sequence[str], remove: Sequence[str]) -> None: ...

    async def mark_ready(self, request: Request) -> None: ...

    async def merge(self, request: Request, head: str, subject: str) -> None:
        """With a merge commit, and only if `head` is its last commit."""
