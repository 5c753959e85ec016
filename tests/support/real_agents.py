"""What the tests of other makers' real programs share."""

import os
import shutil

from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import CHECKOUT, program, rows, set_row

TASK = "Set row one."


def put_on_path(project, name, proxy):
    folders = [CHECKOUT / ".tools" / one / "node_modules/.bin" for one in ("opencode", "agents")]
    installed = shutil.which(name, path=os.pathsep.join(map(str, folders))) or program(name)
    node = program("node", "code-server")
    project.env["PATH"] = os.pathsep.join(
        [os.path.dirname(installed), os.path.dirname(node), project.env["PATH"]]
    )
    project.env["NO_PROXY"] = "127.0.0.1,localhost"
    project.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "npm_config_registry"), proxy)


def teammate_sets_row_nine(project):
    native = project.agent("Set row nine", name="Native")
    native.call("read_file", path="app.py")
    native.call("edit_file", **set_row(9, 9))


def tools_of(puppet):
    return {tool["function"]["name"] for tool in puppet.waiting().body["tools"]}


def works_as_a_guarded_teammate(project, model, prefix, forgets=False):
    """Takes a1 through two stale overwrites, a message, a stop and a restore, to its end."""
    assert "row_011" in model.call(f"{prefix}read_file", path="app.py")
    teammate_sets_row_nine(project)

    assert "Merged" in model.call(f"{prefix}write_file", path="app.py", content=rows(12, r1=1))
    assert "collides" in model.call(f"{prefix}write_file", path="app.py", content=rows(12, r1=1, r9=5))
    assert project.read("app.py") == rows(12, r1=1, r9=9)

    project.run("send", "a1", "Leave row nine alone.")
    assert "Leave row nine alone." in model.interrupted().news
    assert forgets or "row_011" in str(model.waiting().body["messages"]), "It has lost its turn."
    assert "row_009 = 9" in model.call(f"{prefix}read_file", path="app.py")
    project.run("stop", "a1")
    project.run("restore", "a1")
    assert "row_011" in str(model.interrupted().body["messages"]), "It has lost its conversation."
    model.respond(completion("Row one is set."))
    report = project.ended("a1")
    assert (report["result"], report["level"], report["changedFiles"]) == (
        "Row one is set.",
        "guarded",
        ["app.py"],
    )
    assert project.run("timeline", "a1").count("read_file app.py") == 2
    assert prefix not in project.run("timeline", "a1")
