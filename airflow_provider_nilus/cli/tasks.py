"""`nilus tasks`."""

from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.reading import (
    AsJson,
    Days,
    Limit,
    moment,
    print_json,
    print_page,
    whole_catalog,
)
from airflow_provider_nilus.model.paging import Paging
from airflow_provider_nilus.model.periods import USUAL_DAYS

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.tasks import DagUse, TableTask

_NOTHING = "No query of the last {} days names such a task. Are they tagged, and has usage run?"


def tasks(
    table: Annotated[str | None, typer.Argument(help="Its name, its last parts, or #id.")] = None,
    dag: Annotated[str | None, typer.Option(metavar="ID", help="Only this DAG's.")] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Only this task's.")] = None,
    model: Annotated[str | None, typer.Option(metavar="ID", help="Only this dbt node's.")] = None,
    days: Days = USUAL_DAYS,
    limit: Limit = 100,
    as_json: AsJson = False,
) -> None:
    """List the tasks that write and read a table, a DAG's or task's tables, or else all DAGs."""
    from airflow_provider_nilus.catalog.browse.tables import find_table
    from airflow_provider_nilus.catalog.browse.tasks import TaskFilter, list_dags, list_table_tasks

    paging, nothing = Paging(0, limit), _NOTHING.format(days)
    with whole_catalog() as view:
        wanted = TaskFilter(dag, task, model, None if table is None else find_table(view, table).id)
        if wanted == TaskFilter():
            dags = list_dags(view, days, paging)
            print_json(dags) if as_json else print_page(dags, _dag_cells, nothing)
        else:
            uses = list_table_tasks(view, wanted, days, paging)
            print_json(uses) if as_json else print_page(uses, _use_cells, nothing)


def _dag_cells(dag: "DagUse") -> dict[str, str]:
    return {
        "DAG": dag.dag_id or "(outside any DAG)",
        "TASKS": f"{dag.tasks:,}",
        "TABLES WRITTEN": f"{dag.tables_written:,}",
        "TABLES READ": f"{dag.tables_read:,}",
        "LAST QUERY": moment(dag.last_used_at),
    }


def _use_cells(use: "TableTask") -> dict[str, str]:
    return {
        "TASK": use.task.name,
        "TABLE": use.table.full_name + " (dropped)" * use.table.dropped,
        "WRITES": f"{use.task.writes:,}",
        "READS": f"{use.task.reads:,}",
        "SECONDS": "" if use.task.seconds is None else f"{use.task.seconds:,.1f}",
        "LAST QUERY": moment(use.task.last_used_at),
        "LAST RUN": use.task.last_run_id or "",
    }
