import base64
import contextlib
import socket
import sys

import pytest
from playwright.sync_api import sync_playwright

from parallel_sidecar.companions.preview.addresses import local_url
from parallel_sidecar.companions.preview.browser import Browser
from parallel_sidecar.config.settings import Settings
from parallel_sidecar.errors import ParallelError
from tests.support.acp import AcpPrograms
from tests.support.project import KEY, eventually
from tests.support.web_app import FILES, nothing_is_left, served, with_chromium

FORM = f"""\
<form class="login" style="position: absolute; top: 300px; padding: 30px">
  <input name="id" value="typed-name"> <input id="shown" name="password" value="from-the-server">
  <input type="hidden" name="state" value="hidden-value"> <textarea>a private note</textarea>
  <a href="/reset?code=in-a-link" data-csrf-token="in-an-attribute">Forgot it? {KEY}</a>
  <div id="rich" contenteditable></div>
  <script>const inAScript = 1</script><!-- in a comment -->
</form>
<script>
  buy.onclick = () => document.title = "Bought";
  // What a page can do towards a pick of its own.
  function pretend() {{
    buy.dispatchEvent(new KeyboardEvent("keydown", {{ key: "F2", bubbles: true }}));
    buy.dispatchEvent(new PointerEvent("pointerdown", {{ altKey: true, bubbles: true }}));
    console.log("picked 1");
    return [typeof reportPick, typeof pictureTaken];
  }}
</script>
"""


def pictures_in(request):
    content = request.body["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in content if "image_url" in part]
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


@pytest.fixture
def port():
    """Where the test takes the user's place at the preview's browser."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_picked_elements_go_with_the_next_task_or_message(project, arrive, port):
    with (
        with_chromium(project, f"--remote-debugging-port={port}"),
        served(project.root) as app,
        served(project.root, "127.0.0.2") as elsewhere,
        sync_playwright() as playwright,
    ):
        project.commit(FILES | {"index.html": f'{FILES["index.html"]}{FORM}<img src="{elsewhere.url}/a">'})
        assert "there is no display" in arrive().failure(f"/preview {app.url}")
        project.env["DISPLAY"] = "none"
        human = arrive()
        with socket.socket() as taken:
            taken.bind(("127.0.0.1", 0))
            assert "Start your app first" in human.failure(f"/preview 127.0.0.1:{taken.getsockname()[1]}")
        nothing_is_left(project)
        assert "token=…" in human.text(f"/preview {app.url}/?token=in-the-address")
        assert "does not load from 127.0.0.2" in human.hears("parallel/ready")["text"]
        assert not elsewhere.asked
        browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        (page,) = [page for context in browser.contexts for page in context.pages if app.url in page.url]

        def pick(selector, **options):
            page.click(selector, **options or {"modifiers": ["Alt"]}, position={"x": 5, "y": 5})
            news = human.hears("parallel/ready")
            page.wait_for_selector("parallel-picker", state="attached")
            return news["text"]

        assert page.evaluate("pretend()") == ["undefined", "undefined"]
        assert pick("#buy") == "Picked #buy, for your next task or message."
        assert page.title() != "Bought"
        page.click("#buy")
        assert page.title() == "Bought"

        def form_with(password):
            page.fill("#shown", password)
            page.fill("#rich", password[::-1])
            page.locator("#rich").blur()
            page.keyboard.press("F2")
            pick("form", button="left")
            with open(human.data("/picks")["picks"][-1]["picture"], "rb") as picture:
                return picture.read()

        assert form_with("hunter-one") == form_with("OTHER-WORD")
        pick("h1")
        assert [one["selector"] for one in human.data("/picks")["picks"]] == ["#buy", "form.login", "h1"]
        human.act("Drop", among=human.view["rows"][2])
        assert "Forgot it?" in human.text("/picks show")
        assert not human.data("/agents")["agents"]

        assert "Not sent: 2 picked elements" in project.run("task", "Something else")
        agent = project.model.puppet("Make it green")
        assert "#buy on" in human.run("Make it green")["body"]
        assert "With 2 picked elements" in human.reply("yes")["text"]
        told = (request := agent.waiting()).news
        assert 'Selector: #buy\n<button id="buy">Buy</button>' in told and 'name="password"' in told
        secrets = (
            "typed-name from-the-server OTHER-WORD hidden-value private in-a-link in-an-attribute inAScript"
        )
        assert not [
            word for word in (*secrets.split(), "DROW", "comment", "in-the-address", KEY) if word in told
        ]
        button, _ = pictures_in(request)
        assert (int.from_bytes(button[16:20]), int.from_bytes(button[20:24])) == (144, 64)
        assert not human.data("/picks")["picks"]

        pick("h1")
        human.run("@a2 And this")
        human.reply("yes")
        request = agent.interrupted()
        assert "Selector: h1" in request.news and len(pictures_in(request)) == 1
        sent = request.body["messages"]

        with contextlib.closing(AcpPrograms()) as programs:
            project.configure(externalAgents={"other": {"command": programs.command}})
            human.text("/task Work --agent=other")
            programs.next().open()
            human.text("/stop a3")
            pick("h1")
            human.text("/send a3 --yes And this")
            external = programs.next().open(promptCapabilities={"image": True})
            assert sorted(block["type"] for block in external.blocks) == ["image", "text"]
            human.text("/stop a3")

        pick("h1")
        page.close()
        eventually(lambda: not human.data("/picks")["open"], "the preview to close")
        nothing_is_left(project)
        human.text("/stop a2")
        human.run("@a2 Go on")
        human.reply("text")
        assert (messages := agent.interrupted().body["messages"])[: len(sent)] == sent
        assert "Selector: h1" in messages[-1]["content"]


def test_what_is_not_installed_is_named(monkeypatch, tmp_path):
    with pytest.raises(ParallelError, match="Install one, or name yours"):
        Browser(Settings(), {"PATH": str(tmp_path)}, None)
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(ParallelError, match="pip install playwright"):
        Browser(Settings(), {}, None)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("3000", "http://localhost:3000"),
        (":3000/cart", "http://localhost:3000/cart"),
        ("Shop.localhost/a?b", "http://Shop.localhost/a?b"),
        ("http://0.0.0.0:8000/", "http://127.0.0.1:8000/"),
        ("https://[::1]:8443", "https://[::1]:8443"),
    ],
)
def test_a_local_address_is_read_as_people_type_it(typed, url):
    assert local_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        "shop.invalid",
        "localhost.invalid",
        "http://localhost@shop.invalid",
        "http://shop.invalid\\@localhost",
        "file:///index.html",
        "javascript:1",
        "localhost:99999",
    ],
)
def test_any_other_address_is_refused(typed):
    with pytest.raises(ParallelError, match="not a local address"):
        local_url(typed)
