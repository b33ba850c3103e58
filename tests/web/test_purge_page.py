import pytest
from playwright.sync_api import expect


@pytest.mark.long
def test_typing_its_name_purges_a_source(tab):
    gone, kept = (source["name"] for source in tab.get("/sources")["items"])
    frame = tab.open("/")
    frame.get_by_role("link", name=f"Purge the source {gone}").click()
    frame.get_by_label("To confirm").fill(kept)
    expect(frame.get_by_role("button", name="Purge")).to_be_disabled()
    frame.get_by_label("To confirm").fill(gone)
    tab.page.keyboard.press("Enter")
    expect(frame.locator(".source h2")).to_have_text([kept])
