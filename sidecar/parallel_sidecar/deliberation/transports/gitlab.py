"""Merge requests. GitLab has no "request changes", so a BLOCK is an open thread and no approval."""

import re
from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from parallel_sidecar.deliberation.transports.glab import Glab
from parallel_sidecar.deliberation.transports.host import Request, Review, State
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.tree.writing_git import WritingGit

# With a scheme, or as scp has it. A project may be in subgroups.
_URL = re.compile(
    r"(?:(?!file:)[a-z+]+://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|(?:[^/:]*@)?([\w.-]+):/?)"
    r"([\w.-]+(?:/[\w.-]+?)+?)(?:\.git)?/?"
)
_DRAFT = re.compile(r"(?i)^\s*(draft:|\[draft\]|\(draft\))\s*")
_STATES: dict[str, State] = {"opened": "open", "locked": "open", "merged": "merged", "closed": "closed"}
_REFUSED = "GitLab does not let this account approve it, so the sign-offs are only a comment."


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _User(_Answer):
    id: int


class _Project(_Answer):
    merge_method: str = "merge"
    squash_option: str = "default_off"


class _Listed(_Answer):
    iid: int
    web_url: str
    title: str
    state: Literal["opened", "locked", "merged", "closed"]
    draft: bool
    sha: str | None
    labels: list[str]
    source_project_id: int | None
    target_project_id: int


class _Note(_Answer):
    author: _User
    body: str
    resolved: bool | None = None


class _Thread(_Answer):
    id: str = Field(pattern="^[0-9a-f]+$")
    notes: list[_Note]


class _Approvals(_Answer):
    user_has_approved: bool
    user_can_approve: bool


class GitLab:
    def __init__(self, glab: Glab, project: str, user: int) -> None:
        self._glab, self._project, self._user = glab, f"projects/{quote(project, safe='')}", user

    @classmethod
    async def behind(cls, git: WritingGit, remote: str) -> "GitLab":
        """The host is always named: left to itself, glab would fall back on gitlab.com."""
        urls = (
            await git.run("remote", "get-url", "--push", "--", remote),
            await git.ask("config", f"remote.{remote}.url"),
        )
        if not (found := next(filter(None, (_URL.fullmatch(url or "") for url in urls)), None)):
            raise ParallelError(f"The address of the remote {remote} names no project on a GitLab host.")
        glab = Glab(git.env, git.folder, found[1] or found[2])
        return cls(glab, found[3], (await glab.get(_User, "user")).id)

    async def latest(self, branch: str) -> Request | None:
        path = f"{self._project}/merge_requests?source_branch={quote(branch, safe='')}&state=all&per_page=100"
        listed = await self._glab.get(list[_Listed], path)
        ours = [one for one in listed if one.source_project_id == one.target_project_id]
        if not (last := max(ours, key=lambda one: (_STATES[one.state] == "open", one.iid), default=None)):
            return None
        title, state = _DRAFT.sub("", last.title), _STATES[last.state]
        return Request(last.iid, last.web_url, title, state, last.draft, last.sha or "", last.labels)

    async def open(self, branch: str, base: str, title: str, body: str) -> None:
        fields = {"source_branch": branch, "target_branch": base, "title": f"Draft: {title}"}
        await self._glab.send(
            "POST", f"{self._project}/merge_requests", **fields, description=body, squash=False
        )

    async def mirror(self, request: Request, reviews: Sequence[Review]) -> str:
        glab, path, verdict = self._glab, self._path(request), reviews[-1].verdict
        approvals = await glab.get(_Approvals, f"{path}/approvals")
        is_refused = verdict == "approve" and not (approvals.user_has_approved or approvals.user_can_approve)
        threads = await self._threads(request)
        missing = [review for review in reviews if not _holding(threads, review)]
        if missing:  # Before the note, which marks it as done. What the user does afterwards stands.
            if verdict != "approve" and approvals.user_has_approved:
                await glab.send("POST", f"{path}/unapprove")
            if verdict == "approve" and not (approvals.user_has_approved or is_refused):
                await glab.send("POST", f"{path}/approve", sha=request.head)
        for review in missing:
            kind = "discussions" if review.verdict == "request-changes" else "notes"
            await glab.send(
                "POST", f"{path}/{kind}", body=review.body(_REFUSED * (is_refused and review is reviews[-1]))
            )
        blocks = [review for review in reviews if review.verdict == "request-changes"]
        if blocks and verdict != "request-changes":
            threads = await self._threads(request) if missing else threads
            for thread in (thread for block in blocks for thread in _holding(threads, block)):
                if not thread.notes[0].resolved:
                    await glab.send("PUT", f"{path}/discussions/{thread.id}", resolved=True)
        return _REFUSED * is_refused

    async def relabel(self, request: Request, add: Sequence[str], remove: Sequence[str]) -> None:
        await self._glab.send(
            "PUT", self._path(request), add_labels=",".join(add), remove_labels=",".join(remove)
        )

    async def mark_ready(self, request: Request) -> None:
        await self._glab.send("PUT", self._path(request), title=request.title)

    async def merge(self, request: Request, head: str, subject: str) -> None:
        project = await self._glab.get(_Project, self._project)
        if project.merge_method == "ff" or project.squash_option == "always":
            raise ParallelError(
                "The project on GitLab fast-forwards or squashes, and an idea needs a merge commit. "
                "Change that under Settings, Merge requests."
            )
        await self._glab.send(
            "PUT", f"{self._path(request)}/merge", sha=head, squash=False, merge_commit_message=subject
        )

    async def _threads(self, request: Request) -> list[_Thread]:
        """Those that this account began."""
        threads = await self._glab.pages(list[_Thread], f"{self._path(request)}/discussions")
        return [one for one in threads if one.notes and one.notes[0].author.id == self._user]

    def _path(self, request: Request) -> str:
        return f"{self._project}/merge_requests/{request.number}"


def _holding(threads: Sequence[_Thread], review: Review) -> list[_Thread]:
    return [thread for thread in threads if review.mark in thread.notes[0].body]
