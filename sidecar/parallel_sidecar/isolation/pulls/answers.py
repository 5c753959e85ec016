"""What `gh --json` prints, and what that says of a pull request."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from parallel_sidecar.protocol.events import PullRequestSeen
from parallel_sidecar.protocol.text import one_line, visible

Outcome = Literal["pending", "passing", "failing"]
_STATES: dict[str, Literal["open", "merged", "closed"]] = {
    "OPEN": "open",
    "MERGED": "merged",
    "CLOSED": "closed",
}


class Answer(BaseModel):
    """Its fields are those that gh is asked for."""

    model_config = ConfigDict(defer_build=True, alias_generator=to_camel)


class Account(Answer):
    login: str = ""


class Commit(Answer):
    oid: str = Field(pattern="^[0-9a-f]{40,64}$")


class Repository(Answer):
    url: str = Field(pattern=r"^https?://[^/\s]+/[^/\s]+/[^/\s]+$")

    @property
    def address(self) -> str:
        """HOST/OWNER/NAME, as `--repo` takes it."""
        return self.url.partition("://")[2]

    @property
    def host(self) -> str:
        return self.address.partition("/")[0]

    @property
    def slug(self) -> str:
        return self.address.partition("/")[2]

    @property
    def owner(self) -> str:
        return self.slug.partition("/")[0]


class Check(Answer):
    """A check run or, with a `context`, a commit status."""

    name: str = ""
    workflow_name: str = ""
    status: str = ""
    conclusion: str = ""
    started_at: str = ""
    completed_at: str = ""
    details_url: str = ""
    context: str = ""
    state: str = ""
    target_url: str = ""

    @property
    def label(self) -> str:
        return one_line(visible(" / ".join(filter(None, [self.workflow_name, self.name, self.context]))))

    @property
    def link(self) -> str:
        return self.details_url or self.target_url

    @property
    def result(self) -> str:
        return self.state or (self.conclusion if self.status == "COMPLETED" else "PENDING")

    @property
    def outcome(self) -> Outcome:
        if self.result in ("PENDING", "EXPECTED"):
            return "pending"
        return "passing" if self.result in ("SUCCESS", "NEUTRAL", "SKIPPED") else "failing"


class Pull(Answer):
    number: int
    url: str = Field(pattern=r"^https?://[^/\s]+/[^/\s]+/[^/\s]+/pull/[0-9]+$")
    title: str
    state: Literal["OPEN", "MERGED", "CLOSED"]
    is_draft: bool
    author: Account | None
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str = Field(pattern="^[0-9a-f]{40,64}$")
    mergeable: str
    merge_state_status: str
    merge_commit: Commit | None
    review_decision: str
    status_check_rollup: list[Check] | None

    @property
    def repository(self) -> Repository:
        return Repository(url=self.url.rpartition("/pull/")[0])

    @property
    def checks(self) -> list[Check]:
        """Without those that were run again. Two that ran side by side, for two events, both count."""
        listed = self.status_check_rollup or []
        latest = {one.label: one.started_at for one in sorted(listed, key=lambda one: one.started_at)}

        def is_replaced(one: Check) -> bool:
            has_ended_before = one.completed_at <= latest[one.label] or one.result == "CANCELLED"
            return one.outcome != "pending" and one.started_at < latest[one.label] and has_ended_before

        return [one for one in listed if not is_replaced(one)]

    @property
    def failures(self) -> list[Check]:
        """A job that was cancelled because its sibling failed comes last."""
        failed = [one for one in self.checks if one.outcome == "failing"]
        return sorted(failed, key=lambda one: one.result == "CANCELLED")

    def as_seen(self, task: str, before: PullRequestSeen | None) -> PullRequestSeen:
        outcomes = {one.outcome for one in self.checks}
        by_weight: tuple[Outcome, ...] = ("pending", "failing", "passing")
        seen = PullRequestSeen(
            worktree=task,
            number=self.number,
            url=self.url,
            state=_STATES[self.state],
            is_draft=self.is_draft,
            checks=next((one for one in by_weight if one in outcomes), "none"),
            changes_requested=self.review_decision == "CHANGES_REQUESTED",
            title=one_line(visible(self.title), 256),
            head=self.head_ref_oid,
            base=self.base_ref_name,
            merge_commit=self.merge_commit.oid if self.merge_commit else "",
        )
        if seen.state != "open":
            return seen
        seen.has_conflicts = self.mergeable == "CONFLICTING"
        is_clean = self.merge_state_status in ("CLEAN", "HAS_HOOKS")
        # GitHub forgets both whenever the base moves, and works them out again once it is asked.
        if self.mergeable == "UNKNOWN" and before and before.url == self.url:
            seen.has_conflicts = before.has_conflicts
            is_clean = before.is_mergeable and before.head == seen.head
        is_held = seen.is_draft or seen.changes_requested or seen.has_conflicts
        seen.is_mergeable = is_clean and not is_held and seen.checks in ("none", "passing")
        return seen


class ListedPull(Answer):
    url: str
    head_repository_owner: Account | None
