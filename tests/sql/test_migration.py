"""Snowflake's and Databricks' DDL, applied to a few tables in memory."""

import pytest

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.widening import widens
from airflow_provider_nilus.sql.migration.rehearsal import rehearse
from airflow_provider_nilus.sql.migration.state import Relation, State
from airflow_provider_nilus.sql.names import Context

TABLES = {
    "s.t": ({"a": "INT", "b": "VARCHAR(10)", "c": "DECIMAL(10,2)"}, None),
    "s.next": ({"a": "INT", "b": "VARCHAR(10)"}, None),
    "s.u": ({"x": "INT", "y": "INT"}, None),
    "r.star": ({"x": "INT", "y": "INT"}, "SELECT * FROM d.s.u"),
}


def outcome(dialect, sql):
    fold = str.upper if dialect == "snowflake" else str
    tables = {}
    for dotted, (columns, text) in TABLES.items():
        name = TableName(*fold(f"d.{dotted}").split("."))
        tables[name] = Relation({fold(c): t for c, t in columns.items()}, text, stored_as=name)
    views = [name for name, table in tables.items() if table.definition]
    done = rehearse(sql, State(dialect, tables, tables.get), Context(dialect), lambda _: views)
    lost = (f"{loss.table.name}.{loss.column}".strip(".").lower() for loss in done.losses)
    return " ".join([*sorted(lost), *(f"?{doubt.line}" for doubt in done.doubts)])


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("ALTER TABLE t DROP COLUMN a, b", "t.a t.b"),
        ("ALTER TABLE t ALTER (COLUMN b SET DATA TYPE VARCHAR(5), c NUMBER(12,2))", "t.b"),
        ("ALTER TABLE t MODIFY COLUMN a DROP NOT NULL; ALTER TABLE t DROP PRIMARY KEY", ""),
        ("USE SCHEMA d.s; ALTER TABLE t SWAP WITH next", "t.c"),
        ("USE d.r; ALTER TABLE s.t RENAME TO t", "t"),
        ("CREATE OR ALTER TABLE d.s.t (a NUMBER, b TEXT)", "t.c"),
        ("CREATE OR REPLACE TABLE d.s.t CLONE d.s.next", "t.c"),
        ("CREATE OR REPLACE TABLE d.s.t AS SELECT * EXCLUDE b FROM d.s.t", "t.b"),
        ("CREATE OR REPLACE TABLE d.s.t AS SELECT * FROM far.away.t", "?1 ?1"),
        ("ALTER TABLE u ADD COLUMN z INT", "star"),
        ("ALTER TABLE u ADD z INT; CREATE OR REPLACE VIEW r.star AS SELECT * FROM s.u", ""),
        ("DROP DATABASE d", "next star t u"),
        ("CREATE OR REPLACE SCHEMA d.r", "star"),
        ("CREATE SCHEMA d.n CLONE d.s; ALTER TABLE t DROP a; ALTER SCHEMA n SWAP WITH s", "t.a"),
        ("SET n = 'd.s.t'; DROP TABLE IDENTIFIER($n)", "t"),
        ('DROP TABLE d.s."t";\nEXECUTE IMMEDIATE $$ DROP TABLE t; $$', "?1 ?2"),
        ("DROP TABLE {{ params.table }};\nDROP FUNCTION f(INT)", "?1 ?2"),
    ],
)
def test_snowflake(sql, expected):
    assert outcome("snowflake", sql) == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("ALTER TABLE `T` DROP COLUMNS IF EXISTS (a, nope, b)", "t.a t.b"),
        ("ALTER TABLE t ALTER COLUMN a TYPE BIGINT; ALTER TABLE t RENAME COLUMN b TO z", "t.b"),
        ("ALTER TABLE u ADD COLUMNS (z STRUCT<p: INT, q: INT>)", ""),
        ("ALTER TABLE u DROP COLUMN y", "star u.y"),
        (
            "CREATE OR REPLACE VIEW d.r.star WITH SCHEMA EVOLUTION AS SELECT * FROM d.s.u;"
            "ALTER TABLE u DROP COLUMN y",
            "star.y u.y",
        ),
        ("ALTER VIEW star AS SELECT x FROM d.s.u", "star.y"),
        ("USE CATALOG d; DROP DATABASE r CASCADE", "star"),
        ("REPLACE TABLE d.s.t (a INT, b STRING) USING DELTA", "t.c"),
    ],
)
def test_databricks(sql, expected):
    assert outcome("databricks", sql) == expected


@pytest.mark.parametrize(
    ("dialect", "narrow", "wide"),
    [
        ("snowflake", "NUMBER(10,0)", "INT"),
        ("snowflake", "VARCHAR(16)", "STRING"),
        ("databricks", "int", "DECIMAL(12, 2)"),
        ("databricks", "float", "DOUBLE"),
        ("duckdb", "UINTEGER", "BIGINT"),
        ("duckdb", "DECIMAL(9,2)", "NUMERIC"),
    ],
)
def test_widening_goes_one_way(dialect, narrow, wide):
    assert widens(narrow, wide, dialect)
    assert not widens(wide, narrow, dialect)
