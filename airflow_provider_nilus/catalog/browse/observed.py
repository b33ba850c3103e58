"""Which days of usage were really observed. No usage on any other day proves nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from functools import cache

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query, Record, select_in
from airflow_provider_nilus.catalog.tables.coverage import coverage
from airflow_provider_nilus.catalog.tables.inventory import Change, entities, schema_changes
from airflow_provider_nilus.catalog.tables.watches import watches
from airflow_provider_nilus.model.queries import DAY, DayCoverage, Feed, Window

# History arrives late, so a daily run has yet to read the last days for good.
_STILL_OPEN = 2 * DAY

_Key = tuple[int, int, str]  # service, pipeline, settings
_Spans = tuple[tuple[_Key, date], ...]  # who counted a table's usage, and from which day


class DayState(StrEnum):
    """The best comes first."""

    WHOLE = "whole"
    TRUNCATED = "truncated"  # cut by a limit, or last read before it was over
    REDACTED = "redacted"
    PARTIAL = "partial"
    MISSING = "missing"


_RANK = {state: rank for rank, state in enumerate(DayState)}


@dataclass(frozen=True)
class Observed:
    """How many days of a window are in each state."""

    first_day: date
    last_day: date
    whole: int
    truncated: int
    redacted: int
    partial: int
    missing: int

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    @property
    def complete(self) -> bool:
        return self.whole == self.days

    def __str__(self) -> str:
        gaps = [f"{n} {state}" for state in list(DayState)[1:] if (n := getattr(self, state))]
        told = f"{self.whole} of {self.days} {'day' if self.days == 1 else 'days'} observed"
        return f"{told} ({', '.join(gaps)})" if gaps else told


def observed_days(view: View, table_ids: Collection[int], window: Window) -> dict[int, Observed]:
    """For each table, the days that a pipeline read with it in scope, under its present name."""
    covered = _covered(view, window)

    @cache
    def observed(spans: _Spans) -> Observed:
        return _summed(window, _within(covered, spans))

    return {key: observed(spans) for key, spans in _spans(view, table_ids, window).items()}


def wholly_observed(view: View, table_id: int, window: Window) -> set[date]:
    """The days on which no usage of the table means that there was none."""
    spans = _spans(view, [table_id], window)[table_id]
    covered = _covered(view, window, coverage.c.pipeline_id.in_({key[1] for key, _ in spans}))
    return {day for day, state in _within(covered, spans) if state is DayState.WHOLE}


def _within(
    covered: dict[_Key, dict[date, DayState]], spans: _Spans
) -> Iterator[tuple[date, DayState]]:
    return (item for key, since in spans for item in covered[key].items() if item[0] >= since)


def _spans(view: View, table_ids: Collection[int], window: Window) -> dict[int, _Spans]:
    def rows(query: Query, key: sa.Column[int]) -> Iterable[Record]:
        return select_in(view.connection, query, key, table_ids)

    # Until the inventory has a table's new name, statements that use it count for nothing.
    changes = schema_changes.c
    renames = sa.select(changes.entity_id, sa.func.max(changes.noticed_at)).where(
        changes.column_name.is_(None),
        changes.change.in_([Change.RENAMED.value, Change.RESTORED.value]),
        changes.noticed_at >= window.start,
    )
    named_since = {
        key: at.date() + DAY
        for key, at in rows(renames.group_by(changes.entity_id), changes.entity_id)
    }
    query = sa.select(
        entities.c.service_id, *watches.c["pipeline_id", "settings", "table_id", "first_day"]
    ).join_from(watches, entities)

    @cache  # most tables have the same spans, and so share one tuple
    def extended(spans: _Spans, service: int, pipeline: int, settings: str, since: date) -> _Spans:
        return *spans, ((service, pipeline, settings), since)

    found: dict[int, _Spans] = dict.fromkeys(table_ids, ())
    for service_id, pipeline_id, settings, key, first_day in rows(query, watches.c.table_id):
        since = max(first_day, named_since.get(key, window.first_day))
        found[key] = extended(found[key], service_id, pipeline_id, settings, since)
    return found


def observed_in_source(view: View, service_id: int, window: Window) -> Observed:
    """The days that any of the viewer's pipelines read. A given table may have fewer."""
    ours = coverage.c.service_id == service_id, view.sees_pipeline(coverage.c.pipeline_id)
    covered = _covered(view, window, *ours)
    return _summed(window, (item for days in covered.values() for item in days.items()))


def _covered(
    view: View, window: Window, *among: sa.ColumnElement[bool]
) -> dict[_Key, dict[date, DayState]]:
    query = sa.select(*coverage.c["service_id", "pipeline_id", "settings", *DayCoverage._fields])
    query = query.where(coverage.c.feed == Feed.COUNTS.value, coverage.c.day.between(*window))
    covered: dict[_Key, dict[date, DayState]] = defaultdict(dict)
    for service_id, pipeline_id, settings, *fields in view.connection.execute(query.where(*among)):
        read = DayCoverage(*fields)
        covered[service_id, pipeline_id, settings][read.day] = _state(read)
    return covered


def _state(read: DayCoverage) -> DayState:
    if read.truncated or (not read.closed and read.day < datetime.now(UTC).date() - _STILL_OPEN):
        return DayState.TRUNCATED
    if read.redacted:
        return DayState.REDACTED
    return DayState.PARTIAL if read.partial else DayState.WHOLE


def _summed(window: Window, reads: Iterator[tuple[date, DayState]]) -> Observed:
    best = dict.fromkeys(window.days(), DayState.MISSING)
    for day, state in reads:
        best[day] = min(best[day], state, key=_RANK.__getitem__)
    counts = Counter(best.values())
    return Observed(*window, *(counts[state] for state in DayState))
