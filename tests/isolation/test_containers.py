"""Consent to a project's Dockerfile, and a task's commands in its container. The engine is scripted."""

import csv
import json
import os
import shlex
import shutil
import signal
import sys

import pytest

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_recipe import DOCKERFILE, read_recipe, store
from tests.support.project import CHECKOUT, KEY, eventually, is_running, rows
from tests.support.worktrees import WorktreeTask

RECIPE = "FROM base\nCOPY deps.txt /\n"


class Engines:
    def __init__(self, project, *names):
        self.state = project.home / "engine"
        self.state.mkdir()
        script = [sys.executable, "-IS", str(CHECKOUT / "tests/support/container_engine.py")]
        scripts = {name: f'exec {shlex.join([*script, name, str(self.state)])} "$@"' for name in names}
        # Without the rest of PATH, an engine that this machine has cannot be reached.
        self.folder = project.programs(**scripts, git=None, sh=None)
        project.env["PATH"] = f"{self.folder}:{project.env['PATH'].split(':')[0]}"

    def calls(self, verb):
        lines = (self.state / "calls").read_text().splitlines() if (self.state / "calls").exists() else []
        return [call for call in map(json.loads, lines) if call["verb"] == verb]

    def containers(self):
        return list(self.state.glob("container-*"))


def test_only_what_the_human_has_seen_is_built_and_nothing_falls_back_to_this_machine(project, arrive):
    project.commit({DOCKERFILE: RECIPE, "deps.txt": "left", "app.py": rows(3)})
    engines = Engines(project, "docker")
    project.configure(approvalMode="yolo")
    early = project.model.puppet("Early")
    assert "Commands run on this machine" in project.run("task", "--worktree", "Early")
    assert "COPY deps.txt" in project.prl("container", "allow").stderr
    assert not engines.calls("build")

    human = arrive()
    project.model.puppet("Chore")
    assert RECIPE.strip() in human.run("/task --worktree Chore")["body"]
    project.write("deps.txt", "slipped in")
    assert "has just changed" in human.reply("allow")["text"]
    human.run("/task --worktree Chore")
    assert "Commands run in Docker" in human.reply("allow")["text"]
    assert human.run("/task --worktree Chore")["kind"] == "message"
    assert [call["context"] for call in engines.calls("build")] == [[DOCKERFILE, "deps.txt"]]

    shown = human.data("/container")["fingerprint"]
    project.write(DOCKERFILE, RECIPE + "RUN false\n")
    assert "not the fingerprint" in human.failure(f"/container allow {shown}")
    assert "the earlier" in project.run("task", "--worktree", "Chore")
    next(engines.state.glob("image-*")).unlink()
    assert "yes" in early.call("run_command", command="echo $IN_THE_IMAGE")
    assert [call["text"] for call in engines.calls("build")] == [RECIPE, RECIPE]
    human.text("/stop a1")
    eventually(lambda: not engines.containers(), "the container to go with its agent")

    worktrees = project.git("worktree", "list")
    assert "has changed" in human.run("/task --worktree Chore")["title"]
    assert "non-zero code" in human.reply("allow")["text"]
    (engines.folder / "docker").unlink()
    assert "Neither docker nor podman" in human.failure("/task --worktree Chore")
    assert project.git("worktree", "list") == worktrees
    late = project.model.puppet("Late")
    human.text("/task --worktree=early Late")
    assert "container cannot be used" in late.call("run_command", command="echo ran")
    human.text("/container off")
    assert "<>" in late.call("run_command", command='echo "<$IN_THE_IMAGE>"')
    assert "Commands run" not in human.text("/task --worktree Chore")


@pytest.mark.skipif(sys.platform != "linux", reason="The scripted container is this machine, and needs /proc")
def test_commands_jobs_and_checks_run_inside_and_end_with_the_sidecar(project, arrive):
    project.commit({DOCKERFILE: "FROM base\n", "app.py": rows(3), ".gitignore": "node_modules/\n*.pid\n"})
    project.write("node_modules/left.js", "")
    engines = Engines(project, "docker", "podman")
    (engines.state / "down").touch()
    project.env["OF_THE_HOST"] = "private"
    project.configure(
        approvalMode="yolo", externalAgents={"tool": {"command": ["sh", "-c", "echo Done", "{prompt}"]}}
    )
    human = arrive()
    for setting in (
        "worktreeFiles.node_modules symlink",
        "env.MINE it's so",
        "verifyCommand test $IN_THE_IMAGE",
    ):
        human.text(f"/settings {setting}")
    assert human.data(f"/container allow {human.data('/container')['fingerprint']}")["engine"] == "Podman"
    task = WorktreeTask(project, "Fix it").set_row(1, 5)

    def run(command, **more):
        return task.agent.call("run_command", command=command, **more)

    said = run("env; pwd >&2; exit 3")
    assert all(
        part in said for part in ("MINE=it's so", "GIT_AUTHOR_NAME=Tester", f"\n{task.folder}\nExit code 3")
    )
    assert not any(part in said for part in ("OF_THE_HOST", "PARALLEL_API_KEY", KEY))
    (started,) = engines.calls("run")
    assert (started["user"], started["userns"]) == ([f"{os.getuid()}:{os.getgid()}"], ["keep-id"])
    mounts = {row[2].removeprefix("target="): "readonly" not in row for row in csv.reader(started["mount"])}
    common, own = project.root / ".git", project.root / ".git/worktrees/fix-it"
    assert all(mounts[str(path)] for path in (task.folder, common / "objects", common / "refs", own))
    frozen = (
        common,
        own / "commondir",
        own / "config.worktree",
        task.folder / ".git",
        project.root / "node_modules",
    )
    assert not any(mounts[str(path)] for path in frozen)
    assert str(project.root) not in mounts

    stubborn = "(trap '' TERM; exec sleep 300) & echo $! > {}.pid"
    assert "timed out" in run(stubborn.format("slow") + "; wait", timeout_s=1)
    eventually(lambda: not is_running(task.read("slow.pid")), "the command to end", seconds=5)
    assert "started\nExit code 0" in run(stubborn.format("job") + "; echo started")
    assert is_running(task.read("job.pid"))
    human.text(f"/jobs kill {human.data('/jobs')['jobs'][0]['id']}")
    eventually(lambda: not is_running(task.read("job.pid")), "the job to end", seconds=5)
    task.done()
    assert human.data(f"/finish {task.name}")["verified"] == {"a1": True}
    eventually(lambda: not engines.containers(), "the container to go with its agent")

    human.text("/task --worktree --agent=tool Other")
    project.ended("a2")
    assert "run on this machine" in human.text("/timeline a2")
    human.text("/send a1 More")
    run(stubborn.format("last"))
    project.end_sidecar(signal.SIGKILL)
    eventually(
        lambda: not engines.containers() and not is_running(task.read("last.pid")), "nothing to be left"
    )


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.lower().replace("\n", "\r\n")])
def test_the_context_is_what_the_dockerfile_copies_without_secrets(tmp_path, saved):
    text = (
        "COPY --chown=1 package*.json \\\n# why\n\n  ./tools/ /app/\nCOPY --from=build other.txt /\n"
        'ADD ["my file", "/"]\nRUN --mount=type=bind,source=${KIND}.lock,target=/l true\n'
    )
    wanted = [".dockerignore", "my file", "package-lock.json", "tools/deep/setup.sh", "uv.lock"]
    listed, root = [*wanted, "other.txt", "tools/.env", "toolshed", DOCKERFILE], tmp_path.resolve() / "root"
    for path in listed:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(saved(text).encode())
    recipe = read_recipe(root, listed)
    assert recipe.files == wanted
    (root / "other.txt").write_text("no part of it")
    store(recipe, root, tmp_path / "kept/one")
    (root / "tools/deep/setup.sh").chmod(0o755)
    assert read_recipe(root, listed).fingerprint != recipe.fingerprint
    (root / DOCKERFILE).unlink()
    (root / DOCKERFILE).symlink_to(tmp_path / "kept/one" / DOCKERFILE)
    with pytest.raises(ParallelError, match="not a file of this project"):
        read_recipe(root, listed)
    shutil.rmtree(root)
    assert read_recipe(tmp_path.resolve() / "kept/one", listed) == recipe
