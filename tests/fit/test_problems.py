import pytest

from tests.support.editor import Editor, soon
from tests.support.project import rows, set_row


@pytest.fixture
async def editor(project):
    project.commit(
        {"app.py": rows(20, r5="old"), "late.py": rows(9, r2="old"), "other.py": rows(3), "witness.txt": ""}
    )
    editor = Editor(project)
    await editor.start(views=True)
    yield editor
    await editor.quit()


def report(editor, path, *problems):
    problems = [
        {"line": line, "text": text, "message": f"{text} is unknown", "source": "lint"}
        for line, text in problems
    ]
    editor.client.protocol.notify("parallel/problems", {"uri": editor.uri(path), "problems": problems})


async def test_only_a_new_error_on_its_own_lines_reaches_an_agent_and_never_while_text_is_unsaved(editor):
    agent, rounds = await editor.agent("Work"), []

    async def told():
        """An error in a file of its own is reported last, so that silence on the others means something."""
        rounds.append(word := f"round{len(rounds)}")
        await agent.call("write_file", path="witness.txt", content=word)
        report(editor, "witness.txt", (0, word))
        events = editor.heard["parallel/event"]
        await soon(lambda: any(one.event.kind == "warned" and word in one.event.text for one in events))
        news = await agent.call("update_status", status=word)
        return [line for line in news.split("\n") if line.endswith("(lint)") and "witness" not in line]

    editor.open()
    editor.open("other.py")
    report(editor, "app.py", (5, "old"))
    editor.open("late.py")
    report(editor, "late.py")  # Its server has not spoken yet.
    editor.type(0, 0, "def (", "other.py")
    report(editor, "app.py", (5, "old"), (0, "typo"))  # Half-typed text must not make a message old.
    editor.reload("other.py")
    report(editor, "app.py", (5, "old"))
    await agent.call("read_many", paths=["app.py", "late.py", "witness.txt"])
    await agent.call("edit_file", **set_row(5, "old + 1", old="old"))
    await agent.call("edit_file", **set_row(9, "typo"))
    await agent.call("edit_file", **set_row(2, "old + fresh", "late.py", old="old"))
    editor.reload()
    editor.reload("late.py")
    report(editor, "app.py", (9, "ty"))  # It is gone before it has stood long enough.
    report(editor, "app.py", (5, "old"), (9, "typo"), (15, "row_015"), (9, "stale"))
    report(editor, "late.py", (2, "old"), (2, "fresh"))
    assert await told() == ["> app.py:10: typo is unknown (lint)", "> late.py:3: fresh is unknown (lint)"]

    await agent.call("edit_file", **set_row(2, "old + 2", "late.py", old="old + fresh"))
    editor.reload("late.py")
    report(editor, "late.py", (2, "old"))
    assert await told() == []

    editor.type(0, 0, "def (", "other.py")
    report(editor, "app.py", (5, "old"), (9, "typo"), (9, "row_009"), (5, "row_005"))
    assert await told() == []
    editor.save("def (" + rows(3), "other.py")  # As an editor that saves by itself would.
    assert await told() == []
    editor.type(0, 0, "# ", "other.py")
    await editor.run("/status")
    editor.save("# def (" + rows(3), "other.py")
    report(editor, "app.py", (5, "old"), (9, "typo"), (9, "row_009"))
    assert await told() == ["> app.py:10: row_009 is unknown (lint)"]
