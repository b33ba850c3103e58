"""Foreign keys that the source does not declare."""

from dataclasses import dataclass

from airflow_provider_nilus.catalog.browse.tables import (
    TableRef,
    table_refs,
)
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.inference.keys import likely_keys_of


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
    tables = table_refs(view, {key.target_id for key in keys})
    return [
        LikelyKey(k.column, tables[k.target_id], k.target_column, k.score, k.reason, k.plugin)
        for k in keys
    ]
