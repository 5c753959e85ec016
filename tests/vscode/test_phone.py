import pytest
from playwright.sync_api import expect

from tests.support.phone import scan

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def test_the_phones_code_can_be_scanned_and_leads_to_a_pin(project, open_window):
    window = open_window()
    window.run("/phone")
    code = window.card.get_by_role("img", name="QR code")
    assert scan(code.screenshot()) == project.data("phone")["link"]
    window.card.get_by_role("button", name="Pair a device").click()
    expect(window.page.locator(".view-line", has_text="PIN").first).to_be_visible()
