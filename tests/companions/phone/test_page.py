"""The page in real Chromium, at a phone's size."""

import re

import pytest
from playwright.sync_api import expect

from parallel_sidecar.terminal.demo.puppets import completion
from tests.support.phone import PHONE
from tests.support.project import rows, set_row
from tests.support.vscode_window import chromium

pytestmark = pytest.mark.xdist_group("phone")
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>[go](javascript:ran=1)'
# What a site in another tab could try, even with the token: a plain request, and one that asks first.
FOREIGN_SCRIPT = """async ([url, token]) => {
    const body = JSON.stringify({ line: "/tasks" });
    await fetch(url, { method: "POST", body, mode: "no-cors" }).catch(() => {});
    const headers = { Authorization: `Bearer ${token}` };
    return fetch(url, { method: "POST", body, headers }).then(() => "answered", () => "refused");
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(**PHONE) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        yield page
        assert not faults


def press(page, title):
    page.get_by_role("button", name=title).last.tap()


def test_a_wrong_token_and_a_foreign_origin_get_nothing(project, human, page):
    link = human.data("/phone")["link"]
    origin, token = link.split("/#")
    page.goto(f"{origin}/#{token[::-1]}")
    expect(page.get_by_text("This link is wrong")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)
    assert "the shop" not in page.content()
    page.goto(link)
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    assert token not in page.url

    page.goto(f"{project.model.url}/models")  # Any other server on loopback is another origin.
    statuses, network = [], page.context.new_cdp_session(page)
    network.on("Network.responseReceivedExtraInfo", lambda event: statuses.append(event["statusCode"]))
    network.send("Network.enable")
    assert page.evaluate(FOREIGN_SCRIPT, [f"{origin}/api/watch", token]) == "refused"
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), {src}))", link
        )
    assert 403 in statuses and 401 not in statuses, "It is refused for its origin, not for lack of a token"


def test_a_phone_reads_pairs_replies_answers_and_is_revoked(project, human, page):
    project.commit({"app.py": rows(3)})
    agent = project.agent(f"Raise {MARKUP}")
    link, addresses = human.data("/phone")["link"], []
    page.on("request", lambda request: addresses.append(request.url))

    def shows(text):
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("main :is(img, script, a)")).to_have_count(0)
        assert page.evaluate("!window.ran && document.querySelector('main').scrollWidth <= innerWidth")

    page.goto(link)
    shows("Raise <img src=x")
    page.locator("main").get_by_role("button", name="Timeline").tap()
    shows(MARKUP)
    agent.respond(completion(f"I see **{MARKUP}**\u202e", [("read_file", {"path": "app.py"})]))
    shows(f"I see {MARKUP}\\u202e")
    agent.call("edit_file", **set_row(1, MARKUP))
    agent.begin("ask_user", question=f"Which {MARKUP}?", options=["<b>This</b>", "That"], recommended="That")
    shows("Pair this device to answer")
    expect(page.locator("main button, #composer:visible")).to_have_count(0)
    press(page, "Diff")
    shows(f"+row_001 = {MARKUP}")

    press(page, "Waiting")
    pin = human.data("/phone pair")["pin"]
    press(page, "Pair")
    page.get_by_label("PIN").fill("12")
    press(page, "Pair")
    expect(page.get_by_text("Wrong PIN: 4 attempts left.")).to_be_visible()
    page.get_by_label("PIN").fill(pin)
    press(page, "Pair")
    shows(f"Which {MARKUP}?")
    press(page, "<b>This</b>")
    assert "<b>This</b>" in agent.waiting().news
    agent.begin("run_command", command="echo approved-$((6 * 7))")
    press(page, "Allow")
    assert "approved-42" in agent.waiting().news

    page.reload()
    press(page, "Tasks")
    page.locator("main").get_by_role("button", name="Timeline").tap()
    page.get_by_label("Message to a1").fill("Use\n8 instead")
    press(page, "Send")
    assert "Use\n8 instead" in agent.interrupted().news
    expect(page.get_by_label("Message to a1")).to_have_value("")

    human.text("/phone revoke d1")
    expect(page.get_by_text("no longer paired")).to_be_visible()
    expect(page.locator("main")).to_have_text(re.compile("^\\s*This link is wrong"))
    assert all(address.startswith(link.partition("#")[0]) for address in addresses)
