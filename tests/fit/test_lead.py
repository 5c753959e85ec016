from parallel_sidecar.terminal.demo.puppets import Response, completion
from tests.support.project import eventually


def task(name, *depends_on):
    return {"name": name, "task": f"Do {name}", "claims": [f"{name}.py"], "depends_on": list(depends_on)}


def standings(human):
    (tasks,) = [row["children"] for row in human.run("/board")["rows"] if row["label"] == "Tasks"]
    return [row["detail"].partition(" · ")[0] for row in tasks]


def approved(project, human, *tasks):
    lead = project.model.puppet("Add coupons")
    lead.begin("propose_tasks", tasks=list(tasks))
    human.text(f"/answer {project.prompt()['id']} approve")
    return lead


def test_a_lead_plans_its_tasks_start_in_order_and_it_checks_the_whole(project, arrive):
    project.commit({"AGENTS.md": "Use tabs.\n"})
    project.configure(approvalMode="yolo", maxTeamAgents=2)
    human, lead = arrive(), project.model.puppet("Add coupons")
    api, web, docs, tests = (project.model.puppet(f"Do {name}") for name in ("api", "web", "docs", "tests"))
    human.text("/team Add coupons")
    assert "Use tabs." in lead.waiting().news and "no tool" in lead.call("write_file", path="x", content="x")
    lead.call("publish_contract", name="quote", text="Cents.", check="test -e api.py -a -e tests.py")
    for tasks, cause in (
        ([task("api")], "two to four"),
        ([task("api", "web"), task("web", "api")], "circle"),
        ([task("api", "db"), task("web")], "no task"),
        ([task("api"), task("API")], "one word"),
    ):
        assert cause in lead.call("propose_tasks", tasks=tasks)
    plan = [task("api"), task("web"), task("docs"), task("tests", "api", "web")]
    lead.begin("propose_tasks", tasks=plan)
    prompt = project.prompt()
    assert "After: api, web" in prompt["body"] and "Check: test -e" in prompt["body"]
    human.text(f"/answer {prompt['id']} Keep it small")
    assert "Keep it small" in lead.waiting().news and len(human.data("/agents")["agents"]) == 1

    approved(project, human, *plan)
    assert "Cents." in api.waiting().news and "Add coupons" in web.waiting().news
    assert standings(human) == ["working", "working", "next in line", "waits for api, web"]
    assert "api.py  api (a2)" in human.text("/board")
    assert "in a circle" in api.call("wait_for_agent", name="Lead")
    web.begin("wait_for_agent", name="api")
    eventually(lambda: "wait_for_agent api" in human.text("/agents a3"))
    assert "api (a2) waits for web (a3) waits for api (a2)" in api.call("wait_for_agent", name="web")
    api.call("write_file", path="api.py", content="x = 1\n")
    api.finish("Built the API.")
    assert "was told to go first" in web.waiting().news
    docs.finish()
    web.finish()
    assert "Built the API." in tests.waiting().news
    tests.call("write_file", path="tests.py", content="x = 1\n")
    tests.finish()
    results = lead.waiting().news
    assert "tests: done, verified" in results and "the contract quote passes." in results
    lead.finish("Coupons work.")
    assert project.ended("a1")["verified"] is True


def test_a_failed_task_holds_its_dependents_until_both_are_resumed(project, arrive):
    human = arrive()
    api, web = project.model.puppet("Do api"), project.model.puppet("Do web")
    project.model.puppet("Add coupons")
    human.text("/team Add coupons")
    lead = approved(project, human, task("api"), task("web", "api"))
    api.respond(Response(["Bad key."], 401))
    assert "web: waits for api" in lead.waiting().news
    lead.finish("It failed.")
    assert project.ended("a1")["verified"] is False
    project.end_sidecar()

    human = arrive()
    human.text("/resume api")
    api.finish()
    eventually(lambda: standings(human) == ["done", "held until Lead (a1) goes on"])
    human.text("@lead Go on")
    lead.begin("wait_for_tasks")
    web.finish()
    assert "web: done" in lead.waiting().news


def test_the_whole_team_stops_at_its_limit(project, arrive):
    project.configure(maxTeamTokens=1500)
    human = arrive()
    agents = [project.model.puppet(text) for text in ("Do api", "Do web", "Add coupons")]
    human.text("/team Add coupons")
    approved(project, human, task("api"), task("web"), task("docs", "api"))
    for agent in agents[:2]:
        agent.respond(completion(calls=[("update_status", {"status": "x"})], tokens_in=1000))
    assert all("maxTeamTokens" in project.ended(alias)["result"] for alias in ("a1", "a2", "a3"))
    assert standings(human) == ["stopped", "stopped", "waits for api"]


def test_a_lead_hears_of_contracts_and_notes_and_its_verdict_ends_with_a_childs_next_change(project, arrive):
    project.configure(approvalMode="yolo")
    human = arrive()
    api, web, _ = (project.model.puppet(text) for text in ("Do api", "Do web", "Add coupons"))
    human.text("/team Add coupons")
    lead = approved(project, human, task("api"), task("web"))
    assert api.call("post_note", to="Lead", content="Rates are cents.").startswith("Posted.")
    outsider = project.agent("Look on")
    outsider.begin("wait_for_agent", name="Lead")
    eventually(lambda: "wait_for_agent Lead" in human.text("/agents a4"))
    assert "a4 waits for Lead (a1) waits for web (a3)" in web.call("wait_for_agent", name="a4")
    human.text("/contracts set quote Euros.")
    human.text("/settings verifyCommand test ! -e bad.py")
    api.finish()
    web.finish()
    for text in ("Rates are cents.", "> Euros.", "command passes"):
        assert text in lead.waiting().news
    lead.finish()
    assert project.ended("a1")["verified"] is True

    human.text("@api One more thing")
    api.call("write_file", path="bad.py", content="")
    assert "verified" not in project.ended("a1")
    human.text("/contracts set quote Pounds.")
    human.text("@lead Is all well?")
    assert "> Pounds." in lead.waiting().news
    assert "the verify command fails; api is not done" in lead.call("task_complete", summary="Yes.")
    lead.finish("No.")
    assert project.ended("a1")["verified"] is False


def test_a_task_that_could_not_start_is_tried_again(project, arrive):
    human = arrive()
    api, web, _ = (project.model.puppet(text) for text in ("Do api", "Do web", "Add coupons"))
    human.text("/team Add coupons")
    lead = approved(project, human, task("api"), task("web", "api"))
    api.waiting()
    project.configure(maxTeamAgents="many")
    api.finish()
    assert "web: could not start" in lead.waiting().news
    project.configure()
    lead.begin("wait_for_tasks")
    web.finish()
    assert "web: done" in lead.waiting().news
