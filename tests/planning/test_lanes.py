"""The board's rules, each against the ones below it."""

import pytest

from parallel_sidecar.commands.tasks.board_marks import seconds_in
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.planning.marks import Marks
from parallel_sidecar.planning.standing import Facts, standing
from parallel_sidecar.protocol import events as e
from parallel_sidecar.team.board import Member

STARTED, ENDED, ASKED, NOW = 10, 20, 30, 100


def agent(state, alias="a1", **more):
    ended_at = ENDED if state in e.FINAL_STATES else None
    facts = dict.fromkeys(("tree", "task", "context", "model"), "") | {"mode": "task", "pinned": False}
    return Member(
        alias=alias, name=alias, state=state, started_at=STARTED, ended_at=ended_at, **facts, **more
    )


def pull(**facts):
    return e.PullRequestSeen(worktree="t", number=7, url="", at=40, **facts)


def shelved(how, until=None):
    return e.TaskShelved(task="t", how=how, until=until, at=50)


def asks(alias="a1"):
    return e.PromptOpened(agent=alias, topic="question", title="asks", body="", options=[], at=ASKED)


SEEN, SEEN_EARLIER = (e.TaskSeen(task="t", at=at) for at in (ENDED + 1, ENDED - 1))
FAILED = e.ClosingFailed(worktree="t", problem="locked", at=60)
BABYSAT = "babysat"
DONE, WORKING, STOPPED = agent("done"), agent("working"), agent("stopped")
CASES = [
    ([DONE, FAILED, shelved("snoozed")], "needs-you", "closing failed: locked", 60),
    ([WORKING, asks(), shelved("snoozed")], "snoozed", "snoozed", 50),
    ([DONE, shelved("snoozed", NOW + 1)], "snoozed", "snoozed", 50),
    ([DONE, shelved("snoozed", NOW)], "needs-you", "done", ENDED),
    ([WORKING, shelved("snoozed"), shelved("restored")], "working", "working", STARTED),
    ([WORKING, asks(), shelved("minimized")], "needs-you", "asks", ASKED),
    ([WORKING, asks("a9")], "working", "working", STARTED),
    ([agent("error", detail="401"), shelved("minimized")], "needs-you", "failed: 401", ENDED),
    ([DONE, pull(is_mergeable=True)], "needs-you", "done", ENDED),
    ([DONE, SEEN_EARLIER], "needs-you", "done", ENDED),
    ([DONE, agent("working", "a2")], "needs-you", "done", ENDED),
    ([WORKING, agent("done", "a2", parent="a1")], "working", "working", STARTED),
    ([agent("done", "a2", lead="a1")], "needs-you", "done", ENDED),
    ([STOPPED, agent("done", "a2", role="reviewer")], "stopped", "stopped", ENDED),
    ([DONE, SEEN, shelved("minimized"), pull(checks="failing")], "snoozed", "minimized", 50),
    ([WORKING, shelved("minimized")], "snoozed", "minimized", 50),
    ([WORKING, pull(changes_requested=True)], "working", "working", STARTED),
    ([agent("waiting", detail="for a2")], "working", "for a2", STARTED),
    ([DONE, SEEN, pull(is_mergeable=True)], "ready-to-merge", "#7 can be merged", 40),
    ([pull(changes_requested=True), BABYSAT], "needs-you", "#7 has changes requested", 40),
    ([pull(checks="failing")], "needs-you", "#7 has failing checks", 40),
    ([pull(has_conflicts=True)], "needs-you", "#7 has conflicts", 40),
    (
        [pull(has_conflicts=True), BABYSAT],
        "in-pull-request",
        "#7 has conflicts, which Babysit is handling",
        40,
    ),
    ([pull(checks="pending")], "in-pull-request", "#7 waits for its checks", 40),
    ([pull(is_draft=True)], "in-pull-request", "#7 is a draft", 40),
    ([pull(state="merged", checks="failing")], "stopped", "#7 was merged", 40),
    ([DONE, SEEN], "stopped", "done", ENDED),
    ([agent("error"), SEEN], "stopped", "failed", ENDED),
    ([agent("paused")], "stopped", "paused", STARTED),
    ([], "stopped", "no agent yet", 1),
]


@pytest.mark.parametrize(("given", "lane", "reason", "since"), CASES)
def test_a_task_is_in_the_lane_of_the_first_rule_that_fits(given, lane, reason, since):
    def those(kind):
        return [one for one in given if isinstance(one, kind)]

    texts = dict.fromkeys(("name", "tree", "root", "branch", "base", "start", "title"), "t")
    worktree, marks = Worktree(**texts, is_ours=True, brought={}, added_at=1), Marks()
    for event in those(e.Event):
        worktree.apply(event)
        marks.apply(event)
    task = Task("t", "", worktree, those(Member))
    facts = Facts(
        task, marks, those(e.PromptOpened), next(iter(those(e.PullRequestSeen)), None), BABYSAT in given
    )
    assert standing(facts, NOW)[:3] == (lane, reason, since)


def test_a_duration_is_read_as_people_write_it():
    written = {"30m": 1800, "1H30M": 5400, "2 hours": 7200, "1.5d": 129_600, "1 week  2 mins": 604_920}
    assert {text: seconds_in(text) for text in written} == written
    for text in ("30", "-1h", "0m", "1 month", "400d", "soon", "9" * 500 + "h"):
        with pytest.raises(ParallelError, match="forever"):
            seconds_in(text)
