"""Detectors and metric groups as a project sets them, from its file to the catalog's readers."""

import json
import sys
from textwrap import dedent

import pytest

from airflow_provider_nilus.catalog.tables.events import pii_arrivals
from airflow_provider_nilus.catalog.tables.inventory import columns, entities, schema_changes
from airflow_provider_nilus.model.discovery import Discovery, Override, PluginChange
from airflow_provider_nilus.model.plugin_kinds import Role, baseline_kinds, kind_of
from airflow_provider_nilus.model.publishing import Namespaces
from airflow_provider_nilus.model.tags import Decision
from airflow_provider_nilus.services.openlineage.events import export_events
from tests.support.catalogs import stored_bytes
from tests.support.pages import client_for
from tests.support.rows import give_verdict, profiles

STAFF = """
    CREATE TABLE staff AS SELECT range AS n, 'E' || (731000 + range % 4) AS ref,
        'p' || range % 3 || '@example.org' AS c1, 'tier' || (range % 10 > 0)::INTEGER AS tier
    FROM range(200)
"""
PACKAGE = """
    import os

    from airflow_provider_nilus.model.profiles import Measure

    def trouble(at, text):
        if os.environ.get("ACME_FAILS") == at:
            raise RuntimeError(text)

    trouble("import", "E731000")

    class Badge:
        label, sensitivity = "badge", "high"

        def __init__(self, name, prefix: str = "E", length: int = 7):
            trouble("construction", "E731000")
            self.prefix, self.length = prefix, length

        def score(self, evidence):
            trouble("call", str(evidence.values))
            return any(v.startswith(self.prefix) and len(v) == self.length for v in evidence.values)

    class Backwards:
        families, aggregates = ["text"], ["frequent_values"]

        def __init__(self, name):
            trouble("construction", "E731000")

        def figures(self, measures):
            trouble("call", str(measures))
            counted, accuracy = measures["frequent_values"]
            return {"top": Measure(counted[0]["value"][::-1], accuracy)}

    class Greatest(Backwards):
        aggregates = ["max"]
"""
ENTRY_POINTS = """
    [nilus.detectors]
    badge = {0}:Badge
    [nilus.metrics]
    backwards = {0}:Backwards
    greatest = {0}:Greatest
"""


def added(name, uses, active=True, **params):
    return PluginChange(name, active, kind_of(uses).defaults | params, uses)


def employee_id(**changes):
    return added("employee_id", "pattern", **{"values": "^E[0-9]{6}$"} | changes)


def off(role):
    return [PluginChange(kind.name, False) for kind in baseline_kinds() if kind.role is role]


def run(warehouse, stage, *changes, order=None, **settings):
    discovery = Discovery("test", (), baseline=Override(plugins=changes, plugin_order=order))
    return warehouse.run(stage, discovery=discovery, **settings)


def labels(warehouse):
    return {
        f"{table['name']}.{column['name']}": column["pii"]
        for table in warehouse.export().values()
        for column in table["columns"]
        if column["pii"]
    }


@pytest.fixture
def staff(warehouse):
    warehouse.execute(STAFF)
    warehouse.run()
    return warehouse


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a version of a distribution. Its code is new, as it is in each task's process."""

    def install(version):
        folder, module = tmp_path / f"site{version}", f"acme_{version}"
        about = folder / f"acme-{version}.dist-info"
        about.mkdir(parents=True)
        name = f"Name: acme\nVersion: {version}+{abs(hash(tmp_path))}"
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\n{name}\n")
        (about / "entry_points.txt").write_text(dedent(ENTRY_POINTS).format(module))
        (folder / f"{module}.py").write_text(dedent(PACKAGE))
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop(module, None)

    install(1)
    return install


@pytest.mark.both_catalogs
def test_a_projects_label_reaches_every_reader(staff):
    staff.execute("CREATE TABLE copied AS SELECT ref AS r FROM staff WHERE n < 0")
    for stage in "metadata", "lineage", "classification":
        run(staff, stage, employee_id(sensitivity="high"))

    assert labels(staff) == {
        "staff.ref": "employee_id",
        "copied.r": "employee_id",
        "staff.c1": "email",
    }
    published = json.dumps(list(export_events(staff.catalog_url, Namespaces())))
    assert published.count('"value": "employee_id"') == 2
    assert len(staff.rows(pii_arrivals.select().filter_by(label="employee_id"))) == 2
    with client_for(staff.catalog_url) as client:

        def items(path):
            return client.get(f"/api/v1{path}").raise_for_status().json()["items"]

        found = items("/review?label=employee_id")[0]
        assert found["tag"]["sensitivity"] == "high"
        assert len(items("/search?pii=employee_id")) == 2
        assert items("/exposure")[0]["label"] == "employee_id"
        assert len(items("/exposure/employee_id/places")) == 1
        verdict = {"column_id": found["column_id"], "decision": "confirmed"}
        for label, status in ("employee_id", 200), ("<b>unknown", 422):
            given = {"verdicts": [verdict | {"label": label}]}
            assert client.post("/api/v1/verdicts", json=given).status_code == status
        table = f"/tables/{found['table']['id']}"
        for path in table, "/review", "/review/edits", "/search?q=staff", "/exposure/employee_id":
            assert "employee id" in client.get(path).raise_for_status().text.lower()
    assert b"E731000" not in stored_bytes(staff.catalog_url)


def test_a_pattern_can_go_by_name_and_give_another_label(staff):
    run(staff, "classification", added("tiers", "pattern", names="^TIER$", label="demographic"))

    assert labels(staff)["staff.tier"] == "demographic"


def test_the_surest_detector_wins_and_of_equals_the_earlier(staff):
    both = employee_id(), added("second", "pattern", values="^E")
    run(staff, "classification", *both)
    assert labels(staff)["staff.ref"] == "employee_id"
    run(staff, "classification", *both, order=("second",))
    assert labels(staff)["staff.ref"] == "second"
    run(staff, "classification", employee_id(score=0.99), both[1], order=("second",))
    assert labels(staff)["staff.ref"] == "employee_id"


def test_a_built_in_detector_is_tuned(warehouse):
    warehouse.execute("CREATE TABLE t (BlorpNr VARCHAR, email VARCHAR)")
    warehouse.run()
    phone = PluginChange("phone", params={"words": ("blorp_nr",)})
    run(warehouse, "classification", phone, PluginChange("email", params={"skip_columns": "^E"}))

    assert labels(warehouse) == {"t.BlorpNr": "phone"}


def test_frequent_values_are_tuned(staff):
    run(staff, "profiler", PluginChange("frequent_values", params={"min_count": 21}))

    assert profiles(staff)["staff.tier"]["frequent_values"] == [{"value": "tier1", "count": 180}]


def test_a_pathological_pattern_ends(warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT repeat('a', 150) || '!' AS c FROM range(20)")
    warehouse.run()
    for stage in "profiler", "classification":
        assert not run(warehouse, stage, employee_id(values="^(a+)+$")).failed

    assert labels(warehouse) == {}


def test_without_detectors_nothing_is_sampled_and_only_verdicts_stay(staff):
    run(staff, "classification", employee_id())
    give_verdict(staff, "staff.ref", "employee_id", Decision.CONFIRMED)

    assert run(staff, "classification", *off(Role.DETECTOR)).details["statements"] == 0
    assert labels(staff) == {"staff.ref": "employee_id"}


def test_without_metric_groups_nothing_is_scanned_and_profiles_stay(staff):
    run(staff, "profiler")

    assert run(staff, "profiler", *off(Role.METRICS)).details["statements"] == 0
    assert all(column["profile"] for column in staff.export()["main.staff"]["columns"])
    run(staff, "profiler")
    assert profiles(staff)["staff.n"]["max"] == 199


@pytest.mark.parametrize("changes", [{}, {"active": False}, {"skip_columns": "ref"}])
def test_values_are_withheld_however_detectors_are_set(staff, changes):
    run(staff, "profiler", *off(Role.DETECTOR), employee_id(**changes))

    stored = stored_bytes(staff.catalog_url)
    assert b"E731000" not in stored
    assert b"@example.org" not in stored
    assert b"tier1" in stored


def test_a_new_pattern_erases_values_that_profiles_hold(staff):
    run(staff, "profiler")
    assert b"E731000" in stored_bytes(staff.catalog_url)

    run(staff, "profiler", employee_id(values="^E731001$"))
    assert b"E731000" not in stored_bytes(staff.catalog_url)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_pattern_redacts_views_and_defaults_but_no_name(warehouse, is_new):
    warehouse.execute(
        """CREATE TABLE t ("E-1" TEXT DEFAULT 'E-731000', state TEXT)""",
        """CREATE VIEW v AS FROM t WHERE "E-1" <> 'E-731001' AND state = 'paid'""",
    )
    if is_new:
        warehouse.run()

    run(warehouse, "metadata", employee_id(values="^E-[0-9]+$"))

    definition = warehouse.export()["main.v"]["definition"]
    assert """"E-1" != '?'""" in definition and "'paid'" in definition
    stored = [warehouse.rows(table.select()) for table in (entities, columns, schema_changes)]
    assert "E-73100" not in str(stored)
    assert is_new or b"E-73100" not in stored_bytes(warehouse.catalog_url)


def test_a_copy_is_withheld_though_no_tag_flows_to_it(warehouse):
    warehouse.execute(
        "CREATE TABLE people AS SELECT DATE '1961-07-23' AS dob, 7 AS n",
        "CREATE TABLE staged AS SELECT dob AS d, n FROM people",
        "CREATE TABLE mart AS SELECT d, n FROM staged",
    )
    for stage in "metadata", "lineage", "classification", "profiler":
        run(warehouse, stage, PluginChange("date_of_birth", False))

    assert labels(warehouse) == {}
    assert profiles(warehouse)["mart.n"]["max"] == 7
    assert b"1961-07-23" not in stored_bytes(warehouse.catalog_url)


def test_a_package_adds_a_detector_and_a_group_that_sees_no_sensitive_value(staff, install):
    plugins = added("badge", "badge", length="7"), added("mirror", "backwards")
    for stage in "profiler", "classification":
        assert not run(staff, stage, *plugins).failed

    assert labels(staff)["staff.ref"] == "badge"
    assert profiles(staff)["staff.tier"]["mirror.top"] == "1reit"
    for value in b"E731000", b"@example.org":
        assert value not in stored_bytes(staff.catalog_url)
        assert value[::-1] not in stored_bytes(staff.catalog_url)
    with client_for(staff.catalog_url) as client:
        [hit] = client.get("/api/v1/review?label=badge").json()["items"]
        assert "1reit" in client.get(f"/tables/{hit['table']['id']}").text


@pytest.mark.parametrize(
    ("uses", "params", "cause"),
    [
        ("greatest", {}, "max is not computed for text columns"),
        ("backwards", {"colour": "red"}, "unexpected keyword argument 'colour'"),
        ("badge", {"length": "long"}, "length: Input should be a valid integer"),
    ],
)
def test_an_unfit_plugin_is_told_why(staff, install, uses, params, cause):
    [failure] = run(staff, "profiler", added("mine", uses, **params)).failures

    assert failure.object == "plugin mine"
    assert cause in failure.cause


@pytest.mark.long
@pytest.mark.parametrize("at", ["import", "construction", "call"])
@pytest.mark.parametrize("stage", ["classification", "profiler"])
def test_a_failing_plugin_costs_only_itself(staff, install, monkeypatch, stage, at):
    plugin = added("mine", "badge" if stage == "classification" else "backwards")
    run(staff, stage, plugin)
    staff.execute("CREATE TABLE later AS SELECT 'ada@example.org' AS c, 5 AS n")
    staff.run()
    install(2)
    monkeypatch.setenv("ACME_FAILS", at)

    report = run(staff, stage, plugin)

    assert [failure.object for failure in report.failures] == ["plugin mine"]
    assert "E731000" not in json.dumps(report.to_json())
    if stage == "classification":
        assert labels(staff) == {"staff.ref": "badge", "staff.c1": "email", "later.c": "email"}
    else:
        assert profiles(staff)["staff.tier"]["mine.top"] == "1reit"
        assert profiles(staff)["later.n"]["max"] == 5
    monkeypatch.delenv("ACME_FAILS")
    again = run(staff, stage, plugin)
    assert again.details["statements"] > 0
    assert not again.failed
    assert run(staff, stage, plugin).details["statements"] == 0


@pytest.mark.parametrize("at", ["import", "call"])
def test_values_wait_for_a_detector_that_fails(staff, install, monkeypatch, at):
    monkeypatch.setenv("ACME_FAILS", at)
    run(staff, "profiler", added("badge", "badge"))

    assert b"E731000" not in stored_bytes(staff.catalog_url)
    assert profiles(staff)["staff.ref"]["distinct_count"] == 4
    monkeypatch.delenv("ACME_FAILS")
    run(staff, "profiler", added("badge", "badge"))
    assert profiles(staff)["staff.n"]["max"] == 199
