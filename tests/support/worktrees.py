"""A worktree task, as a test sees it."""

import subprocess
from pathlib import Path

from tests.support.project import set_row


class WorktreeTask:
    def __init__(self, project, text, *flags):
        self.project, self.agent = project, project.model.puppet(text)
        facts = project.data("task", "--worktree", *flags, text)
        self.alias, self.name, self.branch = facts["alias"], facts["task"], facts["branch"]
        self.folder = Path(facts["worktree"])
        self.agent.waiting()

    def set_row(self, number, value):
        self.agent.call("read_file", path="app.py")
        self.agent.call("edit_file", **set_row(number, value))
        return self

    def done(self):
        self.agent.finish()
        self.project.ended(self.alias)
        return self

    def read(self, path):
        return (self.folder / path).read_text()

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.folder, env=self.project.env, text=True)


def add_remote(project):
    """A bare repository that has `main`. Returns a function that runs git in it."""
    bare = project.home / "remote.git"
    project.git("init", "--quiet", "--bare", "--initial-branch=main", str(bare))
    project.git("remote", "add", "origin", str(bare))
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    return lambda *arguments: project.git("--git-dir", str(bare), *arguments)
