"""Worktree tasks and their board."""

from tests.isolation.test_arena import contenders, edit
from tests.support.project import rows, set_row
from tests.support.worktrees import WorktreeTask

VERSIONS = ["neovim"]
PLAN = "## To do\n\n- [ ] Cache\n\tOne\n\tTwo\n"
CLIENTS = "luaeval('#vim.lsp.get_clients()')"


def test_a_task_goes_from_the_board_through_a_tab_of_its_own_to_a_merge(project, nvim):
    task = WorktreeTask(project, "Fix the total").set_row(1, 5)
    WorktreeTask(project, "Try a cache").set_row(9, 1).done()
    nvim.parallel("tasks")
    nvim.matches(r"Needs you.*\n.*try-a-cache.*\n.*Working.*\n.*fix-the-total")
    nvim.enter_on("try-a-cache")
    nvim.pick("Snooze")
    nvim.pick("An hour")
    nvim.matches(r"Snoozed  1\n.*try-a-cache.*until")

    nvim.parallel("open")
    nvim.pick("fix-the-total")
    nvim.has("[tabpagenr(), getcwd()]", [2, str(task.folder)])
    nvim.keys(":edit app.py<CR>")
    nvim.sees("row_001 = 5", "Revert", "┃")
    nvim.keys("5GA # mine<Esc>")
    nvim.settle()
    assert "unsaved" in task.agent.call("edit_file", **set_row(4, 1))
    task.agent.call("edit_file", **set_row(12, 2))
    both = rows(20, r1=5, r4="0 # mine", r12=2)
    nvim.holds(both)
    nvim.keys(":write<CR>")
    task.done()
    nvim.keys("gt")
    nvim.matches(r"Needs you.*\n.*fix-the-total")
    nvim.keys("gt")

    nvim.parallel("finish")
    nvim.sees("Merges cleanly into main", ". Diff, Merge, Squash")
    nvim.keys(".")
    nvim.pick("Merge")
    nvim.has(f"[tabpagenr(), {CLIENTS}]", [1, 1])
    nvim.has("getbufline(1, 1, '$')", both.splitlines())
    nvim.has("tabpagenr('$')", 1)
    nvim.sees("Merged fix-the-total into main")


def test_an_arena_is_one_piece_of_news_and_its_merge_closes_the_losers_diff(project, nvim):
    project.agent("Paint it").begin("run_command", command="touch paint")
    agents = contenders(project, "arena1-big", "arena1-small")
    nvim.parallel("arena --model=big,small Fix the total")
    for value, agent in enumerate(agents, 1):
        edit(agent, 1, value)
        agent.finish()
    nvim.told("All contenders of arena 1 have ended")
    nvim.parallel("tasks")
    nvim.sees("Needs you", "▸ New task in a worktree")
    nvim.parallel("open arena1-big")
    nvim.has(f"[tabpagenr(), {CLIENTS}]", [2, 2])
    nvim.settle()
    nvim.keys("gt")

    nvim.parallel("arenas diff arena1-big arena1-small")
    nvim.sees("+row_001 = 1", "<CR> open", without="c comment")
    nvim.keys("/row_001<CR>c")
    nvim.told("This diff is only for reading.")
    nvim.parallel("diff arena1-small")
    nvim.sees("+row_001 = 2", "c comment · S send · a ask · K keep")
    nvim.parallel("arenas merge arena1-big")
    nvim.pick("Merge it")
    nvim.sees("Merged arena1-big into main", "keeps the results", without="+row_001")
    assert "ready" not in nvim.lua("return require('parallel.status').text()")
    messages = nvim.value("execute('messages')")
    assert (messages.count("is done"), messages.count("wants to run")) == (0, 1)


def test_a_page_is_sent_whole_or_emptied_and_can_be_cancelled(project, nvim):
    project.write("KANBAN.md", PLAN)
    longer, emptied = f"{PLAN}\tThree\n", "## To do\n\n- [ ] Cache\n"
    for keys, plan in {"x:w<CR>:q!<CR>": PLAN, "GoThree<C-S>": longer, "dG:wq<CR>": emptied}.items():
        nvim.parallel("kanban describe Cache")
        nvim.sees("Description", "One\nTwo", ":q! cancels")
        nvim.keys(keys)
        nvim.sees_no(":q! cancels")
        nvim.saves("KANBAN.md", plan)


def test_work_in_doubt_is_merged_only_after_a_question(project, nvim):
    project.commit({f"note{number}.txt": "text\n" for number in range(4)})
    task = WorktreeTask(project, "Fix the total").set_row(1, 5).done()
    for note in task.folder.glob("note*"):
        note.unlink()
    nvim.parallel("finish")
    for answer in ("Cancel", "Go on"):
        nvim.sees("Most of its files are gone")
        nvim.keys(".")
        nvim.pick("Merge")
        nvim.sees("Take fix-the-total as it stands?")
        assert project.read("note0.txt") == "text\n"
        nvim.pick(answer)
    nvim.saves("app.py", rows(20, r1=5))
