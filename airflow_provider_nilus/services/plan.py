"""What a pipeline will do and when, worked out from its file alone."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.discovery.wording import override_text, rule_text
from airflow_provider_nilus.model.intervals import latest_due
from airflow_provider_nilus.model.kinds import SourceKind, Stage
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.wording import counted
from airflow_provider_nilus.resource import ConcurrencyPolicy, LoadedPipeline, Resources, Schedule
from airflow_provider_nilus.resource.crons import due_times
from airflow_provider_nilus.resource.durations import duration_text
from airflow_provider_nilus.resource.models import Filter, SourceOptions, SourceSpec
from airflow_provider_nilus.services.task_plan import graph_rows

_MOST_RULES_SHOWN = 20
_OVERLAP = {
    ConcurrencyPolicy.FORBID: "Forbid: a run waits for the one before it",
    ConcurrencyPolicy.REPLACE: "Replace: a new run stops the one before it",
    ConcurrencyPolicy.ALLOW: "Allow: runs may overlap",
}


def next_runs(schedule: Schedule | None, after: datetime, count: int) -> list[datetime]:
    """The next scheduled times, as Airflow will pick them, in the schedule's time zone."""
    if schedule is None:
        return []
    zone, end = ZoneInfo(schedule.timezone), schedule.end_on
    if interval := schedule.interval:
        latest = latest_due(interval, schedule.timezone, after)
        times: Iterable[datetime] = (latest + interval * step for step in range(1, count + 1))
    else:
        times = due_times(schedule.crons, zone, after)
    due = takewhile(lambda time: end is None or time <= end, times)
    return [time.astimezone(zone) for time in islice(due, count)]


def describe(loaded: LoadedPipeline) -> list[tuple[str, str]]:
    """Labels and plain text. They hold no secret, and do not depend on the time."""
    return list(_rows(loaded))


def _rows(loaded: LoadedPipeline) -> Iterator[tuple[str, str]]:
    pipeline = loaded.pipeline
    spec, options = pipeline.spec, pipeline.spec.source.options
    root, *others = pipeline.stages
    if loaded.target:
        yield "Target", loaded.target
    yield "Source", _source(spec.source)
    yield "Mode", spec.mode.value
    yield "Stages", f"{root}, then {', '.join(others)}" if others else root.value
    yield "Databases", _databases(spec.source)
    yield "Schemas", _filter(options.schema_filter)
    yield "Tables", _filter(options.table_filter)
    if loaded.discovery:
        yield from ((label, printable(text)) for label, text in _discovery(loaded.discovery))
    if Stage.LINEAGE in others:
        yield "Query history", _history(options)
    yield "Schedule", _schedule(spec.schedule)
    if spec.schedule:
        yield "Overlap", _OVERLAP[spec.schedule.concurrency_policy]
    yield "Compute", _compute(loaded)
    if spec.resources and (resources := _resources(spec.resources)):
        yield "Resources", resources
    if spec.run_as_user:
        yield "Runs as", spec.run_as_user
    yield from graph_rows(spec)


def _discovery(discovery: Discovery) -> Iterator[tuple[str, str]]:
    """Without lines or numbers, which another pipeline's rules would shift."""
    if discovery.exclude_schemas:
        yield "Baseline", f"never schemas matching {' or '.join(discovery.exclude_schemas)}"
    if changes := override_text(discovery.baseline):
        yield "Baseline", changes
    for rule in discovery.rules[:_MOST_RULES_SHOWN]:
        yield "Rules", rule_text(rule)
    if more := len(discovery.rules[_MOST_RULES_SHOWN:]):
        yield "Rules", f"and {more:,} more"
    yield "Rules revision", discovery.digest[:12]


def _source(source: SourceSpec) -> str:
    kind, address = source.options.service_type, source.parts
    if address.depot:
        return f"{kind}, through the Connection {address.depot}"
    return f"{kind} at {address.target}"


def addressed_database(source: SourceSpec) -> str | None:
    """The database that is the whole scope because the address names it."""
    if not _has_home(source) or source.parts.depot:
        return None
    address = source.parts
    named = address.path[1:] if source.options.service_type is SourceKind.SNOWFLAKE else None
    return named or dict(address.parameters).get("catalog")


def _has_home(source: SourceSpec) -> bool:
    warehouses = (SourceKind.SNOWFLAKE, SourceKind.DATABRICKS)
    return not source.options.database_filter.names and source.options.service_type in warehouses


def _databases(source: SourceSpec) -> str:
    if not _has_home(source):
        return _filter(source.options.database_filter)
    if source.parts.depot:
        return "the one that the Connection names, or else all"
    named = addressed_database(source)
    return f"only {named}" if named else "all"


def _filter(chosen: Filter) -> str:
    kept = f"matching {' or '.join(chosen.includes)}" if chosen.includes else "all"
    return f"{kept}, except {' or '.join(chosen.excludes)}" if chosen.excludes else kept


def _history(options: SourceOptions) -> str:
    days = options.query_log_duration or 1
    window = f"from UTC midnight {counted(days, 'day')} ago"
    if options.query_log_duration is None:
        window += " or the last day read"
    return f"{window}, at most {options.result_limit:,} rows"


def _schedule(schedule: Schedule | None) -> str:
    if schedule is None:
        return "none: runs only when triggered"
    until = f", until {schedule.end_on:%Y-%m-%d %H:%M} UTC" if schedule.end_on else ""
    interval = schedule.interval
    when = f"every {duration_text(interval)}" if interval else " and ".join(schedule.crons)
    return f"{when} ({schedule.timezone}){until}"


def _compute(loaded: LoadedPipeline) -> str:
    spec, profile = loaded.pipeline.spec, loaded.compute
    parts = [f"{key} {value}" for key, value in profile.as_mapping().items() if value is not True]
    parts += [f"as the Unix account {spec.run_as_user}"] * profile.impersonate
    return f"{spec.compute}: {', '.join(parts)}" if parts else spec.compute


def _resources(resources: Resources) -> str:
    return "; ".join(
        f"{label} {', '.join(f'{name} {amount}' for name, amount in amounts.items())}"
        for label, amounts in resources.as_mapping().items()
        if amounts
    )
