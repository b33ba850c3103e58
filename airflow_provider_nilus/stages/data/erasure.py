"""Take values out of stored profiles once their column turns out to be sensitive."""

from airflow_provider_nilus.catalog.profiles import (
    erase_values,
    masked_with_values,
    source_tags_on_values,
)
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.profiles import Withheld
from airflow_provider_nilus.pii import marks_sensitive
from airflow_provider_nilus.stages.context import StageContext


def count_erased(context: StageContext, erased: int) -> None:
    if erased:
        context.report.written["column profiles erased"] += erased


def scrub(context: StageContext, erased: int) -> None:
    """Follow up a transaction that erased the values of this many column profiles."""
    count_erased(context, erased)
    if erased:
        context.catalog.scrub()


def erase_source_tagged(context: StageContext) -> None:
    """The source may tag or mask a column long after its table last changed."""
    with context.catalog.read() as connection:
        tagged = source_tags_on_values(connection, context.service_id)
        column_ids = {key for key, tags in tagged if marks_sensitive(tags)}
        column_ids.update(masked_with_values(connection, context.service_id))
    erased = 0
    for batch in batches(column_ids):
        with context.catalog.write() as connection:
            erased += erase_values(connection, batch, Withheld.SOURCE_TAG)
    count_erased(context, erased)
    context.catalog.scrub_if_owed()
