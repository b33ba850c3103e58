"""A made-up catalog of 100,000 tables, 2,000,000 columns and 1,000,000 edges."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

import psycopg

from airflow_provider_nilus.catalog import migrations, search
from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.search.index import rank_by_reads, reindex
from airflow_provider_nilus.catalog.tables import whole_schema
from airflow_provider_nilus.model.digest import digest

TABLES, COLUMNS_EACH, IN_SCHEMA, IN_DATABASE, IN_SERVICE = 100_000, 20, 200, 5000, 50_000
LAYER = 10_000  # each table of a later layer is made from two of the layer before
HUB, HUB_NEIGHBOURS = 15_000, 500
IN_DETAIL = [HUB, *range(500, TABLES, 1000)]  # these have profiles, and all kinds of usage
# The DAG `first` catalogs one source, `second` the other, and `team` one schema of the second.
TEAM = range(70_401, 70_601)
NOUNS = [
    "customer", "order", "product", "payment", "invoice", "account", "event", "session",
    "shipment", "user", "item", "campaign", "store", "region", "supplier", "refund", "ticket",
    "contract", "device", "employee", "ledger", "subscription", "inventory", "price", "address",
    "channel", "partner", "forecast", "budget", "claim", "policy", "vehicle", "route",
    "warehouse", "coupon", "review", "lead", "opportunity", "asset", "trade",
]  # fmt: skip
FACETS = [
    "id", "name", "code", "type", "status", "amount", "count", "date", "total", "rate", "score",
    "key", "flag", "category", "source", "version", "email", "phone", "note", "level",
]  # fmt: skip
LAYERS = ["raw", "src", "stg", "base", "int", "dim", "fct", "agg", "mart", "rpt"]
_FOLDER = Path(__file__).resolve().parents[3] / ".bench"
_DAYS = 30


def sqlite_catalog():
    """Built once a day for each format of the catalog and its index."""
    sources = [Path(__file__), *Path(search.__path__[0]).glob("*.py")]
    sources += Path(migrations.__path__[0]).rglob("*.py")
    today = datetime.now(UTC).date()
    path = _FOLDER / f"pages-{digest([str(today), *map(Path.read_text, sorted(sources))])}.db"
    if not path.exists():
        _FOLDER.mkdir(exist_ok=True)
        for old in _FOLDER.glob("pages-*"):
            old.unlink()
        draft = path.with_suffix(".draft")
        with open_catalog(f"sqlite:///{draft}") as catalog:
            with closing(sqlite3.connect(draft)) as connection, connection:
                connection.execute("PRAGMA cache_size = -1000000")
                _fill(connection)
            with catalog.write() as connection:
                reindex(connection, range(1, TABLES + 1))
            for service_id in 1, 2:
                rank_by_reads(catalog.for_service(service_id), today)
        draft.rename(path)
    return path


def copy_to_postgres(path, url):
    with open_catalog(url):
        pass
    with closing(sqlite3.connect(path)) as source, psycopg.connect(url) as target:
        target.execute("SET session_replication_role = replica")  # no foreign key is checked
        fields = {table.name: table.c.keys() for table in whole_schema().sorted_tables}
        for table, names in (fields | {"search_words": ["rowid", "words"]}).items():
            listed = ", ".join(f'"{name}"' for name in names)
            with target.cursor().copy(f"COPY nilus.{table} ({listed}) FROM STDIN") as copy:
                for row in source.execute(f"SELECT {listed} FROM {table}"):
                    copy.write_row(row)
        target.commit()
        target.autocommit = True
        target.execute("VACUUM ANALYZE")  # as autovacuum would


def _fill(connection):
    def put(table, names, rows):
        quoted = [f'"{name}"' for name in names.split()]
        slots = ", ".join("?" * len(quoted))
        connection.executemany(f"INSERT INTO {table} ({', '.join(quoted)}) VALUES ({slots})", rows)

    rng = random.Random(1)
    now = datetime.now(UTC).replace(tzinfo=None)
    at = now.isoformat(" ", "microseconds")
    put("services", "id kind key name", [(1, "snowflake", "a", "a"), (2, "databricks", "b", "b")])
    dags = (1, "first", 1), (2, "second", 2), (3, "team", 2)
    put("pipelines", "id name dag_id", [(key, dag, dag) for key, dag, _ in dags])
    stages = "metadata", "lineage", "profiler", "classification", "usage"
    runs = [(key, service, stage, "run", at, at) for key, _, service in dags for stage in stages]
    put("stage_runs", "pipeline_id service_id stage run_id started_at finished_at", runs)
    about = "id service_id level database schema name kind comment row_count columns_digest"
    put("entities", f"{about} first_seen_at observed_at", ((*e, at, at) for e in _entities(rng)))
    connection.execute("INSERT INTO sightings SELECT service_id, id, NULL, 0 FROM entities")
    put("sightings", "pipeline_id entity_id ended", ((3, key, 0) for key in TEAM))
    names = _column_names(rng)
    put("columns", "table_id position name type family nullable comment", _columns(rng, names))
    ends = "target_id target_column source_id source_column role"
    rest = "origin keeps_value first_seen last_seen interval_days state"
    edges = sorted(_edges(rng, names))
    put("edges", f"{ends} {rest}", ((*edge, "query", 1, at, at, 1, "live") for edge in edges))
    connection.execute(
        "INSERT INTO pii_findings"
        " (column_id, origin, path, label, score, reason, sampled, found_at)"
        " SELECT id, 'detector', '', substr(name, -5), 0.95,"
        " 'most sampled values look like one', 1, ? FROM columns"
        " WHERE name LIKE '%email' OR name LIKE '%phone'",
        [at],
    )
    days = [str(now.date() - timedelta(days=back)) for back in range(_DAYS)]
    counts = "reads writes view_reads users last_used_at"
    used = (
        (key, day, int(rng.paretovariate(1)), 1, 0, 3, at, "")
        for key in sorted({*IN_DETAIL, *rng.sample(range(1, TABLES), 10_000)})
        for day in days
    )
    put("table_usage", f"table_id day {counts} digest", used)
    for key in IN_DETAIL:
        for table, field, values in (
            ("column_usage", "column_name", names[key]),
            ("user_usage", "user_name", [f"analyst_{n}" for n in range(10)]),
        ):
            rows = [(key, day, value, 5, 0, 0, 1, at) for day in days for value in values]
            put(table, f"table_id day {field} {counts}", rows)
        rows = [(key, day, str(n), n + 1) for day in days for n in range(10)]
        put("shape_usage", "table_id day shape runs", rows)
        rows = [(key, day, "id", key + n, "id", n) for day in days for n in range(1, 4)]
        put("join_usage", "table_id day column_name other_table_id other_column_name runs", rows)
        rows = [(key, f"{day} 00:00:00.000000", 1000, 1000) for day in days]
        put("table_profiles", "table_id profiled_at row_count scanned_rows", rows)
    texts = [(service, str(n), "SELECT * FROM t", at[:10]) for service in (1, 2) for n in range(10)]
    put("shape_texts", "service_id shape text last_day", texts)
    figures = {"null_count": [50, "exact"], "distinct_count": [800, "exact"]}
    revealing = {"histogram": [[n * n for n in range(11)], "exact"]}
    connection.execute(
        "INSERT INTO column_profiles (profile_id, column_id, figures, revealing)"
        " SELECT p.id, c.id, ?, iif(family = 'integer', ?, NULL)"
        " FROM table_profiles p CROSS JOIN columns c USING (table_id)",
        [json.dumps(figures), json.dumps(revealing)],
    )


def _entities(rng):
    containers = {}
    for n in range(TABLES):
        service, database = n // IN_SERVICE + 1, f"db_{n // IN_DATABASE}"
        schema = f"{NOUNS[n // IN_SCHEMA % len(NOUNS)]}_area"
        containers[service, "database", database, "", "", "database"] = None
        containers[service, "schema", database, schema, "", "schema"] = None
        first, second = rng.sample(NOUNS, 2)
        name = f"{LAYERS[n // LAYER]}_{first}_{second}_{n + 1}"
        comment = f"One row for each {first} and {second}, loaded daily." if n % 3 else None
        kind = "table" if n % 5 else "view"
        yield n + 1, service, "table", database, schema, name, kind, comment, 1000, "known"
    for key, container in enumerate(containers, TABLES + 1):
        yield key, *container, None, None, None


def _column_names(rng):
    """Every table has `id`; the other names are the rarer, the later they are in the list."""
    pool = [f"{noun}_{facet}" for facet in FACETS for noun in NOUNS]
    pool += [f"{a}_{b}_{facet}" for facet in FACETS for a in NOUNS for b in NOUNS[:10]]
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(pool))))
    return {
        key: ["id", *dict.fromkeys(rng.choices(pool, cum_weights=weights, k=45))][:COLUMNS_EACH]
        for key in range(1, TABLES + 1)
    }


def _columns(rng, names):
    for key, listed in names.items():
        for position, name in enumerate(listed, 1):
            kind = ("BIGINT", "integer") if name.endswith(("id", "count")) else ("TEXT", "text")
            comment = f"The {name.replace('_', ' ')} at load time." if rng.random() < 0.2 else None
            yield key, position, name, *kind, 1, comment


def _edges(rng, names):
    pairs = {(HUB - HUB % LAYER + LAYER + 1 + 7 * n, HUB) for n in range(HUB_NEIGHBOURS)}
    pairs.update((key, key - back) for key in TEAM[7:] for back in (1, 7))
    for target in range(LAYER + 1, TABLES + 1):
        first = (target - 1) // LAYER * LAYER - LAYER + 1
        pairs.update((target, source) for source in rng.sample(range(first, first + LAYER), 2))
    edges = {(target, "", source, "", "table") for target, source in pairs}
    pairs = sorted(pairs)
    while len(edges) < 10 * TABLES:
        (target, source), position = rng.choice(pairs), rng.randrange(COLUMNS_EACH)
        edges.add((target, names[target][position], source, names[source][position], "copied"))
    return edges
