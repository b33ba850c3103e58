"""Our metrics, sent through whichever backend Airflow's `[metrics]` section switches on."""

import re
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.errors import ReplacedError

_LONGEST_LABEL = 80  # a whole name may have 255 characters
# A cause in brackets would multiply the series.
_CAUSE = re.compile(r" \(.*")


def backend() -> str | None:
    """The option that is in force, in Airflow's order of precedence."""
    return next(filter(_is_on, ("statsd_datadog_enabled", "statsd_on", "otel_on")), None)


@dataclass(frozen=True)
class Meter:
    stats: Any  # Airflow's `Stats`, of which tasks and servers each have their own

    def count(self, name: str, amount: int, **labels: str) -> None:
        stat, tags = _series(name, labels)
        self.stats.incr(stat, amount, tags=tags)

    def gauge(self, name: str, value: float, **labels: str) -> None:
        stat, tags = _series(name, labels)
        self.stats.gauge(stat, round(value), tags=tags)

    def timing(self, name: str, seconds: float, **labels: str) -> None:
        stat, tags = _series(name, labels)
        self.stats.timing(stat, timedelta(seconds=seconds), tags=tags)


def measured(pipeline: str, stage: str, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Call `run` for the stage's report, and publish how it ended."""
    from airflow.providers.common.compat.sdk import Stats

    meter, labels = Meter(Stats), {"pipeline": pipeline, "stage": stage}
    began, outcome = time.monotonic(), "killed"
    try:
        report = run()
    except Exception as error:
        outcome = "replaced" if isinstance(error, ReplacedError) else "failed"
        raise
    else:
        outcome = "succeeded"
        _publish_report(meter, report, labels)
        return report
    finally:
        meter.count("runs", 1, **labels, outcome=outcome)
        meter.timing("duration", time.monotonic() - began, **labels, outcome=outcome)
        if backend() == "otel_on":
            _flush_opentelemetry()


def label(text: str) -> str:
    """Text as one part of a metric's name. If that changes it, a digest keeps it apart.

    >>> label("sales-deep"), label("a.b")[:4], label("a.b") == label("a:b")
    ('sales-deep', 'a_b-', False)
    """
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text[:_LONGEST_LABEL])
    return text if text and plain == text else f"{plain}-{digest(text)[:8]}"


def _publish_report(meter: Meter, report: Mapping[str, Any], labels: Mapping[str, str]) -> None:
    meter.gauge("last_success_timestamp", time.time(), **labels)
    meter.gauge("failed_objects", report["failed"], **labels)
    meter.gauge("warnings", len(report["warnings"]), **labels)
    for verb in "read", "written", "skipped":
        counts: Counter[str] = Counter()
        for what, count in report[verb].items():
            counts[re.sub(r"\W+", "_", _CAUSE.sub("", what))] += count
        for what, count in counts.items():
            meter.count(verb, count, **labels, what=what)
    details = report["details"]
    if "backlog" in details:
        meter.gauge("backlog", details["backlog"], **labels)
        meter.count("statements", details["statements"], **labels)
        meter.timing("warehouse_duration", details["warehouse_seconds"], **labels)


def _series(name: str, labels: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Plain StatsD drops tags, so there they become parts of the name."""
    tags = {key: label(value) for key, value in labels.items()}
    if backend() == "statsd_on" and not _is_on("statsd_influxdb_enabled"):
        return ".".join(["nilus", name, *tags.values()]), {}
    return f"nilus.{name}", tags


def _is_on(option: str) -> bool:
    from airflow.configuration import conf

    return conf.getboolean("metrics", option, fallback=False)


def _flush_opentelemetry() -> None:
    """It exports on a timer, and Airflow 3.1 ends a task's process without waiting for that."""
    from opentelemetry.metrics import get_meter_provider
    from opentelemetry.sdk.metrics import MeterProvider

    if isinstance(provider := get_meter_provider(), MeterProvider):
        provider.force_flush()
