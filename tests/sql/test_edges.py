"""What an edge says beside its two ends, and what a statement reads."""

import pytest

from airflow_provider_nilus.model.edges import ColumnName, Role
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.sql.results import KnownTable, Outcome
from airflow_provider_nilus.sql.tracer import Tracer
from tests.support.tracing import Row, lookup_in, short, traces


@pytest.fixture(params=["snowflake", "databricks", "duckdb"])
def tracer(request, tracers):
    return tracers[request.param]


@pytest.mark.parametrize(
    ("expression", "role", "keeps_value"),
    [
        ("email", Role.COPIED, True),
        ("(p.email)", Role.COPIED, True),
        ("lower(trim(email)) || '!'", Role.TRANSFORMED, True),
        ("coalesce(cast(email as string), '')", Role.TRANSFORMED, True),
        ("case when 1 = 1 then email end", Role.TRANSFORMED, True),
        ("case when email like 'a%' then 1 end", Role.TRANSFORMED, False),
        ("upper(md5(email))", Role.TRANSFORMED, False),
        ("length(email)", Role.TRANSFORMED, False),
        ("email is null", Role.TRANSFORMED, False),
        ("mystery(email)", Role.TRANSFORMED, False),
        ("lag(email) over (order by 1)", Role.TRANSFORMED, True),
        ("max(email)", Role.AGGREGATED, True),
        ("count(distinct email) + 1", Role.AGGREGATED, False),
    ],
)
def test_role_and_whether_the_value_survives(tracer, expression, role, keeps_value):
    *_, trace = traces(
        tracer,
        f"create temporary table x as with c as (select {expression} as v from people p) "
        "select v from c",
        "insert into out (a) select * from x",
    )

    [edge] = trace.writes[0].edges
    assert (short(edge.source), edge.role, edge.keeps_value) == ("people.email", role, keeps_value)
    assert (edge.expression is None) == (role is Role.COPIED)


def test_an_expression_has_no_literals(tracer):
    [trace] = traces(tracer, "insert into out (a) select coalesce(email, 'ann', 42) from people")

    assert trace.writes[0].edges[0].expression == "COALESCE(email, ?, ?)"


QUERY = """
    with o as (select * from orders where status = 'paid')
    select p.name, sum(o.amount) from o join people p on p.cust = o.cust, refunds r
    where r.id = o.id and exists (select * from events) group by 1 order by max(r.reason)
"""


def test_filter_join_and_group_columns_are_indirect_edges(tracer):
    [trace] = traces(tracer, f"insert into out {QUERY}")

    assert {(short(e.source), e.role) for e in trace.writes[0].edges if not e.column} == {
        ("orders.status", Role.FILTER),
        ("orders.cust", Role.JOIN),
        ("people.cust", Role.JOIN),
        ("orders.id", Role.JOIN),
        ("refunds.id", Role.JOIN),
        ("people.name", Role.GROUP),
    }


def test_a_query_reads_only_the_columns_that_it_uses(tracer):
    [trace] = traces(tracer, QUERY)

    assert {short(table): " ".join(columns).lower() for table, columns in trace.reads} == {
        "events": "",
        "orders": "amount cust id status",
        "people": "cust name",
        "refunds": "id reason",
    }
    assert [(short(left), short(right)) for left, right in trace.joins] == [
        ("orders.cust", "people.cust"),
        ("orders.id", "refunds.id"),
    ]


def test_bound_parameters_are_no_columns(tracer):
    mark = {"snowflake": ":1", "databricks": ":id", "duckdb": "$1"}[tracer.dialect]
    [trace] = traces(tracer, f"select a from pair where a in (?, ?) or a = {mark}")

    assert trace.outcome is Outcome.TRACED
    assert [len(read.columns) for read in trace.reads] == [1]


@pytest.mark.parametrize(
    ("dialect", "text", "table", "column"),
    [
        ("snowflake", 'select "id" from "My.T"', "My.T", "id"),
        ("snowflake", 'select id from "MY.T"', "MY.T", "ID"),
        ("databricks", "select `A B` from `MIXED`", "Mixed", "a b"),
        ("duckdb", 'select "A B" from mixed', "Mixed", "a b"),
    ],
)
def test_names_come_in_the_exact_case_of_the_inventory(dialect, text, table, column):
    names = [TableName("Db", "S", name) for name in ("My.T", "MY.T", "Mixed")]
    lookup = lookup_in(KnownTable(name, ("id", "ID", "a b")) for name in names)
    with Tracer(dialect, lookup) as tracer:
        [trace] = traces(tracer, Row(f"create table x as {text}", None, "Db", "S"))

    assert trace.writes[0].edges[0].source == ColumnName(TableName("Db", "S", table), column)
