"""The builder in Chromium, on a bare server. in_browser/builder.py has it in Airflow."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from airflow_provider_nilus.services.deploy.files import Folders
from tests.support.browser import Tab, bare_server, watched_page
from tests.support.builder_page import BuilderPage
from tests.support.pages import ADMINISTRATOR, reader_of

CRM = """\
# Ours.
name: crm
version: v1alpha
type: nilus
spec:
  type: metadata
  mode: shallow
  compute: default
  graph:
    taskDefaults: {connection: ops}
  tasks:
    - name: first  # stays first
      predecessors: [lineage]
      sql: SELECT 1
    - name: second
      predecessors: [first]
      sql: SELECT 2
  source:
    address: metadata+duckdb://crm.duckdb
    options:
      service_type: duckdb
"""
EDIT = "**/builder/edit"
long = pytest.mark.long


@pytest.fixture
def file(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/crm.yaml").write_text(CRM)
    return tmp_path / "dags/crm.yaml"


@pytest.fixture
def tab_of(chromium, demo_url, file):
    with ExitStack() as stack:

        def tab(viewer=ADMINISTRATOR, folders=None):
            folders = folders or Folders(file.parent, file.parent)
            url = stack.enter_context(bare_server(demo_url, viewer, folders))
            return Tab(stack.enter_context(watched_page(chromium)), url)

        yield tab


@pytest.fixture
def builder(tab_of):
    return BuilderPage(tab_of().open("/builder?path=crm.yaml"))


def predecessors(builder):
    return {task["name"]: task.get("predecessors") for task in builder.spec["tasks"]}


def test_the_start_screen_lists_only_files_that_the_viewer_may_read(visit, demo_url, file):
    folders = Folders(file.parent)
    assert "crm.yaml" in visit(demo_url, ADMINISTRATOR, folders).get("/builder").text
    page = visit(demo_url, reader_of("shop"), folders).get("/builder").text
    assert "template=snowflake" in page
    assert "crm" not in page


@long
def test_dragging_connects_and_a_refusal_says_why(builder):
    builder.drag("second", "first")
    expect(builder.said).to_contain_text("loop")
    assert builder.yaml.input_value() == CRM

    builder.drag("metadata", "second")
    expect(builder.wire("metadata", "second")).to_have_count(1)
    builder.button("Disconnect first from second").click()
    expect(builder.wire("first", "second")).to_have_count(0)
    assert builder.yaml.input_value() == CRM.replace("[first]", "[metadata]")

    builder.button("Disconnect lineage from first").click()
    expect(builder.said).to_contain_text("only one root")
    builder.button("Disconnect").click()
    assert predecessors(builder) == {"first": ["metadata"], "second": ["metadata"]}


@long
def test_the_keyboard_adds_connects_disconnects_deletes_and_undoes(builder):
    keyboard = builder.frame.page.keyboard
    builder.card("second").press("b")
    keyboard.press("Enter")
    expect(builder.drawer).to_be_focused()
    keyboard.press("Escape")
    expect(builder.card("sql")).to_be_focused()
    assert predecessors(builder) == {"first": ["lineage"], "sql": ["first"], "second": ["sql"]}

    builder.card("lineage").press("c")
    builder.card("second").press("Enter")
    assert predecessors(builder)["second"] == ["sql", "lineage"]
    builder.button("Disconnect lineage from second").press("Enter")
    builder.settle()
    expect(builder.card("second")).to_be_focused()
    builder.card("sql").press("Delete")
    expect(builder.yaml).to_have_value(CRM)

    keyboard.press("Control+z")
    expect(builder.card("sql")).to_be_visible()
    keyboard.press("Control+Shift+z")
    expect(builder.card("sql")).to_have_count(0)


@long
def test_the_canvas_follows_the_yaml_and_shows_its_problems_as_text(builder):
    builder.yaml.fill(CRM.replace("SELECT 2", "<script>").replace("[first]", "[frist]"))
    expect(builder.card("second")).to_contain_text("<script>")
    expect(builder.card("second")).to_contain_text("1 problem")
    expect(builder.frame.locator(".lines [data-severity]")).to_contain_text("frist")
    problems = builder.frame.get_by_label("Problems")
    expect(problems).to_contain_text("Line 16")
    problems.get_by_role("button", name="first").click()
    expect(builder.wire("first", "second")).to_have_count(1)

    builder.yaml.fill(CRM + "  tasks: [")
    expect(builder.said).to_contain_text("once the YAML can be read")
    expect(builder.card("second")).to_be_visible()


@long
def test_what_is_typed_while_an_answer_is_on_its_way_is_kept(builder):
    page, held = builder.frame.page, []
    page.route(EDIT, lambda route: route.continue_() if held else held.append(route))
    with page.expect_request(EDIT):
        builder.card("second").press("Delete")
    builder.yaml.press("Control+End")
    builder.yaml.press_sequentially("# typed meanwhile")
    held[0].continue_()
    expect(builder.card("second")).to_have_count(0)
    assert builder.yaml.input_value().endswith("# typed meanwhile")

    builder.card("first").click()
    builder.field("SQL").press("End")
    held.clear()
    with page.expect_request(EDIT):
        page.keyboard.type(" AS o")
    page.keyboard.type("ne")
    held[0].continue_()
    expect(builder.yaml).to_have_value(re.compile("sql: SELECT 1 AS one\n"))
    expect(builder.field("SQL")).to_have_value("SELECT 1 AS one")
    expect(builder.field("SQL")).to_be_focused()


@long
def test_a_field_keeps_its_focus_and_its_refused_text_until_it_is_undone(builder):
    keyboard = builder.frame.page.keyboard
    builder.card("first").click()
    builder.field("Name").fill("load")
    expect(builder.wire("load", "second")).to_have_count(1)
    keyboard.type(" it!")
    expect(builder.field("Name")).to_have_attribute("aria-invalid", "true")
    expect(builder.field("Name")).to_have_value("load it!")
    keyboard.press("Control+z")
    expect(builder.yaml).to_have_value(CRM)
    expect(builder.field("Name")).to_have_value("first")
    expect(builder.field("Name")).to_be_focused()


@long
def test_the_drawer_has_pickers_and_previews(tab_of, file, demo_file):
    targets = "default_target: dev\ntargets: {dev: {zone: raw}, prod: {zone: mart}}"
    file.with_name("nilus-project.yaml").write_text(targets)
    file.write_text(CRM.replace("crm.duckdb", f"{demo_file.parent}/data/shop.duckdb"))
    builder = BuilderPage(tab_of().open("/builder?path=crm.yaml"))
    builder.button("Pipeline settings").click()
    builder.unfold("Schedule")
    builder.field("Crons").fill("30 4 * * 1")
    expect(builder.field("Next runs")).to_contain_text(re.compile("Monday.*04:30"))

    builder.unfold("Schema filter")
    kept = builder.field("What the filter keeps").locator(".good")
    builder.field("Insert a variable in Includes").select_option("{{ zone }}")
    expect(kept.filter(has_text="mart")).to_have_count(0)
    expect(kept.filter(has_text="raw").first).to_be_visible()
    builder.frame.get_by_label("Target").select_option("prod")
    expect(kept.filter(has_text="mart").first).to_be_visible()
    builder.field("Pick for Includes").select_option(label="staging")
    includes = builder.spec["source"]["options"]["schema_filter"]["includes"]
    assert includes == ["{{ zone }}", "^staging$"]


@long
def test_a_draft_survives_a_reload_until_it_is_discarded(tab_of):
    tab = tab_of()
    builder = BuilderPage(tab.open("/builder?template=snowflake"))
    builder.add("+ Finalizer", "SQL", "sweep")
    tab.page.reload()
    expect(builder.card("sweep")).to_be_visible()

    drafts = tab.open("/builder").get_by_role("region", name="Drafts")
    address = drafts.get_by_role("link", name="snowflake").get_attribute("href")
    drafts.get_by_role("button", name="Discard").dblclick()
    expect(drafts).to_be_hidden()
    expect(tab.open(f"/builder{address}").get_by_text("not in this browser")).to_be_visible()


@long
def test_a_conflict_loses_neither_side(builder, file):
    ours, theirs = CRM.replace("SELECT 2", "SELECT 22"), CRM.replace("Ours", "Theirs")
    builder.yaml.fill(ours)
    builder.button("Review and deploy").click()
    expect(builder.dialog).to_contain_text("SELECT 22")
    file.write_text(theirs)
    builder.button("Deploy").click()
    expect(builder.dialog).to_contain_text("changed after you opened it")
    expect(builder.dialog.locator("pre .removed").first).to_have_text("# Theirs.")
    assert (file.read_text(), builder.yaml.input_value()) == (theirs, ours)
    with builder.frame.page.expect_download() as download:
        builder.button("Download theirs").click()
    assert download.value.path().read_text() == theirs

    builder.button("Replace their file").click()
    expect(builder.dialog.get_by_role("link", name="Open the DAG crm")).to_be_visible()
    builder.button("Close").click()
    builder.yaml.fill(CRM)
    builder.button("Review and deploy").click()
    builder.button("Deploy").click()
    expect(builder.dialog).to_contain_text("Deployed crm.yaml")
    assert file.read_text() == CRM


@long
@pytest.mark.parametrize("why", ["builder_folder", "administrator"])
def test_who_cannot_deploy_is_told_why_and_can_download_or_copy(tab_of, file, why):
    is_off = why == "builder_folder"
    tab = tab_of(folders=Folders(file.parent)) if is_off else tab_of(reader_of())
    builder = BuilderPage(tab.open("/builder?template=duckdb"))
    text = builder.yaml.input_value()
    builder.button("Review and download").click()
    expect(builder.dialog).to_contain_text(why)
    expect(builder.button("Deploy")).to_be_hidden()
    with tab.page.expect_download() as download:
        builder.button("Download").click()
    assert download.value.suggested_filename == "duckdb.yaml"
    assert download.value.path().read_text() == text

    builder.button("Copy").click()
    builder.button("Close").click()
    builder.yaml.fill("")
    builder.yaml.press("Control+v")
    expect(builder.yaml).to_have_value(text)
