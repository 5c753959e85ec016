import pytest

from tests.support.project import eventually, rows, set_row

VERSIONS = ["neovim-0.11"]


def test_hunks_have_signs_and_hovers_and_can_be_visited_compared_and_kept(project, nvim, agent):
    agent.call("edit_file", **set_row(9, 7))
    project.agent("Add a file").call("write_file", path="new.py", content="fresh = 1\n")
    nvim.sees("┃ row_009 = 7")
    nvim.parallel("next")
    nvim.reaches("app.py", 10)
    nvim.keys("K")
    nvim.sees("Task: Raise the rate")

    nvim.parallel("compare")
    nvim.sees("HEAD", "row_009 = 0")
    nvim.has("&diff", 1)
    nvim.keys("q")
    nvim.sees_no("HEAD")
    nvim.has("&diff", 0)

    nvim.parallel("next")
    nvim.sees("┃ fresh = 1")
    signs = "vim.api.nvim_buf_get_extmarks(vim.fn.bufnr(...), -1, 0, -1, { type = 'sign', details = true })"
    colour = f"return vim.tbl_get({signs}, 1, 4, 'sign_hl_group')"
    eventually(lambda: nvim.lua(colour, "app.py") == "ParallelAgent1")
    eventually(lambda: nvim.lua(colour, "new.py") == "ParallelAgent2")

    nvim.parallel("changes")
    nvim.sees("app.py|10| row_009 = 7  Rates (a1)", "new.py|1|")
    nvim.keys("<CR>:%Parallel keep<CR>")
    nvim.sees("Rates (a1), kept", "row_008 = 0", without="┃ row_009")


def test_the_view_follows_an_agent_until_the_human_types(nvim, agent):
    nvim.parallel("follow a1")
    nvim.has("v:lua.require'parallel.status'.text()", "1 working, following a1")
    agent.call("write_file", path="new.py", content=rows(5))
    nvim.has("expand('%:t')", "new.py")
    agent.call("edit_file", **set_row(9, 7))
    nvim.reaches("app.py", 10)
    nvim.sees("row_009 = 7")
    nvim.settle()  # A change in the midst of a delivery is not taken for the human's.
    nvim.keys("ggA # mine<Esc>")
    nvim.has("v:lua.require'parallel.status'.text()", "1 working")
    agent.call("edit_file", **set_row(15, 7))
    nvim.sees("row_015 = 7")
    nvim.reaches("app.py", 1)


@pytest.fixture
def clash(nvim, agent):
    """The human has typed on a line that had just changed on disk. A selection held the edit back."""
    nvim.keys("10G$v")
    nvim.sees("VISUAL")
    agent.call("edit_file", **set_row(9, 7))
    nvim.keys("c5<Esc>")
    nvim.sees("E row_009 = 5")


@pytest.mark.usefixtures("clash")
def test_a_conflict_can_be_listed_compared_told_and_kept(nvim, agent):
    nvim.parallel("conflicts")
    nvim.sees("app.py|10 error|")
    nvim.keys(":cclose<CR>gra")
    nvim.pick("Compare the two")
    nvim.sees("with the change by", "row_009 = 7")
    nvim.keys("q")
    nvim.sees_no("with the change by")

    nvim.keys("gra")
    nvim.pick("Tell the agent")
    nvim.answer("Message to a1", "five is right")
    assert "five is right" in agent.interrupted().news

    nvim.keys("gra")
    nvim.pick("Keep the current text")
    nvim.sees("row_009 = 5", without="E row_009")
    nvim.keys(":write<CR>")
    nvim.saves("app.py", rows(20, r9=5))


@pytest.mark.usefixtures("clash")
def test_taking_the_refused_version_puts_it_in_the_buffer(nvim):
    nvim.keys("gra")
    nvim.pick("Take the refused version")
    nvim.holds(rows(20, r9=7))
    nvim.sees("row_009 = 7", without="E row_009")
