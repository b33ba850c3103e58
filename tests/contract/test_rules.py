"""Discovery rules hold on every source. Where there is a server, its statements are the proof."""

import re

import pytest

from airflow_provider_nilus.model.discovery import Discovery, Filter, Override, Rule, Sample
from airflow_provider_nilus.model.errors import NothingDoneError
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.kinds import Mode, stages_of
from airflow_provider_nilus.model.scope import NameFilter, Scope
from airflow_provider_nilus.services.check import check_pipeline
from tests.support.inventory import live

NEVER_NOTES = Rule(schemas=("SALES",), datasets=("NOTES",), filter=Filter.EXCLUDE_THIS)
WITH_VIEWS = Override(read_views=True)


def check(system, rules):
    job = Job("test", system.endpoint, "check", discovery=rules)
    return check_pipeline(job, stages_of(job.endpoint.kind, Mode.DEEP), system.catalog_url)


def sent(system, pattern):
    return [s for s in system.control.statements if re.search(pattern, s, re.IGNORECASE)]


def profiled(system):
    return {name for name, table in system.export().items() if table["columns"][0]["profile"]}


def test_rules_narrow_the_filters_by_full_name_and_drop_nothing(system):
    for schema in "hr", "scratch":
        system.create_schema(schema)
    for name in "sales.notes", "sales.orders", "sales.tmp", "hr.notes", "scratch.t":
        system.create_table(*name.split("."), {"id": "int"})
    keep = Rule(schemas=("sales", "hr", "scratch"), filter=Filter.EXCLUDE_OTHERS)
    rules = Discovery("test", (NEVER_NOTES, keep), exclude_schemas=("^scratch",))
    if system.control:
        system.control.reset()

    system.run(discovery=rules, scope=Scope(tables=NameFilter(excludes=("tmp",))))
    left_out = check(system, rules).left_out

    assert live(system) == {"sales.orders", "hr.notes"}
    assert any("sales.notes (" in name for name in left_out["table"])
    assert any("scratch (project baseline" in name for name in left_out["schema"])
    assert not system.control or not sent(system, r"sales\W+(tables/)?notes")
    system.run()
    everything = live(system)
    system.run(discovery=rules, confirm_drops=True)
    assert live(system) == everything
    assert len(everything) == 5


def test_a_scope_that_the_rules_empty_says_so(system):
    system.create_table("sales", "notes", {"id": "int"})
    with pytest.raises(NothingDoneError, match=r"discovery rules leave no table.*excludes"):
        system.run(discovery=Discovery("test", (NEVER_NOTES,)))


def test_a_table_catalogued_before_its_rule_is_read_neither_itself_nor_through_views(sql_system):
    system = sql_system
    for table in "notes", "orders":
        system.create_table("sales", table, {"n": "int", "c": "text"}, [(1, "x")])
    for view, table in ("near", "notes"), ("far", "near"), ("fine", "orders"), ("moved", "orders"):
        system.create_view("sales", view, table, ["n", "c"])
    system.run()
    if system.control:
        system.create_view("sales", "moved", "far", ["n", "c"])
        system.control.reset()
    else:
        system.execute("CREATE OR REPLACE VIEW sales.moved AS FROM sales.far")
    rules = Discovery("test", (NEVER_NOTES,), WITH_VIEWS)

    profiler = system.run("profiler", discovery=rules)
    classifier = system.run("classification", discovery=rules)
    checkup = check(system, rules)

    assert not profiler.failures
    assert profiled(system) == {"sales.orders", "sales.fine"}
    assert classifier.read["tables by name alone"] >= 3
    assert checkup.cost.tables == 2
    for warnings in profiler.warnings, classifier.warnings, checkup.warnings:
        assert sum("sales.notes, which is out of scope" in each for each in warnings) == 3
    if system.control:
        assert sent(system, r"sales\W+fine")
        named = sent(system, r"sales\W+(notes|near|far|moved)")
        assert not [each for each in named if "SHOW CREATE TABLE" not in each or "notes" in each]


def test_a_table_that_became_a_view_is_not_read_before_the_next_listing(sql_system):
    system, rules = sql_system, Discovery("test", (NEVER_NOTES,))
    for table in "notes", "orders", "turned":
        system.create_table("sales", table, {"c": "text"}, [("ann@example.org",)])
    system.run(discovery=rules)
    system.drop_table("sales", "turned")
    system.create_view("sales", "turned", "notes", ["c"])
    if system.control:
        system.control.reset()

    for stage in "profiler", "classification":
        report = system.run(stage, discovery=rules)
        assert "sales.turned" in str([report.failures, report.warnings])

    assert profiled(system) == {"sales.orders"}
    assert not system.export()["sales.turned"]["columns"][0]["pii"]
    assert not system.control or not sent(system, r"FROM \S*turned")


def test_a_view_whose_text_is_hidden_is_read_only_where_nothing_is_excluded(sql_system):
    sql_system.create_table("sales", "orders", {"n": "int"}, [(1,)])
    sql_system.create_view("sales", "v", "orders", ["n"])
    sql_system.hide_view_text()
    sql_system.run()

    report = sql_system.run("profiler", discovery=Discovery("test", (NEVER_NOTES,), WITH_VIEWS))

    assert "cannot be told" in report.warnings[0]
    assert profiled(sql_system) == {"sales.orders"}
    sql_system.run("profiler", discovery=Discovery("test", (), WITH_VIEWS))
    assert profiled(sql_system) == {"sales.orders", "sales.v"}


def test_history_of_an_excluded_table_is_taken_only_once_it_is_let_in(sql_system):
    system, sales = sql_system, f"{sql_system.database}.sales"
    for table in "notes", "orders":
        system.create_table("sales", table, {"n": "int"})
    quote = '"' if system.endpoint.kind == "snowflake" else ""
    notes, orders, n = (
        ".".join(quote + part + quote for part in name.split("."))
        for name in (f"{sales}.notes", f"{sales}.orders", "n")
    )
    system.run_sql(f"INSERT INTO {notes} SELECT {n} FROM {orders}", f"SELECT {n} FROM {notes}")
    system.run()

    def found(rules):
        for stage in "lineage", "usage":
            system.run(stage, discovery=rules)
        table = system.export()["sales.notes"]
        return table["upstream"], table["reads"]

    assert found(Discovery("test", (NEVER_NOTES,))) == ([], 0)
    assert found(Discovery()) == ([f"{sales}.orders"], 1)


@pytest.mark.parametrize("sample", [Sample(percent=50), Sample(rows=1000)])
def test_a_sample_is_drawn_by_the_warehouse_and_labelled(sql_system, sample):
    system = sql_system
    system.create_table("sales", "tiny", {"n": "int"}, [(1,), (2,)])
    system.create_table("sales", "large", {"n": "int"}, [(n % 5,) for n in range(2000)])
    system.run()

    system.run("profiler", discovery=Discovery("test", baseline=Override(sample)))

    large, tiny = (
        system.export()[f"sales.{t}"]["columns"][0]["profile"] for t in ("large", "tiny")
    )
    assert (large["row_count"], large["scanned_rows"]) == (2000, pytest.approx(1000, rel=0.2))
    assert set(large["accuracy"].values()) == {"sampled"}
    assert (tiny["scanned_rows"], set(tiny["accuracy"].values())) == (2, {"exact"})
    assert not system.control or sent(system, r"large\W+(TABLE)?SAMPLE (BERNOULLI )?\(50\.0")


def test_counts_from_a_sample_are_out_of_all_rows(sql_system):
    rows = [(None, 0, -n - 1) for n in range(2000)]
    sql_system.create_table("sales", "t", dict.fromkeys("abc", "int"), rows)
    sql_system.run()

    sql_system.run("profiler", discovery=Discovery("test", baseline=Override(Sample(rows=300))))

    a, b, c = (column["profile"] for column in sql_system.export()["sales.t"]["columns"])
    assert (a["null_count"], b["zero_count"], c["negative_count"]) == (2000, 2000, 2000)
    assert c["distinct_count"] == c["scanned_rows"] < c["row_count"] == 2000
