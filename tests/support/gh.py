"""A scripted GitHub for a project: `gh_program.py` on its PATH as `gh`, and bare repositories as remotes."""

import json
import os
import shlex
import sys

from tests.support import gh_program
from tests.support.gh_program import HOST, Locked
from tests.support.project import eventually

REPOSITORY = "acme/shop"


def check(name, conclusion="", job=1, started="10:00", completed="10:05"):
    """A job of GitHub Actions. Without a conclusion, it is running."""
    return {
        "__typename": "CheckRun",
        "name": name,
        "workflowName": "CI",
        "status": "COMPLETED" if conclusion else "IN_PROGRESS",
        "conclusion": conclusion,
        "startedAt": f"2026-01-01T{started}:00Z",
        "completedAt": f"2026-01-01T{completed}:00Z" if conclusion else "0001-01-01T00:00:00Z",
        "detailsUrl": f"https://{HOST}/{REPOSITORY}/actions/runs/9/job/{job}",
    }


def status(context, state):
    """A commit status, as services other than GitHub Actions set."""
    return {
        "__typename": "StatusContext",
        "context": context,
        "state": state,
        "startedAt": "2026-01-01T10:00:00Z",
        "targetUrl": "https://ci.invalid/1",
    }


class GitHub:
    """Make it after the project's first commit, and before its sidecar starts."""

    def __init__(self, project, remote="origin"):
        self.project, self.folder = project, project.home / "github"
        (programs := self.folder / "bin").mkdir(parents=True)
        state = {"repository": REPOSITORY, "user": "tester", "has_drafts": True, "calls": [], "pulls": []}
        state |= {"issues": [], "checks": {}, "logs": {}, "failures": {}, "labels": []}
        (self.folder / "state.json").write_text(json.dumps(state))
        words = shlex.join([sys.executable, "-IS", gh_program.__file__, str(self.folder)])
        (programs / "gh").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (programs / "gh").chmod(0o755)
        project.env["PATH"] = os.pathsep.join([str(programs), project.env["PATH"]])
        project.git("config", f"url.{self.folder}/.insteadOf", f"git@{HOST}:")
        self.add_remote(remote, REPOSITORY)
        project.git("push", "--quiet", "--set-upstream", remote, "main")

    def add_remote(self, name, slug):
        self.project.git("init", "--quiet", "--bare", "--initial-branch=main", f"{self.folder}/{slug}.git")
        self.project.git("remote", "add", name, f"git@{HOST}:{slug}.git")

    def git(self, *arguments, slug=REPOSITORY):
        identity = ("-c", "user.name=GitHub", "-c", f"user.email=noreply@{HOST}")
        return self.project.git(f"--git-dir={self.folder}/{slug}.git", *identity, *arguments).strip()

    @property
    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    @property
    def pull(self):
        """The latest."""
        return self.state["pulls"][-1]

    def set(self, **values):
        with Locked(self.folder) as server:
            server.state.update(values)

    def fail(self, command, text="", code=1):
        """`*` is every command. Without a text, it works again."""
        self.set(failures={command: [text, code]} if text else {})

    def looked(self, times=2):
        """Waits for more looks at a pull request. After two, the first has had all its effects."""
        before = self.state["calls"].count("pr view")
        eventually(lambda: self.state["calls"].count("pr view") >= before + times, "gh pr view")

    def add_issue(self, title, body="", labels=(), state="OPEN"):
        with Locked(self.folder) as server:
            number = len(server.state["issues"]) + 1
            issue = {"number": number, "title": title, "body": body, "state": state, "comments": []}
            issue |= {"url": f"{server.url}/issues/{number}", "author": {"login": "visitor"}}
            server.state["issues"].append(issue | {"labels": [{"name": name} for name in labels]})

    def open_by_hand(self, branch, source=REPOSITORY, **fields):
        with Locked(self.folder) as server:
            return server.add_pull(source, branch, "main", **fields)["number"]

    def change(self, **fields):
        """Of the latest pull request, as are the next two."""
        with Locked(self.folder) as server:
            server.state["pulls"][-1].update(fields)

    def report(self, *checks, log=None):
        """The checks of its head commit, and the log of job 1."""
        with Locked(self.folder) as server:
            server.follow(pull := server.state["pulls"][-1])
            server.state["checks"][pull["headRefOid"]] = checks
            server.state["logs"] = {} if log is None else {"1": log}

    def merge(self, squash=False):
        """And deletes its branch."""
        with Locked(self.folder) as server:
            server.follow(pull := server.state["pulls"][-1])
            base, head = pull["baseRefName"], pull["headRefOid"]
            tree = self.git("merge-tree", "--write-tree", base, head)
            parents = ["-p", base, *([] if squash else ["-p", head])]
            commit = self.git("commit-tree", *parents, "-m", f"{pull['title']} (#{pull['number']})", tree)
            self.git("update-ref", f"refs/heads/{base}", commit)
            self.git("update-ref", "-d", f"refs/heads/{pull['headRefName']}", slug=pull["source"])
            pull.update(state="MERGED", mergeCommit={"oid": commit})
        return commit


def hears(human, words):
    """The next news with these words."""
    while words not in (news := human.hears("parallel/ready"))["text"]:
        pass
    return news
