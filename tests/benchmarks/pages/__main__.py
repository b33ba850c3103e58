"""Every page, API route and reading command, on the demo's catalog and on two large ones."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from airflow_provider_nilus.services.deploy.files import Folders
from tests.benchmarks.pages.commands import report_commands
from tests.benchmarks.pages.large_catalog import Size, copy_to_postgres, sqlite_catalog
from tests.benchmarks.pages.routes import REQUESTS, report_routes
from tests.benchmarks.pages.timing import report
from tests.support.pages import ADMINISTRATOR, DAGS, catalog_the_demo, reader_of
from tests.support.postgres import running_postgres

LARGEST = Size(100_000)


def values_in(path):
    """What routes and commands are asked about: above all, the table that feeds the most."""
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        hub = connection.execute(
            """
            SELECT e.id AS table_id, e.service_id AS service, target_id AS target,
                max(source_column) AS column, database || '.' || schema || '.' || e.name AS "table",
                (SELECT min(id) FROM stage_runs) AS id,
                (SELECT min(dag_id) FROM pipelines) AS dag_id,
                (SELECT id FROM entities s WHERE level = 'schema'
                 AND (s.database, s.schema) = (e.database, e.schema)) AS entity_id
            FROM edges JOIN entities e ON e.id = edges.source_id
            GROUP BY e.id ORDER BY count(DISTINCT target_id) DESC LIMIT 1
            """
        ).fetchone()
    return dict(hub, label="email", word="order")


def report_all(title, url, values, viewers):
    for who, viewer in viewers.items():
        print(f"\n{title}, {who}: ms, the best of {REQUESTS}")
        report_routes(url, viewer, values, Folders(DAGS))
    print(f"\n{title}: seconds")
    report_commands(url, values)


def main():
    viewers = {"administrator": ADMINISTRATOR}
    with tempfile.TemporaryDirectory() as folder:
        path = catalog_the_demo(Path(folder))
        report_all("The demo", f"sqlite:///{path}", values_in(path), viewers)
    viewers["sees half"] = reader_of("first", audits=True)
    for size in Size(10_000), LARGEST:
        path = sqlite_catalog(size)
        report_all(f"{size.tables:,} tables", f"sqlite:///{path}", values_in(path), viewers)
    report("SQLite", f"sqlite:///{path}", LARGEST)
    with running_postgres() as server:
        copy_to_postgres(path, f"{server}/postgres")
        report("PostgreSQL", f"{server}/postgres", LARGEST)
        report_all("PostgreSQL", f"{server}/postgres", values_in(path), viewers)


if __name__ == "__main__":
    main()
