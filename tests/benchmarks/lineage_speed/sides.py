"""What each side runs. It prints what it did, and its time with workers but without imports."""

import csv
import json
import logging
import operator
import os
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from importlib import import_module
from itertools import islice
from pathlib import Path


def _timed(work):
    before = os.times()
    answer = work()
    *cpu, wall = map(operator.sub, os.times(), before)
    return answer | {"cpu": sum(cpu), "workers_cpu": sum(cpu[2:]), "wall": wall}


def _history(folder, rows=None):
    tables = json.loads(Path(folder, "tables.json").read_text())
    with Path(folder, "log.csv").open(newline="") as file:
        texts = [row["message"] for row in islice(csv.DictReader(file), rows)]
    return {f"shop.main.{name}": columns for name, columns in tables.items()}, texts


def engine(folder, threads=1):
    """From text to edges, as Snowflake SQL."""
    from airflow_provider_nilus.sql.replay import replay
    from tests.benchmarks.lineage_adapter import rows_of, tracer_for

    tables, texts = _history(folder)
    case = {"dialect": "snowflake", "tables": tables, "statements": texts}
    rows = rows_of(case | {"default_database": "shop", "default_schema": "main"})

    def work():
        counts = Counter()
        with tracer_for(case, threads) as tracer:
            for replayed in replay(tracer, rows, lambda _: False):
                trace = replayed.trace
                counts[trace.outcome.value] += 1
                counts["targets"] += sum(bool(write.sources) for write in trace.writes)
        return {"rows": len(rows), **counts}

    return _timed(work)


def stage(folder, name, threads=1, as_task=False):
    """From the log file to the catalog."""
    from tests.support.warehouse import Warehouse

    modules = ["sources.duckdb", f"stages.{name}"]
    if as_task:
        import_module("airflow.sdk.execution_time.task_runner")
        modules += ["factory", "sources.snowflake"]
    for module in modules:
        import_module(f"airflow_provider_nilus.{module}")
    import_module("alembic.command")
    warehouse = Warehouse(Path(folder), f"sqlite:///{folder}/catalog.db")
    return _timed(lambda: warehouse.run(name, threads=threads, full_refresh=True).to_json())


def datahub(folder, rows, usage):
    """Its aggregator, given the schemas. What it yields is counted and sent nowhere."""
    from datahub.emitter.mce_builder import make_dataset_urn
    from datahub.ingestion.source.usage.usage_common import BaseUsageConfig
    from datahub.metadata.urns import CorpUserUrn
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.sql_parsing_aggregator import ObservedQuery, SqlParsingAggregator

    logging.disable(logging.CRITICAL)
    tables, texts = _history(folder, rows)
    resolver = SchemaResolver(platform="snowflake")
    for table, columns in tables.items():
        urn = make_dataset_urn("snowflake", table)
        resolver.add_raw_schema_info(urn, dict.fromkeys(columns, "INT"))
    start = datetime(2025, 1, 1, tzinfo=UTC)
    aggregator = SqlParsingAggregator(
        platform="snowflake",
        schema_resolver=resolver,
        generate_queries=usage,
        generate_usage_statistics=usage,
        usage_config=BaseUsageConfig(start_time=start, end_time=start + timedelta(days=1)),
        format_queries=False,
    )

    def work():
        for row, text in enumerate(texts):
            query = ObservedQuery(
                query=text,
                session_id=str(row // 20),
                timestamp=start + timedelta(seconds=row),
                user=CorpUserUrn("analyst"),
                default_db="shop",
                default_schema="main",
            )
            aggregator.add(query)
        aspects = Counter(proposal.aspectName for proposal in aggregator.gen_metadata())
        failed = aggregator.report.num_observed_queries_failed
        return {"rows": len(texts), "failed": failed, **aspects}

    return _timed(work)


if __name__ == "__main__":
    side = {"engine": engine, "stage": stage, "datahub": datahub}[sys.argv[1]]
    print(json.dumps(side(**json.loads(sys.argv[2]))))
