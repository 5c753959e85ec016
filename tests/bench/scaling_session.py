"""A real sidecar's work on one file that two agents, a command and the human have changed all over."""

import contextlib
import time

from parallel_sidecar.protocol.link import frame
from tests.support.human import Human
from tests.support.project import Project

PATH = "data.txt"
MARKS = {0: "first", 10: "second", 20: "human"}
"""Of every 30 lines, these are changed by someone."""


def distinct(lines):
    return "".join(f"line {n} of the {MARKS.get(n % 30, 'file')} = 0\n" for n in range(lines))


def repetitive(lines):
    return "".join(f"{MARKS[n % 30]} = 0\n" if n % 30 in MARKS else "}\n" for n in range(lines))


def costs(folder, text):
    """The sidecar's processor time for each stage, in seconds."""
    with contextlib.closing(Project(folder)) as project:
        project.commit({PATH: text})
        with contextlib.closing(Human(project, terminal=False, hub=False, yolo=True)) as human:
            clock = ~human.data("/status")["pid"] << 3 | 2  # What Linux's clock_getcpuclockid returns.
            found, before = {}, time.clock_gettime(clock)
            for stage in stages(project, human):
                human.text("/status")
                found[stage], before = time.clock_gettime(clock) - before, time.clock_gettime(clock)
    return {stage: seconds for stage, seconds in found.items() if stage}


def stages(project, human):
    """Yields the name of each stage once it is over, or nothing after what only prepares one."""
    document = {"uri": (project.root / PATH).as_uri()}

    def edit(agent, mark, old=0):
        change = {"old_string": f"{mark} = {old}", "new_string": f"{mark} = {old + 1}"}
        return agent.call("edit_file", path=PATH, replace_all=True, **change)

    def notify(method, text_document, **rest):
        params = {"textDocument": document | text_document, **rest}
        human._socket.sendall(frame({"method": f"textDocument/{method}", "params": params}))

    def open_and_type(old, new):
        notify("didOpen", {"languageId": "text", "version": 1, "text": project.read(PATH)})
        notify("didChange", {"version": 2}, contentChanges=[{"text": project.read(PATH).replace(old, new)}])

    first, second = agents = [project.model.puppet(task) for task in ("First.", "Second.")]
    for agent, task in zip(agents, ("First.", "Second."), strict=True):
        human.text(f"/task {task}")
        agent.call("read_file", path=PATH)
    yield ""
    assert "Edited" in edit(first, "first")
    yield "An edit, with its authorship"
    assert "Merged" in edit(second, "second")
    yield "A merged edit, and its news"
    human.text("/diff")
    yield "`/diff`"
    human.text("/changes")
    yield "`/changes`"
    open_and_type("human = 0", "human = 1")
    assert human.request("textDocument/codeLens", textDocument=document)
    yield "Unsaved changes, and lenses"
    assert "Merged" in edit(first, "first", 1)
    yield "An edit beside unsaved changes"
    human.text(f"/keep {PATH}:1-999999")
    assert "No hunks are left" in human.text("/next")
    yield "`/keep` for all hunks"
    notify("didClose", {})
    assert "overwritten" in first.call("run_command", command=f"sed -i 's/second = 1/second = 7/' {PATH}")
    yield "A command that overwrites lines"
    for agent, alias in zip(agents, ("a1", "a2"), strict=True):
        agent.finish()
        project.ended(alias)
    yield ""
    human.text("/undo a1")
    yield "`/undo`"
    human.text("/commit a2 Second")
    yield "`/commit`"
    open_and_type("first = 2", "first = 3")
    yield ""
    project.write(PATH, project.read(PATH).replace("first = 2", "first = 4"))
    human.text("/diff a1")
    yield "Unsaved changes that all clash with the disk"
