"""Foreign keys that the source does not declare."""

from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import select_in
from airflow_provider_nilus.catalog.inference.keys import likely_keys_of
from airflow_provider_nilus.catalog.tables.inventory import entities


@dataclass(frozen=True)
class LikelyKey:
    column: str
    table: TableRef
    references: str
    score: float  # from 0 to 1; it ranks, and is no probability
    reason: str
    plugin: str


def likely_keys(view: View, table_id: int) -> list[LikelyKey]:
    """Unlike a declared key, one to a hidden table is left out: it would tell that table's name."""
    keys = likely_keys_of(view.connection, [table_id], view.sees).get(table_id, [])
    ids = {key.target_id for key in keys}
    rows = select_in(view.connection, sa.select(*ref_fields()), entities.c.id, ids)
    tables = {row.id: table_ref(row) for row in rows}
    return [
        LikelyKey(k.column, tables[k.target_id], k.target_column, k.score, k.reason, k.plugin)
        for k in keys
    ]
