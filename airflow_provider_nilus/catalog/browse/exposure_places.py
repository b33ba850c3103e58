"""The columns that hold personal data today."""

from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.filters import matching
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query
from airflow_provider_nilus.catalog.standing_tags import confirmations, standing_findings
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.tags import findings, verdicts
from airflow_provider_nilus.model.tags import TagOrigin

_SUREST_FIRST = TagOrigin.PERSON, TagOrigin.DETECTOR, TagOrigin.LINEAGE


@dataclass(frozen=True)
class Place:
    label: str
    table: TableRef
    column_id: int
    column: str
    fields: list[str]  # the nested fields that hold it
    origin: TagOrigin  # `lineage` only if it was not found or confirmed in the column itself
    masked: bool  # by a policy at the source

    @property
    def is_inherited(self) -> bool:
        return self.origin is TagOrigin.LINEAGE


def places_of(view: View, label: str | None, service_id: int | None) -> list[Place]:
    """One for each column and label, by name. Rejected tags and dropped columns are left out."""
    found = standing_findings().with_only_columns(
        *findings.c["column_id", "label", "origin", "path"]
    )
    confirmed = confirmations().with_only_columns(
        *verdicts.c["column_id", "label"], sa.literal(TagOrigin.PERSON.value), sa.literal("")
    )
    tags = sa.union_all(found, confirmed).subquery()
    query: Query = sa.select(*ref_fields(), tags, *columns.c["name", "masked"])
    query = query.join_from(tags, columns, columns.c.id == tags.c.column_id).join(entities)
    chosen = (tags.c.label, label), (entities.c.service_id, service_id)
    query = query.where(
        columns.c.dropped_at.is_(None),
        entities.c.dropped_at.is_(None),
        view.sees(entities.c.id),
        *matching(*chosen),
    )
    order = *entities.c["database", "schema", "name", "id"], columns.c.position, tags.c.label
    places: dict[tuple[int, str], Place] = {}
    tables: dict[int, TableRef] = {}
    for row in view.connection.execute(query.order_by(*order)):
        key, tag, origin, path, column, masked = row[-6:]
        origin, fields = TagOrigin(origin), [path] if path else []
        if other := places.get((key, tag)):
            origin = min(origin, other.origin, key=_SUREST_FIRST.index)
            fields = sorted({*fields, *other.fields})
        if row[0] not in tables:
            tables[row[0]] = table_ref(row)
        places[key, tag] = Place(tag, tables[row[0]], key, column, fields, origin, bool(masked))
    return list(places.values())
