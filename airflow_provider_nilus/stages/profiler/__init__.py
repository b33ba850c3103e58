"""The profiler: counts and statistics of each table whose rows have changed."""

from dataclasses import dataclass
from typing import NamedTuple

from airflow_provider_nilus.catalog.profiles import add_profile, erase_values, latest_table_profiles
from airflow_provider_nilus.catalog.tags import effective_tags, rejected_labels
from airflow_provider_nilus.catalog.visits import record_read
from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.inventory import TableKind
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.profiles import TableProfile, Withheld
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.data.erasure import erase_source_tagged, scrub
from airflow_provider_nilus.stages.data.rounds import (
    BUDGET_SECONDS,
    STORED_KINDS,
    Stop,
    make_round,
    reader_of,
)
from airflow_provider_nilus.stages.plugins import report_failures
from airflow_provider_nilus.stages.profiler.changes import sharp_changes
from airflow_provider_nilus.stages.profiler.groups import Metrics
from airflow_provider_nilus.stages.profiler.measuring import Measuring
from airflow_provider_nilus.stages.profiler.privacy import known_reason


@dataclass(frozen=True)
class Settings:
    sample_rows: int = 1_000_000  # larger tables are sampled to about this many
    kinds: frozenset[TableKind] = STORED_KINDS
    budget_seconds: float = BUDGET_SECONDS


BASELINE = Settings()


def run(context: StageContext) -> None:
    settings, report = BASELINE, context.report
    in_scope = context.tables_in_scope()
    tables = [table for table in in_scope if table.kind in settings.kinds]
    report.skipped["views and external tables"] += len(in_scope) - len(tables)
    if not tables:
        report.warn("nothing to profile: the scope has only views and external tables")
    erase_source_tagged(context)
    make_round(context, tables, _Profiler(context, settings), settings.budget_seconds)


class _Reading(NamedTuple):
    profile: TableProfile
    previous: TableProfile | None
    signature: str | None
    failures: dict[str, SourceError]
    plugin_failures: dict[str, str]


@dataclass(frozen=True)
class _Profiler:
    context: StageContext
    settings: Settings

    def read(self, stop: Stop) -> _Reading | None:
        table, settings, reader = stop.table, self.settings, reader_of(self.context)
        with self.context.catalog.read() as connection:
            previous = latest_table_profiles(connection, [table.id]).get(table.id)
            tagged = effective_tags(connection, [table.id])
            rejected = rejected_labels(connection, [table.id])
        withheld = {c.id: why for c in stop.columns if (why := known_reason(table, c, tagged))}
        metrics = Metrics(self.context.job.discovery.settings_for(table.name).plugins)
        data = reader.inspect(stop.data)
        signature = data.version and stop.signature(
            data.version, metrics.signature, settings.sample_rows, sorted(rejected)
        )
        if signature and signature == stop.last.signature and previous:
            # A column whose tag has gone gets its figures back, though its rows are the same.
            released = (Withheld.TAG, Withheld.SOURCE_TAG)
            columns = previous.columns.items()
            if not any(c.withheld in released and key not in withheld for key, c in columns):
                return None
        measuring = Measuring(reader, stop, data, metrics, settings.sample_rows, withheld, rejected)
        profile = metrics.with_earlier(measuring.profile(), previous)
        is_whole = measuring.is_checked and not metrics.failures
        return _Reading(
            profile, previous, signature if is_whole else None, measuring.failures, metrics.failures
        )

    def save(self, stop: Stop, result: _Reading) -> None:
        context, report, table = self.context, self.context.report, stop.table
        at = context.started_at
        with context.catalog.write() as connection:
            if not record_read(connection, Stage.PROFILER, table.id, at, result.signature):
                report.skipped["tables that a later run has read"] += 1
                return
            # The classifier may have tagged a column while the table was being scanned.
            columns = dict(result.profile.columns)
            for key in effective_tags(connection, [table.id]).keys() & columns.keys():
                columns[key] = columns[key]._replace(revealing={}, withheld=Withheld.TAG)
            add_profile(connection, table.id, result.profile._replace(columns=columns), at)
            erased = sum(
                erase_values(connection, [k for k, c in columns.items() if c.withheld is why], why)
                for why in Withheld
                if why is not Withheld.UNCHECKED
            )
        scrub(context, erased)
        report.read["tables"] += 1
        report.read["rows"] += result.profile.scanned_rows
        report.written["table profiles"] += 1
        report.written["column profiles"] += len(columns)
        report.skipped["values of sensitive columns"] += sum(
            bool(c.withheld) for c in columns.values()
        )
        for name, error in result.failures.items():
            report.fail(f"{table.name}.{name}", error)
        report_failures(report, result.plugin_failures)
        if result.previous:
            for change in sharp_changes(stop, result.previous, result.profile):
                report.warn(change)
