"""What models really hand in."""

import re

import pytest

from parallel_sidecar.deliberation.files.findings import findings_in
from parallel_sidecar.deliberation.files.replies import handed_in
from parallel_sidecar.deliberation.files.shapes import COMPARED, Turn, faults_in, has_passed
from parallel_sidecar.deliberation.files.signoffs import read_signoff
from tests.deliberation.shelf import Shelf, page, signed
from tests.support.deck import ACCEPT, FINDING, IDEA, Panel, document
from tests.support.project import eventually

FILES = {
    "analysis": document("analysis", Proposed="```\n# Risks\n```"),
    "response": document("response", Responses="### @bob\n\nI agree."),
    "consensus": document("consensus", Comparison="\n\n".join(f"### {t}\n\nNone." for t in COMPARED)),
    "review": document("review", Findings=FINDING),
}
HABITS = {
    "talk around a fence": lambda text: f"Sure!\n\n````markdown\n{text}\n````\n\nShall I go on?",
    "thoughts": lambda text: f"<think>\n## Summary\n\nA first try.\n</think>\n\n{text}",
    "thoughts without a start": lambda text: f"## Summary\n\nA first try.\n</think>\n\n{text}",
    "a level up": lambda text: re.sub(r"(?m)^##", "#", text),
    "a level down, under a title": lambda text: "## My file\n\n" + re.sub(r"(?m)^##", "###", text),
    "bold titles": lambda text: re.sub(r"(?m)^##+ (.*)", r"**\1**", text),
}


def taken(shelf, kind, reply):
    idea = shelf.idea
    turn = Turn(kind, "ann", "a.md", idea.review if "review" in kind else idea.design, 1)
    return (draft := handed_in(turn, reply)), faults_in(idea, turn, draft)


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path).opened()


@pytest.mark.parametrize("habit", HABITS)
def test_the_form_of_a_file_is_mended(shelf, habit):
    for kind, text in FILES.items():
        draft, faults = taken(shelf, kind, HABITS[habit](text))
        assert (draft.text.removeprefix("## My file\n\n"), faults) == (text + "\n", [])


@pytest.mark.parametrize("title", ["### 1. [MAJOR] It leaks", "#### MAJOR: It leaks", "**[MAJOR] It leaks**"])
def test_a_finding_counts_however_it_is_headed(shelf, title):
    draft, faults = taken(shelf, "review", document("review", Findings=f"{title}\n\nClose it."))
    assert ([one[2:4] for one in findings_in(draft, "ann")], faults) == ([("MAJOR", "It leaks")], [])


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (f"Here:\n```\n{ACCEPT}\n```\nThanks.", "accept"),
        ("### Status: **ACCEPT**", "accept"),
        ("**Status**: BLOCK\n**Notes**: It leaks.\n**Counter proposal**: Close it.", "block"),
        ("Status: ACCEPT (with minor reservations)\nNotes: It leaks.", "reserve"),
        (f"{ACCEPT} (with reservations)\nNotes: It leaks.", None),
        (f"<think>\n{ACCEPT}\n</think>\nI cannot agree.", None),
        (
            f"```\n{ACCEPT}\n```\nis what I cannot say.\nStatus: BLOCK\nNotes: No.\nCounterproposal: x",
            "block",
        ),
    ],
)
def test_a_sign_off_says_what_its_signer_meant(shelf, reply, verdict):
    draft, faults = taken(shelf, "signoff", reply)
    assert (read_signoff("ann", "", draft.prose).verdict, bool(faults)) == (verdict, not verdict)


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("**GOAL-CHECK:** PASS", True),
        ("GOAL-CHECK: **FAIL** —\n- nothing expires", False),
        ("GOAL-CHECK: PASS\nExcept that nothing expires.", None),
    ],
)
def test_a_failed_goal_check_gets_no_second_try_for_its_form(shelf, reply, passed):
    assert has_passed(taken(shelf, "goal-check", reply)[0]) is passed


def test_no_finding_or_fix_passes_for_none(shelf):
    shelf.built().put("review/round-01/bob.md", page(FILES["review"], agent="bob"))
    assert taken(shelf, "review", document("review", Findings="None, but the file leaks."))[1]
    assert not taken(shelf, "review", document("review", Findings="No issues found."))[1]
    assert (
        "bob#1" in taken(shelf, "review-consensus", document("review-consensus", Agreed="None (bob#1)"))[1][0]
    )
    shelf.put("review/consensus.md", signed("## Agreed fixes\n\n- Nothing closes it (bob#1)", bob=ACCEPT))
    assert shelf.phase == "fix-up"


def test_every_question_for_the_user_is_asked_once(shelf):
    asked = "- **Question for the user:** Nothing cached?\n\nQuestions for the user:\n1. How long?\n2. Where?"
    shelf.put("round-01/ann.md", page(document("analysis", Concerns=asked), agent="ann"))
    assert shelf.next.body == "Nothing cached?\n\n1. How long?\n2. Where?"
    answer = page("> Nothing cached?\n\n## User direction\n\nNo.", idea="cache")
    shelf.put("/inbox/ann-to-user_cache_ann-design-1.md", answer).designed()
    shelf.put("FINAL.md", page(document("final", Known=asked), author="ann"))
    assert (shelf.next.title, shelf.next.body) == ("ann asks", "1. How long?\n2. Where?")


def test_a_raised_track_may_come_with_its_reason(shelf):
    shelf.put("round-01/ann.md", page("## Risks\n\n- Track: **deliberation** (stored data)"))
    assert shelf.put("round-01/bob.md", page()).next.title == "Move to the deliberation track"


def test_a_block_that_lacks_its_form_is_not_dropped_unseen(project, arrive):
    panel = Panel(project)
    panel.says["cyd", "signoff", 1] = "Status: BLOCK\nNotes: It never expires."
    first = project.root / IDEA / "round-01/ann.md"  # A drafter is never dropped.
    panel.says["cyd", "analysis"] = lambda _: eventually(first.exists) and None
    panel.says["cyd", "signoff", 2] = "As I said."
    asked = panel.start(arrive(), "--track=fast")["next"]
    assert asked["title"] == "cyd failed twice: Sign off the design"
    assert (
        "cyd objects in a file that does not count: Status: BLOCK Notes: It never expires." in asked["body"]
    )
