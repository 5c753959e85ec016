"""A scripted GitLab for a project: `glab_program.py` on its PATH as `glab`, and a bare repository."""

import json
import shlex
import sys

from tests.support import glab_program
from tests.support.gh_program import Locked
from tests.support.glab_program import HOST, PROJECT


class GitLab:
    """Make it after the project's first commit, and before its sidecar starts."""

    def __init__(self, project):
        self.project, self.folder = project, project.home / "gitlab"
        self.folder.mkdir()
        state = {"repository": PROJECT, "calls": [], "failures": {}, "requests": []}
        state |= {"authors_approve": True, "merge_method": "merge"}
        (self.folder / "state.json").write_text(json.dumps(state))
        words = shlex.join([sys.executable, "-IBS", glab_program.__file__, str(self.folder)])
        self.program = project.programs(glab=f'exec {words} "$@"', git=None) / "glab"
        project.env["PATH"] = str(self.program.parent)  # So that no real glab is ever found.
        project.git("init", "--quiet", "--bare", "--initial-branch=main", f"{self.folder}/{PROJECT}.git")
        project.git("config", f"url.{self.folder}/.insteadOf", f"git@{HOST}:")
        project.git("remote", "add", "origin", f"git@{HOST}:{PROJECT}.git")
        project.git("push", "--quiet", "--set-upstream", "origin", "main")

    def git(self, *arguments):
        return self.project.git(f"--git-dir={self.folder}/{PROJECT}.git", *arguments).strip()

    @property
    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    @property
    def request(self):
        """The latest."""
        return self.state["requests"][-1]

    def set(self, **values):
        with Locked(self.folder) as server:
            server.state.update(values)
