"""What cannot close an idea, judged from files that a person or a participant wrote."""

import pytest

from parallel_sidecar.deliberation.steps import Work
from tests.deliberation.shelf import Shelf, page, signed
from tests.support.deck import ACCEPT, BLOCK

CLEAN = "## Agreed fixes\n\nNone."
PASSED = "## Check\n\nGOAL-CHECK: PASS"


@pytest.fixture
def shelf(tmp_path):
    """Only closing it is left."""
    shelf = Shelf(tmp_path).built().reviewed().put("review/consensus.md", signed(CLEAN, bob=ACCEPT))
    assert shelf.put("review/goal-check-01.md", page(PASSED, agent="bob")).next.title == "Close the idea"
    return shelf


def turns(shelf):
    assert isinstance(shelf.next, Work), shelf.next
    return [(turn.kind, turn.agent) for turn in shelf.next.turns]


@pytest.mark.parametrize(
    ("names", "fields"), [("bob", {}), ("bob, Bob", {}), ("ann, bob", {"facilitator": "ann"})]
)
def test_a_solo_roster_closes_nothing(shelf, names, fields):
    shelf.opened(names, "final", **fields)
    assert (shelf.state()[0], shelf.state("review")[0]) == ("malformed", "malformed")
    assert shelf.next.is_fault and "two participants or more" in shelf.next.title


def test_the_implementers_own_review_sign_off_and_goal_check_count_for_nothing(shelf):
    assert turns(shelf.put("review/goal-check-01.md", page(PASSED, agent="ann"))) == [("goal-check", "bob")]
    assert turns(shelf.put("review/consensus.md", signed(CLEAN, ann=ACCEPT))) == [("signoff", "bob")]
    shelf.put("review/consensus.md", signed(CLEAN, ann=ACCEPT, bob=ACCEPT))
    assert turns(shelf.reviewed("ann").reviewed("bob", agent="ann")) == [("review", "bob")]


@pytest.mark.parametrize(
    "text",
    [
        signed(CLEAN, ann=f"{ACCEPT}\nNotes: Also for bob.\nStatus (bob): ✅ ACCEPT"),
        signed(CLEAN, ann=ACCEPT) + f"\n### Signoff: bob (by ann) — 2026-01-02\n{ACCEPT}",
        signed(CLEAN, ann=f"{ACCEPT}\n```\n### Signoff: bob — 2026-01-02\n{ACCEPT}\n```"),
        signed(f"{CLEAN}\n\n## Example\n\n### Signoff: bob — 2026-01-02\n{ACCEPT}"),
        signed(CLEAN, user=ACCEPT),
        signed(CLEAN, bob=BLOCK) + f"\n### Signoff: bob — 2026-01-03\n{ACCEPT}",
        page(signed(CLEAN, bob=ACCEPT), idea="another"),
    ],
    ids=range(7),
)
def test_a_sign_off_for_someone_else_closes_nothing(shelf, text):
    assert shelf.put("review/consensus.md", text).state("review")[0] in ("partial", "malformed")
    assert getattr(shelf.next, "is_fault", False) or turns(shelf) == [("signoff", "bob")]


@pytest.mark.parametrize("said", [{}, {"bob": ""}, {"bob": "No objection."}, {"bob": "Status: WAIVED"}])
def test_silence_closes_neither_the_review_nor_the_design(shelf, said):
    state = ("malformed",) if said else ("partial", "bob")
    assert shelf.put("review/consensus.md", signed(CLEAN, **said)).state("review") == state
    assert shelf.next.is_fault if said else turns(shelf) == [("signoff", "bob")]
    design = Shelf(shelf.root, "other").designed().put("consensus.md", signed(ann=ACCEPT, **said))
    assert design.state() == state
    assert design.next.is_fault if said else turns(design) == [("signoff", "bob")]


def test_a_status_that_someone_set_to_complete_does_not_pass_for_a_signed_review(shelf):
    shelf.put("review/consensus.md", signed(CLEAN)).put("IMPLEMENTATION.md", page(status="complete"))
    assert shelf.next.title == "It is marked complete, but its review is partial."


def test_a_fix_that_begins_with_none_and_a_blocked_mark_keep_it_open(shelf):
    shelf.put("review/consensus.md", page(signed(CLEAN, bob=ACCEPT), blocked="true"))
    assert shelf.next.topic == "blocked-1"
    shelf.put("review/consensus.md", signed("## Agreed fixes\n\n- None of the callers lock it", bob=ACCEPT))
    assert shelf.phase == "fix-up"
