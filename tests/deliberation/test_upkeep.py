"""Preflight, the retro and budgets."""

import json
import threading

import pytest

from parallel_sidecar.deliberation.files.deck import RULES, VERSION, Deck
from parallel_sidecar.deliberation.freshness import CHANGELOG, freshness
from parallel_sidecar.deliberation.hindsight import WEIGHTS, Case, case_of, hardest
from parallel_sidecar.deliberation.rules import rules_checksum, rules_text
from parallel_sidecar.deliberation.steps import Work
from parallel_sidecar.tree.disk import Disk
from tests.deliberation.shelf import Shelf, page, signed
from tests.support.deck import ACCEPT, BLOCK, CRASH, SLUG, Panel

OURS = rules_text("local-dir")
SHORTER = OURS.replace("- An idea needs two participants or more. Nobody reviews their own work.\n", "")
OTHER = OURS.replace("two participants", "three participants")
EDITED = SHORTER + "\nNever on a Friday.\n"


def version(packaged, **facts):
    checksums = dict.fromkeys(("protocolSha256", "packagedProtocolSha256"), rules_checksum(packaged))
    return json.dumps({"protocolRole": "consumer", "source": "parallel@0.1", **checksums, **facts})


def events(*entries):
    return "".join(json.dumps({"type": kind, "data": data}) + "\n" for kind, data in entries)


def contents(project):
    return {file: file.read_bytes() for file in project.root.glob("parley-deck/**/*") if file.is_file()}


@pytest.mark.parametrize(
    ("rules", "record", "state"),
    [
        (rules_text("gitlab-mr"), version(OURS), "current"),
        ("\ufeff" + OURS.replace("\n", "\r\n"), "{}", "current"),
        (EDITED, version(OURS), "own"),
        (SHORTER, version(SHORTER), "additive"),
        (OTHER, version(OTHER), "breaking"),
        (EDITED, version(SHORTER), "breaking"),
        (SHORTER, version(OTHER, protocolSha256=rules_checksum(SHORTER)), "breaking"),
        (SHORTER, version(SHORTER, protocolRole="source"), "advisory"),
        (SHORTER, version(SHORTER, source="npm:other@2"), "current"),
        (SHORTER, version(SHORTER, source="npm:other@2", protocolSha256="0"), "advisory"),
        (SHORTER, version(SHORTER, protocolRole=None), "unknown"),
        (SHORTER, '{"protocolRole": "consumer"}', "unknown"),
    ],
    ids=range(12),
)
def test_only_unedited_rules_of_our_own_are_synced_unasked(tmp_path, rules, record, state):
    Shelf(tmp_path).put("/COOPERATION.md", rules).put("/meta/version.json", record)
    assert freshness(Deck(Disk(tmp_path, []))).state == state


def test_preflight_pings_the_roster_and_replaces_edited_rules_only_when_told(project, arrive):
    panel, human = Panel(project), arrive()
    panel.says["cyd", "ping"] = CRASH
    done = project.prl("preflight", "--json")
    facts = json.loads(done.stdout)
    assert (done.returncode, [one["ready"] for one in facts["participants"]]) == (1, [True, True, False])
    assert "no credit" in facts["participants"][2]["cause"] and facts["rules"]["state"] == "absent"
    assert human.data("/preflight --participants ann,bob")["ready"]
    assert not human.data("/preflight --no-ping --participants ann")["ready"]

    def leave(rules, **facts):
        project.write(RULES, rules.replace("local-dir", "gitlab-mr"))
        project.write(VERSION, version(SHORTER, **facts))
        return contents(project)

    before = leave(EDITED, source="npm:other@2", protocolSha256="0")
    assert "nothing to decide" in human.failure("/preflight --update") and contents(project) == before
    before = leave(EDITED)
    assert "was edited" in human.run("/deliberate Cache the totals")["body"]
    assert "-Never on a Friday." in human.data("/preflight --no-ping")["rules"]["changes"]
    assert "headless" in arrive(headless=True).failure("/preflight --update")
    assert contents(project) == before
    assert human.act("Keep")["data"]["rules"]["state"] == "own" and "Friday" in project.read(RULES)
    leave(EDITED)
    assert human.data("/preflight --update --no-ping")["rules"]["state"] == "current"
    assert project.read(RULES) == rules_text("gitlab-mr") and "Friday" in project.read(CHANGELOG)

    project.write(RULES, SHORTER)
    project.write(VERSION, version(SHORTER))
    assert "has gained" in human.text("/deliberate --participants ann,bob Cache the totals")
    assert project.read(RULES) == OURS


def troubled(root):
    shelf = Shelf(root).built().reviewed().put("round-02/ann.md", page())
    shelf.put("round-01-consensus-aborted-01.md", signed(ann=ACCEPT, bob=BLOCK))
    shelf.put("review/round-02/bob.md", page("## Findings\n\nOne is NOT-FIXED.\n\n```\nNOT-FIXED\n```"))
    shelf.put("review/consensus.md", signed("## Dismissed findings\n\n- One\n  - why\n- Two", bob=ACCEPT))
    shelf.put("IMPLEMENTATION.md", page("## Fix-up cycle 1\n\nDone.", status="abandoned"))
    for name in ("parallel-to-user_cache_implement", "parallel-to-user_cache_goal-1", "bob-to-all_cache_a"):
        shelf.put(f"/inbox/{name}.md", page(idea="cache", **{"from": name.partition("-")[0]}))
    shelf.put("/inbox/bob-to-user_cache_why.md", page(idea="cache"))
    log = events(("run.created", {"idea": "cache"}), ("agent.failed", {}), ("agent.stalled", {}))
    return shelf.put("/runs/1/events.jsonl", log)


def test_the_retro_counts_each_kind_of_trouble_and_no_routine_approval(tmp_path):
    case = case_of(troubled(tmp_path).idea)
    assert list(case.counts.values()) == [1, 1, 2, 2, 1, 1, 1, 1, 2]
    assert (case.score, case.bucket) == (4 + 4 + 6 + 3 + 2 + 1.5 + 2 + 1 + 1, "blocked-or-abandoned")
    calm = Shelf(tmp_path, "calm").built().reviewed().put("round-01/ann.md", page(f"## Summary\n\n{BLOCK}"))
    assert case_of(calm.idea).score == 0


def test_the_retro_takes_the_worst_of_each_bucket_and_then_fills_by_score():
    kinds = [("escalations", 3), ("escalations", 4), ("run failures", 1), ("fix-up cycles", 2)]
    kinds += [("fix-up cycles", 1), ("extra review rounds", 1), ("extra design rounds", 1)]
    cases = [Case(str(n), dict.fromkeys(WEIGHTS, 0) | dict([kind])) for n, kind in enumerate(kinds)]
    assert [one.slug for one in hardest(cases, 9)] == ["1", "3", "5", "2", "6", "0"]
    assert [one.bucket for one in hardest(cases, 2)] == ["escalation", "fix-up-heavy"]


def test_the_retro_writes_one_candidate_and_only_when_told(project, arrive):
    human = arrive()
    assert "nothing to propose" in human.failure("/retro --propose")
    troubled(project.root)
    Shelf(project.root, "broken").put("00-prompt.md", "\0")
    before, facts = contents(project), project.data("retro")
    assert ([one["idea"] for one in facts["cases"]], list(facts["unread"])) == (["cache"], ["broken"])
    assert "Usage" in human.failure("/retro --top=0")
    human.run("/retro")
    assert contents(project) == before
    made = human.act("Propose")["data"]
    assert "still a candidate" in human.failure("/retro --propose")
    after = contents(project)
    assert b"ideas/cache/" in after.pop(project.root / made["path"]) and after == before
    facts = human.data(f"/deck continue {made['idea']}")
    assert (facts["phase"], facts["next"]["topic"]) == ("candidate", "start")


@pytest.mark.parametrize(
    ("limit", "entry", "topic"),
    [
        ("max_driver_steps = 1", ("step.started", {}), "budget-steps-1"),
        ("max_wall_clock_ms = 1000", ("step.ended", {"ms": 1000}), "budget-time-1"),
        ("max_cost_usd = 0.5", ("agent.spent", {"cost_usd": 0.75}), "budget-money-1"),
        ("max_cost_usd = 0.5", ("agent.spent", {"unpriced": 1}), "unpriced"),
    ],
)
def test_each_limit_halts_before_the_next_turn(tmp_path, limit, entry, topic):
    shelf = Shelf(tmp_path).built().put("/runs/1/events.jsonl", events(entry))
    assert isinstance(shelf.put("/runs/1/run.json", '{"idea_slug": "cache", "tool": "parallel"}').next, Work)
    assert (shelf.put("/agents.toml", f"[defaults.loop]\n{limit}").next.topic, shelf.phase) == (
        topic,
        "review",
    )


def test_money_and_time_halt_an_idea_with_a_note_and_unknown_spending_is_accepted_once(project, arrive):
    panel = Panel(project, ("ann", "bob"), max_cost_usd=2.5)
    prices = {f"model-{name}": {"input": 1000, "output": 0} for name in panel.names}
    project.configure(providers=[{"name": "own", "baseUrl": project.model.url, "prices": prices}])
    del project.env["PARALLEL_BASE_URL"]
    facts = panel.start(human := arrive())
    assert facts["next"]["topic"] == "budget-money-1"
    assert "not complete" in project.read(f"parley-deck/inbox/parallel-to-user_{SLUG}_budget-money-1.md")

    def budget():
        return human.data("/deck budget")["ideas"][0]

    assert budget()["money"]["limit"] == 2.5 < budget()["money"]["spent"] == budget()["calls"]
    project.write(older := "parley-deck/runs/1/events.jsonl", events(("run.created", {"idea": SLUG})))
    assert "/deck budget" in panel.answer(human, "Allow as much again")["next"]["title"]
    stale = budget()["preview"]
    project.write(older, project.read(older) * 2)
    assert "not the preview" in human.failure(f"/deck budget {SLUG} --accept={stale} It was a trial")
    line = f"/deck budget {SLUG} --accept={budget()['preview']} --decision=d1"
    assert "Usage" in human.failure(line) and "headless" in arrive(headless=True).failure(f"{line} Why")
    (log,) = project.root.glob("parley-deck/runs/2*/events.jsonl")
    history = log.read_text()
    project.run(*line[1:].split(), "It was a trial")
    assert "accepted already, as d1" in human.failure(f"{line} Again")
    assert log.read_text().startswith(history)
    assert (budget()["unknown"], [one["reason"] for one in budget()["accepted"]]) == ([], ["It was a trial"])
    assert human.data("/deck continue")["next"]["kind"] == "work"

    # A little time is left, so the next turn starts, and is cut off.
    roster, left = project.read("parley-deck/agents.toml"), budget()["time"]["spent"] + 200
    project.write(
        "parley-deck/agents.toml", roster.replace("max_cost_usd = 2.5", f"max_wall_clock_ms = {left}")
    )
    release = threading.Event()
    kinds = ("response", "consensus")
    panel.says = {(name, kind): lambda _: release.wait() and None for name in panel.names for kind in kinds}
    try:
        assert human.data("/deck continue --auto --wait")["next"]["topic"] == "budget-time-1"
    finally:
        release.set()
    assert "agent.failed" not in log.read_text()
