"""Say what a purge would take."""

from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Query
from airflow_provider_nilus.catalog.purge.extent import Extent
from airflow_provider_nilus.catalog.tables.edits import (
    column_descriptions,
    edit_log,
    table_descriptions,
)
from airflow_provider_nilus.catalog.tables.inventory import Level, columns, entities, schema_changes
from airflow_provider_nilus.catalog.tables.lineage import edges
from airflow_provider_nilus.catalog.tables.profiles import table_profiles
from airflow_provider_nilus.catalog.tables.runs import pipelines, services, stage_runs
from airflow_provider_nilus.catalog.tables.tags import findings, verdicts
from airflow_provider_nilus.catalog.tables.usage import table_usage


@dataclass(frozen=True)
class Losses:
    """Counts are keyed by plural words, and include what is dropped at the source."""

    name: str  # of the source or pipeline
    sources: list[str]
    pipelines: list[str]
    rebuilt: dict[str, int]  # a run could collect it again
    history: dict[str, int]
    by_people: dict[str, int]
    links_cut: dict[str, int]  # between tables, by the source of the end that stays
    names_kept: int  # tables that stay as bare names, in the lineage of others


def losses_of(connection: sa.Connection, extent: Extent) -> Losses:
    taken = sa.select(entities.c.id).where(extent.takes()).correlate(None)
    taken_columns = sa.select(columns.c.id).where(columns.c.table_id.in_(taken))

    def count(query: Query) -> int:
        return connection.scalar(sa.select(sa.func.count()).select_from(query.subquery())) or 0

    def rows(reference: sa.Column[int], among: Query = taken) -> int:
        return count(sa.select(reference).where(reference.in_(among)))

    def names(table: sa.Table, ids: frozenset[int]) -> list[str]:
        return sorted(connection.scalars(sa.select(table.c.name).where(table.c.id.in_(ids))))

    listed = taken.where(entities.c.first_seen_at.is_not(None))
    runs = sa.select(stage_runs.c.id).where(
        stage_runs.c.pipeline_id.in_(extent.pipeline_ids)
        | stage_runs.c.service_id.in_(extent.service_ids)
    )
    named = taken.where(extent.leaves_the_name())
    return Losses(
        extent.name,
        names(services, extent.service_ids),
        names(pipelines, extent.pipeline_ids),
        rebuilt=_some(
            {f"{level}s": count(listed.where(entities.c.level == level.value)) for level in Level}
            | {"columns": count(taken_columns)}
            | {"PII findings": rows(findings.c.column_id, taken_columns)}
        ),
        history=_some(
            {
                "lineage edges": rows(edges.c.target_id),
                "table days of usage": rows(table_usage.c.table_id),
                "profiles": rows(table_profiles.c.table_id),
                "schema changes": rows(schema_changes.c.entity_id),
                "runs": count(runs),
            }
        ),
        by_people=_some(
            {
                "table descriptions": rows(table_descriptions.c.table_id),
                "column descriptions": rows(column_descriptions.c.column_id, taken_columns),
                "PII verdicts": rows(verdicts.c.column_id, taken_columns),
                "logged edits": rows(edit_log.c.table_id),
            }
        ),
        links_cut=_links_cut(connection, extent, taken, named),
        names_kept=count(named),
    )


def _some(counts: dict[str, int]) -> dict[str, int]:
    return {what: count for what, count in counts.items() if count}


def _links_cut(
    connection: sa.Connection, extent: Extent, taken: Query, named: Query
) -> dict[str, int]:
    source, target = edges.c.source_id, edges.c.target_id
    links = sa.union(
        sa.select(source.label("end"), target).where(target.in_(taken)),
        sa.select(target, source).where(source.in_(taken.except_(named))),
    ).subquery()
    end = entities.alias()
    query = (
        sa.select(services.c.name, sa.func.count())
        .join_from(links, end, end.c.id == links.c.end)
        .join(services, services.c.id == end.c.service_id)
        .where(~extent.takes(end))
        .group_by(services.c.name)
    )
    return dict(sorted((name, count) for name, count in connection.execute(query)))
