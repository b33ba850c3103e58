"""What the rules let the profiler and the classifier read of each table."""

import math
from collections.abc import Sequence
from dataclasses import replace

from airflow_provider_nilus.catalog.lookup import KnownTable
from airflow_provider_nilus.model.discovery import Sample
from airflow_provider_nilus.model.report import Report
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.data.views import VIEW_KINDS, ViewGuard, readable_kinds
from airflow_provider_nilus.stages.metadata.walk import Walk

# A share of a small table would say little and save nothing.
_LEAST_SHARE_ROWS = 1000
# Each row is drawn by chance, so a smaller sample could come back empty.
_LEAST_ROWS = 100


def sample_size(sample: Sample, rows: int | None) -> int:
    """About how many rows to read, at most, of a table that has this many.

    >>> [sample_size(Sample(percent=10), rows) for rows in (None, 5, 5000, 50_000)]
    [1000, 1000, 1000, 5000]
    >>> sample_size(Sample(500, 10), 50_000), sample_size(Sample(rows=1), 50_000)
    (500, 100)
    """
    sizes = [max(sample.rows, _LEAST_ROWS)] if sample.rows else []
    if sample.percent:
        sizes.append(max(math.ceil((rows or 0) * sample.percent / 100), _LEAST_SHARE_ROWS))
    return min(sizes)


def readable_tables(context: StageContext, tables: Sequence[KnownTable]) -> list[KnownTable]:
    """Those whose rows may be read. The report names each view that is asked for in vain."""
    settings_for = context.job.discovery.settings_for
    asked = [
        table
        for table in tables
        if table.kind in readable_kinds(read_views=settings_for(table.name).read_views)
    ]
    if not context.scope.has_filters or not any(table.kind in VIEW_KINDS for table in asked):
        return asked
    source, report, scope = context.source, context.report, replace(context.scope, only_tables=None)
    context.progress.begin("finding what lies under the views")
    guard = ViewGuard(scope, source.dialect)
    for listed in Walk(source.inventory, scope, Report(report.pipeline, report.stage)):
        guard.add(listed)
    return [t for t in asked if t.kind not in VIEW_KINDS or guard.admits(t.name, report)]
