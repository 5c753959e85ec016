"""Writes docs/images/neovim*.png: real Neovim on the demo's project, with the scripted model."""

import contextlib
import html
import itertools
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from parallel_sidecar.terminal.demo import script
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.neovim import Neovim, scroll
from tests.support.project import CHECKOUT, Project, eventually, program
from tests.support.review import say, stop
from tests.support.vscode_window import BROWSER_FLAGS

SAMPLE = Path(script.__file__).parent / "sample"
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
TASKS = {
    "API": "Let quote() take a coupon. SAVE10 takes 10% off.",
    "Client": "Show the discount on the receipt.",
    "Tests": "Test coupons in the API and on the receipt.",
}
SETUP = """
set termguicolors number signcolumn=yes noruler noshowcmd shortmess+=F
colorscheme habamax
hi! link WinBar Normal | hi! link WinBarNC Normal | hi LspCodeLens guifg=#808080
hi StatusLine guibg=#3a3a3a guifg=#d0d0d0 | hi StatusLineNC guibg=#303030 guifg=#9e9e9e
hi VertSplit guibg=NONE guifg=#444444 | hi Comment guifg=#8a8a8a
let &statusline = " %t %m%=%{v:lua.require'parallel.status'.text()} "
"""


class ColouredNeovim(Neovim):
    """Keeps each cell's highlight and the cursor too."""

    columns, lines = 153, 46

    def __init__(self, *arguments):
        self._styles, self._colours, self._cursor = {0: {}}, (0, 0), (0, 0)
        self._looks = [[0] * self.columns for _ in range(self.lines)]
        super().__init__(*arguments)

    def page(self):
        self.screen()
        cells = "".join(
            itertools.starmap(self._cell, itertools.product(range(self.lines), range(self.columns)))
        )
        return f"""<body style="margin: {MARGIN}px; background: #{self._colours[1]:06x}; display: grid;
            grid: repeat({self.lines}, {CELL_HEIGHT}px) / repeat({self.columns}, {CELL_WIDTH}px);
            font: 15px/{CELL_HEIGHT}px 'DejaVu Sans Mono', monospace; white-space: pre">{cells}"""

    def cells(self, front, back):
        """Each cell's character, and whether it has these colours."""
        self.screen()
        fitting = {
            n for n, s in self._styles.items() if (s.get("foreground"), s.get("background")) == (front, back)
        }
        rows = zip(self._grid, self._looks, strict=True)
        return [[(text, look in fitting) for text, look in zip(*row, strict=True)] for row in rows]

    def _cell(self, row, column):
        style = self._styles[self._looks[row][column]]
        colours = style.get("foreground", self._colours[0]), style.get("background", self._colours[1])
        front, back = reversed(colours) if style.get("reverse") else colours
        css = f"color: #{front:06x}; background: #{back:06x};" + "font-weight: bold;" * style.get("bold", 0)
        css += "box-shadow: inset 2px 0 #fff;" * ((row, column) == self._cursor)
        return f'<span style="{css}">{html.escape(self._grid[row][column])}</span>'

    def _draw(self, name, call):
        super()._draw(name, call)
        if name == "hl_attr_define":
            self._styles[call[0]] = call[1]
        elif name == "default_colors_set":
            self._colours = call[:2]
        elif name == "grid_cursor_goto":
            self._cursor = tuple(call[1:3])
        elif name == "grid_clear":
            self._looks = [[0] * self.columns for _ in range(self.lines)]
        elif name == "grid_scroll":
            scroll(self._looks, *call[1:6])
        elif name == "grid_line":
            self._paint(*call[1:4])

    def _paint(self, row, column, cells):
        look = 0
        for _, *rest in cells:
            look = rest[0] if rest else look
            for _ in range(rest[1] if len(rest) > 1 else 1):
                self._looks[row][column] = look
                column += 1


class SmallNeovim(ColouredNeovim):
    columns, lines = 100, 24


class MediumNeovim(ColouredNeovim):
    columns, lines = 140, 36


def edit(puppet, reason, path, old, new):
    call = "edit_file", {"path": path, "old_string": old, "new_string": new}
    puppet.respond(completion(reason, [call], tokens_in=3200))
    puppet.waiting()


def add_coupons(api):
    edit(api, "", "api.py", "3900}\n", '3900}\nCOUPONS = {"SAVE10": 10}\n')
    edit(
        api,
        "Amounts are whole cents, so the discount rounds down.",
        "api.py",
        'def quote(items):\n    return {"items": list(items), "total": total(items)}\n',
        "def quote(items, coupon=None):\n    full = total(items)\n"
        "    discount = full * COUPONS.get(coupon, 0) // 100\n"
        '    return {"discount": discount, "total": full - discount}\n',
    )


def start(project, kind):
    project.commit({file.name: file.read_text() for file in SAMPLE.glob("*.py")})
    nvim = kind(project, program("nvim", "neovim"), "api.py")
    nvim.call("nvim_exec2", SETUP, {})
    return nvim


def team(project):
    nvim = start(project, ColouredNeovim)
    api, client, tests = (nvim.agent(task, name, reads="api.py") for name, task in TASKS.items())
    nvim.keys('/def catalogue<CR>:nohlsearch<CR>o"""Every item we sell, in"""<Left><Left><Left>')
    nvim.sees("we sell")

    add_coupons(api)
    api.call("post_note", to="all", content="quote() now also returns 'discount', in cents.")
    api.finish("quote() takes a coupon and reports the discount.")
    project.ended("a1")
    client.call("read_file", path="api.py")
    label = 'def label(coupon):\n    return f"{coupon}: {COUPONS[coupon]}% off"\n\n\ndef total('
    edit(client, "The receipt needs a name for each coupon.", "api.py", "def total(", label)
    client.call("update_status", status="Adding the saving to receipt()")
    tests.begin("run_command", command="python3 -m unittest")
    project.prompt()

    nvim.keys("<Esc>")
    for command, sign in (("", "Needs you"), ("timeline", "s steer · r raw")):
        nvim.parallel(command)
        nvim.sees(sign)
    nvim.keys(
        ":vertical resize 68<CR>Gzb<C-W>t:resize 26<CR>gg/we sell<CR>:nohlsearch<CR>$hhi alphabetical ord"
    )
    nvim.sees("alphabetical ord")
    eventually(lambda: nvim.screen().count("Keep") == 3, "the lenses")
    return nvim


def tour(project):
    nvim = start(project, MediumNeovim)
    api = nvim.agent(TASKS["API"], "API", reads="api.py")
    client = nvim.agent(TASKS["Client"], "Client", reads="client.py")
    add_coupons(api)
    old = "    return f\"Total: {money(quote['total'])}\"\n"
    edit(client, "", "client.py", old, f"    print(\"Saved\", money(quote['discount']))\n{old}")
    stops = [
        stop("Coupons are a table of percentages", 4, "api.py", label="Data"),
        stop("quote() takes a coupon and drops 'items'", 15, "api.py", label="Contract", tone="risk"),
        stop("The receipt shows the saving", 12, "client.py", label="Caller", tone="important"),
    ]
    stops[1]["locations"][0]["endLine"] = 18
    stops[1] |= {
        "explanation": "The discount is rounded down to whole cents, and comes back as `discount`. "
        "An unknown coupon takes nothing off.",
        "whyItMatters": "The answer no longer has `items`, so a caller that reads it will fail.",
        "questions": ["Does anything still read 'items'?"],
    }
    nvim.parallel("tour")
    say(project, {"stops": stops})
    nvim.told("The tour is ready")
    nvim.parallel("walk")
    nvim.sees("1 of 3")
    nvim.keys("n:echo<CR>")
    nvim.sees("2 of 3", "Keep")
    return nvim


def wizard(project):
    for name in ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY"):
        del project.env[name]
    nvim = start(project, SmallNeovim)
    nvim.parallel(f"task {TASKS['API']}")
    nvim.pick("English")
    nvim.sees("Custom endpoint", "Type number")
    return nvim


def shoot(browser, nvim, file):
    size = {"width": nvim.columns * CELL_WIDTH + 2 * MARGIN, "height": nvim.lines * CELL_HEIGHT + 2 * MARGIN}
    page = browser.new_page(viewport=size)
    page.set_content(nvim.page())
    page.screenshot(path=file)


def main():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=BROWSER_FLAGS)
        for name, stage in {"neovim": team, "neovim-tour": tour, "neovim-wizard": wizard}.items():
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.closing(Project(Path(folder))) as project,
            ):
                shoot(browser, stage(project), CHECKOUT / f"docs/images/{name}.png")


if __name__ == "__main__":
    main()
