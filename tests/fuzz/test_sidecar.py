"""Damaged command lines, tool calls and editor messages, sent to a real sidecar. Its log must stay clean."""

import contextlib
import json

import pytest

from parallel_sidecar.protocol.link import frame
from parallel_sidecar.terminal.demo.puppets import completion
from tests.fuzz.garbling import RUNS, chances, garbled, misshapen
from tests.support.human import Human
from tests.support.project import Project, rows, set_row

# The command's name is never damaged, so that none runs which calls a model or another program.
LINES = [
    *("/compare app.py:1-2", "/keep app.py:1#0123abcd", "/comment app.py:1-2@1 Why?", "/resolve 1 keep"),
    *(
        "/diff a1 --kept",
        "/timeline a1",
        "/next app.py:3",
        "/repo-map --max-files 5",
        "/help diff",
        "/undo a9 all",
    ),
]
CALLS = [
    ("read_file", {"path": "app.py", "startLine": 1, "endLine": 3}),
    ("read_many", {"paths": ["app.py", "new.py"]}),
    ("read_artifact", {"id": "a", "startLine": 1}),
    ("search", {"pattern": "row_(0+)", "path": "."}),
    ("list_files", {"path": "."}),
    ("edit_file", set_row(1, 2) | {"replace_all": False}),
    ("write_file", {"path": "new.py", "content": "a = 1\n"}),
    ("claim_files", {"paths": ["app.py"]}),
    ("update_steps", {"steps": [{"text": "One", "status": "active"}]}),
]


@pytest.fixture(scope="module")
def human(tmp_path_factory):
    with contextlib.closing(Project(tmp_path_factory.mktemp("fuzz"))) as project:
        project.commit({"app.py": rows(5)})
        with contextlib.closing(Human(project, terminal=False, hub=False)) as human:
            yield human


def assert_clean_log(human):
    human.text("/status")
    log = (human.project.state / "sidecar.log").read_text()
    assert "Traceback" not in log, log[log.index("Traceback") :][:3000]


def test_fuzzed_tool_calls_each_get_a_result(human):
    def damaged(chance):
        name, arguments = chance.choice(CALLS)
        texts = {key: garbled(chance, one) for key, one in arguments.items() if isinstance(one, str)}
        changed = dict(chance.sample(sorted(texts.items()), min(len(texts), 1)))
        return name, chance.choice([misshapen(chance, arguments), arguments | changed, arguments])

    for chance in chances(RUNS // 150):
        agent = human.project.model.puppet(task := f"Task {chance.random()}.")
        human.text(f"/task {task}")
        agent.respond(completion(calls=[damaged(chance) for _ in range(50)]))
        assert sum(message["role"] == "tool" for message in agent.waiting().body["messages"]) == 50
        human.text("/stop all")
        assert_clean_log(human)


def test_fuzzed_command_lines_are_answered(human):
    for chance in chances(RUNS // 2):
        name, _, rest = chance.choice(LINES).partition(" ")
        line = f"{name} {garbled(chance, rest)}"
        assert "itself failed" not in json.dumps(human.run(line)), line
        human.completions(line)
    assert_clean_log(human)


def test_fuzzed_editor_messages_leave_the_session_working(human):
    document = {"uri": (human.project.root / "app.py").as_uri(), "version": 1}
    place = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 1}}
    messages = {
        "didOpen": {"textDocument": document | {"languageId": "python", "text": "é\n" + rows(5)}},
        "didChange": {"textDocument": document, "contentChanges": [{"range": place, "text": "é\n"}]},
        "didSave": {"textDocument": document},
        "hover": {"textDocument": document, "position": place["start"]},
        "codeAction": {"textDocument": document, "range": place, "context": {"diagnostics": []}},
        "codeLens": {"textDocument": document},
    }
    for number, chance in enumerate(chances(RUNS // 2)):
        method, params = chance.choice(list(messages.items()))
        message = {
            "method": f"textDocument/{method}",
            "params": chance.choice([params, misshapen(chance, params)]),
        }
        human._socket.sendall(frame(message | ({} if method.startswith("did") else {"id": f"fuzz {number}"})))
        if number % 20 == 0:
            human.text("/status")
    assert_clean_log(human)
