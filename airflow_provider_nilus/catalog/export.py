"""All that is known of each table, as JSON values."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import select_in
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.descriptions import described_columns, described_tables
from airflow_provider_nilus.catalog.inference.enumerations import enumerations_of
from airflow_provider_nilus.catalog.inference.keys import likely_keys_of
from airflow_provider_nilus.catalog.lineage import upstream_of
from airflow_provider_nilus.catalog.lookup import all_services, columns_of
from airflow_provider_nilus.catalog.profiles import latest_profiles, latest_table_profiles
from airflow_provider_nilus.catalog.tables.inventory import Level, entities
from airflow_provider_nilus.catalog.tags import effective_labels
from airflow_provider_nilus.catalog.usage import reads_of
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.inventory import Column, TableName

_TABLES_PER_READ = 250
_AS_STORED = ("row_count", "size_bytes", "comment", "owner", "definition")


def table_records(catalog: Catalog) -> Iterator[dict[str, Any]]:
    """Every table that an inventory has listed, dropped ones too, in order of name.

    No transaction stays open while the caller works, so a slow pipe holds up nobody.
    """
    listed = sa.select(*entities.c["service_id", "database", "schema", "name", "id"]).where(
        entities.c.level == Level.TABLE.value, entities.c.first_seen_at.is_not(None)
    )
    with catalog.read() as connection:
        # Sorted here, since the databases' collations differ.
        ids = [row.id for row in sorted(connection.execute(listed).all(), key=tuple)]
    for batch in batches(ids, _TABLES_PER_READ):
        with catalog.read() as connection:
            records = list(_records(connection, batch))
        yield from records


def _records(connection: sa.Connection, ids: Sequence[int]) -> Iterator[dict[str, Any]]:
    services = all_services(connection)
    rows = {row.id: row for row in select_in(connection, sa.select(entities), entities.c.id, ids)}
    columns = columns_of(connection, ids)
    upstream = upstream_of(connection, ids)
    table_texts = described_tables(connection, ids)
    column_texts = described_columns(connection, ids)
    reads = reads_of(connection, ids)
    labels = effective_labels(connection, ids)
    profiles = latest_profiles(connection, ids)
    likely_keys = likely_keys_of(connection, ids)
    enumerations = enumerations_of(connection, ids)
    # Some sources list no row counts; there the profiler's is the best known.
    uncounted = [row.id for row in rows.values() if row.row_count is None]
    counted = latest_table_profiles(connection, uncounted)
    for row in (rows[key] for key in ids if key in rows):
        yield {
            "service": services[row.service_id].name,
            "service_type": services[row.service_id].kind.value,
            "database": row.database,
            "schema": row.schema,
            "name": row.name,
            "kind": row.kind,
            "dropped": row.dropped_at is not None,
            **{name: getattr(row, name) for name in _AS_STORED},
            **({"row_count": counted[row.id].row_count} if row.id in counted else {}),
            "description": table_texts[row.id].text if row.id in table_texts else None,
            "tags": row.tags or {},
            "properties": row.properties or {},
            "primary_key": row.primary_key or [],
            "foreign_keys": [
                {"columns": own, "table": str(TableName(*target)), "references": theirs}
                for own, target, theirs in row.foreign_keys or ()
            ],
            "likely_foreign_keys": [
                {
                    "column": key.column,
                    "table": str(key.target),
                    "references": key.target_column,
                    "score": key.score,
                    "reason": key.reason,
                    "plugin": key.plugin,
                }
                for key in likely_keys.get(row.id, ())
            ],
            "enumerations": [vars(found) for found in enumerations.get(row.id, ())],
            "reads": reads.get(row.id, 0),
            "upstream": [str(name) for name in upstream.tables.get(row.id, ())],
            "columns": [
                {
                    **_column_record(column),
                    "description": column_texts[key].text if key in column_texts else None,
                    "pii": labels.get(key),
                    "upstream": [str(c) for c in upstream.columns.get((row.id, column.name), ())],
                    "profile": profiles.get(key),
                }
                for key, column in columns.get(row.id, ())
            ],
        }


def _column_record(column: Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "type": column.type,
        "nullable": column.nullable,
        "default": column.default,
        "comment": column.comment,
        "tags": column.tags or {},
        "fields": [{**field._asdict(), "path": list(field.path)} for field in column.fields],
    }
