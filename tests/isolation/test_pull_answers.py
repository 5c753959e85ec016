"""What gh's answers and a repository's templates are taken to mean."""

import asyncio

import pytest

from parallel_sidecar.isolation.pulls.answers import Pull
from parallel_sidecar.isolation.pulls.templates import templates_in
from parallel_sidecar.tree.writing_git import WritingGit
from tests.support.gh import check, status
from tests.support.gh_program import Refusal, read_line


def seen(before=None, **fields):
    given = {"number": 1, "url": "https://github.invalid/a/b/pull/1", "title": "T", "state": "OPEN"}
    given |= {"isDraft": False, "author": None, "baseRefName": "main", "headRefName": "b"}
    given |= {"headRefOid": "a" * 40, "mergeable": "MERGEABLE", "mergeStateStatus": "CLEAN"}
    given |= {"mergeCommit": None, "reviewDecision": "", "statusCheckRollup": None}
    return Pull.model_validate(given | fields).as_seen("task", before)


@pytest.mark.parametrize(
    ("checks", "outcome"),
    [
        (None, "none"),
        ([check("a", "SKIPPED"), check("b", "NEUTRAL"), status("c", "SUCCESS")], "passing"),
        ([check("a", "FAILURE"), status("c", "EXPECTED")], "pending"),
        ([check("a", "TIMED_OUT")], "failing"),
        ([check("a", "FAILURE"), check("a", "SUCCESS", started="10:06", completed="10:09")], "passing"),
        ([check("a", "CANCELLED"), check("a", "SUCCESS", started="10:01")], "passing"),
        ([check("a", "FAILURE"), check("a", "SUCCESS", started="10:01")], "failing"),
    ],
)
def test_checks_settle_once_all_have_ended_and_a_rerun_replaces_its_run(checks, outcome):
    assert seen(statusCheckRollup=checks).checks == outcome


def test_what_github_is_working_out_again_stays_as_it_was():
    unknown = {"mergeable": "UNKNOWN", "mergeStateStatus": "UNKNOWN"}
    assert seen(seen(), **unknown).is_mergeable
    assert not seen(seen(), headRefOid="b" * 40, **unknown).is_mergeable
    assert seen(seen(mergeable="CONFLICTING"), **unknown).has_conflicts
    for held in ({"isDraft": True}, {"reviewDecision": "CHANGES_REQUESTED"}, {"mergeStateStatus": "BLOCKED"}):
        assert not seen(**held).is_mergeable


def test_templates_are_found_in_each_place_and_case_but_never_through_a_link(project):
    paths = [".github/PULL_REQUEST_TEMPLATE/a.md", "PULL_REQUEST_TEMPLATE", "Docs/pull_request_template.txt"]
    project.write(".github/x", "")
    (project.root / ".github/pull_request_template.md").symlink_to("x")
    project.commit(dict.fromkeys([*paths, "src/pull_request_template.md"], "text"))
    found = asyncio.run(templates_in(WritingGit(project.root, project.env), "main"))
    assert [(one.path, one.is_default) for one in found] == list(zip(paths, [False, True, True], strict=True))


@pytest.mark.parametrize("line", ["pr create --json url", "pr view 1 --json merged", "pr ready --undo=1"])
def test_the_scripted_gh_refuses_what_it_does_not_know(line):
    with pytest.raises(Refusal):
        read_line(line.split())
