"""A repository whose objects have ids of 64 digits."""

import shutil

from tests.support.tree import open_tree


async def test_a_commands_edit_of_a_committed_file_keeps_the_earlier_content(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "--quiet", "--object-format=sha256")
    project.git("config", "user.name", "Tester")
    project.git("config", "user.email", "tester@example.invalid")
    project.commit({"app.py": "one\ntwo\n"})
    async with open_tree(project.root, project.home) as tree:
        tree.tracker.agents_at_work = 1
        async with tree.lookout.command("a1", 1):
            project.write("app.py", "one\nTWO\n")
            project.write("a blob", "new\n")
        before = {event.path: tree.journal.content(event.before) for event in tree.journal.history("a1")}
        assert before == {"app.py": b"one\ntwo\n", "a blob": None}
        assert [(span.start, span.end) for span in await tree.hunks("app.py")] == [(1, 2)]
