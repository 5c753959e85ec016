"""`/map` and `/reasoning`, with a real sidecar and scripted agents."""

import json
import signal
import subprocess
import sys

from parallel_sidecar.companions.maps.store import MapFile
from parallel_sidecar.companions.maps.updates import Operation
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import AgentStarted, Pruned
from parallel_sidecar.protocol.text import view_text
from parallel_sidecar.team.board import Board
from tests.support.mcp import McpClient
from tests.support.project import eventually, rows, set_row
from tests.support.terminal import DOWN, Terminal, ctrl, selected

TOOLS = {"mindmap_read", "mindmap_update", "reasoning_read", "reasoning_update"}
REASONING = [
    {"op": "insert", "id": "g", "kind": "goal", "title": "Find the slow query", "status": "active"},
    {"op": "insert", "id": "h", "parent": "g", "kind": "hypothesis", "title": "No index", "confidence": 0.7},
    {"op": "insert", "id": "o", "parent": "g", "kind": "observation", "title": "A full scan"}
    | {"sources": [{"path": "app.py", "line": 5}], "detail": None},
    {
        "op": "insert",
        "id": "r",
        "kind": "supports",
        "source": "o",
        "target": "h",
        "rationale": "It reads all",
    },
]


def offered(puppet):
    return {tool["function"]["name"] for tool in puppet.waiting().body["tools"]} & TOOLS


def outline(human, line="/map"):
    records = {one["id"]: one for one in human.data(line)["records"]}

    def written(rows):
        return " ".join(
            row["label"] + (f"({under})" if (under := written(row["children"])) else "")
            for row in rows
            if row["id"] in records
        )

    return written(human.view["rows"])


def test_the_map_is_edited_and_outlasts_the_sidecar_and_its_journal(project, arrive):
    project.commit({"app.py": rows(20)})
    human = arrive()
    assert "No ideas yet" in human.text("/map")
    for line in ("add Shop", "add --under=n1 Cart", "add Pay --under=Shop", "add --after=n2 Tax rules"):
        human.text(f"/map {line}")
    assert outline(human) == "Shop(Cart Tax rules Pay)"
    for move, result in {
        "n3 up": "Shop(Cart Pay Tax rules)",
        "n2 down": "Shop(Pay Cart Tax rules)",
        "Tax rules in": "Shop(Pay Cart(Tax rules))",
        "n3 out": "Shop(Cart(Tax rules)) Pay",
        'Pay "tax rules"': "Shop(Cart(Tax rules(Pay)))",
    }.items():
        human.text(f"/map move {move}")
        assert outline(human) == result
    assert "under itself" in human.failure("/map move n1 n3")
    assert "cannot move further up" in human.failure("/map move n1 up")
    assert 'has no "n9"' in human.failure("/map rename n9 X")
    human.run("/map move n4")
    assert human.choices == ["top", "n1", "n2"]
    human.reply("n1")
    assert human.run("/map rename n2")["input"]["value"] == "Cart"
    human.reply("Basket")
    human.run("/map relate n3")
    human.reply("challenges", "n2")
    human.text("/map describe n3 By card\nor by invoice")

    assert "has no line 21" in human.failure("/map link n3 app.py:21")
    assert "outside the workspace" in human.failure("/map link n3 ../other.py:1")
    assert "http(s) URL" in human.failure("/map link n3 file:///app.py")
    assert "http(s) URL" in human.failure("/map link n3 http://")
    human.run("/map-link app.py:5")
    human.reply("n3")
    project.write("app.py", "import os\n\n" + rows(20))
    assert human.run("/map open n3")["location"] == {"file": str(project.root / "app.py"), "line": 6}
    project.write("app.py", rows(20, r4=1))
    assert "has changed since" in human.text("/map open n3")

    whole = human.data("/map")
    assert "“Tax rules” and 1 under it" in human.text("/map remove Tax rules")
    assert (outline(human), human.view["graph"]["edges"]) == ("Shop(Basket)", [])
    project.end_sidecar(signal.SIGKILL)
    journal = Journal(project.state / "journal.sqlite")
    journal.forget([], float("inf"), [], [])
    journal.close()
    project.run("map", "undo")
    human = arrive()
    assert outline(human) == "Shop(Basket Tax rules(Pay))"
    assert human.view["data"]["relations"] == whole["relations"]
    assert "Usage: /map rename <id> <title>" in project.prl("map", "rename", "n1").stderr

    file = project.state / "maps/ideas.json"
    stored = json.loads(file.read_text())
    file.write_text(json.dumps(stored | {"version": 2}))
    assert "newer Parallel" in human.failure("/map add More")
    stored["records"][0]["parent"] = stored["records"][0]["id"]
    file.write_text(json.dumps(stored))
    assert "is damaged" in human.failure("/map add More")
    assert json.loads(file.read_text()) == stored


def test_a_branch_starts_a_task_and_shows_its_state_and_exports_keep_text_as_text(project, arrive):
    project.commit({"app.py": rows(9)})
    human, agent = arrive(), project.model.puppet("Cache --model=x")
    for line in (
        "add Speed",
        "add --under=n1 Cache --model=x",
        'add --under=n2 1. <b>"end"</b> #1',
        "link n3 app.py:2",
    ):
        human.text(f"/map {line}")
    human.text("/map start n2 --worktree")
    assert "a branch of my mind map: Speed › Cache" in (told := str(agent.waiting().body["messages"]))
    assert "`app.py:2`" in told
    assert not offered(agent)
    assert "● Cache --model=x  a1 is working" in human.text("/map")
    assert "It has a task" in human.run("/map start n2")["body"]
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(1, 5))
    agent.finish()
    eventually(lambda: "a1 has finished" in human.text("/map"))
    project.run("finish", "a1", "--merge")
    assert "✓ Cache --model=x  cache-model-x was merged" in human.text("/map")

    relation = human.data("/map relate n3 fits n1 Dear")["id"]
    assert human.run(f"/map describe {relation}")["input"]["value"] == "Dear"
    human.reply("Cheap")
    assert project.run("map", "export") == (
        '# Mind map\n\n- Speed\n  - Cache --model=x\n    - 1\\. \\<b>"end"\\</b> #1\n'
        "      > *Fits* “Speed”: Cheap  \n      > See `app.py:2`\n\n"
    )
    assert human.run("/map export mermaid")["clipboard"].split("\n  ")[4:] == [
        'n3["1. #60;b#62;#34;end#34;#60;/b#62; #35;1"]',
        *("n1 --- n2", "n2 --- n3", "n3 -.->|fits| n1\n"),
    ]
    human.text("/map export docs/map.json")
    assert list(json.loads(project.read("docs/map.json"))) == ["version", "revision", "records", "relations"]
    assert "exists already" in project.prl("map", "export", "json", "app.py").stderr
    assert human.text("/map export --yes json docs/map.json") == "Exported to docs/map.json."
    assert human.text('/map export "my map.md"') == "Exported to my map.md."
    assert '"jsn" is not one of' in human.failure("/map export jsn map.json")
    assert "Usage" in human.failure("/map export json --force map.json")


def test_an_agent_records_its_reasoning_and_cannot_overrule_the_human(project, arrive):
    project.commit({"app.py": rows(9)})
    human = arrive()
    human.text("/reasoning on")
    agent = project.agent("Why is it slow?", mode="ask", name="Scout")
    assert offered(agent) == {"reasoning_read", "reasoning_update"}
    assert "has recorded nothing yet" in view_text(
        human.act("Reasoning", among=human.run("/agents")["rows"][0])
    )

    def update(revision, *operations):
        return agent.call("reasoning_update", expectedRevision=revision, operations=operations)

    assert "Operation 5 (remove x)" in update(0, *REASONING, {"op": "remove", "id": "x"})
    assert "outside the workspace" in update(0, REASONING[0] | {"sources": ["../x.py:1"]})
    assert "revision is now 1, with 3 records" in update(0, *REASONING)
    assert view_text(human.run("/reasoning a1")).split("\n")[1:] == [
        "● Find the slow query  goal · active [g]",
        "    No index  hypothesis · 70% sure [h]",
        "        ↳ supported by: A full scan  It reads all [r]",
        "    A full scan  observation [o]",
        "        → app.py:5",
        "        ↳ supports: No index  It reads all [r]",
    ]
    assert human.data("/reasoning")["agents"] == ["a1"]
    human.text("/reasoning a1 status h rejected")
    human.text("/reasoning a1 remove o")
    assert "at revision 3, not 1" in update(1, {"op": "update", "id": "g", "status": "done"})
    assert "The human has edited your reasoning graph" in str(agent.waiting().body["messages"])
    assert '"removedByUser": ["A full scan"]' in agent.call("reasoning_read")
    assert "The human set its status" in update(3, {"op": "update", "id": "h", "status": "open"})
    assert "The human has worked on h" in update(3, {"op": "remove", "id": "g"})
    assert "The human removed" in update(3, REASONING[2] | {"id": "again", "title": "a full  scan."})
    key = project.env["PARALLEL_API_KEY"]
    assert "revision is now 4" in update(3, {"op": "update", "id": "h", "detail": f"Tried {key}"})
    assert key not in (project.state / "maps/a1.json").read_text()
    human.text("/reasoning a1 ask h Why that?")
    assert 'About "No index" (h)' in agent.interrupted().news

    human.text("/map add Ship it")
    human.text("/map share")
    with McpClient(project) as guest:
        assert guest.tools().keys() >= TOOLS
        assert '"userEdited": ["parent", "title", "kind"]' in guest.call("mindmap_read")
        idea = {"op": "insert", "id": "x", "parent": "n1", "title": "Changelog"}
        guest.call("mindmap_update", expectedRevision=1, operations=[idea])
        assert "Changelog  by an agent" in human.text("/map")
        human.text("/map share off")
        assert "no longer shares" in guest.refusal("mindmap_read")


def test_the_hub_folds_a_branch_and_keeps_it_so_as_the_map_changes(project, arrive):
    human = arrive()
    for line in ("add Shop", "add --under=n1 Cart", "add Blog"):
        human.text(f"/map {line}")
    hub = Terminal(project, "prl", size=(100, 30))
    hub.sees("the shop")
    hub.type("/map\r")
    hub.sees(selected("▾ Shop"), "• Cart")
    hub.type(ctrl("o"), DOWN, "\r", "Feed\r")
    hub.sees("▸ Shop", "• Feed", without=["Cart"])
    human.text("/map rename n3 News")
    hub.sees("▸ Shop", selected("▾ News"))


def test_a_graph_goes_with_its_agent_and_never_to_the_next_with_that_alias(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite")
    board = journal.fold("board", Board)

    def recorded(alias, by_human=False):
        journal.record(AgentStarted(agent=alias, name=alias, tree="/", mode="task", task="", model=""))
        file = MapFile(journal, board, board.members[alias])
        file.update(file.read(), 0, [Operation(**REASONING[0])], None, by_human=by_human)
        return file

    plain, edited = recorded("a1"), recorded("a2", by_human=True)
    journal.record(Pruned(agents=["a1", "a2"]))
    recorded("a3")
    assert (len(plain.read().records), len(edited.read().records)) == (0, 1)
    heir = MapFile(journal, board, board.members["a2"].model_copy(update={"started_at": 1}))
    assert not heir.read().records
    kept = edited.file.read_text()
    heir.write(heir.read())
    assert [file.read_text() for file in heir.file.parent.glob("a2-*.json")] == [kept]
    journal.close()


def test_nothing_of_the_maps_is_loaded_by_the_workspace_or_the_table():
    code = (
        "import sys; from parallel_sidecar.commands.table import all_info; all_info();"
        "print([name for name in sys.modules if 'companions.maps.' in name or '.maps_' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
