"""Decks as Parley Deck and its users write them, and our records as that tool reads them."""

import hashlib
import json

import pytest

from parallel_sidecar.deliberation.files.drops import drop_record
from parallel_sidecar.deliberation.files.log import Entry
from parallel_sidecar.deliberation.files.quorum import Quorum, kickoff_record
from parallel_sidecar.errors import ParallelError
from tests.deliberation.shelf import Shelf, page, signed
from tests.support.deck import ACCEPT, BLOCK, CRASH, IDEA, SLUG, Panel

RESERVE = "Status: 🟡 ACCEPT-WITH-RESERVATIONS\nNotes: It may grow."
POLICY = {"enabled": True, "scope": "kickoff-and-mid-idea"}
TRIED = [
    Entry(
        "agent.failed",
        f"2026-01-02T00:00:0{n}Z",
        {"agent": "cyd", "step": "s", "turn": f"t{n}", "error": "<é>"},
    )
    for n in (1, 2)
]


@pytest.mark.parametrize(
    ("remark", "state"),
    [
        ("Status (cyd): WAIVED", "partial"),
        ("Status quo: slow", "partial"),
        ("Status (new): BLOCK", "malformed"),
    ],
)
def test_a_remark_under_a_sign_off_is_no_second_verdict(tmp_path, remark, state):
    shelf = Shelf(tmp_path).opened("ann, bob, cyd")
    shelf.put("consensus.md", signed(ann=ACCEPT, bob=f"Status: ACCEPT\nIt holds.\n\n{remark}"))
    assert shelf.state() == (state, "cyd")


def test_a_final_design_with_reservations_is_not_rewritten(tmp_path):
    shelf = Shelf(tmp_path).designed().put("consensus.md", signed(ann=ACCEPT, bob=RESERVE))
    assert (shelf.state(), shelf.next.topic) == (("reserved",), "implement")
    assert shelf.opened(status="closed").next.topic == "implement"
    assert shelf.put("FINAL.md", page(drafter="bob")).idea.implementer == "bob"
    assert shelf.opened(status="consensus").next.title == "Note the reservations"
    assert shelf.put("IMPLEMENTATION.md", page(status="abandoned")).phase == "abandoned"


def test_older_reviews_stand_once_they_have_a_consensus(tmp_path):
    shelf = Shelf(tmp_path).built("ann, bob, cyd, dee")
    for name in ("bob", "cyd", "dee"):
        shelf.put(f"review/round-01/{name}.md", page("## Findings\n### [CRITICAL] None\n### [NIT] None left"))
    assert shelf.next.title == "Code review 1"
    shelf.put("review/consensus.md", signed("## Agreed fixes\n\n- Rename it", ann=ACCEPT))
    assert (shelf.state("review"), shelf.next.title) == (
        ("partial", "bob", "cyd", "dee"),
        "Sign off the review",
    )
    assert [one.severity for one in shelf.idea.findings(1)] == ["NIT"] * 3
    shelf.put("quota-kickoff.json", kickoff_record("cache", "1", ["ann", "bob"], drops_automatically=True))
    assert shelf.next.title == "Code review 1"


def test_a_consensus_redrafted_after_its_fix_up_belongs_to_the_same_round(project, arrive):
    shelf = Shelf(project.root).built().reviewed()
    shelf.put(
        "IMPLEMENTATION.md", page("## Fix-up cycle 1\n\nDone.", status="implemented", implementer="ann")
    )
    shelf.put("review/round-01-consensus-aborted-01.md", first := signed("## First draft\n\nA.", bob=BLOCK))
    shelf.put("review/consensus.md", page(signed(), review_cycle=1, outstanding_agreed_fixes=0))
    assert (shelf.next.title, shelf.next.turns[0].number) == ("Sign off the review", 1)
    arrive().run("/consensus signoff cache block Not yet")
    assert [past.document.text == first for past in shelf.idea.review.past] == [True, False]


def test_two_questions_under_one_topic_each_get_their_answer(tmp_path):
    shelf, asked = Shelf(tmp_path).opened(), {"idea": "cache", "to": "user", "blocking": "yes"}
    shelf.put("/inbox/ann-to-user_cache_scope.md", page("## User direction\n\n> All of it.", **asked))
    shelf.put("/inbox/bob-to-user_cache_scope.md", page("## Question\n\nHow much?", **asked))
    assert shelf.idea.note(shelf.next.topic).path.endswith("bob-to-user_cache_scope.md")


def dropping(tmp_path, policy):
    name, text = drop_record("cache", "1", Quorum(["ann", "bob", "cyd"], [], policy), {"cyd": TRIED}, 2)
    shelf = Shelf(tmp_path).opened("ann, bob, cyd").put("quota-history/000001.json", text)
    with pytest.raises(ParallelError, match=r"quota-kickoff\.json is missing"):
        shelf.state()
    shelf.put("quota-kickoff.json", json.dumps({"participants": ["ann", "bob", "cyd"], "policy": policy}))
    assert (shelf.idea.quorum.dropped, shelf.next.title) == (["cyd"], "Note the drop")
    batch = json.loads(text)
    compact = json.dumps(batch | {"id": ""}, separators=(",", ":"), ensure_ascii=False)
    assert batch["id"] == name == f"batch-{hashlib.sha256(compact.encode()).hexdigest()}"
    assert not set("<>&") & set(compact)
    return batch


def test_a_drop_under_the_other_tools_policy_proves_both_attempts(tmp_path):
    batch = dropping(tmp_path, POLICY | {"trigger": "participant-failure-v1"})
    evidence = batch["decision"]["candidates"][0]["evidence"]
    first, last = evidence["failure"]["attempts"]
    assert (evidence["rule_id"], last["retry_of"]) == ("participant-failure.v1", first["invocation_id"])
    assert all(evidence[key] == last[key] != first[key] for key in ("invocation_id", "observed_at"))


def test_a_drop_that_only_the_human_can_make_is_recorded_as_theirs(tmp_path):
    batch = dropping(tmp_path, POLICY | {"enabled": False})
    lines = batch["owner"]["manual_prompt"].split("\n")
    assert lines[:4] == ["---", "idea: cache", "participants: [ann, bob]", "quota_auto_exclude: false"]
    assert lines[5].startswith("excluded: cyd — ??? — confirmed 20") and lines[6:] == ["---", ""]
    assert (next(iter(batch)), batch["decision"]["applied"]) == ("owner", False)


@pytest.mark.parametrize("is_older", [False, True])
def test_the_prompt_repeats_the_policy_and_each_drop_has_its_receipt(project, arrive, is_older):
    panel, human = Panel(project), arrive()
    panel.says["cyd", "analysis"] = CRASH
    if is_older:
        Shelf(project.root, SLUG).opened("ann, bob, cyd", track="deliberation")
        human.data("/deck continue --auto --wait")
    else:
        panel.start(human, "--track=deliberation")
    prompt, name = panel.read("00-prompt.md"), json.loads(panel.read("quota-history/000001.json"))["id"]
    assert "\nquota_auto_exclude: true\nquota_auto_exclude_scope: kickoff-and-mid-idea\n" in prompt
    assert "\nparticipants: [ann, bob]\n" in prompt
    assert project.read(f"{IDEA}/quota-applied/{name}") == f"{name}\n"
