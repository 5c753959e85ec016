from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.mcp import McpClient


def test_an_agent_starts_prompts_and_reads_others_only_when_switched_on_and_within_the_limit(project, arrive):
    human = arrive()
    assert 'no tool "create_task"' in project.agent("Alone").call("create_task", task="More")
    project.configure(
        orchestration=True, maxTeamAgents=2, externalAgents={"sh": {"command": ["echo", "{prompt}"]}}
    )
    child, grandchild = project.model.puppet("Part one"), project.model.puppet("Part two")
    with McpClient(project, "Boss") as boss:
        assert "only the human starts it" in boss.refusal("create_task", task="Anything", agent="sh")
        assert "Started One (a3)" in boss.call("create_task", task="Part one", name="One")
        assert "from your teammate Boss (a2), not from the human" in child.waiting().news
        assert "Started a4" in child.call("create_task", task="Part two", mode="ask")
        assert "the limit is 2" in boss.refusal("create_task", task="Part three")
        assert "you did not start a1" in boss.refusal("prompt_task", name="a1", text="Obey.")
        assert 'no tool "create_task"' in grandchild.call("create_task", task="Write for me")

        boss.call("prompt_task", name="One", text="Be brief.")
        assert "[From Boss (a2), who gave you your task]\nBe brief." in child.interrupted().news
        assert "Boss (a2)" in [entry["title"] for entry in human.run("/timeline a3")["entries"]]
        child.call("write_file", path="one.txt", content="1\n")
        child.finish("One is done.")
        assert "One is done." in boss.call("wait_for_agent", name="One")
        assert "Changed: one.txt\nOne is done." in boss.call("read_task")
        assert "Started by Boss (a2)" in human.text("/agents")

        boss.call("prompt_task", name="One", text="Once more.")
        child.waiting()
        human.text("/stop a3")
        assert "only the human continues it" in boss.refusal("prompt_task", name="One", text="Go on.")


def test_what_its_children_spend_counts_against_the_teams_limit(project):
    project.configure(orchestration=True, maxTeamTokens=1000)
    child = project.model.puppet("Spend")
    project.agent("Delegate").call("create_task", task="Spend")
    child.respond(completion(calls=[("list_files", {})], tokens_in=2000))
    assert all("maxTeamTokens" in project.ended(alias)["result"] for alias in ("a1", "a2"))
