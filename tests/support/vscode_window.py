"""VS Code's windows, driven through a browser."""

import contextlib
import re
from urllib.parse import quote

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

from tests.support.project import program
from tests.support.vscode import PATIENCE_SECONDS, insist, until
from tests.support.vscode_server import CLOSE_EDITOR, TIDY_UP, replace_json

VIEWPORT = {"width": 1280, "height": 760}
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The editor reuses its line elements, so their order in the page says nothing.
_VISIBLE_TEXT = """editor => [...editor.querySelectorAll(".view-line")]
    .sort((a, b) => a.offsetTop - b.offsetTop).map(line => line.textContent).join("\\n")"""


@contextlib.contextmanager
def chromium():
    """Playwright keeps an event loop running, so this must end before any asyncio test starts."""
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=BROWSER_FLAGS)
        yield browser
        browser.close()


class Windows:
    """One window at a time. Loading one costs more than most tests, so they take turns in it."""

    def __init__(self, browser, server):
        self._browser, self._server = browser, server
        self._page = self._shared = self._workspace = None

    def open(self, path, **options):
        """A window for one test alone."""
        self.close()
        # Compressing the workbench would cost the server seconds.
        headers = {"Accept-Encoding": "identity"}
        self._page = self._browser.new_page(viewport=VIEWPORT, extra_http_headers=headers)
        return Window(self._page, self._server, path, **options)

    def lend(self, root, settings=None, others=()):
        """The shared window, whose only folders on disk are this one and the others."""
        name = root.parent.name
        if not self._shared:
            # A new path, since VS Code starts from what it has cached for a known one.
            self._workspace = root.parent / "shared.code-workspace"
        more = [{"path": str(folder)} for folder in others]
        self._set_folders([{"path": str(root), "name": name}, *more], settings)
        if not self._shared:
            self._shared = self.open(self._workspace)
        expect(self._shared.explorer.get_by_role("treeitem", name=name, expanded=True)).to_be_visible()
        return self._shared

    def release(self):
        window = self._shared
        if not window:
            self.close()
            return
        page, tabs = window.page, window.page.locator(".tab")
        # Out of any terminal or webview, which would keep the keys.
        page.locator(".sidebar .title-label").click()
        while count := tabs.count():
            page.keyboard.press(CLOSE_EDITOR)
            expect(tabs).not_to_have_count(count)
        self._set_folders([])
        expect(window.status).to_be_hidden()
        page.keyboard.press(TIDY_UP)
        expect(window.explorer.locator(":focus")).to_be_visible()
        expect(window.explorer.get_by_role("treeitem")).to_have_count(1)

    def close(self, picture=None):
        page, self._page, self._shared = self._page, None, None
        if page:
            if picture:
                page.screenshot(path=picture)
            page.close()

    def _set_folders(self, folders, settings=None):
        # VS Code reloads when the first folder changes. This one is in memory, so the extension ignores it.
        content = {"folders": [{"uri": "tmp:/", "name": "memory"}, *folders], "settings": settings or {}}
        replace_json(self._workspace, content)


class Window:
    """One VS Code window on a folder or a `.code-workspace` file."""

    def __init__(self, page, server, path, is_trusted=True):
        self.page = page
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        # VS Code loads welcome content and more when the browser is idle, which on a busy machine is never.
        page.add_init_script("window.requestIdleCallback = undefined")
        page.goto(f"{server.url}/?{'folder' if path.is_dir() else 'workspace'}={quote(str(path))}")
        # A spinner would have every frame drawn in software.
        page.add_style_tag(
            content=".codicon-modifier-spin, .codicon-loading, .progress-bit { animation: none !important }"
        )
        self.input = page.locator(".quick-input-box input")
        self.dialog = page.locator(".quick-input-widget")
        self.explorer = page.locator(".explorer-folders-view")
        # The icon appears once the extension's contributions, and so its palette entries, are known.
        self.icon = page.locator(".activitybar").get_by_role("tab", name="Parallel")
        expect(
            self.icon if is_trusted else page.locator(".statusbar").get_by_text("Restricted Mode")
        ).to_be_visible()

    def show_team(self):
        self.icon.click()
        expect(self.page.locator(".sidebar .title-label")).to_have_text("Parallel")

    def palette(self, title):
        """An earlier command's view may take the focus late. That closes the palette, so it is reopened."""

        def search():
            self.page.keyboard.press("F1")
            with contextlib.suppress(AssertionError, BrowserTimeout):
                expect(self.input).to_have_value(re.compile("^>"), timeout=5000)
                self.input.fill(f">{title}", timeout=5000)

        # The highlighted part of a longer title, which comes first if it was used lately, has this text too.
        entry = self.dialog.locator(".label-name", has_text=re.compile(f"^{re.escape(title)}$")).first
        insist(search, entry.is_visible, f"{title} in the palette")
        entry.click()

    def choice(self, label):
        return self.page.locator(".quick-input-list").get_by_text(label, exact=True)

    def pick(self, label):
        self.choice(label).first.click()

    def answer(self, placeholder, text):
        field = self.input.and_(self.page.get_by_placeholder(placeholder))
        field.fill(text)
        field.press("Enter")

    def run(self, line):
        self.palette("Parallel: Run Command…")
        self.answer("A task, a /command", line)
        expect(self.page.get_by_placeholder("A task, a /command")).to_be_hidden()

    def open(self, name):
        """Opens a file from the explorer, and leaves the cursor in it."""
        if not self.explorer.is_visible():
            self.page.locator(".activitybar").get_by_role("tab", name="Explorer").click()
        # A file below two of the workspace's folders is listed twice, once both have unfolded.
        self.explorer.get_by_role("treeitem", name=name).last.dblclick()
        expect(self.editor(name).and_(self.focused_editor)).to_be_visible()

    @property
    def focused_editor(self):
        return self.page.locator(".editor-instance > .monaco-editor:focus-within")

    def editor(self, name):
        return self.page.locator(f'.editor-instance > .monaco-editor[data-uri$="/{name}"]')

    def tab(self, name):
        return self.page.locator(".tab", has_text=name)

    def go_to(self, line, column=1000):
        """Both count from one. By default the cursor goes to the end of the line."""
        self.page.keyboard.press("Control+G")
        expect(self.input).to_have_value(":")
        self.input.fill(f":{line}:{column}")
        self.input.press("Enter")
        expect(self.focused_editor).to_be_visible()
        expect(self.position).to_contain_text(f"Ln {line},")

    def go_to_the_top(self):
        """A key that is pressed just as a list closes may not reach the editor, so it is pressed again."""
        expect(self.focused_editor).to_be_visible()
        is_there = self.position.filter(has_text="Ln 1,").is_visible
        insist(lambda: self.page.keyboard.press("Control+Home"), is_there, "the first line")

    def type(self, text):
        self.page.keyboard.type(text)

    def text(self, name):
        """The lines that are on the screen, joined by LF."""
        return self.editor(name).evaluate(_VISIBLE_TEXT).replace("\xa0", " ")

    def shows(self, name, text):
        until(lambda: text in self.text(name), f"{text!r} in {name}")

    def save(self):
        self.page.keyboard.press("Control+S")

    @property
    def position(self):
        return self.page.locator('[id="status.editor.selection"]')

    @property
    def status(self):
        """The extension's status item, which is there while a sidecar is attached."""
        return self.page.locator('[id="parallel.parallel.team"]')

    @property
    def webview(self):
        """The only one."""
        return self.page.frame_locator("iframe.webview").frame_locator("#active-frame")

    @property
    def timeline(self):
        return self.webview

    @property
    def card(self):
        """The tour's page. No test has it open beside a timeline."""
        return self.timeline

    @property
    def thread(self):
        """The comment threads that are open."""
        return self.page.locator(".review-widget:visible")

    def reply(self, text, button):
        """Types in the open box of a comment thread, and presses one of its buttons."""
        box = self.thread.locator(".comment-form .monaco-editor")
        box.click()
        self.page.keyboard.insert_text(text)
        expect(box).to_contain_text(text)
        self.thread.locator(".form-actions").get_by_text(button, exact=True).click()

    def start_comment(self, line):
        """Presses the comment gutter beside a line's element."""

        def press():
            line.hover(position={"x": 20, "y": 5})
            editor = line.locator("xpath=ancestor::*[@data-uri]")
            bar, box = editor.locator(".comment-range-glyph").first.bounding_box(), line.bounding_box()
            self.page.mouse.click(bar["x"] + 2, box["y"] + 5)

        insist(press, self.thread.is_visible, "a comment box")

    def status_item(self, name):
        return self.page.locator(f'[id="parallel.parallel.{name}"]')

    def row(self, text):
        return self.page.locator('.sidebar [role="treeitem"]', has_text=text)

    def press(self, row, button):
        """Presses an inline button of a tree's row."""
        self.row(row).hover()
        self.row(row).get_by_role("button", name=button, exact=True).click()

    def quick_fix(self, title):
        option = self.page.locator(".action-widget .monaco-list-row", has_text=title)
        insist(lambda: self.page.keyboard.press("Control+."), option.is_visible, title)
        # A transparent layer covers the menu until the mouse has moved.
        option.hover(force=True)
        self.page.mouse.move(*(option.bounding_box()[axis] + 10 for axis in "xy"), steps=3)
        option.click()

    def lens(self, title):
        return self.page.locator(".codelens-decoration a").get_by_text(title, exact=True)

    def notification(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    @property
    def shown(self):
        """The visible lines of the page that a command opened."""
        return self.page.locator('.monaco-editor[data-uri^="parallel:"] .view-lines')
