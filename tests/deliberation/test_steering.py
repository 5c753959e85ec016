"""What a person does to an idea beside answering it, and what a repository brings along."""

import shlex

import pytest

from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.errors import ParallelError
from tests.deliberation.shelf import Shelf, page
from tests.support.deck import CRASH, IDEA, SLUG, Panel
from tests.support.project import eventually

APPROVAL = page("## User direction\n\nApprove", idea=SLUG)


def split(line):
    return split_flags(line, ("yes",), ("check", "track", "participants"))


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        (
            "Cache it --participants a, b --yes --track fast",
            {"participants": "a, b", "yes": "", "track": "fast"},
        ),
        ('Cache it --check="make test"', {"check": "make test"}),
        ("--check=" + shlex.quote("grep 'a b' c") + " Cache it", {"check": "grep 'a b' c"}),
    ],
)
def test_no_flag_is_lost_in_the_idea(line, flags):
    assert split(line) == (flags, "Cache it")
    assert split("Add a --check flag") == ({}, "Add a --check flag")


@pytest.mark.parametrize("line", ["--yes=no Cache it", "--check=lint Cache it --check=test"])
def test_a_flag_that_would_do_something_else_is_refused(line):
    with pytest.raises(ParallelError, match=r"no value|once"):
        split(line)


@pytest.mark.parametrize("answer", ["yes", "Approve?", "abandon-cart approve"])
def test_an_answer_that_is_no_option_is_pointed_out(tmp_path, answer):
    shelf = Shelf(tmp_path, SLUG).designed()
    shelf.put(f"/inbox/parallel-to-user_{SLUG}_implement.md", APPROVAL.replace("Approve", answer))
    assert "begins with none of the options" in shelf.next.body


def test_stop_all_stops_an_idea_between_attempts_and_it_can_be_abandoned(project, arrive):
    panel, human = Panel(project, ("ann", "bob"), retry_delay_ms=600_000), arrive()
    panel.says["bob", "analysis"] = CRASH
    project.run("deliberate", "--check", "make test", "Cache the totals")
    assert 'checks: "make test"' in panel.read("00-prompt.md")
    (log,) = project.root.glob("parley-deck/runs/*/events.jsonl")
    eventually(lambda: log.read_text().count("step.started") == 2)
    assert f"Stopped {SLUG}." in human.text("/stop all")
    assert not human.data("/deck continue")["running"]
    assert "No agent has" in human.failure("/commit") and "No agent has" in human.failure("/commit all")

    project.write(f"{IDEA}/IMPLEMENTATION.md", page(status="in-progress"))
    assert panel.answer(human, "abandon")["phase"] == "abandoned"
    states = {row["label"][:14]: row["state"] for row in human.run(f"/deck status {SLUG}")["rows"]}
    assert (states["It was abandon"], states["Implementation"]) == ("stopped", "stopped")


def test_a_cloned_approval_builds_nothing_and_a_branch_that_keeps_moving_halts(project, arrive):
    panel = Panel(project, ("ann", "bob"))
    shelf = Shelf(project.root, SLUG).designed(track="fast", checks="echo more >> report.txt")
    shelf.put(f"/inbox/parallel-to-user_{SLUG}_implement.md", APPROVAL)
    project.commit({})
    (human := arrive()).text("/approvals yolo")
    assert (human.data("/deck continue --auto --wait")["next"]["topic"], panel.calls) == ("implement", 0)
    assert (panel.answer(human)["next"]["topic"], panel.turns["bob", "review"]) == ("moved-2", 2)

    forged = panel.read("IMPLEMENTATION.md").replace("status: implemented", "status: complete")
    project.write(f"{IDEA}/IMPLEMENTATION.md", forged)
    (facts,) = human.data("/deck status")["ideas"]
    assert (facts["phase"], facts["next"]["options"][0]) == ("review", "Restore")
