"""The code, as a camera sees it in a terminal and in Neovim. tests/vscode/test_phone.py has VS Code."""

from tests.screenshots.neovim import SmallNeovim
from tests.support.phone import scan_cells
from tests.support.project import eventually, program
from tests.support.terminal import Terminal

TUNNEL = "https://my-laptop.tail1234.example.test"


def cells_of(terminal):
    screen = terminal.screen
    rows = [[screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines)]
    return [[(cell.data, (cell.fg, cell.bg) == ("000000", "ffffff")) for cell in row] for row in rows]


def test_the_code_can_be_scanned_from_prl_the_hub_and_neovim(project, human):
    link = human.data(f"/phone {TUNNEL}")["link"]
    assert "█" not in project.run("phone"), "A pipe gets the link alone"
    once, hub = Terminal(project, "prl", "phone", size=(80, 24)), Terminal(project, "prl", size=(80, 30))
    assert once.ended() == 0
    assert scan_cells(cells_of(once)) == link

    hub.sees("the shop")
    hub.type("/phone\r")
    eventually(lambda: scan_cells(cells_of(hub)) == link, "the code in the hub")

    nvim = SmallNeovim(project, program("nvim", "neovim"))
    nvim.parallel("phone")
    nvim.sees("█")
    for background in ("dark", "light"):
        nvim.call(
            "nvim_command", f"set termguicolors background={background} | colorscheme lunaperche | redraw"
        )
        eventually(lambda: scan_cells(nvim.cells(0x000000, 0xFFFFFF)) == link, "the code in Neovim")
