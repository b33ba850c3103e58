"""Every GET route of the app. One that needs a value that is not known here stops the benchmark."""

import time
from importlib import import_module
from itertools import product

from airflow_provider_nilus.web.app import FEATURES
from airflow_provider_nilus.web.dependencies import API
from tests.benchmarks.pages.timing import TARGET_MS
from tests.support.pages import client_for

REQUESTS = 2
_PARTS = {
    "usage": ["days", "columns", "users", "queries", "joins"],
    "impact": ["tables", "tasks", "users"],
    "exposure": ["places", "flows", "readers"],
}
# By path, whether of a page or of the API. Any other is asked with no query.
_QUERIES = {
    "/search": ["q={word}"],
    "/tables/{table_id}/lineage": ["", "depth=3&level=columns"],
    "/tables/{table_id}/impact": ["", "column={column}"],
    "/lineage/edge": ["source={table_id}&target={target}"],
    "/purge": ["service={service}"],
    "/files/text": ["path=shop.yaml"],
    "/rules/names": ["of=schemas", "of=datasets", "of=tables", "of=tables&q={word}"],
}


def addresses(values):
    """`values` has one for each parameter's name."""
    for name in FEATURES:
        feature = import_module(f"airflow_provider_nilus.web.features.{name}")
        for prefix, router in ("", feature.pages), (API, feature.api):
            for path in (route.path for route in router.routes if "GET" in route.methods):
                parts = _PARTS[name.replace("table", "usage")] if "{part}" in path else [""]
                for part, query in product(parts, _QUERIES.get(path, [""])):
                    yield f"{prefix}{path}?{query}".format(part=part, **values).rstrip("?")


def _timed(client, address, *, after_a_write):
    if after_a_write:  # which ends all that the app remembers
        with client.app.state.browsing().catalog.write() as connection:
            connection.exec_driver_sql("UPDATE services SET name = name")
    started, used = time.perf_counter(), time.process_time()
    status = client.get(address).status_code
    return 1000 * (time.perf_counter() - started), 1000 * (time.process_time() - used), status


def report_routes(url, viewer, values, folders):
    with client_for(url, viewer, folders) as client:
        for address in addresses(values):
            firsts = [_timed(client, address, after_a_write=True) for _ in range(REQUESTS)]
            ms, cpu, status = map(min, zip(*firsts, strict=True))
            if status != 200 and not viewer.is_administrator:  # some routes are for no one else
                continue
            assert status == 200, address
            again, again_cpu, _ = _timed(client, address, after_a_write=False)
            print(
                f"  {address:56} {ms:5.0f} (CPU {cpu:4.0f}), again {again:4.0f}"
                f" (CPU {again_cpu:3.0f}){'  missed' * (ms >= TARGET_MS)}",
                flush=True,
            )
