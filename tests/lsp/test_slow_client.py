def test_a_client_that_stops_reading_gets_every_event_and_only_the_latest_state(project, arrive):
    slow, quick = arrive(events=True), arrive()
    puppet = project.model.puppet("Work")
    quick.run("/task Work")
    project.agent("Talk").finish("More than a socket holds. " * 40_000)
    project.ended("a2")
    for number in range(5):
        puppet.call("update_status", status=f"Step {number}")
        while f"Step {number}" not in [one["detail"] for one in quick.hears("parallel/state")["agents"]]:
            pass

    details = []
    while "Step 4" not in details:
        details += [agent["detail"] for agent in slow.hears("parallel/state")["agents"]]
    assert [detail for detail in details if detail.startswith("Step")] == ["Step 4"]
    events = [one["params"]["event"] for one in slow.heard if one["method"] == "parallel/event"]
    statuses = [event["status"] for event in events if event["kind"] == "status-set"]
    assert statuses == [f"Step {number}" for number in range(5)]
