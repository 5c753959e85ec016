"""What every form of `prl` shares: its start, its flags, its token and its completion."""

import re

import pytest

from parallel_sidecar.protocol.link import is_served, locate
from parallel_sidecar.terminal import main
from tests.support.terminal import Terminal, ctrl


@pytest.mark.cold_start
def test_one_shot_and_headless_runs_import_no_library(project):
    env = project.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    heavy = {"textual", "rich", "prompt_toolkit", "git", "pydantic", "asyncio"}
    for arguments in (["status"], ["--headless", "Api:"], ["completion", "for", "prl s"], []):
        imported = set(re.findall(r"\| +(\w+)$", project.prl(*arguments, env=env).stderr, re.M))
        assert "parallel_sidecar" in imported and not imported & heavy, arguments


@pytest.mark.parametrize(
    ("given", "words", "yolo"),
    [
        ("task --yes --image=a.png text", "task --yes --image=a.png text", False),
        ("task --effort=low --yolo fix it", "task --effort=low fix it", True),
        ("task explain --yolo --yes", "task explain --yolo --yes", False),
        ("wizard --force", "wizard --force", False),
        ("attach on", "attach on", False),
    ],
)
def test_a_commands_own_options_are_passed_on_whole(monkeypatch, given, words, yolo):
    monkeypatch.setattr(main, "run_once", lambda words, as_json, yolo: (" ".join(words), yolo))
    assert main._dispatch(given.split()) == (words, yolo)


def test_without_the_token_every_form_is_refused(project):
    project.agent("Secret work")
    token = locate(project.root).token
    token.write_text("guess")
    for arguments in ([], ["attach", "a1"], ["agents"]):
        client = Terminal(project, "prl", *arguments)
        assert client.ended() == 1 and client.text().strip() == f"prl: The token is not the one in {token}."


def test_bash_completes_from_the_sidecar_and_never_starts_one(project):
    project.write("src/a;b.py", "")
    bash = Terminal(project, "bash", "--norc", PS1="ready> ")
    bash.type('eval "$(prl completion bash)"; echo loaded-$?\r')
    bash.sees("loaded-0\nready>")
    bash.type("prl timel\t")
    bash.sees("ready> prl timeline")
    assert not is_served(locate(project.root))

    project.agent("Work", name="Checkout")
    bash.type("Che\t")
    bash.sees("ready> prl timeline Checkout")
    bash.type(ctrl("u"), "prl --yolo task fix sr\t\t")
    bash.sees(r"ready> prl --yolo task fix src/a\;b.py")
