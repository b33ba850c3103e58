"""Classification: PII tags from names, types and one small sample of each table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from airflow_provider_nilus.catalog.tags import save_detected
from airflow_provider_nilus.catalog.visits import record_read
from airflow_provider_nilus.model.errors import AccessDeniedError, SourceError
from airflow_provider_nilus.model.inventory import TableKind, TypeFamily
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.tags import Finding
from airflow_provider_nilus.stages.classification.flow import propagate_tags
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.data.detectors import Detectors
from airflow_provider_nilus.stages.data.erasure import scrub
from airflow_provider_nilus.stages.data.isolation import isolate
from airflow_provider_nilus.stages.data.rounds import (
    BUDGET_SECONDS,
    STORED_KINDS,
    Stop,
    make_round,
    reader_of,
)
from airflow_provider_nilus.stages.plugins import report_failures

# A wide table gives fewer rows, so that a sample stays small.
_MOST_CELLS = 100_000
_LEAST_ROWS = 100
_UNSAMPLED = (TypeFamily.BOOLEAN, TypeFamily.TIME, TypeFamily.BINARY, TypeFamily.OTHER)


@dataclass(frozen=True)
class Settings:
    sample_rows: int = 2000
    resample_after: timedelta = timedelta(days=30)
    kinds: frozenset[TableKind] = STORED_KINDS  # the others are judged by their names
    budget_seconds: float = BUDGET_SECONDS


BASELINE = Settings()


def run(context: StageContext) -> None:
    settings = BASELINE
    classifier = _Classifier(context, settings)
    make_round(context, context.tables_in_scope(), classifier, settings.budget_seconds)
    propagate_tags(context)


@dataclass
class _Reading:
    signature: str | None
    detectors: Detectors
    findings: dict[int, list[Finding]] = field(default_factory=dict)
    sampled: set[int] = field(default_factory=set)
    denial: AccessDeniedError | None = None
    failures: dict[str, SourceError] = field(default_factory=dict)


@dataclass(frozen=True)
class _Classifier:
    context: StageContext
    settings: Settings

    def read(self, stop: Stop) -> _Reading | None:
        table, settings, last = stop.table, self.settings, stop.last
        is_read = table.kind in settings.kinds
        # A first few rows say little, so each tenfold growth up to a thousand earns a new sample.
        magnitude = len(str(min(table.row_count or 0, 1000)))
        detectors = Detectors(self.context.job.discovery.settings_for(table.name).plugins)
        reading = _Reading(
            stop.signature(is_read, magnitude, detectors.signature, settings.sample_rows), detectors
        )
        is_fresh = last.read_at and self.context.started_at - last.read_at < settings.resample_after
        if is_fresh and reading.signature == last.signature:
            return None
        samples = self._sample(stop, reading) if is_read and detectors else {}
        for key, column in stop.columns:
            sample = samples.get(column.name, ())
            reading.findings[key] = detectors.classify(table.name.name, column, sample)
            if sample and not column.masked:
                reading.sampled.add(key)
        if detectors.failures:
            reading.signature = None
        return reading

    def _sample(self, stop: Stop, reading: _Reading) -> dict[str, Sequence[str]]:
        """As much as can be read. If that is nothing, the next run tries again."""
        reader = reader_of(self.context)
        columns = [column for _, column in stop.columns if column.family not in _UNSAMPLED]
        if not columns:
            return {}
        rows = min(self.settings.sample_rows, max(_LEAST_ROWS, _MOST_CELLS // len(columns)))
        samples: dict[str, Sequence[str]] = {}
        try:
            data = reader.inspect(stop.data)
            outcomes = isolate(columns, lambda part: reader.read_values(data, part, rows))
            for part, outcome in () if data.rows == 0 else outcomes:
                if isinstance(outcome, SourceError):
                    reading.failures |= {f"{data.name}.{column.name}": outcome for column in part}
                else:
                    samples |= outcome.samples
        except AccessDeniedError as error:
            reading.denial = error
        except SourceError as error:
            reading.failures[str(stop.table.name)] = error
        if not any(samples.values()):
            reading.signature = None
        return samples

    def save(self, stop: Stop, result: _Reading) -> None:
        context, report, table = self.context, self.context.report, stop.table
        at = context.started_at
        with context.catalog.write() as connection:
            if not record_read(connection, Stage.CLASSIFICATION, table.id, at, result.signature):
                report.skipped["tables that a later run has read"] += 1
                return
            erased = save_detected(
                connection, result.findings, result.sampled, at, result.detectors.asked
            )
        scrub(context, erased)
        report.read["sampled tables" if result.sampled else "tables by name alone"] += 1
        report.read["columns"] += len(result.findings)
        report.written["tagged columns"] += sum(map(bool, result.findings.values()))
        report_failures(report, result.detectors.failures)
        if result.denial:
            report.warn(
                f"{table.name} was judged by its names alone: {result.denial}; grant SELECT on it"
            )
        for name, error in result.failures.items():
            report.fail(name, error)
