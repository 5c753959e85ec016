"""What finished agents may go on costing."""

from parallel_sidecar.team.board import RECENT_ENDINGS
from parallel_sidecar.team.team import KEPT_GUARDS
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import eventually, rows, set_row


def start(human, task):
    puppet = human.project.model.puppet(task)
    human.run(f"/task {task}")
    return puppet


def finish(human, puppet, alias, **arguments):
    puppet.respond(completion(calls=[("task_complete", {"summary": "Done.", **arguments})]))
    eventually(lambda: human.data(f"/agents {alias}")["agents"][0]["state"] == "done")


def test_only_the_last_agents_to_end_keep_their_readings_and_their_place_in_the_state(project, arrive):
    project.commit({"app.py": rows(9)})
    human, puppets = arrive(), {}
    start(human, "Stay.")
    for number in range(2, RECENT_ENDINGS + 4):
        puppets[number] = start(human, f"Task {number}.")
        if number in (2, RECENT_ENDINGS + 4 - KEPT_GUARDS):
            puppets[number].call("read_file", path="app.py")
        finish(human, puppets[number], f"a{number}")

    shown = [agent["alias"] for agent in arrive().hears("parallel/state")["agents"]]
    assert shown == ["a1", *(f"a{number}" for number in range(4, RECENT_ENDINGS + 4))]
    assert len(human.data("/agents")["agents"]) == RECENT_ENDINGS + 3
    for number, result in ((2, "you have not read it"), (RECENT_ENDINGS + 4 - KEPT_GUARDS, "Edited")):
        human.run(f"/send a{number} One more thing.")
        assert result in puppets[number].call("edit_file", **set_row(3, 1))
    assert "a2" in [agent["alias"] for agent in arrive().hears("parallel/state")["agents"]]


def test_a_journal_that_outgrows_its_limit_is_pruned_within_the_hour(project, arrive):
    project.configure(historyMegabytes=1)
    human = arrive()
    finish(human, start(human, "First"), "a1")
    for alias in ("a2", "a3"):
        finish(human, start(human, f"Talk, {alias}"), alias, loose_ends=["x" * 1_000_000])
    assert "pruned" in human.failure("/send a2 Go on.")
