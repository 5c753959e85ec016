"""Cards and their tasks, with a real sidecar and real git."""

import json
import re
import signal
from pathlib import Path

from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import PullRequestSeen
from tests.support.neovim import Neovim
from tests.support.project import eventually, program, rows, set_row
from tests.support.worktrees import add_remote

RATES = "- [ ] Raise the rate --model=x\n\tIt is too low.\n\t- [ ] Row 1 is 7\n"
DOCS = "- [ ] Write the docs\n\tdepends: Raise the rate --model=x\n"


def board(backlog="", doing="", review="", done=""):
    lanes = {"Backlog": backlog, "In progress": doing, "Review": review, "Done": f"**Complete**\n{done}"}
    text = "".join(f"## {title}\n\n{cards}\n\n" for title, cards in lanes.items())
    return f"---\n\nkanban-plugin: board\n\n---\n\n{text}\n\n%% kanban:settings\n```\n{{}}\n```\n%%"


def cards(human):
    columns = human.data("/kanban")["columns"]
    return {card["title"]: card for column in columns for card in column["cards"]}


def reaches(human, title, column):
    eventually(lambda: cards(human)[title]["column"] == column, f"{title} to reach {column}")


def row(human, label):
    return next(
        one for lane in human.run("/kanban")["rows"] for one in lane["children"] if label in one["label"]
    )


def set_a_row(agent, number):
    agent.call("read_file", path="app.py")
    agent.call("edit_file", **set_row(number, 7))


def test_a_card_becomes_a_merged_branch(project, arrive):
    def as_saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    issue = {"title": "Rates", "body": "Since May.", "state": "OPEN", "url": "u", "comments": []}
    folder = project.programs(gh=f"echo \"$@\" > ~/asked; echo '{json.dumps(issue)}'")
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    rates = RATES + "\tissue: https://github.com/acme/shop/issues/4\n"
    project.commit({"app.py": rows(5), "KANBAN.md": as_saved(board(rates + DOCS))})
    remote, human, agent = add_remote(project), arrive(), project.model.puppet("Raise the rate --model=x")
    assert (
        'It waits for "Raise the rate --model=x". Add --yes' in project.prl("kanban", "start", "docs").stderr
    )

    started = human.act("Start in a worktree", among=row(human, "Raise"))["data"]
    told = agent.waiting()
    assert "It is too low.\n\nAcceptance criteria:\n- [ ] Row 1 is 7" in told.news
    assert "Since May." in told.news
    assert "write_cards" not in json.dumps(told.body)
    assert (
        (project.home / "asked").read_text().startswith("issue view https://github.com/acme/shop/issues/4 ")
    )
    rates += f"\tbranch: `{started['branch']}`\n"
    assert project.read("KANBAN.md") == as_saved(board(DOCS, doing=rates))

    agent.begin("ask_user", question="Seven?", options=["Yes", "No"], recommended="No")
    eventually(lambda: cards(human)["Raise the rate --model=x"]["needsInput"])
    human.act("Answer", among=row(human, "Raise"))
    human.act("Yes")
    project.write("KANBAN.md", project.read("KANBAN.md").replace("] Raise the rate --model=x", "] Rates"))
    set_a_row(agent, 1)
    agent.call("read_file", path="KANBAN.md")
    agent.call("edit_file", path="KANBAN.md", old_string="[ ] Row 1", new_string="[x] Row 1")
    agent.finish()
    reaches(human, "Rates", "Review")
    assert Path(started["worktree"], "KANBAN.md").read_bytes().count(b"[x]") == 0

    project.run("finish", started["task"], "--push")
    assert remote("show", f"{started['branch']}:app.py") == rows(5, r1=7)
    project.end_sidecar(signal.SIGKILL)
    project.run("finish", started["task"], "--merge")
    rates = rates.replace("[ ]", "[x]").replace("Raise the rate --model=x", "Rates")
    eventually(lambda: project.read("KANBAN.md") == as_saved(board(DOCS, done=rates)))
    assert project.git("show", "main:app.py") == rows(5, r1=7)
    assert project.git("status", "--porcelain") == " M KANBAN.md\n"


def test_a_shared_tasks_card_only_moves_forward_and_is_done_once_committed(project, arrive):
    project.commit({"app.py": rows(9), "KANBAN.md": board("- [ ] One\n- [ ] Two\n- [ ] Three\n")})
    human, agents = arrive(), [project.model.puppet(title) for title in ("One", "Two", "Three")]
    for number, title in enumerate(("One", "Two", "Three")):
        human.text(f"/kanban start {title}")
        set_a_row(agents[number], number * 3)
    assert "It has a task: a1 is working." in human.run("/kanban start One")["body"]
    project.write("KANBAN.md", project.read("KANBAN.md").replace("] One", "] First"))
    human.text("/kanban archive Two")
    for agent in agents:
        agent.finish()
    reaches(human, "First", "Review")
    reaches(human, "Three", "Review")
    project.ended("a2")

    human.text("/undo a3")
    human.text("/commit a2")
    eventually(lambda: "- [x] Two" in project.read("KANBAN.md"))
    human.text("/kanban move First Backlog")
    assert cards(human)["First"]["state"] == "a1 has finished"
    project.git("commit", "--quiet", "--message=By hand", "app.py")
    reaches(human, "First", "Done")
    assert [card["column"] for card in cards(human).values()] == ["Review", "Done", "Archive"]


def test_a_card_catches_up_with_what_its_pull_request_did_before_a_restart(project):
    project.commit({"app.py": rows(5), "KANBAN.md": board("- [ ] One\n")})
    agent = project.model.puppet("One")
    task = project.data("kanban", "start", "--worktree", "one")["task"]
    agent.waiting()
    card = "- [ ] One\n\tbranch: `parallel/one`\n"
    for state, wanted in (("open", board(review=card)), ("merged", board(done=card.replace("[ ]", "[x]")))):
        project.end_sidecar()
        journal = Journal(project.state / "journal.sqlite")
        journal.record(PullRequestSeen(worktree=task, number=3, url="u", state=state))
        journal.close()
        project.run("status")
        eventually(
            lambda wanted=wanted: project.read("KANBAN.md") == wanted, f"the card of one that is {state}"
        )


def test_cards_are_edited_by_title_by_dialog_and_by_actions_that_were_drawn_before_an_edit(project, arrive):
    human = arrive()
    assert "no plan yet" in human.text("/kanban")
    for line in (
        "add Sync engine",
        "add --to=in progress Go to review\nIn two steps.",
        "item sync engine Retries",
        "depends Go to review sync",
        "issue Go to review 12",
        "move go to review to backlog",
        "rename Sync engine --yes Sync",
    ):
        human.text(f"/kanban {line}")
    sync = "- [ ] --yes Sync\n\t- [ ] Retries\n"
    go = "- [ ] Go to review\n\tIn two steps.\n\tdepends: --yes Sync\n\tissue: #12\n"
    assert project.read("KANBAN.md") == board(sync + go).replace("{}", '{"kanban-plugin":"board"}')
    assert "in a circle" in human.failure("/kanban depends --yes Sync Go to review")
    assert "already" in human.failure("/kanban add go to REVIEW")
    assert 'no card "ghost"' in human.failure("/kanban start ghost")
    assert 'no column "Later"' in human.failure("/kanban move Go to review Later")

    drawn, gone = row(human, "Sync"), row(human, "Go to")
    project.write("KANBAN.md", board("- [ ] New\n", review=sync.replace("\t", "\t- [ ] First\n\t")))
    human.act("Tick", among=drawn["children"][0])
    human.act("Describe", among=drawn)
    human.reply("Line one\nLine two")
    human.act("Move", among=drawn)
    human.reply(human.choices[1])
    assert "renamed, copied or removed" in human.failure(gone["actions"][-2]["command"])
    human.run("/kanban remove new")
    human.reply("yes")
    sync = "- [ ] --yes Sync\n\tLine one\n\tLine two\n\t- [ ] First\n\t- [x] Retries\n"
    assert project.read("KANBAN.md") == board(doing=sync)
    assert "Line two" in human.text("/kanban show sync")

    planner = project.model.puppet("Work offline")
    human.text("/kanban plan Work offline")
    assert "- --yes Sync" in planner.waiting().news
    queue = {"title": "Queue", "description": "In q.py.", "checklist": ["Kept"], "depends_on": ["Store"]}
    assert '"Store" is not the title of one card' in planner.call("write_cards", cards=[queue])
    assert "in a circle" in planner.call(
        "write_cards", cards=[queue, {"title": "Store", "depends_on": ["Queue"]}]
    )
    planner.call("write_cards", cards=[{"title": "Store"}, queue])
    added = "- [ ] Store\n- [ ] Queue\n\tIn q.py.\n\t- [ ] Kept\n\tdepends: Store\n"
    assert project.read("KANBAN.md") == board(added, doing=sync)
    planner.finish()
    project.ended("a1")
    human.text("/undo a1")
    assert project.read("KANBAN.md") == board(doing=sync)


def test_a_lens_starts_a_card_shows_its_need_and_the_move_waits_for_unsaved_typing(project):
    project.commit({"app.py": rows(5), "KANBAN.md": board("- [ ] One\n- [ ] Two\n")})
    nvim, agent = Neovim(project, program("nvim", "neovim"), "KANBAN.md"), project.model.puppet("Two")
    project.run("status")
    nvim.sees("Start task")
    nvim.keys("/Two<CR>:lua vim.lsp.codelens.run()<CR>")
    nvim.pick("Start task")
    agent.begin("ask_user", question="Seven?", options=["Yes", "No"], recommended="No")
    nvim.sees("a1 needs input")
    (card,) = re.findall(r"- \[ \] Two \^\w+\n", project.read("KANBAN.md"))
    nvim.holds(board("- [ ] One\n", doing=card) + "\n", "KANBAN.md")

    nvim.keys("/Two<CR>iPart <Esc>")
    nvim.sees("Part Two")
    nvim.settle()
    project.run("answer", str(project.prompt()["id"]), "Yes")
    agent.finish()
    eventually(lambda: "it moves later: KANBAN.md has unsaved changes" in project.run("kanban"))
    assert "Save it first" in project.prl("kanban", "archive", "Two").stderr
    assert project.read("KANBAN.md") == board("- [ ] One\n", doing=card)
    nvim.keys(":write<CR>")
    nvim.holds(board("- [ ] One\n", review=card.replace("Two", "Part Two")) + "\n", "KANBAN.md")
    nvim.sees("a1 has finished")


def test_edits_to_the_plan_that_an_agent_has_committed_do_not_block_its_merge(project, arrive):
    project.commit({"app.py": rows(5), "KANBAN.md": board(RATES)})
    human, agent = arrive(), project.model.puppet("Raise the rate")
    assert 'no column "later"' in human.failure("/kanban move Raise later")
    started = human.data("/kanban start Raise --worktree")
    set_a_row(agent, 1)
    agent.call("read_file", path="KANBAN.md")
    agent.call("edit_file", path="KANBAN.md", old_string="[ ] Row 1", new_string="[x] Row 1")
    project.git("-C", started["worktree"], "commit", "--quiet", "--all", "--message=Work")
    agent.finish()
    reaches(human, "Raise the rate --model=x", "Review")
    human.text("/finish --merge")
    done = RATES.replace("[ ]", "[x]") + f"\tbranch: `{started['branch']}`\n"
    eventually(lambda: project.read("KANBAN.md") == board(done=done))
    assert project.git("show", "main:app.py") == rows(5, r1=7)
