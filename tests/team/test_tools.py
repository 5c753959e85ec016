import json
import re

import pytest

from parallel_sidecar.config.settings import Settings
from parallel_sidecar.team.briefing import system_prompt
from parallel_sidecar.team.tools.table import offered
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import Project, rows

PUBLIC = """list_files path; search pattern path; read_file path startLine endLine; read_many paths;
inspect_project paths patterns; write_file path content; edit_file path old_string new_string replace_all;
move_file path to; delete_file path; run_command command cwd timeout_s; read_artifact id startLine;
claim_files paths; post_note to content; wait_for_agent name timeout_s; update_status status;
update_steps steps; ask_user question options recommended; propose_plan plan;
publish_contract name text check; load_skill name;
remember fact; task_complete summary loose_ends"""


def test_tool_names_and_arguments_stay_as_released_and_the_prompt_stays_small():
    tools = [[tool["name"], *tool["parameters"]["properties"]] for tool in offered("task")]
    assert tools == [entry.split() for entry in PUBLIC.split(";")]
    assert len(json.dumps(offered("task")) + system_prompt(Settings(), [], "")) < 8500


@pytest.mark.parametrize("git", [True, False])
def test_listing_and_search_honour_gitignore_with_or_without_a_repository(tmp_path, git):
    project = Project(tmp_path, git=git)
    for path in ("src/a[1].py", "build/b.py", "-c.py"):
        project.write(path, "needle = 1\r\n")
    project.write(".gitignore", "build/\n")
    try:
        agent = project.agent("Look")
        assert agent.call("list_files").split("\n") == ["-c.py", ".gitignore", "src/a[1].py"]
        assert (
            agent.call("search", pattern=r"(?i)NEEDLE = \d")
            == "-c.py:1: needle = 1\nsrc/a[1].py:1: needle = 1"
        )
        assert "missing closing" in agent.call("search", pattern="(")
        seen = agent.call("inspect_project", paths=["src", "-c.py", "-c.pyy"], patterns=["absent"])
        assert all(
            part in seen for part in ("src/a[1].py", "1\tneedle = 1", "Did you mean -c.py?", "No matches.")
        )
        agent.call("edit_file", path="-c.py", old_string="1", new_string="2")
        (changed,) = project.data("diff", "a1")["files"]
        assert changed["path"] == "-c.py" and "+needle = 2" in changed["hunks"][0]["lines"]
    finally:
        project.close()


def test_a_long_file_is_paged_and_counts_as_read_only_when_all_was_shown(project):
    project.commit({"big.py": rows(3000)})
    agent = project.agent("Work")
    start = re.search(r"startLine=(\d+)", agent.call("read_file", path="big.py"))[1]
    assert f"not line {start}" in agent.call("write_file", path="big.py", content="x\n")
    assert "3000\trow_2999 = 0" in agent.call("read_file", path="big.py", startLine=start)
    assert "Wrote" in agent.call("write_file", path="big.py", content="x\n")


def test_long_output_is_paged_as_an_artifact(project):
    agent = project.agent("Work", "--yolo")
    result = agent.call("run_command", command="seq 30000")
    name, start = re.search(r'id="(\w+)", startLine=(\d+)', result).groups()
    assert len(result) <= 40_000 and result.endswith("30000\nExit code 0.")
    assert agent.call("read_artifact", id=name, startLine=int(start)).startswith(f"{start}\n")


def test_each_call_of_a_reply_gets_its_own_result_in_order(project):
    project.commit({"a.py": "precious\n"})
    agent = project.agent("Work")
    calls = [
        ("search", {"pattern": "precious"}),
        ("read_file", {"path": "a.py", "endLine": None}),
        ("write_file", {"path": "a.py", "content": "blind\n"}),
        ("grep", {}),
        ("edit_file", {"file": "a.py"}),
        ("write_file", {"path": "b.py", "content": "half \ud83d"}),
        ("task_complete", {"summary": "All done"}),
    ]
    agent.respond(completion(calls=calls))
    results = [message["content"] for message in agent.waiting().body["messages"][3:]]
    wanted = [
        "a.py:1",
        "1\tprecious",
        "not yet seen",
        "no tool",
        "path: Field required",
        "Wrote b.py",
        "Not run",
    ]
    assert [part in result for part, result in zip(wanted, results, strict=True)] == [True] * 7, results
    assert project.read("a.py") == "precious\n"


def test_a_checklist_has_one_active_step(project):
    agent = project.agent("Work")
    agent.call("update_steps", steps=[{"text": text, "status": "active"} for text in ("Read", "Write")])
    assert "● Read\n    ○ Write" in project.run("agents")


def test_deleting_a_link_does_not_delete_its_target(project):
    project.commit({"real.py": "x\n"})
    (project.root / "link.py").symlink_to("real.py")
    agent = project.agent("Work")
    agent.call("read_file", path="link.py")
    assert "is a link" in agent.call("delete_file", path="link.py")
    assert project.read("real.py") == "x\n"
