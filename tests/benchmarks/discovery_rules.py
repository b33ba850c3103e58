"""What 1,000 discovery rules add to a run over 50,000 tables, loading and checking included."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.resource import load_file
from tests.support.pipelines import write_pipeline
from tests.support.rules import write_rules

TARGET_SECONDS = 1
RULES, SCHEMAS, TABLES_EACH = 1000, 500, 100
TABLES = [
    TableName(f"DB_{schema % 5}", f"SCHEMA_{schema}", f"T{schema * TABLES_EACH + table}_FACTS")
    for schema in range(SCHEMAS)
    for table in range(TABLES_EACH)
]


def rule(number, table, wildcards):
    """A tenth each: a whole schema's override, and an exclusion. The rest override a table."""
    name = table.name.replace("FACTS", "*") if wildcards else table.name
    if number % 10 == 0:
        place = f"schemas: [SCHEMA_{number // 10}]"
    else:
        place = f'schemas: ["{"*" if wildcards else table.schema}"], datasets: ["{name}"]'
    plugin = f"{{name: phone, params: {{min_distinct: {number + 1}}}}}"
    does = f"override: {{sample: {{rows: {number + 1}}}, plugins: [{plugin}]}}"
    return f"{{platform: crm, {place}, {'filter: exclude_this' if number % 10 == 1 else does}}}"


def timed(path):
    began, began_cpu = time.perf_counter(), time.process_time()
    [loaded] = load_file(path).pipelines
    loading = time.perf_counter() - began
    discovery = loaded.discovery
    settings = [discovery.settings_for(table) for table in TABLES if discovery.keeps(table)]
    assert len(settings) == len(TABLES) - RULES // 10
    return time.perf_counter() - began, time.process_time() - began_cpu, loading


def main():
    chosen, met = random.Random(1).sample(TABLES, RULES), True
    for label, wildcards in ("names in full", False), ("wildcards, in any schema", True):
        with tempfile.TemporaryDirectory() as folder:
            write_rules(Path(folder), *(rule(*each, wildcards) for each in enumerate(chosen)))
            path = write_pipeline(Path(folder, "crm.yaml"))
            samples = [timed(path) for _ in range(5)]
        seconds, cpu, loading = map(statistics.median, zip(*samples, strict=True))
        print(f"{label}: {seconds:.2f} s ({cpu:.2f} s CPU), of which loading {loading:.2f} s")
        met &= cpu < TARGET_SECONDS
    sys.exit(not met)


if __name__ == "__main__":
    main()
