"""Carry a purge out. Stopped at any point, it can be repeated, or a pipeline can fill the gaps."""

from collections.abc import Sequence

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import Row
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.deleting import (
    among,
    delete_entities,
    delete_rows,
    in_batches,
    references_to,
)
from airflow_provider_nilus.catalog.purge.extent import Extent
from airflow_provider_nilus.catalog.retention import delete_superseded_runs
from airflow_provider_nilus.catalog.search.index import unindex
from airflow_provider_nilus.catalog.tables.coverage import coverage
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.lineage import edge_targets, edges
from airflow_provider_nilus.catalog.tables.runs import pipelines, services, stage_runs
from airflow_provider_nilus.catalog.tables.search import search_words
from airflow_provider_nilus.catalog.tables.usage import join_usage, shape_texts, shape_usage
from airflow_provider_nilus.catalog.tables.watches import feeds, watches
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.inventory import TableKind

# These rows belong to another table, and only mention the one that they point at.
_MENTIONS = frozenset({edges.c.source_id, join_usage.c.other_table_id})
_FREE_SHARE_WORTH_A_REWRITE = 0.1


def remove(catalog: Catalog, extent: Extent) -> None:
    for service_id in sorted(extent.service_ids | extent.shared_service_ids):
        _empty(catalog.for_service(service_id), extent)
    for reference in references_to(pipelines):
        if reference.table is not stage_runs:
            delete_rows(catalog, reference.table, among(reference, extent.pipeline_ids))
    # The newest runs go last of all, since they say what is left to purge.
    runs = stage_runs.c
    ours = among(runs.pipeline_id, extent.pipeline_ids) | among(runs.service_id, extent.service_ids)
    delete_superseded_runs(catalog, ours)
    with catalog.write() as connection:
        connection.execute(pipelines.delete().where(pipelines.c.id.in_(extent.pipeline_ids)))
        connection.execute(services.delete().where(services.c.id.in_(extent.service_ids)))
    if catalog.is_sqlite:
        _clean_file(catalog)


def _empty(catalog: Catalog, extent: Extent) -> None:
    """Take the extent's part of the catalog's service."""
    service_id = catalog.service_id
    is_whole = service_id in extent.service_ids
    # First forget what was read, so that a later run would read it again.
    read = sa.true() if is_whole else among(coverage.c.pipeline_id, extent.pipeline_ids)
    delete_rows(catalog, coverage, (coverage.c.service_id == service_id) & read)
    here = entities.c.service_id == service_id
    if not is_whole:
        _unwatch_feeders(catalog, here & extent.takes())
        _leave_names(catalog, here & extent.leaves_the_name())
        delete_entities(catalog, here & extent.takes())
        _delete_unused_texts(catalog)
        return
    with catalog.write() as connection:
        traced = edge_targets.c.target_id.in_(sa.select(entities.c.id).where(here))
        views = edge_targets.update().where(traced, edge_targets.c.view_digest.is_not(None))
        connection.execute(views.values(view_digest=None))
    delete_entities(catalog, here)
    for reference in references_to(services):
        if reference.table not in (entities, stage_runs):
            delete_rows(catalog, reference.table, reference == service_id)


def _unwatch_feeders(catalog: Catalog, going: sa.ColumnElement[bool]) -> None:
    """A table whose reads fed one that goes would look as if nothing had needed it."""
    query = sa.select(feeds.c.source_id).join(entities, entities.c.id == feeds.c.target_id)
    with catalog.read() as connection:
        feeders = connection.scalars(query.where(going).distinct()).all()
    for batch in batches(feeders):
        with catalog.write() as connection:
            connection.execute(watches.delete().where(watches.c.table_id.in_(batch)))


def _delete_unused_texts(catalog: Catalog) -> None:
    ours = shape_texts.c.service_id == catalog.service_id
    used = sa.select(shape_usage.c.shape).join(entities)
    used = used.where(entities.c.service_id == catalog.service_id)
    with catalog.read() as connection:
        unused = connection.scalars(sa.select(shape_texts.c.shape).where(ours).except_(used)).all()
    for batch in batches(unused):
        with catalog.write() as connection:
            connection.execute(shape_texts.delete().where(ours, shape_texts.c.shape.in_(batch)))


def _leave_names(catalog: Catalog, condition: sa.ColumnElement[bool]) -> None:
    """Make the tables what they would be if lineage alone had named them."""
    bare = {column.name: None for column in entities.c if column.nullable}
    owned = [reference for reference in references_to(entities) if reference not in _MENTIONS]

    def strip(connection: sa.Connection, keys: Sequence[Row]) -> int:
        in_batch = entities.c.id.in_([key["id"] for key in keys])
        update = entities.update().where(in_batch, condition).returning(entities.c.id)
        ids = connection.scalars(update.values(**bare, kind=TableKind.UNKNOWN.value)).all()
        for reference in owned:
            connection.execute(reference.table.delete().where(reference.in_(ids)))
        unindex(connection, ids)
        return len(ids)

    in_batches(catalog, entities, condition, strip)


def _clean_file(catalog: Catalog) -> None:
    """SQLite keeps deleted words until its index is merged, and freed pages until a VACUUM."""
    with catalog.write() as connection:
        orphaned = search_words.c.rowid.not_in(sa.select(entities.c.id))
        connection.execute(search_words.delete().where(orphaned))
        connection.exec_driver_sql("INSERT INTO search_words (search_words) VALUES ('optimize')")
        free, pages = (
            connection.exec_driver_sql(f"PRAGMA {what}").scalar_one()
            for what in ("freelist_count", "page_count")
        )
    catalog.scrub(shrink=free > _FREE_SHARE_WORTH_A_REWRITE * pages)
