import subprocess
import sys

import pytest

from parallel_sidecar.terminal.demo import script
from tests.support.project import CHECKOUT

pytestmark = pytest.mark.cold_start


def check_story(stdout, stderr):
    assert all(
        part in stderr for part in ("Claims api.py", "Note to all", "Merged: api.py", "Refused: your change")
    )
    assert "Drift: client.py:11: This call of `quote` passes 2 arguments by position" in stderr
    assert "Ran 4 tests" in stdout and stdout.endswith("OK\n")


def test_the_wheel_plays_the_scripted_demo_outside_the_checkout(project, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")], check=True
    )
    env = {"PATH": project.env["PATH"], "HOME": str(project.home), "PYTHONPATH": str(tmp_path / "site")}
    run = project.spawn(tmp_path / "site/bin/prl", "demo", env=env)
    stdout, stderr = run.communicate()
    assert run.returncode == 0 and "SCRIPTED" in stdout, stderr
    check_story(stdout, stderr)
    assert not list(project.home.glob(".parallel/workspaces/*/journal.sqlite"))


def test_a_configured_model_is_used(project):
    puppets = script.cast(project.model)
    run = project.spawn("prl", "demo", "--yolo")
    script.play(*puppets)
    stdout, stderr = run.communicate()
    assert run.returncode == 0 and "SCRIPTED" not in stdout
    check_story(stdout, stderr)
