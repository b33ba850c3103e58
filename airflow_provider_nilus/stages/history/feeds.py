"""Read one feed of history: choose the days, keep to the limit, and record what was covered."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from typing import Any, TypeVar

from airflow_provider_nilus.catalog.coverage import CoverageKey, covered_days, record_coverage
from airflow_provider_nilus.catalog.retention import first_day_to_read
from airflow_provider_nilus.catalog.rules import owed_since, settle_history
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.queries import DayCoverage, Extract, Feed, Window
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.window import choose_window, is_closed, unsettled_parts

# Raise it when a release learns to get more from the same history, so that all is traced again.
TRACING_VERSION = 1
NO_HISTORY = "the source has no query history; for DuckDB, add query_log=PATH to its address"

_ROWS = {
    Feed.WRITES: "history rows",
    Feed.NATIVE: "native lineage rows",
    Feed.COUNTS: "history rows",
}

Row = TypeVar("Row")


def read_feed(
    context: StageContext,
    feed: Feed,
    read: Callable[[Window, int], Extract[Row]],
    store: Callable[[Iterable[Row]], None],
) -> list[DayCoverage]:
    """Pass each run of unsettled days to `store`. Gives the days that this has covered.

    A day is covered only once `store` has returned.
    """
    job, report, progress = context.job, context.report, context.progress
    covered = covered_by(context, feed)
    key = coverage_key(context, feed)
    with context.catalog.read() as connection:
        is_owed = owed_since(connection, key) is not None
    if is_owed:  # for tables that the rules have let in, every covered day is still open
        covered = [day._replace(closed=False) for day in covered]
    window = choose_window(context.started_at.date(), job.query_log_duration, covered)
    window = _within_retention(context, feed, window)
    parts = unsettled_parts(window, [] if job.full_refresh else covered)
    report.details.setdefault("window", f"{window.first_day} to {window.last_day}")
    if feed is not Feed.NATIVE:
        unsettled = sum(len(list(part.days())) for part in parts)
        report.skipped["days already covered"] = len(list(window.days())) - unsettled

    def counted(extract: Extract[Row], span: str) -> Iterator[Row]:
        count = 0
        for row in progress.over(extract.rows):
            if not count:  # some sources fetch only when asked for a row
                progress.begin(f"tracing {span}", _ROWS[feed], extract.total)
            count += 1
            yield row
        report.read[_ROWS[feed]] += count

    newly_covered: list[DayCoverage] = []
    for part in parts:
        span = f"{part.first_day} to {part.last_day}"
        progress.begin(f"fetching the {_ROWS[feed]} of {span}")
        extract = read(part, job.result_limit - report.read[_ROWS[feed]])
        store(counted(extract, span))
        _report_gaps(context, feed, extract)
        # A narrowed run stored these days for some tables only.
        if context.scope.only_tables is None:
            days = [_coverage_of(context, day, extract) for day in part.days()]
            with context.catalog.write() as connection:
                # Asked again, since another pipeline may have pruned what was just stored.
                first_day = first_day_to_read(connection, context.service_id, feed)
                kept = [coverage for coverage in days if coverage.day >= first_day]
                record_coverage(connection, key, kept)
            newly_covered += kept
    if is_owed and context.scope.only_tables is None:
        with context.catalog.write() as connection:
            settle_history(connection, key, context.started_at)
    return newly_covered


def _within_retention(context: StageContext, feed: Feed, window: Window) -> Window:
    with context.catalog.read() as connection:
        first_day = first_day_to_read(connection, context.service_id, feed)
    if window.first_day >= first_day:
        return window
    context.report.warn(
        f"days before {first_day} are past the catalog's retention, and were not read; "
        "raise [nilus] retention_days, or lower query_log_duration"
    )
    return window._replace(first_day=first_day)


def whole_days(context: StageContext, feed: Feed) -> list[date]:
    """The days that the pipeline has read with nothing missing, in order."""
    return [coverage.day for coverage in covered_by(context, feed) if coverage.whole]


def covered_by(context: StageContext, feed: Feed) -> list[DayCoverage]:
    with context.catalog.read() as connection:
        return covered_days(connection, coverage_key(context, feed))


def coverage_key(context: StageContext, feed: Feed) -> CoverageKey:
    settings = digest(TRACING_VERSION, replace(context.scope, only_tables=None))
    return CoverageKey(context.pipeline_id, context.service_id, feed.value, settings)


def _coverage_of(context: StageContext, day: date, extract: Extract[Any]) -> DayCoverage:
    return DayCoverage(
        day,
        closed=is_closed(day, context.started_at),
        truncated=extract.cut_through is not None and day <= extract.cut_through,
        redacted=extract.hidden[day] > 0,
        partial=extract.partial,
    )


def _report_gaps(context: StageContext, feed: Feed, extract: Extract[Any]) -> None:
    report, rows = context.report, _ROWS[feed]
    if extract.cut_rows:
        report.skipped[f"{rows} over the limit"] += extract.cut_rows
        report.warn(
            f"result_limit ({context.job.result_limit:,}) cut the oldest {rows}, so days up to "
            f"{extract.cut_through} are incomplete; raise it, or run more often"
        )
    elif extract.cut_through:
        report.details.setdefault("no_history_up_to", str(extract.cut_through))
    if extract.unreadable_rows:
        report.skipped[f"unreadable {rows}"] += extract.unreadable_rows
        report.warn(f"some {rows} are damaged or too long, and were passed over")
    if hidden := extract.hidden.total():
        report.skipped["statements with hidden text"] += hidden
        report.warn(f"the source hides the text of statements from us; {extract.advice}")
    if extract.partial:
        report.warn(f"only some users' statements are visible; {extract.advice}")
