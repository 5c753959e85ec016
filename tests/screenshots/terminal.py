"""Writes docs/images/hub*.png: the real hub on the demo's project, with the scripted model."""

import html
import tempfile
from pathlib import Path

import pyte
from playwright.sync_api import sync_playwright

from parallel_sidecar.terminal.demo.puppets import completion
from tests.screenshots.neovim import CELL_HEIGHT, CELL_WIDTH, MARGIN, SAMPLE, TASKS, edit
from tests.support.project import CHECKOUT, Project, eventually, program
from tests.support.review import say, stop
from tests.support.terminal import DOWN, ESCAPE, RIGHT, Terminal, ctrl, selected
from tests.support.vscode_window import BROWSER_FLAGS

FRONT, BACK = "#d0d0d0", "#1c1c1c"
COLOURS = {"red": "#e57373", "green": "#87c787", "brown": "#e0c070", "blue": "#7aa9e6"}
COLOURS |= {"magenta": "#c792ea", "cyan": "#6fc7c7"}
TOUR = {
    "stops": [
        stop("Coupons are a table of percentages", 4, "api.py", label="Contract", tone="important"),
        stop(
            "quote() takes a coupon and ignores it",
            15,
            "api.py",
            label="API",
            tone="risk",
            explanation="`coupon` is optional, so today's callers go on working. The body never reads it.",
            whyItMatters="A customer with SAVE10 still pays in full.",
            questions=["Where should the discount be taken?"],
        ),
        stop("The receipt accepts one too", 10, "client.py", label="Caller"),
    ]
}


class DimmingScreen(pyte.Screen):
    """pyte has no dim text, so blinking stands for it."""

    def select_graphic_rendition(self, *codes, **options):
        translated = [new for code in codes for new in {2: [5], 22: [22, 25]}.get(code, [code])]
        super().select_graphic_rendition(*(codes if 38 in codes or 48 in codes else translated))


def photograph(terminal, file):
    screen = terminal.screen
    cells = "".join(_cell(screen.buffer[y][x]) for y in range(screen.lines) for x in range(screen.columns))
    size = {
        "width": screen.columns * CELL_WIDTH + 2 * MARGIN,
        "height": screen.lines * CELL_HEIGHT + 2 * MARGIN,
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=BROWSER_FLAGS)
        page = browser.new_page(viewport=size)
        page.set_content(f"""<body style="margin: {MARGIN}px; background: {BACK}; display: grid;
            grid: repeat({screen.lines}, {CELL_HEIGHT}px) / repeat({screen.columns}, {CELL_WIDTH}px);
            font: 15px/{CELL_HEIGHT}px 'DejaVu Sans Mono', monospace; white-space: pre">{cells}""")
        page.screenshot(path=file)


def _cell(cell):
    colours = COLOURS.get(cell.fg, FRONT), COLOURS.get(cell.bg, BACK)
    front, back = reversed(colours) if cell.reverse else colours
    css = (
        f"color: {front}; background: {back};"
        + "font-weight: bold;" * cell.bold
        + "opacity: .55;" * cell.blink
    )
    return f'<span style="{css}">{html.escape(cell.data)}</span>'


def stage(project):
    """Returns the agents' models."""
    project.commit({file.name: file.read_text() for file in SAMPLE.glob("*.py")})
    api, client, tests = (project.agent(task, name=name) for name, task in TASKS.items())
    for puppet in (api, client):
        puppet.call("read_file", path="api.py")
    edit(api, "Coupons live beside the prices.", "api.py", "3900}\n", '3900}\nCOUPONS = {"SAVE10": 10}\n')
    edit(api, "", "api.py", "def quote(items):", "def quote(items, coupon=None):")
    api.finish("quote() takes a coupon and reports the discount.")
    client.call("claim_files", paths=["client.py", "test_shop.py"])
    client.call("read_file", path="client.py")
    edit(
        client,
        "The receipt needs the coupon too.",
        "client.py",
        "receipt(items",
        "receipt(items, coupon=None",
    )
    tests.call("claim_files", paths=["test_shop.py"])
    tests.respond(
        completion("First, what passes today.", [("run_command", {"command": "python3 -m unittest"})])
    )
    project.prompt()
    return api, client, tests


def take(hub, name):
    eventually(lambda: not hub.screen.buffer[hub.screen.lines - 3][2].reverse, "the cursor to go")
    photograph(hub, CHECKOUT / f"docs/images/{name}.png")


def main():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        try:
            stage(project)
            hub = Terminal(project, "prl", size=(120, 26), screen=DimmingScreen)
            hub.sees("Needs you", "client.py", "reports the discount")
            hub.type(DOWN * 3)
            hub.sees("Pause", "←→ action")
            take(hub, "hub")

            hub.type("/diff\r")
            hub.sees(selected("API (a1)"))
            hub.type(DOWN * 4, "\r", "Take these from the settings.\r")
            hub.sees("Noted for API", "Send 1 comment")
            take(hub, "hub-diff")

            hub.type(ESCAPE)
            hub.sees("Agents")
            hub.type("/tour\r")
            say(project, TOUR)
            hub.sees("The tour is ready")
            hub.type(ctrl("r"), RIGHT)
            hub.sees("2 of 3", "pays in full", "←→ cards")
            take(hub, "hub-tour")
        finally:
            project.close()


if __name__ == "__main__":
    main()
