"""The canvas and the notepad."""

from tests.support.project import eventually


def test_a_canvas_stays_live_and_a_selected_passage_reaches_its_writer(project, nvim, agent):
    agent.call("write_file", path="plan.md", content="# Plan\n\nFirst **this**.\n")
    nvim.parallel("canvas")
    nvim.sees("plan.md by Rates (a1)", "First this.")
    agent.call("edit_file", path="plan.md", old_string="**this**.", new_string="**this**.\nThen that.")
    nvim.sees("Then that.")
    nvim.keys("3GVj:Parallel passage Why?<CR>")
    nvim.told("Sent to Rates")
    eventually(
        lambda: (
            "Why?\n\nThis is about plan.md:3-4:\n> First **this**.\n> Then that." in agent.requests[-1].news
        )
    )

    nvim.parallel("notepad a1")
    nvim.told("Only you see this page")
    nvim.has("expand('%:h:t')", "notes")
    nvim.keys("iMind the tax.<Esc>:w<CR>")
    nvim.parallel("notepad a1 --send")
    nvim.sees("Send the notepad")
    nvim.keys(":wq<CR>")
    nvim.told("The notepad stays")
    eventually(lambda: "Mind the tax." in agent.requests[-1].news)
