"""The hub, as `prl` in a real pseudo-terminal."""

import base64
import json
import re
import signal
import threading

from parallel_sidecar.terminal.demo.puppets import Response, completion, event
from tests.support.project import Project, eventually, rows, set_row
from tests.support.terminal import (
    ALTERNATE_SCREEN,
    DOWN,
    END,
    ESCAPE,
    RIGHT,
    UP,
    Terminal,
    ctrl,
    pasted,
    selected,
)

HOSTILE = "[red]x[/] [@click=app.quit]y[/] \x1b]0;title\x07"


def test_a_task_from_the_input_to_its_result_on_a_small_screen(project):
    project.commit({"app.py": rows(60)})
    hub = Terminal(project, "prl", size=(80, 24), NO_COLOR="1")
    hub.sees("the shop", "scripted · approvals: ask", "No agents yet")

    agent = project.model.puppet("Fix")
    hub.type("Api: Fix itt\x7f", ctrl("j"), pasted("one \x1b[31mred\x1b[0m\rtwo"), "\x1b\r", "three\r")
    assert agent.waiting().body["messages"][1]["content"].startswith("Fix it\none red\ntwo\nthree")
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(2, 1))
    hub.sees(re.compile(r"Agents\n +● Api \(a1\) +edit_file app.py\n\n +Changes\n +app.py +1 hunk"))

    # Typing goes on while a prompt appears, and none of it answers.
    hub.type("/stat")
    script = "\n".join(f"echo line {number} >> ran" for number in range(40))
    agent.begin("run_command", command=f"{script}\necho '{HOSTILE}' the end")
    hub.sees(re.compile(r"Needs you\n.*wants to run a command\n +echo line 0"), "38 more lines")
    hub.type("us\r")
    hub.sees("Sidecar:", "Ctrl+N opens it")
    hub.type(ctrl("n"))
    hub.sees("echo line 0", "more ──", without=["Allow"])
    hub.type("\r", DOWN, "\r", END)
    hub.sees(r"[red]x[/] [@click=app.quit]y[/] \x1b]0;title\x07' the end", "Allow", "Deny", without=["▌"])
    assert project.prompt() and not (project.root / "ran").exists()
    hub.type(DOWN, "\r")
    assert "the end" in agent.waiting().news
    hub.sees("Answered: Allow", "Sidecar:")
    hub.type(ESCAPE)
    hub.sees("Agents", without=["Sidecar:", "Needs you"])

    hub.type(DOWN)
    hub.sees(selected("Api (a1)"), "Send a message")
    hub.type(RIGHT, "\r", "Be brief\r")
    hub.sees("Sent to Api (a1)")
    assert "Be brief" in agent.interrupted().news
    hub.type("/foc\t")
    hub.sees("› /focus", "Api (working)")
    hub.type("\t\r")
    hub.sees("a1 ›", "Be brief", "+line 0")
    go_on = threading.Event()

    def reply():
        yield event({"content": "**Nearly** <there>, [see](http://x.invalid)"})
        go_on.wait(30)

    agent.waiting().answer.put(Response(reply()))
    hub.sees("Nearly <there>, see (http://x.invalid)")
    hub.type("Finish now\r")
    hub.sees(re.compile("You\n +Finish now"), without=["Nearly"])
    assert "Finish now" in agent.interrupted().news
    go_on.set()
    hub.type("/raw\r")
    hub.sees("Api (a1) · raw")
    agent.finish("All fixed.")
    hub.sees('"state": "done"')
    hub.type("/focus off\r")
    hub.sees("✓ Api (a1)  All fixed.", "Describe a task")
    hub.type("/copy\r")
    eventually(lambda: f"\x1b]52;c;{base64.b64encode(b'All fixed.').decode()}" in hub.written)
    hub.type("/quit\r")
    assert hub.ended() == 0 and ALTERNATE_SCREEN in hub.written
    assert "\x1b]0;" not in hub.written and "\x1b]8;" not in hub.written
    assert not re.search(r"\x1b\[([0-9]+;)*([349][0-8]|10[0-7])[;m]", hub.written)


def test_help_views_history_and_another_project(project, tmp_path):
    project.commit({"app.py": rows(90)})
    agent = project.agent("Work")
    agent.call("read_file", path="app.py")
    agent.call("write_file", path="app.py", content=rows(90, **{f"r{n}": 1 for n in range(60)}))
    hub = Terminal(project, "prl")
    hub.sees("app.py")
    hub.type("/help\r")
    hub.sees("The core loop", "/commit", selected("/task"))
    hub.type(DOWN, "\r")
    hub.sees("/send <agent|all> <text>", without=["The core loop"])
    hub.type(ESCAPE)
    hub.sees(selected("/send"))

    hub.type("/diff\r")
    hub.sees("-row_000 = 0", "more ──", without=["+row_059"])
    hub.type(END)
    hub.sees("+row_059 = 1", without=["-row_000"])
    hub.type("/explain app.py:1\r")
    project.model.without_tools.respond(completion("# Why\n\nEach row *had* to change."))
    hub.sees("Each row had to change.")
    hub.type("/next\r")
    hub.sees("Hunk 1 of 1")
    hub.type("/SETTINGS nonsense TOKEN=hush\r")
    hub.sees("There is no setting")
    hub.type("/project\r")
    hub.sees("Add --force")

    other = Project(tmp_path / "other")
    other.env["HOME"] = project.env["HOME"]
    other.root = other.root.rename(other.root.with_name("annex"))
    try:
        hub.type("/folder --force\r")
        hub.sees("Which project?")
        hub.type(f"{other.root}\r")
        hub.sees(re.compile(r"\A +annex "), "No agents yet")
        hub.type(ctrl("c"))
        assert hub.ended() == 0
    finally:
        other.close()

    history = project.home / ".parallel/history.json"
    typed = ["/help", "/diff", "/explain app.py:1", "/next", "/project", "/folder --force"]
    assert json.loads(history.read_text()) == typed and history.stat().st_mode & 0o077 == 0


def test_drift_shows_under_its_agent_and_a_lost_sidecar_is_no_news_once_it_is_back(project):
    project.commit({"api.py": "def quote(items): ...\n"})
    api, web = project.agent("Change it"), project.agent("Call it")
    hub = Terminal(project, "prl")
    hub.sees("Call it")
    web.call("write_file", path="web.py", content="from api import quote\n\nquote([])\n")
    api.call("read_file", path="api.py")
    api.call("edit_file", path="api.py", old_string="items", new_string="items, coupon")
    hub.sees("Drift: web.py:3")
    project.end_sidecar(signal.SIGKILL)
    hub.sees("The sidecar went away")
    hub.type("\r")
    hub.sees("Connected again.", "was interrupted")


def test_erased_lines_show_on_the_front_page_and_are_restored_from_there(project):
    project.commit({"app.py": rows(5), "copy": rows(5)})
    project.configure(approvalMode="yolo")
    api, web = project.agent("Raise it"), project.agent("Wipe it")
    api.call("read_file", path="app.py")
    api.call("edit_file", **set_row(3, 7))
    web.call("run_command", command="cat copy > app.py")
    hub = Terminal(project, "prl")
    hub.sees("Conflicts", "were erased")
    hub.type(DOWN)
    hub.sees("Restore the erased lines")
    hub.type("\r")
    hub.sees("Restored", without=["Conflicts"])
    assert project.read("app.py") == rows(5, r3=7)


def test_it_outlives_its_sidecar_and_leaves_agents_at_work(project):
    (project.home / ".parallel").mkdir()
    (project.home / ".parallel/history.json").write_text(json.dumps(["/focus a1", "/board"]))
    agent = project.agent("Work")
    hub = Terminal(project, "prl", "--yolo", "--no-update")
    hub.sees("approvals: yolo")
    hub.type(UP, UP, "\r")
    hub.sees("a1 ›")
    hub.type("Carry on")
    project.end_sidecar(signal.SIGKILL)
    hub.sees("The sidecar went away")
    hub.type("\r")
    hub.sees("Connected again.", "a1 › Carry on")
    hub.type("\r")
    hub.sees("Continuing a1")
    assert "Carry on" in agent.interrupted().news
    hub.type(ctrl("d"))
    assert hub.ended() == 0
    assert [one["state"] for one in project.data("agents")["agents"]] == ["working"]
