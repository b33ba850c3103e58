"""Discovery rules, edited through the API."""

import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.services.deploy.files import Folders
from tests.support.pages import ADMINISTRATOR, DAGS, client_for, reader_of

SHIPPED = [plugin.name for plugin in Discovery().baseline_settings.plugins]
OTHER_SECTIONS = "# Ours.\ncompute:\n  default: {}   # as Airflow has it\n"
PROJECT = f"""{OTHER_SECTIONS}discovery:
  rules:
    # Legal asked for this.
    - {{platform: "*", schemas: [MAIN], datasets: [NOTES], filter: exclude_this}}
    - platform: shop   # the web shop
      schemas: [MAIN]
      override:
        sample: {{percent: 25}}
"""
BADGE = {"op": "add_plugin", "name": "badge", "uses": "pattern", "params": {"values": "^B"}}


class Draft:
    """Holds the text between edits, as the page does."""

    def __init__(self, client, text=""):
        self.client, self.text = client, text

    def ask(self, rule=None, applies_to=None, **edit):
        body = {"text": self.text, "rule": rule, "applies_to": applies_to, "edit": edit or None}
        answer = self.client.post("/api/v1/rules/edit", json=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def edit(self, *arguments, **edit):
        view = self.ask(*arguments, **edit)
        assert view["refusals"] == view["problems"] == []
        self.text = view["text"]
        return view

    def refusal(self, *arguments, **edit):
        view = self.ask(*arguments, **edit)
        assert view["text"] == self.text
        return "\n".join(view["refusals"])

    def set(self, key, value, rule=None):
        return self.edit(rule, op="set", key=key, value=value)

    def tried(self, pipeline, table):
        body = {"text": self.text, "pipeline": pipeline, "table": table}
        return self.client.post("/api/v1/rules/try", json=body).json()

    @property
    def section(self):
        return (yaml.safe_load(self.text) or {}).get("discovery")


@pytest.fixture(scope="module")
def client():
    with client_for("sqlite://") as opened:
        yield opened


def plugins_of(view):
    return {plugin["name"]: plugin for plugin in view["settings"]["plugins"]}


def test_with_no_file_the_baseline_is_as_shipped(client):
    view = Draft(client).edit()
    assert (view["text"], view["rules"], view["baseline"]) == ("", [], [])
    assert list(plugins_of(view)) == SHIPPED
    assert not view["settings"]["is_overridden"]


@pytest.mark.parametrize("start", ["", PROJECT], ids=["no file", "a file"])
@pytest.mark.parametrize(
    ("key", "value", "shipped", "written"),
    [
        ("budget_minutes", "45", "30", {"budget_minutes": 45}),
        (
            "sample",
            {"rows": "", "percent": "2.5"},
            {"rows": "1000000"},
            {"sample": {"percent": 2.5}},
        ),
        ("read_views", True, False, {"read_views": True}),
        ("exclude_schemas", ["^TMP_"], [], {"exclude_schemas": ["^TMP_"]}),
        ("plugins.age.active", False, True, {"plugins": [{"name": "age", "active": False}]}),
        (
            "plugins.email.params.min_share",
            "0.50",
            ".1",
            {"plugins": [{"name": "email", "params": {"min_share": 0.5}}]},
        ),
    ],
)
def test_the_file_holds_only_differences(client, start, key, value, shipped, written):
    for undoing in {"op": "set", "value": shipped}, {"op": "revert"}:
        draft = Draft(client, start)
        draft.set(key, value)
        assert draft.section["baseline"] == written
        draft.edit(key=key, **undoing)
        assert draft.text == start


def test_a_rule_tells_what_it_inherits_from_what_it_changes(client):
    draft = Draft(client, PROJECT)
    draft.set("budget_minutes", 10)
    shown = draft.edit(2)["settings"]["settings"]
    assert [(s["key"], s["value"], s["inherited"], s["is_overridden"]) for s in shown] == [
        ("sample", {"rows": None, "percent": 25}, "1,000,000 rows", True),
        ("budget_minutes", 10, "10", False),
        ("read_views", False, "off", False),
    ]


def test_a_rule_may_repeat_the_baseline_to_win_over_a_broader_one(client):
    draft = Draft(client, PROJECT)
    target = {"platform": ["shop"], "datasets": ["ORDERS"], "filter": "none"}
    draft.edit(3, target, op="set", key="sample", value={"rows": 1_000_000})
    assert draft.tried("shop", "D.MAIN.ORDERS")["settings"][0]["value"] == "1,000,000 rows"
    assert draft.tried("shop", "D.MAIN.ITEMS")["settings"][0]["value"] == "25%"


def test_rules_come_and_go_between_comments(client):
    draft = Draft(client, PROJECT)
    view = draft.edit(3, {"platform": ["crm"], "schemas": ["HR", "no"]})
    assert draft.text.startswith(PROJECT)
    assert view["rules"][2]["target"]["filter"] == "exclude_others"
    draft.edit(3, {"platform": ["crm", "erp"], "schemas": ["no"], "filter": "exclude_this"})
    rule = {"platform": ["crm", "erp"], "schemas": ["no"], "filter": "exclude_this"}
    assert draft.section["rules"][2] == rule
    assert draft.edit(3, op="delete_rule")["rule"] is None
    assert draft.text == PROJECT
    draft.edit(op="revert_everything")
    assert draft.text == OTHER_SECTIONS


@pytest.mark.parametrize(
    ("rule", "target", "edit", "reason"),
    [
        (3, {"schemas": ["A"]}, {}, "platform is required"),
        (3, {"platform": ["a"]}, {}, "exclude_others needs a schema"),
        (3, {"platform": ["a"], "filter": "none"}, {}, "neither filters nor overrides"),
        (3, {"platform": ["a"], "schemas": ["^A.*"]}, {}, "looks like a regular expression"),
        (
            3,
            {"platform": ["*"], "schemas": ["main"], "datasets": ["notes"]},
            {},
            "equally specific",
        ),
        (1, None, {"op": "set", "key": "read_views", "value": True}, "takes no override"),
        (2, None, {"op": "set", "key": "sample", "value": {"percent": "200"}}, "at most 100"),
        (2, None, {"op": "set", "key": "sample", "value": {"rows": ""}}, "give rows, percent"),
        (2, None, {"op": "set", "key": "budget_minutes", "value": ""}, "budget_minutes"),
        (2, None, {"op": "set", "key": "plugins.ag.active", "value": False}, 'mean "age"'),
        (2, None, BADGE, "add it to the baseline"),
        (3, None, {"op": "delete_rule"}, "choose a rule"),
        (9, None, {"op": "delete_rule"}, "no rule 9"),
        (None, None, BADGE | {"name": "email"}, "already"),
        (None, None, BADGE | {"params": {"values": ""}}, "needs values or names"),
        (None, None, BADGE | {"params": {"values": "("}}, "values"),
        (None, None, {"op": "delete_plugin", "name": "email"}, "switch this one off"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(client, rule, target, edit, reason):
    assert reason in Draft(client, PROJECT).refusal(rule, target, **edit)


def test_a_filter_that_was_only_implied_survives_a_change_of_overrides(client):
    assert "neither filters nor overrides" in Draft(client, PROJECT).refusal(2, op="revert")
    draft = Draft(client, "discovery:\n  rules:\n    - {platform: shop, schemas: [MAIN]}\n")
    assert draft.set("read_views", True, 1)["rules"][0]["target"]["filter"] == "exclude_others"


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(SHIPPED), st.integers(0, 30)), max_size=3))
def test_plugins_end_where_they_were_moved(client, moves):
    draft = Draft(client, PROJECT)
    for rule in None, 2:
        expected = list(plugins_of(draft.edit(rule)))
        for name, to in moves:
            expected.remove(name)
            expected.insert(to, name)
            assert (
                list(plugins_of(draft.edit(rule, op="move_plugin", name=name, to=to))) == expected
            )
    for rule in None, 2:
        draft.edit(rule, op="revert", key="plugin_order")
    assert draft.text == PROJECT


def test_only_the_plugins_that_must_go_first_are_written(client):
    draft = Draft(client)
    draft.edit(op="move_plugin", name="phone", to=1)
    assert draft.section == {"baseline": {"plugin_order": ["email", "phone"]}}
    draft.edit(op="move_plugin", name="phone", to=SHIPPED.index("phone"))
    assert draft.text == ""


def test_a_duplicate_starts_as_its_original_and_outlives_it(client):
    draft = Draft(client)
    draft.edit(**BADGE)
    draft.set("plugins.phone.params.words", ["pager"])
    draft.set("plugins.phone.active", False)
    draft.edit(op="add_plugin", name="bleep", uses="phone")
    draft.edit(op="add_plugin", name="tag", uses="badge")
    plugins = plugins_of(draft.edit(op="delete_plugin", name="badge"))
    assert list(plugins) == [*SHIPPED, "bleep", "tag"]
    values = {name: {p["label"]: p["value"] for p in plugins[name]["params"]} for name in plugins}
    assert (values["bleep"]["words"], values["tag"]["values"]) == (["pager"], "^B")
    assert not plugins["bleep"]["active"]["value"]
    assert not plugins_of(draft.edit(op="revert", key="plugins.phone"))["phone"]["is_overridden"]


@pytest.mark.parametrize("edit", [{"op": "delete_plugin", "name": "badge"}, {"op": "revert"}])
def test_a_deleted_plugin_leaves_the_rules_too(client, edit):
    draft = Draft(client, PROJECT)
    draft.edit(**BADGE)
    draft.edit(op="move_plugin", name="badge", to=0)
    off = {"op": "set", "key": "plugins.badge.active", "value": False}
    draft.edit(2, **off)
    draft.edit(3, {"platform": ["crm"], "filter": "none"}, **off)
    assert "rule 2, rule 3. Deleted 1" in draft.edit(**edit)["note"]
    assert draft.text == PROJECT


def test_a_packages_plugin_takes_any_parameter_and_is_not_imported(client, tmp_path, monkeypatch):
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[nilus.detectors]\nstaff = no_such_module:Staff\n")
    monkeypatch.syspath_prepend(tmp_path)
    draft = Draft(client)
    assert [kind["name"] for kind in draft.edit()["kinds"]] == ["pattern", "staff"]
    draft.edit(op="add_plugin", name="staff", uses="staff")
    plugin = plugins_of(draft.set("plugins.staff.params.length", "8"))["staff"]
    assert (plugin["takes_any_param"], plugin["params"][0]["value"]) == (True, "8")


def test_variables_stay_variables(client):
    targets = "default_target: dev\ntargets:\n  dev: {raw: RAW_DEV, most: 9}\n"
    rule = "{platform: a, schemas: ['{{ raw }}'], override: {sample: {rows: '{{ most }}'}}}"
    draft = Draft(client, f"{targets}discovery:\n  rules:\n    - {rule}\n")
    target = draft.edit()["rules"][0]["target"]
    draft.edit(1, target | {"schemas": [*target["schemas"], "HR"]})
    assert draft.section["rules"][0]["schemas"] == ["{{ raw }}", "HR"]
    draft.set("sample", {"rows": 9, "percent": 5}, 1)
    assert draft.section["rules"][0]["override"]["sample"] == {"rows": "{{ most }}", "percent": 5}


def test_a_change_that_reaches_other_rules_through_an_anchor_says_so(client):
    rules = "{platform: a, override: &slow {budget_minutes: 5}}, {platform: b, override: *slow}"
    draft = Draft(client, f"discovery:\n  rules: [{rules}]\n")
    assert "anchor: 1 changed too" in draft.set("budget_minutes", 6, 1)["note"]


def test_a_broken_file_shows_its_problems_and_is_not_edited(client):
    broken = PROJECT.replace("25", "250")
    view = Draft(client, broken).ask(op="revert_everything")
    assert (view["text"], [problem["line"] for problem in view["problems"]]) == (broken, [11])


def test_trying_counts_a_pipelines_own_filters_only_for_those_who_may_read_it(tmp_path):
    shutil.copy(DAGS / "shop.yaml", tmp_path)
    (tmp_path / "nilus-project.yaml").write_text("# a private remark\n")
    for viewer, may_read in (ADMINISTRATOR, True), (reader_of("other"), False):
        with client_for("sqlite://", viewer, Folders(dags=tmp_path)) as client:
            draft = Draft(client, PROJECT)
            assert ("a private remark" in client.get("/rules").text) == may_read
            tried = draft.tried("shop", "information_schema.tables")
            assert tried["has_pipeline"] == bool(tried["exclusions"]) == may_read
            excluded = "rule 1 (line 7) excludes *.MAIN.NOTES"
            assert excluded in draft.tried("shop", "main.notes")["exclusions"]
            assert "full name" in draft.tried("shop", "notes")["detail"]


def test_project_files_in_folders_below_can_be_chosen(tmp_path):
    for team in "ads", "crm":
        (tmp_path / team).mkdir()
        (tmp_path / team / "nilus-project.yaml").write_text(f"# rules of {team}\n")
    with client_for("sqlite://", folders=Folders(dags=tmp_path)) as client:
        assert "rules of ads" in client.get("/rules").text
        assert "rules of crm" in client.get("/rules?path=crm/nilus-project.yaml").text


def test_pickers_offer_only_what_the_viewer_may_see(demo_url, visit):
    def names(viewer, **query):
        return visit(demo_url, viewer).get("/api/v1/rules/names", params=query).json()

    assert names(ADMINISTRATOR, of="platform") == ["lakehouse", "shop"]
    assert names(reader_of("shop"), of="platform") == ["shop"]
    of_shop = names(ADMINISTRATOR, of="schemas", platform="SH*")
    assert of_shop == names(reader_of("shop"), of="schemas") != names(ADMINISTRATOR, of="schemas")
    assert "orders" in names(ADMINISTRATOR, of="datasets", schemas=of_shop, q="ORD")
    assert names(ADMINISTRATOR, of="datasets", schemas="%") == []
    assert names(reader_of("other"), of="tables") == []
