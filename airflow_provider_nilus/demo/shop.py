"""A fictional shop in DuckDB. DuckDB logs the workload as it runs, and we backdate the log."""

import csv
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path

import duckdb

# What dashboards and people ask, and how many times. `{n}` varies, as literals do.
_READS = (
    (
        90,
        "SELECT day, sum(revenue) FROM mart.daily_revenue WHERE month(day) <> {n} GROUP BY 1",
    ),
    (55, "SELECT full_name, lifetime_value FROM mart.customer_value WHERE customer_id = {n}"),
    (35, "SELECT * FROM mart.monthly_revenue ORDER BY month DESC LIMIT {n}"),
    (
        20,
        "SELECT p.category, sum(l.quantity) FROM staging.order_lines l "
        "JOIN staging.products p ON p.product_id = l.product_id WHERE l.amount > {n} GROUP BY 1",
    ),
    (
        12,
        "SELECT o.status, o.ordered_at FROM raw.orders o JOIN raw.customers c "
        "ON c.id = o.customer_id WHERE c.email = 'customer{n}@example.com'",
    ),
    (4, "SELECT contact FROM mart.mailing_list WHERE is_vip LIMIT {n}"),
)
_DAYS_BETWEEN_BUILDS = 30, 1  # the first lies before the period that waste looks at
_DATABASE, _LOG = "shop.duckdb", "shop-queries.csv"

BUILD_DAG = "shop-build"
BUILD_TASKS = ("staging", "marts", "report")


def build_shop(folder: Path) -> None:
    """Write shop.duckdb and shop-queries.csv into `folder`, unless they are there."""
    database, log = folder / _DATABASE, folder / _LOG
    if database.exists():
        return
    # Built aside, so that an interrupted build is not taken for a whole one.
    draft = folder / "draft" / database.name
    draft.parent.mkdir(parents=True, exist_ok=True)
    for leftover in log, *draft.parent.iterdir():
        leftover.unlink(missing_ok=True)
    with duckdb.connect(draft) as connection:
        connection.execute(_script("data"))
    for number, days in enumerate(_DAYS_BETWEEN_BUILDS, 1):
        with _logged(draft, log) as connection:
            for task_id in BUILD_TASKS:
                _run_as_task(connection, task_id, f"night-{number}")
        _backdate(log, days)
    with _logged(draft, log) as connection:
        _read(connection, folder / "newsletter.csv")
    draft.rename(database)
    draft.parent.rmdir()


def run_build_task(folder: Path, task_id: str, run_id: str) -> None:
    with _logged(folder / _DATABASE, folder / _LOG) as connection:
        _run_as_task(connection, task_id, run_id)


def migrate_shop(folder: Path) -> None:
    with _logged(folder / _DATABASE, folder / _LOG) as connection:
        connection.execute(_script("migration"))


def _script(name: str) -> str:
    return files(__package__).joinpath(f"shop_{name}.sql").read_text(encoding="utf-8")


@contextmanager
def _logged(database: Path, log: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect(database) as connection:
        connection.execute(
            "CALL enable_logging('QueryLog', storage='file', storage_path=?)", [str(log)]
        )
        yield connection


def _run_as_task(database: duckdb.DuckDBPyConnection, task_id: str, run_id: str) -> None:
    """The comment on each statement is all that the catalog needs to know whose it is."""
    origin = json.dumps({"dag_id": BUILD_DAG, "task_id": task_id, "run_id": run_id})
    comment = "/* " + origin.replace("/", r"\/") + " */"  # so that no run id can end it
    with database.cursor() as connection:
        for statement in connection.extract_statements(_script(task_id)):
            connection.execute(f"{comment} {statement.query}").fetchall()


def _backdate(log: Path, days: int) -> None:
    with log.open(newline="", encoding="utf-8") as file:
        header, *rows = filter(None, csv.reader(file))
    at = header.index("timestamp")
    for row in rows:
        row[at] = str(datetime.fromisoformat(row[at]) - timedelta(days))
    with log.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _read(database: duckdb.DuckDBPyConnection, export: Path) -> None:
    path = str(export).replace("'", "''")
    database.execute(f"COPY (SELECT full_name, contact FROM mart.mailing_list) TO '{path}'")
    dice = random.Random(0)
    for times, query in _READS:
        with database.cursor() as connection:
            for _ in range(times):
                connection.execute(query.format(n=dice.randint(1, 300))).fetchall()
