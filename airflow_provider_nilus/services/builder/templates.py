"""A first pipeline for each kind of source."""

from collections.abc import Iterable
from dataclasses import dataclass

from airflow_provider_nilus.services.yaml_writing import scalar

_FRAME = """\
name: {id}
version: v1alpha
type: nilus
spec:
  type: metadata
  mode: {mode}
  compute: {compute}
  schedule:
    crons: ["0 3 * * *"]
    timezone: UTC
  source:
{source}"""
_SOURCES = {
    "Snowflake": """\
    # The id of an Airflow Connection to the account. It is only ever read.
    address: dataos://snowflake?purpose=rw
    options:
      service_type: snowflake
      database_filter:
        includes: ["^ANALYTICS$"]
""",
    "Databricks": """\
    # The id of an Airflow Connection to a SQL warehouse. It is only ever read.
    address: dataos://databricks?purpose=rw
    options:
      service_type: databricks
      database_filter:
        includes: ["^main$"]
""",
    "Iceberg": """\
    # The id of an Airflow Connection to the Iceberg catalog. It is only ever read.
    address: dataos://iceberg?purpose=rw
    options:
      service_type: lakehouse
""",
    "DuckDB": """\
    # A path from this file's folder. For lineage and usage from queries, add ?query_log=log.csv
    address: metadata+duckdb://data/shop.duckdb
    options:
      service_type: duckdb
""",
}
_DESCRIPTIONS = {
    "Snowflake": "All five stages on an account's databases.",
    "Databricks": "All five stages on Unity catalogs.",
    "Iceberg": "The inventory of an Iceberg catalog.",
    "DuckDB": "All five stages on a file, with no Connection.",
}


@dataclass(frozen=True)
class Template:
    id: str
    title: str
    description: str
    text: str


def templates(profiles: Iterable[str]) -> list[Template]:
    """They use the first of the project's compute profiles."""
    compute = scalar(next(iter(profiles), "default"))
    return [_template(title, compute) for title in _SOURCES]


def _template(title: str, compute: str) -> Template:
    mode = "shallow" if title == "Iceberg" else "deep"
    text = _FRAME.format(id=title.lower(), mode=mode, compute=compute, source=_SOURCES[title])
    return Template(title.lower(), title, _DESCRIPTIONS[title], text)
