"""The log of people's edits, and which tables an edit would touch."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record, select_in
from airflow_provider_nilus.catalog.tables.edits import edit_log
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.paging import Page, Paging


@dataclass(frozen=True)
class Edit:
    edited_at: datetime
    actor: str
    table: TableRef
    column: str | None
    label: str | None  # of a verdict; none: the edit is of a description
    value: str | None  # the decision or the text; none: it was withdrawn


def list_edits(view: View, table_id: int | None, paging: Paging) -> Page[Edit]:
    """The newest first."""
    query = (
        sa.select(*ref_fields(), columns.c.name.label("column"))
        .add_columns(*edit_log.c["edited_at", "actor", "label", "value"])
        .join_from(edit_log, entities)
        .outerjoin(columns, columns.c.id == edit_log.c.column_id)
        .where(view.sees(entities.c.id))
        .order_by(edit_log.c.id.desc())
    )
    if table_id is not None:
        query = query.where(edit_log.c.table_id == table_id)
    return paging.page([_edit(row) for row in view.rows(query, paging)])


def _edit(row: Record) -> Edit:
    label = row.label or None
    return Edit(row.edited_at, row.actor, table_ref(row), row.column, label, row.value)


def tables_of_columns(view: View, column_ids: Collection[int]) -> dict[int, TableRef]:
    query = sa.select(*ref_fields(), columns.c.id.label("key")).join_from(columns, entities)
    query = query.where(view.sees(entities.c.id))
    rows = select_in(view.connection, query, columns.c.id, column_ids)
    tables = {row.key: table_ref(row) for row in rows}
    if missing := set(column_ids) - tables.keys():
        raise NotFoundError(
            f"the catalog has no column #{min(missing)}, or you may not read its DAG"
        )
    return tables
