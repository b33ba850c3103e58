"""What Airflow's real backends send for a stage, each set up in a process of its own."""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from tests.support.statsd import running_statsd

pytestmark = pytest.mark.long

# It starts and ends as a task's process does.
TASK = """
import os
from airflow.sdk.observability import stats
from airflow.sdk.observability.metrics.stats_utils import get_stats_factory
from airflow_provider_nilus.hooks.metrics import measured
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.report import Report

stats.initialize(factory=get_stats_factory(), export_legacy_names=True)
report = Report("", Stage.USAGE)
report.read.update({"views not traced (timeout)": 2, "views not traced (syntax)": 3})
measured("sales.eu|é:1" + "x" * 300, "usage", report.to_json)
os._exit(0)
"""
PIPELINE = "sales_eu___1" + "x" * 68


def run_task(variables):
    subprocess.run([sys.executable, "-c", TASK], env=os.environ | variables, check=True)


def test_statsd_gets_one_plain_part_of_the_name_for_each_label():
    with running_statsd() as statsd:
        run_task(statsd.variables)
        deadline = time.monotonic() + 60
        while len(statsd.readings) < 6 and time.monotonic() < deadline:
            time.sleep(0.01)
    [name] = (name for name in statsd.readings if name.startswith("airflow.nilus.read."))
    pipeline, stage, what = name.split(".")[3:]
    assert (pipeline[:-9], stage, what) == (PIPELINE, "usage", "views_not_traced")
    assert statsd.readings[name] == [5]


def test_opentelemetry_gets_fixed_names_with_attributes_before_the_process_ends():
    metrics = {}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportMetricsServiceRequest.FromString(body).resource_metrics:
                metrics.update({m.name: m for s in resource.scope_metrics for m in s.metrics})
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        run_task(
            {
                "AIRFLOW__METRICS__OTEL_ON": "True",
                "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
                "no_proxy": "127.0.0.1",
            }
        )
        server.shutdown()
    assert {"airflow.nilus.runs", "airflow.nilus.duration"} <= set(metrics)
    [point] = metrics["airflow.nilus.read"].sum.data_points
    labels = {each.key: each.value.string_value for each in point.attributes}
    assert labels.pop("pipeline").startswith(PIPELINE)
    assert (point.as_int, labels) == (5, {"stage": "usage", "what": "views_not_traced"})
