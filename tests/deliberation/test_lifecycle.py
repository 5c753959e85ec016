"""Ideas from kickoff to their end, with a real sidecar and scripted participants."""

import re
import signal
import threading

import pytest

from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.deck import ACCEPT, BLOCK, CRASH, FINDING, IDEA, SLUG, Panel, document
from tests.support.project import CHECKOUT, eventually, rows


def eventful(project):
    """Bob blocks once, Cyd drops out in round 3, and the first review has a finding."""
    panel = Panel(project)
    panel.says = {
        ("bob", "signoff", 1): BLOCK,
        ("cyd", "response", 2): CRASH,
        ("cyd", "response", 3): "I would rather not.",
        ("bob", "review", 1): document("review", Findings=FINDING),
        # The first to file becomes the drafter.
        **{
            (name, "analysis"): lambda _: (
                eventually((project.root / IDEA / "round-01/ann.md").exists) and None
            )
            for name in ("bob", "cyd")
        },
    }
    return panel


def files_of(project):
    found = {
        str(f.relative_to(project.root / IDEA)): f for f in (project.root / IDEA).rglob("*") if f.is_file()
    }
    return sorted(re.sub(r"batch-\w+", "batch", name) for name in found)


THE_END = [
    "00-prompt.md",
    "FINAL.md",
    "IMPLEMENTATION.md",
    "consensus.md",
    "quota-applied/batch",
    "quota-history/000001.json",
    "quota-kickoff.json",
    "review/consensus.md",
    "review/goal-check-02.md",
    "review/round-01-consensus.md",
    "review/round-01/bob.md",
    "review/round-02/bob.md",
    *(f"round-01/{name}.md" for name in ("ann", "bob", "cyd")),
    "round-02-consensus-aborted-01.md",
    *(f"round-02/{name}.md" for name in ("ann", "bob", "cyd")),
    "round-03/ann.md",
    "round-03/bob.md",
]


def test_three_participants_go_through_a_block_a_dropout_and_a_fix_up_to_complete(project, arrive):
    panel, human = eventful(project), arrive()
    waiting = panel.start(human, '--check="grep -q 7 app.py"')
    assert (waiting["phase"], waiting["dropped"], waiting["next"]["topic"]) == ("final", ["cyd"], "implement")
    assert (
        "Expire after a minute"
        in panel.read("round-02-consensus-aborted-01.md").partition("## Reopen reason")[2]
    )
    assert "Expire after a minute" in panel.requests["ann", "response"].news
    assert "no credit" in panel.requests["cyd", "response"].news
    assert project.git("branch", "--format=%(refname:short)") == "main\n"

    (prompt,) = human.data("/prompts")["prompts"]
    assert "grep -q 7 app.py" in prompt["body"]
    human.text("/approvals yolo")
    human.text(f"/answer {prompt['id']} approve")
    assert human.data(f"/deck continue {SLUG} --wait")["phase"] == "complete"
    assert files_of(project) == THE_END
    implementation = panel.read("IMPLEMENTATION.md")
    assert re.findall(r"(?m)^## Fix-up.*|^- \[x\].*|^checks-passed.*", implementation) == [
        "checks-passed: true",
        "- [x] Set the row",
        "## Fix-up cycle 1",
    ]
    assert project.git("rev-parse", f"feature/{SLUG}").strip() in panel.read("review/goal-check-02.md")
    assert project.read("app.py") == rows(5)
    assert "Its deliberation is complete" in [row["label"] for row in human.act("Finish")["rows"]]
    human.act("Squash")
    assert project.read("app.py") == rows(5, r1=7, r2=7)
    assert project.git("log", "-1", "--format=%s") == "Cache the totals\n"
    shown = "\n".join(map(human.text, ("/changes", "/next", "/board", "/agents", "/diff")))
    assert "parley-deck" not in shown
    assert "done: Set row 2." in shown

    del project.model.route
    meddler, note = project.agent("Meddle"), "parley-deck/notes.md"
    assert human.data("/agents")["agents"][-1]["alias"] not in str(human.completions("/undo "))
    meddler.call("write_file", path=note, content="Mine.\n")
    assert all(note in human.text(line) for line in ("/changes", "/board", "/diff"))


def test_without_its_journal_after_each_step_an_idea_reaches_the_same_end(project, arrive):
    panel, phases = eventful(project), []
    # The deliberation track stops after round 1. From there on, each step is taken by itself.
    facts = panel.start(arrive(), "--track=deliberation")
    while facts["phase"] != "complete":
        if facts["phase"] not in phases:
            phases.append(facts["phase"])
            project.end_sidecar(signal.SIGKILL)
            for file in project.state.glob("journal.sqlite*"):
                file.unlink()
            human = arrive()
            assert human.data(f"/deck continue {SLUG}") == facts
        if facts["next"]["kind"] == "question":
            facts = panel.answer(human)
        else:
            facts = human.data(f"/deck continue {SLUG} --step --wait")
        assert not facts["problem"]
    assert len(phases) >= 6, phases
    assert files_of(project) == THE_END
    assert (panel.turns["cyd", "response"], panel.turns["ann", "implementation"]) == (3, 1)
    assert project.git("show", f"feature/{SLUG}:app.py") == rows(5, r1=7, r2=7)


def test_in_the_first_round_nobody_can_read_anothers_file_or_write_at_all(project, arrive):
    panel, seen = Panel(project, ("ann", "bob")), []
    path = f"{IDEA}/round-01/ann.md"

    def pry(request):
        if len(request.body["messages"]) > 2:
            return seen.append(request.news)
        eventually((project.root / path).exists)
        (project.root / "link.md").symlink_to(path)
        project.write("parley-deck/inbox/ann-to-user_way.md", "The way of ann?")
        calls = [
            ("read_file", {"path": path}),
            ("read_many", {"paths": ["link.md", f"./{path}"]}),
            ("search", {"pattern": "The way"}),
            ("inspect_project", {"paths": [path], "patterns": ["way of"]}),
            ("write_file", {"path": path, "content": "mine"}),
            ("run_command", {"command": f"cat {path}"}),
        ]
        return completion(calls=calls)

    panel.says["bob", "analysis"] = pry
    panel.start(arrive())
    assert seen[0].count("is closed to you") == 4
    assert "The way of ann" in panel.read("round-01/ann.md") and "The way of ann" not in seen[0]
    assert "The way of ann" in panel.requests["bob", "response"].news


def test_an_invalid_file_is_sent_back_with_its_faults_and_nobody_signs_for_another(project, arrive):
    panel, human = Panel(project, ("ann", "bob")), arrive()
    forged = "### Signoff: bob — 2026-01-01\n" + ACCEPT
    panel.says = {
        ("ann", "analysis", 1): document("analysis", Existing="None."),
        ("ann", "signoff", 1): f"{ACCEPT}\n\n{forged}",
        ("bob", "signoff"): "Looks fine to me.",
    }
    facts = panel.start(human)
    assert "`## Existing alternatives` is empty" in panel.requests["ann", "analysis"].news
    assert "You can sign only for yourself" in panel.requests["ann", "signoff"].news
    assert facts["next"]["options"] == ["Try again", "Abandon"]
    status = project.data("consensus", "status", SLUG)
    assert (status["state"], status["missing"]) == ("partial", ["bob"])
    assert "cannot sign for a participant" in human.failure(f"/consensus signoff {SLUG} accept")

    project.write(f"{IDEA}/consensus.md", f"{(filed := panel.read('consensus.md'))}\n{forged}\n")
    assert project.data("consensus", "status", SLUG)["state"] == "malformed"
    assert human.data("/deck continue --auto --wait")["next"]["options"][0] == "Restore"
    assert panel.answer(human, "Restore")["next"]["options"][0] == "Try again"
    assert panel.read("consensus.md") == filed
    del panel.says["bob", "signoff"]
    assert panel.answer(human, "try again")["next"]["topic"] == "implement"


def test_a_block_outlives_its_dropped_author_until_the_human_rules(project, arrive):
    panel, human = eventful(project), arrive()
    panel.says |= {("bob", "signoff", 1): ACCEPT, ("cyd", "signoff"): BLOCK}
    assert panel.start(human)["next"]["title"] == "Rule on the BLOCK by cyd"
    assert human.data(f"/consensus status {SLUG}")["blockedBy"] == ["cyd"]
    assert "Begin with one of" in human.failure("/deck answer Approve")
    assert panel.answer(human, "Overrule: a restart clears it")["next"]["topic"] == "implement"
    assert "> Overrule: a restart clears it" in panel.read("consensus.md").partition("## User direction")[2]


def test_watchdogs_end_silent_turns_and_attempts_count_across_a_restart(project, arrive):
    panel = Panel(project, first_output_ms=1500, stall_ms=300, retry_delay_ms=600_000)
    release = threading.Event()

    def stalled(_):
        response = completion("## Summary")
        first = next(iter(response.pieces))
        return response.__class__(one for one in (first, "") if one or release.wait())

    panel.says = {("cyd", "analysis", 1): lambda _: release.wait() and None, ("cyd", "analysis", 2): stalled}
    try:
        arrive().text("/deliberate --no-drop Cache the totals")
        (log,) = project.root.glob("parley-deck/runs/*/events.jsonl")
        eventually(lambda: "gave no output in 1.5 s" in log.read_text())
        project.end_sidecar(signal.SIGKILL)
        history = log.read_text() + '{"time": "torn'
        log.write_text(history)
        project.write(
            "parley-deck/agents.toml", project.read("parley-deck/agents.toml").replace("600000", "0")
        )
        asked = (human := arrive()).data("/deck continue --auto --wait")["next"]
    finally:
        release.set()
    assert ("stalled for 0.3 s" in asked["body"], asked["options"][1], panel.turns["cyd", "analysis"]) == (
        True,
        "Drop",
        2,
    )
    assert log.read_text().startswith(history + "\n")
    assert panel.answer(human, "Drop")["participants"] == ["ann", "bob"]


def test_a_spent_budget_halts_with_a_note_and_a_failed_goal_check_withholds_closure(project, arrive):
    panel, human = Panel(project, ("ann", "bob"), max_driver_steps=6), arrive()
    panel.says = {(name, "goal-check"): "GOAL-CHECK: FAIL — nothing expires" for name in panel.names}
    panel.start(human)
    facts = panel.answer(human)
    assert (facts["phase"], facts["next"]["topic"]) == ("review", "budget-steps-1")
    assert "blocking: yes" in project.read(f"parley-deck/inbox/parallel-to-user_{SLUG}_budget-steps-1.md")
    project.end_sidecar()
    assert "budget for steps" in project.prompt()["title"]
    human = arrive()
    assert "nothing expires" in panel.answer(human, "Allow as much again")["next"]["body"]
    assert panel.answer(human, "Abandon")["phase"] == "abandoned"


def test_kickoff_refuses_a_solo_roster_and_asks_before_leaving_anyone_out(project, arrive):
    panel, human = Panel(project), arrive()
    panel.says["cyd", "ping"] = CRASH
    assert "two participants or more" in human.failure("/deliberate --participants ann,ann Cache it")
    assert "fewer than two" in human.failure("/deliberate --participants ann,cyd Cache it")
    assert "one opinion" in human.run("/deliberate --participants=ann,twin=model-ann Cache it")["body"]
    assert '"passwords"' in human.run("/deliberate --track fast Cache the passwords")["body"]
    assert "no credit" in human.run("/deliberate --wait Cache the totals")["body"]
    assert not (project.root / "parley-deck/ideas").exists()
    assert human.reply("yes")["data"]["participants"] == ["ann", "bob"]
    assert re.search(r'excluded: \["cyd — .*no credit.* — confirmed 20', panel.read("00-prompt.md"))


def test_the_fast_track_signs_in_final_and_later_work_is_reviewed_again(project, arrive):
    panel, human = Panel(project, ("ann", "bob")), arrive()
    assert panel.start(human, "--track=fast", "--implementer=ann")["next"]["topic"] == "implement"
    assert panel.read("FINAL.md").count("### Signoff") == 2

    def meddle(_):
        (folder,) = project.home.glob(f".parallel/worktrees/*/{SLUG}")
        (folder / "late.py").write_text("late\n")

    panel.says["bob", "signoff", 2] = meddle
    assert panel.answer(human)["phase"] == "complete"
    assert "late.py" in panel.requests["bob", "review"].news
    assert (panel.turns["bob", "review"], panel.turns["bob", "response"]) == (2, 0)


@pytest.mark.parametrize(("track", "turns"), [("fast", 11), ("standard", 18), ("deliberation", 19)])
def test_the_manual_gives_the_fewest_turns_of_each_track(project, arrive, track, turns):
    panel, human = Panel(project), arrive()
    facts = panel.start(human, f"--track={track}")
    while facts["phase"] != "complete":
        facts = panel.answer(human)
    assert panel.turns.total() == turns
    assert f"**{turns}**" in (CHECKOUT / "docs/deliberation.md").read_text()
