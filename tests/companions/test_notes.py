"""The notepad and the canvas."""

import stat
from pathlib import Path

import pytest

from parallel_sidecar.companions.rendered import source_of
from tests.support.project import eventually

PLAN = "# Plan\n\nFirst this.\n\n```\n# no heading\n```\n#tag\n## Risks\n\nIt may fail.\n\nEnd\n---\n"


def test_a_notepad_reaches_no_agent_until_it_is_sent(project, arrive):
    agent, human = project.agent("Fix the cart"), arrive()
    assert "is empty" in human.failure("/notepad a1 --send")
    file = Path(project.data("notepad", "a1")["file"])
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and not file.is_relative_to(project.root)
    file.write_bytes("\ufeffMind the tax.\r\nAnd rounding.".encode())
    human.text("/notepad a1 Ask about coupons")
    whole = "Mind the tax.\nAnd rounding.\n\nAsk about coupons"
    assert human.data("/notepad a1")["text"] == whole + "\n"

    assert "Mind" not in agent.call("read_file", path=str(file))
    assert not any(b"Mind the tax" in one.read_bytes() for one in project.state.glob("journal*"))
    assert human.run("/notepad a1 --send")["input"]["value"] == whole
    assert "Sent to a1" in human.reply("Mind the tax.\nNow.")["text"]
    eventually(lambda: "Mind the tax.\nNow." in agent.requests[-1].news)
    assert "coupons" not in agent.requests[-1].news
    assert human.data("/notepad a1")["text"] == whole + "\n"


def test_an_edit_keeps_what_was_saved_meanwhile_and_a_page_outlives_its_task(project, arrive):
    agent, human = project.agent("Fix the cart"), arrive()
    human.text("/notepad a1 one")
    human.run("/notepad a1 --edit")
    human.reply("two")
    human.run("/notepad a1 --edit")
    arrive().text("/notepad a1 three")
    assert "changed meanwhile" in human.reply("two, edited")["text"]
    assert human.data("/notepad a1")["text"] == "two\n\nthree\n\ntwo, edited\n"
    assert 'no task "a9"' in human.failure("/notepad a9") and "Usage" in human.failure("/notepad a1 --sned")

    file = Path(human.data("/notepad a1")["file"])
    file.write_bytes(saved := b"\xef\xbb\xbf    caf\xe9\r\n")
    human.text("/notepad a1 --force is needed")
    human.reply(human.run("/notepad a1 --edit")["input"]["value"] + "!")
    assert file.read_bytes() == (saved := saved + b"\r\n--force is needed!\r\n")
    for text, cause in (("x" * 100_000, "limit of 100 kB"), ("a\0b", "NUL")):
        assert cause in human.failure(f"/notepad a1 {text}")
        human.run("/notepad a1 --edit")
        assert cause in human.reply(text)["problem"] and human.view["input"]["value"] == text
    assert file.read_bytes() == saved
    file.write_bytes(b"one\r")
    human.text("/notepad a1 two")
    assert file.read_bytes() == b"one\r\rtwo\r"
    file.write_text("x" * 100_001)
    assert "limit of 100 kB" in human.failure("/notepad a1 --send")
    agent.finish()
    project.ended("a1")
    human.text("/clear")
    (row,) = human.run("/notepad")["rows"]
    assert (row["location"]["file"], row["actions"]) == (str(file), [])


def test_a_passage_goes_to_the_agent_that_wrote_it(project, arrive):
    project.commit({"README.md": "Old words.\n", "app.py": "x = 1\n"})
    writer, other, human = project.agent("Write the plan"), project.agent("Add to it"), arrive()
    assert human.run("/canvas")["rows"] == []
    assert "does not exist yet" in human.failure("/canvas plan.md")
    assert "no Markdown file" in human.failure("/canvas app.py")
    assert "No agent is writing README.md" in human.failure("/passage README.md:1 Why?")
    assert "There is no plan.md" in human.failure("/passage plan.md:1 Why?")
    writer.call("write_file", path="plan.md", content=PLAN)
    other.call("read_file", path="plan.md")
    other.call("edit_file", path="plan.md", old_string="First this.", new_string="First that.")

    view = human.run("/canvas")
    assert (view["file"], "First that." in view["markdown"]) == (str(project.root / "plan.md"), True)
    assert [action["title"] for action in view["actions"]] == [
        f"Ask about “{title}”…" for title in ("Plan", "Risks", "End")
    ]
    assert "Sent to a1" in human.text(view["actions"][1]["command"] + " How likely?")
    eventually(
        lambda: (
            "How likely?\n\nThis is about plan.md:9-12:\n> ## Risks\n> \n> It may fail."
            in writer.requests[-1].news
        )
    )

    assert human.run("/passage plan.md:3")["input"]["label"] == "Your question for a2"
    assert "Sent to a2" in human.reply("Why that?")["text"]
    assert "no text there" in human.failure("/passage plan.md:99 Why?")

    assert "Sent to a2" in human.text('/passage plan.md:11 --shown="First that." Sure?')
    assert "JSON string" in human.failure("/passage plan.md:1 --shown=[1] Sure?")
    assert "Sent to a2" in human.text('/passage plan.md:11 --shown="No longer there" Sure?')
    eventually(lambda: "plan.md:3:\n> First that." in other.requests[-1].news)
    eventually(lambda: "plan.md:\n> No longer there" in other.requests[-1].news)

    apart = project.model.puppet("Apart")
    human.text("/task --worktree Apart")
    apart.waiting()
    apart.call("write_file", path="plan.md", content="Another plan.\n")
    assert [row["label"] for row in human.run("/canvas")["rows"]] == ["plan.md", "apart/plan.md"]
    assert human.run("/canvas apart/plan.md")["markdown"] == "Another plan."
    human.text("/stop a3")
    human.text("/finish apart --discard --yes")
    assert [action["title"] for action in human.run("/notepad apart")["actions"]] == ["Edit…", "Add…"]


@pytest.mark.parametrize(
    ("shown", "near", "found"),
    [
        ("See the guide, now.\nSecond", 0, (2, 4)),
        ("Same", 1, (0, 1)),
        ("Same", 4, (5, 6)),
        ("Same", 99, (5, 6)),
        ("Other", 0, None),
        ("…", 0, None),
    ],
)
def test_rendered_text_is_found_in_its_markdown(shown, near, found):
    lines = ["# Same", "", "1. See [the *guide*](https://x.example/a), <b>now</b>.", "2. Second", "", "Same"]
    assert source_of(shown, lines, near) == found
