import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from parallel_sidecar.terminal.demo.puppets import Response, completion
from tests.support.editor import Threaded, soon
from tests.support.project import rows, set_row


async def test_initialize_names_the_command_the_protocol_and_the_root(project, connect):
    capabilities = (await connect()).server.capabilities
    assert list(capabilities.execute_command_provider.commands) == ["parallel.run"]
    assert capabilities.experimental == {"parallel": {"protocol": 1, "root": str(project.root)}}


async def test_claims_and_overlaps_are_diagnostics_until_their_agents_end(project, connect):
    project.commit({"src/api.py": rows(3), "src/db.py": rows(3)})
    editor = await connect()
    editor.open("src/db.py")
    one, two = await editor.agent("One", "/task Api:"), await editor.agent("Two")
    await one.call("claim_files", paths=["src"])
    await two.call("claim_files", paths=["src/api.py"])
    (overlap,) = await soon(lambda: editor.diagnostics("claim-overlap", "src/api.py"))
    (claim,) = editor.diagnostics("claim", "src/db.py")
    assert (overlap.source, overlap.severity, len(overlap.related_information)) == ("parallel", 2, 2)
    assert (claim.severity, claim.message) == (3, "Api (a1) claims this file: One")
    await editor.run("/stop all")
    await soon(lambda: not any(editor.client.diagnostics.values()))


async def test_a_conflict_sits_on_the_contested_line_follows_typing_and_clears(project, connect):
    project.commit({"app.py": rows(20)})
    editor = await connect()
    agent = await editor.agent("Work")
    await agent.call("read_file", path="app.py")
    project.write("app.py", rows(20, r9="other"))
    await agent.call("edit_file", **set_row(9, 1))
    (conflict,) = await soon(lambda: editor.diagnostics("conflict"))
    assert (conflict.range.start.line, conflict.severity) == (9, 1) and "another program" in conflict.message
    editor.open()
    editor.type(0, 0, "# new\n")
    await soon(lambda: editor.diagnostics("conflict")[0].range.start.line == 10)
    await agent.call("read_file", path="app.py")
    await agent.call("edit_file", **set_row(9, 1, old="other"))
    await soon(lambda: not editor.diagnostics("conflict"))


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 9), ("utf-16", 5), ("utf-32", 4)])
async def test_unsaved_text_is_known_exactly_in_each_encoding(project, connect, encoding, column):
    project.commit({"app.py": "a\x0cb\r\nfar\r\n\u2028😀x end\r\n"})
    editor = await connect(encoding=encoding)
    editor.open()
    editor.type(2, column, "typed ")
    agent = await editor.agent("Work")
    await agent.call("read_file", path="app.py")
    assert "\u2028😀x typed end" in await agent.call(
        "edit_file", path="app.py", old_string="end", new_string="new"
    )


async def test_the_ask_lens_follows_edits_streams_an_answer_and_ends_with_a_commit(project, connect):
    project.commit({"app.py": rows(20)})
    editor = await connect(views=True)
    editor.open()
    agent = await editor.agent("Raise the limit")
    await agent.call("read_file", path="app.py")
    await agent.respond(completion("Nine is the timeout.", [("edit_file", set_row(9, 1))]))
    await agent.waiting()
    await soon(lambda: editor.lens_refreshes)
    editor.reload()
    editor.type(0, 0, "# one\n# two\n")
    lenses = await editor.lenses()
    assert {line: command.title for line, command in lenses.items()} == {11: "Ask a1"}

    view = await editor.run(lenses[11].arguments[0])
    reviewer = Threaded(project.model.without_tools)
    asked = (await reviewer.waiting()).news
    assert all(
        fact in asked for fact in ("Raise the limit", "Nine is the timeout.", "+row_009 = 1", ">12\trow_009")
    )
    await reviewer.respond(completion("It raises the timeout, as the task asked for."))
    pieces = editor.heard["parallel/document"]
    await soon(lambda: pieces and pieces[-1].done)
    assert len(pieces) > 2 and {piece.stream for piece in pieces} == {view["stream"]}
    assert "".join(piece.text for piece in pieces) == "It raises the timeout, as the task asked for."

    await editor.run(lenses[11].arguments[0])
    await reviewer.respond(Response(["No."], 401))
    await soon(lambda: "401" in getattr(pieces[-1], "error", ""))
    editor.lens_refreshes.clear()
    project.commit({})
    await soon(lambda: editor.lens_refreshes)
    assert await editor.lenses() == {}


async def test_a_save_is_the_humans_change(project, connect):
    project.commit({"app.py": rows(9)})
    editor = await connect()
    editor.open()
    agent = await editor.agent("Work")
    editor.type(4, 11, "1")
    await editor.lenses()
    assert "The human is editing app.py" in await agent.call("list_files")
    editor.save(rows(9, r4="01"))
    await editor.lenses()
    assert "the human changed app.py" in await agent.call("update_status", status="on it")


async def test_events_state_and_timeline_are_pushed(project, connect):
    editor = await connect(timeline=True)
    agent = await editor.agent("Work")
    await agent.call("write_file", path="a.py", content="x\n")
    await soon(lambda: editor.heard["parallel/state"][-1].text == "1 working")
    await agent.finish("Ready.")
    await soon(lambda: editor.heard["parallel/state"][-1].agents[0].state == "done")
    kinds = [params.event.kind for params in editor.heard["parallel/event"]]
    assert kinds[:4] == ["agent-started", "replied", "tool-started", "file-changed"]
    entries = [entry for update in editor.heard["parallel/timeline"] for entry in update.entries]
    assert [entry.kind for entry in entries] == ["task", "diff", "result"]
    assert [entry["id"] for entry in (await editor.run("/timeline"))["entries"]] == [
        entry.id for entry in entries
    ]


async def test_an_editor_without_a_plugin_gets_views_prompts_and_progress(project, connect):
    editor = await connect()
    editor.choice = "Allow"
    agent = await editor.agent("Work")
    assert "hello" in await agent.call("run_command", command="echo hello")
    assert editor.questions[0].message == "a1 wants to run a command:\necho hello"
    await editor.run("/nonsense")
    await editor.run("/agents")
    (shown,) = await soon(lambda: editor.client.shown_documents)
    assert shown.uri.endswith("Agents.txt") and shown.take_focus is False
    assert editor.client.messages[-1].type == types.MessageType.Error
    assert next(iter(editor.client.progress_reports.values()))[0].message == "1 working"


async def test_approval_mode_belongs_to_the_client_and_agents_outlive_it(project, connect):
    bold, careful = await connect(views=True), await connect(views=True)
    await bold.run("/approvals yolo")
    one, two = await bold.agent("One"), await careful.agent("Two")
    await bold.quit()
    assert "Exit code 0" in await one.call("run_command", command="true")
    await two.begin("run_command", command="true")
    await soon(lambda: [prompt.agent for prompt in careful.heard["parallel/state"][-1].prompts] == ["a2"])


async def test_commands_agents_and_paths_are_completed(project, connect):
    project.commit({"src/api.py": ""})
    editor = await connect()
    await editor.agent("Work", "/task Api:")
    request = editor.client.protocol.send_request_async
    for line, wanted in {
        "pau": ["pause"],
        "/stop a": ["a1", "Api", "all"],
        "@ap": ["@Api"],
        "task look at src/": ["src/api.py"],
        "approvals y": ["yolo"],
    }.items():
        assert [item.text for item in (await request("parallel/complete", {"line": line})).items] == wanted
    assert "explain" in [command.name for command in (await request("parallel/commands")).commands]
    with pytest.raises(JsonRpcInvalidParams, match="line"):
        await request("parallel/complete", {"nested": {"jsonrpc": "2.0"}})
