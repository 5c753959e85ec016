"""Publishing ideas, with real git and a bare remote. The participants, gh and glab are scripted."""

import pytest

from parallel_sidecar.deliberation.transports.header import with_transport
from tests.support.deck import ACCEPT, BLOCK, FINDING, IDEA, SLUG, Panel, document
from tests.support.gh import GitHub, hears
from tests.support.glab import GitLab
from tests.support.project import KEY, eventually, rows

PUBLISH = f"/deck publish {SLUG}"
RULES = "parley-deck/COOPERATION.md"
ODD = 'a "b" é.txt'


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

    github.fail("*", "HTTP 503")
    assert panel.answer(human)["phase"] == "complete"
    assert "gh failed: HTTP 503" in hears(human, "was not published")["text"]
    github.fail("*")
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


def test_nothing_leaves_unapproved_or_unchecked_and_a_failure_can_be_taken_up_again(project, github, arrive):
    for name in ("consensus.md", "round-01/bob.md"):
        (project.root / IDEA / name).unlink()
    project.write(f"{IDEA}/00-prompt.md", prompt("round-01"))
    project.write(".git/info/exclude", "*.log\n")
    for name in (".env", "id_rsa", "raw.log", ODD):
        project.write(f"{IDEA}/{name}", KEY)
    (project.root / IDEA / "link.md").symlink_to(project.root / "app.py")
    human = arrive()
    assert "Add --yes" in arrive(steps=False).failure(PUBLISH)
    human.run(PUBLISH)
    assert "Cancelled" in human.reply("no")["text"]
    assert github.state["calls"] == []
    assert "A provider key is in" in human.failure(f"{PUBLISH} --yes")
    assert github.git("branch") == "* main"

    project.write(f"{IDEA}/{ODD}", b"\0\xff")
    before = project.git("status", "--short", "--untracked-files=all")
    github.set(has_drafts=False)
    github.fail("pr edit", "HTTP 502")
    assert "gh failed: HTTP 502" in human.failure(PUBLISH)
    github.fail("*")
    tip = github.git("rev-parse", f"idea/{SLUG}")
    project.git("update-ref", "-d", f"refs/parallel-deck/{SLUG}")
    human.text(PUBLISH)
    (pull,) = github.state["pulls"]
    assert (labels(pull), pull["headRefOid"]) == (["idea", "phase:round-01"], tip)
    sent = github.git("diff", "--name-only", "-z", "main", tip).split("\0")[:-1]
    assert sent == [RULES, f"{IDEA}/00-prompt.md", f"{IDEA}/{ODD}"]
    assert project.git("status", "--short", "--untracked-files=all") == before

    github.add_remote("elsewhere", "other/shop")
    project.git("config", "remote.pushDefault", "elsewhere")
    assert "elsewhere" in human.run(PUBLISH)["body"]
    project.write(f"{IDEA}/00-prompt.md", prompt("round-01\ntransport: local-dir"))
    assert "That is set in" in human.failure(PUBLISH)


def test_another_accounts_pull_request_gets_verdicts_and_keeps_its_work(project, github, arrive):
    github.open_by_hand(f"idea/{SLUG}", author={"login": "a-bot"}, isDraft=True)
    github.git("branch", f"idea/{SLUG}", "main")
    human, clone = arrive(), project.home / "clone"
    assert "no signed FINAL.md" in human.failure(f"{PUBLISH} --merge --yes")
    human.text(f"{PUBLISH} --yes")
    assert (labels(github.pull), github.pull["isDraft"]) == (["idea", "phase:consensus"], True)

    project.git("clone", "--quiet", f"--branch=idea/{SLUG}", f"{github.folder}/acme/shop.git", str(clone))
    (clone / IDEA / "consensus.md").write_text("Theirs")
    (clone / IDEA / "sketch.md").write_text("Also theirs")
    for words in (["add", "."], ["commit", "-qm", "Edit"], ["push", "-q"]):
        project.git("-C", str(clone), "-c", "user.name=Bot", "-c", "user.email=bot@example.invalid", *words)
    settle(project)
    assert f"Someone else has changed {IDEA}/consensus.md" in human.failure(PUBLISH)
    human.text(f"{PUBLISH} --overwrite")
    assert "Slow." in github.git("show", f"idea/{SLUG}:{IDEA}/consensus.md")
    assert github.git("show", f"idea/{SLUG}:{IDEA}/sketch.md") == "Also theirs"
    assert [review["state"] for review in github.pull["reviews"]] == ["CHANGES_REQUESTED", "APPROVED"]
    assert (labels(github.pull), github.pull["isDraft"]) == (["idea", "phase:final"], False)

    github.change(state="CLOSED")
    project.write(f"{IDEA}/later.md", "More")
    assert "It was closed" in human.text(PUBLISH)
    assert "later.md" not in github.git("ls-tree", "-r", f"idea/{SLUG}")


def test_on_gitlab_a_block_is_an_open_thread_without_approval(project, arrive):
    project.commit({"app.py": rows(5)})
    gitlab, human = GitLab(project), arrive()
    blocked_idea(project, "Local-Dir")
    assert "The transport is local-dir" in human.failure(PUBLISH)
    assert "local-dir, github-pr, gitlab-mr" in human.failure("/deck init --transport=svn")
    assert human.data("/deck init --transport gitlab")["transport"] == "gitlab-mr"
    assert project.read(RULES) == "\ufeff# Rules\r\n\r\n**Transport:** `gitlab-mr`\r\n"
    gitlab.program.chmod(0o644)
    assert "This needs glab" in human.failure(f"{PUBLISH} --yes")
    assert gitlab.git("branch") == "* main"
    gitlab.program.chmod(0o755)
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
