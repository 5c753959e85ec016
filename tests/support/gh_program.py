"""A scripted `gh`, run as a program. Its GitHub is a folder: `state.json`, and bare repositories.

The flags and fields are those in the help of gh 2.102.0. It refuses any other as gh does, and one that gh has
but this script does not play with exit code 99.
"""

import fcntl
import json
import os
import subprocess
import sys

HOST = "github.invalid"
_FORMAT = "jq= json= template="
FLAGS = {
    "api": "allow-escape-sequences cache= field= header= hostname= include input= jq= method= paginate "
    "preview= raw-field= silent slurp template= verbose",
    "auth status": f"active hostname= show-token {_FORMAT}",
    "issue list": f"app= assignee= author= label= limit= mention= milestone= repo= search= state= "
    f"type= web {_FORMAT}",
    "issue view": f"comments repo= web {_FORMAT}",
    "label create": "color= description= force repo=",
    "pr create": "assignee= attach= base= body= body-file= draft dry-run editor fill fill-first fill-verbose "
    "head= label= milestone= no-maintainer-edit project= recover= repo= reviewer= template= title= web",
    "pr edit": "add-assignee= add-label= add-project= add-reviewer= attach= base= body= body-file= "
    "milestone= remove-assignee= remove-label= remove-milestone remove-project= remove-reviewer= repo= "
    "title=",
    "pr list": f"app= assignee= author= base= draft head= label= limit= repo= search= state= web {_FORMAT}",
    "pr merge": "admin author-email= auto body= body-file= delete-branch disable-auto match-head-commit= "
    "merge rebase repo= squash subject=",
    "pr ready": "repo= undo",
    "pr review": "approve body= body-file= comment repo= request-changes",
    "pr view": f"comments repo= web {_FORMAT}",
    "repo view": f"branch= web {_FORMAT}",
    "run view": f"attempt= exit-status job= log log-failed repo= verbose web {_FORMAT}",
}
FIELDS = {
    "pr": "additions assignees author autoMergeRequest baseRefName baseRefOid body changedFiles closed "
    "closedAt closingIssuesReferences comments commits createdAt deletions files fullDatabaseId headRefName "
    "headRefOid headRepository headRepositoryOwner id isCrossRepository isDraft labels latestReviews "
    "maintainerCanModify mergeCommit mergeStateStatus mergeable mergedAt mergedBy milestone number "
    "potentialMergeCommit projectCards projectItems reactionGroups reviewDecision reviewRequests reviews "
    "state statusCheckRollup title updatedAt url",
    "issue": "assignees author blockedBy blocking body closed closedAt closedByPullRequestsReferences "
    "comments createdAt id isPinned issueType labels milestone number parent projectCards projectItems "
    "reactionGroups state stateReason subIssues subIssuesSummary title updatedAt url",
    "repo": "defaultBranchRef isFork name nameWithOwner owner parent sshUrl url",  # A part of gh's.
}


class Refusal(Exception):
    def __init__(self, text, code=1):
        self.text, self.code = text, code


def read_line(words):
    size = 1 if words[0] == "api" else 2
    command, rest, flags, operands = " ".join(words[:size]), iter(words[size:]), {}, []
    if command not in FLAGS:
        raise Refusal(f"not scripted: {command}", 99)
    known = FLAGS[command].split()
    for word in rest:
        name, has_value, value = word[2:].partition("=")
        if not word.startswith("-"):
            operands.append(word)
        elif name in ("add-label", "remove-label") and f"{name}=" in known:
            flags.setdefault(name.replace("-", "_"), []).extend(value.split(","))
        elif word.startswith("--") and f"{name}=" in known:
            flags[name.replace("-", "_")] = value if has_value else next(rest)
        elif word[2:] in known:
            flags[name.replace("-", "_")] = True
        else:
            raise Refusal(f"unknown flag: {word.partition('=')[0]}")
    for field in flags["json"].split(",") if "json" in flags else ():
        if field not in FIELDS[words[0]].split():
            raise Refusal(f'Unknown JSON field: "{field}"\nAvailable fields:')
    return command, operands, flags


class Server:
    """A method for each command, whose parameters are the flags that it plays."""

    def __init__(self, folder, state):
        self.folder, self.state, self.url = folder, state, f"https://{HOST}/{state['repository']}"

    def git(self, slug, *words):
        done = subprocess.run(
            ["git", f"--git-dir={self.folder}/{slug}.git", *words], capture_output=True, text=True
        )
        return None if done.returncode else done.stdout.strip()

    def api(self, path, hostname):
        assert (path, hostname) == ("user", HOST)
        return {"login": self.state["user"], "id": 1, "type": "User"}

    def auth_status(self):
        return f"{HOST}\n  ✓ Logged in to {HOST} account {self.state['user']}"

    def repo_view(self, address=None):
        slug = address.removeprefix(f"{HOST}/") if address else self.state["repository"]
        if not os.path.isdir(f"{self.folder}/{slug}.git"):
            raise Refusal(f"GraphQL: Could not resolve to a Repository with the name '{slug}'. (repository)")
        return {"url": f"https://{HOST}/{slug}", "nameWithOwner": slug}

    def issue_list(self, state="open", limit="30", search=""):
        fitting = [one for one in self.state["issues"] if one["state"].lower() == state]
        return [one for one in reversed(fitting) if search in one["title"]][: int(limit)]

    def issue_view(self, number):
        for one in self.state["issues"]:
            if one["number"] == int(number):
                return one
        raise Refusal(f"GraphQL: Could not resolve to an issue or pull request with the number of {number}.")

    def pr_create(self, repo, base, head, title, body_file, draft=False):
        self._require(repo)
        slug, (owner, _, branch) = self.state["repository"], head.rpartition(":")
        source = f"{owner}/{slug.partition('/')[2]}" if owner else slug
        failed = "pull request create failed: GraphQL: {} (createPullRequest)"
        for one in self.state["pulls"]:
            if (one["source"], one["headRefName"], one["state"]) == (source, branch, "OPEN"):
                raise Refusal(
                    f'a pull request for branch "{head}" into branch "{base}" already exists:\n{one["url"]}'
                )
        for where, name, side in ((source, branch, "Head"), (slug, base, "Base")):
            if not self.git(where, "rev-parse", "--verify", f"refs/heads/{name}"):
                raise Refusal(failed.format(f"{side} sha can't be blank, {side} ref must be a branch"))
        if draft and not self.state["has_drafts"]:
            raise Refusal(failed.format("Draft pull requests are not supported in this repository."))
        with open(body_file, encoding="utf-8", newline="") as file:
            return self.add_pull(source, branch, base, title=title, body=file.read(), isDraft=draft)["url"]

    def pr_list(self, repo, head, state="open", limit="30"):
        self._require(repo)
        pulls = [
            p
            for p in self.state["pulls"]
            if p["headRefName"] == head and state in ("all", p["state"].lower())
        ]
        for pull in pulls if state == "all" else ():
            self.follow(pull)
        return pulls[::-1][: int(limit)]

    def label_create(self, name, repo):
        self._require(repo)
        if name in self.state["labels"]:
            raise Refusal(
                f'label with name "{name}" already exists; use `--force` to update its color and description'
            )
        self.state["labels"].append(name)
        return ""

    def pr_edit(self, url, add_label=(), remove_label=()):
        for name in {*add_label, *remove_label} - {*self.state["labels"]}:
            raise Refusal(f"'{name}' not found")
        kept = [one for one in self._pull(url)["labels"] if one["name"] not in (*add_label, *remove_label)]
        self._pull(url)["labels"] = kept + [{"name": name} for name in add_label]
        return url

    def pr_review(self, url, body_file, approve=False, request_changes=False, comment=False):
        assert approve + request_changes + comment == 1
        pull, user = self._pull(url), self.state["user"]
        if not comment and pull["author"]["login"] == user:
            what = "approve" if approve else "request changes on"
            raise Refusal(f"failed to create review: GraphQL: Review Can not {what} your own pull request")
        state = "APPROVED" if approve else "COMMENTED" if comment else "CHANGES_REQUESTED"
        with open(body_file, encoding="utf-8") as file:
            pull["reviews"].append({"author": {"login": user}, "state": state, "body": file.read()})
        return ""

    def pr_merge(self, url, merge, match_head_commit, subject):
        self.follow(pull := self._pull(url))
        if pull["isDraft"] or pull["headRefOid"] != match_head_commit:
            raise Refusal("GraphQL: The pull request is a draft, or its head was modified (mergePullRequest)")
        commit = self.merge(self.state["repository"], pull["baseRefName"], match_head_commit, subject)
        pull.update(state="MERGED", mergeCommit={"oid": commit})
        return ""

    def merge(self, slug, base, head, subject):
        tree = self.git(slug, "merge-tree", "--write-tree", base, head)
        identity = ("-c", "user.name=Host", "-c", "user.email=noreply@example.invalid")
        commit = self.git(slug, *identity, "commit-tree", "-p", base, "-p", head, "-m", subject, tree)
        self.git(slug, "update-ref", f"refs/heads/{base}", commit)
        return commit

    def pr_ready(self, url):
        self._pull(url)["isDraft"] = False
        return ""

    def pr_view(self, url):
        pull = self._pull(url)
        self.follow(pull)
        checks = self.state["checks"].get(pull["headRefOid"], [])
        is_green = all(one.get("conclusion", one.get("state")) == "SUCCESS" for one in checks)
        sides = pull["baseRefName"], pull["headRefOid"]
        if pull["state"] != "OPEN":
            mergeable, status = "UNKNOWN", "UNKNOWN"
        elif self.git(self.state["repository"], "merge-tree", "--write-tree", *sides):
            mergeable, status = "MERGEABLE", "CLEAN" if is_green else "UNSTABLE"
        else:
            mergeable, status = "CONFLICTING", "DIRTY"
        return {"statusCheckRollup": checks, "mergeable": mergeable, "mergeStateStatus": status, **pull}

    def run_view(self, repo, job, log=False, log_failed=False):
        self._require(repo)
        assert log != log_failed
        if (text := self.state["logs"].get(job)) is None:
            raise Refusal("failed to get run log: log not found")
        return "\n".join(f"test\tRun make\t2026-01-01T10:00:00.1234567Z {line}" for line in text.split("\n"))

    def add_pull(self, source, branch, base, **fields):
        number = len(self.state["pulls"]) + 1
        pull = {
            "source": source,
            "number": number,
            "url": f"{self.url}/pull/{number}",
            "title": "By hand",
            "state": "OPEN",
            "isDraft": False,
            "author": {"login": self.state["user"], "is_bot": False},
            "baseRefName": base,
            "headRefName": branch,
            "headRepositoryOwner": {"id": "U_1", "login": source.partition("/")[0]},
            "mergeCommit": None,
            "reviewDecision": "",
            "labels": [],
            "reviews": [],
            **fields,
        }
        self.state["pulls"].append(pull)
        return pull

    def follow(self, pull):
        """An open pull request has what its branch has, under a ref of its own."""
        head = self.git(pull["source"], "rev-parse", f"refs/heads/{pull['headRefName']}")
        if pull["state"] == "OPEN" and head != pull.get("headRefOid"):
            refspec = f"+{head}:refs/pull/{pull['number']}/head"
            self.git(self.state["repository"], "fetch", f"{self.folder}/{pull['source']}.git", refspec)
            pull["headRefOid"] = head

    def _pull(self, url):
        for one in self.state["pulls"]:
            if one["url"] == url:
                return one
        number = url.rpartition("/")[2]
        raise Refusal(f"GraphQL: Could not resolve to a PullRequest with the number of {number}.")

    def _require(self, repo):
        assert repo == f"{HOST}/{self.state['repository']}"


def answer(server, words):
    command, operands, flags = read_line(words)
    server.state["calls"].append(command)
    if failure := server.state["failures"].get(command) or server.state["failures"].get("*"):
        raise Refusal(*failure)
    fields = flags.pop("json", "").split(",")
    try:
        result = getattr(server, command.replace(" ", "_"))(*operands, **flags)
    except TypeError as error:
        raise Refusal(f"not scripted: {error}", 99) from None
    if isinstance(result, str):
        return result
    if fields == [""]:
        return json.dumps(result)
    if isinstance(result, list):
        return json.dumps([{field: one[field] for field in fields} for one in result])
    return json.dumps({field: result[field] for field in fields})


class Locked:
    """The server, whose state is saved at the end."""

    def __init__(self, folder):
        self._folder = folder

    def __enter__(self):
        self._lock = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        with open(f"{self._folder}/state.json") as file:
            self._server = Server(self._folder, json.load(file))
        return self._server

    def __exit__(self, *_):
        with open(f"{self._folder}/next.json", "w") as file:
            json.dump(self._server.state, file)
        os.replace(f"{self._folder}/next.json", f"{self._folder}/state.json")
        os.close(self._lock)


if __name__ == "__main__":
    try:
        with Locked(sys.argv[1]) as github:
            print(answer(github, sys.argv[2:]))
    except Refusal as refusal:
        print(refusal.text, file=sys.stderr)
        sys.exit(refusal.code)
