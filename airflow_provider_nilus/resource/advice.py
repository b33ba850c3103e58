"""Warnings: settings that are valid, but probably not what their author wants."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from math import ceil

from airflow_provider_nilus.model.kinds import SourceKind, Stage
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource import templates
from airflow_provider_nilus.resource.consistency import OPTIONS, VARIABLES
from airflow_provider_nilus.resource.crons import longest_gap_in_days
from airflow_provider_nilus.resource.models import ConcurrencyPolicy, Pipeline, SourceOptions, Spec
from airflow_provider_nilus.resource.problems import Finding

_WAREHOUSES = (SourceKind.SNOWFLAKE, SourceKind.DATABRICKS)
_FILTERS = ("database_filter", "schema_filter", "table_filter")
_VARIABLE = re.compile(r"\{\{\s*+[\w-]++\s*+\}\}")


def advise(pipeline: Pipeline) -> Iterator[Finding]:
    spec, options = pipeline.spec, pipeline.spec.source.options
    yield from _on_filters(options)
    yield from _on_projections(spec)
    yield from _on_suspension(spec)
    if spec.schedule and spec.schedule.end_on and spec.schedule.end_on < datetime.now(UTC):
        yield Finding(
            ("spec", "schedule", "endOn"),
            "endOn has passed, so the pipeline runs only when triggered",
            "move it on, or remove it",
        )
    if Stage.LINEAGE not in pipeline.stages:
        for name in sorted(options.model_fields_set & {"query_log_duration", "result_limit"}):
            what = f"{name} has no effect: a {options.service_type} has no query history"
            yield Finding((*OPTIONS, name), what, "remove it", at_key=True)
    elif spec.schedule and (days := options.query_log_duration):
        interval, crons = spec.schedule.interval, spec.schedule.crons
        gap = ceil(interval / timedelta(days=1)) if interval else longest_gap_in_days(crons)
        if days < gap:
            yield Finding(
                (*OPTIONS, "query_log_duration"),
                f"query_log_duration is {days}, but runs are up to {gap} days apart,"
                " so some queries are never read",
                f"raise it to {gap}, or remove it to read back to the last run",
            )


def _on_suspension(spec: Spec) -> Iterator[Finding]:
    replaces = spec.schedule and spec.schedule.concurrency_policy is ConcurrencyPolicy.REPLACE
    if replaces and spec.graph.suspend_after_failures:
        yield Finding(
            ("spec", "graph", "suspendAfterFailures"),
            "a run that a newer one replaces ends failed, and counts towards pausing the DAG",
            "allow for that in the number, or use concurrencyPolicy: Forbid",
        )


def _on_filters(options: SourceOptions) -> Iterator[Finding]:
    filters = {name: getattr(options, name) for name in _FILTERS}
    if options.service_type in _WAREHOUSES and not any(f.names for f in filters.values()):
        yield Finding(
            OPTIONS,
            "there is no filter, and reading a whole warehouse can be slow and costly",
            "add database_filter, schema_filter or table_filter",
            at_key=True,
        )
    for name, section in filters.items():
        for side in ("includes", "excludes"):
            for index, pattern in enumerate(getattr(section, side)):
                if variable := _VARIABLE.search(pattern):
                    yield Finding(
                        (*OPTIONS, name, side, index),
                        f"{shown(variable[0])} has no value here, so it is matched as plain text",
                        "define it under targets in nilus-project.yaml, or write the name",
                    )
        excludes = set(section.excludes)
        for index, pattern in enumerate(section.includes):
            if pattern in excludes:
                what = "this pattern is excluded too, and excludes win"
                yield Finding((*OPTIONS, name, "includes", index), what, "keep it in one list")


def _on_projections(spec: Spec) -> Iterator[Finding]:
    if spec.use is None:
        return
    used = spec.source.parts.variables
    for index, variable in enumerate(spec.use.projection.projections.env_vars):
        template = templates.examine(variable.template)
        if variable.key not in used:
            what = f"the address does not use {{{variable.key}}}"
            yield Finding((*VARIABLES, index, "key"), what, "put it there, or remove it")
        elif template.uses_secrets and not template.decodes:
            what = "secrets are base64-encoded, and this template does not decode its own"
            yield Finding((*VARIABLES, index, "template"), what, 'add "| base64_decode"')
