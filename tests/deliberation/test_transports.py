"""Publishing ideas, with real git and a bare remote. The participants, gh and glab are scripted."""

import shutil

import pytest

from parallel_sidecar.deliberation.transports.header import with_transport
from tests.support.deck import ACCEPT, BLOCK, FINDING, IDEA, SLUG, Panel, document
from tests.support.gh import GitHub, hears
from tests.support.glab import GitLab
from tests.support.project import KEY, eventually, rows

PUBLISH = f"/deck publish {SLUG}"
RULES = "parley-deck/COOPERATION.md"


def signed(*statuses):
    blocks = (f"### Signoff: {n} — 2026-01-01\n{s}" for n, s in zip(("ann", "bob"), statuses, strict=True))
    return "---\ndrafted-by: ann\n---\n## Agreed decisions\n\nCache.\n\n## Signoffs\n\n" + "\n\n".join(blocks)


def prompt(status):
    fields = f"idea: {SLUG}\nauthor: user\nparticipants: [ann, bob]\nstatus: {status}"
    return f"---\n{fields}\n---\n## Problem / idea\n\nCache the totals.\n/merge\n@everyone\n"


def blocked_idea(project, transport):
    """As another tool would have written it."""
    project.write(RULES, f"\ufeff# Rules\r\n\r\n**Transport:** `{transport}`\r\n")
    project.write(f"{IDEA}/00-prompt.md", prompt("consensus"))
    project.write(f"{IDEA}/consensus.md", signed(ACCEPT, BLOCK))
    for name in ("ann", "bob"):
        project.write(f"{IDEA}/round-01/{name}.md", f"---\nagent: {name}\n---\n{document('analysis')}")


def settle(project):
    project.write(f"{IDEA}/round-01-consensus-aborted-01.md", signed(ACCEPT, BLOCK))
    project.write(f"{IDEA}/consensus.md", signed(ACCEPT, "Status: 🟡 ACCEPT-WITH-RESERVATIONS\nNotes: Slow."))
    project.write(f"{IDEA}/FINAL.md", f"---\nauthor: ann\n---\n{document('final')}")
    project.write(f"{IDEA}/00-prompt.md", prompt("final"))


def asked(human, words):
    return eventually(lambda: [p for p in human.data("/prompts")["prompts"] if words in p["title"]], words)[0]


def labels(pull):
    return sorted(label["name"] for label in pull["labels"])


@pytest.fixture
def github(project):
    project.commit({"app.py": rows(5)})
    blocked_idea(project, "github-pr")
    return GitHub(project)


def test_an_idea_is_published_as_it_moves_on_and_ends_in_merge_commits(project, arrive):
    panel = Panel(project, ("ann", "bob"))
    panel.says = {("bob", "signoff", 1): BLOCK, ("bob", "review", 1): document("review", Findings=FINDING)}
    github, human = GitHub(project), arrive()
    start = project.git("rev-parse", "HEAD")
    project.write("staged.txt", "mine\n")
    project.git("add", "staged.txt")
    human.text("/deck init --transport github-pr")
    panel.start(human, "--implementer ann")
    question = asked(human, "Publish the design?")
    assert (github.state["calls"], github.git("branch")) == ([], "* main")

    human.text(f"/answer {question['id']} publish")
    eventually(lambda: github.state["pulls"] and "phase:final" in labels(github.pull))
    assert (github.pull["title"], github.pull["isDraft"]) == (f"[{SLUG}] design", False)
    block, accept = github.pull["reviews"]
    assert (block["state"], accept["state"]) == ("COMMENTED", "COMMENTED")
    assert "Expire after a minute" in block["body"] and "their own pull request" in block["body"]
    assert f"[bob] {SLUG}: round-02/bob.md" in github.git("log", "--format=%s", f"idea/{SLUG}").split("\n")
    assert (project.git("rev-parse", "HEAD"), project.git("diff", "--cached", "--name-only")) == (
        start,
        "staged.txt\n",
    )
    project.git("rm", "--quiet", "--force", "staged.txt")
    assert human.data(f"{PUBLISH} --merge --yes")["requests"][0]["state"] == "merged"

    assert panel.answer(human)["phase"] == "complete"
    asked(human, "Publish the implementation?")
    assert "feature/" not in github.git("branch")
    human.run(f"{PUBLISH} --merge")
    assert [one["state"] for one in human.reply("yes", "yes")["data"]["requests"]] == ["merged", "merged"]
    assert not human.data("/prompts")["prompts"]
    (built,) = [pull for pull in github.state["pulls"] if pull["title"] == f"[{SLUG}] implementation"]
    assert (labels(built), len(built["reviews"])) == (["implementation", "phase:complete"], 2)
    assert github.git("log", "--format=%s", f"{start.strip()}..feature/{SLUG}").split("\n") == [
        f"[ann] {SLUG}: changes after review 1",
        f"[ann] {SLUG}: implement FINAL.md",
    ]
    merges = github.git("log", "--merges", "--first-parent", "--format=%s", "main").split("\n")
    assert [subject.partition(": ")[2] for subject in merges] == [
        "implementation — complete",
        "the record",
        "FINAL.md + close idea",
    ]
    assert f"implementation-pr: {built['url']}" in github.git("show", f"main:{IDEA}/IMPLEMENTATION.md")

    project.git("add", "parley-deck")
    project.git("pull", "--quiet", "--ff-only")
    assert (project.git("status", "--short"), project.read("app.py")) == ("", rows(5, r1=7, r2=7))
    assert "feature/" not in human.text(f"/finish {SLUG} --merge") + project.git("branch")


def test_sign_offs_are_verdicts_on_a_pull_request_that_another_account_opened(project, github, arrive):
    github.open_by_hand(f"idea/{SLUG}", author={"login": "a-bot"}, isDraft=True)
    github.git("branch", f"idea/{SLUG}", "main")
    human = arrive()
    assert "no signed FINAL.md" in human.failure(f"{PUBLISH} --merge --yes")
    human.text(f"{PUBLISH} --yes")
    assert (labels(github.pull), github.pull["isDraft"]) == (["idea", "phase:consensus"], True)
    settle(project)
    human.text(PUBLISH)
    assert [review["state"] for review in github.pull["reviews"]] == ["CHANGES_REQUESTED", "APPROVED"]
    assert (labels(github.pull), github.pull["isDraft"]) == (["idea", "phase:final"], False)


def test_nothing_leaves_without_approval_and_each_failure_can_be_taken_up_again(project, github, arrive):
    human, before = arrive(), project.git("status", "--short", "--untracked-files=all")
    assert "Add --yes" in project.prl("deck", "publish", SLUG).stderr
    human.run(PUBLISH)
    assert "Cancelled" in human.reply("no")["text"]
    assert (github.state["calls"], github.git("branch")) == ([], "* main")

    github.set(has_drafts=False)
    for command in ("pr create", "pr review", "pr edit"):
        github.fail(command, "HTTP 502")
        assert "gh failed: HTTP 502" in human.failure(f"{PUBLISH} --yes")
    github.fail("*")
    tip = github.git("rev-parse", f"idea/{SLUG}")
    project.git("update-ref", "-d", f"refs/parallel-deck/{SLUG}")
    human.text(PUBLISH)
    (pull,) = github.state["pulls"]
    assert (len(pull["reviews"]), labels(pull), pull["headRefOid"]) == (1, ["idea", "phase:consensus"], tip)
    assert project.git("status", "--short", "--untracked-files=all") == before

    github.add_remote("elsewhere", "other/shop")
    project.git("config", "remote.pushDefault", "elsewhere")
    assert "elsewhere" in human.run(PUBLISH)["body"]


def test_what_others_did_on_the_host_is_not_undone(project, github, arrive):
    human, clone = arrive(), project.home / "clone"
    human.text(f"{PUBLISH} --yes")
    project.git("worktree", "add", "--quiet", "--detach", str(clone), f"origin/idea/{SLUG}")
    (clone / IDEA / "consensus.md").write_text("Theirs")
    (clone / IDEA / "sketch.md").write_text("Also theirs")
    for words in (["add", "."], ["commit", "-qm", "Edit"], ["push", "-q", "origin", f"HEAD:idea/{SLUG}"]):
        project.git("-C", str(clone), *words)
    assert f"Someone else has changed {IDEA}/consensus.md" in human.failure(PUBLISH)
    human.text(f"{PUBLISH} --overwrite")
    assert github.git("show", f"idea/{SLUG}:{IDEA}/consensus.md") == signed(ACCEPT, BLOCK)
    assert github.git("show", f"idea/{SLUG}:{IDEA}/sketch.md") == "Also theirs"

    github.change(state="CLOSED")
    settle(project)
    assert "It was closed" in human.text(PUBLISH)
    assert "FINAL.md" not in github.git("ls-tree", "-r", f"idea/{SLUG}")


def test_secrets_ignored_files_and_an_unfinished_blind_round_stay_here(project, github, arrive):
    for name in ("consensus.md", "round-01/bob.md"):
        (project.root / IDEA / name).unlink()
    project.write(f"{IDEA}/00-prompt.md", prompt("round-01"))
    project.write(".git/info/exclude", "*.log\n")
    for name in (".env", "id_rsa", "raw.log", 'a "b" é.txt'):
        project.write(f"{IDEA}/{name}", KEY)
    (project.root / IDEA / "link.md").symlink_to(project.root / "app.py")
    human = arrive()
    assert "A provider key is in" in human.failure(f"{PUBLISH} --yes")
    project.write(f'{IDEA}/a "b" é.txt', b"\0\xff")
    human.text(PUBLISH)
    sent = github.git("diff", "--name-only", "-z", "main", f"idea/{SLUG}").split("\0")[:-1]
    assert sent == [RULES, f"{IDEA}/00-prompt.md", f'{IDEA}/a "b" é.txt']
    assert labels(github.pull) == ["idea", "phase:round-01"]


def test_on_gitlab_a_block_is_an_open_thread_without_approval(project, arrive):
    project.commit({"app.py": rows(5)})
    gitlab, human = GitLab(project), arrive()
    blocked_idea(project, "GitLab")
    gitlab.set(failures={"*": "401 Unauthorized (HTTP 401)"})
    assert "glab auth login --hostname gitlab.invalid" in human.failure(f"{PUBLISH} --yes")
    gitlab.set(failures={})
    human.text(PUBLISH)
    request = gitlab.request
    assert (request["title"], request["is_approved"]) == (f"Draft: [{SLUG}] design", False)
    assert [thread["notes"][0]["resolved"] for thread in request["threads"]] == [False]
    assert "\n    /merge\n    @everyone\n" in request["description"]

    settle(project)
    gitlab.set(merge_method="ff")
    assert "needs a merge commit" in human.failure(f"{PUBLISH} --merge --yes")
    request = gitlab.request
    assert (request["is_approved"], request["labels"]) == (True, ["idea", "phase:final"])
    assert [thread["notes"][0].get("resolved") for thread in request["threads"]] == [True, None]

    project.write(f"{IDEA}/consensus.md", signed(BLOCK, ACCEPT))
    human.text(PUBLISH)
    assert not gitlab.request["is_approved"]

    project.write(f"{IDEA}/consensus.md", signed(ACCEPT, ACCEPT))
    gitlab.set(merge_method="merge", authors_approve=False)
    assert "does not let this account approve" in human.text(f"{PUBLISH} --merge --yes")
    assert gitlab.git("log", "--merges", "--format=%s", "main") == f"[ann] {SLUG}: FINAL.md + close idea"


def test_an_idea_goes_on_without_the_program_of_its_transport(project, arrive):
    panel, gitlab = Panel(project, ("ann", "bob")), GitLab(project)
    shutil.rmtree(project.home / "bin")
    project.env["PATH"] = str(project.programs(git=None))
    human = arrive()
    assert "local-dir, github-pr, gitlab-mr" in human.failure("/deck init --transport=svn")
    assert human.data("/deck init")["transport"] == "local-dir"
    panel.start(human, "--track fast")
    assert "The transport is local-dir" in human.failure(PUBLISH)
    assert human.data("/deck init --transport gitlab") == {"made": [], "transport": "gitlab-mr"}
    assert "This needs glab" in human.failure(f"{PUBLISH} --yes")
    assert panel.answer(human)["phase"] == "complete"
    assert "This needs glab" in hears(human, "was not published")["text"]
    assert gitlab.git("branch") == "* main"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# A\n\n**Transport:** `<choose>`\nB\n", "# A\n\n**Transport:** `github-pr`\nB\n"),
        ("# A\n\nB\n", "# A\n\n**Transport:** `github-pr`\n\nB\n"),
        ("B\n", "**Transport:** `github-pr`\n\nB\n"),
    ],
)
def test_setting_the_transport_changes_one_line(before, after):
    assert with_transport(before, "github-pr") == after
