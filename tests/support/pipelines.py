"""Pipeline files for the tests of the Airflow layer."""

import yaml


def sql_task(name, *predecessors, **settings):
    task = {"name": name, "predecessors": list(predecessors), "connection": "ops-writer"}
    return task | {"sql": "SELECT 1"} | settings


def write_pipeline(path, name=None, *, kind="duckdb", address=None, top=None, options=None, **spec):
    default = "metadata+duckdb://shop.duckdb" if kind == "duckdb" else "dataos://depot?purpose=rw"
    source = {"address": address or default, "options": {"service_type": kind, **(options or {})}}
    document = {
        "name": name or path.stem,
        "version": "v1alpha",
        "type": "nilus",
        **(top or {}),
        "spec": {"type": "metadata", "mode": "deep", "compute": "any", "source": source, **spec},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    # In one step: a running DAG processor must not see half a file.
    draft = path.with_suffix(".draft")
    draft.write_text(yaml.safe_dump(document, sort_keys=False))
    return draft.replace(path)
