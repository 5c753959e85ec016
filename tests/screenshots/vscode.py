"""Writes docs/images/vscode-dark.png and its kin: `python -m tests.screenshots.vscode`."""

import contextlib
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from parallel_sidecar.terminal.demo import script
from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.project import CHECKOUT, Project
from tests.support.review import say, stop
from tests.support.vscode_server import CodeServer, admit
from tests.support.vscode_window import Window, chromium

SAMPLE = Path(script.__file__).parent / "sample"
SETTINGS = {
    "editor.fontSize": 13,
    "editor.wordWrap": "on",
    "window.autoDetectColorScheme": True,
    "workbench.preferredDarkColorTheme": "Dark Modern",
    "workbench.preferredLightColorTheme": "Light Modern",
}
OLD_QUOTE = 'def quote(items):\n    return {"items": list(items), "total": total(items)}\n'
NEW_QUOTE = """def quote(items, coupon=None):
    full = total(items)
    off = full * COUPONS.get(coupon, 0) // 100
    return {"discount": off, "total": full - off}
"""
COUNT = "def count(items):\n    return len(items)\n\n\ndef catalogue"


def step(agent, tool, said="", /, **arguments):
    agent.respond(completion(said, [(tool, arguments)], tokens_in=2400 + 370 * len(agent.requests)))
    if tool != "run_command":
        agent.waiting()


def checklist(agent, **steps):
    step(agent, "update_steps", steps=[{"text": text, "status": status} for status, text in steps.items()])


def stage(project, window):
    """Two agents change api.py while the human has unsaved text in it, and a third waits for an approval."""
    api, client, tests = (project.agent(task, name=name) for name, task in script.TASKS.items())
    expect(window.status).to_contain_text("3 working")
    window.open("api.py")
    window.go_to(11)
    window.type("  # TODO: by price")

    for agent, path in ((api, "api.py"), (client, "client.py"), (tests, "test_shop.py")):
        step(agent, "read_many", paths=list(dict.fromkeys([path, "api.py"])))
        step(agent, "claim_files", paths=[path])
    step(
        api, "edit_file", path="api.py", old_string="3900}\n", new_string='3900}\nCOUPONS = {"SAVE10": 10}\n'
    )
    step(api, "update_status", status="adding coupons")
    step(client, "update_status", status="on the receipt")
    step(client, "edit_file", path="api.py", old_string="def catalogue", new_string=COUNT)
    step(api, "post_note", to="all", content="quote() will also return 'discount', in cents.")
    why = "Amounts are whole cents, so the discount rounds down."
    step(api, "edit_file", why, path="api.py", old_string=OLD_QUOTE, new_string=NEW_QUOTE)
    checklist(client, done="Count the items", active="Show the saving")

    window.run("/timeline")
    expect(window.timeline.locator(".checklist")).to_be_visible()
    step(tests, "run_command", command="python3 -m unittest")
    expect(window.timeline.get_by_role("button", name="Allow").first).to_be_visible()


def arrange(window):
    page = window.page
    window.show_team()
    window.palette("Notifications: Clear All Notifications")
    window.tab("api.py").click()
    expect(window.lens("Ask Client (a2)")).to_be_visible()
    expect(window.row("def count")).to_be_visible()
    page.mouse.move(24, 550)


def tour(project, window):
    contract = stop("quote() takes a coupon", 19, "api.py", label="Contract", tone="important")
    contract["locations"][0]["endLine"] = 22
    contract["explanation"] = (
        "`quote()` now returns a `discount` beside the total. Amounts are whole cents, so it rounds down."
    )
    contract |= {"whyItMatters": "It no longer returns `items`.", "questions": ["Who still reads items?"]}
    window.palette("View: Close Editors in Other Groups")
    window.run("/tour")
    say(
        project, {"stops": [contract, stop("The coupons", 4, "api.py"), stop("Counting items", 11, "api.py")]}
    )
    window.notification("ready").get_by_role("button", name="Open").click()
    expect(window.card.locator("main > h1")).to_have_text(contract["title"])
    window.palette("Notifications: Clear All Notifications")


def main():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        project = stack.enter_context(contextlib.closing(Project(folder)))
        project.commit({file.name: file.read_text() for file in SAMPLE.glob("*.py")})
        project.configure(providers=[{"name": "demo", "prices": {"scripted": {"input": 1, "output": 4}}}])
        admit(project)
        server = stack.enter_context(contextlib.closing(CodeServer(folder / "editor")))
        server.configure(SETTINGS)
        page = stack.enter_context(chromium()).new_page(viewport={"width": 1400, "height": 840})
        window = Window(page, server, project.root)
        stage(project, window)
        arrange(window)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            expect(window.timeline.locator(f"body.vscode-{scheme}")).to_be_visible()
            page.screenshot(path=CHECKOUT / f"docs/images/vscode-{scheme}.png", animations="disabled")
        page.emulate_media(color_scheme="dark")
        tour(project, window)
        page.screenshot(path=CHECKOUT / "docs/images/vscode-tour.png", animations="disabled")


if __name__ == "__main__":
    main()
