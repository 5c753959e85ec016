"""The mind map as an outline."""

VERSIONS = ["neovim"]


def test_the_outline_is_edited_with_keys_folds_and_leads_to_the_code(project, nvim):
    nvim.parallel("map add Shop")
    nvim.told("Added")
    nvim.parallel("map")
    nvim.sees("• Shop")
    nvim.keys("2Ga")
    nvim.answer("Under", "Cart")
    nvim.sees("▾ Shop", "  • Cart")
    nvim.has("line('.')", 3)
    nvim.keys("<Tab>")
    nvim.sees("▸ Shop", without="• Cart")
    nvim.parallel("map link n2 app.py:7")
    nvim.told("Linked")
    nvim.keys("zR")
    nvim.sees("  ▾ Cart", "→ app.py:7")
    nvim.keys("3Gd")
    nvim.sees("• Shop", without="▾ Cart")
    nvim.keys("u")
    nvim.sees("  ▾ Cart")
    nvim.keys("3Gc")
    nvim.reaches("app.py", 7)
