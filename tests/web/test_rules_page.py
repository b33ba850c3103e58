"""The rules page in Chromium."""

import shutil

import pytest
import yaml
from playwright.sync_api import expect

from airflow_provider_nilus.services.deploy.files import Folders
from tests.support.browser import Tab, bare_server, watched_page
from tests.support.pages import DAGS

pytestmark = pytest.mark.long


@pytest.fixture
def project(tmp_path):
    (tmp_path / "dags").mkdir()
    shutil.copy(DAGS / "shop.yaml", tmp_path / "dags")
    return tmp_path / "dags" / "nilus-project.yaml"


@pytest.fixture
def tab(chromium, demo_url, project):
    folders = Folders(project.parent, project.parent)
    with bare_server(demo_url, folders=folders) as url, watched_page(chromium) as page:
        yield Tab(page, url)


def enter(frame, label, text):
    field = frame.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    settle(frame)


def press(frame, name):
    frame.get_by_role("button", name=name, exact=True).click()
    settle(frame)


def settle(frame):
    expect(frame.locator("#rules")).to_have_attribute("aria-busy", "false")


def section(frame):
    settle(frame)
    text = frame.get_by_label("The project file").input_value()
    return (yaml.safe_load(text) or {}).get("discovery")


def test_a_first_rule_is_explained_tried_and_deployed(tab, project):
    frame = tab.open("/rules")
    press(frame, "Add rule")
    expect(frame.locator("#pick-platform option")).to_have_count(2)
    enter(frame, "Platform", "shop")
    expect(frame.locator("#remark")).to_contain_text("needs a schema")
    frame.get_by_label("No filter").check()
    expect(frame.locator("#remark")).to_contain_text("neither filters nor overrides")
    enter(frame, "Datasets", "<script>")
    enter(frame, "Datasets", "orders")
    enter(frame, "Sample percent", "25")
    expect(frame.locator("#listed")).to_contain_text("{<script>, orders}")
    expect(frame.get_by_label("Setting Sample")).to_contain_text("Instead of: 1,000,000 rows")
    enter(frame, "Time budget", "soon")
    expect(frame.get_by_label("Setting Time budget").get_by_role("alert")).to_contain_text("soon")
    press(frame, "Remove <script>")

    frame.get_by_label("Pipeline to try").fill("shop")
    enter(frame, "Table to try", "shop.raw.orders")
    expect(frame.locator("#tried tr").first).to_contain_text("25%, at most 1,000,000 rows")
    enter(frame, "Sample rows", "")
    expect(frame.locator("#tried tr").first).to_have_text("sample25%rule 1 (line 3)")

    frame = tab.open("/rules")  # the browser has kept the draft
    press(frame, "Deploy or download…")
    press(frame, "Deploy")
    expect(frame.locator("#state")).to_have_text("Deployed")
    rule = {"platform": "shop", "datasets": ["orders"], "filter": "none"}
    override = {"override": {"sample": {"percent": 25}}}
    assert yaml.safe_load(project.read_text()) == {"discovery": {"rules": [rule | override]}}


def test_plugins_are_added_duplicated_moved_and_reverted(tab):
    frame = tab.open("/rules")
    press(frame, "Add plugin")
    enter(frame, "Name", "badge")
    expect(frame.locator("#new-plugin").get_by_role("alert")).to_contain_text("values or names")
    frame.locator("[data-param=values]").fill("^B")
    press(frame, "Add to the baseline")
    press(frame, "Duplicate")
    press(frame, "Add to the baseline")
    assert [p["name"] for p in section(frame)["baseline"]["plugins"]] == ["badge", "badge_copy"]
    press(frame, "Delete plugin")

    frame.get_by_label("Move badge").press("Home")
    settle(frame)
    expect(frame.get_by_label("Move badge")).to_be_focused()
    tab.page.keyboard.press("ArrowDown")
    assert section(frame)["baseline"]["plugin_order"] == ["email", "badge"]
    frame.get_by_label("Move bank_account").drag_to(frame.locator("[data-plugin=email]"))
    assert section(frame)["baseline"]["plugin_order"] == ["bank_account", "email", "badge"]
    press(frame, "Revert order")

    press(frame, "Settings of email")
    expect(frame.get_by_role("button", name="Delete plugin")).to_have_count(0)
    frame.get_by_label("min_share", exact=True).fill("0.4")
    frame.get_by_label("email is active").click(delay=400)  # the field is saved meanwhile
    email = {"name": "email", "params": {"min_share": 0.4}, "active": False}
    assert section(frame)["baseline"]["plugins"][1] == email
    press(frame, "Revert plugin")
    assert len(section(frame)["baseline"]["plugins"]) == 1
    press(frame, "Revert everything")
    assert section(frame) is None
    press(frame, "Undo")
    expect(frame.locator("[data-plugin=badge]")).to_be_visible()


def test_typing_in_the_next_field_survives_the_answer_to_the_last(tab):
    frame = tab.open("/rules")
    frame.get_by_label("Sample percent").fill("5")
    frame.get_by_label("Time budget", exact=True).select_text()
    tab.page.keyboard.type("123", delay=60)
    settle(frame)
    tab.page.keyboard.press("Tab")
    assert section(frame)["baseline"]["budget_minutes"] == 123


def test_one_of_a_thousand_rules_is_found_and_deleted(tab, project):
    lines = [f"    - {{platform: shop, schemas: [S{n}_]}}  # no. {n}\n" for n in range(1000)]
    project.write_text("".join(["discovery:\n  rules:\n", *lines]))
    frame = tab.open("/rules")
    frame.get_by_label("Filter the rules").fill("s777_")
    expect(frame.locator("#listed")).to_contain_text("1 of 1,000 rules")
    frame.get_by_role("button", name="S777_").click()
    frame.get_by_role("button", name="Delete rule").dblclick()  # must not take the next one too
    settle(frame)
    text = frame.get_by_label("The project file")
    expect(text).to_have_value(project.read_text().replace(lines[777], ""))
    text.fill("discovery: {rule: []}")
    expect(frame.get_by_label("Problems")).to_contain_text('did you mean "rules"')


def test_a_tables_page_leads_to_its_rules(tab):
    found = tab.get("/search?q=orders")["items"][0]
    frame = tab.open(f"/tables/{found.get('table', found)['id']}")
    frame.get_by_text(": the baseline").first.click()
    frame.get_by_role("link", name="Discovery rules").first.click()
    expect(frame.locator("#tried")).to_contain_text("In scope")
