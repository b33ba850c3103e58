"""The usage stage: who read and wrote each table and column, day by day."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import groupby

from airflow_provider_nilus.catalog.bulk import weighed_batches
from airflow_provider_nilus.catalog.search.index import rank_by_reads
from airflow_provider_nilus.catalog.usage_writes import REPLACED, store_day
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.queries import Feed, QueryGroup
from airflow_provider_nilus.sql.replay import replay
from airflow_provider_nilus.sql.tracer import Tracer
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.feeds import NO_HISTORY, read_feed
from airflow_provider_nilus.stages.history.inventory import Inventory
from airflow_provider_nilus.stages.history.outcomes import Outcomes
from airflow_provider_nilus.stages.usage.day import DayTally
from airflow_provider_nilus.stages.usage.footprints import Footprints
from airflow_provider_nilus.stages.usage.watch import Watch

_CHARACTERS_PER_ROW = 2000


def _weight(group: QueryGroup) -> int:
    """A long statement counts as many rows, so that a batch holds a few MB of text at most."""
    return 1 + len(group.text) // _CHARACTERS_PER_ROW


def run(context: StageContext) -> None:
    source, report = context.source, context.report
    if source.history is None:
        raise SettingsError(f"usage cannot be counted, as {NO_HISTORY}, or set mode: shallow")
    inventory = Inventory(context)
    outcomes = Outcomes(context, inventory)
    watch = Watch(context, inventory)
    with Tracer(source.dialect, inventory.lookup, threads=context.job.threads) as tracer:
        footprints = Footprints(inventory, tracer)

        def tally_of(groups: Iterable[QueryGroup]) -> DayTally:
            tally = DayTally(source.dialect)
            for batch in weighed_batches(groups, _weight):
                # Taken whole, since footprints need the tracer for the views that were read.
                for replayed in list(replay(tracer, batch, inventory.would_list)):
                    group, shape, trace = replayed.statement, replayed.shape, replayed.trace
                    at = group.last_ended_at
                    outcomes.note_statement(shape, trace, group.text, at, runs=group.runs)
                    watch.note(trace, group.text, at.date())
                    tally.add(group, shape, footprints.of(trace))
            return tally

        def store(groups: Iterable[QueryGroup]) -> None:
            for day, of_day in groupby(groups, lambda group: group.last_ended_at.date()):
                tally = tally_of(of_day)
                results = store_day(context.catalog, day, tally.tables(), tally.text_of)
                report.written[REPLACED] += results.pop(REPLACED, 0)
                report.skipped += results
                watch.store()

        watch.finish(read_feed(context, Feed.COUNTS, source.history.read_counts, store))
    rank_by_reads(context.catalog, datetime.now(UTC).date())
    outcomes.finish()
