"""Classification: PII tags from names, types and one small sample of each table."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta

from airflow_provider_nilus.catalog.database import Connection
from airflow_provider_nilus.catalog.tags import save_detected
from airflow_provider_nilus.catalog.visits import Mark
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.errors import AccessDeniedError, SourceError
from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.tags import Finding
from airflow_provider_nilus.stages.classification.flow import propagate_tags
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.data.access import readable_tables, sample_size
from airflow_provider_nilus.stages.data.detectors import Detectors
from airflow_provider_nilus.stages.data.isolation import isolate
from airflow_provider_nilus.stages.data.rounds import Stop, make_round, reader_of
from airflow_provider_nilus.stages.plugins import report_failures
from airflow_provider_nilus.stages.rules import record_rules

# The sample is held in memory, so no rule makes it larger, and a wide table gives fewer rows.
_MOST_ROWS = 2000
_MOST_CELLS = 100_000
_LEAST_ROWS = 100
_RESAMPLE_AFTER = timedelta(days=30)
_UNSAMPLED = (TypeFamily.BOOLEAN, TypeFamily.TIME, TypeFamily.BINARY, TypeFamily.OTHER)


def run(context: StageContext) -> None:
    record_rules(context)
    tables = context.tables_in_scope()
    readable = {table.id for table in readable_tables(context, tables)}
    make_round(context, tables, _Classifier(context, readable))
    propagate_tags(context)


@dataclass
class _Reading:
    mark: Mark
    anew: bool  # or else it adds to what another pipeline found in the same table
    detectors: Detectors
    findings: dict[int, list[Finding]] = field(default_factory=dict)
    sampled: set[int] = field(default_factory=set)
    denial: AccessDeniedError | None = None
    failures: dict[str, SourceError] = field(default_factory=dict)

    def try_again(self) -> None:
        self.mark = self.mark._replace(signature=None)


@dataclass(frozen=True)
class _Classifier:
    context: StageContext
    readable: Set[int]  # the others are judged by their names

    def read(self, stop: Stop) -> _Reading | None:
        table, last, detectors = stop.table, stop.last, Detectors(stop.settings.plugins)
        is_read = table.id in self.readable and bool(detectors)
        mark = self._mark(stop, detectors, is_read=is_read)
        is_fresh = last.read_at and self.context.started_at - last.read_at < _RESAMPLE_AFTER
        if is_fresh and last.serves(mark):
            return None
        adds = is_fresh and last.is_of(mark) and mark.pipeline not in last.settings
        reading = _Reading(mark, not adds, detectors)
        samples = self._sample(stop, reading) if is_read else {}
        for key, column in stop.columns:
            sample = samples.get(column.name, ())
            reading.findings[key] = detectors.classify(table.name.name, column, sample)
            if sample and not column.masked:
                reading.sampled.add(key)
        if detectors.failures:
            reading.try_again()
        return reading

    def _mark(self, stop: Stop, detectors: Detectors, *, is_read: bool) -> Mark:
        sample, rows = stop.settings.sample, stop.table.row_count
        # A first few rows say little, so each tenfold growth up to a thousand earns a new sample.
        magnitude = len(str(min(rows or 0, 1000)))
        # A rule's sample matters only where it is smaller than the one that would be taken anyway.
        is_cut = is_read and sample_size(sample, rows) < min(rows or _MOST_ROWS, _MOST_ROWS)
        settings = digest(detectors.signature, is_read, is_cut and sample)
        return Mark(stop.signature(magnitude), self.context.job.pipeline, settings)

    def _sample(self, stop: Stop, reading: _Reading) -> dict[str, Sequence[str]]:
        """As much as can be read. If that is nothing, the next run tries again."""
        reader = reader_of(self.context)
        columns = [column for _, column in stop.columns if column.family not in _UNSAMPLED]
        if not columns:
            return {}
        most = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // len(columns)))
        samples: dict[str, Sequence[str]] = {}
        try:
            data = reader.inspect(stop.data)
            reader.refuse_view(data)
            rows = min(most, sample_size(stop.settings.sample, data.rows))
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
            reading.try_again()
        return samples

    def save(self, connection: Connection, stop: Stop, result: _Reading) -> int:
        found = {key: listed for key, listed in result.findings.items() if listed or result.anew}
        at = self.context.started_at
        return save_detected(connection, found, result.sampled, at, result.detectors.asked)

    def tell(self, stop: Stop, result: _Reading) -> None:
        report, table = self.context.report, stop.table
        report.read["sampled tables" if result.sampled else "tables by name alone"] += 1
        report.read["columns"] += len(result.findings)
        report.written["tagged columns"] += sum(map(bool, result.findings.values()))
        if result.denial:
            report.warn(
                f"{table.name} was judged by its names alone: {result.denial}; grant SELECT on it"
            )
        for name, error in result.failures.items():
            report.fail(name, error)
        report_failures(report, result.detectors.failures)
