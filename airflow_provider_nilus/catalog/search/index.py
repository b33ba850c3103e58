"""Keep the search index in step with the catalog."""

from collections.abc import Collection, Iterable
from datetime import date, timedelta

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import upsert
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.search.texts import searchables
from airflow_provider_nilus.catalog.search.tokens import tokens_of
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.search import search_ranks, search_words
from airflow_provider_nilus.catalog.tables.usage import table_usage
from airflow_provider_nilus.model.batches import batches

RECENT_DAYS = 30


def reindex(connection: sa.Connection, entity_ids: Iterable[int]) -> None:
    """Call it in the transaction that changed, renamed or dropped them."""
    for batch in batches(sorted(set(entity_ids))):
        found = searchables(connection, batch)
        unindex(connection, batch)
        if found:
            words = [{"rowid": key, "words": tokens_of(each)} for key, each in found.items()]
            connection.execute(search_words.insert(), words)
        ranks = [{"entity_id": key, "brevity": -len(f.entity.name)} for key, f in found.items()]
        upsert(connection, search_ranks, ranks, ["entity_id"])


def unindex(connection: sa.Connection, entity_ids: Collection[int]) -> None:
    """SQLite's full-text index can have no foreign key, so whoever deletes entities calls this."""
    connection.execute(search_words.delete().where(search_words.c.rowid.in_(entity_ids)))


def rank_by_reads(catalog: Catalog, today: date) -> None:
    """Store the recent reads of the service's tables, direct and through views, if changed."""
    recent = sa.select(
        sa.func.coalesce(sa.func.sum(table_usage.c.reads + table_usage.c.view_reads), 0)
    ).where(
        table_usage.c.table_id == search_ranks.c.entity_id,
        table_usage.c.day > today - timedelta(days=RECENT_DAYS),
    )
    reads = recent.scalar_subquery()
    outdated = sa.select(search_ranks.c.entity_id).join(entities)
    outdated = outdated.where(
        entities.c.service_id == catalog.service_id, search_ranks.c.reads != reads
    )
    with catalog.read() as connection:
        ids = list(connection.scalars(outdated))
    for batch in batches(ids):
        with catalog.write() as connection:
            update = search_ranks.update().where(search_ranks.c.entity_id.in_(batch))
            connection.execute(update.values(reads=reads))
