"""All about one table but its columns."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.likely_keys import LikelyKey, likely_keys
from airflow_provider_nilus.catalog.browse.lineage_evidence import names_hidden_table
from airflow_provider_nilus.catalog.browse.settings import PipelineSettings, table_settings
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Record
from airflow_provider_nilus.catalog.descriptions import Description, described_tables
from airflow_provider_nilus.catalog.inference.enumerations import Enumeration, enumerations_of
from airflow_provider_nilus.catalog.lookup import select_named
from airflow_provider_nilus.catalog.profiles import NEWEST_FIRST
from airflow_provider_nilus.catalog.tables.inventory import Level, columns, entities
from airflow_provider_nilus.catalog.tables.profiles import table_profiles
from airflow_provider_nilus.catalog.tables.runs import services
from airflow_provider_nilus.catalog.visits import last_visits
from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.kinds import Stage


@dataclass(frozen=True)
class Reference:
    """A foreign key. It does not name a table that the viewer cannot open."""

    columns: list[str]
    table: TableRef | None
    references: list[str]


@dataclass(frozen=True)
class ProfileRun:
    id: int
    profiled_at: datetime
    row_count: int
    scanned_rows: int


@dataclass(frozen=True)
class TableDetails:
    table: TableRef
    source: str
    description: Description | None  # a person's
    comment: str | None  # the source's
    owner: str | None
    row_count: int | None
    size_bytes: int | None
    column_count: int
    primary_key: list[str]
    foreign_keys: list[Reference]
    likely_foreign_keys: list[LikelyKey]
    enumerations: list[Enumeration]
    tags: dict[str, str]
    properties: dict[str, str]
    definition: str | None
    definition_is_hidden: bool  # it names a table that the viewer may not see
    created_at: datetime | None
    altered_at: datetime | None
    dropped_at: datetime | None
    first_seen_at: datetime | None  # none: only lineage names it
    classified_at: datetime | None
    profile: ProfileRun | None
    discovery: list[PipelineSettings]
    editable: bool


def _table_row(view: View, table_id: int) -> Record:
    row = view.entity(table_id)
    if row.level != Level.TABLE:
        raise NotFoundError(f"#{table_id} is a {row.level}, not a table")
    return row


def _ref(row: Record) -> TableRef:
    return TableRef(
        row.id, row.service_id, row.database, row.schema, row.name, row.kind, bool(row.dropped_at)
    )


def get_table(view: View, table_id: int) -> TableRef:
    return _ref(_table_row(view, table_id))


def table_details(view: View, table_id: int) -> TableDetails:
    row, connection = _table_row(view, table_id), view.connection
    source = sa.select(services.c.name).filter_by(id=row.service_id).scalar_subquery()
    live = sa.select(source, sa.func.count(columns.c.id)).where(
        columns.c.table_id == table_id, columns.c.dropped_at.is_(None)
    )
    source_name, column_count = connection.execute(live).one()
    profile = next(iter(profile_runs(view, table_id, most=1)), None)
    classified = last_visits(connection, Stage.CLASSIFICATION, [table_id]).get(table_id)
    is_hidden = bool(row.definition) and names_hidden_table(view, table_id, row.definition)
    return TableDetails(
        table=_ref(row),
        source=source_name,
        description=described_tables(connection, [table_id]).get(table_id),
        comment=row.comment,
        owner=row.owner,
        row_count=profile.row_count if profile and row.row_count is None else row.row_count,
        size_bytes=row.size_bytes,
        column_count=column_count,
        primary_key=row.primary_key or [],
        foreign_keys=_references(view, row),
        likely_foreign_keys=likely_keys(view, table_id),
        enumerations=enumerations_of(connection, [table_id]).get(table_id, []),
        tags=row.tags or {},
        properties=row.properties or {},
        definition=None if is_hidden else row.definition,
        definition_is_hidden=is_hidden,
        created_at=row.created_at,
        altered_at=row.altered_at,
        dropped_at=row.dropped_at,
        first_seen_at=row.first_seen_at,
        classified_at=classified.visited_at if classified else None,
        profile=profile,
        discovery=table_settings(view, table_id),
        editable=bool(view.editable([table_id])),
    )


def profile_runs(view: View, table_id: int, most: int | None = None) -> list[ProfileRun]:
    """Of a table that the viewer sees, the newest first. The catalog keeps fewer than 100."""
    query = sa.select(*table_profiles.c["id", "profiled_at", "row_count", "scanned_rows"])
    query = query.where(table_profiles.c.table_id == table_id).order_by(*NEWEST_FIRST)
    return [ProfileRun(*row) for row in view.connection.execute(query.limit(most))]


def _references(view: View, table: Record) -> list[Reference]:
    keys = [(own, TableName(*target), theirs) for own, target, theirs in table.foreign_keys or ()]
    query = sa.select(*ref_fields()).where(view.sees(entities.c.id))
    names = {target for _, target, _ in keys}
    rows = select_named(view.connection, query, table.service_id, Level.TABLE, names)
    seen = {name: table_ref(row) for name, row in rows}
    return [
        Reference(own, seen.get(target), theirs if target in seen else [])
        for own, target, theirs in keys
    ]
