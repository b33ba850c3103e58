"""One round of the tables in scope: the stalest first, several at once, until time is up."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, TypeVar

from airflow_provider_nilus.catalog.database import Connection
from airflow_provider_nilus.catalog.lookup import KnownColumn, KnownTable, columns_of
from airflow_provider_nilus.catalog.visits import (
    Mark,
    Visit,
    last_visits,
    record_read,
    record_visits,
)
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.discovery import TableSettings
from airflow_provider_nilus.model.errors import NothingDoneError, SettingsError, SourceError
from airflow_provider_nilus.model.profiles import TableData
from airflow_provider_nilus.sources.data import DataReader
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.data.erasure import scrub
from airflow_provider_nilus.stages.data.views import STORED_KINDS

_TABLES_LOADED = 200
_NEVER = Visit(datetime.min.replace(tzinfo=UTC), None, None, {})


class Reading(Protocol):
    @property
    def mark(self) -> Mark: ...

    @property
    def anew(self) -> bool:
        """Whether other pipelines must read the table again to have their say."""


Result = TypeVar("Result", bound=Reading)
Outcome = TypeVar("Outcome")


class Stop(NamedTuple):
    """A table on the round."""

    table: KnownTable
    columns: Sequence[KnownColumn]
    last: Visit
    settings: TableSettings

    @property
    def data(self) -> TableData:
        table = self.table
        is_stored = table.kind in STORED_KINDS
        # The rows of the others change without the inventory's knowing.
        version = table.data_version if is_stored else None
        rows = table.row_count if is_stored else table.row_count or None
        return TableData(table.name, rows, version, table.size_bytes, is_stored)

    def signature(self, *more: object) -> str:
        """Differs when the names, types or masks of the columns do, or anything in `more`."""
        shape = [(key, column.name, column.type, column.masked) for key, column in self.columns]
        return digest(self.table.name, shape, more)


class Visitor(Protocol[Result]):
    def read(self, stop: Stop) -> Result | None:
        """Runs in a worker thread. None: the table needs no reading."""

    def save(self, connection: Connection, stop: Stop, result: Result) -> int:
        """Gives the number of column profiles whose values it erased."""

    def tell(self, stop: Stop, result: Result) -> None:
        """Add what was saved to the report."""


def reader_of(context: StageContext) -> DataReader:
    if context.source.data is None:
        raise SettingsError(f"a {context.job.endpoint.kind} source has no rows to read")
    return context.source.data


def make_round(
    context: StageContext, tables: Sequence[KnownTable], visitor: Visitor[Result]
) -> None:
    """Each table is saved as it finishes, so a run that is killed keeps what it did."""
    report, reader = context.report, reader_of(context)
    began = time.monotonic()
    with context.catalog.read() as connection:
        visits = last_visits(connection, report.stage, [table.id for table in tables])
    stalest_first = sorted(tables, key=lambda table: visits.get(table.id, _NEVER).visited_at)
    stops = _stops(context, stalest_first, visits, began)
    unchanged = []
    finished = failed = 0
    context.progress.begin("reading", "tables", len(tables))
    try:
        for stop, outcome in _in_parallel(context, visitor.read, stops):
            context.progress.advance()
            finished += 1
            try:
                result = outcome.result()
            except SourceError as error:
                failed += 1
                report.fail(stop.table.name, error)
                _note_visits(context, [stop.table.id])
                continue
            if result is None:
                unchanged.append(stop.table.id)
            else:
                _save(context, visitor, stop, result)
    finally:
        report.skipped["unchanged tables"] += len(unchanged)
        report.details["statements"] = reader.statements
        report.details["warehouse_seconds"] = round(reader.seconds, 2)
        report.details["backlog"] = len(tables) - finished
    _note_visits(context, unchanged)
    if backlog := len(tables) - finished:
        minutes = (time.monotonic() - began) / 60
        report.warn(
            f"stopped after {minutes:.0f} minutes with {backlog:,} tables left; "
            "the next run begins with them"
        )
    if failed and failed == finished:
        name, cause = report.failures[0]
        raise NothingDoneError(
            f"no table could be read; {name}: {cause}; check that SELECT is granted on the tables"
        )


def _save(context: StageContext, visitor: Visitor[Result], stop: Stop, result: Result) -> None:
    report, at = context.report, context.started_at
    with context.catalog.write() as connection:
        if not record_read(
            connection, report.stage, stop.table.id, at, result.mark, anew=result.anew
        ):
            report.skipped["tables that a later run has read"] += 1
            return
        erased = visitor.save(connection, stop, result)
    scrub(context, erased)
    visitor.tell(stop, result)


def _stops(
    context: StageContext,
    tables: Sequence[KnownTable],
    visits: Mapping[int, Visit],
    began: float,
) -> Iterator[Stop]:
    """Each table has its own budget: it is not begun once the round has taken that long."""

    def settings_of(table: KnownTable) -> TableSettings:
        return context.job.discovery.settings_for(table.name)

    def is_in_time(table: KnownTable) -> bool:
        return (
            table is tables[0] or time.monotonic() - began < 60 * settings_of(table).budget_minutes
        )

    for batch in batches(filter(is_in_time, tables), _TABLES_LOADED):
        with context.catalog.read() as connection:
            columns = columns_of(connection, [table.id for table in batch])
        for table in filter(is_in_time, batch):
            last = _NEVER if context.job.full_refresh else visits.get(table.id, _NEVER)
            yield Stop(table, columns[table.id], last, settings_of(table))


def _in_parallel(
    context: StageContext, read: Callable[[Stop], Outcome], stops: Iterable[Stop]
) -> Iterator[tuple[Stop, Future[Outcome]]]:
    """A stop is taken only when a thread is free, so none begins after the deadline."""
    running: dict[Future[Outcome], Stop] = {}

    def finished() -> Iterator[tuple[Stop, Future[Outcome]]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future

    pool = ThreadPoolExecutor(context.job.threads)
    try:
        for stop in stops:
            running[pool.submit(read, stop)] = stop
            if len(running) == context.job.threads:
                yield from finished()
        while running:
            yield from finished()
    finally:
        if running:
            context.source.cancel()
        pool.shutdown()


def _note_visits(context: StageContext, table_ids: Iterable[int]) -> None:
    for batch in batches(table_ids):
        with context.catalog.write() as connection:
            record_visits(connection, context.report.stage, batch, context.started_at)
