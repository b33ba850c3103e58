"""What Airflow learns of this provider. Every Airflow process reads it, so it stays light."""

import json
from importlib.metadata import version
from typing import Any

from packaging.version import Version

from airflow_provider_nilus import __version__
from airflow_provider_nilus.model.publishing import DEFAULT_SECONDS
from airflow_provider_nilus.model.retention import DEFAULT_RETENTION_DAYS

IMPORTER = "airflow_provider_nilus.importer.NilusDagImporter"
DAG_TAG = "nilus"  # Airflow shows the catalog's tab on the DAGs that have it
AIRFLOW_RELEASE = Version(version("apache-airflow-core")).release[:2]
HAS_IMPORTERS = AIRFLOW_RELEASE >= (3, 4)


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": "airflow-provider-nilus",
        "name": "Nilus",
        "description": "A data catalog that lives inside Airflow.",
        "versions": [__version__],
        # An older Airflow refuses to start if a provider adds to one of its own sections.
        "config": _own_options() | (_importer_default() if HAS_IMPORTERS else {}),
        "connection-types": _connection_forms(),
        "extra-links": ["airflow_provider_nilus.operators.links.ReportLink"],
    }


def _own_options() -> dict[str, Any]:
    return {
        "nilus": {
            "description": "Where Nilus keeps its catalog. Set the same on every component.",
            "options": {
                "catalog_conn_id": _option(
                    "A PostgreSQL Connection for the catalog. It wins over ``catalog_url``.",
                    example="nilus_catalog",
                ),
                "catalog_url": _option(
                    "The catalog's SQLAlchemy URL. With neither option set, the catalog is "
                    "``nilus.db`` in ``AIRFLOW_HOME``, which suits only the LocalExecutor.",
                    example="postgresql+psycopg://nilus:password@db.example.com/nilus",
                    sensitive=True,
                ),
                "retention_days": _option(
                    "Days of history to keep. Unset, a source keeps the retention that it last "
                    f"had, and a new one gets {DEFAULT_RETENTION_DAYS}.",
                    type="integer",
                    example="90",
                ),
                "target": _option(
                    "The target of ``nilus-project.yaml`` that gives variables their values. "
                    "Unset, it is the project's ``default_target``.",
                    example="prod",
                ),
                "builder_folder": _option(
                    "A folder of DAGs to which administrators may deploy pipeline files from the "
                    "UI, which is running code. Unset, nothing is ever written.",
                    example="/opt/airflow/dags/pipelines",
                ),
                "openlineage_conn_id": _option(
                    "An HTTP Connection to an OpenLineage receiver, to which each stage sends "
                    "what changed. It wins over ``openlineage_transport``.",
                    example="marquez",
                ),
                "openlineage_transport": _option(
                    "A transport of the OpenLineage client, as JSON. With neither option set, "
                    "nothing is published.",
                    example='{"type": "http", "url": "https://marquez.example.com"}',
                    sensitive=True,
                ),
                "openlineage_namespaces": _option(
                    "Dataset namespaces by the source's name, as JSON, where the defaults do not "
                    "match what your other tools send.",
                    example='{"myorg-myaccount": "snowflake://xy12345.us-east-1.aws"}',
                ),
                "openlineage_seconds": _option(
                    "How long one stage may spend on sending. The next sends the rest. "
                    f"Unset, it is {DEFAULT_SECONDS}.",
                    type="integer",
                    example="600",
                ),
            },
        },
    }


def _importer_default() -> dict[str, Any]:
    """A default for Airflow's own option, so that a YAML file is a DAG file without any setup."""
    return {
        "dag_processor": {
            "description": None,
            "options": {
                "dag_importer_configs": _option(
                    "DAG importers. When setting this, keep the one of Nilus last in the list.",
                    default=json.dumps([IMPORTER]),
                ),
            },
        },
    }


def _option(description: str, **facts: object) -> dict[str, Any]:
    plain = {"version_added": "0.1.0", "type": "string", "example": None, "default": None}
    return {"description": description, **plain, **facts}


def _connection_forms() -> list[dict[str, Any]]:
    """The fields of each vendor's official provider, under types that do not clash with theirs."""
    return [
        _form(
            "snowflake",
            "SnowflakeForm",
            "Snowflake",
            hidden=["host", "port", "schema"],
            labels={"login": "User", "password": "Password, or the private key's passphrase"},
            fields={
                "account": _field("Account", "Such as myorg-myaccount."),
                "warehouse": _field("Warehouse"),
                "database": _field("Database", "The whole scope, unless there is a filter."),
                "region": _field("Region", "Only for an account locator that needs one."),
                "role": _field("Role"),
                "private_key_file": _field("Private key (Path)"),
                "private_key_content": _field("Private key (Text)", format="password"),
                "account_usage": _field(
                    "Usage views", "DATABASE.SCHEMA of your own views over ACCOUNT_USAGE, if any."
                ),
            },
        ),
        _form(
            "databricks",
            "DatabricksForm",
            "Databricks",
            hidden=["port", "schema"],
            labels={"login": "Client ID (OAuth only)", "password": "Token, or client secret"},
            placeholders={"host": "workspace.cloud.databricks.com"},
            fields={
                "http_path": _field("HTTP path", "Such as /sql/1.0/warehouses/abc123."),
                "catalog": _field("Catalog", "The whole scope, unless there is a filter."),
                "service_principal_oauth": _field(
                    "OAuth", "Log in as a service principal.", type=["boolean", "null"]
                ),
            },
        ),
        _form(
            "lakehouse",
            "LakehouseForm",
            "Lakehouse (Iceberg)",
            hidden=["port", "schema"],
            labels={"host": "Catalog URI", "login": "Client ID", "password": "Client Secret"},
            placeholders={
                "host": "https://catalog.example.com/api/catalog",
                "extra": '{"s3.region": "us-east-1"}',
            },
            fields={
                "type": _field("Catalog type", "rest (the default), sql, glue or hive."),
                "warehouse": _field("Warehouse"),
            },
        ),
        _form(
            "duckdb",
            "DuckDBForm",
            "DuckDB",
            hidden=["login", "password", "port", "schema"],
            labels={"host": "Database file"},
            placeholders={"host": "/data/shop.duckdb"},
            fields={"query_log": _field("Query log", "The CSV file that DuckDB logs queries to.")},
        ),
    ]


def _form(
    kind: str,
    hook: str,
    title: str,
    *,
    hidden: list[str],
    labels: dict[str, str],
    fields: dict[str, Any],
    placeholders: dict[str, str] | None = None,
) -> dict[str, Any]:
    return {
        "connection-type": f"nilus_{kind}",
        "hook-class-name": f"airflow_provider_nilus.hooks.forms.{hook}",
        "hook-name": f"Nilus: {title}",
        "ui-field-behaviour": {
            "hidden-fields": hidden,
            "relabeling": labels,
            "placeholders": placeholders or {},
        },
        "conn-fields": fields,
    }


def _field(label: str, description: str | None = None, **schema: object) -> dict[str, Any]:
    return {
        "label": label,
        "description": description,
        "schema": {"type": ["string", "null"], **schema},
    }
